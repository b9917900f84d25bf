//! Which steps a gap spoils.

use crate::input::{Series, has_gaps};
use crate::stats::quantile;

/// The steps to train on or to score, or `None` for all: those whose target is known, and whose features hold no
/// filled value. `since_gap` counts the steps since one last entered the pipeline.
///
/// A filled value lingers in the reservoirs, so a new washout follows it: as much of one as leaves half the steps.
pub(crate) fn usable_steps(
    [inputs, targets]: [Series; 2],
    feedback: bool,
    washout: usize,
    since_gap: &mut usize,
) -> Option<Vec<bool>> {
    if *since_gap > washout && !has_gaps(inputs) && !has_gaps(targets) {
        return None;
    }
    let ages = Vec::from_iter((0..targets.ncols()).map(|step| {
        let missing = [inputs, targets].map(|series| has_gaps(series.columns(step, 1)));
        let age = if missing[0] { 0 } else { *since_gap };
        *since_gap = if missing[1] && feedback { 0 } else { age.saturating_add(1) };
        if missing[1] { 0 } else { age }
    }));
    let median = quantile(ages.iter().filter(|&&age| age > 0).map(|&age| age as f64), 0.5);
    let least = washout.min(median as usize).max(1);
    Some(ages.iter().map(|&age| age >= least).collect())
}
