//! Rewrites the model of an older file in today's format.

use echoform_linalg::share_of;
use serde_json::{Value, json};

/// A pipeline of version 1 is a chain of reservoirs and one block of delays. Whatever is malformed stays so, for
/// the usual checks to name.
pub(super) fn from_version_1(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(from_version_1),
        Value::Object(fields) => fields.values_mut().for_each(from_version_1),
        _ => {}
    }
    let Some(pipeline) = value.get_mut("pipeline").and_then(Value::as_object_mut) else { return };
    let [reservoirs, fraction, delays] =
        ["reservoirs", "squared_fraction", "delays"].map(|key| pipeline.remove(key));
    let (Some(Value::Array(reservoirs)), Some(fraction)) =
        (reservoirs, fraction.as_ref().and_then(Value::as_f64))
    else {
        return;
    };
    let (mut blocks, mut source, mut end) = (Vec::new(), Value::Null, 0);
    for reservoir in reservoirs {
        let nodes = reservoir["bias"].as_array().map_or(0, Vec::len);
        let squared = share_of(fraction, nodes);
        blocks.push(
            json!({ "block": { "reservoir": reservoir }, "source": source, "squared": squared, "gain": 1 }),
        );
        (source, end) = (json!({ "start": end, "end": end + nodes }), end + nodes);
    }
    blocks.push(json!({ "block": { "delays": delays }, "source": null, "squared": 0, "gain": 1 }));
    pipeline.insert("blocks".into(), blocks.into());
}
