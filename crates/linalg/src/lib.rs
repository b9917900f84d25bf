//! Numeric kernels for reservoir computing, on nalgebra matrices with one column per time step.
//!
//! | Need | Use |
//! |---|---|
//! | Repeated sparse or dense matrix-vector products | [`Packed`] |
//! | An exactly odd vector `tanh` | [`tanh_in_place`] |
//! | The largest eigenvalue modulus of any square matrix | [`spectral_radius`], with the default feature `radius` |
//! | Means, Gram matrices and least squares from a stream | [`Moments`], [`Gram`], [`StreamingQr`], [`NormalEquations`] |
//! | Dense products, Cholesky factors and eigenvalues | [`dense`] |
//! | A SIMD kernel of your own | [`simd`] |
//! | To find a NaN or an infinity | [`all_finite`], [`first_non_finite`] |
//!
//! CPU features are detected at run time, so no compiler flags are needed.

pub mod dense;
mod error;
mod packed;
#[cfg(feature = "radius")]
mod radius;
mod real;
mod signal;
pub mod simd;
mod streaming;
mod threads;
mod tile;

pub use error::{Error, Result};
pub use nalgebra;
pub use packed::{LaneProduct, Packed};
#[cfg(feature = "radius")]
pub use radius::spectral_radius;
pub use real::{Real, all_finite, contiguous, first_non_finite, share_of};
pub use signal::{Columns, Signal};
pub use simd::{Line, tanh_in_place};
pub use streaming::{Gram, Moments, NormalEquations, RidgePath, StreamingQr};
pub use threads::try_each;
