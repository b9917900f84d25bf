//! Choosing between the blend and the naive forecasts, by their backtest.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::backtest::{Backtest, Evaluation};
use super::history::channel;
use super::member::{blend, naive};
use super::spread::Spread;
use crate::stats::mean;

/// How a channel is forecast.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Method {
    /// By the weighted mean of the model's [parts](SeriesModel::parts).
    Blend,
    /// By its last value.
    LastValue,
    /// By its last season.
    SeasonalNaive,
}

impl fmt::Display for Method {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Blend => "model",
            Self::LastValue => "last-value naive",
            Self::SeasonalNaive => "seasonal naive",
        })
    }
}

/// What was found for one channel. The errors are mean absolute errors over the backtest.
///
/// Each forecast in the backtest comes from settings, fits and weights that have seen only earlier steps. Only
/// the season's period, and whether the values are all positive, are taken from the whole series.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Report {
    /// The winner of the backtest.
    pub method: Method,
    /// The period of the season.
    pub season: Option<usize>,
    /// The backtest covers this many of the latest steps.
    pub backtest_steps: usize,
    /// It looks up to this many steps ahead, which is less than the horizon on a short series.
    pub backtest_lead: usize,
    /// The error of the blend.
    pub blend_error: f64,
    /// The error of repeating the last value.
    pub last_value_error: f64,
    /// The error of repeating the last season.
    pub seasonal_naive_error: Option<f64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Channel {
    pub report: Report,
    /// One per member.
    pub weights: Vec<f64>,
    /// Whether the values rest on 0, as counts do.
    pub non_negative: bool,
    pub spread: Spread,
}

/// One channel's forecasts from all origins by one method.
struct Candidate {
    method: Method,
    forecasts: Vec<Vec<f64>>,
    error: f64,
}

/// Keeps the best method for each channel.
pub(super) fn select(backtest: &Backtest, evaluations: &[Evaluation]) -> Vec<Channel> {
    let rows = 0..backtest.series.nrows();
    let by_channel: Vec<_> = rows.clone().map(|row| candidates(backtest, evaluations, row)).collect();
    // A lead that is only rounding does not beat a simpler forecast.
    let log_error = |row: usize, at: usize| {
        let rounding = 1e-12 * mean(backtest.series.row(row).iter().map(|value| value.abs()));
        (by_channel[row][at].error + at as f64 * rounding + f64::MIN_POSITIVE).ln()
    };
    let choose = |row: usize| {
        let (candidates, values) = (&by_channel[row], channel(backtest.series, row));
        let loss = |at| {
            if backtest.symmetric {
                rows.clone().map(|row| log_error(row, at)).sum()
            } else {
                log_error(row, at)
            }
        };
        let best = &candidates
            [(1..candidates.len()).fold(0, |best, at| if loss(at) < loss(best) { at } else { best })];
        let (season, backtest_steps) =
            (backtest.structures[row].season, values.len() - backtest.test_start());
        let report = Report {
            method: best.method,
            season,
            backtest_steps,
            backtest_lead: backtest.lead.min(backtest_steps),
            blend_error: candidates[candidates.len() - 1].error,
            last_value_error: candidates[0].error,
            seasonal_naive_error: season.map(|_| candidates[1].error),
        };
        let weights = match best.method {
            Method::Blend => backtest.weights(evaluations, row, values.len()),
            _ => vec![0.0; evaluations.len()],
        };
        let spread = Spread::new(&values, &backtest.origins(), &best.forecasts);
        Channel { report, weights, non_negative: rests_on_zero(backtest, row), spread }
    };
    rows.clone().map(choose).collect()
}

/// From the simplest method to the blend.
fn candidates(backtest: &Backtest, evaluations: &[Evaluation], row: usize) -> Vec<Candidate> {
    let (values, origins) = (channel(backtest.series, row), backtest.origins());
    let floor = if rests_on_zero(backtest, row) { 0.0 } else { f64::NEG_INFINITY };
    let blended = |(index, &origin): (usize, &usize)| {
        // In the backtest, the weights know only what was known at the origin.
        let weights = backtest.weights(evaluations, row, origin.max(backtest.test_start()));
        let steps = blend(
            evaluations.iter().map(|evaluation| &evaluation.predictions[index]).zip(weights),
            row,
            backtest.lead,
        );
        steps.iter().map(|step| step.0.max(floor)).collect()
    };
    let repeated =
        |period| origins.iter().map(|&origin| naive(&values[..origin], period, backtest.lead)).collect();
    let candidate =
        |method, forecasts: Vec<_>| Candidate { method, error: backtest.score(&forecasts, row), forecasts };
    let mut candidates = vec![candidate(Method::LastValue, repeated(1))];
    candidates.extend(
        backtest.structures[row].season.map(|period| candidate(Method::SeasonalNaive, repeated(period))),
    );
    candidates.push(candidate(Method::Blend, origins.iter().enumerate().map(blended).collect()));
    candidates
}

fn rests_on_zero(backtest: &Backtest, row: usize) -> bool {
    let values = backtest.series.row(row);
    !backtest.symmetric && values.min() == 0.0 && values.iter().filter(|&&value| value == 0.0).count() > 1
}
