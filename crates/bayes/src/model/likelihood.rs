//! The marginal likelihood of the warped values, and its gradient.
//!
//! With `K` the kernel matrix plus noise, the constant mean `m` and the variance `σ²` have closed
//! forms, which leaves `−ln p = n/2·ln σ² + ½·ln det K − Σ ln(dz/dh)` up to a constant. Its derivative
//! by a kernel parameter is `½·tr((K⁻¹ − ααᵀ/σ²)·dK)`, where `α = K⁻¹(z − m)`.

use echoform_linalg::dense::{Cholesky, product, transposed};
use nalgebra::{DMatrix, DVector};

use super::hyperparameters::Hyperparameters;
use super::kernel::{Blend, Profile, separation};
use super::warp::Warped;

/// The likelihood at one setting of the hyperparameters.
pub struct Evaluation {
    /// `−ln p`.
    pub cost: f64,
    /// Its derivative by each hyperparameter.
    pub gradient: Vec<f64>,
}

/// The warped values under one setting of the hyperparameters, at their most likely mean and variance.
pub struct Standardised {
    /// `(z − m)/σ`.
    pub targets: DVector<f64>,
    /// `K⁻¹(z − m)/σ`.
    pub weights: DVector<f64>,
    deviation: f64,
    warped: Warped,
    factor: Cholesky,
    /// The kernel at each pair of points.
    pairs: Profile<Vec<f64>>,
}

/// The data of one fit.
pub struct Likelihood<'a> {
    heights: &'a [f64],
    /// A column for each dimension, and a row for each pair of points, in the order of `K` below its diagonal.
    separations: DMatrix<f64>,
}

impl<'a> Likelihood<'a> {
    /// Each row of `points` has one of the `heights`.
    pub fn new(points: &DMatrix<f64>, heights: &'a [f64]) -> Self {
        let (size, dimensions) = points.shape();
        let pairs = size * (size - 1) / 2;
        let mut separations = Vec::with_capacity(pairs * dimensions);
        for column in points.as_slice().chunks_exact(size) {
            for (index, x) in column.iter().enumerate() {
                separations.extend(column[index + 1..].iter().map(|y| separation(x - y)));
            }
        }
        Self { heights, separations: DMatrix::from_vec(pairs, dimensions, separations) }
    }

    /// The number of points.
    pub fn size(&self) -> usize {
        self.heights.len()
    }

    /// `None` if rounding leaves `K` indefinite.
    pub fn standardise(&self, hyperparameters: &Hyperparameters) -> Option<Standardised> {
        let (kernel, size) = (hyperparameters.kernel(), self.size());
        let distances = product(&self.separations, &column(kernel.weights.clone())).ok()?;
        let pairs = kernel.profiles(distances.as_slice());
        let (mut covariance, mut rest) = (DMatrix::zeros(size, size), pairs.value.as_slice());
        for (index, column) in covariance.as_mut_slice().chunks_exact_mut(size).enumerate() {
            column[index] = 1.0 + hyperparameters.noise();
            column[index + 1..].copy_from_slice(rest.split_off(..size - index - 1)?);
        }
        let factor = Cholesky::new(covariance).ok()?;

        // Generalised least squares for the mean.
        let warped = Warped::new(self.heights, hyperparameters.log_shifts());
        let mut whitened = DMatrix::from_fn(size, 2, |row, side| [1.0, warped.values[row]][side]);
        factor.solve_lower(whitened.as_view_mut()).ok()?;
        let (ones, values) = (whitened.column(0), whitened.column(1));
        let mean = ones.dot(&values) / ones.norm_squared();
        let deviation = (values - ones * mean).norm() / (size as f64).sqrt();

        let targets = DVector::from_fn(size, |row, _| (warped.values[row] - mean) / deviation);
        let mut weights = targets.clone();
        factor.solve(weights.as_view_mut()).ok()?;
        weights.sum().is_finite().then_some(Standardised {
            targets,
            weights,
            deviation,
            warped,
            factor,
            pairs,
        })
    }

    /// `None` if the arithmetic breaks down at these hyperparameters.
    pub fn evaluate(&self, hyperparameters: &Hyperparameters) -> Option<Evaluation> {
        let Standardised { weights, deviation, warped, factor, pairs, .. } =
            self.standardise(hyperparameters)?;
        let half_log_determinant: f64 = factor.lower().diagonal().iter().map(|pivot| pivot.ln()).sum();
        let cost = self.size() as f64 * deviation.ln() + half_log_determinant - warped.log_jacobian;

        // `K⁻¹ − ααᵀ/σ²` at each pair.
        let (inverse, mut excess) = (factor.inverse(), Vec::with_capacity(pairs.value.len()));
        for (index, column) in inverse.as_slice().chunks_exact(self.size()).enumerate() {
            let (own, below) = (weights[index], column.iter().zip(weights.as_slice()).skip(index + 1));
            excess.extend(below.map(|(entry, other)| entry - own * other));
        }
        let excess = column(excess);
        let by_distance = column(pairs.slope).component_mul(&excess);
        let by_dimension = product(transposed(&self.separations), &by_distance).ok()?;

        let Blend { weights: scales, roughness } = hyperparameters.kernel();
        let mut gradient: Vec<_> = by_dimension.iter().zip(scales).map(|(sum, scale)| sum * scale).collect();
        gradient.push(excess.dot(&column(pairs.contrast)) * roughness * (1.0 - roughness));
        gradient.push(0.5 * (inverse.trace() - weights.norm_squared()) * hyperparameters.log_noise().exp());
        for (slopes, jacobian_slope) in warped.slopes.into_iter().zip(warped.log_jacobian_slopes) {
            gradient.push(weights.dot(&DVector::from(slopes)) / deviation - jacobian_slope);
        }
        (cost + gradient.iter().sum::<f64>()).is_finite().then_some(Evaluation { cost, gradient })
    }
}

fn column(values: Vec<f64>) -> DMatrix<f64> {
    DMatrix::from_vec(values.len(), 1, values)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::kernel::rows;
    use crate::model::tests::sample;

    const SETTING: [f64; 7] = [-1.0, -0.3, 0.4, 0.6, -6.0, -0.5, -1.2];

    /// The textbook formula, with nalgebra's LU decomposition.
    fn reference(points: &[&[f64]], heights: &[f64], setting: &[f64]) -> f64 {
        let n = points.len();
        let noise = Hyperparameters::clamped(setting).noise();
        let covariance = DMatrix::from_fn(n, n, |a, b| {
            let squares = (0..3).map(|j| ((points[a][j] - points[b][j]) / setting[j].exp()).powi(2));
            let s = (5.0 * squares.sum::<f64>()).sqrt();
            let (rough, smooth) = ((1.0 + s + s * s / 3.0) * (-s).exp(), (1.0 + s * s / 48.0).powi(-8));
            let k = (setting[3].exp() * rough + smooth) / (setting[3].exp() + 1.0);
            k + if a == b { noise } else { 0.0 }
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
        for size in [2, 7, 8, 9, 16, 37, 50] {
            let (points, heights) = sample(size);
            let points: Vec<&[f64]> = points.iter().map(Vec::as_slice).collect();
            let likelihood = Likelihood::new(&rows(&points), &heights);
            let found = likelihood.evaluate(&Hyperparameters::clamped(&SETTING)).unwrap();
            assert!((found.cost - reference(&points, &heights, &SETTING)).abs() < 1e-9);
            for (index, slope) in found.gradient.iter().enumerate() {
                let at = |step: f64| {
                    let mut setting = SETTING;
                    setting[index] += step;
                    reference(&points, &heights, &setting)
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
