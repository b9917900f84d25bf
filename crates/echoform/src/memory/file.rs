//! The file of a memory. `file/kinds.md` has the format.

use std::collections::BTreeMap;

use echoform_conceptor::Library;
use serde::{Deserialize, Serialize};

use super::history::HistoryFile;
use super::loading::check_loadable;
use super::precision::convert_slice;
use super::{Memory, Recall};
use crate::error::check_size;
use crate::esn::Scaling;
use crate::file::{MatrixFile, ReadoutFile, ReservoirFile, Stored, save_and_load};
use crate::{Error, Real, Result};

/// `L` is a library or a reference to one.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct MemoryFile<L> {
    reservoir: ReservoirFile,
    input_centre: Vec<f64>,
    input_radius: Vec<f64>,
    recurrent: MatrixFile,
    readout: ReadoutFile,
    library: L,
    last_states: BTreeMap<String, Vec<f64>>,
    recall: Vec<RecallFile>,
    history: HistoryFile,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct RecallFile {
    name: String,
    aperture: f64,
    /// `None` for infinity, which JSON lacks.
    error: Option<f64>,
}

impl RecallFile {
    pub fn new(Recall { name, aperture, error }: &Recall) -> Self {
        Self { name: name.clone(), aperture: *aperture, error: error.is_finite().then_some(*error) }
    }

    pub fn restore(self) -> Recall {
        Recall { name: self.name, aperture: self.aperture, error: self.error.unwrap_or(f64::INFINITY) }
    }
}

fn convert_states<A: Real, B: Real>(states: &BTreeMap<String, Vec<A>>) -> BTreeMap<String, Vec<B>> {
    states.iter().map(|(name, state)| (name.clone(), convert_slice(state))).collect()
}

impl<T: Real> Stored for Memory<T> {
    const KIND: &'static str = "memory";
    const PRECISION: &'static str = T::NAME;
    type File = MemoryFile<Library<T>>;

    fn to_file(&self) -> Result<impl Serialize> {
        self.validate()?;
        Ok(MemoryFile {
            reservoir: ReservoirFile::new(&self.reservoir),
            input_centre: self.scaling.offset().to_vec(),
            input_radius: self.scaling.scale().to_vec(),
            recurrent: MatrixFile::new(&self.recurrent),
            readout: ReadoutFile::new(&self.readout),
            library: &self.library,
            last_states: convert_states(&self.starts),
            recall: self.recall.iter().map(RecallFile::new).collect(),
            history: HistoryFile::new(&self.history),
        })
    }

    fn from_file(contents: Self::File) -> Result<Self> {
        let reservoir = contents.reservoir.restore()?;
        check_size("the length of input_centre", reservoir.inputs(), contents.input_centre.len())?;
        let memory = Self {
            scaling: Scaling::new(contents.input_centre, contents.input_radius)?,
            history: contents.history.restore(reservoir.nodes(), reservoir.inputs())?,
            reservoir,
            recurrent: contents.recurrent.restore()?,
            readout: contents.readout.restore()?,
            library: contents.library,
            starts: convert_states(&contents.last_states),
            recall: contents.recall.into_iter().map(RecallFile::restore).collect(),
        };
        memory.validate().map(|()| memory)
    }
}

impl<T: Real> Memory<T> {
    save_and_load!();

    /// Checks that the parts fit together.
    fn validate(&self) -> Result<()> {
        check_loadable(&self.reservoir)?;
        let nodes = self.nodes();
        check_size("the recurrent matrix's row count", nodes, self.recurrent.nrows())?;
        check_size("the recurrent matrix's column count", nodes, self.recurrent.ncols())?;
        check_size("the readout's column count", nodes, self.readout.features())?;
        if !self.history.readout_is_trained {
            check_size("the readout's row count", self.reservoir.inputs(), self.readout.outputs())?;
        }
        for (_, conceptor, _) in self.library.iter() {
            check_size("a conceptor's size", nodes, conceptor.size())?;
        }
        for state in self.starts.values() {
            self.reservoir.state().set(state)?;
        }
        let complete = self.history.loaded.iter().all(|loaded| self.starts.contains_key(&loaded.name));
        if complete { Ok(()) } else { Err(Error::Unsupported("last_states lacks a loaded pattern")) }
    }
}
