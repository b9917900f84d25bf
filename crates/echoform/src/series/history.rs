//! The series that a model is given, and the limits on it.

use crate::Result;
use crate::error::require;
use crate::input::{Series, check_series};

/// A model is fitted to at most this many of the latest steps.
pub const WINDOW: usize = 20_000;
/// The most channels in a series.
pub const MAX_CHANNELS: usize = 100;
/// The most values in one forecast: the horizon times the channels.
pub const MAX_VALUES: usize = 1_000_000;

/// The latest steps, checked.
pub(super) fn latest<'a>(series: &'a Series) -> Result<Series<'a>> {
    let first = series.ncols().saturating_sub(WINDOW);
    let latest = series.columns_range(first..);
    check_series("the value", latest.nrows(), latest, first)?;
    // Beyond this, sums of squares overflow.
    let largest = latest.iter().fold(0.0, |largest: f64, value| largest.max(value.abs()));
    require(largest <= 1e100, "the largest value's size", largest, "at most 1e100").map(|()| latest)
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
