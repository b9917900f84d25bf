//! Rolling-origin validation (Tashman, 2000): each fold is predicted by a model trained on all steps before it.

use std::ops::Range;

use crate::Result;

/// `count` ascending origins spread over `steps`, at most one a step, cut into at most `folds` folds, none empty.
pub(crate) fn rolling_origins(steps: Range<usize>, count: usize, folds: usize) -> Vec<Vec<usize>> {
    let count = count.min(steps.len());
    let folds = folds.min(count);
    // The jitter keeps the origins from all falling on one phase of a season.
    let origin =
        |index: usize| steps.start + index * steps.len() / count + index * index % (steps.len() / count);
    (0..folds).map(|fold| (fold * count / folds..(fold + 1) * count / folds).map(origin).collect()).collect()
}

/// [`echoform_linalg::try_each`] with this crate's error, which a closure that uses `?` could not infer.
pub(crate) fn try_each<I: Sync, R: Send>(
    items: &[I],
    work: impl Fn(&I) -> Result<R> + Sync + Send,
) -> Result<Vec<R>> {
    echoform_linalg::try_each(items, work)
}
