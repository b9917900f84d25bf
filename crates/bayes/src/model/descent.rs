//! Walks candidates downhill on the fitted surface `Σ α_i·k(x, x_i)`, eight at a time.
//!
//! A step costs `O(n)` where a prediction with its variance costs `O(n²)`, so the posterior is asked
//! only about points that have been brought somewhere promising.

use super::kernel::Blend;
use super::lanes::{Cloud, Lanes, WIDTH, keep_lanes, vectorized};
use super::process::Process;

pub struct Surface<'a> {
    pub kernel: Blend,
    pub process: Process<'a>,
    pub weights: Vec<f64>,
}

/// A candidate, and the longest step that it may take, in units of the dimensions' scales.
pub struct Walker {
    pub at: Vec<f64>,
    pub reach: f64,
}

impl Walker {
    /// A walker whose steps cross a basin quickly and seldom jump over one.
    pub fn striding(at: Vec<f64>) -> Self {
        Self { at, reach: 0.3 }
    }
}

impl<'a> Surface<'a> {
    /// The finished trials.
    pub fn points(&self) -> &[&'a [f64]] {
        &self.process.cloud.points
    }

    /// The height at each point.
    pub fn heights(&self, cloud: &Cloud) -> Vec<f64> {
        let (mut heights, mut rows) = (Vec::new(), vec![Lanes::ZERO; self.weights.len()]);
        vectorized(
            #[inline(always)]
            || {
                for block in cloud.blocks() {
                    self.kernel.covariances(self.points(), block, &mut rows);
                    let mut height = Lanes::ZERO;
                    for (&row, &weight) in rows.iter().zip(&self.weights) {
                        height += row * weight;
                    }
                    heights.extend(height.0);
                }
            },
        );
        heights.truncate(cloud.points.len());
        heights
    }

    /// The distance to the nearest finished trial, in length scales, and at most 1.
    pub fn gap(&self, at: &[f64]) -> f64 {
        let nearest = vectorized(
            #[inline(always)]
            || {
                let mut nearest = Lanes::splat(5.0);
                for block in self.process.cloud.blocks() {
                    nearest = nearest.min(self.kernel.against(at, block));
                }
                nearest
            },
        );
        (nearest.0.into_iter().fold(5.0, f64::min) / 5.0).sqrt()
    }

    /// Takes `steps` projected gradient steps of Barzilai–Borwein length. A dimension of scale 0 is held.
    pub fn descend(&self, walkers: &mut [Walker], scales: &[f64], steps: usize) {
        for group in walkers.chunks_mut(WIDTH) {
            let starts: Vec<&[f64]> = group.iter().map(|walker| walker.at.as_slice()).collect();
            let reach = Lanes::from_fn(|lane| group[lane.min(group.len() - 1)].reach);
            let mut block = Cloud::new(starts).blocks().flatten().copied().collect::<Vec<_>>();
            vectorized(
                #[inline(always)]
                || self.descend_block(&mut block, reach, scales, steps),
            );
            for (lane, walker) in group.iter_mut().enumerate() {
                walker.at.iter_mut().zip(&block).for_each(|(x, lanes)| *x = lanes.0[lane]);
            }
        }
    }

    #[inline(always)]
    fn descend_block(&self, at: &mut [Lanes], reach: Lanes, scales: &[f64], steps: usize) {
        let (mut next, mut gradient, mut next_gradient) = (at.to_vec(), at.to_vec(), at.to_vec());
        let mut pulls = vec![Lanes::ZERO; self.weights.len()];
        let mut height = self.evaluate(at, &mut gradient, &mut pulls);
        let mut rates = [f64::INFINITY; WIDTH];
        let moving: Vec<usize> = (0..at.len()).filter(|&j| scales[j] > 0.0).collect();
        for _ in 0..steps {
            for (lane, rate) in rates.iter_mut().enumerate() {
                // A push against a wall moves nothing, so it does not count towards the step's length.
                let blocked = |j: usize| at[j].0[lane] == if gradient[j].0[lane] > 0.0 { 0.0 } else { 1.0 };
                let free = moving.iter().filter(|&&j| !blocked(j));
                let norm = free.map(|&j| (gradient[j].0[lane] * scales[j]).powi(2)).sum::<f64>().sqrt();
                *rate = rate.min(reach.0[lane] / (norm + 1e-30));
                for &j in &moving {
                    let step = *rate * gradient[j].0[lane] * scales[j] * scales[j];
                    next[j].0[lane] = (at[j].0[lane] - step).clamp(0.0, 1.0);
                }
            }
            let next_height = self.evaluate(&next, &mut next_gradient, &mut pulls);
            for (lane, rate) in rates.iter_mut().enumerate() {
                if next_height.0[lane] >= height.0[lane] {
                    *rate *= 0.3;
                    continue;
                }
                let (mut length, mut curvature) = (0.0, 0.0);
                for &j in &moving {
                    let step = next[j].0[lane] - at[j].0[lane];
                    length += (step / scales[j]).powi(2);
                    curvature += step * (next_gradient[j].0[lane] - gradient[j].0[lane]);
                    at[j].0[lane] = next[j].0[lane];
                    gradient[j].0[lane] = next_gradient[j].0[lane];
                }
                height.0[lane] = next_height.0[lane];
                *rate = if curvature > 0.0 { length / curvature } else { f64::INFINITY };
            }
        }
    }

    /// The surface's height at a block of points. Writes its gradient.
    #[inline(always)]
    fn evaluate(&self, at: &[Lanes], gradient: &mut [Lanes], pulls: &mut [Lanes]) -> Lanes {
        let mut height = Lanes::ZERO;
        self.kernel.distances(self.points(), at, pulls);
        for (pull, &weight) in pulls.iter_mut().zip(&self.weights) {
            let profile = self.kernel.profiles(*pull);
            height += profile.value * weight;
            *pull = profile.slope * weight;
        }
        for (j, ((slope, &x), &weight)) in gradient.iter_mut().zip(at).zip(&self.kernel.weights).enumerate() {
            let mut sum = Lanes::ZERO;
            for (&pull, point) in pulls.iter().zip(self.points()) {
                sum += pull * (x - point[j]);
            }
            *slope = sum * -weight;
            keep_lanes();
        }
        height
    }
}
