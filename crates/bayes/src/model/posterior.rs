//! What the model expects of untried points, in units of the signal's standard deviation. friedrich holds it.

use friedrich::gaussian_process::GaussianProcess;
use friedrich::prior::ZeroPrior;
use nalgebra::{DMatrix, DVector};

use super::kernel::{Blend, rows};
use super::surrogate::Model;

pub struct Posterior {
    process: GaussianProcess<Blend, ZeroPrior>,
    /// The lowest mean at an evaluated or pending point, which a new trial has to improve on.
    pub incumbent: f64,
    /// The noise variance.
    pub noise: f64,
}

impl Posterior {
    /// Pending points are taken to have their means as their values (the kriging believer). That leaves the mean as
    /// it is, and shrinks the variance near them.
    pub fn new(model: &Model, pending: &[Vec<f64>]) -> Self {
        let noise = model.fit.hyperparameters.noise();
        // The noise also stands in for a pivot that rounding has broken. `add_samples` would not mend one.
        let condition = |points: &[&[f64]], targets: DVector<f64>| {
            let kernel = model.surface.kernel.clone();
            GaussianProcess::new(ZeroPrior {}, kernel, noise.sqrt(), Some(noise), rows(points), targets)
        };
        let (mut process, mut incumbent) =
            (condition(&model.points, model.targets.clone()), model.fitted.min());
        if !pending.is_empty() {
            let pending: Vec<&[f64]> = pending.iter().map(Vec::as_slice).collect();
            let believed = process.predict(&rows(&pending));
            incumbent = incumbent.min(believed.min());
            let targets = [model.targets.as_slice(), believed.as_slice()].concat();
            process = condition(&[&model.points[..], &pending].concat(), targets.into());
        }
        Self { process, incumbent, noise }
    }

    /// The mean and the variance at each point.
    pub fn predict(&self, points: &[&[f64]]) -> Vec<(f64, f64)> {
        if points.is_empty() {
            return Vec::new();
        }
        let (means, variances) = self.process.predict_mean_variance(&rows(points));
        means.iter().zip(&variances).map(|(&mean, variance)| (mean, variance.max(0.0))).collect()
    }

    /// The covariance between at least one point and each other.
    pub fn covariance(&self, points: &[&[f64]]) -> DMatrix<f64> {
        self.process.predict_covariance(&rows(points))
    }
}
