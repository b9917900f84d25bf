//! From the trials so far to a fitted model.

use nalgebra::DVector;

use super::effort::Effort;
use super::hyperparameters::Hyperparameters;
use super::kernel::rows;
use super::likelihood::{Likelihood, Standardised};
use super::surface::Surface;
use super::{failures, fit, subset, warp};
use crate::Outcome;

/// L-BFGS iterations from the prior.
const FRESH_ITERATIONS: u64 = 12;
/// The results between [restarts](Effort::restarts).
const RESTART_EVERY: usize = 8;

/// A trial as the model sees it.
pub struct Observation<'a> {
    pub coordinates: &'a [f64],
    pub outcome: Outcome,
}

impl Observation<'_> {
    pub fn is_finished(&self) -> bool {
        self.outcome != Outcome::Pending
    }
}

/// Hyperparameters, and the number of results that there were when they were fitted.
#[derive(Clone, Debug)]
pub struct Fit {
    pub hyperparameters: Hyperparameters,
    pub results: usize,
}

/// A model fitted to the finished trials.
pub struct Model<'a> {
    pub fit: Fit,
    pub effort: Effort,
    /// The trials that the model holds.
    pub points: Vec<&'a [f64]>,
    /// Their warped values, less their mean and over their deviation.
    pub(super) targets: DVector<f64>,
    /// The targets less their estimated noise.
    pub fitted: DVector<f64>,
    pub surface: Surface,
}

impl<'a> Model<'a> {
    /// A model from which to propose `batch` trials. Its fit starts from the `last`, if there is one. `None` while
    /// the results are all alike.
    pub fn fit(history: &[Observation<'a>], last: Option<&Fit>, batch: usize) -> Option<Self> {
        let finished = history.iter().filter(|trial| trial.is_finished());
        let (points, values): (Vec<_>, Vec<_>) =
            finished.map(|trial| (trial.coordinates, trial.outcome.loss())).unzip();
        let initial = Hyperparameters::initial(points.first()?.len());
        let metric = last.map_or(&initial, |last| &last.hyperparameters).kernel();
        let results = points.len();

        let effort = Effort::new(batch, last.map(|last| last.hyperparameters.noise()));
        let kept = subset::select(&points, &values, &metric, effort.points);
        let (points, mut values): (Vec<_>, Vec<_>) =
            kept.iter().map(|&index| (points[index], values[index])).unzip();
        failures::excuse(&points, &mut values, &metric);
        let heights = warp::heights(&values)?;
        let likelihood = Likelihood::new(&rows(&points), &heights);

        if let Some(last) = last
            && (results.saturating_sub(last.results) as f64)
                < effort.growth * results.min(Effort::FULL.points) as f64
            && let Some(model) = Self::condition(&points, &likelihood, last.clone(), effort)
        {
            return Some(model);
        }
        let from = |starts: &[_]| {
            let hyperparameters = fit::fit(&likelihood, starts)?;
            Self::condition(&points, &likelihood, Fit { hyperparameters, results }, effort)
        };
        let fresh = (initial.clone(), FRESH_ITERATIONS);
        let warm = last.and_then(|last| {
            let restart = effort.restarts && results / RESTART_EVERY > last.results / RESTART_EVERY;
            let starts = [(last.hyperparameters.clone(), effort.iterations), fresh.clone()];
            from(&starts[..1 + usize::from(restart)])
        });
        // Near the floor of the noise, rounding can break the last fit on new points.
        warm.or_else(|| from(&[fresh]))
    }

    fn condition(points: &[&'a [f64]], likelihood: &Likelihood, fit: Fit, effort: Effort) -> Option<Self> {
        let Standardised { targets, weights, .. } = likelihood.standardise(&fit.hyperparameters)?;
        let fitted = &targets - &weights * fit.hyperparameters.noise();
        let surface = Surface { kernel: fit.hyperparameters.kernel(), points: rows(points), weights };
        Some(Self { fit, effort, points: points.to_vec(), targets, fitted, surface })
    }
}
