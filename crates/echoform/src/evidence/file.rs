//! The files of the conceptor classifiers. `file/kinds.md` has the format.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Encoder, Encoding, SequenceClassifier, VectorClassifier};
use crate::Result;
use crate::error::check_size;
use crate::esn::Scaling;
use crate::file::{self, ReservoirFile, Stored, save_and_load};

/// `V` is a vector classifier or a reference to one.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SequenceFile<V> {
    encoding: Encoding,
    input_offset: Vec<f64>,
    input_scale: Vec<f64>,
    reservoir: ReservoirFile,
    start: Vec<f64>,
    vectors: V,
}

impl Stored for SequenceClassifier {
    const KIND: &'static str = "sequence_classifier";
    type File = SequenceFile<VectorClassifier>;

    fn to_file(&self) -> Result<impl Serialize> {
        let Encoder { encoding, pipeline } = &self.encoder;
        Ok(SequenceFile {
            encoding: *encoding,
            input_offset: pipeline.scaling().offset().to_vec(),
            input_scale: pipeline.scaling().scale().to_vec(),
            reservoir: ReservoirFile::new(&pipeline.reservoirs()[0]),
            start: pipeline.rest.clone(),
            vectors: &self.vectors,
        })
    }

    fn from_file(contents: Self::File) -> Result<Self> {
        let SequenceFile { encoding, input_offset, input_scale, reservoir, start, vectors } = contents;
        encoding.validate()?;
        let scaling = Scaling::new(input_offset, input_scale)?;
        let encoder = Encoder::new(encoding, scaling, reservoir.restore()?, start)?;
        let features = encoding.parts * encoder.pipeline.features();
        check_size("the classifier's number of features", features, vectors.features())?;
        Ok(Self { encoder, vectors })
    }
}

impl SequenceClassifier {
    save_and_load!();
}

/// Model files for a [`VectorClassifier`], whose own crate does no input or output.
pub trait VectorFile: Sized {
    /// Writes the model to a JSON file, atomically.
    ///
    /// # Errors
    /// If the file cannot be written.
    fn save(&self, path: impl AsRef<Path>) -> Result<()>;

    /// Reads a model. It behaves exactly as the saved one did, and can take further classes.
    ///
    /// # Errors
    /// If the file cannot be read, is damaged, or holds another kind of model.
    fn load(path: impl AsRef<Path>) -> Result<Self>;
}

impl Stored for VectorClassifier {
    const KIND: &'static str = "vector_classifier";
    type File = Self;

    fn to_file(&self) -> Result<impl Serialize> {
        Ok(self)
    }

    fn from_file(model: Self) -> Result<Self> {
        Ok(model)
    }
}

impl VectorFile for VectorClassifier {
    fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        file::save(path.as_ref(), self)
    }

    fn load(path: impl AsRef<Path>) -> Result<Self> {
        file::load(path.as_ref())
    }
}
