//! The search on which the optimizer is timed: Rosenbrock's function, which costs next to nothing.

use anyhow::Result;
use echoform::bayes::{Optimizer, Space};

pub const DIMENSIONS: usize = 6;

/// The lowest loss of `budget` trials, proposed one at a time.
pub fn search(budget: usize, seed: u64) -> Result<f64> {
    let mut space = Space::new();
    let axes = (0..DIMENSIONS).map(|axis| space.linear(&format!("x{axis}"), -2.048..=2.048));
    let axes = axes.collect::<Result<Vec<_>, _>>()?;
    let best = Optimizer::new(space).seed(seed).minimize(budget, |trial| {
        let term = |x: f64, y: f64| 100.0 * (y - x * x).powi(2) + (1.0 - x).powi(2);
        axes.windows(2).map(|pair| term(trial[pair[0]], trial[pair[1]])).sum()
    })?;
    Ok(best.loss)
}
