//! The kernels against brute force, closed forms and nalgebra's own solvers.

mod extremes;
mod packed;
mod radius;
mod semidefinite;
mod streaming;

use nalgebra::DMatrix;
use rand::{RngExt, SeedableRng};

/// Uniform entries in (−1, 1), each present with probability `density`.
fn random(rows: usize, columns: usize, density: f64, seed: u64) -> DMatrix<f64> {
    let mut rng = rand_pcg::Pcg64::seed_from_u64(seed);
    DMatrix::from_fn(
        rows,
        columns,
        |_, _| if rng.random_bool(density) { rng.random_range(-1.0..1.0) } else { 0.0 },
    )
}
