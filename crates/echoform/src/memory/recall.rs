//! The test of each pattern's recall while it is loaded.

use echoform_conceptor::Conceptor;
use nalgebra::DMatrix;

use super::rollout::DEFAULT_WASHOUT;
use super::sweep::Sweep;
use super::{Memory, convert, recall_error};
use crate::error::require;
use crate::{Error, Real, Result};

/// Nothing further is tried once every recall error is below this.
pub(super) const GOOD_ENOUGH: f64 = 0.02;
/// The tolerance of a loading that chooses the apertures.
const TOLERANCE: f64 = 0.1;
/// No pattern is so irregular that it excuses more error than this.
const MAX_ALLOWANCE: f64 = 0.4;

/// How well a pattern was recalled when it was loaded.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Recall {
    /// The pattern's name.
    pub name: String,
    /// The aperture of its conceptor.
    pub aperture: f64,
    /// The [`recall_error`] of a free run from its last state, after 200 steps to settle.
    /// It is infinite if the run diverged.
    pub error: f64,
}

/// The recall error that even a perfect model of `pattern` may have: twice that between its two halves. It is 0
/// for a periodic pattern, and not for a chaotic or noisy one.
pub(super) fn allowance<T: Real>(pattern: &DMatrix<T>) -> Result<f64> {
    let half = pattern.ncols() / 2;
    Ok((2.0 * recall_error(pattern.columns(0, half), pattern.columns_range(half..))?).min(MAX_ALLOWANCE))
}

pub(super) fn check_tolerance(tolerance: Option<f64>) -> Result<()> {
    tolerance.map_or(Ok(()), |tolerance| require(tolerance > 0.0, "tolerance", tolerance, "above 0"))
}

/// The tolerance that applies to a loading with these settings.
pub(super) fn tolerance(given: Option<f64>, chooses_aperture: bool) -> f64 {
    given.unwrap_or(if chooses_aperture { TOLERANCE } else { f64::INFINITY })
}

/// Refuses the first pattern whose error is more than `tolerance` above its [`allowance`].
pub(super) fn check_recall<'a, T: Real>(
    recalls: impl IntoIterator<Item = (&'a Recall, &'a DMatrix<T>)>,
    tolerance: f64,
    quota: impl FnOnce() -> Result<f64>,
) -> Result<()> {
    for (&Recall { ref name, error, .. }, pattern) in
        recalls.into_iter().filter(|(recall, _)| recall.error > tolerance)
    {
        if error > tolerance + allowance(pattern)? {
            return Err(Error::DoesNotFit {
                name: name.clone(),
                victim: name.clone(),
                error,
                tolerance,
                quota: quota()?,
            });
        }
    }
    Ok(())
}

/// Loads with one setting after another until every recall is good enough, and keeps the least worst error.
pub(super) fn best_loading<S: Copy, M>(
    (first, others): (S, &[S]),
    load: impl Fn(S) -> Result<M>,
    recall: impl Fn(&M) -> &[Recall],
) -> Result<M> {
    let worst = |memory: &M| recall(memory).iter().map(|recall| recall.error).fold(0.0, f64::max);
    let mut best = load(first)?;
    for &setting in others {
        if worst(&best) <= GOOD_ENOUGH {
            break;
        }
        best = std::cmp::min_by(best, load(setting)?, |a, b| worst(a).total_cmp(&worst(b)));
    }
    Ok(best)
}

/// A test of one pattern's recall during loading.
pub(super) struct Trial<'a, T: Real> {
    pub memory: &'a Memory<T>,
    /// Gives outputs in the units that the reservoir gets.
    pub readout: &'a DMatrix<f64>,
    pub conceptor: &'a Conceptor<T>,
    pub start: &'a [T],
    pub steps: usize,
}

impl<T: Real> Trial<'_, T> {
    /// The aperture factor, of an ascending list, that recalls `pattern` best, and its error.
    pub fn best(&self, pattern: &DMatrix<T>, factors: &[f64]) -> Result<(f64, f64)> {
        let sweep = Sweep::new(self.memory, self.conceptor.spectrum(), factors, self.start)?;
        let runs = sweep.outputs(self.readout, DEFAULT_WASHOUT, self.steps)?;
        let pattern = convert(pattern);
        let error =
            |run: Option<DMatrix<f64>>| run.map_or(Ok(f64::INFINITY), |run| recall_error(&pattern, &run));
        let errors = runs.into_iter().map(error).collect::<Result<Vec<_>>>()?;
        // Of nearly equal apertures, the narrowest is furthest from the point where the loop turns unstable.
        let good_enough = 1.2 * errors.iter().copied().fold(f64::INFINITY, f64::min);
        let best = errors.iter().position(|&error| error <= good_enough).unwrap_or(0);
        Ok((factors[best], errors[best]))
    }
}
