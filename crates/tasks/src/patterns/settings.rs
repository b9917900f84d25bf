use echoform::memory::{FeatureLoading, FeatureMemory, Generated, Loading, Memory, Rollout, Start};
use echoform::reservoir::{Bias, Distribution, ReservoirSpec, Topology};
use serde::{Deserialize, Serialize};

use super::{Attractor, standard_patterns};
use crate::Result;

/// The reservoir, loading and start state of an experiment.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Settings {
    /// echoform's defaults, with the lower spectral radius advised for chaotic signals where they are loaded.
    Default,
    /// Jaeger's reservoirs, aperture 10, and a random start.
    Published,
}

impl Settings {
    /// The steps of each standard pattern, washout included.
    pub const STANDARD_STEPS: usize = 1500;
    /// The steps of each attractor, washout included.
    pub const ATTRACTOR_STEPS: usize = 2500;

    /// The recipe for loading. It refuses no recall, so that an experiment can count the failures.
    pub fn loading(self) -> Loading {
        match self {
            Self::Default => Loading::default().tolerance(f64::MAX),
            Self::Published => Loading::published(),
        }
    }

    /// A free run of `steps` steps. `seed` draws the published random start.
    pub fn rollout(self, steps: usize, seed: u64) -> Rollout {
        match self {
            Self::Default => Rollout::steps(steps),
            Self::Published => Rollout::steps(steps).start(Start::Random(seed)),
        }
    }

    /// The reservoir of 100 nodes for the [`standard_patterns`].
    pub fn standard_reservoir(self) -> ReservoirSpec {
        match self {
            Self::Default => Loading::reservoir(100, 1),
            Self::Published => published(100, [1.5, 1.5, 0.2]),
        }
    }

    /// The reservoir of 500 nodes for the [`Attractor`]s.
    pub fn attractor_reservoir(self) -> ReservoirSpec {
        match self {
            Self::Default => Loading::reservoir(500, 2).spectral_radius(0.6),
            Self::Published => published(500, [0.6, 1.2, 0.4]),
        }
    }

    /// Loads the four [`standard_patterns`] into the reservoir that `seed` draws.
    ///
    /// # Errors
    /// Only if a factorisation fails.
    pub fn load_standard_patterns(self, seed: u64) -> Result<Memory> {
        self.load_standard_patterns_with(&self.loading(), seed)
    }

    /// As [`load_standard_patterns`](Self::load_standard_patterns), with another recipe.
    ///
    /// # Errors
    /// If the recipe is out of range.
    pub fn load_standard_patterns_with(self, loading: &Loading, seed: u64) -> Result<Memory> {
        let signals = standard_signals();
        let reservoir = self.standard_reservoir().seed(seed).build(1).map_err(echoform::Error::from)?;
        Ok(loading.load_patterns(&reservoir, signals.iter().map(|(name, signal)| (name, signal)))?)
    }

    /// The [recall NRMSE](super::Pattern::recall_nrmse) of each standard pattern, 200 steps into a free run.
    ///
    /// # Errors
    /// If the memory does not hold the standard patterns.
    pub fn standard_recall(self, memory: &Memory, seed: u64) -> Result<[f64; 4]> {
        standard_errors(|name| memory.generate(name, self.rollout(200, seed)))
    }

    /// Loads the four [`standard_patterns`] with random-feature conceptors, and gives the memory with each
    /// pattern's [recall NRMSE](super::Pattern::recall_nrmse), 200 steps into a free run.
    ///
    /// # Errors
    /// If the recipe is out of range.
    pub fn standard_feature_recall(self, loading: &FeatureLoading) -> Result<(FeatureMemory, [f64; 4])> {
        let memory = loading
            .tolerance(f64::MAX)
            .fit(standard_signals().iter().map(|(name, signal)| (name, signal)))?;
        let errors = standard_errors(|name| memory.generate(name, self.rollout(200, loading.seed)))?;
        Ok((memory, errors))
    }

    /// Loads all four [`Attractor`]s, under their names, into the one reservoir that `seed` draws.
    /// They are stored at aperture 1, for [`Memory::optimal_aperture_of`] to choose from there.
    ///
    /// # Errors
    /// Only if a factorisation fails.
    pub fn load_attractors(self, seed: u64) -> Result<Memory> {
        let series = Attractor::ALL
            .iter()
            .map(|system| system.series(Self::ATTRACTOR_STEPS))
            .collect::<Result<Vec<_>>>()?;
        let reservoir = self.attractor_reservoir().seed(seed).build(2).map_err(echoform::Error::from)?;
        let loading = Loading::default().rescale(self.loading().rescale).aperture(1.0).recall_steps(0);
        Ok(loading.load_patterns(&reservoir, Attractor::ALL.map(Attractor::name).into_iter().zip(&series))?)
    }
}

fn standard_signals() -> [(&'static str, Vec<f64>); 4] {
    standard_patterns().map(|(name, pattern)| (name, pattern.values(Settings::STANDARD_STEPS).collect()))
}

fn standard_errors(generate: impl Fn(&str) -> echoform::Result<Generated>) -> Result<[f64; 4]> {
    let mut errors = [0.0; 4];
    for (error, (name, pattern)) in errors.iter_mut().zip(standard_patterns()) {
        *error = pattern.recall_nrmse(generate(name)?.outputs.as_slice())?;
    }
    Ok(errors)
}

/// Gaussian weights, ten connections per node on average, and these scales.
pub(super) fn published(nodes: usize, [radius, input, bias]: [f64; 3]) -> ReservoirSpec {
    ReservoirSpec::new(nodes)
        .topology(Topology::Density(10.0 / nodes as f64))
        .spectral_radius(radius)
        .input_distribution(Distribution::Normal)
        .input_scale(input)
        .bias(Bias::Random(bias))
}
