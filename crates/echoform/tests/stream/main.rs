//! The stream classifier against a plain transcription, and its model file.

mod file;

use echoform::bayes::Space;
use echoform::nalgebra::{DMatrix, DVector};
use echoform::readout::{Ridge, Window};
use echoform::reservoir::{Activation, Distribution, InputScheme, ReservoirSpec, Variant, random};
use echoform::stream::{LabelledStream, StreamSpec, StreamTuning};

/// Two channels of noise, in three classes by the first channel's level.
fn stream(length: usize, seed: u64) -> LabelledStream {
    let mut rng = random::stream(seed, "symbols");
    let symbols = DMatrix::from_fn(2, length, |_, _| Distribution::Uniform.sample(&mut rng));
    let labels = symbols.row(0).iter().skip(5).map(|level| ((level + 1.0) * 1.5) as usize).collect();
    LabelledStream::new(symbols, labels).unwrap()
}

fn spec(nodes: usize) -> StreamSpec {
    StreamSpec::new(ReservoirSpec::new(nodes).euler(3.0, 10).input_scale(1.0))
        .saved_states(5)
        .window(Window { start: 0.2, length: 0.4 })
        .squared_fraction(0.5)
        .readout(Ridge::fixed(1e-3))
}

#[test]
fn outputs_are_the_readout_of_the_window_means() {
    // The test stream spans several blocks of features.
    let (train, test) = (stream(100, 1), stream(3000, 2));
    for (taps, reset) in [(1, false), (3, false), (3, true)] {
        let classifier = spec(200).input(InputScheme { taps, reset }).fit(&train).unwrap();
        let (reservoir, outputs) = (classifier.reservoir(), classifier.scores(test.symbols()).unwrap());
        assert_eq!(outputs.shape(), (3, 3001 - taps));
        let (mut state, weights) = (reservoir.state(), classifier.readout().weights());
        for word in 0..outputs.ncols() {
            if reset {
                state.reset();
            }
            let sum = test.symbols().columns(word, taps).column_sum();
            let saved = reservoir
                .run_sampled(&mut state, &DMatrix::from_column_slice(2, 1, sum.as_slice()), 2)
                .unwrap();
            let feature =
                |node: usize, sample: usize| saved[(node, sample)].powi(if node < 100 { 2 } else { 1 });
            let means = DVector::from_fn(200, |node, _| (feature(node, 1) + feature(node, 2)) / 2.0);
            assert!(
                (&weights * means + classifier.readout().intercept() - outputs.column(word)).amax() < 1e-10
            );
        }
    }
}

#[test]
fn tuning_returns_what_fitting_the_best_trial_alone_gives() {
    let (train, validation, mut space) = (stream(200, 1), stream(200, 2), Space::new());
    let (rate, taps) = (space.linear("rate", 0.5..=9.0).unwrap(), space.integer("taps", 1..=3).unwrap());
    let spec_of = |trial: &echoform::bayes::Trial| {
        let spec = spec(20).input(InputScheme { taps: trial[taps] as usize, reset: trial[taps] == 2 });
        spec.reservoir(spec.reservoir.euler(trial[rate], 10))
    };
    for validation in [Some(&validation), None] {
        let tuned = StreamTuning::default().tune(space.clone(), spec_of, &train, validation).unwrap();
        let alone = spec_of(&tuned.trial).fit(&train).unwrap();
        let score = alone.assess(validation.unwrap_or(&train)).unwrap();
        assert_eq!((&alone, score.loss()), (&tuned.model, tuned.loss));
        assert!(tuned.trial[taps] == 1 && score.error_rate() < 0.15, "{score:?}");
    }
}

#[test]
fn a_diverging_lane_spares_the_others() {
    let mut space = Space::new();
    let radius = space.log("radius", 0.1..=1e4).unwrap();
    let linear = |radius| {
        StreamSpec::new(ReservoirSpec::new(5).activation(Activation::Identity).spectral_radius(radius))
    };
    let tune = |factor: f64| {
        StreamTuning::default().tune(
            space.clone(),
            |trial| linear(factor * trial[radius]),
            &stream(400, 1),
            Some(&stream(400, 2)),
        )
    };
    assert!(tune(1.0).unwrap().trial[radius] < 1.1);
    assert!(tune(1e3).unwrap_err().to_string().contains("not finite"));
}

#[test]
fn a_stray_label_is_refused_at_once() {
    let message =
        LabelledStream::new(DMatrix::<f64>::zeros(1, 3), vec![0, 9_000, 1]).unwrap_err().to_string();
    assert!(message.starts_with("a label is 9000"), "{message}");
}

#[test]
fn a_chaotic_fit_is_not_robust() {
    let (train, input) = (stream(25, 1), InputScheme::parallel(1));
    let errors = |radius: f64| {
        let spec =
            StreamSpec::new(ReservoirSpec::new(60).spectral_radius(radius).substeps(300).input_scale(1.0));
        let classifier = spec.input(input).readout(Ridge::fixed(1e-14)).fit(&train).unwrap();
        (
            classifier.assess(&train).unwrap().errors,
            classifier.assess_robustly(&train, 1e-12).unwrap().errors > 0,
        )
    };
    assert_eq!((errors(0.9), errors(8.0)), ((0, false), (0, true)));
}

#[test]
fn a_perturbation_of_zero_changes_no_score_of_any_variant() {
    let (train, test) = (stream(100, 1), stream(50, 2));
    for variant in
        [Variant::SpreadLeaks { spread: 3.0 }, Variant::Es2n, Variant::EulerState { diffusion: 0.01 }]
    {
        let classifier = spec(9).reservoir(spec(9).reservoir.variant(variant)).fit(&train).unwrap();
        let unchanged = classifier.perturbed(0.0, 0).unwrap();
        assert_eq!(unchanged.scores(test.symbols()).unwrap(), classifier.scores(test.symbols()).unwrap());
    }
}
