//! Checks on the caller's matrices, and the way between their precision and `f64`.

use echoform_linalg::dense::largest_entry;
use echoform_linalg::{Real, first_non_finite};
use nalgebra::{DMatrix, DMatrixView};

use crate::{Error, Result};

/// How far from symmetric, or from its spectral range, a matrix of norm 1 may be. It leaves room for
/// a conceptor that was computed elsewhere through an ill-conditioned inverse.
pub(crate) fn slack(size: usize, epsilon: f64) -> f64 {
    rounding(size, epsilon).max(epsilon.sqrt() / 4.0)
}

/// The rounding error to expect in the eigenvalues of a well-computed matrix of norm 1.
pub(crate) fn rounding(size: usize, epsilon: f64) -> f64 {
    4.0 * size as f64 * epsilon
}

pub(crate) fn same_size(what: &'static str, expected: usize, found: usize) -> Result<()> {
    if expected == found { Ok(()) } else { Err(Error::Size { what, expected, found }) }
}

pub(crate) fn require(holds: bool, name: &'static str, value: f64, allowed: &'static str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::Parameter { name, value, allowed }) }
}

/// Checks that an aperture is finite and positive, for code that takes one long before it is used.
///
/// # Errors
/// If it is not. The error calls it `name`.
pub fn check_aperture(name: &'static str, value: f64) -> Result<()> {
    require(value.is_finite() && value > 0.0, name, value, "finite and above 0")
}

pub(crate) fn check_factor(name: &'static str, value: f64) -> Result<()> {
    require(value >= 0.0, name, value, "from 0 to infinity")
}

pub(crate) fn finite<T: Real>(what: &'static str, matrix: DMatrixView<T>) -> Result<()> {
    first_non_finite(matrix).map_or(Ok(()), |(row, column)| Err(Error::NonFinite { what, row, column }))
}

pub(crate) fn widen<T: Real>(matrix: DMatrixView<T>) -> DMatrix<f64> {
    let mut values = Vec::with_capacity(matrix.len());
    for column in matrix.column_iter() {
        values.extend(column.as_slice().iter().map(|value| value.widen()));
    }
    DMatrix::from_vec(matrix.nrows(), matrix.ncols(), values)
}

pub(crate) fn narrow<T: Real>(matrix: DMatrix<f64>) -> DMatrix<T> {
    let (rows, columns) = matrix.shape();
    DMatrix::from_vec(rows, columns, Vec::from(matrix.data).into_iter().map(T::of).collect())
}

/// As [`narrow`], for a result that may be out of range.
pub(crate) fn narrow_checked<T: Real>(what: &'static str, matrix: DMatrix<f64>) -> Result<DMatrix<T>> {
    let matrix = narrow(matrix);
    first_non_finite(matrix.as_view()).map_or(Ok(matrix), |_| Err(Error::Overflow(what)))
}

/// An exactly symmetric `f64` copy. Asymmetry is judged against the largest entry, or `min_scale` if larger.
pub(crate) fn symmetric<T: Real>(
    what: &'static str,
    matrix: DMatrixView<T>,
    min_scale: f64,
) -> Result<DMatrix<f64>> {
    let (rows, columns) = matrix.shape();
    if rows != columns {
        return Err(Error::NotSquare { what, rows, columns });
    }
    if rows == 0 {
        return Err(Error::Empty(what));
    }
    finite(what, matrix)?;
    let mut matrix = widen(matrix);
    let limit = slack(rows, T::EPSILON) * largest_entry(&matrix).max(min_scale);
    for column in 0..rows {
        for row in column + 1..rows {
            let difference = matrix[(column, row)] - matrix[(row, column)];
            if difference.abs() > limit {
                return Err(Error::NotSymmetric { what, row, column, gap: difference.abs() });
            }
            matrix[(row, column)] += difference / 2.0;
            matrix[(column, row)] = matrix[(row, column)];
        }
    }
    Ok(matrix)
}
