//! The test of each pattern's recall while it is loaded.

use nalgebra::DMatrix;

use super::matching::recall_error;
use super::patterns::Patterns;
use super::rollout::DEFAULT_WASHOUT;
use crate::error::require;
use crate::{Error, Real, Result};

/// Nothing further is tried once every recall error is below this.
pub(super) const GOOD_ENOUGH: f64 = 0.02;
/// The tolerance of a loading that chooses the apertures.
const TOLERANCE: f64 = 0.1;
/// No pattern is so irregular that it excuses more error than this.
const MAX_ALLOWANCE: f64 = 0.4;
/// A recall error is to hold for this many steps after the washout.
const HORIZON: usize = 10_000;

/// How well a pattern was recalled when it was loaded.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Recall {
    /// The pattern's name.
    pub name: String,
    /// The aperture of its conceptor.
    pub aperture: f64,
    /// The [`recall_error`] of a free run from its last state, after 200 steps to settle. If the run still
    /// drifts, it is followed for 10,000 steps, and its start or its end counts, whichever is worse. A chaotic
    /// pattern is judged by the start alone. The error is infinite if the run diverged.
    pub error: f64,
}

/// The recall error that even a perfect model of `pattern` may have: twice that between its two halves. It is 0
/// for a periodic pattern, and not for a chaotic or noisy one.
pub(super) fn allowance<T: Real>(pattern: &DMatrix<T>) -> Result<f64> {
    Ok((2.0 * between_halves(pattern)?).min(MAX_ALLOWANCE))
}

fn between_halves<T: Real>(series: &DMatrix<T>) -> Result<f64> {
    let half = series.ncols() / 2;
    recall_error(series.columns(0, half), series.columns_range(half..))
}

/// The `error` with which `run` recalls `pattern`, or that of a run which ends at the [`HORIZON`], if that is worse.
/// `error_after` measures one after a given washout.
///
/// It is needed only if the shape of `run` changes fast enough to matter by then. A run that has failed needs no
/// second look, and one orbit of a chaotic model says little about the next.
pub(super) fn lasting_error(
    pattern: &DMatrix<f64>,
    run: &DMatrix<f64>,
    error: f64,
    error_after: impl FnOnce(usize) -> Result<f64>,
) -> Result<f64> {
    let steps = run.ncols();
    let drifts = steps < HORIZON
        && error <= TOLERANCE + MAX_ALLOWANCE
        && between_halves(run)? * (HORIZON / (steps / 2)) as f64 > error.max(GOOD_ENOUGH) / 2.0
        && between_halves(pattern)? < GOOD_ENOUGH;
    Ok(if drifts { error.max(error_after(DEFAULT_WASHOUT + HORIZON - steps)?) } else { error })
}

pub(super) fn check_tolerance(tolerance: Option<f64>) -> Result<()> {
    tolerance.map_or(Ok(()), |tolerance| require(tolerance > 0.0, "tolerance", tolerance, "above 0"))
}

/// The first of some loadings that recalls all `patterns` well, or else the best. It is refused if an error is more
/// than the tolerance above the [`allowance`]. The default tolerance holds only where the loading chose the apertures.
pub(super) fn best_loading<T: Real, M>(
    loadings: impl Iterator<Item = Result<M>>,
    patterns: &Patterns<T>,
    (tolerance, chose_apertures): (Option<f64>, bool),
    recall: impl Fn(&M) -> &[Recall],
    quota: impl Fn(&M) -> Result<f64>,
) -> Result<M> {
    let worst = |memory: &M| recall(memory).iter().map(|recall| recall.error).fold(0.0, f64::max);
    let memory = first_good(loadings, GOOD_ENOUGH, 0.0, worst)?;
    let tolerance = tolerance.unwrap_or(if chose_apertures { TOLERANCE } else { f64::INFINITY });
    for (&Recall { error, .. }, (name, signal)) in recall(&memory).iter().zip(&patterns.signals) {
        if error > tolerance && error > tolerance + allowance(signal)? {
            let (name, victim) = (name.clone(), name.clone());
            return Err(Error::DoesNotFit { name, victim, error, tolerance, quota: quota(&memory)? });
        }
    }
    Ok(memory)
}

/// Makes attempts until the error of one is `good`, and keeps the best. A later one must halve an error that is
/// within the `tolerance` already.
pub(crate) fn first_good<A>(
    mut attempts: impl Iterator<Item = Result<A>>,
    good: f64,
    tolerance: f64,
    error: impl Fn(&A) -> f64,
) -> Result<A> {
    let mut best = attempts.next().expect("there is always a default to try")?;
    while error(&best) > good
        && let Some(next) = attempts.next().transpose()?
    {
        if error(&next) < error(&best) * if error(&best) > tolerance { 1.0 } else { 0.5 } {
            best = next;
        }
    }
    Ok(best)
}
