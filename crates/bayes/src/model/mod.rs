//! The Gaussian-process model of the objective.

mod descent;
mod effort;
mod factor;
mod failures;
mod fit;
mod groups;
mod hyperparameters;
mod kernel;
mod lanes;
mod likelihood;
mod posterior;
mod process;
mod subset;
mod warp;

pub use descent::{Surface, Walker};
pub use hyperparameters::Hyperparameters;
pub use posterior::Posterior;

use crate::Outcome;
use effort::Effort;
use likelihood::Likelihood;
use process::{Process, Standardised, unpack};
use warp::Warped;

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
    pub surface: Surface<'a>,
    /// The surface's height at each of its points.
    pub fitted: Vec<f64>,
    /// The warped values, less their mean and over their deviation.
    targets: Vec<f64>,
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

        if let Some(last) = last
            && (results.saturating_sub(last.results) as f64)
                < effort.growth * results.min(Effort::FULL.points) as f64
            && let Some(model) = Self::condition(&points, &heights, last.clone(), effort)
        {
            return Some(model);
        }
        let groups = groups::split(&points, &metric, effort.group);
        let from = |starts: &[_]| {
            let hyperparameters = fit::fit(Likelihood::new(&points, &heights, &groups), starts)?;
            Self::condition(&points, &heights, Fit { hyperparameters, results }, effort)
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

    fn condition(points: &[&'a [f64]], heights: &[f64], fit: Fit, effort: Effort) -> Option<Self> {
        let (kernel, noise) = (fit.hyperparameters.kernel(), fit.hyperparameters.noise());
        let mut whole = [Process::new(points.to_vec())];
        whole[0].decompose(&kernel, noise, None)?;
        let values = Warped::new(heights, fit.hyperparameters.log_shifts()).values;
        let Standardised { mean, deviation, weights } = Standardised::new(&whole, &values);
        let weights: Vec<f64> = unpack(&whole, &weights).collect();
        let targets: Vec<f64> = values.iter().map(|value| (value - mean) / deviation).collect();
        let fitted: Vec<f64> =
            targets.iter().zip(&weights).map(|(target, weight)| target - noise * weight).collect();
        let [process] = whole;
        let finite = fitted.iter().all(|height| height.is_finite());
        finite.then_some(Self { fit, effort, surface: Surface { kernel, process, weights }, fitted, targets })
    }
}

#[cfg(test)]
mod tests {
    use nalgebra::{DMatrix, DVector};
    use rand::{RngExt, SeedableRng};

    use super::*;

    fn fitted<'a>(points: &'a [Vec<f64>], values: &[f64]) -> Model<'a> {
        let observe = |(point, &value): (&'a Vec<f64>, _)| Observation {
            coordinates: point,
            outcome: Outcome::Loss(value),
        };
        Model::fit(&points.iter().zip(values).map(observe).collect::<Vec<_>>(), None, 1).unwrap()
    }

    #[test]
    fn the_fit_finds_the_idle_dimension_and_the_noise() {
        let (points, mut values) = sample(80);
        let clean = fitted(&points, &values).fit.hyperparameters;
        assert!(clean.log_lengths().is_sorted() && clean.log_lengths()[2] > clean.log_lengths()[0] + 3.0);
        values.iter_mut().step_by(2).for_each(|value| *value += 0.3);
        let noisy = fitted(&points, &values).fit.hyperparameters;
        assert!(clean.noise() < 1e-5 && noisy.noise() > 1e-3, "{clean:?} and {noisy:?}");
    }

    #[test]
    fn the_posterior_matches_the_textbook() {
        let (points, values) = sample(12);
        let model = fitted(&points, &values);
        let k = |x: &[f64], y: &[f64]| {
            let s = model.surface.kernel.s_squared(x, y).sqrt();
            let roughness = model.surface.kernel.roughness;
            roughness * (1.0 + s + s * s / 3.0) * (-s).exp()
                + (1.0 - roughness) * (1.0 + s * s / 48.0).powi(-8)
        };
        let noise = DMatrix::identity(12, 12) * model.fit.hyperparameters.noise();
        let inverse =
            (DMatrix::from_fn(12, 12, |a, b| k(&points[a], &points[b])) + noise).try_inverse().unwrap();
        let (at, other) = ([0.4, 0.9, 0.1], [0.5, 0.7, 0.3]);
        let cross = |at: &[f64]| DVector::from_fn(12, |a, _| k(&points[a], at));
        let expected = |x: &[f64], y: &[f64]| k(x, y) - cross(x).dot(&(&inverse * cross(y)));

        for in_lanes in [false, true] {
            let posterior = Posterior::held(&model, &[], in_lanes);
            let (mean, variance) = posterior.predict(vec![&at])[0];
            assert!(
                (mean - cross(&at).dot(&(&inverse * DVector::from_column_slice(&model.targets)))).abs()
                    < 1e-9
            );
            assert!((variance - expected(&at, &at)).abs() < 1e-9);
            let many = [&at[..], &other, &points[3]].repeat(7);
            let covariance = DMatrix::from_fn(21, 21, |a, b| expected(many[a], many[b]));
            assert!((posterior.covariance(many) - covariance).amax() < 1e-9);

            let pending = [other.to_vec()];
            let believed = Posterior::held(&model, &pending, in_lanes).predict(vec![&at])[0];
            let told = expected(&at, &other).powi(2) / (expected(&other, &other) + posterior.noise);
            assert!(believed.0 == mean && (believed.1 - (variance - told)).abs() < 1e-9);
        }
    }

    #[test]
    fn walkers_reach_the_minimum_and_hold_a_choice() {
        let (points, values) = sample(80);
        let mut walkers = [Walker { at: vec![0.6, 0.5, 0.5], reach: 0.3 }];
        fitted(&points, &values).surface.descend(&mut walkers, &[0.5, 1.0, 0.0], 40);
        let at = &walkers[0].at;
        assert!((at[0] - std::f64::consts::FRAC_PI_4).abs() < 0.01 && at[1] < 0.03 && at[2] == 0.5, "{at:?}");
    }

    /// Random points in three dimensions, and a positive function of the first two.
    pub fn sample(size: usize) -> (Vec<Vec<f64>>, Vec<f64>) {
        let mut rng = rand_pcg::Pcg64::seed_from_u64(1);
        let points: Vec<Vec<f64>> = (0..size).map(|_| (0..3).map(|_| rng.random()).collect()).collect();
        let values = points.iter().map(|x| 1.0 + (6.0 * x[0]).sin() + x[1] * x[1]).collect();
        (points, values)
    }
}
