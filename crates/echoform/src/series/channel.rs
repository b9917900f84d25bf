//! What a model knows of one channel, and how it turns the members' forecasts into that channel's.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::blend::{Blend, PlausibleRange};
use super::member::Prediction;
use super::spread::Spread;
use crate::screen::Outlier;
use crate::stats::extent;

/// A backtest of fewer steps says little.
const FEWEST_BACKTEST_STEPS: usize = 8;

/// How a channel is forecast.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Method {
    /// By the weighted mean of the model's [parts](super::SeriesModel::parts).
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
/// the seasons' periods, the bad values, whether the values are all positive, and whether known inputs add or
/// multiply are taken from the whole series.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Report {
    /// The blend, unless a naive forecast clearly won the backtest.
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

impl Report {
    /// Whether the backtest is too short to vouch for a forecast of `horizon` steps and its intervals.
    pub fn is_short_for(&self, horizon: usize) -> bool {
        self.backtest_lead < horizon || self.backtest_steps < FEWEST_BACKTEST_STEPS
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Channel {
    /// Forecasts depend on it, so it must not have the key that a file's checksum passes over.
    #[serde(rename = "backtest", alias = "report")]
    pub report: Report,
    /// The periods that the members use. Not in files of version 0.1.0, which have only the report's.
    #[serde(default)]
    pub seasons: Vec<f64>,
    /// One per member.
    pub weights: Vec<f64>,
    /// Whether the forecast is cut off at 0.
    pub non_negative: bool,
    pub spread: Spread,
    /// Whether the blend is [robust](Blend::new), and the intervals end at the plausible range. Not in files of version 1.
    #[serde(default)]
    pub robust: bool,
    /// The lower quartile and the largest of the training values' sizes. Not under a symmetry, nor in files of
    /// version 1.
    #[serde(default)]
    pub sizes: Option<[f64; 2]>,
}

/// One channel's forecast.
pub(super) struct Future {
    pub values: Vec<f64>,
    /// By level, each step's lower and upper ends.
    pub ends: Vec<Vec<[f64; 2]>>,
    pub dropped: f64,
    pub floored: bool,
}

impl Channel {
    /// The `horizon` steps after `history`, from the members' forecasts of them. The intervals also hold what would
    /// follow if an `unconfirmed` outlier, which no value has come after, were the start of a shift.
    pub fn forecast(
        &self,
        members: &[Prediction],
        (row, history): (usize, &[f64]),
        horizon: usize,
        levels: &[f64],
        unconfirmed: &[Outlier],
    ) -> Future {
        let period = self.report.season.filter(|_| self.report.method != Method::LastValue).unwrap_or(1);
        let weighted =
            members.iter().zip(self.weights.iter().copied()).filter(|_| self.report.method == Method::Blend);
        let Blend { values, scatter, dropped } =
            Blend::new(weighted, row, history, [period, horizon], self.robust);
        let (least, most) = extent(history.iter().copied());
        let (range, positive) = (PlausibleRange::new(history), least >= 0.0);
        let floor = if self.non_negative && positive { 0.0 } else { f64::NEG_INFINITY };
        let interval = |step: usize, value: f64, level: f64| {
            let (low, high) = self.spread.interval(value, scatter[step], step, level);
            (if positive && value >= 0.0 { low.max(0.0) } else { low }, high)
        };
        let at = |step: usize, level: f64| {
            let value = values[step];
            let (mut low, mut high) =
                interval(step, if self.robust { value.max(floor) } else { value }, level);
            if self.robust && least < most {
                let ends = range.at(step);
                (low, high) = (low.max(ends.0), high.min(ends.1));
            }
            let [value, mut low, mut high] =
                [value, low, high].map(|end| if end < floor { floor } else { end });
            for &Outlier { value: real, expected, .. } in unconfirmed {
                let scaled =
                    if expected > 0.0 && real >= 0.0 && positive { value * (real / expected) } else { real };
                let moved = (value + real - expected).max(if positive { 0.0 } else { floor });
                let ends = [real, scaled, moved]
                    .into_iter()
                    .flat_map(|value| <[f64; 2]>::from(interval(step, value, level)));
                (low, high) = extent(ends.chain([low, high]));
            }
            [low, high]
        };
        let floored = values.iter().any(|&value| value < floor);
        let ends = levels.iter().map(|&level| (0..horizon).map(|step| at(step, level)).collect()).collect();
        Future {
            values: values.iter().map(|&value| if value < floor { floor } else { value }).collect(),
            ends,
            dropped,
            floored,
        }
    }
}
