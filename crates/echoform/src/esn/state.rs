use super::memory::Memory;
use super::{Esn, check_series, series_of};
use crate::error::check_size;
use crate::{Error, Result};

/// Where a run of a model stands, with the room that a step needs. The model's `state` method makes one.
#[derive(Debug, Clone)]
pub struct EsnState {
    pub(super) memory: Memory,
    pub(super) output: Vec<f64>,
    /// The largest scaled size of each output in the data seen, by which divergence is judged.
    pub(super) reach: Vec<f64>,
    /// How many true values a forecaster has taken in.
    pub(super) observed: usize,
    pub(super) input: Vec<f64>,
    pub(super) features: Vec<f64>,
    backup: Vec<f64>,
}

impl EsnState {
    pub(super) fn new(esn: &Esn, output: Vec<f64>, reach: Vec<f64>) -> Self {
        let (input, features) = (vec![0.0; esn.inputs()], vec![0.0; esn.features()]);
        let mut state = Self {
            memory: Memory::new(esn),
            output,
            reach,
            observed: 0,
            input,
            features,
            backup: Vec::new(),
        };
        // A clone keeps the length of a vector, but not its capacity.
        state.backup = state.values();
        state
    }

    /// The latest output. For a forecaster that is its prediction of the next value.
    pub fn output(&self) -> &[f64] {
        &self.output
    }

    /// The memory, the output and the reach.
    pub(super) fn values(&self) -> Vec<f64> {
        let mut values = Vec::new();
        self.store(&mut values);
        values
    }

    #[inline]
    fn store(&self, values: &mut Vec<f64>) {
        values.clear();
        self.memory.store(values);
        values.extend(self.output.iter().chain(&self.reach));
    }

    /// Takes on [`values`](Self::values).
    pub(super) fn restore(&mut self, values: &[f64]) -> Result<()> {
        check_size("the state's length", self.values().len(), values.len())?;
        check_series("the state", values.len(), series_of(values, values.len(), 1), 0)?;
        let (output, reach) = self.memory.restore(values)?.split_at(self.output.len());
        self.output.copy_from_slice(output);
        self.reach.copy_from_slice(reach);
        Ok(())
    }

    /// Checks that this is the state of a model with this pipeline, outputs and reaches.
    #[inline]
    pub(super) fn check(&self, esn: &Esn, outputs: usize, reaches: usize) -> Result<()> {
        let sizes = [self.input.len(), self.features.len(), self.output.len(), self.reach.len()];
        let fits = self.memory.fits(esn) && sizes == [esn.inputs(), esn.features(), outputs, reaches];
        if fits { Ok(()) } else { Err(Error::Unsupported("the state belongs to another model")) }
    }

    /// Makes a change, and undoes it if it fails.
    #[inline]
    pub(super) fn attempt<R>(&mut self, change: impl FnOnce(&mut Self) -> Result<R>) -> Result<R> {
        let mut backup = std::mem::take(&mut self.backup);
        self.store(&mut backup);
        let outcome = change(self).or_else(|error| self.restore(&backup).and(Err(error)));
        self.backup = backup;
        outcome
    }
}

impl PartialEq for EsnState {
    fn eq(&self, other: &Self) -> bool {
        self.values() == other.values()
    }
}
