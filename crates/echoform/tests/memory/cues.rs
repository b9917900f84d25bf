//! Recall from a cue.

use echoform::memory::{Adding, Cueing, Loading, Memory};
use nalgebra::{DMatrix, DVector};

use crate::{assert_close, assert_refused, repeating, sines, small};

const BEAT: [f64; 3] = [0.9, -0.7, 0.2];

#[test]
fn adaptation_in_the_cues_span_equals_the_rule_on_all_nodes() {
    for leak in [1.0, 0.7] {
        let reservoir = Loading::reservoir(24, 1).leak(leak).build(1).unwrap();
        let loading = Loading::published().washout(100);
        let (memory, cue) = (
            loading.load_patterns(&reservoir, [("beat", &repeating(&BEAT, 300))]).unwrap(),
            repeating(&BEAT, 10),
        );
        let found =
            memory.autoconceptor(&Cueing::published().aperture(7.0).washout(2).steps(30), &cue).unwrap();

        let mut filter = DMatrix::zeros(24, 24);
        let adapt = |filter: &mut DMatrix<f64>, state: &DVector<f64>, rate: f64| {
            *filter += ((state - &*filter * state) * state.transpose() - &*filter / 49.0) * rate / 24.0;
        };
        let states = reservoir.run(&mut reservoir.state(), &cue).unwrap();
        (2..10).for_each(|step| adapt(&mut filter, &states.column(step).into(), 2.0));
        let (mut state, bias) =
            (DVector::from(states.column(9)), DVector::from_column_slice(reservoir.bias()));
        for _ in 0..30 {
            state = &filter
                * (&state * (1.0 - leak)
                    + (memory.recurrent_weights() * &state + &bias).map(f64::tanh) * leak);
            adapt(&mut filter, &state, 1.0);
        }
        assert_close(&found.matrix, &filter, 1e-7);
    }
}

#[test]
fn a_restored_memory_continues_each_cue_in_phase_and_in_its_own_units() {
    let patterns = [sines(&[9.0], 900), repeating(&BEAT, 900), repeating(&[0.3, 0.8, -0.9, -0.1, 0.5], 900)];
    let patterns = patterns.map(|pattern| pattern.map(|value| 50.0 + 10.0 * value));
    let (folder, names) = (tempfile::tempdir().unwrap(), ["a", "b", "c"]);
    let path = folder.path().join("memory.json");
    Loading::default().fit(names.into_iter().zip(&patterns)).unwrap().save(&path).unwrap();
    let memory = Memory::<f64>::load(&path).unwrap();
    let mut bare = memory.clone();
    *bare.library_mut() = Default::default();
    for (name, pattern) in names.into_iter().zip(&patterns) {
        let (cue, sequel) = (pattern.columns(2, 31), pattern.columns(33, 40).into_owned());
        let found = bare.autoconceptor(&Cueing::default(), cue).unwrap();
        assert_close(&bare.generate(&found, found.rollout(40)).unwrap().outputs, &sequel, 0.3);
        assert!(found.mismatch < 0.05);

        let noisy = cue.map_with_location(|_, step, value| value + 3.0 * ((step * step) as f64).sin());
        let found = memory.recognise(&noisy).unwrap();
        assert_eq!(found.name, name);
        assert_close(&memory.generate(name, found.rollout(40)).unwrap().outputs, &sequel, 0.3);
    }
    assert!(memory.recognise(&repeating(&[41.0, 59.0], 30)).unwrap().mismatch > 0.5);
}

#[test]
fn bad_cues_and_settings_are_refused() {
    let (memory, cue) = (small::<f32>(1.0), repeating(&BEAT, 15).cast::<f32>());
    assert!(memory.autoconceptor(&Cueing::default(), &cue).unwrap().mismatch < 0.1);
    for (bad, words) in [
        (DMatrix::zeros(1, 0), "must not be empty"),
        (DMatrix::zeros(1, 1), "the cue's length is 1"),
        (DMatrix::zeros(1, 10_001), "the cue's length is 10001"),
        (DMatrix::zeros(2, 15), "is 2, but must be 1"),
        (&cue * f32::NAN, "not finite"),
        (&cue * 1e35, "at most 1e30"),
    ] {
        assert_refused(memory.autoconceptor(&Cueing::default(), &bad), words);
        assert_refused(memory.recognise(&bad), words);
    }
    for (cueing, words) in [
        (Cueing::published(), "washout is 20"),
        (Cueing::default().aperture(f64::NAN), "aperture is NaN"),
        (Cueing::default().steps(usize::MAX), "steps is"),
        (Cueing::default().noise(-1.0), "noise is -1"),
        (Cueing::default().rate(3.0), "rate is 3"),
        (Cueing::default().apertures(Vec::new()), "number of apertures is 0"),
    ] {
        assert_refused(memory.autoconceptor(&cueing, &cue), words);
    }
}

#[test]
fn a_cue_that_leaves_the_reservoir_at_rest_recalls_rest() {
    let reservoir =
        Loading::reservoir(10, 1).bias(echoform::reservoir::Bias::Constant(0.0)).build(1).unwrap();
    let memory = Loading::published().load_patterns(&reservoir, [("beat", &repeating(&BEAT, 600))]).unwrap();
    let found = memory.autoconceptor(&Cueing::default(), &vec![0.0; 15]).unwrap();
    assert_eq!((found.matrix.amax(), found.mismatch), (0.0, 0.0));
}

#[test]
fn a_pattern_that_was_added_under_another_gain_is_found_from_its_cue() {
    let (folder, mut found_one) = (tempfile::tempdir().unwrap(), false);
    let (path, pattern) = (folder.path().join("memory.json"), repeating(&BEAT, 300));
    for seed in 0..6 {
        // So weak a drive leaves these reservoirs chaotic, or slow to forget their start.
        let reservoir =
            Loading::reservoir(50, 1).spectral_radius(2.0).input_scale(1.0).seed(seed).build(1).unwrap();
        let mut memory = Loading::default().washout(60).empty(&reservoir).unwrap();
        memory.add_pattern(&Adding::default(), "beat", &pattern).unwrap();
        memory.save(&path).unwrap();
        found_one |= !std::fs::read_to_string(&path).unwrap().contains(r#""gain":1.0,"name""#);
        let cued =
            Memory::<f64>::load(&path).unwrap().autoconceptor(&Cueing::default(), pattern.columns(0, 90));
        assert!(cued.unwrap().mismatch < 0.05, "{seed}");
    }
    assert!(found_one);
}
