//! Numeric kernels for reservoir computing, on nalgebra matrices with one column per time step.
//!
//! | Need | Use |
//! |---|---|
//! | Repeated sparse or dense matrix-vector products | [`Packed`] |
//! | An exactly odd vector `tanh`, or a SIMD kernel of your own | [`simd`] |
//! | The largest eigenvalue modulus of any square matrix | [`spectral_radius`] |
//! | Means, Gram matrices and least squares from a stream | [`Moments`], [`Gram`], [`StreamingQr`] |
//! | Products and checked factorisations | [`dense`] |
//!
//! CPU features are detected at run time, so no compiler flags are needed.

pub mod dense;
mod error;
mod packed;
mod radius;
mod real;
pub mod simd;
mod streaming;

pub use error::{Error, Result};
pub use nalgebra;
pub use packed::Packed;
pub use radius::spectral_radius;
pub use real::{Real, all_finite, contiguous, first_non_finite, share_of};
pub use streaming::{Gram, Moments, RidgePath, StreamingQr};
