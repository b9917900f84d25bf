use echoform::{Classifier, SequenceRegressor};

use crate::{in_turn, small, waves};

#[test]
fn a_saved_model_is_the_same_and_its_stream_goes_on_at_the_same_size() {
    let (labels, folder) = (in_turn(12, 3), tempfile::tempdir().unwrap());
    let (sequences, path) = (waves(&labels, 2, 0.2, 1), folder.path().join("model.json"));
    let regressor = small().fit_regressor(&sequences, &Vec::from_iter((0..12).map(f64::from))).unwrap();
    regressor.save(&path).unwrap();
    assert!(SequenceRegressor::load(&path).unwrap() == regressor);

    let model = small().fit_classifier(&sequences, &labels).unwrap();
    let (mut state, mut sizes) = (model.state(), Vec::new());
    for (step, input) in sequences[1].column_iter().enumerate() {
        if step % 15 == 0 {
            model.save_with_state(&path, &state).unwrap();
            let file: serde_json::Value = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
            sizes.push(file["model"]["state"]["sums"].as_array().unwrap().len());
            let loaded;
            (loaded, state) = Classifier::load_with_state(&path).unwrap();
            assert!(loaded == model);
        }
        assert!(model.step(&mut state, &[1e30, 0.0]).is_err());
        model.step(&mut state, input.as_slice()).unwrap();
    }
    assert_eq!(state.scores(), model.scores([&sequences[1]]).unwrap().as_slice());
    assert_eq!(sizes, [sizes[0]; 3]);
}

/// The expected values were computed in NumPy, from the files and their documented format.
#[test]
fn the_first_files_of_banks_give_what_they_gave() {
    let path = |name: &str| format!("{}/tests/fixtures/{name}.json", env!("CARGO_MANIFEST_DIR"));
    let wave = Vec::from_iter((0..10).map(|step| 2.0 + (f64::from(step) / 3.0).sin()));
    let chances = Classifier::load(path("bank_classifier")).unwrap().probabilities([&wave]).unwrap();
    let outputs = SequenceRegressor::load(path("sequence_regressor")).unwrap().predict_many([&wave]).unwrap();
    assert!(
        (chances[0] - 0.4951766727).abs() < 1e-9 && (outputs[0] - 2.7803166423).abs() < 1e-9,
        "{chances}{outputs}"
    );
}
