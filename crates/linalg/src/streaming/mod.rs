//! Accumulators that take samples in chunks, at flat memory, and sum in `f64`.
//!
//! Each gives the same bits however the samples are cut into chunks, and a refused chunk leaves it unchanged.

mod gram;
mod householder;
mod moments;
mod qr;
mod ridge_path;
mod strip;

pub use gram::Gram;
pub use moments::Moments;
pub use qr::StreamingQr;
pub use ridge_path::RidgePath;

use nalgebra::DMatrixView;

use crate::Real;
use crate::error::{Error, Result, check_size};

/// Samples are gathered into blocks of this many, so that level-3 kernels do the work.
const BLOCK: usize = 256;
/// The most values per sample: the square accumulator then takes 8 GiB.
const MAX_WIDTH: usize = 1 << 15;

/// Checks a chunk that is given as matrices to be stacked, and returns its sample count.
fn check_chunk<T: Real>(width: usize, seen: usize, parts: &[DMatrixView<T>]) -> Result<usize> {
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
