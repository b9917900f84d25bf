//! The files in `tests/fixtures` were written by version 0.1.0, or by the first version to have their kind. Never
//! write them again: add new ones beside them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use echoform::device::Plan;
use echoform::esn::{Conditions, Scaling, Shard};
use echoform::file::{NamedModel, header};
use echoform::memory::{Memory, Rollout};
use echoform::series::{History, Step, TimeAxis};
use echoform::stream::StreamClassifier;
use echoform::{Classifier, Esn, Forecaster, Model, Real, Regressor, Result};
use nalgebra::DMatrix;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::{Value, json};

const DAYS: TimeAxis = TimeAxis { start: 0, step: Step::Seconds(86_400) };

fn fixtures() -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
    let entries =
        [folder.join("rust_only"), folder].into_iter().flat_map(|folder| folder.read_dir().unwrap());
    let mut paths = Vec::from_iter(entries.map(|entry| entry.unwrap().path()).filter(|path| path.is_file()));
    paths.sort();
    paths
}

fn probe(rows: usize, steps: usize) -> DMatrix<f64> {
    DMatrix::from_fn(rows, steps, |row, step| 2.0 + ((step + 2 * row) as f64 / 3.0).sin())
}

fn stream<T: Real>(model: &StreamClassifier<T>) -> Result<DMatrix<f64>> {
    Ok(model.scores(&probe(model.reservoir().inputs(), 5).map(T::of))?.map(T::widen))
}

fn memory<T: Real>(model: &Memory<T>) -> Result<DMatrix<f64>> {
    let name = model.library().names().next().unwrap_or_default();
    Ok(model.generate(name, Rollout::steps(4))?.outputs.map(T::widen))
}

/// Loads a file of any kind and runs it, from its saved state if it has one.
fn outputs(path: &Path) -> Result<DMatrix<f64>> {
    let named = NamedModel::load(path)?;
    named.write(std::io::sink())?;
    assert!(Plan::of(&named.model).iter().all(|(plan, _)| plan.footprint().bytes() > 0));
    match named.model {
        Model::Regressor(_) => {
            let (model, mut state) = Regressor::load_with_state(path)?;
            model.run(&mut state, &probe(model.inputs(), 4))
        }
        Model::Forecaster(_) => {
            let (model, state) = Forecaster::load_with_state(path)?;
            let logistic = |present: &[f64], next: &mut [f64]| {
                next.iter_mut().zip(present).for_each(|(next, x)| *next = 3.7 * x * (1.0 - x));
            };
            if let Ok(hybrid) = model.clone().with_model(logistic) {
                return hybrid.forecast(&[0.4; 3], 4);
            }
            model.closed_loop(&probe(model.channels(), 40)).and_then(|run| run.jacobian()).ok();
            model.forecast_from(&state, 4)
        }
        Model::DrivenForecaster(model) => {
            let (inputs, parameters) = (probe(model.inputs(), 44), vec![1.5; model.parameter_ranges().len()]);
            let conditions = Conditions { inputs: Some((&inputs).into()), parameters: &parameters };
            model.forecast(&probe(model.channels(), 40), conditions, 4)
        }
        Model::Classifier(_) => {
            let (model, mut state) = Classifier::load_with_state(path)?;
            let whole = model.scores([&probe(model.esn().inputs(), 7)])?;
            model.step(&mut state, probe(model.esn().inputs(), 1).as_slice())?;
            Ok(DMatrix::from_columns(&[whole.column(0).into_owned(), state.scores().to_vec().into()]))
        }
        Model::SequenceRegressor(model) => model.predict_many([&probe(model.inputs(), 7)]),
        Model::LatticeForecaster(model) => {
            model.closed_loop(&probe(12, 4))?.jacobian()?;
            model.forecast(&probe(12, 4), 3)
        }
        Model::Learner(mut learner) => {
            let model = learner.regressor()?;
            learner.learn_series(&probe(model.inputs(), 5), &probe(model.outputs(), 5))
        }
        Model::Series(model) => {
            // Regressions on lags came with version 2, and read hundreds of steps.
            let steps = if header(path)?.version == 1 { 60 } else { 300 };
            let (values, known) = (probe(model.channels(), steps), probe(model.known_inputs(), steps + 3));
            let outlook = model.forecast(History::new(&values).known(&known).time(DAYS), 3, 0.9)?;
            Ok(DMatrix::from_rows(&[outlook.values.row(0), outlook.lower.row(0), outlook.upper.row(0)]))
        }
        Model::Collection(collection) => {
            let inputs = probe(1, 63);
            let histories =
                vec![History::new(&inputs).known(&inputs).time(DAYS).before(60); collection.models().len()];
            let outlook = collection.forecast(&histories, 3, &[0.9])?.into_iter().next().transpose()?;
            Ok(outlook.map_or(DMatrix::zeros(0, 0), |outlook| {
                DMatrix::from_rows(&[outlook.values.row(0), outlook.upper.row(0)])
            }))
        }
        Model::StreamClassifier(model) => stream(&model),
        Model::StreamClassifierF32(model) => stream(&model),
        Model::Memory(model) => memory(&model),
        Model::MemoryF32(model) => memory(&model),
        Model::FeatureMemory(model) => {
            let name = model.recall().first().map_or("", |recall| &recall.name);
            Ok(model.generate(name, Rollout::steps(4))?.outputs)
        }
        Model::VectorClassifier(model) => Ok(model.evidence(&probe(model.features(), 2))?.combined),
        Model::SequenceClassifier(model) => Ok(model.evidence([&probe(model.channels(), 9)])?.combined),
        other => panic!("{} is a new kind of model, and needs a run here", other.kind()),
    }
}

#[test]
fn every_file_runs_and_gives_what_it_gave() {
    let read = |text| serde_json::from_str::<BTreeMap<String, Vec<f64>>>(text).unwrap();
    let mut expected = read(include_str!("expected.json"));
    expected.extend(read(include_str!("expected_0_2.json")));
    for path in fixtures() {
        let name = path.file_name().unwrap().to_str().unwrap();
        let found = outputs(&path).expect(name);
        // The tests of memories hold the outputs of their first files.
        let Some(expected) = expected.remove(name) else {
            assert_eq!(header(&path).unwrap().version, 1, "{name} gives {:?}", found.as_slice());
            continue;
        };
        // Another instruction set rounds differently.
        let tolerance = if name.contains("f32") { 1e-4 } else { 1e-9 };
        assert_eq!(found.len(), expected.len(), "{name}");
        assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < tolerance), "{name}: {found}");
    }
    assert!(expected.is_empty(), "{expected:?}");
}

/// Each fixture without its checksum, which would stop every edit at the door.
static ORIGINALS: LazyLock<Vec<Value>> = LazyLock::new(|| {
    let read = |path: &PathBuf| {
        let mut file: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
        file["checksum"] = Value::Null;
        file
    };
    fixtures().iter().map(read).collect()
});

/// Walks down by `route`, so that a lone setting is hit as often as a long list of weights, and spoils what is there.
fn spoil(value: &mut Value, route: &[Index], how: Index) {
    let child = match (&mut *value, route.first()) {
        (Value::Object(fields), Some(at)) if !fields.is_empty() => {
            let at = at.index(fields.len());
            fields.values_mut().nth(at)
        }
        (Value::Array(items), Some(at)) if !items.is_empty() => Some(at.get_mut(items)),
        _ => None,
    };
    if let Some(child) = child {
        return spoil(child, &route[1..], how);
    }
    let choices = match &*value {
        Value::Array(items) => {
            let twice = [&items[..], items].concat();
            json!([[], items[..items.len() / 2], items.get(1..), twice])
        }
        Value::Number(number) if number.is_u64() => {
            json!([0, 1, 2, 3, 40, 999, 30_000, 1_u64 << 32, 1_u64 << 62, u64::MAX])
        }
        Value::Number(_) => json!([0.0, 1.0, -1.0, 5e-324, 1e-200, 1e29, 1e200, f64::MAX, f64::MIN]),
        Value::Bool(flag) => json!([!flag]),
        Value::String(_) => json!(["", "relu", "identity", "log", "root", "last", "blend", "seasonal_naive"]),
        _ => json!([null, {}, [], 0, 7]),
    };
    *value = how.get(choices.as_array().unwrap()).clone();
}

proptest! {
    #![proptest_config(crate::seeded(5000))]

    #[test]
    fn a_spoilt_model_is_refused_or_runs(which: Index, edits in vec((vec(any::<Index>(), 1..12), any::<Index>()), 1..4)) {
        let mut file = which.get(&ORIGINALS).clone();
        edits.iter().for_each(|(route, how)| spoil(&mut file["model"], route, *how));
        let spoilt = tempfile::NamedTempFile::new()?;
        std::fs::write(&spoilt, file.to_string())?;
        let outcome = outputs(spoilt.path());
        prop_assert!(outcome.iter().flatten().all(|value| value.is_finite()), "{file} gave {outcome:?}");
    }
}

proptest! {
    #![proptest_config(crate::seeded(1000))]

    /// A shard is for one version alone, so it has no fixture.
    #[test]
    fn a_spoilt_shard_is_refused_or_merges(route in vec(any::<Index>(), 1..6), how: Index) {
        let (series, mut whole) = (probe(2, 60), Esn::spec(5).forecaster_trainer(&Scaling::identity(2)?)?);
        let mut part = whole.clone();
        part.push(&series)?;
        let mut shard = json!(part.into_shard()?);
        spoil(&mut shard, &route, how);
        if serde_json::from_value::<Shard>(shard).is_ok_and(|shard| whole.merge(&shard).is_ok()) {
            let future = whole.finish().and_then(|model| model.forecast(&series, 3));
            prop_assert!(future.iter().flatten().all(|value| value.is_finite()), "{future:?}");
        }
    }
}
