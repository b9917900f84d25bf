//! A set of points, and the factor of their covariance matrix.

use super::factor::{Factor, Panels};
use super::kernel::Blend;
use super::lanes::{Cloud, Lanes, WIDTH, vectorized};

#[derive(Clone)]
pub struct Process<'a> {
    pub cloud: Cloud<'a>,
    /// Rows past the last point are those of the identity.
    pub factor: Factor,
}

impl<'a> Process<'a> {
    pub fn new(points: Vec<&'a [f64]>) -> Self {
        Self { factor: Factor::new(points.len().div_ceil(WIDTH)), cloud: Cloud::new(points) }
    }

    /// Factors the kernel matrix plus `noise`, and returns the logarithm of its determinant. Writes the
    /// kernel's slopes and contrasts to `derivatives`, if given.
    pub fn decompose(
        &mut self,
        kernel: &Blend,
        noise: f64,
        mut derivatives: Option<&mut [Panels; 2]>,
    ) -> Option<f64> {
        vectorized(
            #[inline(always)]
            || {
                let Cloud { points, .. } = &self.cloud;
                for (block, columns) in self.cloud.blocks().enumerate() {
                    let first = block * WIDTH;
                    let present = Lanes::from_fn(|lane| f64::from(first + lane < points.len()));
                    let panel = self.factor.upper.panel_mut(block);
                    let (rows, spare) = panel.split_at_mut(points.len().min(first + WIDTH));
                    spare.fill(Lanes::ZERO);
                    kernel.distances(points, columns, rows);
                    if let Some([slopes, contrasts]) = &mut derivatives {
                        let outputs = slopes.panel_mut(block).iter_mut().zip(contrasts.panel_mut(block));
                        for (row, (slope, contrast)) in rows.iter_mut().zip(outputs) {
                            let profile = kernel.profiles(*row);
                            *row = profile.value * present;
                            (*slope, *contrast) = (profile.slope * present, profile.contrast * present);
                        }
                    } else {
                        for row in rows {
                            *row = kernel.profiles(*row).value * present;
                        }
                    }
                    for lane in 0..WIDTH {
                        panel[first + lane].0[lane] = 1.0 + noise * present.0[lane];
                    }
                }
                self.factor.decompose()
            },
        )
    }

    /// `U⁻ᵀk` for the covariances `k` between these points and each of a block of others.
    pub fn explain(&self, kernel: &Blend, others: &[Lanes]) -> Vec<Lanes> {
        let mut rows = vec![Lanes::ZERO; self.factor.size()];
        vectorized(
            #[inline(always)]
            || {
                kernel.covariances(&self.cloud.points, others, &mut rows);
                self.factor.whiten(&mut rows);
            },
        );
        rows
    }
}

/// The constant mean `m` and the variance `σ²` that are most likely for values `z`.
pub struct Standardised {
    pub mean: f64,
    pub deviation: f64,
    /// `K⁻¹(z − m)/σ` for each process, packed eight to a block.
    pub weights: Vec<Vec<Lanes>>,
}

impl Standardised {
    /// `values` has those of each factored process in turn. The processes are taken to be independent.
    pub fn new(processes: &[Process], mut values: &[f64]) -> Self {
        let count = values.len() as f64;
        // Pairs of `U⁻ᵀ1` and `U⁻ᵀz`.
        let whiten = |process: &Process| {
            let own = values.split_off(..process.cloud.points.len()).unwrap_or_default();
            let mut rows = vec![Lanes::ZERO; process.factor.size()];
            rows.iter_mut().zip(own).for_each(|(row, &value)| (row.0[0], row.0[1]) = (1.0, value));
            vectorized(
                #[inline(always)]
                || process.factor.whiten(&mut rows),
            );
            rows.iter().map(|row| (row.0[0], row.0[1])).collect()
        };
        let pairs: Vec<Vec<_>> = processes.iter().map(whiten).collect();
        let all = || pairs.iter().flatten();
        let mean = all().map(|(one, z)| one * z).sum::<f64>() / all().map(|(one, _)| one * one).sum::<f64>();
        let deviation = (all().map(|(one, z)| (z - mean * one).powi(2)).sum::<f64>() / count).sqrt();

        let weights = processes.iter().zip(&pairs).map(|(process, pairs)| {
            let pack = |pairs: &[(f64, f64)]| {
                Lanes::from_fn(|lane| (pairs[lane].1 - mean * pairs[lane].0) / deviation)
            };
            let mut packed: Vec<_> = pairs.chunks_exact(WIDTH).map(pack).collect();
            vectorized(
                #[inline(always)]
                || process.factor.solve_whitened(&mut packed),
            );
            packed
        });
        Self { mean, deviation, weights: weights.collect() }
    }
}

/// The weight of each point of each process, in order.
pub fn unpack<'a>(processes: &'a [Process], packed: &'a [Vec<Lanes>]) -> impl Iterator<Item = f64> + 'a {
    let own = |(process, packed): (&Process, &'a Vec<Lanes>)| {
        packed.iter().flat_map(|block| block.0).take(process.cloud.points.len())
    };
    processes.iter().zip(packed).flat_map(own)
}
