//! Draws the points that the posterior is asked about.

use rand::RngExt;
use rand_distr::StandardNormal;
use rand_pcg::Pcg64;

use crate::Space;
use crate::model::{Model, Surface};

/// Descents that go all the way to a minimum.
const MINIMA: usize = 8;
/// Candidates drawn around good trials. The last `NEAR_DESCENDED` take two steps downhill.
const NEAR: usize = 64;
const NEAR_DESCENDED: usize = 48;
/// Candidates drawn from the whole space. They take four steps downhill.
const FAR: usize = 16;
/// A step of this length crosses a basin quickly, and seldom jumps over one.
const STRIDE: f64 = 0.3;
/// Steps along an idle dimension are no longer than if it had this length scale.
const MAX_SCALE: f64 = 2.0;

pub struct Sampler<'a> {
    space: &'a Space,
    surface: &'a Surface,
    rng: Pcg64,
    /// How far each dimension moves in a step of length 1: its length scale, or 0 for a choice.
    scales: Vec<f64>,
    /// The model's points, best first.
    ranked: Vec<&'a [f64]>,
    /// The radius around the best point that holds one neighbour for each dimension.
    spacing: f64,
    descent_steps: usize,
}

impl<'a> Sampler<'a> {
    pub fn new(space: &'a Space, model: &'a Model<'a>, rng: Pcg64) -> Self {
        let surface = &model.surface;
        let lengths = space.domains().zip(surface.kernel.lengths());
        let scales = lengths
            .map(|(domain, length)| if domain.choices().is_empty() { length.min(MAX_SCALE) } else { 0.0 })
            .collect();
        let mut order: Vec<usize> = (0..model.points.len()).collect();
        order.sort_by(|&a, &b| model.fitted[a].total_cmp(&model.fitted[b]));
        let ranked: Vec<_> = order.iter().map(|&index| model.points[index]).collect();
        let mut distances: Vec<f64> =
            ranked.iter().map(|point| surface.kernel.distance(point, ranked[0])).collect();
        distances.sort_by(f64::total_cmp);
        let spacing = distances[space.len().min(distances.len() - 1)].clamp(1e-4, 1.0);
        Self { space, surface, rng, scales, ranked, spacing, descent_steps: model.effort.descent_steps }
    }

    /// Minima of the fitted surface, points around the best trials at many distances, and points from
    /// anywhere.
    pub fn pool(&mut self) -> Vec<Vec<f64>> {
        let mut pool: Vec<_> = (0..MINIMA - 1)
            .map(|index| self.ranked[(index * (index + 1) / 2).min(self.ranked.len() - 1)].to_vec())
            .collect();
        pool.push(self.anywhere());
        for start in &mut pool {
            *start = self.surface.descend(start.clone(), &self.scales, STRIDE, self.descent_steps);
        }
        for index in 0..NEAR {
            let (start, radius) = self.near_the_best(&pool[0]);
            // Short steps keep the descents from all ending at one point.
            let descend = |start| self.surface.descend(start, &self.scales, 0.4 * radius, 2);
            pool.push(if index < NEAR - NEAR_DESCENDED { start } else { descend(start) });
        }
        for _ in 0..FAR {
            let start = self.anywhere();
            pool.push(self.surface.descend(start, &self.scales, STRIDE, 4));
        }
        pool.into_iter().map(|point| self.snapped(point)).collect()
    }

    /// A point near a promising candidate, nearer in each `round`.
    pub fn refine(&mut self, candidate: &[f64], round: i32) -> Vec<f64> {
        // Expected improvement varies over about the distance to the nearest trial.
        let radius = self.surface.gap(candidate) * 0.8_f64.powi(round) * self.log_uniform(0.2, 1.0);
        let moved = self.around(candidate, radius);
        self.snapped(moved)
    }

    /// A point near the surface's `minimum`, or near one of the best 30% of the trials, most often
    /// the very best; and the radius that it was drawn with.
    fn near_the_best(&mut self, minimum: &[f64]) -> (Vec<f64>, f64) {
        let rank = (self.rng.random::<f64>().powi(3) * 0.3 * self.ranked.len() as f64) as usize;
        let centre = if self.rng.random_bool(0.3) { minimum } else { self.ranked[rank] };
        let radius = self.log_uniform(0.3 * self.spacing, 1.0);
        (self.around(centre, radius), radius)
    }

    fn anywhere(&mut self) -> Vec<f64> {
        self.space.domains().map(|domain| domain.quantile(self.rng.random())).collect()
    }

    /// A normal step of about `radius` from `centre`. A step past a bound ends on it.
    fn around(&mut self, centre: &[f64], radius: f64) -> Vec<f64> {
        let dimensions = centre.len() as f64;
        // Some steps change only a few dimensions, which keeps what is right about the others.
        let share = if self.rng.random_bool(0.3) { (2.0 / dimensions).min(1.0) } else { 1.0 };
        let deviation = radius / (share * dimensions).sqrt();
        let axes = self.space.domains().zip(centre).zip(&self.scales);
        axes.map(|((domain, &x), &scale)| {
            if domain.is_discrete() && self.rng.random_bool(0.5 / dimensions) {
                domain.neighbour(x, self.rng.random())
            } else if scale > 0.0 && self.rng.random_bool(share) {
                (x + deviation * scale * self.rng.sample::<f64, _>(StandardNormal)).clamp(0.0, 1.0)
            } else {
                x
            }
        })
        .collect()
    }

    fn log_uniform(&mut self, low: f64, high: f64) -> f64 {
        low * (high / low).powf(self.rng.random())
    }

    fn snapped(&self, mut point: Vec<f64>) -> Vec<f64> {
        self.space.domains().zip(&mut point).for_each(|(domain, x)| *x = domain.snap(*x));
        point
    }
}
