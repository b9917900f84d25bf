//! The fast and accurate way to map whole sequences to classes or numbers.
//!
//! A [`Bank`] is a pipeline of linear memories at many time scales, pooled by threshold crossings. It has no
//! search: what there is to choose, it chooses by exact leave-one-out error.
#![doc = include_str!("method.md")]

mod draw;
mod fit;
mod regressor;
mod ridge;
mod selection;
pub(crate) mod spec;

pub use regressor::SequenceRegressor;
pub use spec::Bank;
