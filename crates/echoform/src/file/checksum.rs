use serde_json::Value;

/// A CRC-32 of the content rather than of the text, so that reformatting the JSON does no harm.
/// From version 2 on it leaves out the records, on which no prediction depends.
pub(super) fn checksum(model: &Value, version: u32) -> u32 {
    fn feed(value: &Value, skipped: &[&str], hasher: &mut crc32fast::Hasher) {
        match value {
            Value::Null => {}
            Value::Bool(flag) => hasher.update(&[u8::from(*flag)]),
            // Adding 0 turns −0 into 0, as some formatters do.
            Value::Number(number) => {
                hasher.update(&(number.as_f64().unwrap_or_default() + 0.0).to_le_bytes())
            }
            Value::String(text) => hasher.update(text.as_bytes()),
            Value::Array(items) => items.iter().for_each(|item| feed(item, skipped, hasher)),
            Value::Object(fields) => {
                // Another crate may switch serde_json to insertion order.
                let kept = fields.iter().filter(|(key, _)| !skipped.contains(&key.as_str()));
                for (key, field) in kept.collect::<std::collections::BTreeMap<_, _>>() {
                    hasher.update(key.as_bytes());
                    feed(field, skipped, hasher);
                }
            }
        }
    }
    let mut hasher = crc32fast::Hasher::new();
    feed(model, if version == 1 { &[] } else { &["recipe", "report"] }, &mut hasher);
    hasher.finalize()
}
