//! Work on each entry. It goes through slices, which vectorise where nalgebra's iterators do not.

use nalgebra::DMatrix;

use crate::all_finite;
use crate::error::{Result, check_finite, check_size};
use crate::simd::vectorised;

/// Checks that a matrix is square and finite.
pub(super) fn check_square(matrix: &DMatrix<f64>) -> Result<()> {
    check_size("the column count", matrix.nrows(), matrix.ncols())?;
    let is_finite = vectorised(
        #[inline(always)]
        || all_finite(matrix.as_slice()),
    );
    if is_finite { Ok(()) } else { check_finite("the matrix", matrix.as_view()) }
}

/// `matrix` with `change` applied to each entry.
pub fn mapped(mut matrix: DMatrix<f64>, change: impl Fn(f64) -> f64) -> DMatrix<f64> {
    matrix.as_mut_slice().iter_mut().for_each(|value| *value = change(*value));
    matrix
}

/// `matrix + shift·I`.
pub fn shifted(mut matrix: DMatrix<f64>, shift: f64) -> DMatrix<f64> {
    (0..matrix.nrows().min(matrix.ncols())).for_each(|at| matrix[(at, at)] += shift);
    matrix
}

/// `I − matrix`.
pub fn complement(matrix: DMatrix<f64>) -> DMatrix<f64> {
    // Unlike negation, subtraction from 0 leaves no −0 to be printed.
    shifted(mapped(matrix, |value| 0.0 - value), 1.0)
}

/// The largest size of an entry, or 0 if there is none. NaN is passed over.
pub fn largest_entry(matrix: &DMatrix<f64>) -> f64 {
    let larger = |largest: f64, value: &f64| if value.abs() > largest { value.abs() } else { largest };
    let (chunks, rest) = matrix.as_slice().as_chunks::<8>();
    let lanes =
        chunks.iter().fold([0.0; 8], |lanes, chunk| std::array::from_fn(|at| larger(lanes[at], &chunk[at])));
    lanes.iter().chain(rest).fold(0.0, larger)
}
