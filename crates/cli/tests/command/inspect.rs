use echoform::Esn;
use echoform::esn::Scaling;
use echoform::evidence::{VectorFile, VectorSpec};
use echoform::memory::{FeatureLoading, Loading};
use echoform::nalgebra::DMatrix;
use echoform::readout::Rls;
use echoform::reservoir::ReservoirSpec;
use echoform::series::SeriesSpec;
use echoform::stream::{LabelledStream, StreamSpec};

use crate::{Desk, noise};

/// The classifiers of sequences are inspected where they are made.
#[test]
fn every_kind_of_model_from_rust_is_described() -> anyhow::Result<()> {
    let desk = Desk::with(&[("v.csv", "v\n0.5\n0.25\n")]);
    let (path, spec) = (|kind: &str| desk.0.path().join(kind), Esn::spec(12));
    let series = DMatrix::from_fn(1, 2000, |_, step| (step as f64 / 3.0).sin());
    let labels: Vec<_> = series.iter().map(|&value| usize::from(value > 0.0)).collect();
    spec.fit_regressor(&series, &series)?.save(path("regressor"))?;
    spec.fit_forecaster(&series)?.save(path("forecaster"))?;
    spec.learner(&Scaling::identity(1)?, &Scaling::identity(1)?, Rls::default())?.save(path("learner"))?;
    SeriesSpec::new(2).budget(1).fit(series.columns(0, 50))?.save(path("series"))?;
    let stream = LabelledStream::new(series.clone().cast::<f32>(), labels.clone())?;
    StreamSpec::new(ReservoirSpec::new(12)).fit(&stream)?.save(path("stream_classifier"))?;
    let vectors = DMatrix::from_fn(3, 40, |row, column| noise(row + 3 * column));
    VectorSpec::default().fit(&vectors, &labels[..40])?.save(path("vector_classifier"))?;
    let reservoir = ReservoirSpec::new(12).build(1)?;
    Loading::published().load_patterns(&reservoir, [("wave", &series)])?.save(path("memory"))?;
    FeatureLoading::default()
        .nodes(10)
        .features(30)
        .aperture(8.0)
        .fit([("wave", &series)])?
        .save(path("feature_memory"))?;

    let kinds = [
        ("regressor", "nodes"),
        ("forecaster", "warm up"),
        ("learner", "spectral radius"),
        ("series", "blend error"),
        ("stream_classifier", "f32"),
        ("vector_classifier", "apertures"),
        ("memory", "wave"),
        ("feature_memory", "features"),
    ];
    for (kind, phrase) in kinds {
        assert_eq!(desk.json(&format!("inspect {kind}"))["kind"], kind);
        assert!(desk.run(&format!("inspect {kind}")).0.contains(phrase), "{kind}");
    }
    assert!(desk.run("predict regressor v.csv").0.starts_with("output 1\n"));
    desk.assert_refused("predict memory v.csv", "only from Rust");
    std::fs::write(path("cut"), &desk.read("regressor")[..300])?;
    desk.assert_refused("inspect cut", "truncated");
    desk.assert_refused("inspect v.csv", "not an echoform model");
    Ok(())
}
