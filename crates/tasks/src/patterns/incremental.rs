//! Filling a memory one pattern at a time (§3.11).

use std::f64::consts::TAU;

use echoform::memory::{Added, Adding, Loading, Memory, Rollout};

use super::settings::published;
use super::{Pattern, Settings};
use crate::Result;

const WASHOUT: usize = 100;
const SAMPLES: usize = 100;

/// Sixteen patterns with Jaeger's periods, which sum to 99 without the sixth to eighth. Those repeat the first three.
pub fn incremental_patterns() -> Vec<Pattern> {
    let sine =
        |period: u8| (0..period).map(|step| (TAU * f64::from(step) / f64::from(period)).sin()).collect();
    let first = [
        sine(10),
        sine(15),
        vec![0.9, 0.382, -0.9, 0.067],
        vec![0.366, -0.9, 0.9, 0.857, -0.852, 0.748],
        vec![-0.835, 0.272, -0.9, 0.264, 0.843, 0.9, 0.202],
    ];
    let later = [
        sine(12),
        vec![-0.9, -0.374, -0.64, 0.9, -0.591],
        vec![0.305, -0.133, -0.9, -0.198, 0.9, -0.116],
        vec![0.308, 0.113, -0.9, 0.41, 0.298, 0.554, -0.755, 0.9],
        vec![0.712, 0.783, 0.9, 0.221, -0.276, -0.9, 0.376],
        vec![0.851, 0.9, -0.9],
        vec![0.815, -0.279, -0.9, 0.9, 0.404, -0.013, 0.46, 0.534, 0.268, -0.35, -0.413],
        vec![0.9, -0.9, -0.703, -0.719, 0.183],
    ];
    let all = first.iter().chain(&first[..3]).chain(&later);
    all.map(|values| Pattern::repeating(values.clone()).expect("each is finite and varies")).collect()
}

/// A memory of 100 nodes that is offered patterns one by one, each for 100 steps after a washout of 100.
///
/// Both settings draw the same reservoir, Jaeger's, and differ only in how patterns are added.
#[derive(Debug, Clone)]
pub struct Filling {
    adding: Adding,
    memory: Memory,
    offered: Vec<Pattern>,
}

impl Filling {
    /// An empty memory in the reservoir that `seed` draws.
    ///
    /// # Errors
    /// Only if a factorisation fails.
    pub fn new(settings: Settings, seed: u64) -> Result<Self> {
        let reservoir =
            published(100, [1.5, 1.5, 0.25]).seed(seed).build(1).map_err(echoform::Error::from)?;
        let (loading, adding) = match settings {
            Settings::Default => (Loading::default(), Adding::default()),
            // Jaeger's penalties are per sample: α⁻² and 0.001.
            Settings::Published => {
                let [recurrent, readout] = [1e-6, 1e-3].map(|penalty| penalty * SAMPLES as f64);
                (
                    Loading::published().recurrent_penalty(recurrent).readout_penalty(readout),
                    Adding::published(),
                )
            }
        };
        Ok(Self { adding, memory: loading.washout(WASHOUT).empty(&reservoir)?, offered: Vec::new() })
    }

    /// The memory, in which each pattern has its position among those offered as its name.
    pub fn memory(&self) -> &Memory {
        &self.memory
    }

    /// Adds a pattern, or gives `None` if it does not fit.
    ///
    /// # Errors
    /// Only if a factorisation fails.
    pub fn offer(&mut self, pattern: &Pattern) -> Result<Option<Added>> {
        let (name, signal) =
            (self.offered.len().to_string(), Vec::from_iter(pattern.values(WASHOUT + SAMPLES)));
        self.offered.push(pattern.clone());
        match self.memory.add_pattern(&self.adding, &name, &signal) {
            Err(echoform::Error::DoesNotFit { .. }) => Ok(None),
            added => Ok(Some(added?)),
        }
    }

    /// The present [recall NRMSE](Pattern::recall_nrmse) of each pattern offered, on 200 steps after 200 free ones.
    /// It is `None` for one that was refused.
    ///
    /// # Errors
    /// If a run diverges.
    pub fn recall(&self) -> Result<Vec<Option<f64>>> {
        let error = |(at, pattern): (usize, &Pattern)| {
            let name = at.to_string();
            let measure =
                || pattern.recall_nrmse(self.memory.generate(&name, Rollout::steps(200))?.outputs.as_slice());
            self.memory.library().contains(&name).then(measure).transpose()
        };
        self.offered.iter().enumerate().map(error).collect()
    }
}
