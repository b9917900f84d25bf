//! Sums over samples, which are columns, with one matrix per class.

use echoform_linalg::dense::{mapped, symmetric_product, transposed};
use nalgebra::DMatrix;
use rayon::prelude::*;

use crate::{Result, check};

pub(super) fn correlation(samples: &DMatrix<f64>) -> Result<DMatrix<f64>> {
    let (sum, count) = (symmetric_product(samples, transposed(samples))?, samples.ncols() as f64);
    check::narrow_checked("the correlation matrix", mapped(sum, |value| value / count))
}

pub(super) fn correlations(classes: &[DMatrix<f64>]) -> Result<Vec<DMatrix<f64>>> {
    in_parallel(classes, correlation)
}

/// The mean squared length of a sample, with every class counted alike.
pub(super) fn energy(classes: &[DMatrix<f64>]) -> f64 {
    classes.iter().map(|class| class.norm_squared() / (class.ncols() * classes.len()) as f64).sum()
}

/// `each` of the items, on rayon's threads. The first error in their order wins.
pub(super) fn in_parallel<I: Sync, R: Send>(
    items: &[I],
    each: impl Fn(&I) -> Result<R> + Sync + Send,
) -> Result<Vec<R>> {
    items.par_iter().map(each).collect::<Vec<_>>().into_iter().collect()
}

/// The columns of all `parts`, which have `rows` rows.
pub(super) fn side_by_side<'a>(
    rows: usize,
    parts: impl IntoIterator<Item = &'a DMatrix<f64>>,
) -> DMatrix<f64> {
    let values = parts.into_iter().map(DMatrix::as_slice).collect::<Vec<_>>().concat();
    DMatrix::from_vec(rows, values.len() / rows, values)
}
