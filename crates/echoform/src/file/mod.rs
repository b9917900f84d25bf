//! Model files: versioned JSON that holds the weights themselves. `docs/model-files.md` has the format.

mod atomic;
mod checksum;
mod names;
mod parts;

use std::path::Path;

pub use atomic::write_atomically;
pub use names::Names;
pub(crate) use parts::{MatrixFile, ReadoutFile, ReservoirFile};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::checksum::checksum;
use crate::{Error, Real, Result};

const FORMAT: &str = "echoform";
const VERSION: u32 = 1;

/// What a model file says of itself.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Header {
    format: String,
    /// The version of the format.
    pub version: u32,
    /// The type of model.
    #[serde(default)]
    pub kind: String,
    /// `"f32"` or `"f64"`.
    #[serde(default)]
    pub precision: String,
    /// The names of the channels, if the model was [saved with them](Names::save_with).
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub names: Option<Names>,
}

#[derive(Serialize, Deserialize)]
struct Envelope {
    #[serde(flatten)]
    header: Header,
    #[serde(default)]
    checksum: Option<u32>,
    #[serde(default)]
    model: Value,
}

/// Reads a model file's header, to learn which type can load it.
///
/// # Errors
/// If the file cannot be read, is no model file, or has a newer format.
pub fn header(path: impl AsRef<Path>) -> Result<Header> {
    Ok(read(path.as_ref())?.header)
}

/// Saves `model`, the file struct of a model of this `kind` and precision `T`.
pub(crate) fn save<T: Real>(path: &Path, kind: &str, model: &impl Serialize) -> Result<()> {
    let header = Header {
        format: FORMAT.into(),
        version: VERSION,
        kind: kind.into(),
        precision: T::NAME.into(),
        names: None,
    };
    write(path, header, serde_json::to_value(model).map_err(unwritable(path))?)
}

fn write(path: &Path, header: Header, model: Value) -> Result<()> {
    let envelope = Envelope { header, checksum: Some(checksum(&model)), model };
    write_atomically(path, &serde_json::to_vec(&envelope).map_err(unwritable(path))?)
}

fn unwritable(path: &Path) -> impl Fn(serde_json::Error) -> Error {
    |cause| Error::Io { action: "write", path: path.into(), cause: cause.into() }
}

/// Loads the file struct of a model of this `kind` and precision `T`, and has `validate` turn it into the model.
pub(crate) fn load<T: Real, F: DeserializeOwned, M>(
    path: &Path,
    kind: &str,
    validate: impl FnOnce(F) -> Result<M>,
) -> Result<M> {
    let Envelope { header, checksum: stored, model } = read(path)?;
    if (header.kind.as_str(), header.precision.as_str()) != (kind, T::NAME) {
        let (found, precision, wanted) = (header.kind, header.precision, T::NAME);
        return Err(refusal(
            path,
            format!("it holds a {found:?} model in {precision}, not a {kind:?} model in {wanted}"),
        ));
    }
    let edited = stored.is_some_and(|stored| stored != checksum(&model));
    let parsed = serde_json::from_value(model).map_err(|cause| refusal(path, cause))?;
    let model = validate(parsed).map_err(|cause| refusal(path, cause))?;
    if edited {
        return Err(refusal(
            path,
            "it was changed after it was saved; if on purpose, remove its \"checksum\"",
        ));
    }
    Ok(model)
}

fn read(path: &Path) -> Result<Envelope> {
    let bytes =
        std::fs::read(path).map_err(|cause| Error::Io { action: "read", path: path.into(), cause })?;
    let envelope: Envelope = serde_json::from_slice(&bytes).map_err(|cause| {
        let fault = if cause.is_eof() { "it is truncated" } else { "it is not an echoform model file" };
        refusal(path, format!("{fault} ({cause})"))
    })?;
    match &envelope.header {
        Header { format, .. } if format != FORMAT => Err(refusal(path, "it is not an echoform model file")),
        Header { version: VERSION, .. } => Ok(envelope),
        Header { version, .. } => Err(refusal(
            path,
            format!(
                "its format version is {version}, but this echoform reads version {VERSION}; a newer one may open it"
            ),
        )),
    }
}

fn refusal(path: &Path, reason: impl ToString) -> Error {
    Error::File { path: path.into(), reason: reason.to_string() }
}
