//! The fitted model.

use nalgebra::{DMatrix, DMatrixView};

use super::history::{channel, check_horizon, latest};
use super::member::{Member, blend, naive};
use super::selection::{Channel, Method, Report};
use super::smoother::Warp;
use super::treatment::Treatment;
use crate::error::{check_length, check_size, require};
use crate::input::Series;
use crate::{Forecaster, Result};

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
        let prediction = |member: &Member| Ok(member.predict(history, &[steps], horizon)?.remove(0));
        let predictions = self.members.iter().map(prediction).collect::<Result<Vec<_>>>()?;
        let [mut values, mut lower, mut upper] = [(); 3].map(|()| DMatrix::zeros(channels, horizon));
        for (row, Channel { report, weights, non_negative, spread }) in self.channels.iter().enumerate() {
            let repeated = |period| {
                naive(&channel(history, row), period, horizon).iter().map(|&value| (value, 0.0)).collect()
            };
            let future = match report.method {
                Method::Blend => blend(predictions.iter().zip(weights.iter().copied()), row, horizon),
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
