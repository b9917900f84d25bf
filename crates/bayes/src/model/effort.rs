//! How much work one proposal gets.

/// Batches this large serve objectives that are cheap, or are evaluated side by side in SIMD lanes. Full care would
/// then cost more than the objective.
const LARGE_BATCH: usize = 8;
/// A smooth objective repays an exact fit with digits of precision. One with more noise than this hardly tells
/// fits apart.
const NOISY: f64 = 1e-4;

#[derive(Clone, Copy)]
pub struct Effort {
    /// The most finished trials that the model holds.
    pub points: usize,
    /// The last fit stands until the results have grown by this share.
    pub growth: f64,
    /// L-BFGS iterations from the last fit.
    pub iterations: u64,
    /// Whether to fit from the prior too now and then, to get out of a poor local optimum.
    pub restarts: bool,
    /// The steps of a descent to a minimum of the fitted surface.
    pub descent_steps: usize,
}

impl Effort {
    pub const FULL: Self =
        Self { points: 192, growth: 0.02, iterations: 10, restarts: true, descent_steps: 100 };
    const BRISK: Self = Self { growth: 0.1, iterations: 6, restarts: false, descent_steps: 20, ..Self::FULL };
    const ROUGH: Self = Self { points: 96, growth: 0.3, ..Self::BRISK };

    /// For a batch of this size, where the last fit found this `noise` variance.
    pub fn new(batch: usize, noise: Option<f64>) -> Self {
        match noise {
            _ if batch < LARGE_BATCH => Self::FULL,
            Some(noise) if noise > NOISY => Self::ROUGH,
            _ => Self::BRISK,
        }
    }
}
