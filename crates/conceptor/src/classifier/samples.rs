//! Sums over samples, which are columns, with one matrix per class.

use echoform_linalg::dense::{mapped, symmetric_product, transposed};
use echoform_linalg::try_each;
use nalgebra::DMatrix;

use crate::{Result, check};

pub(super) fn correlation(samples: &DMatrix<f64>) -> Result<DMatrix<f64>> {
    let (sum, count) = (symmetric_product(samples, transposed(samples))?, samples.ncols() as f64);
    check::narrow_checked("the correlation matrix", mapped(sum, |value| value / count))
}

pub(super) fn correlations(classes: &[DMatrix<f64>]) -> Result<Vec<DMatrix<f64>>> {
    try_each(classes, correlation)
}

/// The mean squared length of a sample, with every class counted alike.
pub(super) fn energy(classes: &[DMatrix<f64>]) -> f64 {
    classes.iter().map(|class| class.norm_squared() / (class.ncols() * classes.len()) as f64).sum()
}

/// The columns of all `parts`, which have `rows` rows.
pub(super) fn side_by_side<'a>(
    rows: usize,
    parts: impl IntoIterator<Item = &'a DMatrix<f64>>,
) -> DMatrix<f64> {
    let values = parts.into_iter().map(DMatrix::as_slice).collect::<Vec<_>>().concat();
    DMatrix::from_vec(rows, values.len() / rows, values)
}
