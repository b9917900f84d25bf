//! A memory's free runs.

use echoform_linalg::first_non_finite;
use nalgebra::DMatrixView;

use super::generator::{cell, first_update};
use super::strips::{Factored, Strips};
use super::{Filter, Generated, Generator, Memory, Rollout, Start};
use crate::error::{check_size, require};
use crate::{Error, Real, Result, conceptor};

impl<T: Real> Memory<T> {
    /// Runs with no input under `filter`: a name, [`Filter::Active`], a conceptor or any matrix.
    ///
    /// # Errors
    /// If a name is unknown or no conceptor is active; the matrix or the start has the wrong size or is not
    /// finite; there are no steps, or more than 1e9 values to record; or the run diverges.
    pub fn generate<'a>(&self, filter: impl Into<Filter<'a, T>>, rollout: Rollout) -> Result<Generated<T>> {
        Generated::<T>::check_fits(self.nodes(), self.readout.outputs(), rollout.steps)?;
        self.settled(filter.into(), &rollout)?.run(rollout.steps)
    }

    /// A free run to be taken piece by piece. It has had no washout.
    ///
    /// # Errors
    /// As [`generate`](Self::generate).
    pub fn generator<'a>(&self, filter: impl Into<Filter<'a, T>>, start: &Start) -> Result<Generator<T>> {
        let (name, matrix) = match filter.into() {
            Filter::Active => (self.library.active_name(), self.library.active()?.matrix().as_view()),
            Filter::Named(name) => (Some(name), self.library.require(name)?.matrix().as_view()),
            Filter::Matrix(matrix) => (None, matrix),
        };
        self.check_filter(matrix)?;
        Generator::new(self, matrix, &self.start_state(start, name, matrix)?)
    }

    /// The share `Σ‖z − x‖² / Σ‖z‖²` of the reservoir's energy that `filter` removes in a free run.
    ///
    /// # Errors
    /// As [`generate`](Self::generate).
    pub fn attenuation<'a>(&self, filter: impl Into<Filter<'a, T>>, rollout: Rollout) -> Result<f64> {
        self.settled(filter.into(), &rollout)?.attenuation(rollout.steps)
    }

    /// Runs under a morph `Σ μᵢ(n)·Cᵢ` that changes over time.
    ///
    /// `weights(n)` gives one weight per name for recorded step `n`, from 0. The washout runs under `weights(0)`.
    ///
    /// ```
    /// # use echoform::memory::{Loading, Rollout};
    /// # let sine = |period: f64| (0..900).map(|n| (n as f64 * 6.28 / period).sin()).collect::<Vec<_>>();
    /// # let reservoir = Loading::reservoir(50, 1).build(1)?;
    /// # let memory = Loading::default().load_patterns(&reservoir, [("slow", &sine(9.8)), ("fast", &sine(8.8))])?;
    /// let ramp = |step: usize| [1.0 - step as f64 / 299.0, step as f64 / 299.0];
    /// let chirp = memory.generate_morph(["slow", "fast"], ramp, Rollout::steps(300))?;
    /// assert_eq!(chirp.outputs.ncols(), 300);
    /// # Ok::<(), echoform::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`generate`](Self::generate) and [`Library::morph`](conceptor::Library::morph), or if a step does
    /// not have one weight per name.
    pub fn generate_morph<W: AsRef<[f64]>>(
        &self,
        names: impl IntoIterator<Item = impl AsRef<str>>,
        mut weights: impl FnMut(usize) -> W,
        rollout: Rollout,
    ) -> Result<Generated<T>> {
        rollout.validate()?;
        Generated::<T>::check_fits(self.nodes(), self.readout.outputs(), rollout.steps)?;
        let names: Vec<_> = names.into_iter().collect();
        let mut checked_weights = |step: usize| {
            let weights = weights(step);
            check_size("the number of morph weights", names.len(), weights.as_ref().len())?;
            weights
                .as_ref()
                .iter()
                .try_for_each(|&value| require(value.is_finite(), "a morph weight", value, "finite"))?;
            Ok::<_, Error>(weights)
        };
        let mut current = checked_weights(0)?;
        let first = self.library.morph(names.iter().zip(current.as_ref().iter().copied()))?;
        self.check_filter(first.as_view())?;
        let pack = |name: &str| Factored::new(self.library.require(name)?.matrix());
        let mut conceptors = names.iter().map(|name| pack(name.as_ref())).collect::<Result<Vec<_>>>()?;

        let (cell, mut recurrent) = (cell(&self.reservoir)?, Strips::new(&self.recurrent)?);
        let mut state = first_update(self, &self.start_state(&rollout.start, None, first.as_view())?)?;
        let (mut filtered, mut term) = (vec![T::zero(); self.nodes()], vec![T::zero(); self.nodes()]);
        let mut states = Vec::with_capacity(rollout.steps * self.nodes());
        for step in 0..rollout.washout + rollout.steps {
            if step > rollout.washout {
                current = checked_weights(step - rollout.washout)?;
            }
            filtered.fill(T::zero());
            for (conceptor, &weight) in
                conceptors.iter_mut().zip(current.as_ref()).filter(|(_, weight)| **weight != 0.0)
            {
                conceptor.multiply(state.values(), &mut term)?;
                filtered.iter_mut().zip(&term).for_each(|(sum, &value)| *sum += T::of(weight) * value);
            }
            if step >= rollout.washout {
                states.extend_from_slice(&filtered);
            }
            recurrent.multiply(&filtered, &mut term)?;
            state
                .set(&filtered)
                .and_then(|()| cell.step(&mut state, &term))
                .map_err(|_| Error::Unbounded { step })?;
        }
        Generated::new(&self.readout, states, None)
    }

    fn settled(&self, filter: Filter<T>, rollout: &Rollout) -> Result<Generator<T>> {
        rollout.validate()?;
        let mut generator = self.generator(filter, &rollout.start)?;
        generator.skip(rollout.washout)?;
        Ok(generator)
    }

    pub(super) fn check_filter(&self, matrix: DMatrixView<T>) -> Result<()> {
        check_size("the conceptor's row count", self.nodes(), matrix.nrows())?;
        check_size("the conceptor's column count", self.nodes(), matrix.ncols())?;
        first_non_finite(matrix).map_or(Ok(()), |(row, column)| {
            Err(conceptor::Error::NonFinite { what: "the conceptor", row, column }.into())
        })
    }

    /// `x(0)` for a run under `filter`, which may be the conceptor of the pattern `name`.
    pub(super) fn start_state(
        &self,
        start: &Start,
        name: Option<&str>,
        filter: DMatrixView<T>,
    ) -> Result<Vec<T>> {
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
