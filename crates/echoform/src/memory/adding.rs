//! The recipe for adding a pattern, and its outcome.

use serde::{Deserialize, Serialize};

use super::Recall;
use crate::setters;

/// How [`Memory::add_pattern`](super::Memory::add_pattern) changes the weights.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Method {
    /// Solves loading's regressions again from their sums over all patterns, as if all had been loaded at once.
    /// Where recall needs it, the penalties fall by up to 1e4, and the new pattern drives with another gain.
    #[default]
    Joint,
    /// Jaeger's rule: what the weights get wrong is regressed on `¬A·x`, and added to them.
    FreeSpace,
}

/// The recipe for adding one pattern to a memory. [`Memory::add_pattern`](super::Memory::add_pattern) has an example.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Adding {
    /// Default: joint.
    pub method: Method,
    /// Default: `None`, for the one from 10 to 10,000 that recalls the pattern best.
    pub aperture: Option<f64>,
    /// Default: `None`, for that of the memory's [`Loading`](super::Loading).
    pub washout: Option<usize>,
    /// The largest [recall error](super::recall_error) that the new pattern may have, and the most by which an
    /// earlier one may have moved since it was loaded. A chaotic or noisy pattern gets the same allowance as in
    /// [loading](field@super::Loading::tolerance). Default: 0.05.
    pub tolerance: f64,
}

impl Default for Adding {
    fn default() -> Self {
        Self { method: Method::Joint, aperture: None, washout: None, tolerance: 0.05 }
    }
}

impl Adding {
    /// Jaeger's method, at aperture 1,000. It refuses nothing.
    pub fn published() -> Self {
        Self { method: Method::FreeSpace, ..Self::default().aperture(1000.0).tolerance(f64::MAX) }
    }

    setters!(method: Method, aperture: f64, washout: usize, tolerance: f64);
}

/// What adding a pattern did.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Added {
    /// How well the new pattern is recalled.
    pub recall: Recall,
    /// The memory's [quota](super::Memory::quota) now.
    pub quota: f64,
    /// The part of it that this pattern took.
    pub quota_taken: f64,
    /// The most by which an earlier pattern has moved since it was loaded, as a recall error.
    pub drift: f64,
}
