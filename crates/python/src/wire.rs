//! What travels between machines, as CBOR, which unlike JSON holds every `f64`.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Failure, Result};

pub fn pack(value: &impl Serialize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    ciborium::into_writer(value, &mut bytes).map_err(|error| Failure::Value(error.to_string()))?;
    Ok(bytes)
}

pub fn unpack<T: DeserializeOwned>(what: &str, bytes: &[u8]) -> Result<T> {
    let damaged = |_| Failure::Value(format!("the {what} is damaged, or from another version of echoform"));
    ciborium::from_reader(bytes).map_err(damaged)
}
