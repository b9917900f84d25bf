//! Between `f32` and `f64`.

use nalgebra::DMatrix;

use crate::Real;

pub(super) fn convert<A: Real, B: Real>(matrix: &DMatrix<A>) -> DMatrix<B> {
    DMatrix::from_vec(matrix.nrows(), matrix.ncols(), convert_slice(matrix.as_slice()))
}

pub(super) fn convert_slice<A: Real, B: Real>(values: &[A]) -> Vec<B> {
    values.iter().map(|value| B::of(value.widen())).collect()
}
