use echoform_linalg::{Real, share_of};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, require};

/// The feature map that squares the first `⌊η_r·N⌋` of N nodes and keeps the rest.
///
/// On a reservoir that is odd in its input, η_r = 0 gives odd features and η_r = 1 even ones.
///
/// ```
/// let mut state = [-2.0, -3.0, -4.0];
/// echoform_readout::Squared::fraction(0.7)?.apply(&mut state);
/// assert_eq!(state, [4.0, 9.0, -4.0]);
/// # Ok::<(), echoform_readout::Error>(())
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "f64", into = "f64")]
pub struct Squared(f64);

impl Squared {
    /// Squares this share η_r of the nodes.
    ///
    /// # Errors
    /// Unless it is from 0 to 1.
    pub fn fraction(fraction: f64) -> Result<Self> {
        require((0.0..=1.0).contains(&fraction), "squared_fraction", fraction, "from 0 to 1")?;
        Ok(Self(fraction))
    }

    /// How many of `nodes` are squared.
    #[inline]
    pub fn count(self, nodes: usize) -> usize {
        if self.0 == 0.0 { 0 } else { share_of(self.0, nodes) }
    }

    /// Turns one state into its features.
    pub fn apply<T: Real>(self, state: &mut [T]) {
        let count = self.count(state.len());
        state[..count].iter_mut().for_each(|value| *value *= *value);
    }
}

impl TryFrom<f64> for Squared {
    type Error = Error;

    fn try_from(fraction: f64) -> Result<Self> {
        Self::fraction(fraction)
    }
}

impl From<Squared> for f64 {
    fn from(squared: Squared) -> Self {
        squared.0
    }
}
