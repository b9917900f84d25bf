use std::path::Path;

use echoform::file::{Model, NamedModel, Names};
use echoform::readout::Rls;
use echoform::reservoir::ReservoirSpec;
use echoform::{Classifier, Esn, EsnSpec, Forecaster, Learner, Regressor};
use serde_json::{Value, json};

use crate::online::learner;
use crate::{message, periods, product_task, recipes, waves};

#[test]
fn every_model_continues_identically_after_a_save_in_mid_stream() {
    let folder = tempfile::tempdir().unwrap();
    let (path, series) = (folder.path().join("model.json"), waves(300));
    let ((inputs, targets), (sequences, labels)) = (product_task(300), periods(12, 1));
    let own = EsnSpec::new(ReservoirSpec::new(8).build(2).unwrap());
    for spec in recipes().into_iter().chain([own]) {
        let model = spec.fit_regressor(&inputs, &targets).unwrap();
        let mut state = model.state();
        model.run(&mut state, &inputs).unwrap();
        model.save_with_state(&path, &state).unwrap();
        let (loaded, mut resumed) = Regressor::load_with_state(&path).unwrap();
        assert_eq!(loaded.run(&mut resumed, &inputs).unwrap(), model.run(&mut state, &inputs).unwrap());
        assert_eq!(loaded, model);

        let model = spec.fit_forecaster(&series).unwrap();
        let mut state = model.state();
        model.observe(&mut state, &series).unwrap();
        model.save_with_state(&path, &state).unwrap();
        let (loaded, resumed) = Forecaster::load_with_state(&path).unwrap();
        assert_eq!(loaded.forecast_from(&resumed, 9).unwrap(), model.forecast(&series, 9).unwrap());

        let model = spec
            .clone()
            .pooling(echoform::readout::Pooling::Both)
            .fit_classifier(&sequences, &labels)
            .unwrap();
        let mut state = model.state();
        model.step(&mut state, &[0.3, 0.4]).unwrap();
        model.save_with_state(&path, &state).unwrap();
        let (loaded, mut resumed) = Classifier::load_with_state(&path).unwrap();
        loaded.step(&mut resumed, &[0.5, 0.6]).unwrap();
        assert_eq!(
            resumed.scores(),
            model.scores([&nalgebra::dmatrix![0.3, 0.5; 0.4, 0.6]]).unwrap().as_slice()
        );

        let mut model = learner(spec, Rls::default().forgetting(0.95));
        model.learn_series(inputs.columns(0, 101), targets.columns(0, 101)).unwrap();
        model.save(&path).unwrap();
        let resumed = Learner::load(&path).unwrap().learn_series(&inputs, &targets);
        assert_eq!(resumed.unwrap(), model.learn_series(&inputs, &targets).unwrap());
    }
}

fn read(path: &Path) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

#[test]
fn a_truncated_edited_or_newer_file_gets_a_clear_error() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.json");
    let model = Esn::spec(5).choose(false).fit_forecaster(&waves(100)).unwrap();
    model.save_with_state(&path, &model.state()).unwrap();
    assert!(message(Regressor::load(&path)).contains("a \"forecaster\" model"));
    let saved = read(&path);
    let refusal = |text: &str| {
        std::fs::write(&path, text).unwrap();
        message(Forecaster::load(&path))
    };
    assert!(refusal(&saved.to_string()[..500]).contains("truncated"));
    let edits = [
        ("/version", json!(3), "version is 3"),
        ("/model/readout/intercept/0", json!(0.5), "changed after it was saved"),
        ("/model/pipeline/blocks/0/block/reservoir/leak", json!(2.5), "leak is 2.5"),
        ("/model/pipeline/scaling/scale/1", json!(0), "scale is 0"),
        ("/model/pipeline/blocks/1/block/delays/degree", json!(2), "number of features"),
        ("/model/pipeline/blocks/1/block/delays/taps", json!(u64::MAX), "taps"),
        ("/model/pipeline/blocks/0/source", json!({ "start": 0, "end": 2 }), "earlier features"),
        ("/model/pipeline/rest", json!([0]), "state of rest"),
        ("/model/feedback", json!(false), "beside its feedback"),
        ("/model/reach", json!([1]), "reach"),
        ("/model/state", json!([1, 2]), "state's length"),
    ];
    for (pointer, value, expected) in edits {
        let mut edited = saved.clone();
        *edited.pointer_mut(pointer).unwrap() = value;
        let found = refusal(&edited.to_string());
        assert!(found.contains(expected), "{pointer}: {found}");
    }
}

#[test]
fn a_failed_save_leaves_the_old_file_whole() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.json");
    let [old, new] = [5, 6].map(|nodes| Esn::spec(nodes).choose(false).fit_forecaster(&waves(100)).unwrap());
    old.save(&path).unwrap();
    assert!(new.save_with_state(&path, &old.state()).is_err());
    assert!(new.save(path.join("below_a_file.json")).is_err());
    // This one fails only at the last step, after the new contents are written.
    std::fs::create_dir(folder.path().join("taken")).unwrap();
    assert!(new.save(folder.path().join("taken")).is_err());
    assert_eq!(Forecaster::load(&path).unwrap(), old);
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 2);
}

fn numbers(value: &Value) -> Vec<f64> {
    value.as_array().unwrap().iter().map(|number| number.as_f64().unwrap()).collect()
}

fn affine(matrix: &Value, shift: &Value, vector: &[f64]) -> Vec<f64> {
    let product = |row: &[f64]| row.iter().zip(vector).map(|(a, b)| a * b).sum::<f64>();
    numbers(&matrix["values"])
        .chunks(vector.len())
        .zip(numbers(shift))
        .map(|(row, c)| product(row) + c)
        .collect()
}

fn real(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

fn documented_reservoir(reservoir: &Value, nodes: &mut [f64], input: &[f64]) -> Vec<f64> {
    let (drive, carry) = (affine(&reservoir["input"], &reservoir["bias"], input), &reservoir["carry"]);
    for _ in 0..real(&reservoir["substeps"]) as usize {
        let mut sums = drive.clone();
        for entry in reservoir["recurrent"].as_array().unwrap().iter().map(numbers) {
            sums[entry[0] as usize] += real(&reservoir["gain"]) * entry[2] * nodes[entry[1] as usize];
        }
        let carried =
            carry.get("mixed").map_or(nodes.to_vec(), |mix| affine(mix, &json!(vec![0; nodes.len()]), nodes));
        for (at, sum) in sums.into_iter().enumerate() {
            let activated = match reservoir["activation"].as_str().unwrap() {
                "tanh" => sum.tanh(),
                "relu" => sum.max(0.0),
                "identity" => sum,
                _ => 1.0 / (1.0 + (-sum).exp()),
            };
            let leak = real(carry.get("leaks").map_or(&reservoir["leak"], |leaks| &leaks[at]));
            nodes[at] = (1.0 - leak) * carried[at] + leak * activated;
        }
    }
    nodes.to_vec()
}

fn documented_delays([taps, stride, degree]: [usize; 3], history: &mut [f64], input: &[f64]) -> Vec<f64> {
    let recent = [input, history].concat();
    history.copy_from_slice(&recent[..history.len()]);
    let tapped: Vec<f64> = recent.chunks(input.len()).step_by(stride).take(taps).flatten().copied().collect();
    // Each product, with the position of its last factor.
    let (mut products, mut features) = (vec![(1.0, 0)], Vec::new());
    for _ in 0..degree {
        let longer = |&(product, last): &(f64, usize)| {
            (last..).zip(&tapped[last..]).map(move |(at, x)| (product * x, at))
        };
        products = products.iter().flat_map(longer).collect();
        features.extend(products.iter().map(|product| product.0));
    }
    features
}

/// One step of a pipeline, written from docs/reference/model-files.md alone. `states` is laid out like `rest`.
fn documented_features(pipeline: &Value, mut states: &mut [f64], input: &[f64]) -> Vec<f64> {
    let (offset, scale) = (numbers(&pipeline["scaling"]["offset"]), numbers(&pipeline["scaling"]["scale"]));
    let scaled: Vec<f64> = (0..input.len()).map(|at| (input[at] - offset[at]) / scale[at]).collect();
    let (mut values, mut features) = (Vec::new(), Vec::new());
    for placed in pipeline["blocks"].as_array().unwrap() {
        let (block, source) = (&placed["block"], &placed["source"]);
        let edge = |key: &str| real(&source[key]) as usize;
        let input = if source.is_null() { &scaled } else { &values[edge("start")..edge("end")] };
        let own = if let Some(reservoir) = block.get("reservoir") {
            let nodes = states.split_off_mut(..numbers(&reservoir["bias"]).len()).unwrap();
            documented_reservoir(reservoir, nodes, input)
        } else {
            let delays = ["taps", "stride", "degree"].map(|key| real(&block["delays"][key]) as usize);
            let history =
                states.split_off_mut(..delays[0].saturating_sub(1) * delays[1] * input.len()).unwrap();
            documented_delays(delays, history, input)
        };
        let power = |at: usize| if at < real(&placed["squared"]) as usize { 2 } else { 1 };
        features
            .extend(own.iter().enumerate().map(|(at, value)| real(&placed["gain"]) * value.powi(power(at))));
        values.extend(own);
    }
    features
}

#[test]
fn a_file_opens_as_editors_and_jq_leave_it_whatever_its_recipe_holds() {
    let model = Esn::spec(5).seed(u64::MAX).fit_forecaster(&waves(100)).unwrap();
    let mut bytes = Vec::new();
    NamedModel::new(model.clone(), Names::new(["a", "b"], ["a", "b"])).write(&mut bytes).unwrap();
    let text = String::from_utf8(bytes).unwrap();
    let variants: [Vec<u8>; 4] = [
        format!("\u{feff}{text}").into(),
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        text.replace(&u64::MAX.to_string(), "18446744073709552000").into(),
        text.replace("\"layers\":", "\"noise\":-1,\"from_the_future\":").into(),
    ];
    for bytes in variants {
        assert_ne!(bytes, text.as_bytes());
        let NamedModel { model: Model::Forecaster(loaded), names } = NamedModel::read(&bytes[..]).unwrap()
        else {
            panic!()
        };
        assert_eq!(loaded.forecast(&waves(100), 5).unwrap(), model.forecast(&waves(100), 5).unwrap());
        assert_eq!((loaded.spec().readout, names.inputs.len()), (model.spec().readout, 2));
    }
}

#[test]
fn the_documented_format_resimulates_a_forecast() {
    let (file, series) = (tempfile::tempdir().unwrap(), waves(200));
    for spec in recipes() {
        let (model, path) =
            (spec.penalty(1e-3).fit_forecaster(&series).unwrap(), file.path().join("model.json"));
        model.save(&path).unwrap();
        let saved = &read(&path)["model"];
        let mut memory = numbers(&saved["pipeline"]["rest"]);
        let mut step = |value: &[f64]| {
            let features = documented_features(&saved["pipeline"], &mut memory, value);
            affine(&saved["readout"]["weights"], &saved["readout"]["intercept"], &features)
        };
        let mut next = Vec::new();
        series.column_iter().for_each(|value| next = step(value.as_slice()));
        for expected in model.forecast(&series, 10).unwrap().column_iter() {
            assert!(next.iter().zip(&expected).all(|(found, expected)| (found - expected).abs() < 1e-8));
            next = step(&next);
        }
    }
}
