//! The sizes and the check that the accumulators share.

use nalgebra::DMatrixView;

use crate::Real;
use crate::error::{Error, Result, check_size};

/// Samples are gathered into blocks of this many, so that level-3 kernels do the work.
pub(super) const BLOCK: usize = 256;
/// The most values per sample: the square accumulator then takes 8 GiB.
pub(super) const MAX_WIDTH: usize = 1 << 15;

/// Checks a chunk that is given as matrices to be stacked, and returns its sample count.
pub(super) fn check_chunk<T: Real>(width: usize, seen: usize, parts: &[DMatrixView<T>]) -> Result<usize> {
    check_size("the number of values per sample", width, parts.iter().map(|part| part.nrows()).sum())?;
    let count = parts.first().map_or(0, |part| part.ncols());
    let mut offset = 0;
    for &part in parts {
        check_size("the sample count", count, part.ncols())?;
        if let Some((row, column)) = crate::first_non_finite(part) {
            return Err(Error::NonFinite { what: "the samples", row: offset + row, column: seen + column });
        }
        offset += part.nrows();
    }
    Ok(count)
}

/// Writes column `sample` of one part after another.
#[inline(always)]
pub(super) fn stack<T: Real>(parts: &[DMatrixView<T>], sample: usize, mut stacked: &mut [f64]) {
    for part in parts.iter().filter(|part| !part.is_empty()) {
        let slots = stacked.split_off_mut(..part.nrows()).expect("the width was checked");
        T::widen_all(part.column(sample).as_slice(), slots);
    }
}
