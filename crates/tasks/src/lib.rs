//! Benchmark tasks for reservoir computing: data, protocols and scores.
//!
//! | Module | Holds |
//! |---|---|
//! | [`systems`] | Generators of Lorenz, Rössler, Mackey-Glass, Hénon and NARMA series |
//! | [`benchmarks`] | The standard scores of echo state models |
//! | [`parity`] | The parity task, and its symmetric solution |
//! | [`patterns`] | Jaeger's experiments on conceptors |
//!
//! The models that they take and give are those of [`echoform`], which is re-exported.

pub mod benchmarks;
mod distance;
mod error;
pub mod parity;
pub mod patterns;
pub mod systems;

pub use echoform;
pub use error::{Error, Result};
pub use parity::Parity;
