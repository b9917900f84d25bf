use echoform_readout::Pooling;
use echoform_reservoir::{ReservoirSpec, Topology};
use serde::{Deserialize, Serialize};

use crate::error::require;
use crate::memory::gaussian;
use crate::{Result, setters};

/// The default encodings leave out the inputs where these would add more values than this to a vector.
const MAX_INPUT_VALUES: usize = 400;

/// The recipe for turning a sequence into one vector.
///
/// The scaled sequence drives a reservoir, and is cut into `parts` of equal length. The vector lists, part after
/// part, the mean state and then the mean input.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Encoding {
    /// The reservoir. The [spec's seed](super::SequenceSpec::seed) is added to its own.
    pub reservoir: ReservoirSpec,
    /// From 1 to 1,000.
    pub parts: usize,
    /// If set, each channel is first replaced by its least-squares polynomial of this degree, at most 10, taken
    /// at `parts` even steps from the first to the last. This removes noise, and differences in speed.
    pub degree: Option<usize>,
    /// Whether the inputs join the states.
    pub inputs: bool,
    /// Whether all sequences start from one random state, instead of from rest.
    pub random_start: bool,
}

impl Encoding {
    /// The means of states and inputs over `parts` parts, from rest and with no smoothing.
    pub fn new(reservoir: ReservoirSpec, parts: usize) -> Self {
        Self { reservoir, parts, degree: None, inputs: true, random_start: false }
    }

    setters!(reservoir: ReservoirSpec, parts: usize, degree: usize, inputs: bool, random_start: bool);

    /// Jaeger's encoding of the Japanese Vowels: four points of a cubic, through ten dense nodes.
    pub fn published() -> Self {
        let reservoir = gaussian(10, 1.2, 0.2).topology(Topology::Density(1.0));
        Self { random_start: true, ..Self::new(reservoir, 4).degree(3) }
    }

    /// What a fit tries by default, for sequences of this typical length: from a few smooth points to a fine
    /// outline, for classes that differ in shape, and fast and slow reservoirs, for those that differ in rhythm.
    pub fn candidates(channels: usize, length: usize) -> Vec<Self> {
        let input = (channels.max(1) as f64).sqrt().recip();
        let over = |nodes, parts| Self::new(gaussian(nodes, 0.9, input), parts);
        let slow = gaussian(100, 0.9, input).leak((25.0 / length as f64).clamp(0.01, 0.3));
        // Each with the shortest length that it suits.
        let all = [
            (0, over(120, 1)),
            (0, Self::new(gaussian(40, 0.5, 0.35 * input), 4).degree(3)),
            (6, over(60, 3)),
            (24, over(24, 8)),
            (48, over(8, 24)),
            (48, Self::new(slow, 2)),
        ];
        let suited = all.into_iter().filter(|&(shortest, _)| length >= shortest);
        suited.map(|(_, one)| Self { inputs: channels <= MAX_INPUT_VALUES / one.parts, ..one }).collect()
    }

    pub(super) fn validate(&self) -> Result<()> {
        Pooling::Segments(self.parts).parts()?;
        // Refused here, before a large reservoir is built: no classifier takes a longer vector.
        let values = self.parts as f64 * self.reservoir.nodes as f64;
        require(values <= 16_000.0, "parts × nodes", values, "at most 16,000")?;
        let degree = self.degree.unwrap_or_default();
        require(degree <= 10, "the degree", degree as f64, "at most 10")
    }
}
