//! The problem on which the echo state models are timed: predicting the next value of a few sine waves.

use anyhow::Result;
use echoform::readout::Delays;
use echoform::reservoir::{ReservoirSpec, Topology};
use echoform::{EsnSpec, Regressor};
use nalgebra::DMatrix;
use serde::Serialize;

pub const WASHOUT: usize = 100;

#[derive(Clone, Copy, Serialize)]
pub struct Waves {
    pub nodes: usize,
    pub channels: usize,
    pub steps: usize,
    pub sequences: usize,
    pub penalty: f64,
    pub forgetting: f64,
    pub seed: u64,
    /// Whether every connection is drawn on its own, as the peers' are, rather than in the default bundles.
    #[serde(skip)]
    pub scattered: bool,
}

impl Waves {
    pub fn new(nodes: usize, channels: usize, steps: usize, seed: u64) -> Self {
        Self {
            nodes,
            channels,
            steps,
            sequences: 1,
            penalty: 1e-6,
            forgetting: 0.999,
            seed,
            scattered: false,
        }
    }

    /// Inputs and targets.
    pub fn pairs(self, steps: usize) -> [DMatrix<f64>; 2] {
        [0, 1].map(|lead| {
            DMatrix::from_fn(self.channels, steps, |channel, step| {
                ((step + lead) as f64 / (4 + channel % 3) as f64).sin()
            })
        })
    }

    pub fn inputs(self) -> DMatrix<f64> {
        let [inputs, _] = self.pairs(self.steps);
        inputs
    }

    pub fn reservoir(self) -> ReservoirSpec {
        let spec = ReservoirSpec::new(self.nodes).seed(self.seed);
        if self.scattered { spec.topology(Topology::InDegree(10)) } else { spec }
    }

    /// With the reservoir already built.
    pub fn spec(self) -> Result<EsnSpec> {
        // The peers' readouts see only the nodes, and their closed loops go on wherever they lead.
        Ok(EsnSpec::new(self.reservoir().build(self.channels)?)
            .delays(Delays::NONE)
            .divergence(f64::MAX)
            .washout(WASHOUT)
            .penalty(self.penalty))
    }

    pub fn trained(self) -> Result<Regressor> {
        let [inputs, targets] = self.pairs(400);
        Ok(self.spec()?.fit_regressor(&inputs, &targets)?)
    }

    /// The sizes other than N, in a few words.
    pub fn label(self) -> String {
        let parts = [
            (self.sequences > 1).then(|| format!("{} × ", self.sequences)),
            (self.steps > 0).then(|| format!("{} steps", self.steps)),
            (self.channels > 1).then(|| format!(", {} channels", self.channels)),
            self.scattered.then(|| ", `InDegree`".into()),
        ];
        parts.into_iter().flatten().collect()
    }
}
