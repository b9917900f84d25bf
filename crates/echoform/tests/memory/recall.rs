//! What comes out is what went in, and the report says so when it is not.

use echoform::memory::{Adding, Loading, Rollout, Start, Training, recall_error};
use echoform::{Error, Real};
use nalgebra::{DMatrix, DVector};

use crate::{assert_close, assert_refused, repeating, sines, small};

fn recall_continues_the_signal<T: Real>(leak: f64) {
    // The channels are far from [−1, 1], and one is constant.
    let in_units = |mut signal: DMatrix<f64>| {
        signal.row_mut(0).apply(|value| *value = 1000.0 + 20.0 * *value);
        signal.row_mut(1).scale_mut(1e-3);
        signal.insert_row(2, 7.0)
    };
    let whole = [("a", in_units(sines(&[9.3, 4.65], 1230))), ("b", in_units(sines(&[6.0, 12.0], 930)))];
    let given =
        whole.each_ref().map(|(name, signal)| (*name, signal.columns(0, signal.ncols() - 30).map(T::of)));
    let reservoir = Loading::reservoir(80, 3).leak(leak).seed(5).build_as::<T>(3).unwrap();
    let memory = Loading::default()
        .load_patterns(&reservoir, given.iter().map(|(name, signal)| (name, signal)))
        .unwrap();
    for ((name, signal), recall) in whole.iter().zip(memory.recall()) {
        let outputs = memory.generate(*name, Rollout::steps(30).washout(0)).unwrap().outputs.map(Real::widen);
        let error = outputs - signal.columns_range(signal.ncols() - 30..);
        assert!(
            [20.0, 1e-3, 1.0].iter().zip(error.row_iter()).all(|(unit, row)| row.amax() < 0.02 * unit),
            "{error}"
        );
        let scaled =
            |series: DMatrix<f64>| series.map_with_location(|row, _, value| value / [20.0, 1e-3, 1.0][row]);
        let run = memory.generate(*name, Rollout::steps(1000)).unwrap().outputs.map(Real::widen);
        let at_first = recall_error(&scaled(signal.clone()), &scaled(run)).unwrap();
        assert!(recall.name == *name && at_first < 0.02 && recall.error > 0.5 * at_first, "{recall:?}");
        assert_eq!(memory.library().aperture(name), Some(recall.aperture));
    }
}

#[test]
fn recall_goes_on_where_the_signal_ended_in_its_own_units() {
    recall_continues_the_signal::<f64>(1.0);
    recall_continues_the_signal::<f64>(0.5);
    recall_continues_the_signal::<f32>(1.0);
}

#[test]
fn a_failed_recall_is_refused_or_at_a_given_aperture_reported() {
    let reservoir = Loading::reservoir(40, 1).build(1).unwrap();
    let noise = DMatrix::from_fn(1, 900, |_, step| ((step * step) as f64).sin());
    let load = |loading: Loading, signal| loading.load_patterns(&reservoir, [("it", signal)]);
    assert!(matches!(load(Loading::default(), &noise), Err(Error::DoesNotFit { error: 0.5.., .. })));
    assert!(matches!(Loading::default().nodes(40).fit([("it", &noise)]), Err(Error::DoesNotFit { .. })));
    assert!(load(Loading::default().tolerance(10.0), &noise).unwrap().recall()[0].error > 0.3);
    let (shut, wave) = (Loading::default().aperture(0.01), sines(&[9.0], 900));
    assert!(load(shut.clone(), &wave).unwrap().recall()[0].error > 0.3);
    assert!(matches!(load(shut.tolerance(0.1), &wave), Err(Error::DoesNotFit { .. })));
}

#[test]
fn a_chaotic_pattern_needs_no_larger_tolerance() {
    let logistic = std::iter::successors(Some(0.3), |x: &f64| Some(3.9 * x * (1.0 - x))).take(2500);
    let (signal, loading) = (Vec::from_iter(logistic), Loading::default().tolerance(0.02));
    let reservoir = Loading::reservoir(100, 1).spectral_radius(0.6).build(1).unwrap();
    let mut memory = loading.empty(&reservoir).unwrap();
    memory.add_pattern(&Adding::default().tolerance(0.02), "map", &signal).unwrap();
    for memory in [memory, loading.load_patterns(&reservoir, [("map", &signal)]).unwrap()] {
        assert!(memory.recall()[0].error > 0.02);
        let run = memory.generate("map", Rollout::default()).unwrap().outputs;
        assert!(
            run.as_slice().windows(2).all(|pair| (pair[1] - 3.9 * pair[0] * (1.0 - pair[0])).abs() < 0.05)
        );
    }
}

#[test]
fn fit_finds_a_reservoir_with_enough_memory() {
    let (square, wave) = (repeating(&[[1.0; 7], [-1.0; 7]].concat(), 1500), sines(&[8.8], 1500));
    let patterns = [("square", &square), ("wave", &wave)];
    let worst = |memory: &echoform::memory::Memory| {
        memory.recall().iter().map(|recall| recall.error).fold(0.0, f64::max)
    };
    for seed in 0..3 {
        let plain = Loading::default()
            .tolerance(f64::MAX)
            .load_patterns(&Loading::reservoir(100, 1).seed(seed).build(1).unwrap(), patterns);
        let chosen = Loading::default().seed(seed).fit(patterns).unwrap();
        assert!(worst(&chosen) <= worst(&plain.unwrap()).min(0.02), "{:?}", chosen.recall());
    }
}

#[test]
fn degenerate_patterns_load() {
    let reservoir = Loading::reservoir(10, 1).build(1).unwrap();
    for value in [0.0, -3.0, 1e300] {
        let constant = DVector::from_element(600, value);
        let memory = Loading::default().load_patterns(&reservoir, [("flat", &constant)]).unwrap();
        assert_eq!(memory.generate("flat", Rollout::steps(3)).unwrap().outputs.as_slice(), [value; 3]);
    }
    let shortest = Loading::default()
        .washout(1)
        .tolerance(f64::MAX)
        .load_patterns(&reservoir, [("two", &vec![0.0, 1.0])])
        .unwrap();
    assert!(shortest.recall()[0].error.is_finite());
}

#[test]
fn a_run_with_no_energy_has_no_attenuation() {
    let silent = Loading::reservoir(20, 1).bias(echoform::reservoir::Bias::Constant(0.0)).build(1).unwrap();
    let memory = Loading::published().load_patterns(&silent, [("wave", &sines(&[8.8], 900))]).unwrap();
    let at_rest = || Rollout::default().start(Start::State(vec![0.0; 20]));
    assert_refused(memory.attenuation("wave", at_rest()), "the energy of the run is 0");
    assert_refused(memory.optimal_aperture_of("wave", &[1.0, 10.0], at_rest()), "the energy of the run is 0");

    // So narrow an aperture lets the run die out, which must not pass for a perfect score.
    let search = memory.optimal_aperture_of("wave", &[1e-3, 10.0], Rollout::default()).unwrap();
    assert_eq!((search.aperture, search.attenuations[0]), (10.0, f64::INFINITY));
}

#[test]
fn the_recall_error_holds_for_a_long_run() {
    // The weak pattern's amplitude creeps for thousands of steps.
    let patterns = [("weak", sines(&[8.83], 1500)), ("strong", sines(&[13.1], 1500) * 100.0)];
    for seed in 0..4 {
        let reservoir = Loading::reservoir(100, 1).seed(seed).build(1).unwrap();
        let named = patterns.iter().map(|(name, signal)| (name, signal));
        let memory = Loading::default().tolerance(f64::MAX).load_patterns(&reservoir, named).unwrap();
        for ((name, signal), recall) in patterns.iter().zip(memory.recall()) {
            let run = memory.generate(*name, Rollout::steps(10_000)).unwrap().outputs;
            let error = recall_error(signal, run.columns_range(9000..)).unwrap();
            assert!(error < 1.5 * recall.error + 0.01, "{error} against {recall:?}");
        }
    }
}

#[test]
fn a_penalty_of_zero_loads_a_rank_deficient_pattern() {
    let (reservoir, beat) = (Loading::reservoir(30, 1).build(1).unwrap(), repeating(&[0.9, -0.7, 0.2], 900));
    let loading = Loading::default().recurrent_penalty(0.0).readout_penalty(0.0);
    assert!(loading.load_patterns(&reservoir, [("beat", &beat)]).unwrap().recall()[0].error < 1e-6);
}

#[test]
fn a_trained_readout_gives_other_targets_in_a_free_run() {
    let mut memory = small::<f64>(1.0);
    let (signal, targets) = (repeating(&[0.9, -0.7, 0.2], 400), repeating(&[5.0, 7.0, 4.0], 430));
    memory
        .train_readout(&Training::default().washout(100), [("beat", &signal, targets.columns(0, 400))])
        .unwrap();
    let outputs = memory.generate("beat", Rollout::steps(30).washout(0)).unwrap().outputs;
    assert_close(&outputs, &targets.columns_range(400..).into_owned(), 0.01);
}

#[test]
fn the_recall_error_ignores_phase_and_sees_all_else() {
    let wave = |period: f64, phase: f64| {
        (0..600).map(|n| (std::f64::consts::TAU * n as f64 / period + phase).sin()).collect::<Vec<_>>()
    };
    let error = |pattern: &Vec<f64>, generated: &Vec<f64>| recall_error(pattern, generated).unwrap();
    for period in [6.0, 10.0, 80.0] {
        let pattern = wave(period, 0.0);
        assert!(error(&pattern, &wave(period, 0.4)) < 1e-3);
        assert!(error(&pattern, &wave(1.1 * period, 0.4)) > 0.1);
        let louder = wave(period, 2.0).iter().map(|value| 1.05 * value).collect();
        assert!((error(&pattern, &louder) - 0.05).abs() < 0.005);
    }
    let burst: Vec<f64> = (0..600).map(|n| if n % 60 < 20 { (n as f64).sin() } else { 0.0 }).collect();
    assert!(error(&burst, &vec![0.0; 600]) > 0.5);
    assert_eq!(error(&vec![1.0], &vec![1.0]), 0.0);
    assert_eq!(error(&burst, &vec![f64::MAX; 600]), f64::INFINITY);
}

#[test]
fn results_do_not_depend_on_the_thread_count() {
    let on = |threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let memory = small::<f64>(1.0);
            let apertures: Vec<f64> = (1..=60).map(f64::from).collect();
            (memory.optimal_aperture_of("wave", &apertures, Rollout::steps(50)).unwrap(), memory)
        })
    };
    assert_eq!(on(1), on(3));
}
