//! A memory's free runs.

use echoform_linalg::first_non_finite;
use nalgebra::{DMatrix, DMatrixView};

use super::precision::convert_view;
use super::refit::Refit;
use super::steering::Steering;
use super::{Control, Filter, Generated, Generator, Memory, Rollout, Start};
use crate::error::check_size;
use crate::{Real, Result, conceptor};

/// A filter is refitted to this many steps of the intact run.
const INTACT_STEPS: usize = 1000;

impl<T: Real> Memory<T> {
    /// Runs with no input under `filter`: a name, [`Filter::Active`], a conceptor or any matrix.
    ///
    /// # Errors
    /// If a name is unknown or no conceptor is active; the matrix or the start has the wrong size or is not
    /// finite; there are no steps, or more than 1e9 values to record; the silenced nodes or the control are out of
    /// range; or the run diverges.
    pub fn generate<'a>(&self, filter: impl Into<Filter<'a, T>>, rollout: Rollout) -> Result<Generated<T>> {
        rollout.validate_controlled(self.nodes(), self.readout.outputs())?;
        let (name, filter) = self.resolve(filter.into())?;
        let (start, filter) = (self.start_state(&rollout.start, name, filter)?, convert_view(filter));
        let (filters, weights) = (vec![(name, &filter)], &DMatrix::from_element(1, 1, 1.0));
        let steering = Steering { memory: self, filters, weights, start, rollout: &rollout };
        let mut generator = match (rollout.control, rollout.silenced.is_empty()) {
            (Control::Auto | Control::Fixed, true) => Generator::new(self, &filter, &steering.start)?,
            (Control::Fixed, false) => return steering.fixed(0),
            (Control::Loop(settings), _) => return steering.looped(settings),
            (Control::Auto | Control::Refit, _) => {
                let intact = Generator::new(self, &filter, &steering.start)?.run(INTACT_STEPS)?.states()?;
                let (filter, start) =
                    Refit::new(self, &rollout.silenced)?.following(&steering.start, &intact)?;
                Generator::new(self, &filter, &start)?
            }
        };
        generator.skip(rollout.washout)?;
        generator.run(rollout.steps)
    }

    /// A free run to be taken piece by piece. It has had no washout.
    ///
    /// # Errors
    /// As [`generate`](Self::generate).
    pub fn generator<'a>(&self, filter: impl Into<Filter<'a, T>>, start: &Start) -> Result<Generator<T>> {
        let (name, matrix) = self.resolve(filter.into())?;
        Generator::new(self, &convert_view(matrix), &self.start_state(start, name, matrix)?)
    }

    /// The share `Σ‖z − x‖² / Σ‖z‖²` of the reservoir's energy that `filter` removes in a free run.
    ///
    /// # Errors
    /// As [`generate`](Self::generate), or if the run has no energy: its states are all 0.
    pub fn attenuation<'a>(&self, filter: impl Into<Filter<'a, T>>, rollout: Rollout) -> Result<f64> {
        rollout.validate(0)?;
        let mut generator = self.generator(filter, &rollout.start)?;
        generator.skip(rollout.washout)?;
        generator.attenuation(rollout.steps)
    }

    /// The filter's matrix, and its name if it is the library's.
    fn resolve<'a>(&'a self, filter: Filter<'a, T>) -> Result<(Option<&'a str>, DMatrixView<'a, T>)> {
        Ok(match filter {
            Filter::Active => (self.library.active_name(), self.library.active()?.matrix().as_view()),
            Filter::Named(name) => (Some(name), self.library.require(name)?.matrix().as_view()),
            Filter::Matrix(matrix) => (None, matrix),
        })
    }

    /// Checks `filter`, which may be the conceptor of the pattern `name`, and gives `x(0)` for a run under it.
    pub(super) fn start_state(
        &self,
        start: &Start,
        name: Option<&str>,
        filter: DMatrixView<T>,
    ) -> Result<Vec<T>> {
        check_size("the conceptor's row count", self.nodes(), filter.nrows())?;
        check_size("the conceptor's column count", self.nodes(), filter.ncols())?;
        if let Some((row, column)) = first_non_finite(filter) {
            return Err(conceptor::Error::NonFinite { what: "the conceptor", row, column }.into());
        }
        let stored =
            || name.and_then(|name| self.last_state(name)).unwrap_or_else(|| self.least_changed(filter));
        start.values(self.nodes(), stored, |name| self.last_state(name))
    }

    fn least_changed(&self, filter: DMatrixView<T>) -> &[T] {
        let scored = self.starts.values().map(|values| {
            let state = DMatrixView::from_slice(values, values.len(), 1);
            ((filter * state - state).norm().widen() / state.norm().widen().max(f64::MIN_POSITIVE), values)
        });
        scored.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(&[], |(_, values)| values)
    }
}
