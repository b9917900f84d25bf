//! Portable random numbers in named streams, so that one draw never shifts another.

use rand::{Rng, RngExt, SeedableRng};
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};

/// The generator of the stream `name` of `seed`. It gives the same numbers on every platform.
pub fn stream(seed: u64, name: &str) -> impl Rng + Clone + Send + Sync + use<> {
    // FNV-1a, since the standard library's hash may change between releases.
    let hash = name
        .bytes()
        .fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
    rand_pcg::Pcg64::seed_from_u64(seed ^ hash)
}

/// An independent seed for member `index` of the family `name`.
pub fn sub_seed(seed: u64, name: &str, index: u64) -> u64 {
    stream(stream(seed, name).next_u64().wrapping_add(index), name).next_u64()
}

/// How weights are drawn before they are scaled.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Distribution {
    /// Mean 0 and variance 1.
    Normal,
    /// Uniform from −1 to 1.
    Uniform,
    /// −1 or 1.
    Sign,
}

impl Distribution {
    /// Draws one weight.
    pub fn sample(self, rng: &mut impl Rng) -> f64 {
        match self {
            Self::Normal => rng.sample(StandardNormal),
            Self::Uniform => rng.random_range(-1.0..1.0),
            Self::Sign => [-1.0, 1.0][usize::from(rng.random::<bool>())],
        }
    }
}
