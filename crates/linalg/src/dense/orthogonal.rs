//! Orthonormal bases from a Householder QR factorisation.

use std::ops::Range;

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::householder::{
    apply_block_householder_sequence_on_the_left_in_place_scratch as apply_scratch,
    apply_block_householder_sequence_on_the_left_in_place_with_conj as apply,
};
use faer::linalg::qr::no_pivoting::factor::{
    QrParams, qr_in_place, qr_in_place_scratch, recommended_block_size,
};
use faer::{Auto, Conj, Par};
use nalgebra::DMatrix;

use super::{view, view_mut};
use crate::error::{Result, check_finite, check_limit};

/// An orthonormal basis, as columns, of the span of linearly independent columns.
///
/// # Errors
/// If there are more columns than rows, or an entry is not finite.
pub fn range_basis(columns: DMatrix<f64>) -> Result<DMatrix<f64>> {
    let wanted = 0..columns.ncols();
    columns_of_q(columns, wanted)
}

/// An orthonormal basis, as columns, of the vectors orthogonal to linearly independent columns.
///
/// # Errors
/// As [`range_basis`].
pub fn complement_basis(columns: DMatrix<f64>) -> Result<DMatrix<f64>> {
    let wanted = columns.ncols()..columns.nrows();
    columns_of_q(columns, wanted)
}

fn columns_of_q(mut matrix: DMatrix<f64>, wanted: Range<usize>) -> Result<DMatrix<f64>> {
    let (rows, columns) = matrix.shape();
    check_limit("the number of independent columns", rows, columns)?;
    check_finite("the matrix", matrix.as_view())?;
    let mut basis = DMatrix::zeros(rows, wanted.len());
    wanted.enumerate().for_each(|(column, row)| basis[(row, column)] = 1.0);
    if columns == 0 || basis.is_empty() {
        return Ok(basis);
    }
    // Below faer's own threshold for blocking, building the blocks costs more than they save.
    let is_small = rows * columns < <QrParams as Auto<f64>>::auto().blocking_threshold;
    let block = if is_small { 1 } else { recommended_block_size::<f64>(rows, columns) };
    let mut coefficients = DMatrix::zeros(block, columns);
    let scratch = qr_in_place_scratch::<f64>(rows, columns, block, Par::Seq, Default::default());
    let mut buffer = MemBuffer::new(scratch.or(apply_scratch::<f64>(rows, block, basis.ncols())));
    let stack = MemStack::new(&mut buffer);
    qr_in_place(view_mut(&mut matrix), view_mut(&mut coefficients), Par::Seq, stack, Default::default());
    apply(view(&matrix), view(&coefficients), Conj::No, view_mut(&mut basis), Par::Seq, stack);
    Ok(basis)
}
