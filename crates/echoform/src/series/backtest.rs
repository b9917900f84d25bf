//! Forecasts from rolling origins, and the weights that their errors give.

use nalgebra::DMatrix;

use super::history::channel;
use super::member::{MemberSpec, Prediction, Structure};
use super::smoother::Warp;
use super::treatment::Treatment;
use crate::Result;
use crate::input::Series;
use crate::stats::mean;
use crate::validation::{rolling_origins, try_each};

/// The most origins, and the most values that all forecasts of one member may have.
const ORIGINS: usize = 144;
const VALUES: usize = 1 << 19;
/// A member with less than this share of the largest weight is dropped.
const NEGLIGIBLE: f64 = 0.05;

/// The end of a series, held out in folds. Members are fitted again at the start of each. The earlier folds are
/// for validation, and the later ones are the backtest.
pub(super) struct Backtest<'a> {
    pub series: Series<'a>,
    pub structures: Vec<Structure>,
    /// Whether all channels must be treated alike, as a symmetry needs.
    pub symmetric: bool,
    /// The steps ahead that are forecast. Those past the end of the series are not scored.
    pub lead: usize,
    /// Each fold's origins.
    folds: Vec<Vec<usize>>,
    validation_folds: usize,
}

/// One member's forecasts from the origins of some folds.
pub(super) struct Evaluation {
    pub recipe: MemberSpec,
    pub predictions: Vec<Prediction>,
    /// By channel, the sum of its absolute errors on the first so many held-out steps.
    errors: DMatrix<f64>,
}

impl<'a> Backtest<'a> {
    pub fn new(series: Series<'a>, structures: Vec<Structure>, symmetric: bool, horizon: usize) -> Self {
        let steps = series.ncols();
        let season = structures.iter().filter_map(|structures| structures.season).max().unwrap_or(1);
        let wanted = (steps * 2 / 5).min(4000).max(horizon.saturating_mul(4)).max(60);
        let held = wanted.min(steps * 2 / 5).min(steps - season - 1).max(2);
        let lead = horizon.min(held * 2 / 3).max(1);
        let count = (VALUES / (lead * series.nrows())).clamp(4, ORIGINS);
        let folds = rolling_origins(steps - held..steps, count, if series.len() > 1000 { 3 } else { 8 });
        Self { series, structures, symmetric, lead, validation_folds: (folds.len() / 4).max(1), folds }
    }

    /// The treatments that apply, under each of these warps that differs from the others, with no reservoirs.
    pub fn recipes(&self, treatments: &[Treatment], warps: &[Warp]) -> Vec<MemberSpec> {
        let seasonal = self.structures.iter().any(|structures| structures.season.is_some());
        let strongest = self.structures.iter().map(|structures| structures.warp).fold(Warp::None, Warp::max);
        let mut warps: Vec<_> = warps.iter().map(|&warp| warp.min(strongest)).collect();
        warps.dedup();
        let applies = |treatment: &&Treatment| seasonal || **treatment != Treatment::SeasonalDifference;
        let warped =
            |&treatment| warps.iter().map(move |&warp| MemberSpec { treatment, warp, reservoirs: None });
        treatments.iter().filter(applies).flat_map(warped).collect()
    }

    pub fn origins(&self) -> Vec<usize> {
        self.folds.concat()
    }

    /// The first origin of the backtest. Nothing from there on is seen by a search.
    pub fn test_start(&self) -> usize {
        self.folds[self.validation_folds][0]
    }

    pub fn validate(&self, recipe: MemberSpec) -> Result<Evaluation> {
        self.run(recipe, &self.folds[..self.validation_folds])
    }

    pub fn evaluate(&self, recipe: MemberSpec) -> Result<Evaluation> {
        self.run(recipe, &self.folds)
    }

    fn run(&self, recipe: MemberSpec, folds: &[Vec<usize>]) -> Result<Evaluation> {
        let run = |origins: &Vec<usize>| {
            recipe.fit(self.series.columns(0, origins[0]), &self.structures)?.predict(
                self.series,
                origins,
                self.lead,
            )
        };
        let predictions = try_each(folds, run)?.concat();
        let (first, (channels, steps)) = (self.folds[0][0], self.series.shape());
        let mut errors = DMatrix::zeros(channels, steps - first + 1);
        for (prediction, origin) in predictions.iter().zip(self.origins()) {
            for (step, row) in (origin..steps.min(origin + self.lead))
                .flat_map(|step| (0..channels).map(move |row| (step, row)))
            {
                // `min` also turns NaN into the worst error.
                errors[(row, step - first + 1)] +=
                    (prediction.values[(row, step - origin)] - self.series[(row, step)]).abs().min(1e200);
            }
        }
        (channels..errors.len()).for_each(|at| errors[at] += errors[at - channels]);
        Ok(Evaluation { recipe, predictions, errors })
    }

    /// The sum of a channel's errors that are known at step `now`.
    fn error(&self, evaluation: &Evaluation, row: usize, now: usize) -> f64 {
        evaluation.errors[(row, now - self.folds[0][0])] + f64::MIN_POSITIVE
    }

    /// The geometric mean of that over the channels.
    fn joint_error(&self, evaluation: &Evaluation, now: usize) -> f64 {
        mean((0..self.structures.len()).map(|row| self.error(evaluation, row, now).ln())).exp()
    }

    pub fn validation_error(&self, evaluation: &Evaluation) -> f64 {
        self.joint_error(evaluation, self.test_start())
    }

    /// A channel's weights from the errors that are known at step `now`. The more evidence, the more the best
    /// member is preferred.
    pub fn weights(&self, evaluations: &[Evaluation], row: usize, now: usize) -> Vec<f64> {
        let error = |evaluation| {
            if self.symmetric { self.joint_error(evaluation, now) } else { self.error(evaluation, row, now) }
        };
        let errors: Vec<_> = evaluations.iter().map(error).collect();
        let least = errors.iter().copied().fold(f64::MAX, f64::min);
        let horizons = (now - self.folds[0][0]) as f64 / self.lead as f64;
        let exponent = (0.3 * horizons + 0.08 * (now - self.folds[0][0]) as f64).clamp(0.5, 30.0);
        let weights = errors.iter().map(|error| (least / error).powf(exponent));
        let weights: Vec<_> = weights.map(|weight| if weight < NEGLIGIBLE { 0.0 } else { weight }).collect();
        let sum: f64 = weights.iter().sum();
        weights.iter().map(|weight| weight / sum).collect()
    }

    /// The mean absolute error, over the backtest, of a channel's forecasts from all origins.
    pub fn score(&self, forecasts: &[Vec<f64>], row: usize) -> f64 {
        let values = channel(self.series, row);
        let tested = self.origins().into_iter().zip(forecasts).filter(|pair| pair.0 >= self.test_start());
        let pairs = tested.flat_map(|(origin, forecast)| forecast.iter().zip(&values[origin..]));
        mean(pairs.map(|(prediction, value)| (prediction - value).abs().min(1e200)))
    }
}
