//! The record of a free run.

use std::sync::Arc;

use echoform_linalg::dense::product;
use echoform_linalg::first_non_finite;
use echoform_readout::Readout;
use nalgebra::{DMatrix, DMatrixView};

use super::convert;
use crate::error::require;
use crate::{Error, Real, Result};

/// What a free run gives, with one column per step.
#[derive(Debug, Clone, PartialEq)]
pub struct Generated<T: Real = f64> {
    /// The outputs `y`.
    pub outputs: DMatrix<T>,
    coordinates: DMatrix<T>,
    /// The states are `axes·coordinates`, or the coordinates themselves.
    axes: Option<Arc<DMatrix<f64>>>,
}

impl<T: Real> Generated<T> {
    /// The filtered states `x`. A run needs only their coordinates, so each call forms them anew.
    ///
    /// # Errors
    /// If a huge filter makes them overflow.
    pub fn states(&self) -> Result<DMatrix<T>> {
        self.states_of(self.coordinates.as_view())
    }

    /// The filtered state at one of the steps.
    pub(super) fn state(&self, step: usize) -> Result<DMatrix<T>> {
        self.states_of(self.coordinates.columns(step, 1))
    }

    fn states_of(&self, coordinates: DMatrixView<T>) -> Result<DMatrix<T>> {
        let coordinates = coordinates.into_owned();
        let Some(axes) = &self.axes else { return Ok(coordinates) };
        let states = convert(&product(&**axes, &convert(&coordinates))?);
        first_non_finite(states.as_view()).map_or(Ok(states), |(_, step)| Err(Error::Unbounded { step }))
    }

    pub(super) fn check_fits(nodes: usize, outputs: usize, steps: usize) -> Result<()> {
        require(steps >= 1, "steps", 0.0, "at least 1")?;
        let values = steps as f64 * (nodes + outputs) as f64;
        require(
            values <= 1e9,
            "(nodes + outputs) × steps",
            values,
            "at most 1e9 in one call; use a generator",
        )
    }

    /// `readout` acts on the coordinates, which end at this step of the run.
    pub(super) fn new(
        readout: &Readout,
        coordinates: Vec<T>,
        axes: Option<Arc<DMatrix<f64>>>,
        step: usize,
    ) -> Result<Self> {
        let coordinates =
            DMatrix::from_vec(readout.features(), coordinates.len() / readout.features(), coordinates);
        let outputs = readout.apply(&coordinates).map_err(|_| Error::Unbounded { step })?;
        Ok(Self { outputs, coordinates, axes })
    }
}
