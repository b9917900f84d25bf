use echoform::metrics::{accuracy, confusion};
use echoform::symmetry::{Action, Symmetry};
use echoform::{Bank, Signal};
use nalgebra::DMatrix;

use crate::{Sequences, in_turn, noise, small, waves};

#[test]
fn it_learns_periods_from_two_cases_a_class_and_in_each_form_of_ridge() {
    // Beyond 1,000 cases there is a survey, and beyond the 2,000 or so features the primal form.
    for (count, nodes, channels) in [(6, 512, 1), (60, 512, 3), (1100, 512, 1), (1100, 128, 1)] {
        let (labels, truth) = (in_turn(count, 3), in_turn(150, 3));
        let model = small().nodes(nodes).fit_classifier(&waves(&labels, channels, 0.2, 1), &labels).unwrap();
        let predicted = model.predict_many(&waves(&truth, channels, 0.2, 2)).unwrap();
        assert!(accuracy(&predicted, &truth).unwrap() > 0.95, "{count} cases, {nodes} nodes");
    }
}

#[test]
fn it_tells_where_a_bump_is() {
    let bumps = |labels: &[usize], seed: u64| -> Sequences {
        let bump = |label: usize, step: usize| {
            2.0 * (-(step as f64 - 60.0 - 30.0 * label as f64).powi(2) / 20.0).exp()
        };
        let one = |(index, &label)| {
            noise(1, 200, seed + index).map_with_location(|_, step, value| bump(label, step) + 0.3 * value)
        };
        (0..).zip(labels).map(one).collect()
    };
    let labels = in_turn(45, 3);
    let model = Bank::default().fit_classifier(&bumps(&labels, 0), &labels).unwrap();
    assert!(accuracy(&model.predict_many(&bumps(&labels, 100)).unwrap(), &labels).unwrap() > 0.95);
}

#[test]
fn the_confidence_is_the_accuracy() {
    for size in [0.3, 1.5, 100.0] {
        let (labels, truth) = (in_turn(300, 3), in_turn(900, 3));
        let model = small().fit_classifier(&waves(&labels, 1, size, 1), &labels).unwrap();
        let unseen = waves(&truth, 1, size, 2);
        let chances = model.probabilities(&unseen).unwrap();
        assert!(chances.column_iter().all(|case| (case.sum() - 1.0).abs() < 1e-12));
        let (predicted, highest): (Vec<_>, Vec<_>) = chances.column_iter().map(|case| case.argmax()).unzip();
        assert_eq!(predicted, model.predict_many(&unseen).unwrap());
        let (confidence, right) =
            (highest.iter().sum::<f64>() / 900.0, accuracy(&predicted, &truth).unwrap());
        assert!((confidence - right).abs() < 0.07, "noise {size}: {confidence} against {right}");
    }
}

#[test]
fn a_rare_class_is_predicted() {
    let (labels, truth) = (Vec::from_iter((0..63).map(|index| usize::from(index < 3))), in_turn(200, 2));
    let model = Bank::default().fit_classifier(&waves(&labels, 1, 0.6, 1), &labels).unwrap();
    let counts = confusion(&model.predict_many(&waves(&truth, 1, 0.6, 2)).unwrap(), &truth, 2).unwrap();
    assert!(counts[(1, 1)] > 50 && counts[(0, 0)] > 90, "{counts}");
}

#[test]
fn gaps_are_held_and_padding_is_dropped() {
    let labels = in_turn(30, 3);
    let mut sequences = waves(&labels, 2, 0.2, 1);
    let mut gappy = sequences.clone();
    for (whole, gappy) in sequences.iter_mut().zip(&mut gappy) {
        (whole[(1, 7)], gappy[(1, 7)]) = (whole[(1, 6)], f64::NAN);
        *gappy = gappy.clone().resize_horizontally(60, f64::NAN).insert_column(0, f64::NAN);
    }
    let model = small().fit_classifier(gappy.iter().map(Signal::with_gaps), &labels).unwrap();
    assert_eq!(model.scores(gappy.iter().map(Signal::with_gaps)).unwrap(), model.scores(&sequences).unwrap());
    assert_eq!(model.predict_many(&sequences).unwrap(), labels);
    assert!(model.scores(&gappy).unwrap_err().to_string().contains("not finite"));
}

#[test]
fn a_symmetry_holds_exactly() {
    // Negation turns a rising sawtooth into a falling one, and leaves a sine's class as it is.
    let shapes = |labels: &[usize], seed: u64| -> Sequences {
        let shape = |label: usize, step: usize| {
            let tooth = (step % 10) as f64 / 4.5 - 1.0;
            [tooth, -tooth, (step as f64).sin()][label]
        };
        let one = |(index, &label)| {
            noise(1, 50, seed + index).map_with_location(|_, step, value| shape(label, step) + 0.1 * value)
        };
        (0..).zip(labels).map(one).collect()
    };
    let flip =
        Symmetry::new([(Action::flip(1, [0]).unwrap(), Action::permutation([1, 0, 2]).unwrap())]).unwrap();
    let (labels, truth) = ([0, 0, 0, 2, 2, 2, 2, 2], in_turn(30, 3));
    let model = small().symmetry(flip).fit_classifier(&shapes(&labels, 0), &labels).unwrap();
    let unseen = shapes(&truth, 100);
    assert_eq!(model.predict_many(&unseen).unwrap(), truth, "class 1 is known only by the symmetry");
    let images = Vec::from_iter(unseen.iter().map(|sequence| -sequence));
    assert_eq!(model.scores(&images).unwrap().select_rows(&[1, 0, 2]), model.scores(&unseen).unwrap());
}

#[test]
fn it_regresses_a_rate_and_an_odd_level_in_their_own_units() {
    let cases = |seed: u64| {
        let targets =
            noise(2, 120, seed).map_with_location(|row, _, value| [0.5 + 0.1 * value, 1e4 * value][row]);
        let wave = |case: usize| {
            DMatrix::from_fn(1, 80, |_, step| {
                (targets[(0, case)] * step as f64 + case as f64).sin() + targets[(1, case)] / 1e4
            })
        };
        (Vec::from_iter((0..120).map(wave)), targets)
    };
    let ((sequences, targets), (unseen, truth)) = (cases(1), cases(2));
    let flip = Symmetry::new([(Action::flip(1, [0]).unwrap(), Action::flip(2, [1]).unwrap())]).unwrap();
    for symmetry in [None, Some(flip)] {
        let model = small().symmetry(symmetry).fit_regressor(&sequences, &targets).unwrap();
        let errors = (model.predict_many(&unseen).unwrap() - &truth).abs().column_mean();
        assert!(errors[0] < 0.015 && errors[1] < 1000.0, "{errors}");
    }
}

#[test]
fn the_threads_change_nothing() {
    let labels = in_turn(300, 3);
    let fit = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| small().fit_classifier(&waves(&labels, 2, 1.0, 1), &labels).unwrap())
    };
    assert!(fit(1) == fit(3));
}

#[test]
fn degenerate_sets_fit_and_bad_ones_are_refused() {
    let flat = |value: f64, steps| DMatrix::from_element(1, steps, value);
    for (sequences, labels) in [
        (vec![flat(1.0, 5)], vec![0]),
        (vec![flat(1.0, 1), flat(2.0, 1)], vec![0, 1]),
        (vec![flat(-1e300, 40), flat(1e300, 3)], vec![0, 2]),
        (vec![flat(0.0, 9); 4], vec![0; 4]),
    ] {
        let model = small().fit_classifier(&sequences, &labels).unwrap();
        assert_eq!(model.predict_many(&sequences).unwrap(), labels);
    }
    let pair = [flat(1.0, 4), flat(2.0, 4)];
    let model = small().fit_classifier(&pair, &[0, 1]).unwrap();
    for (outcome, cause) in [
        (small().nodes(0).fit_classifier(&pair, &[0, 1]).err(), "nodes is 0"),
        (small().fit_classifier(&pair, &[0]).err(), "number of labels"),
        (small().fit_regressor(&pair, &[0.0, f64::NAN]).err(), "target"),
        (small().fit_regressor(&pair, &[0.0]).err(), "number of targets"),
        (model.predict(&flat(1e30, 3)).err(), "standard deviations"),
        (model.predict(Signal::with_gaps(&flat(f64::NAN, 3))).err(), "0 steps"),
    ] {
        assert!(outcome.expect(cause).to_string().contains(cause), "{cause}");
    }
}

#[test]
fn one_case_a_class_gives_probabilities_that_are_not_flat() {
    let labels = in_turn(3, 3);
    let model = small().fit_classifier(&waves(&labels, 1, 0.1, 1), &labels).unwrap();
    let chances = model.probabilities(&waves(&labels, 1, 0.1, 2)).unwrap();
    assert!(chances.diagonal().min() > 0.5, "{chances}");
}
