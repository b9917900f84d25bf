//! Recurrent matrices of unit spectral radius, drawn once and shared.

use std::sync::{Arc, Mutex, PoisonError};

use echoform_linalg::{Packed, Real, spectral_radius};

use crate::error::{Error, Result};
use crate::random::{self, Distribution};
use crate::reservoir::{Reservoir, is_rescalable};
use crate::spec::ReservoirSpec;
use crate::topology::Topology;

/// How often a draw that cannot be rescaled is repeated.
const ATTEMPTS: usize = 64;
/// How many matrices a cache keeps.
const CAPACITY: usize = 32;

/// Everything that the recurrent matrix depends on.
#[derive(Debug, Clone, Copy, PartialEq)]
struct Wiring {
    nodes: usize,
    topology: Topology,
    weights: Distribution,
    seed: u64,
}

impl Wiring {
    fn draw<T: Real>(self) -> Result<Packed<T>> {
        let mut rng = random::stream(self.seed, "recurrent");
        for _ in 0..ATTEMPTS {
            let raw = Packed::from_entries(
                self.nodes,
                self.nodes,
                self.topology.draw(self.nodes, self.weights, &mut rng),
            )?;
            let radius = if self.topology.has_unit_gain() { 1.0 } else { spectral_radius(&raw)? };
            if is_rescalable(radius, &raw) {
                let scaled = raw.entries().map(|(row, column, value)| (row, column, T::of(value / radius)));
                return Ok(Packed::from_entries(self.nodes, self.nodes, scaled)?);
            }
        }
        Err(Error::Nilpotent)
    }
}

/// Builds reservoirs, and remembers their latest recurrent matrices.
///
/// A search over radius, leak, input and bias then pays for the spectral radius once. The result is
/// the same as that of [`ReservoirSpec::build`].
#[derive(Debug, Default)]
pub struct WiringCache<T: Real = f64> {
    matrices: Mutex<Vec<(Wiring, Arc<Packed<T>>)>>,
}

impl<T: Real> WiringCache<T> {
    /// An empty cache.
    pub fn new() -> Self {
        Self::default()
    }

    /// The reservoir that `spec` describes, for `inputs` channels.
    ///
    /// # Errors
    /// As [`ReservoirSpec::build`].
    pub fn build(&self, spec: &ReservoirSpec, inputs: usize) -> Result<Reservoir<T>> {
        spec.validate(inputs)?;
        let wiring = Wiring {
            nodes: spec.nodes,
            topology: spec.topology,
            weights: spec.weight_distribution,
            seed: spec.seed,
        };
        let matrices = || self.matrices.lock().unwrap_or_else(PoisonError::into_inner);
        let known = matrices().iter().find(|(known, _)| *known == wiring).map(|(_, matrix)| matrix.clone());
        let recurrent = match known {
            Some(matrix) => matrix,
            None => {
                let matrix = Arc::new(wiring.draw()?);
                let mut matrices = matrices();
                matrices.insert(0, (wiring, matrix.clone()));
                matrices.truncate(CAPACITY);
                matrix
            }
        };
        spec.around(recurrent, inputs)
    }
}

impl ReservoirSpec {
    /// The `f64` reservoir for `inputs` channels.
    ///
    /// # Errors
    /// If a parameter is out of range, the matrices would have more than 1e8 entries, or the density is
    /// so low that repeated draws have no cycle.
    pub fn build(&self, inputs: usize) -> Result<Reservoir> {
        self.build_as(inputs)
    }

    /// As [`build`](Self::build), in either precision.
    ///
    /// # Errors
    /// As [`build`](Self::build).
    pub fn build_as<T: Real>(&self, inputs: usize) -> Result<Reservoir<T>> {
        WiringCache::new().build(self, inputs)
    }
}
