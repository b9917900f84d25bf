//! The fitted model.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use nalgebra::DMatrix;

use super::channel::{Channel, Report};
use super::effects::{Adjusted, Effect};
use super::history::History;
use super::member::Member;
use super::outlook::{Interval, Outlook, Part, Readouts};
use super::smoother::Warp;
use super::time::Step;
use super::window::{Window, channel, check_horizon, fewest_observed};
use crate::error::{check_length, check_size, require};
use crate::input::Series;
use crate::screen::{Outlier, check_sizes, set_aside};
use crate::stats::quantile;
use crate::{Error, Forecaster, Result};

/// A forecaster for one real series, from [`SeriesSpec::fit`](super::SeriesSpec::fit). The
/// [module](super) has an example.
#[derive(Debug, Clone, PartialEq)]
pub struct SeriesModel {
    pub(super) horizon: usize,
    pub(super) members: Vec<Member>,
    pub(super) channels: Vec<Channel>,
    pub(super) known_inputs: usize,
    /// One for each channel, or none without known inputs.
    pub(super) effects: Vec<Option<Effect>>,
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

    /// The error of each candidate with reservoirs or direct readouts that could not be fitted or backtested, and so has no part.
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
                let readouts = member.readers.get(channel).map(|reader| match &reader.direct.layout {
                    layout if layout.described => Readouts::Shared,
                    layout if layout.seasons.is_empty() => Readouts::LongMemory,
                    _ => Readouts::Seasonal,
                });
                let readouts = readouts.or(member.lags.first().map(|_| Readouts::Lags));
                Part { weight, treatment: member.treatment, warp, reservoirs: &member.reservoirs, readouts }
            })
            .collect();
        parts.sort_by(|one, other| other.weight.total_cmp(&one.weight));
        parts
    }

    /// The `horizon` steps after `history`, with intervals that should hold the share `level` of the outcomes.
    ///
    /// The history may be the training series, that series with newer steps, or another like it. The level,
    /// slope and season are worked out from it. It may have [gaps](crate::Signal::with_gaps), also at its end.
    ///
    /// # Errors
    /// If `level` is not from 0.5 to 0.99, the horizon is out of range or so far that a value overflows, or
    /// the history has other channels or another scale, is shorter than a season or a reservoir's warm-up, or has a value that is
    /// not finite or outside the model's logarithm or root. Or if it lacks the model's [known inputs](Self::known_inputs),
    /// through the horizon, or its [dates](Self::step).
    pub fn forecast<'a>(
        &self,
        history: impl Into<History<'a>>,
        horizon: usize,
        level: f64,
    ) -> Result<Outlook> {
        self.forecast_levels(history, horizon, &[level])
    }

    /// As [`forecast`](Self::forecast), with [intervals](Outlook::intervals) at each of several levels.
    ///
    /// # Errors
    /// As [`forecast`](Self::forecast), or if there is no level.
    pub fn forecast_levels<'a>(
        &self,
        history: impl Into<History<'a>>,
        horizon: usize,
        levels: &[f64],
    ) -> Result<Outlook> {
        check_horizon(horizon, self.channels())?;
        require(!levels.is_empty(), "the number of levels", 0.0, "at least 1")?;
        levels.iter().try_for_each(|&level| {
            require((0.5..=0.99).contains(&level), "level", level, "from 0.5 to 0.99")
        })?;
        let mut window = Window::new(history.into(), Some(self.channels()), horizon)?;
        check_size("the number of known inputs", self.known_inputs, window.known.nrows())?;
        let mut adjusted = Adjusted::new(&window, &self.effects)?;
        let seasons: Vec<_> = self.channels.iter().map(|channel| channel.report.season).collect();
        let found =
            if self.trust_all { Vec::new() } else { self.screen(&window, &mut adjusted.values, &seasons) };
        let restored = |&Outlier { channel, step, expected, .. }: &Outlier| Outlier {
            channel,
            step: window.first + step,
            value: window.values[(channel, step)],
            expected: adjusted.restore(channel, step, expected),
        };
        let outliers = found.iter().map(restored).collect();
        set_aside(&found, &mut window.values, 0);
        let season = seasons.into_iter().flatten().max().unwrap_or(1);
        check_length("the history", season, fewest_observed(window.values.as_view()))?;
        self.check_warps(&window)?;
        self.outlook(&window, &adjusted, outliers, horizon, levels)
    }

    /// The fewest steps that it forecasts from.
    pub fn warm_up(&self) -> usize {
        let reservoirs = self.members.iter().flat_map(|member| &member.reservoirs).map(Forecaster::warm_up);
        self.channels.iter().filter_map(|channel| channel.report.season).chain(reservoirs).fold(1, usize::max)
    }

    /// The periods of a channel's seasons, from the shortest.
    pub fn seasons(&self, channel: usize) -> Vec<f64> {
        match self.channels.get(channel) {
            Some(channel) if channel.seasons.is_empty() => {
                Vec::from_iter(channel.report.season.map(|period| period as f64))
            }
            channel => channel.map_or(Vec::new(), |channel| channel.seasons.clone()),
        }
    }

    /// How many inputs each history must [know in advance](History::known).
    pub fn known_inputs(&self) -> usize {
        self.known_inputs
    }

    /// The step of the [dates](History::time) that each history must have, if it must have any.
    pub fn step(&self) -> Option<Step> {
        let readers = self.members.iter().flat_map(|member| &member.readers);
        let calendars = readers
            .map(|reader| &reader.direct.layout.calendar)
            .chain(self.effects.iter().flatten().map(|effect| &effect.calendar));
        calendars.flatten().map(|calendar| calendar.step).next()
    }

    /// What won a channel's backtest, in one sentence without its full stop. Empty if there is no such channel.
    pub fn verdict(&self, channel: usize) -> String {
        let Some(report) = self.channels.get(channel).map(|channel| channel.report) else {
            return String::new();
        };
        let Some(part) = self.parts(channel).first().copied() else {
            return format!("the {} forecast wins the backtest, so that is the one given", report.method);
        };
        let (naive, repeated) = match report.seasonal_naive_error {
            Some(error) if error < report.last_value_error => (error, "season"),
            _ => (report.last_value_error, "value"),
        };
        let outcome = match (100.0 * (1.0 - report.blend_error / naive)).floor() {
            gain if gain >= 1.0 => {
                format!("wins the backtest, with {gain}% less error than repeating the last {repeated}")
            }
            _ => format!(
                "is given, as repeating the last {repeated} did not do clearly better in the backtest"
            ),
        };
        let inputs = if matches!(self.effects.get(channel), Some(Some(_))) {
            ", after the known inputs' effect"
        } else {
            ""
        };
        format!("the model {outcome}; its largest part, at {:.0}%, is {part}{inputs}", 100.0 * part.weight)
    }

    fn outlook(
        &self,
        window: &Window,
        adjusted: &Adjusted,
        outliers: Vec<Outlier>,
        horizon: usize,
        levels: &[f64],
    ) -> Result<Outlook> {
        let (series, zeros): (Series, _) =
            (adjusted.values.as_view(), DMatrix::zeros(self.channels(), horizon));
        let mut intervals: Vec<_> = levels
            .iter()
            .map(|&level| Interval { level, lower: zeros.clone(), upper: zeros.clone() })
            .collect();
        let (mut values, mut dropped, mut floored, mut diverged) = (zeros, Vec::new(), Vec::new(), 0);
        let mut by_origin = BTreeMap::new();
        for (row, model) in self.channels.iter().enumerate() {
            let past = channel(window.values.as_view(), row);
            model.sizes.map_or(Ok(()), |sizes| check_sizes(row, &past, sizes))?;
            // A gap at the end is forecast too, so that the intervals grow across it.
            let gap = past.iter().rev().take_while(|value| value.is_nan()).count();
            let (origin, ahead) = (past.len() - gap, gap + horizon);
            if let Entry::Vacant(entry) = by_origin.entry(origin) {
                let predict = |member: &Member| {
                    Ok(member
                        .predict(series, window.time, &[origin], ahead)?
                        .remove(0)
                        .restored(adjusted, origin))
                };
                let members = entry.insert(self.members.iter().map(predict).collect::<Result<Vec<_>>>()?);
                diverged = members.iter().map(|member| member.diverged).sum::<usize>().max(diverged);
            }
            let is_last =
                |outlier: &&Outlier| outlier.channel == row && outlier.step >= window.first + origin;
            let unconfirmed: Vec<_> = outliers.iter().filter(is_last).copied().collect();
            let future =
                model.forecast(&by_origin[&origin], (row, &past[..origin]), ahead, levels, &unconfirmed);
            let finite = future.values[gap..]
                .iter()
                .chain(future.ends.iter().flat_map(|ends| ends[gap..].as_flattened()))
                .all(|value| value.is_finite());
            require(finite, "horizon", horizon as f64, "short enough that the trend does not overflow")?;
            values.row_mut(row).copy_from_slice(&future.values[gap..]);
            for (interval, ends) in intervals.iter_mut().zip(&future.ends) {
                for (step, &ends) in ends[gap..].iter().enumerate() {
                    [interval.lower[(row, step)], interval.upper[(row, step)]] = ends;
                }
            }
            dropped.push(future.dropped);
            floored.push(future.floored);
        }
        let Interval { lower, upper, .. } = intervals[0].clone();
        Ok(Outlook { values, lower, upper, intervals, outliers, dropped, floored, diverged })
    }

    /// Turns the outliers into gaps. So it does with a few values that a member has no logarithm or root of, since
    /// the fit may have set aside a zero that passes in a longer history.
    fn screen(&self, window: &Window, series: &mut DMatrix<f64>, seasons: &[Option<usize>]) -> Vec<Outlier> {
        let mut found = window.outliers(series.as_view(), seasons);
        set_aside(&found, series, 0);
        for row in 0..series.nrows() {
            let values = channel(series.as_view(), row);
            let steps: Vec<_> = self.outside_warp(row, &values).collect();
            if steps.len() <= 2 + values.len() / 500 {
                let expected =
                    |step: usize| quantile(values[step.saturating_sub(4)..].iter().take(9).copied(), 0.5);
                found.extend(steps.iter().map(|&step| Outlier {
                    channel: row,
                    step,
                    value: values[step],
                    expected: expected(step),
                }));
                steps.iter().for_each(|&step| series[(row, step)] = f64::NAN);
            }
        }
        found.sort_by_key(|outlier| outlier.step);
        found
    }

    /// The steps of a channel's values that lack the logarithm or root which a member takes.
    fn outside_warp(&self, row: usize, values: &[f64]) -> impl Iterator<Item = usize> {
        let warp = self.members.iter().map(|member| member.smoothers[row].warp).fold(Warp::None, Warp::max);
        (0..values.len()).filter(move |&step| !values[step].is_nan() && !warp.apply(values[step]).is_finite())
    }

    fn check_warps(&self, window: &Window) -> Result<()> {
        for row in 0..self.channels() {
            let values = channel(window.values.as_view(), row);
            if let Some(step) = self.outside_warp(row, &values).next() {
                return Err(Error::OutsideWarp {
                    step: window.first + step,
                    channel: row,
                    value: values[step],
                });
            }
        }
        Ok(())
    }
}
