//! Files that version 0.1 saved, with what they gave then. Every later version must open them and agree.

use echoform::evidence::{SequenceClassifier, VectorClassifier, VectorFile};
use echoform::memory::{Adding, FeatureMemory, Memory, Rollout};
use nalgebra::dmatrix;

use crate::sines;

fn path(kind: &str) -> String {
    format!("{}/tests/fixtures/{kind}.json", env!("CARGO_MANIFEST_DIR"))
}

#[track_caller]
fn assert_same(found: &[f64], expected: &[f64]) {
    let close = found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-7);
    assert!(close && found.len() == expected.len(), "{found:.9?}");
}

#[test]
fn a_saved_memory_recalls_and_takes_a_pattern() {
    let mut memory = Memory::<f64>::load(path("memory")).unwrap();
    assert_same(
        memory.generate("waltz", Rollout::steps(3)).unwrap().outputs.as_slice(),
        &[0.100_025_103, 0.899_992_358, -0.599_864_448],
    );
    assert_same(
        memory.generate("swing", Rollout::steps(2)).unwrap().outputs.as_slice(),
        &[0.499_967_247, -0.500_052_949],
    );
    memory.add_pattern(&Adding::default(), "again", &[0.9, -0.6, 0.1].repeat(100)).unwrap();
}

#[test]
fn a_saved_feature_memory_recalls() {
    let run = FeatureMemory::load(path("feature_memory")).unwrap().generate("waltz", Rollout::steps(3));
    assert_same(run.unwrap().outputs.as_slice(), &[0.099_984_604, 0.899_993_633, -0.599_970_805]);
}

#[test]
fn a_saved_vector_classifier_gives_its_evidence() {
    let evidence =
        VectorClassifier::load(path("vector_classifier")).unwrap().evidence(&dmatrix![0.9; 0.2]).unwrap();
    assert_same(
        &[evidence.combined.as_slice(), &evidence.novelty].concat(),
        &[1.000_000_000, 0.009_332_695, 0.191_856_452, 0.129_559_902],
    );
}

#[test]
fn a_saved_sequence_classifier_gives_its_evidence() {
    let model = SequenceClassifier::load(path("sequence_classifier")).unwrap();
    let evidence = model.evidence([&sines(&[21.0], 20)]).unwrap();
    assert_same(
        &[evidence.combined.as_slice(), &evidence.novelty].concat(),
        &[0.137_862_737, 1.000_000_000, 0.003_493_242, 2.946_395_780],
    );
}
