//! Between `f32` and `f64`.

use nalgebra::{DMatrix, DMatrixView};

use crate::Real;

pub(super) fn convert<A: Real, B: Real>(matrix: &DMatrix<A>) -> DMatrix<B> {
    DMatrix::from_vec(matrix.nrows(), matrix.ncols(), convert_slice(matrix.as_slice()))
}

/// As [`convert`]. It copies whole columns, where nalgebra's `into_owned` goes entry by entry.
pub(super) fn convert_view<A: Real, B: Real>(matrix: DMatrixView<A>) -> DMatrix<B> {
    let mut values = Vec::with_capacity(matrix.len());
    for column in matrix.column_iter() {
        values.extend(column.as_slice().iter().map(|value| B::of(value.widen())));
    }
    DMatrix::from_vec(matrix.nrows(), matrix.ncols(), values)
}

pub(super) fn convert_slice<A: Real, B: Real>(values: &[A]) -> Vec<B> {
    values.iter().map(|value| B::of(value.widen())).collect()
}
