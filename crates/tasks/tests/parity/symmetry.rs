use echoform::reservoir::{InputScheme, random};
use echoform::stream::{Hyperparameters, StreamSearch};
use echoform_tasks::Parity;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::seq::SliceRandom;

use crate::{POINT, class_of, symbols};

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn permuting_or_negating_a_word_acts_exactly_on_the_outputs(
        mut word in prop::collection::vec(any::<bool>(), 1..60),
        nodes in 1..30_usize,
        (decay_rate, spectral_radius) in (0.1..20.0, 0.1..20.0),
        seed: u64,
    ) {
        let protocol = Parity::new(word.len()).unwrap().symmetric().nodes(nodes).seed(seed);
        let classifier = protocol.fit(&Hyperparameters { decay_rate, spectral_radius, ..POINT }).unwrap();
        let outputs = classifier.scores(&symbols(word.clone())).unwrap();
        word.shuffle(&mut random::stream(seed, "shuffle"));
        prop_assert_eq!(&classifier.scores(&symbols(word.clone())).unwrap(), &outputs);
        let sign = if word.len() % 2 == 0 { 1.0 } else { -1.0 };
        prop_assert_eq!(classifier.scores(&-symbols(word)).unwrap(), outputs * sign);
    }
}

#[test]
fn negating_a_serial_stream_acts_exactly_on_the_outputs() {
    for (order, sign) in [(3, -1.0), (4, 1.0)] {
        let protocol = Parity::new(order).unwrap().serial().nodes(12);
        let (classifier, stream) = (protocol.fit(&POINT).unwrap(), protocol.test_stream());
        assert_eq!(
            classifier.scores(&-stream.symbols()).unwrap(),
            classifier.scores(stream.symbols()).unwrap() * sign
        );
    }
}

#[test]
fn the_exact_error_rate_matches_running_every_word_alone() {
    let mut imperfect = 0;
    for order in 1..=12 {
        let task = Parity::new(order).unwrap();
        let mut protocol = task.symmetric().nodes(2).seed(order as u64);
        // With a tap too few, the shortcut does not apply.
        for taps in [order, order.max(2) - 1] {
            protocol.settings.base.input = InputScheme::parallel(taps);
            let classifier = protocol.fit(&POINT).unwrap();
            let words = (0..1 << order).map(|word| symbols((0..order).map(|bit| word >> bit & 1 == 1)));
            let wrong = words
                .filter(|word| classifier.predict(word).unwrap().last() != Some(&class_of(word.as_slice())))
                .count();
            let check = task.check_every_word(&classifier).unwrap();
            assert_eq!(check.cases, if taps == order { order + 1 } else { 1 << order });
            assert!((check.error_rate - wrong as f64 / f64::from(1 << order)).abs() < 1e-13, "order {order}");
            assert_eq!(check.errors == 0, wrong == 0);
            imperfect += usize::from(taps == order && wrong > 0);
        }
    }
    assert!(imperfect >= 5, "two nodes must fail the higher orders, or this compares only zeros");
}

#[test]
fn discovery_finds_the_word_length_from_a_labelled_stream_alone() {
    for order in [6, 7] {
        let task = Parity::new(order).unwrap();
        let solved = (0..10).filter(|&seed| {
            let [train, validation] =
                [0, 1].map(|part| task.random_stream::<f64>(500, 2 * seed + part).unwrap());
            let found = StreamSearch::discovery(10, 12).seed(seed).run(&train, Some(&validation)).unwrap();
            found.spec.input == InputScheme::parallel(order)
                && task.check_every_word(&found.model).unwrap().errors == 0
        });
        assert!(solved.count() >= 9, "order {order}");
    }
}
