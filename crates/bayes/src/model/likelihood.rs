//! The marginal likelihood of the warped values, and its gradient.
//!
//! With `K` the kernel matrix plus noise, the constant mean `m` and the variance `σ²` have closed
//! forms, which leaves `−ln p = n/2·ln σ² + ½·ln det K − Σ ln(dz/dh)` up to a constant. Its derivative
//! by a kernel parameter is `½·tr((K⁻¹ − ααᵀ/σ²)·dK)`, where `α = K⁻¹(z − m)`.
//! Between [groups](super::groups) of trials, `K` is taken to be zero.

use super::factor::Panels;
use super::hyperparameters::Hyperparameters;
use super::kernel::{Blend, separations};
use super::lanes::{Lanes, WIDTH, keep_lanes, tile, vectorized};
use super::process::{Process, Standardised, unpack};
use super::warp::Warped;

/// The likelihood at one setting of the hyperparameters.
pub struct Evaluation {
    /// `−ln p`.
    pub cost: f64,
    /// Its derivative by each hyperparameter.
    pub gradient: Vec<f64>,
}

/// The data of one fit, and the storage that its evaluations share.
pub struct Likelihood<'a> {
    groups: Vec<Process<'a>>,
    /// Those of each group in turn.
    heights: Vec<f64>,
    /// The kernel's slopes and contrasts within each group.
    derivatives: Vec<[Panels; 2]>,
    inverse: Panels,
}

impl<'a> Likelihood<'a> {
    pub fn new(points: &[&'a [f64]], heights: &[f64], groups: &[Vec<usize>]) -> Self {
        let process = |group: &Vec<usize>| Process::new(group.iter().map(|&index| points[index]).collect());
        let blocks = || groups.iter().map(|group| group.len().div_ceil(WIDTH));
        Self {
            groups: groups.iter().map(process).collect(),
            heights: groups.iter().flatten().map(|&index| heights[index]).collect(),
            derivatives: blocks().map(|blocks| [blocks; 2].map(Panels::zeros)).collect(),
            inverse: Panels::zeros(blocks().max().unwrap_or(0)),
        }
    }

    /// The number of points.
    pub fn size(&self) -> usize {
        self.heights.len()
    }

    /// `None` if the arithmetic breaks down at these hyperparameters.
    pub fn evaluate(&mut self, hyperparameters: &Hyperparameters) -> Option<Evaluation> {
        let (kernel, mut log_determinant) = (hyperparameters.kernel(), 0.0);
        for (group, derivatives) in self.groups.iter_mut().zip(&mut self.derivatives) {
            log_determinant += group.decompose(&kernel, hyperparameters.noise(), Some(derivatives))?;
        }
        let warped = Warped::new(&self.heights, hyperparameters.log_shifts());
        let Standardised { deviation, weights, .. } = Standardised::new(&self.groups, &warped.values);
        let cost = self.size() as f64 * deviation.ln() + 0.5 * log_determinant - warped.log_jacobian;

        let mut sums =
            Sums { lengths: vec![Lanes::ZERO; kernel.weights.len()], roughness: Lanes::ZERO, trace: 0.0 };
        for ((group, derivatives), weights) in self.groups.iter().zip(&self.derivatives).zip(&weights) {
            vectorized(
                #[inline(always)]
                || sums.add(group, derivatives, weights, &mut self.inverse),
            );
        }
        let Blend { weights: scales, roughness } = kernel;
        let mut gradient: Vec<_> =
            sums.lengths.iter().zip(scales).map(|(sum, scale)| sum.sum() * scale).collect();
        gradient.push(sums.roughness.sum() * roughness * (1.0 - roughness));
        gradient.push(0.5 * sums.trace * hyperparameters.log_noise().exp());
        for (slopes, jacobian_slope) in warped.slopes.iter().zip(warped.log_jacobian_slopes) {
            let pull: f64 =
                unpack(&self.groups, &weights).zip(slopes).map(|(weight, slope)| weight * slope).sum();
            gradient.push(pull / deviation - jacobian_slope);
        }
        (cost + gradient.iter().sum::<f64>()).is_finite().then_some(Evaluation { cost, gradient })
    }
}

/// Sums of `K⁻¹ − ααᵀ/σ²`.
struct Sums {
    /// Over all pairs, times the kernel's slope and each dimension's separation.
    lengths: Vec<Lanes>,
    /// Over all pairs, times the kernel's contrast.
    roughness: Lanes,
    trace: f64,
}

impl Sums {
    #[inline(always)]
    fn add(
        &mut self,
        group: &Process,
        [slopes, contrasts]: &[Panels; 2],
        weights: &[Lanes],
        inverse: &mut Panels,
    ) {
        group.factor.invert(inverse);
        let last = weights.len() - 1;
        for (right, columns) in group.cloud.blocks().enumerate() {
            for (left, rows) in group.cloud.blocks().enumerate().take(right + 1) {
                let mut pulls =
                    tile(&inverse.panel(last - left)[WIDTH * (right - left)..], inverse.panel(last - right));
                // A diagonal block holds each pair twice.
                let share = if left == right { 0.5 } else { 1.0 };
                for (row, (pull, &slope)) in
                    pulls.iter_mut().zip(&slopes.panel(right)[WIDTH * left..]).enumerate()
                {
                    let excess = *pull - weights[right] * weights[left].0[row];
                    if left == right && WIDTH * left + row < group.cloud.points.len() {
                        self.trace += excess.0[row];
                    }
                    self.roughness += excess * share * contrasts.panel(right)[WIDTH * left + row];
                    *pull = excess * share * slope;
                    keep_lanes();
                }
                for ((sum, &others), own) in self.lengths.iter_mut().zip(columns).zip(rows) {
                    let mut total = *sum;
                    for (&pull, &x) in pulls.iter().zip(&own.0) {
                        total += pull * separations(others - x);
                    }
                    *sum = total;
                    keep_lanes();
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use nalgebra::{DMatrix, DVector};

    use super::*;
    use crate::model::tests::sample;

    const SETTING: [f64; 7] = [-1.0, -0.3, 0.4, 0.6, -6.0, -0.5, -1.2];

    /// The textbook formula, with nalgebra's LU decomposition.
    fn reference(points: &[&[f64]], heights: &[f64], groups: usize, setting: &[f64]) -> f64 {
        let n = points.len();
        let noise = Hyperparameters::clamped(setting).noise();
        let covariance = DMatrix::from_fn(n, n, |a, b| {
            let squares = (0..3).map(|j| ((points[a][j] - points[b][j]) / setting[j].exp()).powi(2));
            let s = (5.0 * squares.sum::<f64>()).sqrt();
            let (rough, smooth) = ((1.0 + s + s * s / 3.0) * (-s).exp(), (1.0 + s * s / 48.0).powi(-8));
            let k = (setting[3].exp() * rough + smooth) / (setting[3].exp() + 1.0);
            f64::from(a % groups == b % groups) * k + if a == b { noise } else { 0.0 }
        });
        let top = heights.iter().copied().fold(0.0, f64::max);
        let (low, ceiling) = (setting[5].exp(), top * (1.0 + setting[6].exp()));
        let z = DVector::from_fn(n, |i, _| ((heights[i] + low) / (ceiling - heights[i])).ln());
        let inverse = covariance.clone().try_inverse().unwrap();
        let residual = z.add_scalar(-(&inverse * &z).sum() / inverse.sum());
        let variance = residual.dot(&(&inverse * &residual)) / n as f64;
        let jacobian: f64 = heights.iter().map(|h| (1.0 / (h + low) + 1.0 / (ceiling - h)).ln()).sum();
        0.5 * (n as f64 * variance.ln() + covariance.determinant().ln()) - jacobian
    }

    #[test]
    fn cost_and_gradient_match_the_textbook() {
        for (size, groups) in [(2, 1), (7, 1), (8, 1), (9, 1), (16, 1), (37, 1), (17, 2), (50, 3)] {
            let (points, heights) = sample(size);
            let points: Vec<&[f64]> = points.iter().map(Vec::as_slice).collect();
            let members = Vec::from_iter((0..groups).map(|first| (first..size).step_by(groups).collect()));
            let mut likelihood = Likelihood::new(&points, &heights, &members);
            // Storage is reused, so an earlier evaluation must leave no trace.
            likelihood.evaluate(&Hyperparameters::clamped(&[0.0; 7])).unwrap();
            let found = likelihood.evaluate(&Hyperparameters::clamped(&SETTING)).unwrap();
            assert!((found.cost - reference(&points, &heights, groups, &SETTING)).abs() < 1e-9);
            for (index, slope) in found.gradient.iter().enumerate() {
                let at = |step: f64| {
                    let mut setting = SETTING;
                    setting[index] += step;
                    reference(&points, &heights, groups, &setting)
                };
                let expected = (at(1e-5) - at(-1e-5)) / 2e-5;
                assert!(
                    (slope - expected).abs() < 1e-5,
                    "{size} points, {index}: {slope} against {expected}"
                );
            }
        }
    }
}
