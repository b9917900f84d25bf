//! Known answers at realistic sizes, and the inputs on which the textbook formulas go wrong.

use std::cmp::Ordering;

use echoform_conceptor::{Conceptor, Correlation, Real, adapt_singular_value, correlation_matrix};
use nalgebra::{DMatrix, dmatrix, dvector};

use crate::random::{Kind, Source, assert_close, compose, conceptor, rank, wide};

fn ranks_survive<T: Real>() {
    let mut source = Source::new(1);
    for (size, used) in [(100, 5), (100, 70), (100, 99), (30, 29), (7, 3), (2, 1)] {
        let states = (source.matrix(size, used) * source.matrix(used, 300)).map(T::of);
        let direct = Conceptor::from_states(&states, 10.0).unwrap();
        let correlation = &states * states.transpose() / T::of(300.0);
        assert_eq!(rank(&direct), used);
        assert_eq!(rank(&Conceptor::from_correlation(&correlation, 1e6).unwrap()), used);
        assert_eq!(rank(&Conceptor::from_matrix(direct.matrix()).unwrap()), used);
        assert_eq!(rank(&direct.or(&direct).unwrap()), used);
        assert_eq!(rank(&direct.and(&direct).unwrap()), used);

        let projector =
            Conceptor::from_matrix(direct.adapt_aperture(f64::INFINITY).unwrap().matrix()).unwrap();
        assert_close(&wide(&projector.adapt_aperture(0.0).unwrap()), &wide(&projector), 50.0 * T::EPSILON);
        assert_eq!(rank(&direct.adapt_aperture(0.0).unwrap()), 0);
        assert_eq!(rank(&projector.difference(&projector).unwrap()), 0);
    }
}

#[test]
fn infinite_and_zero_factors_keep_the_rank() {
    ranks_survive::<f64>();
    ranks_survive::<f32>();
}

#[test]
fn the_definition_holds() {
    let mut source = Source::new(2);
    for samples in [10, 200] {
        let states = source.matrix(70, samples);
        let correlation = &states * states.transpose() / samples as f64;
        let expected = &correlation * (&correlation + DMatrix::identity(70, 70) / 9.0).try_inverse().unwrap();
        assert_close(&correlation_matrix(&states).unwrap(), &correlation, 1e-15);
        assert_close(Conceptor::from_states(&states, 3.0).unwrap().matrix(), &expected, 1e-13);
        assert_close(&wide(&Conceptor::from_states(&states.cast::<f32>(), 3.0).unwrap()), &expected, 1e-6);
    }
}

#[test]
fn or_adds_correlations() {
    let mut source = Source::new(3);
    for (samples, aperture) in [(20, 1e-7), (20, 0.05), (20, 30.0), (60, 3.0), (200, 1e-7), (200, 100.0)] {
        let [first, second] = [(); 2].map(|()| correlation_matrix(&source.matrix(90, samples)).unwrap());
        let of = |correlation: &DMatrix<f64>| Conceptor::from_correlation(correlation, aperture).unwrap();
        let expected = wide(&of(&(&first + &second)));
        assert_close(of(&first).or(&of(&second)).unwrap().matrix(), &expected, 1e-10 * expected.amax());
    }
}

fn planted_intersection<T: Real>(seed: u64, size: usize, shared: usize, own: usize) {
    let mut source = Source::new(seed);
    let common = source.matrix(size, shared);
    let [first, second] = [(); 2].map(|()| {
        let mut spanning = source.matrix(size, shared + own);
        spanning.columns_mut(0, shared).copy_from(&common);
        let axes = spanning.qr().q() * source.rotation(shared + own);
        let values = source.spectrum(shared + own, Kind::FullRank);
        let inverse = compose(&axes, &values.iter().map(|value| value.recip()).collect::<Vec<_>>());
        (conceptor::<T>(&axes, &values), inverse)
    });
    let basis = common.qr().q();
    let inner = basis.transpose() * (first.1 + second.1 - DMatrix::identity(size, size)) * &basis;
    let expected = &basis * inner.try_inverse().unwrap() * basis.transpose();
    assert_close(&wide(&first.0.and(&second.0).unwrap()), &expected, 500.0 * T::EPSILON);
}

#[test]
fn and_finds_a_planted_intersection() {
    for seed in 0..8 {
        for (size, shared, own) in [(100, 3, 10), (100, 60, 10), (100, 99, 0), (150, 20, 40), (3, 2, 0)] {
            planted_intersection::<f64>(seed, size, shared, own);
            planted_intersection::<f32>(seed, size, shared, own);
        }
    }
}

#[test]
fn and_keeps_the_relative_accuracy_of_tiny_conceptors() {
    let mut source = Source::new(8);
    let [first, second] = [(); 2].map(|()| correlation_matrix(&source.matrix(40, 100)).unwrap());
    let inverse = |matrix: DMatrix<f64>| matrix.try_inverse().unwrap();
    for (aperture, other) in [(1e-9, 1e-9), (1e-9, 3.0), (2.0, 1.0)] {
        let of = |correlation, aperture| Conceptor::from_correlation(correlation, aperture).unwrap();
        let (first, second) = (of(&first, aperture), of(&second, other));
        let expected = inverse(inverse(wide(&first)) + inverse(wide(&second)) - DMatrix::identity(40, 40));
        assert_close(first.and(&second).unwrap().matrix(), &expected, 1e-13 * expected.amax());
        assert_close(
            first.and_with_tolerance(&second, 0.0).unwrap().matrix(),
            &expected,
            1e-13 * expected.amax(),
        );
    }
}

#[test]
fn chains_of_singular_conceptors_keep_their_rank() {
    fn check<T: Real>(seed: u64) {
        let mut source = Source::new(seed);
        let mut draw = |rank| {
            let conceptor = Conceptor::from_states(&source.matrix(64, rank).map(T::of), 3.0).unwrap();
            conceptor.adapt_aperture(if seed.is_multiple_of(2) { 1.0 } else { f64::INFINITY }).unwrap()
        };
        let (mut meet, mut join) = (draw(58), draw(6));
        for links in 2..=8 {
            (meet, join) = (meet.and(&draw(58)).unwrap(), join.or(&draw(6)).unwrap());
            assert_eq!((rank(&meet), rank(&join)), (64 - 6 * links, 6 * links));
        }
    }
    (0..6).for_each(check::<f64>);
    (0..6).for_each(check::<f32>);
}

#[test]
fn and_of_very_different_sizes_is_the_smaller_on_the_intersection() {
    let axes = Source::new(4).rotation(5);
    let large = conceptor::<f64>(&axes, &[1.0, 0.5, 0.5, 0.0, 0.0]);
    let small = conceptor::<f64>(&axes, &[0.0, 1e-14, 2e-14, 1e-14, 0.0]);
    let expected = compose(&axes, &[0.0, 1e-14, 2e-14, 0.0, 0.0]);
    assert_close(large.and(&small).unwrap().matrix(), &expected, 1e-21);
}

#[test]
fn the_negation_of_a_rounded_identity_is_empty() {
    for seed in 0..50 {
        let axes = Source::new(seed).rotation(12);
        let nothing = conceptor::<f64>(&axes, &[1.0; 12]).not();
        assert_eq!(rank(&nothing), 0);
        assert!(nothing.and_with_tolerance(&nothing, 0.0).unwrap().matrix().amax() < 1e-14);
        assert!(nothing.or(&nothing).unwrap().matrix().amax() < 1e-13);
    }
}

#[test]
fn a_tolerance_merges_close_directions_and_drops_weak_ones() {
    let line = |angle: f64| conceptor::<f64>(&dmatrix![angle.cos(); angle.sin()], &[1.0]);
    assert_eq!(line(0.3).and(&line(0.3001)).unwrap().quota(), 0.0);
    assert_close(
        line(0.3).and_with_tolerance(&line(0.3001), 1e-6).unwrap().matrix(),
        line(0.3).matrix(),
        1e-3,
    );

    let graded = Conceptor::from_matrix(&dmatrix![0.5, 0.0; 0.0, 1e-8]).unwrap();
    assert_eq!(rank(&graded.and(&graded).unwrap()), 2);
    assert_eq!(rank(&graded.and_with_tolerance(&graded, 1e-6).unwrap()), 1);
}

#[test]
fn a_long_chain_of_ors_does_not_drift_in_f32() {
    let states = Source::new(5).matrix(40, 300);
    let each = states
        .clone()
        .cast::<f32>()
        .column_iter()
        .map(|state| Conceptor::from_states(&state, 0.5).unwrap())
        .collect::<Vec<_>>();
    let chain = each.into_iter().reduce(|chain, next| chain.or(&next).unwrap()).unwrap();
    let expected = Conceptor::from_correlation(&(&states * states.transpose()), 0.5).unwrap();
    assert_close(&wide(&chain), expected.matrix(), 2e-6);
}

#[test]
fn extreme_scales_stay_finite_and_right() {
    let shape = dmatrix![2.0, 1.0; 1.0, 2.0];
    let expected = Conceptor::from_correlation(&shape, 1.0).unwrap();
    for power in [-150, 150] {
        let scaled =
            Conceptor::from_correlation(&(&shape * 100_f64.powi(power)), 10_f64.powi(-power)).unwrap();
        assert_close(scaled.matrix(), expected.matrix(), 1e-14);
    }
    assert_eq!(Conceptor::from_correlation(&shape, f64::MAX).unwrap().matrix(), &DMatrix::identity(2, 2));
    let tiny = Conceptor::from_matrix(expected.adapt_aperture(1e-100).unwrap().matrix()).unwrap();
    assert_close(tiny.adapt_aperture(1e100).unwrap().matrix(), expected.matrix(), 1e-14);
    assert!((tiny.similarity(&tiny).unwrap() - 1.0).abs() < 1e-15);
    assert_close(&(tiny.and(&tiny).unwrap().matrix() * 2e200), &shape, 1e-13);
}

#[test]
fn single_values_adapt_by_the_formula() {
    for factor in [0.0, 0.3, 7.0, f64::INFINITY] {
        assert_eq!([0.0, 1.0].map(|fixed| adapt_singular_value(fixed, factor).unwrap()), [0.0, 1.0]);
        let expected = 0.2 / (0.2 + 0.8 / (factor * factor));
        assert!((adapt_singular_value(0.2, factor).unwrap() - expected).abs() < 1e-15);
    }
}

#[test]
fn order_similarity_and_evidence_have_their_values() {
    let diagonal = |a: f64, b: f64| Conceptor::from_matrix(&dmatrix![a, 0.0; 0.0, b]).unwrap();
    let (low, high, across) = (diagonal(0.3, 0.4), diagonal(0.6, 0.8), diagonal(0.9, 0.0));
    assert_eq!(low.abstraction_order(&high).unwrap(), Some(Ordering::Less));
    assert_eq!(high.abstraction_order(&low).unwrap(), Some(Ordering::Greater));
    assert_eq!(across.abstraction_order(&high).unwrap(), None);
    assert!(!diagonal(2e-20, 1e-20).is_at_most(&diagonal(1e-20, 1e-20)).unwrap());
    assert!((low.similarity(&across).unwrap() - 0.6).abs() < 1e-15);
    assert_eq!(low.similarity(&diagonal(0.0, 0.0)).unwrap(), 0.0);
    assert!((low.evidence(&dvector![1.0, 2.0]).unwrap() - 1.9).abs() < 1e-15);

    let states = Source::new(6).matrix(2, 1100);
    for (state, evidence) in states.column_iter().zip(&high.evidence_of_each(&states).unwrap()) {
        assert!((evidence - 0.6 * state[0].powi(2) - 0.8 * state[1].powi(2)).abs() < 1e-15);
    }
}

#[test]
fn a_stream_gives_the_bits_of_the_whole() {
    let states = Source::new(7).matrix(9, 700);
    let mut stream = Correlation::new(9).unwrap();
    for start in (0..700).step_by(35) {
        stream.push(states.columns(start, 35)).unwrap();
        assert!(stream.push(&DMatrix::from_element(9, 1, f64::NAN)).is_err());
    }
    assert_eq!((stream.samples(), stream.matrix().unwrap()), (700, correlation_matrix(&states).unwrap()));
}

#[test]
fn a_graded_conceptor_of_full_rank_agrees_with_its_spectrum() {
    let axes = Source::new(9).rotation(60);
    let variances = Vec::from_iter((0..60).map(|at| 10_f64.powf(-f64::from(at) / 6.0)));
    for aperture in [0.1, 2.0, 100.0, 8e3, 1e6] {
        let found = Conceptor::from_correlation(&compose(&axes, &variances), aperture).unwrap();
        let values = Vec::from_iter(variances.iter().map(|value| value / (value + aperture.powi(-2))));
        let tolerance = 8.0 * f64::EPSILON * (1.0 + aperture * aperture);
        assert_close(found.matrix(), &compose(&axes, &values), tolerance);
        assert!(found.singular_values().iter().zip(values).all(|(a, b)| (a - b).abs() <= 4.0 * tolerance));
        assert_eq!((rank(&found), rank(&found.not())), (60, 60));
        assert_eq!(
            serde_json::from_value::<Conceptor>(serde_json::to_value(&found).unwrap()).unwrap(),
            found
        );
    }
}

#[test]
fn and_of_singular_conceptors_that_span_everything_has_the_least_rank() {
    let mut source = Source::new(10);
    // Weak directions that nearly coincide rule out the direct formula.
    let values = Vec::from_iter((0..70).map(|at| 0.9 * 10_f64.powf(-f64::from(at) / 10.0)));
    let axes = [(); 2].map(|()| source.rotation(80));
    let [first, second] = axes.each_ref().map(|axes| conceptor::<f64>(&axes.columns(0, 70).into(), &values));
    let nulls =
        DMatrix::from_fn(80, 80, |row, at| if at < 20 { axes[at / 10][(row, 70 + at % 10)] } else { 0.0 });
    let shared = nulls.qr().q().columns(20, 60).into_owned();
    let reciprocals = Vec::from_iter(values.iter().map(|value| value.recip()));
    let [one, other] = axes.map(|axes| compose(&axes.columns(0, 70).into(), &reciprocals));
    let inner = shared.transpose() * (one + other - DMatrix::identity(80, 80)) * &shared;
    let (found, expected) =
        (first.and(&second).unwrap(), &shared * inner.try_inverse().unwrap() * shared.transpose());
    assert_close(found.matrix(), &expected, 1e-8 * expected.amax());
    assert_eq!(rank(&found), 60);
}

#[test]
fn rounding_never_passes_for_a_last_direction() {
    let mut source = Source::new(11);
    for size in [2, 3, 5, 12, 40].repeat(20) {
        // Repeated states add up their rounding errors, and an offset makes one direction dominate.
        let cycle = source.matrix(size, size - 1).add_scalar(3.0);
        let states = DMatrix::from_fn(size, 5000, |row, step| cycle[(row, step % (size - 1))]);
        assert!(rank(&Conceptor::from_states(&states, 10.0).unwrap()) < size, "{size}");
    }
}

#[test]
fn a_singular_correlation_of_high_rank_keeps_its_rank_and_its_digits() {
    let axes = Source::new(12).rotation(120);
    for (used, aperture) in [(119, 2.0), (119, 1e3), (100, 1e3), (70, 30.0)] {
        let variance = |at: usize| if at < used { 1.0 / (1.0 + at as f64 / 10.0) } else { 0.0 };
        let variances = Vec::from_iter((0..120).map(variance));
        let found = Conceptor::from_correlation(&compose(&axes, &variances), aperture).unwrap();
        let values = Vec::from_iter(variances.iter().map(|value| value / (value + aperture.powi(-2))));
        assert_close(found.matrix(), &compose(&axes, &values), 20.0 * f64::EPSILON);
        assert_eq!((rank(&found), rank(&Conceptor::from_matrix(found.matrix()).unwrap())), (used, used));
    }
}

#[test]
fn a_spectrum_that_fades_into_rounding_is_cut_once() {
    let axes = Source::new(13).rotation(150);
    let variances = Vec::from_iter((0..150).map(|at| 10_f64.powf(-f64::from(at) / 8.0)));
    for aperture in [100.0, 5e3] {
        let found = Conceptor::from_correlation(&compose(&axes, &variances), aperture).unwrap();
        let values = Vec::from_iter(variances.iter().map(|value| value / (value + aperture.powi(-2))));
        assert_close(found.matrix(), &compose(&axes, &values), 8.0 * f64::EPSILON * aperture * aperture);
        // The variances reach N·ε at 108, and ε at 125.
        assert!((108..125).contains(&rank(&found)));
        assert_eq!(rank(&Conceptor::from_matrix(found.matrix()).unwrap()), rank(&found));
        assert_eq!(
            serde_json::from_value::<Conceptor>(serde_json::to_value(&found).unwrap()).unwrap(),
            found
        );
    }
}

fn null_spaces_stay_blocked<T: Real>() {
    let (mut source, least_angle) = (Source::new(14), 2.0 * T::EPSILON.powf(0.25));
    for size in [8, 16, 20, 60].repeat(5) {
        for (angle, scale) in
            [(1.0, 1.0), (0.1, 1.0), (0.1, 1e-3), (least_angle, 1.0), (1.0, 1e-8), (1.0, 1e-25)]
        {
            let (axes, mut values) = (source.rotation(size), source.spectrum(size, Kind::FullRank));
            let mut turned = axes.clone();
            let pair = axes.fixed_columns::<2>(0) * nalgebra::Rotation2::new(angle).matrix();
            turned.fixed_columns_mut::<2>(0).copy_from(&pair);
            values[0] = 0.0;
            let scaled = Vec::from_iter(values.iter().map(|value| value * scale));
            let both = conceptor::<T>(&axes, &values).and(&conceptor(&turned, &scaled)).unwrap();
            assert_eq!(rank(&both), size - 2, "{size}, {angle}, {scale}");
        }
    }
}

#[test]
fn and_blocks_both_null_spaces_at_any_angle_and_any_scale() {
    null_spaces_stay_blocked::<f64>();
    null_spaces_stay_blocked::<f32>();
}
