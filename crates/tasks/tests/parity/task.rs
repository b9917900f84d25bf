use echoform::stream::Hyperparameters;
use echoform::stream::StreamClassifier;
use echoform_tasks::Parity;

use crate::{POINT, class_of};

#[test]
fn a_label_is_the_product_of_the_last_bits() {
    for order in [1, 2, 7, 30] {
        let stream = Parity::new(order).unwrap().random_stream::<f64>(200, 1).unwrap();
        let products: Vec<_> = stream.symbols().as_slice().windows(order).map(class_of).collect();
        assert_eq!(stream.labels(), &products[20..]);
        assert!((70..130).contains(&stream.labels().iter().sum::<usize>()));
    }
}

#[test]
fn training_lengths_match_the_paper() {
    let series = Parity::new(5).unwrap().minimal_series::<f64>();
    assert_eq!(series.symbols().as_slice(), [-1.0, -1.0, -1.0, -1.0, -1.0, 1.0, 1.0]);
    assert_eq!(series.labels(), [0, 1, 0]);
    let length = |order| Parity::new(order).unwrap().coupon_collector_length();
    assert_eq!(length(3).ceil(), 24.0);
    let summed = 8192.0 * (1..=8192).map(|term| 1.0 / f64::from(term)).sum::<f64>() + 12.0;
    assert!((length(13) - summed).abs() < 1e-8);
}

#[test]
fn both_protocols_solve_both_parities_and_rebuild_from_their_hyperparameters() {
    for order in [3, 4] {
        let protocol = Parity::new(order).unwrap().serial().nodes(30).seed(2);
        let found = protocol.search().unwrap();
        assert_eq!(protocol.error_rate(&found.model).unwrap(), 0.0);
        assert_eq!(protocol.fit(&found.hyperparameters).unwrap(), found.model);
    }
    for order in [1, 20, 21] {
        let protocol = Parity::new(order).unwrap().symmetric().nodes(16).seed(2);
        let found = protocol.search().unwrap();
        assert_eq!(protocol.error_rate(&found.model).unwrap(), 0.0);
        assert_eq!(protocol.fit(&found.hyperparameters).unwrap(), found.model);
    }
}

#[test]
fn the_test_catches_a_classifier_that_bears_only_the_perturbations_of_its_search() {
    let task = Parity::new(40).unwrap();
    let every_sum = task.stream(&Vec::from_iter((0..80).map(|at| at >= 40))).unwrap();
    let protocol = task.symmetric_margin().nodes(14);
    let caught = (0..16).filter(|&seed| {
        let mut protocol = protocol.seed(seed);
        let classifier = protocol.tune().unwrap();
        // The largest change that it bears in the search's directions, within a factor of 2.
        let sizes = (0..40).map(|doublings| 1e-12 * 2_f64.powi(doublings));
        let borne =
            sizes.take_while(|&size| classifier.assess_robustly(&every_sum, size).unwrap().errors == 0);
        borne.last().is_some_and(|size| {
            protocol.tolerance = size;
            protocol.error_rate(&classifier).unwrap() > 0.0
        })
    });
    assert!(caught.count() > 0);
}

#[test]
fn an_odd_readout_cannot_learn_an_even_order() {
    let protocol = Parity::new(4).unwrap().serial().nodes(30).squared_fraction(0.0).budget(16);
    assert!(protocol.error_rate(&protocol.tune().unwrap()).unwrap() > 0.35);
}

#[test]
fn a_saved_hundred_bit_classifier_gets_a_million_random_words_right() {
    let (task, folder) = (Parity::new(100).unwrap(), tempfile::tempdir().unwrap());
    let path = folder.path().join("parity.json");
    task.symmetric_margin().nodes(42).tune().unwrap().save(&path).unwrap();
    let stream = task.random_stream::<f64>(1_000_000, 7).unwrap();
    let predicted = StreamClassifier::load(&path).unwrap().predict(stream.symbols()).unwrap();
    assert!(predicted[20..] == *stream.labels());
}

#[test]
fn each_bad_setting_is_named() {
    assert!(Parity::new(0).unwrap_err().to_string().starts_with("the parity order is 0"));
    let protocol = Parity::new(3).unwrap().symmetric().nodes(3);
    assert!(protocol.nodes(0).tune().unwrap_err().to_string().starts_with("nodes is 0"));
    assert!(protocol.budget(0).tune().unwrap_err().to_string().starts_with("budget is 0"));
    let cases = [
        (Hyperparameters { window_start: 1.2, ..POINT }, "the window's start is 1.2"),
        (Hyperparameters { window_length: 0.0, ..POINT }, "the window's length is 0"),
        (Hyperparameters { decay_rate: f64::NAN, ..POINT }, "decay_rate is NaN"),
        (Hyperparameters { spectral_radius: f64::NAN, ..POINT }, "spectral_radius is NaN"),
        (Hyperparameters { input_variance: f64::NAN, ..POINT }, "input_variance is NaN"),
        (Hyperparameters { input_density: f64::NAN, ..POINT }, "input_density is NaN"),
    ];
    for (hyperparameters, message) in cases {
        assert!(protocol.fit(&hyperparameters).unwrap_err().to_string().starts_with(message), "{message}");
    }
}
