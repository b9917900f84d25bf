//! Seeded extreme values in every recipe: each call gives an error, or a result with no NaN in it.

use echoform::evidence::{ChannelScale, Encoding, SequenceSpec};
use echoform::memory::{
    Adding, Cueing, FeatureLoading, Generated, Loading, Method, Rollout, Start, Storing, Training,
    recall_error,
};
use echoform::readout::Ridge;
use echoform::reservoir::ReservoirSpec;
use nalgebra::DMatrix;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::{sines, small};

/// Mostly the usual value, so that one wild setting meets a recipe that otherwise works.
fn number(usual: f64) -> impl Strategy<Value = f64> {
    let wild = vec![0.0, 1.0, -1.0, 5e-324, 1e-300, 1e30, 1e154, 1e300, f64::MAX, f64::INFINITY, f64::NAN];
    prop_oneof![4 => Just(usual), 1 => select(wild)]
}

fn count(usual: usize) -> impl Strategy<Value = usize> {
    prop_oneof![4 => Just(usual), 1 => select(vec![0, 1, 2, 1 << 40, usize::MAX])]
}

fn signal() -> impl Strategy<Value = DMatrix<f64>> {
    let shape =
        prop_oneof![5 => Just((1, 260)), 1 => select(vec![(0, 0), (0, 9), (1, 0), (1, 1), (1, 2), (2, 260)])];
    (shape, number(1.0), number(0.0)).prop_map(|((channels, steps), scale, last)| {
        let mut signal = sines(&vec![5.0; channels], steps) * scale;
        signal.iter_mut().rev().take(1).for_each(|value| *value += last);
        signal
    })
}

fn rollout(nodes: usize) -> impl Strategy<Value = Rollout> {
    (count(9), count(5), proptest::option::of(number(0.1))).prop_map(move |(steps, washout, start)| {
        Rollout::steps(steps)
            .washout(washout)
            .start(start.map_or(Start::Stored, |value| Start::State(vec![value; nodes])))
    })
}

fn is_finite(run: echoform::Result<Generated>) -> bool {
    run.iter()
        .all(|run| run.outputs.iter().chain(run.states().iter().flatten()).all(|value| value.is_finite()))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn loading(
        signals in [signal(), signal()],
        [nodes, washout, steps] in [count(9), count(20), count(30)],
        [recurrent, readout, tolerance] in [number(1e-4), number(1e-2), number(1e9)],
        (aperture, rescale) in (proptest::option::of(number(10.0)), any::<bool>()),
    ) {
        let mut loading = Loading::default().nodes(nodes).washout(washout).recall_steps(steps).rescale(rescale);
        loading.aperture = aperture.map(Into::into);
        let loading = loading.recurrent_penalty(recurrent).readout_penalty(readout).tolerance(tolerance);
        if let Ok(memory) = loading.fit(["a", "b"].into_iter().zip(&signals)) {
            prop_assert!(memory.recall().iter().all(|recall| recall.error >= 0.0));
            prop_assert!(memory.recurrent_weights().iter().all(|weight| weight.is_finite()));
            prop_assert!((0.0..=1.0).contains(&memory.quota()?) && is_finite(memory.generate("b", Rollout::steps(5))));
        }
    }

    #[test]
    fn feature_loading(
        (signal, rollout) in (signal(), rollout(6)),
        [nodes, features, washout] in [count(6), count(15), count(20)],
        [radius, input, bias, aperture, penalty, weight] in [number(1.4), number(1.2), number(0.2), number(8.0), number(1e-4), number(0.5)],
    ) {
        let loading = FeatureLoading::default().nodes(nodes).features(features).washout(washout).aperture(aperture);
        let loading = loading.spectral_radius(radius).input_scale(input).bias_scale(bias).recurrent_penalty(penalty);
        if let Ok(memory) = loading.fit([("a", &signal)]) {
            prop_assert!(memory.recall()[0].error >= 0.0);
            prop_assert!(is_finite(memory.morph([("a", weight)]).and_then(|morph| memory.generate(&morph, rollout))));
        }
    }

    #[test]
    fn changing_a_memory(
        (signal, targets, method) in (signal(), signal(), select(vec![Method::Joint, Method::FreeSpace])),
        (washout, [aperture, tolerance, value]) in (count(20), [number(50.0), number(1e9), number(0.1)]),
    ) {
        let mut memory = MEMORY.clone();
        let adding = Adding::default().method(method).washout(washout).aperture(aperture).tolerance(tolerance);
        match memory.add_pattern(&adding, "new", &signal) {
            Ok(added) => prop_assert!([added.recall.error, added.quota, added.drift].iter().all(|value| *value >= 0.0)),
            Err(_) => prop_assert_eq!(&memory, &*MEMORY),
        }
        let storing = Storing::default().aperture(aperture).washout(washout).start(vec![value; 24]);
        let stored = memory.store_conceptors(&storing, [("stored", &signal)]);
        prop_assert_eq!(stored.is_ok(), memory.library().contains("stored"));
        let training = Training::default().readout(Ridge::fixed(value)).washout(washout);
        let trained = memory.train_readout(&training, [("beat", &signal, &targets)]);
        prop_assert!(is_finite(trained.and_then(|()| memory.generate("beat", Rollout::steps(5)))));
    }

    #[test]
    fn running_a_memory(
        (cue, other, rollout) in (signal(), signal(), rollout(24)),
        [washout, steps] in [count(20), count(20)],
        [aperture, rate, noise, weight] in [number(50.0), number(1.0), number(0.1), number(0.5)],
    ) {
        let cueing = Cueing::default().aperture(aperture).washout(washout).steps(steps).rate(rate).cue_rate(rate).noise(noise);
        let mismatches = [MEMORY.autoconceptor(&cueing, &cue).map(|found| found.mismatch), MEMORY.recognise(&cue).map(|found| found.mismatch)];
        prop_assert!(mismatches.iter().chain([&recall_error(&cue, &other)]).flatten().all(|error| *error >= 0.0));
        let filter = MEMORY.library().require("wave")?.matrix() * weight;
        prop_assert!(is_finite(MEMORY.generate(&filter, rollout.clone())));
        prop_assert!(is_finite(MEMORY.generate_morph(["wave", "beat"], |_| [weight, rate], rollout.clone())));
        prop_assert!(MEMORY.attenuation(&filter, rollout.clone()).iter().all(|share| *share >= 0.0));
        let search = MEMORY.optimal_aperture_of("beat", &[aperture, weight], rollout);
        prop_assert!(search.iter().flat_map(|search| &search.attenuations).all(|share| *share >= 0.0));
    }

    #[test]
    fn classifying_sequences(
        (sequences, label) in ([signal(), signal(), signal()], count(1)),
        ([nodes, parts], degree) in ([count(4), count(3)], proptest::option::of(count(2))),
        (input, scale) in (number(1.0), select(vec![ChannelScale::Standard, ChannelScale::Range])),
    ) {
        let mut encoding = Encoding::new(ReservoirSpec::new(nodes).input_scale(input), parts);
        encoding.degree = degree;
        let model = SequenceSpec::default().encoding(encoding).scale(scale).fit(&sequences, &[0, label, 0]);
        for evidence in model.and_then(|model| model.evidence(&sequences)).iter() {
            prop_assert!(evidence.combined.iter().chain(&evidence.novelty).all(|value| value.is_finite()));
        }
    }
}

static MEMORY: std::sync::LazyLock<echoform::memory::Memory> = std::sync::LazyLock::new(|| small(0.7));
