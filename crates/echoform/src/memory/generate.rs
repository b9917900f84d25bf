//! A memory's free runs.

use echoform_linalg::first_non_finite;
use nalgebra::{DMatrix, DMatrixView};

use super::free_run::{Factors, FreeRun};
use super::rollout::check_values;
use super::{Filter, Generated, Generator, Memory, Rollout, Start};
use crate::error::check_size;
use crate::{Real, Result, conceptor};

impl<T: Real> Memory<T> {
    /// Runs with no input under `filter`: a name, [`Filter::Active`], a conceptor or any matrix.
    ///
    /// # Errors
    /// If a name is unknown or no conceptor is active; the matrix or the start has the wrong size or is not
    /// finite; there are no steps, or more than 1e9 values to record; or the run diverges.
    pub fn generate<'a>(&self, filter: impl Into<Filter<'a, T>>, rollout: Rollout) -> Result<Generated<T>> {
        rollout.validate(self.nodes() + self.readout.outputs())?;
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
        Generator::new(self, &matrix.into_owned(), &self.start_state(start, name, matrix)?)
    }

    /// The share `Σ‖z − x‖² / Σ‖z‖²` of the reservoir's energy that `filter` removes in a free run.
    ///
    /// # Errors
    /// As [`generate`](Self::generate), or if the run has no energy: its states are all 0.
    pub fn attenuation<'a>(&self, filter: impl Into<Filter<'a, T>>, rollout: Rollout) -> Result<f64> {
        rollout.validate(0)?;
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
        rollout.validate(self.nodes() + self.readout.outputs())?;
        let names: Vec<_> = names.into_iter().collect();
        let mut checked_weights = |step: usize| {
            let weights = weights(step);
            check_size("the number of morph weights", names.len(), weights.as_ref().len())?;
            check_values("a morph weight", weights.as_ref()).map(|()| weights)
        };
        let mut current = checked_weights(0)?;
        let first = self.library.morph(names.iter().zip(current.as_ref().iter().copied()))?;
        let start = self.start_state(&rollout.start, None, first.as_view())?;
        let pack =
            |name: &str| Factors::of(self.library.require(name)?.matrix(), true)?.pack(self.nodes(), 1);
        let mut conceptors = names.iter().map(|name| pack(name.as_ref())).collect::<Result<Vec<_>>>()?;

        let mut run = FreeRun::new(self, &Factors::default(), &start, 1)?;
        let (mut sum, mut states) =
            (DMatrix::zeros(self.nodes(), 1), Vec::with_capacity(rollout.steps * self.nodes()));
        for step in 0..rollout.washout + rollout.steps {
            if step > rollout.washout {
                current = checked_weights(step - rollout.washout)?;
            }
            run.step(|state| {
                sum.as_mut_slice().fill(T::zero());
                for ([down, up], &weight) in
                    conceptors.iter_mut().zip(current.as_ref()).filter(|term| *term.1 != 0.0)
                {
                    let term = up.multiply(down.multiply(state)).as_slice();
                    sum.as_mut_slice()
                        .iter_mut()
                        .zip(term)
                        .for_each(|(sum, &value)| *sum += T::of(weight) * value);
                }
                std::mem::swap(state, &mut sum);
            })?;
            if step >= rollout.washout {
                states.extend_from_slice(run.coordinates().as_slice());
            }
        }
        Generated::new(&self.readout, states, None, run.steps)
    }

    fn settled(&self, filter: Filter<T>, rollout: &Rollout) -> Result<Generator<T>> {
        let mut generator = self.generator(filter, &rollout.start)?;
        generator.skip(rollout.washout)?;
        Ok(generator)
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
