//! Accumulators that take samples in chunks, at flat memory, and sum in `f64`.
//!
//! Each gives the same bits however the samples are cut into chunks, and a refused chunk leaves it unchanged.

mod chunk;
mod gram;
mod householder;
mod moments;
mod normal;
mod qr;
mod ridge_path;
mod strip;
mod threaded_cholesky;

pub use gram::Gram;
pub use moments::Moments;
pub use normal::NormalEquations;
pub use qr::StreamingQr;
pub use ridge_path::RidgePath;
