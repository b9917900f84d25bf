//! Stages, blocks of one's own, models from parts, and the forms that a series may take.

use echoform::esn::{Block, Layer, Scaling};
use echoform::readout::{Delays, Lms, Ridge};
use echoform::reservoir::{Legendre, ReservoirSpec};
use echoform::symmetry::{Action, Symmetry};
use echoform::{ErrorKind, Esn, EsnSpec, Forecaster, Learner};
use nalgebra::{DMatrix, DVector};

use crate::{message, noise, product_task, waves};

/// Each channel's product with its last value.
#[derive(Debug)]
struct Lagged;

impl Block for Lagged {
    fn features(&self, inputs: usize) -> usize {
        inputs
    }

    fn state_size(&self, inputs: usize) -> usize {
        inputs
    }

    fn step(&self, state: &mut [f64], input: &[f64], features: &mut [f64]) {
        (0..input.len())
            .for_each(|at| features[at] = input[at] * std::mem::replace(&mut state[at], input[at]));
    }
}

#[test]
fn stages_read_what_the_stage_before_them_made() {
    let (inputs, delays) = (noise(2, 30, 1), Delays { taps: 2, stride: 3, degree: 2 });
    let (memory, top) = (Legendre { order: 3, window: 8.0 }, ReservoirSpec::new(7).build(6 + 14).unwrap());
    let spec = EsnSpec::new(memory).beside(Layer::from(delays).penalised(0.25)).stack(top.clone());
    let esn = spec.squared_fraction(1.0).build(Scaling::identity(2).unwrap()).unwrap();

    let memory = memory.build(2).unwrap();
    let (held, delayed) = (memory.run(&mut memory.state(), &inputs).unwrap(), delays.apply(&inputs).unwrap());
    let first = DMatrix::from_fn(
        20,
        30,
        |row, step| if row < 6 { held[(row, step)] } else { delayed[(row - 6, step)] },
    );
    let mut state = top.state();
    top.advance(&mut state, &DMatrix::zeros(20, 64)).unwrap();
    let nodes = top.run(&mut state, &first).unwrap();

    let features = esn.transform(&inputs).unwrap();
    assert_eq!(features.rows(0, 6), held);
    assert_eq!(features.rows(6, 14), 2.0 * delayed);
    assert_eq!(features.rows(20, 7), nodes.map(|node| node * node));
    assert_eq!(features.rows(27, 2), inputs);
}

#[test]
fn a_block_has_a_penalty_of_its_own() {
    let inputs = noise(1, 200, 3);
    let twice = EsnSpec::new(Layer::from(Delays::PRESENT).penalised(4.0)).scale(echoform::esn::Scale::Raw);
    let model = twice
        .washout(0)
        .readout(Ridge::fixed(10.0).intercept(false))
        .fit_regressor(&inputs, &inputs)
        .unwrap();
    // Two copies of one feature, with the penalties 40 and 10, act as one with the penalty 8.
    let expected = inputs.norm_squared() / (inputs.norm_squared() + 8.0);
    assert!((model.predict(&[1.0]).unwrap()[0] - expected).abs() < 1e-12);
}

#[test]
fn a_block_of_ones_own_works_alone_in_lanes_and_under_a_symmetry() {
    let inputs = noise(2, 200, 1);
    let targets = DMatrix::from_fn(1, 200, |_, step| inputs[(1, step)] * inputs[(1, step.max(1) - 1)]);
    let flip = Symmetry::new([(Action::flip(2, [0, 1]).unwrap(), Action::identity(1).unwrap())]).unwrap();
    for symmetry in [None, Some(flip)] {
        let spec = EsnSpec::new(Layer::block(Lagged)).scale(echoform::esn::Scale::Raw).symmetry(symmetry);
        let model = spec.stack(ReservoirSpec::new(5)).fit_regressor(&inputs, &targets).unwrap();
        let outputs = model.predict(&inputs).unwrap();
        assert!((&outputs - &targets).columns(1, 199).amax() < 1e-9);
        assert_eq!(model.predict_many([&noise(2, 9, 2), &inputs]).unwrap()[1], outputs);
        let folder = tempfile::tempdir().unwrap();
        assert!(message(model.save(folder.path().join("model.json"))).contains("block of your own"));
    }
}

#[test]
fn a_forecaster_from_parts_runs_from_a_state_that_was_set() {
    let series = waves(500);
    let esn = Esn::spec(60).build(Scaling::learn(Default::default(), &series).unwrap()).unwrap();
    let features = esn.transform(&series).unwrap();
    let readout = Ridge::fixed(1e-12).fit(features.columns(100, 300), series.columns(101, 300)).unwrap();
    let model = Forecaster::new(esn.clone(), readout.clone()).unwrap();
    let future = model.forecast(series.columns(0, 450), 20).unwrap();
    assert!((&future - series.columns(450, 20)).row(0).amax() < 1e-3);

    let mut bare = esn.state();
    esn.transform_from(&mut bare, series.columns(0, 450)).unwrap();
    assert_eq!(bare.features(), features.column(449).as_slice());
    let mut state = model.state();
    state.set(&bare.blocks(), readout.apply(features.columns(449, 1)).unwrap().as_slice()).unwrap();
    assert_eq!(model.forecast_from(&state, 20).unwrap(), future);
    assert_eq!(state.set(&[0.0], &[0.0; 2]).unwrap_err().kind(), ErrorKind::Data);
    assert!(Forecaster::new(Esn::spec(5).build(Scaling::identity(2).unwrap()).unwrap(), readout).is_err());
}

#[test]
fn slices_vectors_and_strided_views_are_series() {
    let (spec, series) = (Esn::spec(10), waves(200));
    let (row, values) = (series.rows(0, 1).into_owned(), Vec::from_iter(series.row(0).iter().copied()));
    let model = spec.fit_forecaster(&row).unwrap();
    assert_eq!(spec.fit_forecaster(&values).unwrap(), model);
    assert_eq!(spec.fit_forecaster(&series.row(0)).unwrap(), model);
    assert_eq!(spec.fit_forecaster(&DVector::from_vec(values)).unwrap(), model);

    let padded = series.clone().insert_row(1, 7.0);
    let strided = padded.view_with_steps((0, 0), (2, 100), (1, 1));
    let model = spec.fit_forecaster(&strided).unwrap();
    assert_eq!(model, spec.fit_forecaster(strided.into_owned().as_view()).unwrap());
    assert_eq!(model.forecast(&strided, 3).unwrap(), model.forecast(&strided.into_owned(), 3).unwrap());
    // A vector with one value for each channel is one step.
    model.observe(&mut model.state(), &series.column(0)).unwrap();
}

#[test]
fn a_learner_takes_least_mean_squares_and_goes_on_after_a_save() {
    let (inputs, unit) = (product_task(3000).0, |channels| Scaling::identity(channels).unwrap());
    let targets = inputs.rows(0, 1).add_scalar(1.0);
    let mut learner = Esn::next_generation(2, 1).learner(&unit(2), &unit(1), Lms::new(0.1)).unwrap();
    learner.learn_series(inputs.columns(0, 20), targets.columns(0, 20)).unwrap();
    let folder = tempfile::tempdir().unwrap();
    learner.save(folder.path().join("model.json")).unwrap();
    let predictions =
        Learner::load(folder.path().join("model.json")).unwrap().learn_series(&inputs, &targets).unwrap();
    assert_eq!(predictions, learner.learn_series(&inputs, &targets).unwrap());
    assert!((predictions - targets).columns(2900, 100).amax() < 1e-9);
}
