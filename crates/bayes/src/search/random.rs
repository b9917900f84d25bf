//! The random streams of a search.

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;

/// The independent uses of the seed.
pub enum Stream {
    Strata,
    Design,
    Candidates,
}

/// Every draw follows from the seed and a trial's number, so a saved search needs no generator state.
pub fn generator(seed: u64, stream: Stream, index: usize) -> Pcg64 {
    let scramble = |value: u64| Pcg64::seed_from_u64(value).next_u64();
    Pcg64::seed_from_u64(scramble(scramble(seed) ^ stream as u64) ^ index as u64)
}
