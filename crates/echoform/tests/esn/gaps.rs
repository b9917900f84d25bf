//! Missing values, and inputs unlike any in training.

use echoform::esn::{Scale, Scaling};
use echoform::{Error, Esn, Signal};
use nalgebra::DMatrix;

use crate::{message, noise, product_task, waves};

#[test]
fn a_forecaster_steps_over_gaps_and_does_not_train_on_them() {
    let (clean, mut series) = (waves(1250), waves(1200));
    for step in [300, 301, 302, 700, 1190, 1199] {
        series[(step % 2, step)] = f64::NAN;
    }
    let spec = Esn::spec(100).choose(false);
    assert!(message(spec.fit_forecaster(&series)).contains("step 300, channel 0"));
    let (history, truth) = (Signal::with_gaps(&series), clean.columns(1200, 50));
    let model = spec.fit_forecaster(history).unwrap();
    let future = model.forecast(history, 50).unwrap();
    assert!((&future - truth).row(0).amax() < 1e-4, "{}", (&future - truth).row(0).amax());
    assert_eq!(*model.backtest(history, [1191, 1200], 50).unwrap()[1].as_ref().unwrap(), future);

    let chunks = || (0..12).map(|chunk| Ok::<_, Error>(series.columns(100 * chunk, 100).into_owned()));
    assert_eq!(spec.gaps(true).fit_forecaster_chunks(chunks).unwrap().readout(), model.readout());
    series[5] = f64::INFINITY;
    assert!(message(model.forecast(Signal::with_gaps(&series), 1)).contains("step 2, channel 1"));
}

#[test]
fn a_regressor_learns_from_the_known_steps_and_holds_a_missing_input() {
    let (mut inputs, mut targets) = product_task(600);
    let (clean, truth) = (inputs.clone(), targets.clone());
    (0..600).step_by(7).for_each(|step| targets[step] = f64::NAN);
    inputs[(0, 100)] = f64::NAN;
    let model = Esn::next_generation(2, 2)
        .fit_regressor(Signal::with_gaps(&inputs), Signal::with_gaps(&targets))
        .unwrap();
    assert!((model.predict(&clean).unwrap() - truth).columns(1, 599).amax() < 1e-9);

    let mut held = clean.clone();
    held[(0, 100)] = clean[(0, 99)];
    let mut state = model.state();
    model.run(&mut state, clean.columns(0, 100)).unwrap();
    let later = model.run(&mut state, Signal::with_gaps(inputs.columns(100, 500))).unwrap();
    assert_eq!(later, model.predict(&held).unwrap().columns(100, 500));
    assert!(Esn::spec(5).gaps(true).fit_regressor(&clean, &truth_missing()).is_err());
}

#[test]
fn regular_gaps_in_an_input_spoil_neither_the_fit_nor_its_report() {
    let clean = noise(1, 800, 2);
    let (mut inputs, mut targets) = (clean.clone(), clean.map(f64::tanh));
    (1..800).for_each(|step| targets[step] += 0.6 * targets[step - 1]);
    (30..800).step_by(60).for_each(|step| inputs[step] = f64::NAN);
    let model = Esn::spec(60).fit_regressor(Signal::with_gaps(&inputs), &targets).unwrap();
    let error = (model.predict(&clean).unwrap() - targets).columns(100, 700).amax();
    assert!(error < 0.02 && model.report().unwrap().loss < 0.01, "{error}: {}", model.report().unwrap());
}

fn truth_missing() -> DMatrix<f64> {
    DMatrix::from_element(1, 600, f64::NAN)
}

#[test]
fn a_spike_in_the_input_does_not_throw_the_output_far() {
    let (mut inputs, targets) = product_task(500);
    let span = targets.max() - targets.min();
    let model = Esn::spec(100).choose(false).input_scale(0.01).fit_regressor(&inputs, &targets).unwrap();
    inputs[(0, 300)] = 500.0;
    let outputs = model.predict(&inputs).unwrap();
    assert!(outputs.min() >= targets.min() - span / 2.0 && outputs.max() <= targets.max() + span / 2.0);
    assert_eq!(model.predict_many([&inputs]).unwrap()[0], outputs);
    let unlimited =
        model.spec().clone().overshoot(None).fit_regressor(&product_task(500).0, &targets).unwrap();
    assert!(unlimited.predict(&inputs).unwrap().amax() > 100.0);

    let mut series = waves(600).rows(0, 1) + 1e-6 * noise(1, 600, 1);
    let model = Esn::spec(100).choose(false).fit_forecaster(&series).unwrap();
    series[400] = 5.0;
    let mut state = model.state();
    assert!(series.iter().all(|&value| model.step(&mut state, &[value]).unwrap()[0].abs() < 7.1));
}

#[test]
fn each_channel_is_scaled_by_its_own_known_values() {
    // No step is complete.
    let value =
        |channel: usize, step: usize| if step % 3 == channel { f64::NAN } else { [98.0, 102.0][step % 2] };
    let series = DMatrix::from_fn(3, 60, value);
    let scaling = Scaling::learn(Scale::Standard, Signal::with_gaps(&series)).unwrap();
    for (offset, scale) in scaling.offset().iter().zip(scaling.scale()) {
        assert!((offset - 100.0).abs() < 1e-12 && (scale - 2.0).abs() < 1e-12, "{scaling:?}");
    }
}
