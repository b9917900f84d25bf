//! Equivariance for random groups and data, and the optimality of the tied readout.

mod declarations;

use echoform::nalgebra::{DMatrix, DVector};
use echoform::readout::{Delays, Margin, Pooling, Ridge};
use echoform::reservoir::{Distribution, ReservoirSpec, random};
use echoform::symmetry::{Action, Symmetry};
use echoform::{Classifier, Esn, EsnSpec, Forecaster};
use rand::RngExt;
use rand::seq::SliceRandom;

/// Channels with unlike means and spreads, so that a careless scaling would break the symmetry.
fn noise(channels: usize, steps: usize, seed: u64) -> DMatrix<f64> {
    let mut rng = random::stream(seed, "noise");
    DMatrix::from_fn(channels, steps, |channel, _| {
        (1.0 + channel as f64) * (0.7 + Distribution::Normal.sample(&mut rng))
    })
}

/// One or two random signed permutations of one to four channels, unless they make too large a group.
fn generators(seed: u64) -> Option<Vec<Action>> {
    let mut rng = random::stream(seed, "group");
    let mut order: Vec<usize> = (0..rng.random_range(1..=4)).collect();
    let actions = Vec::from_iter((0..rng.random_range(1..=2)).map(|_| {
        order.shuffle(&mut rng);
        Action::new(order.iter().map(|&source| (source, rng.random()))).unwrap()
    }));
    Symmetry::of_series(actions.clone()).is_ok_and(|group| group.order() <= 48).then_some(actions)
}

/// The action with its signs dropped, and one more channel that stays put.
fn unsigned(action: &Action) -> Action {
    Action::permutation(action.sources().iter().map(|source| source.0).chain([action.channels()])).unwrap()
}

fn spec(seed: u64) -> EsnSpec {
    let spec = Esn::spec(11).choose(false).seed(seed).squared_fraction(0.3).divergence(1e6);
    match seed % 3 {
        0 => spec,
        1 => spec.stack(ReservoirSpec::new(5)).penalty(1e-3),
        _ => {
            spec.delays(Delays { taps: 2, stride: 1, degree: 2 }).readout(Ridge::fixed(1e3).intercept(false))
        }
    }
}

#[test]
fn regressors_commute_to_the_last_bit() {
    let mut orders = Vec::new();
    for (seed, actions) in (0..40).filter_map(|seed| Some((seed, generators(seed)?))) {
        let (channels, feedback) = (actions[0].channels(), seed % 2 == 0);
        let group = Symmetry::new(actions.iter().map(|action| (action.clone(), unsigned(action)))).unwrap();
        let spec = spec(seed).feedback(feedback).symmetry(group.clone());
        let model = spec.fit_regressor(&noise(channels, 150, 1), &noise(channels + 1, 150, 2)).unwrap();
        let inputs = noise(channels, 12, 3);
        let outputs = model.predict(&inputs).unwrap();
        let images = Vec::from_iter(group.elements().iter().map(|element| element.0.apply(&inputs).unwrap()));
        for ((element, image), in_lane) in
            group.elements().iter().zip(&images).zip(model.predict_many(&images).unwrap())
        {
            assert_eq!(model.predict(image).unwrap(), element.1.apply(&outputs).unwrap(), "seed {seed}");
            assert_eq!(in_lane, element.1.apply(&outputs).unwrap(), "seed {seed}");
        }
        orders.push(group.order());
    }
    assert!(orders.contains(&2) && orders.iter().any(|&order| order > 8), "{orders:?}");
}

#[test]
fn forecasters_commute_in_closed_loop_and_after_a_save() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.json");
    for (seed, actions) in (40..70).filter_map(|seed| Some((seed, generators(seed)?))) {
        let (series, group) =
            (noise(actions[0].channels(), 120, seed), Symmetry::of_series(actions).unwrap());
        let model = spec(seed).symmetry(group.clone()).fit_forecaster(&series).unwrap();
        let future = model.forecast(&series, 30).unwrap();
        model.save_with_state(&path, &model.state()).unwrap();
        let (loaded, state) = Forecaster::load_with_state(&path).unwrap();
        assert!(loaded == model && state == model.state(), "seed {seed}");
        for (action, _) in group.elements() {
            assert_eq!(
                loaded.forecast(&action.apply(&series).unwrap(), 30).unwrap(),
                action.apply(&future).unwrap(),
                "seed {seed}"
            );
        }
    }
}

#[test]
fn classifiers_permute_their_scores() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.json");
    for (seed, actions) in (70..90).filter_map(|seed| Some((seed, generators(seed)?))) {
        let channels = actions[0].channels();
        let group = Symmetry::new(actions.iter().map(|action| (action.clone(), unsigned(action)))).unwrap();
        let sequences = Vec::from_iter((0..15).map(|at| noise(channels, 5 + at % 4, at as u64)));
        let labels = Vec::from_iter((0..15).map(|at| at % (channels + 1)));
        let spec = spec(seed)
            .pooling([Pooling::Both, Pooling::Segments(3)][seed as usize % 2])
            .symmetry(group.clone());
        let spec = if seed % 4 == 0 { spec.readout(Margin::default().penalty(0.1)) } else { spec };
        spec.fit_classifier(&sequences, &labels).unwrap().save(&path).unwrap();
        let (model, unseen) = (Classifier::load(&path).unwrap(), noise(channels, 9, 99));
        let scores = model.scores([&unseen]).unwrap();
        for (input, output) in group.elements() {
            assert_eq!(
                model.scores([&input.apply(&unseen).unwrap()]).unwrap(),
                output.apply(&scores).unwrap(),
                "seed {seed}"
            );
        }
    }
}

/// The best readout leaves errors that no change to a weight of an orbit's first output, made in all copies, can lower.
#[test]
fn the_tied_weights_minimise_the_squared_error() {
    for (seed, actions) in (90..110).filter_map(|seed| Some((seed, generators(seed)?))) {
        let (channels, group) = (actions[0].channels(), Symmetry::of_series(actions).unwrap());
        let (inputs, targets) = (noise(channels, 200, 1), noise(channels, 200, 2));
        let spec = Esn::spec(4)
            .choose(false)
            .input_scale(1.0)
            .seed(seed)
            .washout(0)
            .penalty(1e-13)
            .symmetry(group.clone());
        let model = spec.fit_regressor(&inputs, &targets).unwrap();
        let (errors, features) =
            (model.predict(&inputs).unwrap() - &targets, model.esn().transform(&inputs).unwrap());
        let width = features.nrows() / group.order();
        let (mut slopes, mut mean_slopes) = (DMatrix::zeros(channels, width), DVector::zeros(channels));
        for (copy, (_, action)) in group.elements().iter().enumerate() {
            let turned = action.apply(&errors).unwrap();
            slopes += &turned * features.rows(copy * width, width).transpose();
            mean_slopes += turned.column_sum();
        }
        let leads =
            |output: &usize| group.elements().iter().all(|element| element.1.sources()[*output].0 >= *output);
        for output in (0..channels).filter(leads) {
            assert!(slopes.row(output).amax().max(mean_slopes[output].abs()) < 1e-6, "seed {seed}: {slopes}");
        }
    }
}

#[test]
fn tuning_keeps_the_symmetry_and_learns_unseen_classes_from_it() {
    // Only sequences with a positive mean are shown. The flip supplies the other class.
    let flip =
        Symmetry::new([(Action::flip(1, [0]).unwrap(), Action::permutation([1, 0]).unwrap())]).unwrap();
    let sequences = Vec::from_iter((0..12).map(|seed| noise(1, 60, seed)));
    let model = Esn::spec(10).symmetry(flip).tune().budget(8).classifier(&sequences, &[1; 12]).unwrap().model;
    assert_eq!(model.predict_many([&noise(1, 60, 50), &-noise(1, 60, 51)]).unwrap(), [1, 0]);
}

#[test]
fn a_classifier_fits_when_its_kinds_of_orbit_differ_in_scale() {
    let group =
        Symmetry::new([(Action::flip(1, [0]).unwrap(), Action::permutation([1, 0, 2]).unwrap())]).unwrap();
    let wave = |at: usize| {
        DMatrix::from_fn(1, 40, |_, step| [1.0, -1.0, 0.0][at % 3] + (step as f64 / 3.0 + at as f64).sin())
    };
    let (sequences, labels) = (Vec::from_iter((0..90).map(wave)), Vec::from_iter((0..90).map(|at| at % 3)));
    let model = Esn::spec(100).symmetry(group).fit_classifier(&sequences[..60], &labels[..60]).unwrap();
    assert_eq!(model.predict_many(&sequences[60..]).unwrap(), labels[60..]);
}

/// An odd reservoir already keeps this symmetry, and each sequence's image is then its exact twin.
#[test]
fn an_image_does_not_give_away_its_held_out_sequence() {
    let group =
        Symmetry::new([(Action::flip(1, [0]).unwrap(), Action::permutation([1, 0]).unwrap())]).unwrap();
    let labels = Vec::from_iter((0..1100).map(|at| at % 2));
    let sequences =
        Vec::from_iter((0..1100).map(|at| noise(1, 20, at as u64).add_scalar([-0.95, -0.45][at % 2])));
    let spec = Esn::spec(100).input_scale(1.0).bias(echoform::reservoir::Bias::Constant(0.0)).symmetry(group);
    let model = spec.fit_classifier(&sequences[..100], &labels[..100]).unwrap();
    // The sequence's mean, the best possible rule, is right for 87%.
    assert!(
        echoform::metrics::accuracy(&model.predict_many(&sequences[100..]).unwrap(), &labels[100..]).unwrap()
            > 0.8
    );
}

#[test]
fn discovery_sees_rare_events() {
    let inputs = noise(1, 6000, 1);
    let spikes = inputs.map(|value| f64::from(value > 2.5));
    let claim = (Action::identity(1).unwrap(), Action::flip(1, [0]).unwrap());
    assert!(
        !echoform::symmetry::Discovery::default().of_mapping(&inputs, &spikes, [claim]).unwrap()[0].holds
    );
}
