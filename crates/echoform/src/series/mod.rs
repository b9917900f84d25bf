//! Forecasting a real series, with its trend, its season and its noise, and with nothing to set but the horizon.
//!
//! 1. The seasons come from the [dates](Step::seasons) and the [values](find_season), the effect of any
//!    [known inputs](History::known) is taken out, and isolated [bad values](crate::screen) become gaps.
//! 2. The candidates are smoothers, each with its own [`Treatment`] of the trend and the season; direct [`Readouts`]
//!    of a reservoir, which the series of a [`Collection`] also share; and tuned reservoirs in a closed loop.
//! 3. They are blended by Bayesian model averaging over their errors from rolling origins. One that leaves the
//!    plausible range is dropped.
//! 4. The blend is backtested beside the naive forecasts, and gives way if one of them does clearly better.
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
#![doc = include_str!("method.md")]

mod anomalies;
mod backtest;
mod blend;
mod calendar;
mod channel;
mod collection;
mod decomposition;
mod direct;
mod effects;
mod file;
mod fit;
mod hindcast;
mod history;
mod lags;
mod member;
mod model;
mod outlook;
mod parts;
mod recipe;
mod regression;
mod season;
mod seasons;
mod selection;
mod sharing;
mod smoother;
mod spec;
mod spread;
mod subject;
mod time;
mod treatment;
mod tuning;
mod weights;
mod window;

pub use anomalies::{Anomalies, Monitor, Surprise};
pub use channel::{Method, Report};
pub use collection::Collection;
pub use hindcast::{Accuracy, Backtest, Hindcast};
pub use history::History;
pub use model::SeriesModel;
pub use outlook::{Interval, Outlook, Part, Readouts};
pub use season::find_season;
pub use smoother::Warp;
pub use spec::SeriesSpec;
pub use time::{Step, TimeAxis};
pub use treatment::Treatment;
pub use window::{MAX_CHANNELS, MAX_KNOWN, MAX_VALUES, WINDOW};
