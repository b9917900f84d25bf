//! Forecasting real series.

mod anomalies;
mod collections;
mod dirty;
mod hindcast;
mod inputs;
mod seasons;

use echoform::nalgebra::DMatrix;
use echoform::reservoir::{Distribution, random};
use echoform::series::{Method, Outlook, SeriesModel, SeriesSpec, Step, TimeAxis, find_season};
use echoform::symmetry::{Action, Symmetry};

const DAYS: TimeAxis = TimeAxis { start: 18_000 * 86_400, step: Step::Seconds(86_400) };

fn mean_error(outlook: &Outlook, truth: impl IntoIterator<Item = f64>) -> f64 {
    outlook.values.iter().zip(truth).map(|(value, truth)| (value - truth).abs()).sum::<f64>()
        / outlook.values.len() as f64
}

fn noise(seed: u64, steps: usize) -> Vec<f64> {
    let mut rng = random::stream(seed, "test");
    (0..steps).map(|_| Distribution::Normal.sample(&mut rng)).collect()
}

fn walk(seed: u64, steps: usize) -> Vec<f64> {
    let mut level = 0.0;
    Vec::from_iter(noise(seed, steps).iter().map(|step| {
        level += step;
        level
    }))
}

fn row(values: &[f64]) -> DMatrix<f64> {
    DMatrix::from_row_slice(1, values.len(), values)
}

/// Growth, a season that grows with it, and 2% of noise.
fn sales(seed: u64, period: usize, steps: usize) -> Vec<f64> {
    let season = |step: usize| 1.0 + 0.3 * (std::f64::consts::TAU * step as f64 / period as f64).sin();
    let value = |(step, noise): (usize, &f64)| {
        100.0 * (step as f64 / steps as f64).exp() * season(step) * (1.0 + 0.02 * noise)
    };
    noise(seed, steps).iter().enumerate().map(value).collect()
}

#[test]
fn a_season_is_found_and_chance_is_seldom_taken_for_one() {
    for period in [3, 4, 7, 12, 17, 24, 168] {
        assert_eq!(find_season(&sales(1, period, 8 * period + 20)), Some(period));
    }
    let seasons = (0..50)
        .flat_map(|seed| [noise(seed, 150), walk(seed, 150)])
        .filter_map(|values| find_season(&values));
    assert!(seasons.count() <= 10);
    assert_eq!([&[][..], &[1.0], &[f64::NAN; 40], &[0.0; 40]].map(find_season), [None; 4]);
}

#[test]
fn a_year_is_not_taken_for_its_stronger_half_or_third() {
    let wave = |step: usize, period: f64| (std::f64::consts::TAU * step as f64 / period).sin();
    for (part, seed) in [6.0, 4.0, 3.0].into_iter().flat_map(|part| (0..10).map(move |seed| (part, seed))) {
        let value = |(step, noise): (usize, &f64)| 20.0 * wave(step, part) + 2.0 * wave(step, 12.0) + noise;
        let values: Vec<_> = noise(seed, 120).iter().enumerate().map(value).collect();
        assert_eq!(find_season(&values), Some(12), "{part} {seed}");
    }
}

#[test]
fn a_growing_season_is_forecast_near_its_noise_and_inside_its_intervals() {
    let (mut error, mut inside) = (0.0, 0);
    for seed in 0..10 {
        let values = sales(seed, 12, 132);
        let history = row(&values[..120]);
        let outlook =
            SeriesSpec::new(12).budget(8).fit(&history).unwrap().forecast(&history, 12, 0.9).unwrap();
        for (step, value) in values[120..].iter().enumerate() {
            error += (outlook.values[step] / value - 1.0).abs() / 120.0;
            inside += usize::from((outlook.lower[step]..outlook.upper[step]).contains(value));
        }
    }
    // The noise alone gives 0.016, and the seasonal naive forecast 0.09.
    assert!(error < 0.025 && (100..120).contains(&inside), "{error} {inside}");
}

#[test]
fn an_offset_of_a_billion_costs_no_accuracy() {
    let wave = |step: usize| 1e9 + 0.002 * step as f64 + (std::f64::consts::TAU * step as f64 / 12.0).sin();
    for steps in [60, 600] {
        let values =
            Vec::from_iter(noise(1, steps).iter().zip(0..).map(|(noise, step)| wave(step) + 0.05 * noise));
        let outlook = SeriesSpec::new(12).budget(4).fit(&values).unwrap().forecast(&values, 12, 0.9).unwrap();
        let (error, width) =
            (mean_error(&outlook, (steps..).map(wave)), (&outlook.upper - &outlook.lower).mean());
        // Nine tenths of the noise lie within a width of 0.16.
        assert!(error < 0.05 && (0.1..0.4).contains(&width), "{steps}: {error} {width}");
    }
}

#[test]
fn chaos_is_left_to_the_reservoirs() {
    let values: Vec<_> = std::iter::successors(Some(0.3), |x| Some(3.9 * x * (1.0 - x))).take(506).collect();
    let history = row(&values[..500]);
    let model = SeriesSpec::new(6).fit(&history).unwrap();
    assert!(!model.parts(0)[0].reservoirs.is_empty());
    assert!((model.forecast(&history, 6, 0.9).unwrap().values - row(&values[500..])).amax() < 1e-3);
}

#[test]
fn a_naive_forecast_that_wins_is_the_one_given() {
    let series = DMatrix::from_fn(3, 60, |channel, step| {
        [4.0, [3.0, 9.0, 1.0, 5.0][step % 4], 30.0 - step as f64][channel]
    });
    let model = SeriesSpec::new(4).budget(4).fit(&series).unwrap();
    let methods: Vec<_> = model.reports().iter().map(|report| report.method).collect();
    assert_eq!(methods, [Method::LastValue, Method::SeasonalNaive, Method::Blend]);
    let future = model.forecast(&series, 4, 0.9).unwrap().values;
    assert_eq!(future.rows(0, 2), series.view((0, 56), (2, 4)));
    assert!((future[(2, 3)] + 33.0).abs() < 1e-6);
}

#[test]
fn the_backtest_does_not_flatter_the_model_on_a_random_walk() {
    let ratio = |seed| {
        let report = SeriesSpec::new(5).budget(8).fit(&row(&walk(seed, 150))).unwrap().reports()[0];
        report.blend_error / report.last_value_error
    };
    assert!((0..20).map(ratio).sum::<f64>() / 20.0 > 1.0);
}

#[test]
fn every_length_and_scale_gives_finite_ordered_intervals() {
    for (steps, scale) in (6..45).zip([1.0, 1e90, 1e-200, 0.0].into_iter().cycle()) {
        let history = row(&sales(2, 4, steps)) * scale;
        for spec in
            [SeriesSpec::new(1), SeriesSpec::new(50).season(steps / 2), SeriesSpec::new(2).season(steps - 3)]
        {
            let outlook = spec.budget(2).fit(&history).unwrap().forecast(&history, 50, 0.8).unwrap();
            assert!(outlook.lower <= outlook.values && outlook.values <= outlook.upper, "{steps}");
        }
    }
}

#[test]
fn a_symmetry_is_obeyed() {
    let series = DMatrix::from_fn(2, 300, |channel, step| {
        (step as f64 / 4.0 + channel as f64).sin() + 0.2 * channel as f64
    });
    let turn = Action::new([(1, true), (0, false)]).unwrap();
    let model = SeriesSpec::new(10)
        .budget(4)
        .symmetry(Symmetry::of_series([turn.clone()]).unwrap())
        .fit(&series)
        .unwrap();
    let future = |history: &DMatrix<f64>| model.forecast(history, 10, 0.9).unwrap().values;
    assert_eq!(model.reports()[0].method, Method::Blend);
    assert!((future(&turn.apply(&series).unwrap()) - turn.apply(&future(&series)).unwrap()).amax() < 1e-6);
}

#[test]
fn a_saved_model_is_the_same_and_a_damaged_one_is_refused() {
    let (history, folder) = (row(&sales(3, 7, 90)), tempfile::tempdir().unwrap());
    let (model, path) =
        (SeriesSpec::new(7).budget(6).fit(&history).unwrap(), folder.path().join("model.json"));
    model.save(&path).unwrap();
    assert_eq!(SeriesModel::load(&path).unwrap(), model);
    let text = std::fs::read_to_string(&path).unwrap();
    for (sound, damaged, cause) in [
        (r#""period":7"#, r#""period":0"#, "period is 0"),
        (r#""method":"blend""#, r#""method":"last_value""#, "changed after it was saved"),
    ] {
        std::fs::write(&path, text.replace(sound, damaged)).unwrap();
        assert!(SeriesModel::load(&path).expect_err(cause).to_string().contains(cause));
    }
}

#[test]
fn bad_input_is_named() {
    let (history, spec) = (row(&sales(4, 7, 60)), SeriesSpec::new(3).budget(1));
    let model = spec.fit(&history).unwrap();
    let errors = [
        (spec.fit(history.columns(0, 5)).err(), "at least 6"),
        (spec.fit(&(&history * f64::NAN)).err(), "not finite"),
        (spec.fit(&(&history * 1e200)).err(), "1e100"),
        (SeriesSpec::new(usize::MAX).fit(&history).err(), "horizon"),
        (spec.clone().season(58).fit(&history).err(), "season is 58"),
        (model.forecast(&history, 3, 1.0).err(), "level"),
        (model.forecast(history.columns(0, 3), 3, 0.9).err(), "the history has 3 steps"),
        (model.forecast(&-&history, 3, 0.9).err(), "logarithm"),
    ];
    for (error, phrase) in errors {
        assert!(
            error.as_ref().is_some_and(|error| error.to_string().contains(phrase)),
            "{phrase}: {error:?}"
        );
    }
}

#[test]
fn echoes_from_long_ago_are_forecast_from_the_lags() {
    let mut series = noise(1, 4010);
    let expected = |series: &[f64], step: usize| -0.5 * series[step - 137] - 0.45 * series[step - 223];
    (223..4010).for_each(|step| series[step] += expected(&series, step));
    let model = SeriesSpec::new(10).budget(1).fit(&series[..4000]).unwrap();
    assert_eq!(model.parts(0)[0].readouts, Some(echoform::series::Readouts::Lags));
    let outlook = model.forecast(&series[..4000], 10, 0.9).unwrap();
    let best = || (4000..4010).map(|step| expected(&series, step));
    assert!(mean_error(&outlook, best()) < 0.5 * best().map(f64::abs).sum::<f64>() / 10.0);

    let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    model.save(&path).unwrap();
    assert_eq!(SeriesModel::load(&path).unwrap().forecast(&series[..4000], 10, 0.9).unwrap(), outlook);
    assert!(model.forecast(&series[..100], 10, 0.9).unwrap().values.iter().all(|value| value.is_finite()));
}
