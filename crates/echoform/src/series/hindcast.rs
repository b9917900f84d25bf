//! A user's backtest: forecasts from past origins beside their outcomes, and their accuracy.

use std::ops::ControlFlow;

use nalgebra::DMatrix;
use rayon::prelude::*;
use serde::Serialize;

use super::blend::naive;
use super::window::channel;
use super::{History, Outlook, SeriesModel, SeriesSpec};
use crate::error::{check_length, require};
use crate::input::checked_with_gaps;
use crate::validation::try_each;
use crate::{Error, Progress, Result};

/// By default there are at most this many origins, all in the last third of a series.
const ORIGINS: usize = 20;

/// The plan of a backtest from rolling origins. A model is chosen and fitted on the steps before the first origin, and
/// forecasts from each with the steps before that. The last forecast ends with the series.
///
/// ```
/// use echoform::series::{Accuracy, Backtest, SeriesSpec};
///
/// let sales: Vec<f64> = (0..80).map(|day| 100.0 + day as f64 + [0.0, 9.0, 4.0, 1.0][day % 4]).collect();
/// let hindcast = Backtest::new(SeriesSpec::new(4).budget(1)).origins(3).stride(5).run(&sales)?;
/// assert_eq!(hindcast.origins, [66, 71, 76]);
/// let accuracy = Accuracy::of([&hindcast], 0, None);
/// assert!(accuracy.mae < 0.5 && accuracy.seasonal_naive_mae == Some(4.0));
/// # Ok::<(), echoform::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Backtest {
    /// The recipe, whose horizon is that of each forecast.
    pub spec: SeriesSpec,
    /// The number of forecasts. Default: as many as start in the last third of the series, from 1 to 20.
    pub origins: Option<usize>,
    /// The steps from one origin to the next. Default: the horizon.
    pub stride: Option<usize>,
    /// The levels of the intervals. Default: 0.9.
    pub levels: Vec<f64>,
}

/// The forecasts of one series in a [`Backtest`].
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Hindcast {
    /// The first step of each forecast, from the earliest.
    pub origins: Vec<usize>,
    /// The forecast from each origin.
    pub outlooks: Vec<Outlook>,
    /// What came, in the same shape, with NaN for a gap.
    pub outcomes: Vec<DMatrix<f64>>,
    /// Each channel's season, for the seasonal naive forecast.
    pub seasons: Vec<Option<usize>>,
    /// For each origin, the last value and the last season, repeated.
    naive: Vec<[DMatrix<f64>; 2]>,
}

impl Backtest {
    /// The default plan for this recipe.
    pub fn new(spec: SeriesSpec) -> Self {
        Self { spec, origins: None, stride: None, levels: vec![0.9] }
    }

    crate::setters!(origins: usize, stride: usize, levels: impl Into<Vec<f64>>);

    /// The most steps from the first origin to the end of a series.
    pub fn span(&self) -> usize {
        self.span_of(self.origins.unwrap_or(ORIGINS))
    }

    fn span_of(&self, origins: usize) -> usize {
        let horizon = self.spec.horizon;
        origins.saturating_sub(1).saturating_mul(self.stride.unwrap_or(horizon)).saturating_add(horizon)
    }

    /// # Errors
    /// If the origins do not fit into the series, or as [`SeriesSpec::fit`] and [`SeriesModel::forecast`].
    pub fn run<'a>(&self, history: impl Into<History<'a>>) -> Result<Hindcast> {
        self.run_watching(history, |_| ControlFlow::Continue(()))
    }

    /// As [`run`](Self::run), and calls `watch` during the fit.
    ///
    /// # Errors
    /// As [`run`](Self::run).
    pub fn run_watching<'a>(
        &self,
        history: impl Into<History<'a>>,
        watch: impl FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Hindcast> {
        let history = history.into();
        let origins = self.origins_of(history)?;
        self.hindcast(&self.spec.fit_watching(history.before(origins[0]), watch)?, history, origins)
    }

    /// The same for a [collection](SeriesSpec::fit_collection), with each series' origins counted from its own end.
    ///
    /// # Errors
    /// If no series can be fitted. Any other fault is that series' own.
    pub fn run_collection(
        &self,
        histories: &[History],
        watch: impl FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Vec<Result<Hindcast>>> {
        let origins: Vec<_> = histories.iter().map(|&history| self.origins_of(history)).collect();
        let planned = histories.iter().zip(&origins);
        let pasts: Vec<_> = planned
            .map(|(history, origins)| history.before(origins.as_ref().map_or(0, |all| all[0])))
            .collect();
        if let Some(&first) = histories.first().filter(|_| origins.iter().all(Result::is_err)) {
            self.origins_of(first)?;
        }
        let collection = self.spec.fit_collection_watching(&pasts, watch)?;
        let each = origins.into_par_iter().zip(collection.models()).zip(histories);
        let hindcasts = each.map(|((origins, model), &history)| {
            let origins = origins?;
            self.hindcast(model.as_ref().map_err(|reason| Error::NoModel(reason.clone()))?, history, origins)
        });
        Ok(hindcasts.collect())
    }

    fn origins_of(&self, history: History) -> Result<Vec<usize>> {
        let (horizon, stride) = (self.spec.horizon, self.stride.unwrap_or(self.spec.horizon));
        require(horizon > 0, "horizon", 0.0, "at least 1")?;
        require(stride > 0, "stride", 0.0, "at least 1")?;
        require(self.origins != Some(0), "origins", 0.0, "at least 1")?;
        let steps = checked_with_gaps("the value", history.values, None)?.view().ncols().min(history.end);
        let count = self.origins.unwrap_or(ORIGINS.min(1 + (steps / 3).saturating_sub(horizon) / stride));
        check_length(
            "a series with these origins, stride and horizon",
            self.span_of(count).saturating_add(6),
            steps,
        )?;
        Ok((1..=count).rev().map(|from_end| steps - self.span_of(from_end)).collect())
    }

    fn hindcast(&self, model: &SeriesModel, history: History, origins: Vec<usize>) -> Result<Hindcast> {
        let (columns, horizon) = (checked_with_gaps("the value", history.values, None)?, self.spec.horizon);
        let (series, seasons) =
            (columns.view(), Vec::from_iter(model.reports().iter().map(|report| report.season)));
        let forecast =
            |&origin: &usize| match model.forecast_levels(history.before(origin), horizon, &self.levels) {
                // The series has outgrown the model, so its user would fit another.
                Err(Error::OtherScale { .. } | Error::OutsideWarp { .. }) => self
                    .spec
                    .fit(history.before(origin))?
                    .forecast_levels(history.before(origin), horizon, &self.levels),
                outlook => outlook,
            };
        let outlooks = try_each(&origins, forecast)?;
        let channels = Vec::from_iter((0..series.nrows()).map(|row| channel(series, row)));
        let repeated = |origin: usize, seasonal: bool| {
            let periods = seasons.iter().map(|season| season.filter(|_| seasonal).unwrap_or(1));
            let rows = channels
                .iter()
                .zip(periods)
                .flat_map(|(values, period)| naive(&values[..origin], period, horizon));
            DMatrix::from_row_iterator(channels.len(), horizon, rows)
        };
        let naive =
            origins.iter().map(|&origin| [false, true].map(|seasonal| repeated(origin, seasonal))).collect();
        let outcomes = origins.iter().map(|&origin| series.columns(origin, horizon).into()).collect();
        Ok(Hindcast { origins, outlooks, outcomes, seasons, naive })
    }
}

/// The errors of some forecasts, beside those of the naive ones. With no outcome at all, they are NaN.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Accuracy {
    /// The number of forecast values that have an outcome.
    pub count: usize,
    /// Their mean absolute error.
    pub mae: f64,
    /// Their root mean square error.
    pub rmse: f64,
    /// The mean absolute error of repeating the last value.
    pub last_value_mae: f64,
    /// That of repeating the last season, if any series has one. For the others it is the last value.
    pub seasonal_naive_mae: Option<f64>,
    /// For each level, the share of the outcomes that its intervals held.
    pub coverage: Vec<f64>,
}

impl Accuracy {
    /// Pools one channel of these hindcasts at one step ahead, of which the first is 1, or at all.
    pub fn of<'a>(
        hindcasts: impl IntoIterator<Item = &'a Hindcast>,
        channel: usize,
        ahead: Option<usize>,
    ) -> Self {
        let (mut count, mut sums, mut held, mut seasonal) = (0, [0.0; 4], Vec::<f64>::new(), false);
        for hindcast in hindcasts.into_iter().filter(|hindcast| channel < hindcast.seasons.len()) {
            seasonal |= hindcast.seasons[channel].is_some();
            for ((outlook, outcomes), naive) in
                hindcast.outlooks.iter().zip(&hindcast.outcomes).zip(&hindcast.naive)
            {
                held.resize(outlook.intervals.len(), 0.0);
                let steps = ahead.map_or(0..outcomes.ncols(), |ahead| {
                    ahead.saturating_sub(1)..ahead.min(outcomes.ncols())
                });
                let cells = steps.map(|step| (channel, step));
                for at in cells.filter(|&at| !outcomes[at].is_nan()) {
                    let [own, last, season] = [&outlook.values, &naive[0], &naive[1]]
                        .map(|values| (values[at] - outcomes[at]).abs());
                    sums.iter_mut()
                        .zip([own, own * own, last, season])
                        .for_each(|(sum, error)| *sum += error);
                    for (held, interval) in held.iter_mut().zip(&outlook.intervals) {
                        *held += f64::from((interval.lower[at]..=interval.upper[at]).contains(&outcomes[at]));
                    }
                    count += 1;
                }
            }
        }
        let [mae, square, last_value_mae, season] = sums.map(|sum| sum / count as f64);
        let coverage = held.iter().map(|held| held / count as f64).collect();
        Self {
            count,
            mae,
            rmse: square.sqrt(),
            last_value_mae,
            seasonal_naive_mae: seasonal.then_some(season),
            coverage,
        }
    }

    /// The smaller error of the naive forecasts.
    pub fn naive_mae(&self) -> f64 {
        self.last_value_mae.min(self.seasonal_naive_mae.unwrap_or(f64::INFINITY))
    }
}
