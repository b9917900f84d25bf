use serde_json::Value;

/// A CRC-32 of the content rather than of the text, so that reformatting the JSON does no harm.
pub(super) fn checksum(model: &Value) -> u32 {
    fn feed(value: &Value, hasher: &mut crc32fast::Hasher) {
        match value {
            Value::Null => {}
            Value::Bool(flag) => hasher.update(&[u8::from(*flag)]),
            // Adding 0 turns −0 into 0, as some formatters do.
            Value::Number(number) => {
                hasher.update(&(number.as_f64().unwrap_or_default() + 0.0).to_le_bytes())
            }
            Value::String(text) => hasher.update(text.as_bytes()),
            Value::Array(items) => items.iter().for_each(|item| feed(item, hasher)),
            Value::Object(fields) => {
                // Another crate may switch serde_json to insertion order.
                for (key, field) in fields.iter().collect::<std::collections::BTreeMap<_, _>>() {
                    hasher.update(key.as_bytes());
                    feed(field, hasher);
                }
            }
        }
    }
    let mut hasher = crc32fast::Hasher::new();
    feed(model, &mut hasher);
    hasher.finalize()
}
