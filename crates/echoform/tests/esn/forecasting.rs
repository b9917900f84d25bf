use echoform::readout::Delays;
use echoform::{Error, Esn};
use nalgebra::DMatrix;

use crate::{message, noise};

#[test]
fn a_sine_trained_with_feedback_holds_its_amplitude_and_period() {
    let sine = DMatrix::from_fn(1, 5500, |_, step| 2.0 * (step as f64 * std::f64::consts::TAU / 25.0).sin());
    let none = |steps| DMatrix::<f64>::zeros(0, steps);
    for noise in [0.0, 1e-4] {
        let model = Esn::spec(50)
            .feedback(true)
            .noise(noise)
            .fit_regressor(&none(500), sine.columns(0, 500))
            .unwrap();
        assert!(message(model.predict(&none(9))).contains("`teach`"));
        let mut state = model.state();
        model.teach(&mut state, &none(500), sine.columns(0, 500)).unwrap();
        let error = (model.run(&mut state, &none(5000)).unwrap() - sine.columns(500, 5000)).amax();
        assert!(error < 0.1, "{noise}: {error}");
    }
}

#[test]
fn feedback_gives_a_memory_that_does_not_fade() {
    // A latch: the sign of the last pulse, however long ago.
    let pulses = noise(1, 3000, 4).map(|value| if value.abs() > 0.98 { value.signum() } else { 0.0 });
    let mut held = pulses.clone();
    (1..3000).for_each(|step| held[step] = if pulses[step] == 0.0 { held[step - 1] } else { pulses[step] });
    let spec = Esn::spec(60).spectral_radius(0.1).input_scale(0.5).feedback(true).noise(0.05);
    let model = spec.fit_regressor(&pulses, &held).unwrap();
    let mut quiet = DMatrix::zeros(1, 2000);
    (quiet[0], quiet[1000]) = (-1.0, 1.0);
    let outputs = model.predict(&quiet).unwrap();
    assert!((outputs[999] + 1.0).abs() < 0.1 && (outputs[1999] - 1.0).abs() < 0.1);
}

#[test]
fn a_warm_up_with_feedback_is_that_of_the_free_run() {
    // `y[t] = kept·y[t − 1] + u[t]`, far from its mean at the end.
    let filter = |kept: f64| {
        let inputs = noise(1, 2000, 5).map_with_location(|_, step, value| value + f64::from(step > 1100));
        let mut targets = inputs.clone();
        (1..2000).for_each(|step| targets[step] += kept * targets[step - 1]);
        (Esn::next_generation(1, 1).feedback(true).fit_regressor(&inputs, &targets).unwrap(), inputs, targets)
    };
    let (model, inputs, targets) = filter(0.9);
    let errors = model.predict(inputs.columns(1500, 500)).unwrap() - targets.columns(1500, 500);
    let limit = 0.02 * targets.variance().sqrt();
    assert!(errors[20].abs() > limit && errors.columns_range(model.warm_up()..).amax() < limit);
    assert!(model.warm_up() < 60);

    let (sum, inputs, _) = filter(1.0);
    assert!(sum.needs_teaching() && sum.predict(&inputs).is_err() && sum.predict_many([&inputs]).is_err());
}

#[test]
fn polynomial_features_recover_the_henon_map() {
    let mut series = DMatrix::zeros(1, 330);
    (2..330).for_each(|t| series[t] = 1.0 - 1.4 * f64::powi(series[t - 1], 2) + 0.3 * series[t - 2]);
    let model = Esn::next_generation(2, 2).fit_forecaster(series.columns(0, 300)).unwrap();
    assert_eq!((model.esn().features(), model.warm_up()), (5, 2));
    assert!((model.forecast(series.columns(298, 2), 30).unwrap() - series.columns(300, 30)).amax() < 1e-7);
    assert_eq!(
        message(model.forecast(series.columns(0, 1), 5)),
        "the history has 1 steps, but needs at least 2"
    );
    let mut state = model.state();
    model.step(&mut state, &[series[298]]).unwrap();
    assert!(model.step(&mut state, &[f64::NAN]).is_err() && model.step_missing(&mut state.clone()).is_ok());
    assert_eq!(message(model.forecast_from(&state, 5)), "the history has 1 steps, but needs at least 2");
    model.observe(&mut state, series.columns(299, 1)).unwrap();
    assert!((model.forecast_from(&state, 1).unwrap()[0] - series[300]).abs() < 1e-7);
}

#[test]
fn divergence_is_reported_at_its_first_step() {
    let growth = DMatrix::from_fn(1, 60, |_, step| 1.1_f64.powi(step as i32));
    let model = Esn::next_generation(1, 1).delays(Delays::PRESENT).fit_forecaster(&growth).unwrap();
    let Err(Error::Diverged { step, channel: 0, value, valid }) = model.forecast(&growth, 10_000) else {
        panic!()
    };
    assert!((value / 1.1_f64.powi(60 + step as i32) - 1.0).abs() < 1e-9 && (10..20).contains(&step));
    assert_eq!(model.forecast(&growth, step).unwrap(), valid);
    let many = model.forecast_many([growth.columns(0, 60), growth.columns(0, 5)], 30).unwrap();
    assert!(
        matches!(&many[0], Err(Error::Diverged { valid: same, .. }) if *same == valid) && many[1].is_ok()
    );
}

#[test]
fn a_short_noisy_season_is_continued_to_near_its_noise() {
    let season = |_, step: usize| (step as f64 * std::f64::consts::TAU / 12.0).sin().exp();
    let (clean, noise) = (DMatrix::from_fn(1, 144, season), noise(1, 120, 2) * 0.1);
    let history = clean.columns(0, 120) + noise;
    let future = Esn::spec(100).fit_forecaster(&history).unwrap().forecast(&history, 24).unwrap();
    assert!(echoform::metrics::rmse(&future, clean.columns(120, 24)).unwrap() < 0.1);
}
