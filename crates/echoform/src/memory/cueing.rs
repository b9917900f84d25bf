use echoform_conceptor::check_aperture;
use serde::{Deserialize, Serialize};

use crate::error::require;
use crate::{Result, setters};

/// The recipe for an [`Autoconceptor`](super::Autoconceptor).
///
/// The cue drives the reservoir, and its states give a first conceptor. The memory then runs freely, while
/// `C ← C + (rate / N)·((x − C·x)·xᵀ − α⁻²·C)` sharpens it. Of all apertures and washouts, the one whose run
/// matches the cue best is kept.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Cueing {
    /// The apertures to try: up to 100, each at least 1. Default: 5, 15, 50 and 200.
    pub apertures: Vec<f64>,
    /// The leading steps of the cue that only drive. Default: `None`, to try a third, a half and two thirds.
    pub washout: Option<usize>,
    /// If set, the first conceptor grows from 0 by the rule at this rate. Default: `None`, for the exact
    /// conceptor of the cue's states, to which that would converge.
    pub cue_rate: Option<f64>,
    /// The rate in the free run, from 0 to 2. Default: 1.
    pub rate: f64,
    /// The steps of adaptation in the free run, up to 1,000,000. Default: 300.
    pub steps: usize,
    /// The standard deviation of noise on every node during those steps, to test robustness. Default: 0.
    pub noise: f64,
    /// The source of that noise. Default: 0.
    pub seed: u64,
}

impl Default for Cueing {
    fn default() -> Self {
        let apertures = vec![5.0, 15.0, 50.0, 200.0];
        Self { apertures, washout: None, cue_rate: None, rate: 1.0, steps: 300, noise: 0.0, seed: 0 }
    }
}

impl Cueing {
    /// Jaeger's settings: aperture 100, and growth from 0 at rate 2 after a washout of 20 steps.
    pub fn published() -> Self {
        Self { cue_rate: Some(2.0), ..Self::default().aperture(100.0).washout(20) }
    }

    /// Fixes the aperture.
    #[must_use]
    pub fn aperture(self, aperture: f64) -> Self {
        Self { apertures: vec![aperture], ..self }
    }

    setters!(apertures: Vec<f64>, washout: usize, cue_rate: f64, rate: f64, steps: usize, noise: f64, seed: u64);

    pub(super) fn validate(&self) -> Result<()> {
        let count = self.apertures.len();
        require((1..=100).contains(&count), "the number of apertures", count as f64, "from 1 to 100")?;
        for &aperture in &self.apertures {
            check_aperture("the aperture", aperture)?;
            require(aperture >= 1.0, "the aperture", aperture, "at least 1")?;
        }
        for (name, rate) in [("cue_rate", self.cue_rate.unwrap_or_default()), ("rate", self.rate)] {
            require((0.0..=2.0).contains(&rate), name, rate, "from 0 to 2")?;
        }
        require(self.steps <= 1_000_000, "steps", self.steps as f64, "at most 1,000,000")?;
        require((0.0..=1e6).contains(&self.noise), "noise", self.noise, "from 0 to 1e6")
    }
}
