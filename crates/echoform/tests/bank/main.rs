//! The bank of linear memories, through its public calls.

mod files;
mod learning;
mod reference;

use echoform::Bank;
use echoform::reservoir::{Distribution, random};
use nalgebra::DMatrix;

type Sequences = Vec<DMatrix<f64>>;

fn small() -> Bank {
    Bank::default().nodes(512)
}

/// Standard normal.
fn noise(rows: usize, steps: usize, seed: u64) -> DMatrix<f64> {
    let mut rng = random::stream(seed, "test");
    DMatrix::from_fn(rows, steps, |_, _| Distribution::Normal.sample(&mut rng))
}

/// Waves of random phase and unequal length under noise of this `size`, whose period is their label.
fn waves(labels: &[usize], channels: usize, size: f64, seed: u64) -> Sequences {
    let sequence = |(index, &label): (usize, &usize)| {
        let noise = noise(channels, 30 + index * 7 % 23, seed << 20 | index as u64);
        let wave = |step: usize| (step as f64 / [0.7, 1.4, 3.0][label] + 9.0 * noise[0]).sin();
        noise.map_with_location(|_, step, value| wave(step) + size * value)
    };
    labels.iter().enumerate().map(sequence).collect()
}

fn in_turn(count: usize, classes: usize) -> Vec<usize> {
    (0..count).map(|index| index % classes).collect()
}
