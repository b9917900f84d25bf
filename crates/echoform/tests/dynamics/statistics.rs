use std::f64::consts::TAU;

use echoform::dynamics::Comparison;
use echoform::esn::LongRun;
use echoform::{Esn, Signal};
use nalgebra::DMatrix;

use crate::{lorenz, refusal};

/// A sine, and a constant.
fn wave(period: f64, size: f64, level: f64) -> DMatrix<f64> {
    DMatrix::from_fn(2, 8000, |channel, step| {
        [level + size * (TAU * step as f64 / period).sin(), 0.1][channel]
    })
}

#[test]
fn sines_have_their_known_statistics() {
    let mut data = wave(20.3, 2.0, 5.0);
    data[(0, 77)] = f64::NAN;
    let shifted = Comparison::new(Signal::with_gaps(&data), &wave(20.3, 2.0, 6.0)).unwrap();
    let (sine, constant) = (&shifted.data[0], &shifted.data[1]);
    assert!((sine.mean - 5.0).abs() < 0.01 && (sine.deviation - 2.0_f64.sqrt()).abs() < 0.01);
    assert!((sine.percentiles[75] - 5.0 - 2.0_f64.sqrt()).abs() < 0.01);
    assert!((sine.autocorrelation[7] - (TAU * 7.0 / 20.3).cos()).abs() < 0.01);
    let frequency = |at: usize| at as f64 / (2 * (sine.power.len() - 1)) as f64;
    let centre: f64 = sine.power.iter().enumerate().map(|(at, share)| share * frequency(at)).sum();
    assert!((sine.power.iter().sum::<f64>() - 1.0).abs() < 1e-9 && (centre * 20.3 - 1.0).abs() < 0.01);
    assert!(constant.deviation < 1e-15 && constant.power.iter().all(|&share| share == 0.0));
    assert!(
        (shifted.distribution_distance[0] - 0.5_f64.sqrt()).abs() < 0.01
            && shifted.spectral_distance[0] < 0.01
    );

    let faster = Comparison::new(&wave(20.3, 1e200, 0.0), &wave(7.1, 1e200, 0.0)).unwrap();
    assert!(faster.distribution_distance[0] < 0.01 && faster.spectral_distance[0] > 0.98, "{faster}");
    assert_eq!(
        Comparison::new(&wave(20.3, 2.0, 5.0), &wave(20.3, 0.0, 5.0)).unwrap().long_run,
        LongRun::Settles
    );
    assert!(refusal(Comparison::new(&[1.0; 50], &[1.0; 500])).contains("at least 100"));
}

#[test]
fn gaps_do_not_pass_for_noise() {
    let whole = wave(20.3, 2.0, 5.0);
    // A third of the sine is missing, and the other channel wherever it is not.
    let is_gap = |channel: usize, step: usize| ((step as f64).powi(2).sin() > 0.5) == (channel == 0);
    let data =
        whole.map_with_location(|channel, step, value| if is_gap(channel, step) { f64::NAN } else { value });
    let found = Comparison::new(Signal::with_gaps(&data), &whole).unwrap();
    assert!((found.data[0].autocorrelation[1] - (TAU / 20.3).cos()).abs() < 0.02, "{found}");
    assert!(found.spectral_distance[0] < 0.03 && (found.data[0].mean - 5.0).abs() < 0.05, "{found}");
}

#[test]
fn a_default_model_keeps_the_climate_of_lorenz() {
    let series = lorenz(20_000);
    let model = Esn::spec(100).fit_forecaster(series.columns(0, 3000)).unwrap();
    let found = model.long_run_statistics(&series).unwrap();
    assert_eq!(found.long_run, LongRun::Sustained);
    assert!(
        found.distribution_distance.iter().chain(&found.spectral_distance).all(|&distance| distance < 0.15),
        "{found}"
    );
}
