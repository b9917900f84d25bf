//! Forecasting fields, in which every site obeys the same law.
//!
//! One local pipeline reads the neighbourhood of each site and predicts the site's next value. Every site trains the
//! one readout, so a short record of a large field is ample data, and the model runs on a [`Lattice`] of any size.
//!
//! ```
//! use echoform::Lattice;
//! use echoform::nalgebra::DMatrix;
//!
//! // Two waves on a ring, with one row per site.
//! let waves = |sites: usize, steps: usize| {
//!     DMatrix::from_fn(sites, steps, |site, step| {
//!         let (x, t) = (std::f64::consts::TAU * site as f64 / 16.0, step as f64 / 5.0);
//!         (x - t).sin() + (3.0 * x + 0.7 * t).cos()
//!     })
//! };
//! let model = Lattice::ring().spec(20).fit(&waves(16, 100))?;
//! let longer = waves(64, 60);
//! assert!((model.forecast(longer.columns(0, 10), 50)? - longer.columns(10, 50)).amax() < 1e-6);
//! # Ok::<(), echoform::Error>(())
//! ```
#![doc = include_str!("method.md")]

mod closed_loop;
mod fields;
mod file;
mod geometry;
mod local;
mod model;
mod products;
mod receptive_fields;
mod regression;
mod ring_symmetry;
mod search;
mod selection;
mod spec;
mod stencil;
mod tangent;
mod validation;

pub(crate) use fields::SHORTEST;
pub(crate) use file::LatticeFile;
pub use geometry::Lattice;
pub use model::LatticeForecaster;
pub(crate) use ring_symmetry::LatticeBlock;
pub use spec::{Features, LatticeSpec};
pub use tangent::LatticeLoop;
