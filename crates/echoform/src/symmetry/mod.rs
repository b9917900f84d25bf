//! Exact equivariance under a finite group, and the discovery of such groups in data.
//!
//! Declare how the group acts on the channels, and every model that the recipe fits commutes with it:
//!
//! ```
//! use echoform::Esn;
//! use echoform::nalgebra::DMatrix;
//! use echoform::symmetry::{Action, Symmetry};
//!
//! // Negating the first channel leaves the second as it is.
//! let series = DMatrix::from_fn(2, 400, |channel, step| (step as f64 / 5.0).sin().powi(channel as i32 + 1));
//! let flip = Action::flip(2, [0])?;
//! let model = Esn::spec(30).symmetry(Symmetry::of_series([flip.clone()])?).fit_forecaster(&series)?;
//! assert_eq!(model.forecast(&flip.apply(&series)?, 50)?, flip.apply(&model.forecast(&series, 50)?)?);
//! # Ok::<(), echoform::Error>(())
//! ```
//!
//! The model runs its reservoir once on each image `g·u` of the input, in the SIMD lanes, and gives
//! `y(u) = Σ_g g⁻¹·W·φ(g·u)`. That commutes with the group for any reservoir, biased or not. Outputs that
//! the group permutes share one row of `W`, as in a convolution, so training costs no more features.

pub(crate) mod action;
mod discovery;
pub(crate) mod group;
pub(crate) mod sectors;

pub use action::Action;
pub use discovery::{Discovery, Verdict};
pub use group::Symmetry;
