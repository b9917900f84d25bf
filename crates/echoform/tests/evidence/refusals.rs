use std::fmt::Debug;

use echoform::evidence::{Aperture, Encoding, SequenceClassifier, SequenceSpec, VectorSpec};
use nalgebra::DMatrix;
use serde_json::{Value, json};

use crate::{noise, rhythms};

#[track_caller]
fn refused<T: Debug>(result: Result<T, impl ToString + Debug>, words: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(words), "{message}");
}

#[test]
fn bad_vectors_are_refused_and_change_nothing() {
    let (spec, samples) = (VectorSpec::default(), noise(3, 4, 0));
    let mut broken = samples.clone();
    broken[(1, 2)] = f64::NAN;
    refused(spec.fit(&samples, &[0, 0, 2, 2]), "class 1 has no samples");
    refused(spec.fit(&samples, &[0, 1]), "the number of labels is 2, but must be 4");
    refused(spec.fit(&samples, &[0, 1, 2, usize::MAX]), "at most 10,000");
    refused(spec.fit(&broken, &[0, 1, 0, 1]), "entry (1, 2) of the samples is not finite");
    refused(spec.fit(&DMatrix::zeros(3, 0), &[]), "must not be empty");
    refused(spec.fit(&DMatrix::zeros(0, 2), &[0, 1]), "must not be empty");
    refused(spec.fit(&DMatrix::zeros(20_000, 2), &[0, 1]), "classes × features²");
    refused(spec.fit_classes([&samples, &noise(2, 4, 0)]), "is 2, but must be 3");
    refused(spec.aperture(Aperture::Fixed(0.0)).fit_classes([&samples]), "the aperture is 0");
    refused(VectorSpec::published().fit_classes([&(&samples * 0.0)]), "mean squared length is 0");
    refused(VectorSpec::published().fit_classes([&(&samples * 1e200)]), "overflowed");

    let mut model = spec.fit(&samples, &[0, 1, 0, 1]).unwrap();
    let before = model.clone();
    refused(model.predict(&[1.0, 2.0]), "is 2, but must be 3");
    refused(model.novelty(&broken), "not finite");
    refused(model.predict(&[1e300; 3]), "overflowed");
    refused(model.conceptor(2), "the class is 2");
    refused(model.add_class(&DMatrix::zeros(3, 0)), "class 2 has no samples");
    refused(model.add_class(&broken), "not finite");
    refused(model.add_class(&(&samples * 1e200)), "overflowed");
    assert_eq!(model, before);
}

#[test]
fn extreme_apertures_give_finite_evidence() {
    let samples = noise(9, 4, 0);
    for aperture in [1e-300, 1e300] {
        let model = VectorSpec::default().aperture(Aperture::Fixed(aperture)).fit(&samples, &[0, 1, 0, 1]);
        let evidence = model.unwrap().evidence(&samples).unwrap();
        assert!(evidence.combined.iter().chain(&evidence.novelty).all(|value| value.is_finite()));
    }
}

#[test]
fn bad_sequences_are_refused_by_position() {
    let (spec, (sequences, labels)) = (SequenceSpec::published(), rhythms(2, 4, 0));
    let mut model = spec.fit(&sequences, &labels).unwrap();
    let before = model.clone();
    for (bad, words) in [
        (DMatrix::zeros(2, 0), "sequence 1: the sequence must not be empty"),
        (DMatrix::zeros(3, 5), "sequence 1: the number of channels"),
        (DMatrix::repeat(2, 5, f64::NAN), "sequence 1: the input at step 0, channel 0 is not finite"),
    ] {
        refused(spec.fit([&sequences[0], &bad], &[0, 1]), words);
        refused(model.predict_many([&sequences[0], &bad]), words);
        refused(model.add_class([&sequences[0], &bad]), words);
    }
    refused(model.add_class(&sequences[..0]), "class 2 has no samples");
    assert_eq!(model, before);
    refused(spec.fit(&sequences, &[1; 4]), "class 0 has no samples");
    refused(spec.fit(&sequences[..0], &[]), "must not be empty");
    refused(
        spec.clone().encoding(Encoding::published().degree(11)).fit(&sequences, &labels),
        "the degree is 11",
    );
    refused(spec.encoding(Encoding::published().parts(0)).fit(&sequences, &labels), "is 0");
}

#[test]
fn damaged_files_are_refused() {
    let (folder, (sequences, labels)) = (tempfile::tempdir().unwrap(), rhythms(2, 6, 0));
    let path = folder.path().join("model.json");
    SequenceSpec::published().fit(&sequences, &labels).unwrap().save(&path).unwrap();
    let saved: Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
    for (pointer, value, words) in [
        ("/encoding/parts", json!(3), "number of features"),
        ("/start", json!([0.0]), "is 1"),
        ("/input_scale/0", json!(0.0), "scale is 0"),
        ("/vectors/correlations", json!([]), "must not be empty"),
        ("/vectors/correlations/0/0", json!([1.0]), "the length of a row"),
        ("/vectors/correlations/0/0/0", json!(-50.0), "not positive definite"),
        ("/vectors/calibration/apertures/1", json!(-1.0), "the negative aperture"),
        ("/vectors/calibration/sample_weight", json!(2.0), "sample_weight"),
    ] {
        let mut damaged = saved.clone();
        *damaged["model"].pointer_mut(pointer).unwrap() = value;
        std::fs::write(&path, damaged.to_string()).unwrap();
        refused(SequenceClassifier::load(&path), words);
    }
}
