//! The fitted model.

use std::fmt;

use nalgebra::{DMatrix, DMatrixView};
use serde::{Deserialize, Serialize};

use super::member::{Member, blend};
use super::smoother::Warp;
use super::spread::Spread;
use super::{Series, Treatment, channel, check_horizon, latest};
use crate::error::{check_length, check_size, require};
use crate::{Forecaster, Result};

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

/// One forecaster in a channel's blend.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Part<'a> {
    /// Its share.
    pub weight: f64,
    /// How it handles the trend and the season.
    pub treatment: Treatment,
    /// Whether it works on the values, their logarithms or their square roots.
    pub warp: Warp,
    /// The reservoirs, if any, that forecast the treatment's residuals.
    pub reservoirs: &'a [Forecaster],
}

/// A forecast with its intervals: one row per channel and one column per step.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Outlook {
    /// The forecast.
    pub values: DMatrix<f64>,
    /// The lower ends.
    pub lower: DMatrix<f64>,
    /// The upper ends.
    pub upper: DMatrix<f64>,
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

/// A forecaster for one real series, from [`SeriesSpec::fit`](super::SeriesSpec::fit). The
/// [module](super) has an example.
#[derive(Debug, Clone, PartialEq)]
pub struct SeriesModel {
    pub(super) horizon: usize,
    pub(super) members: Vec<Member>,
    pub(super) channels: Vec<Channel>,
}

impl SeriesModel {
    /// The horizon that it was chosen for.
    pub fn horizon(&self) -> usize {
        self.horizon
    }

    /// The number of channels.
    pub fn channels(&self) -> usize {
        self.channels.len()
    }

    /// One report per channel.
    pub fn reports(&self) -> Vec<Report> {
        self.channels.iter().map(|channel| channel.report).collect()
    }

    /// A channel's blend, heaviest first. It is empty if a naive forecast won, or there is no such channel.
    pub fn parts(&self, channel: usize) -> Vec<Part<'_>> {
        let weights = self.channels.get(channel).map_or(&[][..], |channel| &channel.weights);
        let weighted = self.members.iter().zip(weights).filter(|pair| *pair.1 > 0.0);
        let mut parts: Vec<_> = weighted
            .map(|(member, &weight)| {
                let warp = member.smoothers[channel].warp;
                Part { weight, treatment: member.treatment, warp, reservoirs: &member.reservoirs }
            })
            .collect();
        parts.sort_by(|one, other| other.weight.total_cmp(&one.weight));
        parts
    }

    /// The `horizon` steps after `history`, with intervals that should hold the share `level` of the outcomes.
    ///
    /// The history may be the training series, that series with newer steps, or another like it. The level,
    /// slope and season are worked out from it.
    ///
    /// # Errors
    /// If `level` is not from 0.5 to 0.99, the horizon is out of range or so far that a value overflows, or
    /// the history has other channels, is shorter than a season or a reservoir's warm-up, or has a value that is
    /// not finite or outside the model's logarithm or root.
    pub fn forecast<'a>(
        &self,
        history: impl Into<DMatrixView<'a, f64>>,
        horizon: usize,
        level: f64,
    ) -> Result<Outlook> {
        self.forecast_latest(latest(&history.into())?, horizon, level)
    }

    fn forecast_latest(&self, history: Series, horizon: usize, level: f64) -> Result<Outlook> {
        let (channels, steps) = history.shape();
        check_size("the number of channels (rows; steps are columns)", self.channels.len(), channels)?;
        check_horizon(horizon, channels)?;
        require((0.5..=0.99).contains(&level), "level", level, "from 0.5 to 0.99")?;
        let needed = self.channels.iter().filter_map(|channel| channel.report.season).max().unwrap_or(1);
        check_length("the history", needed, steps)?;
        let guess = |member: &Member| Ok(member.guesses(history, &[steps], horizon)?.remove(0));
        let guesses = self.members.iter().map(guess).collect::<Result<Vec<_>>>()?;
        let [mut values, mut lower, mut upper] = [(); 3].map(|()| DMatrix::zeros(channels, horizon));
        for (row, Channel { report, weights, non_negative, spread }) in self.channels.iter().enumerate() {
            let repeated = |period| {
                naive(&channel(history, row), period, horizon).iter().map(|&value| (value, 0.0)).collect()
            };
            let future = match report.method {
                Method::Blend => blend(guesses.iter().zip(weights.iter().copied()), row, horizon),
                Method::LastValue => repeated(1),
                Method::SeasonalNaive => repeated(report.season.unwrap_or(1)),
            };
            let positive = history.row(row).iter().all(|&value| value >= 0.0);
            for (step, (value, scatter)) in future.into_iter().enumerate() {
                let (low, high) = spread.interval(value, scatter, step, level);
                let low = if positive && value >= 0.0 { low.max(0.0) } else { low };
                let at = (row, step);
                [values[at], lower[at], upper[at]] =
                    [value, low, high].map(|end| if *non_negative && end < 0.0 { 0.0 } else { end });
            }
        }
        let finite = values.iter().chain(&lower).chain(&upper).all(|value| value.is_finite());
        require(finite, "horizon", horizon as f64, "short enough that the trend does not overflow")?;
        Ok(Outlook { values, lower, upper })
    }
}

/// Repeats the last `period` values.
pub(super) fn naive(history: &[f64], period: usize, horizon: usize) -> Vec<f64> {
    history[history.len() - period..].iter().copied().cycle().take(horizon).collect()
}
