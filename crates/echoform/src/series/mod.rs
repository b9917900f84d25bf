//! Forecasting a real series, with its trend, its season and its noise, and with nothing to set but the horizon.
//!
//! 1. The [season](find_season) is found from the values.
//! 2. Each [`Treatment`] takes out the trend and the season in its own way, from the values and from their
//!    logarithms or roots. Each is a forecaster as it stands.
//! 3. Reservoirs are tuned to forecast what the most promising treatments leave.
//! 4. All of these are blended, with weights that fall with their errors from rolling origins.
//! 5. The blend is backtested beside the naive forecasts, and gives way if one of them does better.
//!
//! ```
//! use echoform::nalgebra::DMatrix;
//! use echoform::series::SeriesSpec;
//!
//! let sales = |day: usize| (100.0 + day as f64) * [0.8, 1.0, 1.3, 1.1, 0.9, 0.9, 1.0][day % 7];
//! let history = DMatrix::from_fn(1, 90, |_, day| sales(day));
//! let model = SeriesSpec::new(12).budget(8).fit(&history)?;
//! assert_eq!(model.reports()[0].season, Some(7));
//!
//! let outlook = model.forecast(&history, 12, 0.9)?;
//! assert!((outlook.values[11] / sales(101) - 1.0).abs() < 0.02);
//! assert!(outlook.lower[11] < outlook.values[11] && outlook.values[11] < outlook.upper[11]);
//! # Ok::<(), echoform::Error>(())
//! ```

mod backtest;
mod contest;
mod file;
mod member;
mod model;
mod reservoirs;
mod season;
mod smoother;
mod spec;
mod spread;
mod treatment;

pub use model::{Method, Outlook, Part, Report, SeriesModel};
pub use season::find_season;
pub use smoother::Warp;
pub use spec::SeriesSpec;
pub use treatment::Treatment;

use crate::Result;
use crate::error::{check_finite, require};

/// One row per channel and one column per step.
type Series<'a> = nalgebra::DMatrixView<'a, f64>;

/// A model is fitted to at most this many of the latest steps.
pub const WINDOW: usize = 20_000;
/// The most channels in a series.
pub const MAX_CHANNELS: usize = 100;
/// The most values in one forecast: the horizon times the channels.
pub const MAX_VALUES: usize = 1_000_000;

/// The latest steps, checked.
fn latest<'a>(series: &'a Series) -> Result<Series<'a>> {
    let first = series.ncols().saturating_sub(WINDOW);
    let latest = series.columns_range(first..);
    check_finite("the value", latest, first)?;
    // Beyond this, sums of squares overflow.
    let largest = latest.iter().fold(0.0, |largest: f64, value| largest.max(value.abs()));
    require(largest <= 1e100, "the largest value's size", largest, "at most 1e100").map(|()| latest)
}

fn check_horizon(horizon: usize, channels: usize) -> Result<()> {
    let allowed = "at least 1, and at most 1,000,000 divided by the number of channels";
    require(
        horizon >= 1 && horizon.saturating_mul(channels) <= MAX_VALUES,
        "horizon",
        horizon as f64,
        allowed,
    )
}

fn channel(series: Series, channel: usize) -> Vec<f64> {
    series.row(channel).iter().copied().collect()
}

/// 0 if there are no values.
fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) =
        values.into_iter().fold((0.0, 0_usize), |(sum, count), value| (sum + value, count + 1));
    sum / count.max(1) as f64
}
