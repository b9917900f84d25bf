//! Reservoirs against reference trajectories, a plain transcription of the rule, and each other.

mod building;
mod extremes;
mod reference;
mod running;
mod variants;

use echoform_reservoir::{Distribution, Real, random};
use nalgebra::DMatrix;

fn signal<T: Real>(channels: usize, steps: usize, seed: u64) -> DMatrix<T> {
    let mut rng = random::stream(seed, "signal");
    DMatrix::from_fn(channels, steps, |_, _| T::of(Distribution::Normal.sample(&mut rng)))
}
