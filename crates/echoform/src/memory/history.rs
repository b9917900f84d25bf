//! What a memory keeps so that it can take further patterns. None of it is a pattern's data.

use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

use super::regression::{Sums, check_regressions};
use crate::Result;
use crate::error::{check_size, require};
use crate::file::MatrixFile;

/// The length of a [`Reference`], which files fix.
pub(super) const REFERENCE_STEPS: usize = 700;

#[derive(Debug, Clone, PartialEq)]
pub(super) struct History {
    pub washout: usize,
    /// Of the recurrent weights, then of the readout.
    pub penalties: [f64; 2],
    pub rescale: bool,
    pub readout_is_trained: bool,
    /// Over all loaded patterns.
    pub sums: Sums,
    pub loaded: Vec<Loaded>,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Loaded {
    pub name: String,
    /// It drove the reservoir multiplied by this.
    pub gain: f64,
    /// Taken before the weights first change under the pattern.
    pub reference: Option<Reference>,
}

/// A free run of the memory's own, against which later ones are judged, so that small changes cannot add up unseen.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Reference {
    /// Scaled, and with the washout.
    pub outputs: DMatrix<f64>,
    /// The recall error of that run.
    pub error: f64,
    /// How far the same run is from `outputs` later on: near 0 unless it is chaotic.
    pub spread: f64,
}

impl History {
    /// The distinct gains that the patterns drove with, and 1.
    pub fn gains(&self) -> Vec<f64> {
        let mut gains = Vec::from_iter(self.loaded.iter().map(|loaded| loaded.gain).chain([1.0]));
        gains.sort_by(f64::total_cmp);
        gains.dedup();
        gains
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct HistoryFile {
    washout: usize,
    penalties: [f64; 2],
    rescale: bool,
    readout_is_trained: bool,
    earlier_sums: MatrixFile,
    current_sums: MatrixFile,
    loaded: Vec<LoadedFile>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct LoadedFile {
    name: String,
    gain: f64,
    reference: Option<ReferenceFile>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct ReferenceFile {
    outputs: MatrixFile,
    error: f64,
    spread: f64,
}

impl HistoryFile {
    pub fn new(history: &History) -> Self {
        let &History { washout, penalties, rescale, readout_is_trained, .. } = history;
        let reference = |&Reference { ref outputs, error, spread }| ReferenceFile {
            outputs: MatrixFile::new(outputs),
            error,
            spread,
        };
        let loaded = history.loaded.iter().map(|one| LoadedFile {
            name: one.name.clone(),
            gain: one.gain,
            reference: one.reference.as_ref().map(reference),
        });
        Self {
            washout,
            penalties,
            rescale,
            readout_is_trained,
            earlier_sums: MatrixFile::new(&history.sums.earlier),
            current_sums: MatrixFile::new(&history.sums.current),
            loaded: loaded.collect(),
        }
    }

    pub fn restore(self, nodes: usize, channels: usize) -> Result<History> {
        let Self { washout, penalties, rescale, readout_is_trained, .. } = self;
        check_regressions(washout, penalties)?;
        let sums = Sums { earlier: self.earlier_sums.restore()?, current: self.current_sums.restore()? };
        for side in [&sums.earlier, &sums.current].into_iter().flat_map(|sum| [sum.nrows(), sum.ncols()]) {
            check_size("the size of the sums", nodes + channels, side)?;
        }
        let reference = |ReferenceFile { outputs, error, spread }| -> Result<_> {
            let outputs: DMatrix<f64> = outputs.restore()?;
            check_size("a reference's row count", channels, outputs.nrows())?;
            check_size("a reference's length", REFERENCE_STEPS, outputs.ncols())?;
            require(error.min(spread) >= 0.0, "a reference's error", error.min(spread), "at least 0")?;
            Ok(Reference { outputs, error, spread })
        };
        let loaded = self.loaded.into_iter().map(|LoadedFile { name, gain, reference: file }| {
            require((0.1..=10.0).contains(&gain), "a pattern's gain", gain, "from 0.1 to 10")?;
            Ok(Loaded { name, gain, reference: file.map(reference).transpose()? })
        });
        let loaded = loaded.collect::<Result<_>>()?;
        Ok(History { washout, penalties, rescale, readout_is_trained, sums, loaded })
    }
}
