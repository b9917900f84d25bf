//! Seeded extreme values in every constructor: each call gives an error, or a valid result.

use echoform_conceptor::{
    Aperture, Conceptor, Correlation, Library, Real, VectorSpec, adapt_singular_value, correlation_matrix,
};
use nalgebra::DMatrix;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::random::{Source, wide};

fn number() -> impl Strategy<Value = f64> {
    let huge = [1e30, 1e154, 1e300, f64::MAX, f64::INFINITY, f64::NAN];
    prop_oneof![0.1..100.0, select([&[0.0, 1.0, -1.0, 5e-324, 1e-300, 1e-154, 1e-30][..], &huge].concat())]
}

/// Of any scale, perhaps empty, perhaps with one wild entry.
fn matrix(rows: usize) -> impl Strategy<Value = DMatrix<f64>> {
    let parts =
        (select(vec![0, 1, 2, 30]), any::<u64>(), number(), proptest::option::weighted(0.3, number()));
    parts.prop_map(move |(columns, seed, scale, wild)| {
        let mut matrix = Source::new(seed).matrix(rows, columns) * scale;
        matrix.iter_mut().zip(wild).for_each(|(entry, wild)| *entry = wild);
        matrix
    })
}

fn pair() -> impl Strategy<Value = (DMatrix<f64>, DMatrix<f64>)> {
    let sizes = select(vec![(0, 0), (1, 1), (2, 2), (5, 5), (17, 17), (2, 5)]);
    sizes.prop_flat_map(|(first, second)| (matrix(first), matrix(second)))
}

fn assert_valid<T: Real>(conceptor: &Conceptor<T>) {
    let values =
        wide(conceptor).map(|value| if value.abs() < 1e-100 { 0.0 } else { value }).symmetric_eigenvalues();
    let slack = T::EPSILON.sqrt();
    assert!(values.iter().all(|value| (-slack..=1.0 + slack).contains(value)), "{values}");
    assert!(conceptor.singular_values().iter().all(|value| (0.0..=1.0).contains(&value.widen())));
    assert_eq!(
        &serde_json::from_value::<Conceptor<T>>(serde_json::to_value(conceptor).unwrap()).unwrap(),
        conceptor
    );
}

fn algebra<T: Real>(matrices: [&DMatrix<f64>; 2], [aperture, other]: [f64; 2]) {
    let (mut library, mut made) = (Library::new(), Vec::new());
    for states in matrices.map(|matrix| matrix.map(T::of)) {
        let correlation = correlation_matrix(&states).unwrap_or(states.clone());
        made.extend(Conceptor::from_states(&states, aperture));
        made.extend(Conceptor::from_correlation(&correlation, other));
        made.extend(Conceptor::from_matrix(&correlation));
    }
    for (at, one) in made.iter().enumerate() {
        let next = &made[(at + 2) % made.len()];
        let logic = [one.and(next), one.or(next), one.difference(next)];
        assert!(logic.iter().all(|result| result.is_ok() == (one.size() == next.size())), "{logic:?}");
        let others =
            [one.adapt_aperture(other), one.reaperture(aperture, other), one.and_with_tolerance(next, other)];
        logic.iter().chain(&others).flatten().chain([one, &one.not()]).for_each(assert_valid);
        let evidence = one.evidence_of_each(&matrices[0].map(T::of));
        assert!(evidence.iter().flatten().chain(&one.similarity(next)).all(|value| value.is_finite()));
        assert!(
            library.store(at.to_string(), one.clone(), aperture).is_ok() == library.contains(&at.to_string())
        );
    }
    assert!(library.morph([("0", aperture), ("1", other)]).iter().flatten().all(|value| value.is_finite()));
    assert!(
        adapt_singular_value(T::of(aperture), other).iter().all(|value| (0.0..=1.0).contains(&value.widen()))
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_algebra_gives_conceptors_or_errors((first, second) in pair(), numbers in [number(), number()]) {
        algebra::<f64>([&first, &second], numbers);
        algebra::<f32>([&first, &second], numbers);
    }

    #[test]
    fn classifiers_give_finite_evidence_or_errors(
        (first, second) in pair(),
        aperture in prop_oneof![Just(Aperture::CrossValidated), Just(Aperture::NormGradient), number().prop_map(Aperture::Fixed)],
        [refined, standardise, whiten] in any::<[bool; 3]>(),
    ) {
        let spec = VectorSpec::default().aperture(aperture).refined(refined).standardise(standardise).whiten(whiten);
        let grown = spec.fit_classes([&first]).and_then(|mut model| model.add_class(&second).map(|_| model));
        for model in [spec.fit_classes([&first, &second]), grown].into_iter().flatten() {
            for evidence in [&first, &second].into_iter().flat_map(|samples| model.evidence(samples)) {
                prop_assert!(evidence.combined.iter().chain(&evidence.novelty).all(|value| value.is_finite()));
            }
            prop_assert_eq!(&serde_json::from_value::<echoform_conceptor::VectorClassifier>(serde_json::to_value(&model)?)?, &model);
        }
    }
}

#[test]
fn an_accumulator_of_no_or_huge_size_is_refused() {
    assert!([0, 40_000, usize::MAX].iter().all(|&size| Correlation::<f64>::new(size).is_err()));
}
