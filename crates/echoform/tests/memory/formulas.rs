//! The fast routes against the documented formulas, written out with nalgebra.

use echoform::Real;
use echoform::conceptor::Conceptor;
use echoform::memory::{Filter, Loading, Memory, Rollout, Start, Storing, Training};
use echoform::readout::Ridge;
use nalgebra::{DMatrix, DVector};

use crate::{assert_close, repeating, sines, small};

fn side_by_side(parts: &[DMatrix<f64>]) -> DMatrix<f64> {
    DMatrix::from_columns(&parts.iter().flat_map(|part| part.column_iter()).collect::<Vec<_>>())
}

fn ridge(features: &DMatrix<f64>, targets: &DMatrix<f64>, penalty: f64) -> DMatrix<f64> {
    let normal =
        features * features.transpose() + DMatrix::identity(features.nrows(), features.nrows()) * penalty;
    normal.lu().solve(&(features * targets.transpose())).unwrap().transpose()
}

/// The filtered and the unfiltered states of a free run from the last state of `name`.
fn free_run<T: Real>(
    memory: &Memory<T>,
    name: &str,
    filter: impl Fn(usize) -> DMatrix<f64>,
    steps: usize,
) -> [DMatrix<f64>; 2] {
    let vector = |values: &[T]| DVector::from_column_slice(values).map(Real::widen);
    let (leak, bias) = (memory.reservoir().dynamics().leak, vector(memory.reservoir().bias()));
    let (recurrent, mut state) =
        (memory.recurrent_weights().map(Real::widen), vector(memory.last_state(name).unwrap()));
    let (mut filtered, mut unfiltered) = (Vec::new(), Vec::new());
    for step in 0..steps {
        unfiltered.push(&state * (1.0 - leak) + (&recurrent * &state + &bias).map(f64::tanh) * leak);
        state = filter(step) * &unfiltered[step];
        filtered.push(state.clone());
    }
    [filtered, unfiltered].map(|columns| DMatrix::from_columns(&columns))
}

#[test]
fn loading_solves_the_documented_regressions() {
    for leak in [1.0, 0.6] {
        let reservoir = Loading::reservoir(30, 2).leak(leak).build(2).unwrap();
        let signals = [
            ("a", sines(&[8.8, 5.1], 700), 3.0),
            ("b", sines(&[13.3, 6.0], 307), 40.0),
            ("c", sines(&[4.0, 9.0], 51), 1.0),
        ];
        let loading = Loading::published().washout(50).aperture([("c", 1.0), ("b", 40.0), ("a", 3.0)]);
        let memory = loading
            .load_patterns(&reservoir, signals.iter().map(|(name, signal, _)| (name, signal)))
            .unwrap();
        assert_eq!(memory.library().names().collect::<Vec<_>>(), ["a", "b", "c"]);

        let (mut earlier, mut current, mut inputs) = (Vec::new(), Vec::new(), Vec::new());
        for (name, signal, aperture) in &signals {
            let (states, last) = (reservoir.run(&mut reservoir.state(), signal).unwrap(), signal.ncols() - 1);
            let conceptor = Conceptor::from_states(states.columns_range(50..), *aperture).unwrap();
            assert_eq!(memory.library().get(name), Some(&conceptor));
            assert_eq!(memory.library().aperture(name), Some(*aperture));
            assert_eq!(memory.last_state(name).unwrap(), states.column(last).as_slice());
            earlier.push(states.columns_range(49..last).into_owned());
            current.push(states.columns_range(50..).into_owned());
            inputs.push(signal.columns_range(50..).into_owned());
        }
        let [earlier, current, inputs] = [earlier, current, inputs].map(|parts| side_by_side(&parts));
        let original = reservoir.recurrent_weights().to_dense() * reservoir.dynamics().gain;
        let targets = original * &earlier + reservoir.input_weights().to_dense() * &inputs;
        assert_close(memory.recurrent_weights(), &ridge(&earlier, &targets, 1e-4), 1e-8);
        assert_close(&memory.readout().weights(), &ridge(&current, &inputs, 1e-2), 1e-9);
        assert_eq!(memory.readout().intercept(), &DVector::zeros(2));
    }
}

fn free_runs_follow_the_formula<T: Real>(tolerance: f64) {
    for (leak, name) in [(1.0, "wave"), (1.0, "beat"), (0.6, "wave"), (0.6, "beat")] {
        let memory = small::<T>(leak);
        let conceptor = memory.library().get(name).unwrap().adapt_aperture(0.1).unwrap();
        let mut skewed = conceptor.matrix().clone();
        skewed[(0, 1)] += T::of(0.01);
        for filter in [conceptor.matrix(), &skewed] {
            let rollout = Rollout::steps(300).washout(7).start(Start::Pattern(name.into()));
            let [states, unfiltered] = free_run(&memory, name, |_| filter.map(Real::widen), 307)
                .map(|run| run.columns_range(7..).into_owned());
            let run = memory.generate(filter, rollout.clone()).unwrap();
            assert_close(&run.states().unwrap().map(Real::widen), &states, tolerance);
            assert_close(&run.outputs.map(Real::widen), &memory.readout().apply(&states).unwrap(), tolerance);
            let expected = (&unfiltered - states).norm_squared() / unfiltered.norm_squared();
            assert!((memory.attenuation(filter, rollout).unwrap() / expected - 1.0).abs() < 10.0 * tolerance);
        }
    }
}

#[test]
fn generate_and_attenuation_follow_the_formula() {
    free_runs_follow_the_formula::<f64>(1e-9);
    free_runs_follow_the_formula::<f32>(2e-3);
}

#[test]
fn a_name_the_active_conceptor_and_the_matrix_give_the_same_run() {
    let mut memory = small::<f64>(1.0);
    for name in ["wave", "beat"] {
        memory.library_mut().set_active(name).unwrap();
        let run = memory.generate(name, Rollout::steps(50)).unwrap();
        assert_eq!(memory.generate(Filter::Active, Rollout::steps(50)).unwrap(), run);
        assert_eq!(memory.generate(memory.library().get(name).unwrap(), Rollout::steps(50)).unwrap(), run);
        assert_eq!(
            memory.generate(&memory.library().morph([(name, 1.0)]).unwrap(), Rollout::steps(50)).unwrap(),
            run
        );
        let given = Start::State(memory.last_state(name).unwrap().to_vec());
        assert_eq!(memory.generate(name, Rollout::steps(50).start(given)).unwrap(), run);
    }
    let random = |seed| memory.generate("wave", Rollout::steps(5).start(Start::Random(seed))).unwrap();
    assert!(random(1) == random(1) && random(1) != random(2));
}

#[test]
fn pieces_join_into_the_whole_run() {
    for (leak, name) in [(1.0, "wave"), (1.0, "beat"), (0.6, "beat")] {
        let memory = small::<f64>(leak);
        let mut generator = memory.generator(name, &Start::Stored).unwrap();
        generator.skip(200).unwrap();
        let pieces = [1, 300, 2, 97].map(|steps| generator.run(steps).unwrap().states().unwrap());
        assert_close(
            &side_by_side(&pieces),
            &memory.generate(name, Rollout::steps(400)).unwrap().states().unwrap(),
            1e-15,
        );
    }
}

#[test]
fn a_changing_morph_follows_the_formula() {
    let memory = small::<f64>(0.6);
    let weights = |step: usize| [1.0 - step as f64 / 40.0, step as f64 / 50.0];
    let morph = |step: usize| {
        memory.library().morph(["wave", "beat"].into_iter().zip(weights(step.saturating_sub(5)))).unwrap()
    };
    let [states, _] = free_run(&memory, "wave", morph, 55);
    let run = memory.generate_morph(["wave", "beat"], weights, Rollout::steps(50).washout(5)).unwrap();
    assert_close(&run.states().unwrap(), &states.columns_range(5..).into_owned(), 1e-11);
}

#[test]
fn a_sweep_equals_separate_runs() {
    for (leak, name, signal) in [
        (1.0, "wave", sines(&[8.8], 700)),
        (0.6, "wave", sines(&[8.8], 700)),
        (1.0, "beat", repeating(&[0.9, -0.7, 0.2], 400)),
    ] {
        let mut memory = small::<f64>(leak);
        let apertures: Vec<f64> = (1..=30).rev().map(f64::from).collect();
        let rollout = Rollout::steps(60).washout(20).start(Start::Pattern(name.into()));
        let correlation = memory.correlation(&signal, 200).unwrap();
        let given = memory.optimal_aperture(&correlation, &apertures, rollout.clone()).unwrap();
        let stored = memory.optimal_aperture_of(name, &apertures, rollout.clone()).unwrap();
        for (at, &aperture) in apertures.iter().enumerate() {
            let conceptor = Conceptor::from_correlation(&correlation, aperture).unwrap();
            let expected = memory.attenuation(&conceptor, rollout.clone()).unwrap();
            assert!(
                [&given, &stored]
                    .iter()
                    .all(|search| (search.attenuations[at] / expected - 1.0).abs() < 1e-6)
            );
        }

        let negation = memory.library().get(name).unwrap().not();
        memory.library_mut().store("not", negation.clone(), 1.0).unwrap();
        let swept = memory.optimal_aperture_of("not", &[1.0], rollout.clone()).unwrap().attenuations[0];
        assert!((swept / memory.attenuation(&negation, rollout).unwrap() - 1.0).abs() < 1e-6);
    }
}

#[test]
fn stored_conceptors_are_those_of_the_driven_states() {
    let reservoir = Loading::reservoir(12, 1).build(1).unwrap();
    let (signal, mut state) = (sines(&[7.3], 300), reservoir.state());
    let library = Storing::default().store_conceptors(&reservoir, [("a", &signal)]).unwrap();
    let states = reservoir.run(&mut reservoir.state(), &signal).unwrap();
    assert_eq!(library.get("a"), Some(&Conceptor::from_states(&states, 1.0).unwrap()));

    state.set(&[0.3; 12]).unwrap();
    let states = reservoir.run(&mut state, &signal).unwrap();
    let storing = Storing::default().aperture([("a", 5.0)]).washout(2).start(vec![0.3; 12]);
    let library = storing.store_conceptors(&reservoir, [("a", signal.as_slice())]).unwrap();
    assert_eq!(library.get("a"), Some(&Conceptor::from_states(states.columns_range(2..), 5.0).unwrap()));
}

#[test]
fn storing_a_loaded_signal_again_gives_its_conceptor_and_changes_no_weight() {
    let mut memory = small::<f64>(1.0);
    let before = memory.generate("wave", Rollout::steps(30)).unwrap();
    let storing = Storing::default().aperture(memory.recall()[0].aperture).washout(200);
    memory.store_conceptors(&storing, [("again", &sines(&[8.8], 700))]).unwrap();
    assert_close(
        &memory.generate("again", Rollout::steps(30)).unwrap().states().unwrap(),
        &before.states().unwrap(),
        1e-10,
    );
    assert_eq!(memory.generate("wave", Rollout::steps(30)).unwrap(), before);
}

#[test]
fn training_regresses_on_filtered_states() {
    let reservoir = Loading::reservoir(12, 1).build(1).unwrap();
    let examples = [
        ("a", sines(&[7.3], 300), sines(&[3.0, 7.3], 300)),
        ("b", sines(&[4.1], 90), sines(&[4.1, 9.0], 90)),
    ];
    let library = Storing::default()
        .store_conceptors(&reservoir, examples.iter().map(|(name, signal, _)| (name, signal)))
        .unwrap();
    let named = || examples.iter().map(|(name, signal, targets)| (name, signal, targets));
    for start in [None, Some(vec![0.4; 12])] {
        let mut training = Training::default().readout(Ridge::fixed(1e-3).intercept(false)).washout(2);
        training.start = start.clone();
        let (readout, states) = training.train_readout_with_states(&reservoir, &library, named()).unwrap();
        assert_eq!(training.train_readout(&reservoir, &library, named()).unwrap(), readout);

        let features = side_by_side(&examples.each_ref().map(|(name, signal, _)| {
            let mut state = reservoir.state();
            state.set(start.as_deref().unwrap_or(&[0.0; 12])).unwrap();
            library.get(name).unwrap().matrix()
                * reservoir.run(&mut state, signal).unwrap().columns_range(2..)
        }));
        let targets = examples.each_ref().map(|(_, _, targets)| targets.columns_range(2..).into_owned());
        assert_close(&states, &features, 1e-14);
        assert_close(&readout.weights(), &ridge(&features, &side_by_side(&targets), 1e-3), 1e-9);
    }
}

#[test]
fn a_memory_gives_the_states_that_its_new_readout_was_fitted_to() {
    let (mut memory, signal) = (small::<f64>(1.0), sines(&[8.8], 300));
    let training = Training::default().readout(Ridge::fixed(1e-3).intercept(false));
    let states = memory.train_readout_with_states(&training, [("wave", &signal, &signal)]).unwrap();
    assert_close(&memory.readout().weights(), &ridge(&states, &signal, 1e-3), 1e-8);
}

#[test]
fn a_strided_view_loads_as_its_copy_does() {
    let wide = sines(&[8.8, 3.0, 4.4], 700);
    let view = wide.view_with_steps((0, 0), (2, 700), (1, 0));
    let loading = Loading::published().nodes(12).recall_steps(0);
    assert_eq!(loading.fit([("a", &view)]).unwrap(), loading.fit([("a", &view.into_owned())]).unwrap());
}
