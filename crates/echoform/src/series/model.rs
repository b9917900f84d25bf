//! The fitted model.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use nalgebra::DMatrix;

use super::channel::{Channel, Report};
use super::history::{History, channel, check_horizon, fewest_observed};
use super::member::Member;
use super::smoother::Warp;
use super::treatment::Treatment;
use crate::error::{check_length, require};
use crate::screen::{Outlier, check_sizes};
use crate::{Error, Forecaster, Result, Signal};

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
    /// The values of the history that were treated as gaps. If one is its channel's last, the intervals also hold
    /// its being real.
    pub outliers: Vec<Outlier>,
    /// By channel, the share of the blend that left the plausible range and was dropped. If all did, the forecast
    /// is the naive one.
    pub dropped: Vec<f64>,
    /// By channel, whether the forecast was cut off at 0, which the series has never been below.
    pub floored: Vec<bool>,
    /// How many reservoirs diverged, and were left out.
    pub diverged: usize,
}

/// A forecaster for one real series, from [`SeriesSpec::fit`](super::SeriesSpec::fit). The
/// [module](super) has an example.
#[derive(Debug, Clone, PartialEq)]
pub struct SeriesModel {
    pub(super) horizon: usize,
    pub(super) members: Vec<Member>,
    pub(super) channels: Vec<Channel>,
    pub(super) trust_all: bool,
    pub(super) failures: Vec<String>,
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

    /// The error of each candidate with reservoirs that could not be fitted or backtested, and so has no part.
    pub fn failures(&self) -> &[String] {
        &self.failures
    }

    /// Sets whether every value of a history is taken as real. Default: as [in the fit](super::SeriesSpec#structfield.trust_all).
    #[must_use]
    pub fn trust_all(self, trust_all: bool) -> Self {
        Self { trust_all, ..self }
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
    /// slope and season are worked out from it. It may have [gaps](Signal::with_gaps), also at its end.
    ///
    /// # Errors
    /// If `level` is not from 0.5 to 0.99, the horizon is out of range or so far that a value overflows, or
    /// the history has other channels or another scale, is shorter than a season or a reservoir's warm-up, or has a value that is
    /// not finite or outside the model's logarithm or root.
    pub fn forecast<'a>(
        &self,
        history: impl Into<Signal<'a>>,
        horizon: usize,
        level: f64,
    ) -> Result<Outlook> {
        self.forecast_latest(History::new(history.into(), Some(self.channels()))?, horizon, level)
    }

    fn forecast_latest(&self, mut history: History, horizon: usize, level: f64) -> Result<Outlook> {
        check_horizon(horizon, self.channels())?;
        require((0.5..=0.99).contains(&level), "level", level, "from 0.5 to 0.99")?;
        let seasons: Vec<_> = self.channels.iter().map(|channel| channel.report.season).collect();
        let outliers = if self.trust_all { Vec::new() } else { history.screen(&seasons) };
        let series = history.values.as_view();
        check_length(
            "the history",
            seasons.into_iter().flatten().max().unwrap_or(1),
            fewest_observed(series),
        )?;
        self.check_warps(&history)?;

        let [values, lower, upper] = [(); 3].map(|()| DMatrix::zeros(self.channels(), horizon));
        let mut outlook =
            Outlook { values, lower, upper, outliers, dropped: Vec::new(), floored: Vec::new(), diverged: 0 };
        let mut by_origin = BTreeMap::new();
        for (row, model) in self.channels.iter().enumerate() {
            let past = channel(series, row);
            model.sizes.map_or(Ok(()), |sizes| check_sizes(row, &past, sizes))?;
            // A gap at the end is forecast too, so that the intervals grow across it.
            let gap = past.iter().rev().take_while(|value| value.is_nan()).count();
            let (origin, ahead) = (past.len() - gap, gap + horizon);
            if let Entry::Vacant(entry) = by_origin.entry(origin) {
                let predict = |member: &Member| Ok(member.predict(series, &[origin], ahead)?.remove(0));
                let members = entry.insert(self.members.iter().map(predict).collect::<Result<Vec<_>>>()?);
                outlook.diverged = outlook.diverged.max(members.iter().map(|member| member.diverged).sum());
            }
            let is_last =
                |outlier: &&Outlier| outlier.channel == row && outlier.step >= history.first + origin;
            let unconfirmed: Vec<_> = outlook.outliers.iter().filter(is_last).copied().collect();
            let future =
                model.forecast(&by_origin[&origin], (row, &past[..origin]), ahead, level, &unconfirmed);
            for (step, &ends) in future.steps[gap..].iter().enumerate() {
                let finite = ends.iter().all(|value| value.is_finite());
                require(finite, "horizon", horizon as f64, "short enough that the trend does not overflow")?;
                [outlook.values[(row, step)], outlook.lower[(row, step)], outlook.upper[(row, step)]] = ends;
            }
            outlook.dropped.push(future.dropped);
            outlook.floored.push(future.floored);
        }
        Ok(outlook)
    }

    /// Checks that each value has the logarithm or root that a member takes of it.
    fn check_warps(&self, history: &History) -> Result<()> {
        for (channel, values) in history.values.row_iter().enumerate() {
            let warp =
                self.members.iter().map(|member| member.smoothers[channel].warp).fold(Warp::None, Warp::max);
            if let Some(step) =
                values.iter().position(|&value| !value.is_nan() && !warp.apply(value).is_finite())
            {
                return Err(Error::OutsideWarp { step: history.first + step, channel, value: values[step] });
            }
        }
        Ok(())
    }
}
