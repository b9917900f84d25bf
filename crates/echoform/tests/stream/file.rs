use std::fs;

use echoform::stream::StreamClassifier;
use serde_json::{Value, json};

use crate::{spec, stream};

#[test]
fn a_file_loads_whole_or_is_refused_with_the_cause() {
    let folder = tempfile::tempdir().unwrap();
    let (path, classifier) = (folder.path().join("model.json"), spec(9).fit(&stream(50, 1)).unwrap());
    classifier.save(&path).unwrap();
    assert!(StreamClassifier::<f32>::load(&path).unwrap_err().to_string().contains("in f64"));

    let text = fs::read_to_string(&path).unwrap();
    let load = |text: &str| fs::write(&path, text).map(|()| StreamClassifier::<f64>::load(&path)).unwrap();
    let edited = |pointer: &str, value: Value| {
        let mut file: Value = serde_json::from_str(&text).unwrap();
        *file.pointer_mut(pointer).unwrap() = value;
        serde_json::to_string_pretty(&file).unwrap().replace('\n', "\r\n")
    };
    assert_eq!(load(&text).unwrap(), classifier);
    assert_eq!(load(&edited("/version", json!(1))).unwrap(), classifier);
    assert_eq!(load(&edited("/checksum", Value::Null)).unwrap(), classifier);
    let faults = [
        (text[..text.len() / 2].to_owned(), "truncated"),
        ("[1, 2]".to_owned(), "not an echoform model file"),
        (edited("/version", json!(3)), "format version is 3"),
        (edited("/kind", json!("forecaster")), "\"forecaster\""),
        (edited("/model/reservoir/bias/0", json!(0.5)), "changed after it was saved"),
        (edited("/model/reservoir/leak", json!(2.5)), "leak is 2.5"),
        (edited("/model/reservoir/recurrent/0/1", json!(9)), "outside a 9×9 matrix"),
        (edited("/model/readout/weights/rows", json!(u64::MAX)), "a matrix's size"),
        (edited("/model/saved_states", json!(3)), "saved_states is 3"),
    ];
    for (text, cause) in faults {
        let message = load(&text).unwrap_err().to_string();
        assert!(message.contains(cause) && message.contains("model.json"), "{message}");
    }
}
