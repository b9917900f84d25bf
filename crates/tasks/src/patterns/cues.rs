//! Recall of random patterns from a short cue (§3.14).

use echoform::memory::{Cueing, Memory};
use echoform::reservoir::{Distribution, random};
use serde::{Deserialize, Serialize};

use super::settings::published;
use super::{Pattern, Settings};
use crate::error::{Result, require};

/// The length of a cue. The published settings get their washout of 20 steps besides.
pub const CUE_STEPS: usize = 15;
const PERIOD: usize = 4;
const WASHOUT: usize = 100;
const SAMPLES: usize = 400;

/// How a pattern is found from its cue.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Recaller {
    /// By [`Memory::autoconceptor`].
    Autoconceptor,
    /// By [`Memory::recognise`], which does not adapt, and so meets no noise on the nodes.
    Library,
}

/// Normal noise.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Disturbance {
    /// On the cue, in units of the pattern's standard deviation.
    Cue(f64),
    /// On every node, while the autoconceptor adapts.
    Nodes(f64),
}

/// A memory of 100 nodes that holds random patterns of period 4.
#[derive(Debug, Clone)]
pub struct CueTask {
    memory: Memory,
    patterns: Vec<Pattern>,
    cueing: Cueing,
    seed: u64,
}

impl CueTask {
    /// Draws `count` patterns and a reservoir from `seed`, and loads them.
    ///
    /// # Errors
    /// If `count` is not from 1 to 10,000.
    pub fn new(settings: Settings, count: usize, seed: u64) -> Result<Self> {
        require((1..=10_000).contains(&count), "the number of patterns", count as f64, "from 1 to 10,000")?;
        let draw = |at| Pattern::random(PERIOD, random::sub_seed(seed, "patterns", at));
        let patterns = (0..count as u64).map(draw).collect::<Result<Vec<_>>>()?;
        let signals =
            Vec::from_iter(patterns.iter().map(|pattern| Vec::from_iter(pattern.values(WASHOUT + SAMPLES))));
        let (spec, cueing) = match settings {
            Settings::Default => (settings.standard_reservoir(), Cueing::default()),
            Settings::Published => (published(100, [1.5, 1.5, 0.5]), Cueing::published()),
        };
        let reservoir = spec.seed(seed).build(1).map_err(echoform::Error::from)?;
        let named = signals.iter().enumerate().map(|(at, signal)| (at.to_string(), signal));
        let memory = settings.loading().washout(WASHOUT).load_patterns(&reservoir, named)?;
        Ok(Self { memory, patterns, cueing, seed })
    }

    /// The [recall NRMSE](Pattern::recall_nrmse) against the clean pattern, on 200 steps, for each of the first
    /// ten patterns. Each cue starts at a random phase, with the reservoir at rest.
    ///
    /// # Errors
    /// If the noise is out of range.
    pub fn errors(&self, recaller: Recaller, disturbance: Disturbance) -> Result<Vec<f64>> {
        let (on_cue, on_nodes) = match disturbance {
            Disturbance::Cue(size) => (size, 0.0),
            Disturbance::Nodes(size) => (0.0, size),
        };
        let error = |(pattern, at): (&Pattern, u64)| {
            let seed = random::sub_seed(self.seed, "cue", at);
            let (mut rng, phase) = (random::stream(seed, "cue"), (seed % PERIOD as u64) as usize);
            let clean = pattern.values(phase + self.cueing.washout.unwrap_or(0) + CUE_STEPS).skip(phase);
            let size = on_cue * pattern.deviation();
            let cue = Vec::from_iter(clean.map(|value| value + size * Distribution::Normal.sample(&mut rng)));
            let run = match recaller {
                Recaller::Autoconceptor => {
                    let found =
                        self.memory.autoconceptor(&self.cueing.clone().noise(on_nodes).seed(seed), &cue)?;
                    self.memory.generate(&found, found.rollout(200))?
                }
                Recaller::Library => {
                    let found = self.memory.recognise(&cue)?;
                    self.memory.generate(&found.name, found.rollout(200))?
                }
            };
            pattern.recall_nrmse(run.outputs.as_slice())
        };
        self.patterns.iter().zip(0..10).map(error).collect()
    }
}
