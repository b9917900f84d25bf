//! The file of a feature memory. `file/kinds.md` has the format.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{FeatureMemory, Pattern};
use crate::error::{check_size, require};
use crate::file::{MatrixFile, ReadoutFile, Stored, save_and_load};
use crate::memory::file::RecallFile;
use crate::{Error, Result, conceptor};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct FeatureFile {
    expansion: MatrixFile,
    recurrent: MatrixFile,
    bias: Vec<f64>,
    readout: ReadoutFile,
    patterns: Vec<PatternFile>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct PatternFile {
    recall: RecallFile,
    conceptor: Vec<f64>,
    last_state: Vec<f64>,
}

impl Stored for FeatureMemory {
    const KIND: &'static str = "feature_memory";
    type File = FeatureFile;

    fn to_file(&self) -> Result<impl Serialize> {
        let file =
            |(Pattern { conceptor, last_state }, recall)| PatternFile { recall, conceptor, last_state };
        let patterns = self.patterns.iter().cloned().zip(self.recall.iter().map(RecallFile::new)).map(file);
        Ok(FeatureFile {
            expansion: MatrixFile::new(&self.expansion),
            recurrent: MatrixFile::new(&self.recurrent),
            bias: self.bias.clone(),
            readout: ReadoutFile::new(&self.readout),
            patterns: patterns.collect(),
        })
    }

    fn from_file(contents: Self::File) -> Result<Self> {
        let restore = |PatternFile { recall, conceptor, last_state }| {
            (Pattern { conceptor, last_state }, recall.restore())
        };
        let (patterns, recall) = contents.patterns.into_iter().map(restore).unzip();
        let memory = Self {
            expansion: contents.expansion.restore()?,
            recurrent: contents.recurrent.restore()?,
            bias: contents.bias,
            readout: contents.readout.restore()?,
            patterns,
            recall,
        };
        memory.validate().map(|()| memory)
    }
}

impl FeatureMemory {
    save_and_load!();

    /// Checks that the parts fit together.
    fn validate(&self) -> Result<()> {
        if self.expansion.is_empty() || self.patterns.is_empty() {
            return Err(Error::Empty("the expansion and the patterns"));
        }
        require(self.nodes() <= 2000, "nodes", self.nodes() as f64, "from 1 to 2,000")?;
        check_size("the recurrent matrix's row count", self.nodes(), self.recurrent.nrows())?;
        check_size("the recurrent matrix's column count", self.features(), self.recurrent.ncols())?;
        check_size("the bias's length", self.nodes(), self.bias.len())?;
        check_size("the readout's column count", self.nodes(), self.readout.features())?;
        let mut names = BTreeSet::new();
        for (pattern, recall) in self.patterns.iter().zip(&self.recall) {
            self.check_weights(&pattern.conceptor)?;
            check_size("the length of last_state", self.nodes(), pattern.last_state.len())?;
            if !names.insert(&recall.name) {
                return Err(conceptor::Error::DuplicateName(recall.name.clone()).into());
            }
        }
        Ok(())
    }
}
