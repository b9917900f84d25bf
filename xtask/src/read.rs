//! Reading files, with errors that name them.

use std::path::Path;

use anyhow::{Context, Result};
use echoform_data::Labelled;
use serde::de::DeserializeOwned;

pub fn parsed<T>(path: &Path, parse: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
    let read = || parse(&std::fs::read(path)?);
    read().with_context(|| format!("cannot read {}", path.display()))
}

pub fn json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    parsed(path, |bytes| Ok(serde_json::from_slice(bytes)?))
}

pub fn csv<R: DeserializeOwned>(path: &Path) -> Result<Vec<R>> {
    parsed(path, |bytes| Ok(csv::Reader::from_reader(bytes).deserialize().collect::<Result<_, _>>()?))
}

/// The training and the test set of a problem of the UEA/UCR archive.
pub fn archive(folder: &Path, problem: &str) -> Result<[Labelled; 2]> {
    let read = |part: &str| Labelled::read_ts(folder.join(format!("{problem}_{part}.ts")));
    let train = read("TRAIN")?;
    let test = read("TEST")?.with_classes(&train.classes)?;
    Ok([train, test])
}
