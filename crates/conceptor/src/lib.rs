//! Conceptors: soft projections that describe where a cloud of states lies (Jaeger, 2014, arXiv:1403.3369).
//!
//! The conceptor of states with correlation matrix `R`, at aperture `α`, is `C = R·(R + α⁻²·I)⁻¹`. This crate
//! needs no reservoir: the states may be any model's activations, one column per sample.
//!
//! ```
//! use echoform_conceptor::Conceptor;
//! use echoform_conceptor::nalgebra::{self, dmatrix, dvector};
//!
//! let floor = Conceptor::from_states(&dmatrix![1.0, 0.0; 0.0, 1.0; 0.0, 0.0], 10.0)?;
//! let wall = Conceptor::from_states(&dmatrix![1.0, 0.0; 0.0, 0.0; 0.0, 1.0], 10.0)?;
//!
//! let edge = floor.and(&wall)?;
//! assert!(edge.evidence(&dvector![1.0, 0.0, 0.0])? > 0.95);
//! assert!(edge.evidence(&dvector![0.0, 1.0, 1.0])? < 1e-12);
//! assert!(edge.is_at_most(&floor.or(&wall)?)?);
//! # Ok::<(), echoform_conceptor::Error>(())
//! ```
//!
//! | Need | Use |
//! |---|---|
//! | A conceptor, its aperture, NOT, AND, OR, evidence and projection | [`Conceptor`] |
//! | A correlation matrix, at once or from a stream | [`correlation_matrix`], [`Correlation`] |
//! | Conceptors by name, and morphs between them | [`Library`] |
//! | Principal axes, and many apertures from one decomposition | [`Spectrum`] |
//! | Classes and novelty of vectors | [`VectorClassifier`] |
//!
//! A conceptor of few states in many dimensions works in their span, and [forms no square matrix](Conceptor::from_states).
//!
//! Matrices are `f32` or `f64`. The work is done in `f64`, and ranks are judged at the caller's precision.
//! Conceptors, libraries and classifiers serialize with serde, and are checked when they are read. They come back
//! exactly from any format that keeps every bit: for serde_json, turn on its `float_roundtrip` feature.
#![doc = include_str!("precision.md")]

mod aperture;
mod basis;
mod check;
mod classifier;
mod compare;
mod conceptor;
mod conjunction;
mod correlation;
mod eigen;
mod error;
mod file;
mod inversion;
mod library;
mod logic;
mod span;
mod spectrum;

pub use aperture::adapt_singular_value;
pub use check::check_aperture;
pub use classifier::{Aperture, CrossValidated, Evidence, Rule, VectorClassifier, VectorSpec};
pub use conceptor::Conceptor;
pub use correlation::{Correlation, correlation_matrix};
pub use echoform_linalg::Real;
pub use error::{Error, Result};
pub use library::Library;
pub use nalgebra;
pub use spectrum::Spectrum;
