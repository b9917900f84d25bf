//! The series that a model is given: its limits, its gaps and its bad values.

use nalgebra::DMatrix;
use rayon::prelude::*;

use super::history::History;
use super::time::TimeAxis;
use crate::Result;
use crate::error::{check_length, require};
use crate::input::{Series, checked_with_gaps};
use crate::screen::{Outlier, codes, seasonal_outliers};
use crate::stats::{extent, quantile};

/// A model is fitted to at most this many of the latest steps.
pub const WINDOW: usize = 20_000;
/// The most channels in a series.
pub const MAX_CHANNELS: usize = 100;
/// The most values in one forecast: the horizon times the channels.
pub const MAX_VALUES: usize = 1_000_000;
/// The most inputs that are known in advance.
pub const MAX_KNOWN: usize = 500;

/// The latest steps of a history, from where every channel has begun. NaN is a gap.
pub(super) struct Window {
    pub values: DMatrix<f64>,
    /// From the same step, and on through the horizon.
    pub known: DMatrix<f64>,
    pub time: Option<TimeAxis>,
    /// The steps of the history before these.
    pub first: usize,
}

impl Window {
    pub fn new(history: History, channels: Option<usize>, horizon: usize) -> Result<Self> {
        let columns = checked_with_gaps("the value", history.values, channels)?;
        let series = columns.view();
        let end = series.ncols().min(history.end);
        let start = end.saturating_sub(WINDOW);
        let begins = |row| (start..end).find(|&step| !series[(row, step)].is_nan()).unwrap_or(start);
        let first = (0..series.nrows()).map(begins).max().unwrap_or(start);
        let (values, mut known) = (series.columns_range(first..end).into_owned(), DMatrix::zeros(0, 0));
        if let Some(inputs) = history.known {
            let inputs = checked_with_gaps("the known input", inputs, None)?;
            let (rows, steps) = inputs.view().shape();
            require(rows <= MAX_KNOWN, "the number of known inputs", rows as f64, "at most 500")?;
            let what = if horizon > 0 {
                "each known input, which must run on through the horizon,"
            } else {
                "each known input"
            };
            check_length(what, end + horizon, steps)?;
            known = inputs.view().columns_range(first..end + horizon).into_owned();
        }
        // Beyond this, sums of squares overflow.
        let largest = extent(values.iter().chain(&known).map(|value| value.abs())).1;
        require(largest <= 1e100, "the largest value's size", largest, "at most 1e100")?;
        history.time.map_or(Ok(()), TimeAxis::validate)?;
        Ok(Self { values, known, time: history.time.map(|axis| axis.after(first)), first })
    }

    /// The outliers among its values once they are `adjusted` for the known inputs, in the order of steps, given each
    /// channel's season. A spike that an input explains is no bad value.
    pub fn outliers(&self, adjusted: Series, seasons: &[Option<usize>]) -> Vec<Outlier> {
        let of_channel = |(row, &season): (usize, &Option<usize>)| {
            let (mut values, codes) = (channel(adjusted, row), codes(&channel(self.values.as_view(), row)));
            // A code is known by repeating exactly, so one that no input explains is put back as it was.
            let mut others = values.clone();
            codes.iter().for_each(|code| others[code.step] = f64::NAN);
            let usual = quantile(others, 0.5);
            for Outlier { step, value, .. } in codes {
                if (values[step] - value).abs() < (values[step] - usual).abs() {
                    values[step] = value;
                }
            }
            seasonal_outliers(&values, season)
                .into_iter()
                .map(move |outlier| Outlier { channel: row, ..outlier })
        };
        let mut outliers: Vec<_> = seasons.par_iter().enumerate().flat_map_iter(of_channel).collect();
        outliers.sort_by_key(|outlier| outlier.step);
        outliers
    }
}

pub(super) fn check_horizon(horizon: usize, channels: usize) -> Result<()> {
    let allowed = "at least 1, and at most 1,000,000 divided by the number of channels";
    require(
        horizon >= 1 && horizon.saturating_mul(channels) <= MAX_VALUES,
        "horizon",
        horizon as f64,
        allowed,
    )
}

pub(super) fn channel(series: Series, channel: usize) -> Vec<f64> {
    series.row(channel).iter().copied().collect()
}

/// The number of values in the channel that has fewest.
pub(super) fn fewest_observed(series: Series) -> usize {
    series.row_iter().map(|row| row.iter().filter(|value| !value.is_nan()).count()).min().unwrap_or(0)
}
