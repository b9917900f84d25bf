//! The names of a model's channels and classes, kept beside it in its file.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Envelope, read, write};
use crate::{Error, Result};

/// What a model's rows are called, so that data can be matched to them by name.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Names {
    /// One per input channel.
    pub inputs: Vec<String>,
    /// One per output channel, or per class.
    pub outputs: Vec<String>,
}

impl Names {
    /// These names for the inputs and for the outputs.
    pub fn new(
        inputs: impl IntoIterator<Item = impl Into<String>>,
        outputs: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        Self {
            inputs: inputs.into_iter().map(Into::into).collect(),
            outputs: outputs.into_iter().map(Into::into).collect(),
        }
    }

    /// Writes, in one step, the file that `save` writes, with these names in its [header](super::header).
    ///
    /// ```
    /// use echoform::file::{Names, header};
    ///
    /// let series = echoform::nalgebra::DMatrix::from_fn(1, 100, |_, step| (step as f64).sin());
    /// let model = echoform::Esn::spec(10).fit_forecaster(&series)?;
    /// let names = Names::new(["tide"], ["tide"]);
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let path = folder.path().join("tide.json");
    /// names.save_with(&path, |path| model.save(path))?;
    /// assert_eq!((header(&path)?.names, echoform::Forecaster::load(&path)?), (Some(names), model));
    /// # Ok::<(), echoform::Error>(())
    /// ```
    ///
    /// # Errors
    /// Those of `save`, or if the file cannot be written. Any old file is then left whole.
    pub fn save_with(&self, path: impl AsRef<Path>, save: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
        let path = path.as_ref();
        let folder = tempfile::tempdir_in(path.parent().unwrap_or(path)).map_err(|cause| Error::Io {
            action: "write",
            path: path.into(),
            cause,
        })?;
        let unnamed = folder.path().join("model.json");
        save(&unnamed)?;
        let Envelope { mut header, model, .. } = read(&unnamed)?;
        header.names = Some(self.clone());
        write(path, header, model)
    }
}
