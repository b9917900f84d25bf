//! How the conceptor algebra, the pattern memories and the classifiers scale with the nodes N.

use criterion::{BenchmarkId, Criterion, criterion_main};
use echoform::conceptor::Conceptor;
use echoform::evidence::{Encoding, SequenceSpec, VectorSpec};
use echoform::memory::{Adding, Cueing, FeatureLoading, Loading, Memory, Rollout, Storing};
use echoform::reservoir::{Distribution, Reservoir, random};
use echoform_tasks::patterns::{Settings, standard_patterns};
use nalgebra::DMatrix;

const SIZES: [usize; 5] = [7, 37, 100, 333, 500];

/// Times the call that `prepare` makes for each size.
fn scaling<R, F: FnMut() -> R>(criterion: &mut Criterion, name: &str, prepare: impl Fn(usize) -> F) {
    let mut group = criterion.benchmark_group(name);
    group.sample_size(10);
    for nodes in SIZES {
        let mut call = None;
        group.bench_function(BenchmarkId::from_parameter(nodes), |timer| {
            timer.iter(call.get_or_insert_with(|| prepare(nodes)));
        });
    }
    group.finish();
}

fn states(nodes: usize, samples: usize, seed: u64) -> DMatrix<f64> {
    let mut rng = random::stream(seed, "states");
    DMatrix::from_fn(nodes, samples, |_, _| Distribution::Normal.sample(&mut rng))
}

fn pair(nodes: usize, samples: usize) -> [Conceptor; 2] {
    [0, 1].map(|seed| Conceptor::from_states(&states(nodes, samples, seed), 2.0).unwrap())
}

fn reservoir(nodes: usize) -> Reservoir {
    Loading::reservoir(nodes, 1).build(1).unwrap()
}

fn load(loading: &Loading, reservoir: &Reservoir) -> Memory {
    let signals = standard_patterns()
        .map(|(name, pattern)| (name, Vec::from_iter(pattern.values(Settings::STANDARD_STEPS))));
    loading.load_patterns(reservoir, signals.iter().map(|(name, signal)| (name, signal))).unwrap()
}

fn algebra() {
    let criterion = &mut Criterion::default().configure_from_args();
    scaling(criterion, "conceptor_from_states", |nodes| {
        let states = states(nodes, 1000, 0);
        move || Conceptor::from_states(&states, 2.0).unwrap()
    });
    scaling(criterion, "conceptor_adapt_aperture", |nodes| {
        let [conceptor, _] = pair(nodes, 2 * nodes);
        move || conceptor.adapt_aperture(3.0).unwrap()
    });
    scaling(criterion, "conceptor_evidence", |nodes| {
        let ([conceptor, _], states) = (pair(nodes, 2 * nodes), states(nodes, 1000, 2));
        move || conceptor.evidence_of_each(&states).unwrap()
    });
    for (rank, tenths) in [("full_rank", 20), ("singular", 7)] {
        for (name, operation) in [("and", Conceptor::and as fn(&_, &_) -> _), ("or", Conceptor::or)] {
            scaling(criterion, &format!("conceptor_{name}_{rank}"), |nodes| {
                let [first, second] = pair(nodes, tenths * nodes / 10);
                move || operation(&first, &second).unwrap()
            });
        }
    }
}

fn memory() {
    let criterion = &mut Criterion::default().configure_from_args();
    let plain = Loading::default().aperture(100.0).recall_steps(0);
    for (name, loading) in
        [("memory_load", &plain), ("memory_load_choosing_apertures", &Settings::Default.loading())]
    {
        scaling(criterion, name, |nodes| {
            let reservoir = reservoir(nodes);
            move || load(loading, &reservoir)
        });
    }
    scaling(criterion, "memory_generate", |nodes| {
        let memory = load(&plain, &reservoir(nodes));
        move || memory.generate("fast sine", Rollout::steps(2000)).unwrap()
    });
    scaling(criterion, "memory_generate_morph", |nodes| {
        let (memory, ramp) =
            (load(&plain, &reservoir(nodes)), |step| [step as f64 / 2e3, 1.0 - step as f64 / 2e3]);
        move || memory.generate_morph(["fast sine", "sequence"], ramp, Rollout::steps(2000)).unwrap()
    });
    scaling(criterion, "memory_store_conceptors", |nodes| {
        let (reservoir, signal) = (reservoir(nodes), states(1, 1500, 0));
        move || Storing::default().store_conceptors(&reservoir, [("noise", &signal)]).unwrap()
    });
    scaling(criterion, "memory_aperture_sweep", |nodes| {
        let (memory, apertures) =
            (load(&plain, &reservoir(nodes)), Vec::from_iter((0..20).map(|at| 2_f64.powi(at))));
        move || memory.optimal_aperture_of("fast sine", &apertures, Rollout::default()).unwrap()
    });
}

fn incremental() {
    scaling(&mut Criterion::default().configure_from_args(), "memory_add_pattern", |nodes| {
        let (memory, signal) =
            (load(&Settings::Default.loading(), &reservoir(nodes)), [0.9, -0.9, 0.3].repeat(500));
        // The smallest memories are full, so their time is that of a refusal.
        move || memory.clone().add_pattern(&Adding::default(), "new", &signal).is_ok()
    });
}

fn cues() {
    let criterion = &mut Criterion::default().configure_from_args();
    let cue = &Vec::from_iter(standard_patterns()[2].1.values(15));
    scaling(criterion, "memory_autoconceptor", |nodes| {
        let memory = load(&Settings::Default.loading(), &reservoir(nodes));
        move || memory.autoconceptor(&Cueing::default(), cue).unwrap()
    });
    scaling(criterion, "memory_recognise", |nodes| {
        let memory = load(&Settings::Default.loading(), &reservoir(nodes));
        move || memory.recognise(cue).unwrap()
    });
}

fn random_features() {
    let criterion = &mut Criterion::default().configure_from_args();
    let fit = |nodes| {
        Settings::Default
            .standard_feature_recall(&FeatureLoading::default().nodes(nodes).features(5 * nodes))
            .unwrap()
            .0
    };
    scaling(criterion, "features_load", |nodes| move || fit(nodes));
    scaling(criterion, "features_generate", |nodes| {
        let memory = fit(nodes);
        move || memory.generate("fast sine", Rollout::steps(2000)).unwrap()
    });
}

/// Nine classes of 30 samples. The size is the number of features, or the length of a sequence.
fn classifiers() {
    let criterion = &mut Criterion::default().configure_from_args();
    let labels = &Vec::from_iter((0..270).map(|at| at % 9));
    scaling(criterion, "vectors_fit", |features| {
        let samples = states(features, 270, 0);
        move || VectorSpec::default().fit(&samples, labels).unwrap()
    });
    scaling(criterion, "vectors_predict", |features| {
        let samples = states(features, 270, 0);
        let model = VectorSpec::default().fit(&samples, labels).unwrap();
        move || model.predict_many(&samples).unwrap()
    });
    let sequences = |steps| Vec::from_iter((0..270).map(|seed| states(12, steps, seed)));
    scaling(criterion, "sequences_fit", |steps| {
        let sequences = sequences(steps);
        move || SequenceSpec::default().fit(&sequences, labels).unwrap()
    });
    scaling(criterion, "sequences_predict", |steps| {
        let (sequences, encoding) = (sequences(steps), Encoding::new(Loading::reservoir(60, 12), 3));
        let model = SequenceSpec::default().encoding(encoding).fit(&sequences, labels).unwrap();
        move || model.predict_many(&sequences).unwrap()
    });
}

criterion_main!(algebra, memory, incremental, cues, random_features, classifiers);
