//! What the model expects of untried points, in units of the signal's standard deviation.

use std::borrow::Cow;

use friedrich::gaussian_process::GaussianProcess;
use friedrich::prior::ZeroPrior;
use nalgebra::{DMatrix, DVector};

use super::Model;
use super::descent::Surface;
use super::kernel::Blend;
use super::lanes::{Cloud, Lanes, WIDTH, tile, vectorized};
use super::process::Process;

pub struct Posterior<'a> {
    holder: Holder<'a>,
    surface: &'a Surface<'a>,
    /// The lowest mean at an evaluated or pending point, which a new trial has to improve on.
    pub incumbent: f64,
    /// The noise variance.
    pub noise: f64,
}

enum Holder<'a> {
    Friedrich(Box<GaussianProcess<Blend, ZeroPrior>>),
    Lanes(Cow<'a, Process<'a>>),
}

impl<'a> Posterior<'a> {
    /// Pending points are believed to have the values expected of them, which leaves the mean as it is, and
    /// shrinks the variance near them.
    pub fn new(model: &'a Model<'a>, pending: &'a [Vec<f64>]) -> Self {
        Self::held(model, pending, model.targets.len() + pending.len() > model.effort.friedrich_points)
    }

    pub(super) fn held(model: &'a Model<'a>, pending: &'a [Vec<f64>], in_lanes: bool) -> Self {
        let (surface, noise) = (&model.surface, model.fit.hyperparameters.noise());
        let pending: Vec<&[f64]> = pending.iter().map(Vec::as_slice).collect();
        let points = [surface.points(), &pending].concat();
        let believed = surface.heights(&Cloud::new(pending));
        let incumbent = model.fitted.iter().chain(&believed).copied().fold(f64::INFINITY, f64::min);

        let process = in_lanes.then(|| {
            if believed.is_empty() {
                return Some(Cow::Borrowed(&surface.process));
            }
            let mut process = Process::new(points.clone());
            process.decompose(&surface.kernel, noise, None).map(|_| Cow::Owned(process))
        });
        // friedrich mends a pivot that rounding has broken, so it also takes over where the lanes fail.
        let holder = process.flatten().map(Holder::Lanes).unwrap_or_else(|| {
            let (kernel, targets) =
                (surface.kernel.clone(), DVector::from([&model.targets[..], &believed].concat()));
            let process =
                GaussianProcess::new(ZeroPrior {}, kernel, noise.sqrt(), Some(noise), rows(&points), targets);
            Holder::Friedrich(Box::new(process))
        });
        Self { holder, surface, incumbent, noise }
    }

    /// The mean and the variance at each point.
    pub fn predict(&self, points: Vec<&[f64]>) -> Vec<(f64, f64)> {
        if points.is_empty() {
            return Vec::new();
        }
        let cloud = Cloud::new(points);
        let variances: Vec<f64> = match &self.holder {
            Holder::Friedrich(process) => process.predict_variance(&rows(&cloud.points)).data.into(),
            Holder::Lanes(process) => {
                let explained = cloud.blocks().map(|block| process.explain(&self.surface.kernel, block));
                let left =
                    |rows: Vec<Lanes>| rows.iter().fold(Lanes::splat(1.0), |left, &row| left - row * row);
                explained.flat_map(|rows| left(rows).0).collect()
            }
        };
        self.surface.heights(&cloud).into_iter().zip(variances).map(|(m, v)| (m, v.max(0.0))).collect()
    }

    /// The covariance between at least one point and each other.
    pub fn covariance(&self, points: Vec<&[f64]>) -> DMatrix<f64> {
        let process = match &self.holder {
            Holder::Friedrich(process) => return process.predict_covariance(&rows(&points)),
            Holder::Lanes(process) => process,
        };
        let (count, cloud, kernel) = (points.len(), Cloud::new(points), &self.surface.kernel);
        let explained: Vec<_> = cloud.blocks().map(|block| process.explain(kernel, block)).collect();
        let mut covariance = DMatrix::zeros(count, count);
        let mut prior = [Lanes::ZERO; WIDTH];
        vectorized(
            #[inline(always)]
            || {
                for (right, block) in cloud.blocks().enumerate() {
                    for (left, points) in cloud.points.chunks(WIDTH).enumerate().take(right + 1) {
                        kernel.covariances(points, block, &mut prior);
                        let known = tile(&explained[left], &explained[right]);
                        for (column, (&prior, known)) in (left * WIDTH..count).zip(prior.iter().zip(known)) {
                            for (row, value) in (right * WIDTH..count).zip((prior - known).0) {
                                (covariance[(row, column)], covariance[(column, row)]) = (value, value);
                            }
                        }
                    }
                }
            },
        );
        covariance
    }
}

fn rows(points: &[&[f64]]) -> DMatrix<f64> {
    DMatrix::from_fn(points.len(), points[0].len(), |row, j| points[row][j])
}
