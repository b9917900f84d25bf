//! Reservoirs that suit loading.

use echoform_reservoir::{Bias, Distribution, ReservoirSpec, Topology};

use super::loading::MAX_NODES;
use super::recall::{GOOD_ENOUGH, first_good, worst_error};
use super::{Loading, Memory, Signal};
use crate::error::require;
use crate::{Real, Result};

/// Spectral radius, input scale and bias scale. The first is the default. The next three remember further
/// back, as long plateaus and long sequences need; the last forgets fast, as chaotic signals need.
const KINDS: [[f64; 3]; 5] =
    [[1.2, 1.7, 1.0], [1.4, 0.9, 0.5], [1.5, 1.5, 0.2], [1.3, 0.7, 0.4], [0.6, 1.7, 1.0]];

/// Normal weights, and independent sources for each node, with which the scales of all conceptor models were chosen.
pub(crate) fn gaussian(nodes: usize, radius: f64, input: f64) -> ReservoirSpec {
    let spec = ReservoirSpec::new(nodes).topology(Topology::InDegree(10)).spectral_radius(radius);
    spec.input_distribution(Distribution::Normal).input_scale(input)
}

pub(super) fn spec(nodes: usize, channels: usize, [radius, input, bias]: [f64; 3]) -> ReservoirSpec {
    gaussian(nodes, radius, input / (channels.max(1) as f64).sqrt()).bias(Bias::Random(bias))
}

impl Loading {
    /// The default reservoir for loading patterns with this many channels: normal weights, spectral radius 1.2,
    /// input scale `1.7 / √channels` and bias scale 1. Chaotic signals do better at radius 0.6.
    ///
    /// The strong input and bias make the states of different patterns span different subspaces.
    pub fn reservoir(nodes: usize, channels: usize) -> ReservoirSpec {
        spec(nodes, channels, KINDS[0])
    }

    /// As [`load_patterns`](Self::load_patterns), into a reservoir of [`nodes`](field@Self::nodes) nodes that it chooses itself.
    ///
    /// It starts with the [default](Self::reservoir). While a recall error is above 0.02 it tries up to four
    /// others, with longer or shorter memory, and keeps the one whose worst error is least.
    ///
    /// ```
    /// let square: Vec<f64> = (0..1500).map(|n| if n % 12 < 6 { 20.0 } else { 25.0 }).collect();
    /// let memory = echoform::memory::Loading::default().fit([("square", &square)])?;
    /// assert!(memory.recall()[0].error < 0.02);
    /// # Ok::<(), echoform::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`load_patterns`](Self::load_patterns), or if `nodes` is not from 1 to 10,000.
    pub fn fit<'a, T: Real>(
        &self,
        patterns: impl IntoIterator<Item = (impl AsRef<str>, impl Into<Signal<'a, T>>)>,
    ) -> Result<Memory<T>> {
        let &Self { nodes, seed, .. } = self;
        require((1..=MAX_NODES).contains(&nodes), "nodes", nodes as f64, "from 1 to 10,000")?;
        self.validate()?;
        let patterns = self.patterns(patterns, None)?;
        let channels = patterns.scaling.channels();
        let loadings = KINDS.into_iter().map(|kind| {
            self.load(self.empty(&spec(nodes, channels, kind).seed(seed).build_as(channels)?)?, &patterns)
        });
        self.checked(first_good(loadings, GOOD_ENOUGH, 0.0, |memory| worst_error(&memory.recall))?, &patterns)
    }
}
