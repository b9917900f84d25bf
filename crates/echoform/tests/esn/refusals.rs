use echoform::readout::{Delays, Margin, Pooling, Rls};
use echoform::reservoir::{Activation, ReservoirSpec};
use echoform::{Error, Esn};
use nalgebra::DMatrix;

use crate::online::learner;
use crate::{message, periods, product_task, waves};

#[test]
fn every_setting_is_checked_and_named() {
    let (spec, series, (sequences, labels)) = (|| Esn::spec(10), waves(100), periods(6, 1));
    let cases = [
        (spec().leak(2.5), "leak is 2.5"),
        (spec().penalty(-1.0), "the ridge penalty is -1"),
        (spec().spectral_radius(f64::NAN), "spectral_radius is NaN"),
        (spec().input_scale(-1.0), "input_scale is -1"),
        (spec().squared_fraction(1.5), "squared_fraction is 1.5"),
        (spec().noise(-0.1), "noise is -0.1"),
        (spec().divergence(0.5), "divergence is 0.5"),
        (spec().pooling(Pooling::Segments(0)), "the number of segments is 0"),
        (spec().delays(Delays { taps: 2, stride: 0, degree: 1 }), "stride is 0"),
        (spec().stack(ReservoirSpec::new(0)), "nodes is 0"),
        (Esn::spec(900_000), "the number of features"),
        (Esn::next_generation(0, 1), "the number of features is 0"),
        (Esn::next_generation(50, 30), "the number of polynomial features"),
        (Esn::next_generation(usize::MAX, 1), "taps × stride"),
    ];
    for (spec, expected) in cases {
        for found in
            [message(spec.fit_forecaster(&series)), message(spec.fit_classifier(&sequences, &labels))]
        {
            assert!(found.starts_with(expected), "{found}");
        }
    }
    assert!(
        message(spec().readout(Margin::default()).fit_forecaster(&series)).contains("only for classifiers")
    );
}

#[test]
fn data_of_the_wrong_shape_is_refused() {
    let (spec, series, (mut sequences, labels)) = (Esn::spec(10), waves(100), periods(6, 1));
    let too_short = "the training series has 100 steps, but needs at least 101";
    assert_eq!(message(spec.clone().washout(100).fit_forecaster(&series)), too_short);
    assert!(spec.clone().washout(usize::MAX).fit_forecaster(&series).is_err());
    assert!(message(spec.fit_regressor(&series, &waves(99))).contains("target steps"));
    for (rows, steps) in [(0, 0), (0, 5), (2, 0), (2, 1)] {
        assert!(spec.fit_forecaster(&DMatrix::zeros(rows, steps)).is_err());
        assert!(spec.tune().forecaster(&DMatrix::zeros(rows, steps)).is_err());
    }
    assert!(message(spec.fit_forecaster(&series.transpose())).contains("transposed"));
    for steps in 2..20 {
        assert!(spec.fit_forecaster(&waves(steps)).is_ok());
        assert_eq!(spec.tune().budget(2).forecaster(&waves(steps)).is_ok(), steps >= 8);
    }
    let model = spec.fit_forecaster(&series).unwrap();
    assert!(message(model.forecast(&series.transpose(), 5)).contains("steps are columns"));
    assert!(message(model.forecast(&series, usize::MAX)).contains("the result's size"));
    assert!(message(model.backtest(&series, [90, 80], 5)).starts_with("an origin is 80"));
    assert_eq!(model.forecast(&series, 0).unwrap().shape(), (2, 0));
    let mut foreign = Esn::spec(11).choose(false).fit_forecaster(&series).unwrap().state();
    assert!(message(model.step(&mut foreign, &[0.0; 2])).contains("another model"));

    assert!(message(spec.fit_classifier(&sequences, &labels[1..])).contains("number of labels"));
    sequences[3] = DMatrix::zeros(2, 0);
    assert!(message(spec.fit_classifier(&sequences, &labels)).starts_with("sequence 3: "));
}

#[test]
fn one_nan_is_named_and_poisons_nothing() {
    let (inputs, targets) = product_task(300);
    let mut spoilt = inputs.clone();
    spoilt[(1, 250)] = f64::NAN;
    let (spec, expected) = (Esn::spec(10), "the input at step 250, channel 1 is not finite");
    assert_eq!(message(spec.fit_regressor(&spoilt, &targets)), expected);
    let second = message(spec.fit_regressor_many([(&inputs, &targets), (&spoilt, &targets)]));
    assert_eq!(second, format!("sequence 1: {expected}"));

    let model = spec.fit_regressor(&inputs, &targets).unwrap();
    let mut state = model.state();
    model.run(&mut state, &inputs).unwrap();
    let before = state.clone();
    assert_eq!(message(model.run(&mut state, &spoilt)), expected);
    assert!(model.step(&mut state, &[0.0, f64::INFINITY]).is_err());
    assert_eq!(state, before);

    let mut online = learner(spec, Rls::default());
    let mut untouched = online.clone();
    assert_eq!(message(online.learn_series(&spoilt, &targets)), expected);
    assert!(online.learn(&[0.5, 0.5], &[1e200]).is_err());
    assert_eq!(
        online.learn_series(&inputs, &targets).unwrap(),
        untouched.learn_series(&inputs, &targets).unwrap()
    );
}

#[test]
fn an_overflow_late_in_the_pipeline_leaves_the_state_as_it_was() {
    let (mut inputs, targets) = product_task(3000);
    let spec = Esn::spec(30).activation(Activation::Relu).squared_fraction(0.5);
    let model = spec.fit_regressor(&inputs, &targets).unwrap();
    let mut state = model.state();
    inputs[(0, 2500)] = 1e200;
    let overflow = model.run(&mut state, &inputs).unwrap_err();
    assert!(matches!(overflow, Error::Readout(echoform::readout::Error::NonFinite { step: 2500, .. })));
    assert!(model.step(&mut state, &[1e200, 0.0]).is_err() && model.predict_many([&inputs]).is_err());
    assert_eq!(state, model.state());
}
