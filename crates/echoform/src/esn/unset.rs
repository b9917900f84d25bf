//! Which settings of a recipe are the user's, and which a fit may choose.

use serde::{Deserialize, Serialize};

/// A setting that a fit chooses unless the user has set it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Setting {
    Topology,
    SpectralRadius,
    Leak,
    InputScale,
    Bias,
    Activation,
    SquaredFraction,
    Delays,
    Scale,
    Noise,
    Feedback,
}

impl Setting {
    /// Those of a reservoir itself.
    pub const OF_RESERVOIR: [Self; 6] =
        [Self::Topology, Self::SpectralRadius, Self::Leak, Self::InputScale, Self::Bias, Self::Activation];
}
