//! The loops that ask, evaluate and tell.

use std::ops::{ControlFlow, Index};

use crate::{Error, Optimizer, Param, ParamType, Result, Trial};

/// The result of a search. `best[param]` reads the best trial.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Best {
    /// The trial with the lowest loss.
    pub trial: Trial,
    /// Its loss.
    pub loss: f64,
    /// The finished trials of the whole search, failed and earlier ones included.
    pub evaluations: usize,
    /// Why the search ended.
    pub stop: Stop,
}

impl<T: ParamType> Index<Param<T>> for Best {
    type Output = T;

    fn index(&self, param: Param<T>) -> &T {
        &self.trial[param]
    }
}

/// Why a search ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stop {
    /// The budget was spent.
    Budget,
    /// A loss reached the [target](Optimizer::target).
    Target,
    /// Every point of the space has been evaluated.
    Exhausted,
}

impl Optimizer {
    /// Evaluates `objective` at up to `budget` more trials, pending ones first, and returns the best
    /// of the whole search. A loss that is NaN or infinite marks its trial as failed.
    ///
    /// # Errors
    /// [`Error::EmptySpace`], [`Error::Parameter`] for a target that is not finite, and
    /// [`Error::NoSuccess`] if no trial has a finite loss.
    pub fn minimize(&mut self, budget: usize, mut objective: impl FnMut(&Trial) -> f64) -> Result<Best> {
        self.minimize_batched(budget, 1, |trials| Ok(trials.iter().map(&mut objective).collect()))
    }

    /// Like [`minimize`](Self::minimize), with an objective that takes up to `batch` trials at once and
    /// returns a loss for each.
    ///
    /// ```
    /// use echoform_bayes::{Error, Optimizer, Space};
    ///
    /// let mut space = Space::new();
    /// let x = space.linear("x", -1.0..=1.0)?;
    /// let best = Optimizer::new(space).minimize_batched(32, 8, |trials| {
    ///     Ok::<_, Error>(trials.iter().map(|trial| (trial[x] - 0.3).powi(2)).collect())
    /// })?;
    /// assert!(best.loss < 1e-4);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// The objective's own error, which leaves its batch pending for the next call. Otherwise those of
    /// `minimize`, [`Error::BatchLength`], and [`Error::Parameter`] unless `batch` is from 1 to
    /// [`MAX_BATCH`](crate::MAX_BATCH), each converted into `E`.
    pub fn minimize_batched<E: From<Error>>(
        &mut self,
        budget: usize,
        batch: usize,
        mut objective: impl FnMut(&[Trial]) -> Result<Vec<f64>, E>,
    ) -> Result<Best, E> {
        self.check_batch(batch)?;
        self.check_target()?;
        let mut left = budget;
        let stop = loop {
            let trials = match self.next_batch(batch.min(left))? {
                ControlFlow::Continue(trials) => trials,
                ControlFlow::Break(stop) => break stop,
            };
            self.tell_batch(&trials, &objective(&trials)?)?;
            left -= trials.len();
        };
        let evaluations = self.evaluations();
        let (trial, loss) = self.best().ok_or(Error::NoSuccess { evaluations })?;
        Ok(Best { trial: trial.clone(), loss, evaluations, stop })
    }

    pub(crate) fn check_target(&self) -> Result<()> {
        match self.target {
            Some(target) if !target.is_finite() => Err(Error::parameter("target", target, "finite")),
            _ => Ok(()),
        }
    }

    fn next_batch(&mut self, size: usize) -> Result<ControlFlow<Stop, Vec<Trial>>> {
        if self.target.zip(self.best()).is_some_and(|(target, (_, loss))| loss <= target) {
            return Ok(ControlFlow::Break(Stop::Target));
        }
        if size == 0 {
            return Ok(ControlFlow::Break(Stop::Budget));
        }
        let pending: Vec<_> = self.pending().take(size).cloned().collect();
        if !pending.is_empty() {
            return Ok(ControlFlow::Continue(pending));
        }
        match self.ask_batch(size) {
            Err(Error::Exhausted { .. }) => Ok(ControlFlow::Break(Stop::Exhausted)),
            asked => asked.map(ControlFlow::Continue),
        }
    }

    fn tell_batch(&mut self, trials: &[Trial], losses: &[f64]) -> Result<()> {
        if trials.len() != losses.len() {
            return Err(Error::BatchLength { trials: trials.len(), losses: losses.len() });
        }
        trials.iter().zip(losses).try_for_each(|(trial, &loss)| self.tell(trial, loss))
    }
}
