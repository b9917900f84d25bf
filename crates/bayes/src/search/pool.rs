//! Scores candidates under the posterior, and picks trials from them.

use std::collections::HashSet;

use super::candidates::Sampler;
use super::improvement::log_expected_improvement;
use crate::Space;
use crate::model::{Model, Posterior, Surface};
use crate::value::Point;

/// Trials in flight keep this share of their distance to the finished ones between each other. Their
/// beliefs alone would let a model that is too sure of itself spend a batch on one spot.
const CLEARANCE: f64 = 0.4;
/// A lone trial's candidates are refined so many times. A batch's are refined once.
const ROUNDS: i32 = 4;
/// The candidates that one round adds.
const OFFSPRING: usize = 24;
/// The best candidates, for each trial wanted, that are refined and then picked from.
const FINALISTS: usize = 4;

/// Distinct, untried candidates, in order of their expected improvement.
pub struct Pool<'a> {
    space: &'a Space,
    surface: &'a Surface,
    posterior: Posterior,
    /// The trials from before this batch.
    seen: &'a HashSet<Point>,
    /// This batch's trials so far, and the candidates.
    drawn: HashSet<Point>,
    exclusions: Vec<Exclusion<'a>>,
    candidates: Vec<Candidate>,
}

struct Candidate {
    at: Vec<f64>,
    mean: f64,
    /// The logarithm of the expected improvement.
    score: f64,
}

/// The ball around a trial in flight that other trials stay out of.
struct Exclusion<'a> {
    centre: &'a [f64],
    radius: f64,
}

impl<'a> Exclusion<'a> {
    fn new(surface: &Surface, centre: &'a [f64]) -> Self {
        Self { centre, radius: CLEARANCE * surface.gap(centre) }
    }

    fn allows(&self, surface: &Surface, at: &[f64]) -> bool {
        surface.kernel.distance(self.centre, at) >= self.radius
    }
}

impl<'a> Pool<'a> {
    pub fn new(
        space: &'a Space,
        model: &'a Model<'a>,
        seen: &'a HashSet<Point>,
        picked: &[Point],
        pending: &'a [Vec<f64>],
    ) -> Self {
        let posterior = Posterior::new(model, pending);
        let surface = &model.surface;
        let exclusions = pending.iter().map(|at| Exclusion::new(surface, at)).collect();
        Self {
            space,
            surface,
            posterior,
            seen,
            drawn: picked.iter().cloned().collect(),
            exclusions,
            candidates: Vec::new(),
        }
    }

    /// The coordinates of up to `count` trials.
    pub fn choose(mut self, sampler: &mut Sampler, count: usize) -> Vec<Vec<f64>> {
        self.add(sampler.pool());
        for round in 0..if count == 1 { ROUNDS } else { 1 } {
            let parents = self.candidates.iter().take(FINALISTS * count).cycle().take(OFFSPRING);
            self.add(parents.map(|parent| sampler.refine(&parent.at, round)).collect());
        }
        if count == 1 || self.candidates.is_empty() {
            return self.candidates.into_iter().take(1).map(|candidate| candidate.at).collect();
        }
        // Exclusion zones rule out many of the very best, so even a small batch needs some to spare.
        self.candidates.truncate(FINALISTS * (count + 4));
        self.pick_batch(count)
    }

    fn add(&mut self, mut points: Vec<Vec<f64>>) {
        points.retain(|at| {
            let point = self.space.decode(at);
            self.exclusions.iter().all(|exclusion| exclusion.allows(self.surface, at))
                && !self.seen.contains(&point)
                && self.drawn.insert(point)
        });
        let predictions = self.posterior.predict(&Vec::from_iter(points.iter().map(Vec::as_slice)));
        for ((mean, variance), at) in predictions.into_iter().zip(points) {
            let score = log_expected_improvement(self.posterior.incumbent, mean, variance);
            self.candidates.push(Candidate { at, mean, score });
        }
        self.candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
    }

    /// Picks greedily, and believes each pick to have its mean as its value. That shrinks the variance
    /// of the candidates it would tell us about, by one step of a Cholesky factorisation.
    fn pick_batch(self, count: usize) -> Vec<Vec<f64>> {
        let Self { surface, posterior, candidates, .. } = self;
        let points: Vec<&[f64]> = candidates.iter().map(|candidate| candidate.at.as_slice()).collect();
        let mut covariance = posterior.covariance(&points);
        let mut incumbent = posterior.incumbent;
        let mut open: Vec<usize> = (0..points.len()).collect();
        let mut picks = Vec::with_capacity(count);
        while picks.len() < count {
            let score = |&index: &usize| {
                log_expected_improvement(incumbent, candidates[index].mean, covariance[(index, index)])
            };
            let Some((place, _)) = open.iter().map(score).enumerate().max_by(|a, b| a.1.total_cmp(&b.1))
            else {
                break;
            };
            let pick = open.swap_remove(place);
            let column = covariance.column(pick).into_owned();
            covariance.ger(-1.0 / (column[pick].max(0.0) + posterior.noise), &column, &column, 1.0);
            incumbent = incumbent.min(candidates[pick].mean);
            let exclusion = Exclusion::new(surface, points[pick]);
            open.retain(|&index| exclusion.allows(surface, points[index]));
            picks.push(points[pick].to_vec());
        }
        picks
    }
}
