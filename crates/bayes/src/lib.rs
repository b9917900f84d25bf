//! Gaussian-process Bayesian optimization over mixed search spaces.
//!
//! Describe the parameters in a [`Space`], and let an [`Optimizer`] choose where to evaluate an
//! objective that is expensive or has no gradient.
//!
//! ```
//! use echoform_bayes::{Optimizer, Space};
//!
//! let mut space = Space::new();
//! let radius = space.linear("radius", 0.1..=2.0)?;
//! let ridge = space.log("ridge", 1e-9..=1e-1)?;
//! let loss = |radius: f64, ridge: f64| (radius - 0.9).powi(2) + 0.1 * (ridge.log10() + 6.0).powi(2);
//!
//! let best = Optimizer::new(space).seed(5).minimize(40, |trial| loss(trial[radius], trial[ridge]))?;
//! assert!((best[radius] - 0.9).abs() < 0.02);
//! # Ok::<(), echoform_bayes::Error>(())
//! ```
//!
//! | To | Call |
//! |---|---|
//! | Evaluate several trials at once, or with an objective that can fail | [`Optimizer::minimize_batched`] |
//! | Stop at a loss that is low enough | [`Optimizer::target`] |
//! | Drive the loop yourself, to watch it or save checkpoints | [`Optimizer::ask`], [`Optimizer::ask_batch`], [`Optimizer::tell`] |
//! | Start from known points | [`Optimizer::enqueue`], [`Optimizer::observe`] |
//! | Resume exactly | [`Optimizer::save`], [`Optimizer::load`] |
//!
//! Trials maximise the expected improvement under a Gaussian-process posterior, which friedrich holds. The kernel
//! blends Matérn-5/2 with a smoother one, and has one length scale per dimension. argmin fits those, the blend, the
//! noise and a warp of the losses by the marginal likelihood.
#![doc = include_str!("method.md")]

mod atomic;
mod dimension;
mod error;
mod file;
mod minimize;
mod model;
mod optimizer;
mod param;
mod search;
mod space;
mod trial;
mod value;

pub use atomic::write_atomically;
pub use error::{Error, Result};
pub use minimize::{Best, Stop};
pub use optimizer::{MAX_BATCH, Optimizer};
pub use param::{Param, ParamType};
pub use space::{MAX_DIMENSIONS, Space};
pub use trial::{Outcome, Trial};
pub use value::Value;
