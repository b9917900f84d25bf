//! Scores. Each takes the prediction first and the truth second, with one row per channel.
//!
//! A normalised score is normalised channel by channel, so that no unit of measurement dominates.
//!
//! ```
//! use echoform::metrics::{Normalisation, nrmse, rmse};
//! use echoform::nalgebra::{self, dmatrix};
//!
//! let (predicted, truth) = (dmatrix![1.0, 5.0], dmatrix![0.0, 4.0]);
//! assert_eq!(rmse(&predicted, &truth)?, 1.0);
//! assert_eq!(nrmse(&predicted, &truth, Normalisation::StandardDeviation)?, 0.5);
//! # Ok::<(), echoform::Error>(())
//! ```

mod capacity;
mod classes;

pub use capacity::memory_capacity;
pub use classes::{accuracy, confusion};
use nalgebra::{DMatrix, DMatrixView, DVector};

use crate::error::{check_size, require};
use crate::input::checked;
use crate::{Result, Signal};

/// What each channel's error is divided by.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Normalisation<'a> {
    /// The root of the truth's mean squared deviation from its mean.
    StandardDeviation,
    /// The truth's largest value less its smallest.
    Range,
    /// The truth's root mean square.
    RootMeanSquare,
    /// These values, one per channel, such as the standard deviations of the training data.
    By(&'a [f64]),
}

impl Normalisation<'_> {
    fn divisors(self, truth: DMatrixView<f64>) -> Result<DVector<f64>> {
        Ok(match self {
            Self::StandardDeviation => per_channel(truth, |channel| {
                // Measuring from the first value leaves exactly 0 of a constant channel.
                let shifted = channel.add_scalar(-channel[0]);
                root_mean_square(shifted.add_scalar(-shifted.mean()).as_slice())
            }),
            Self::Range => per_channel(truth, |channel| channel.max() - channel.min()),
            Self::RootMeanSquare => per_channel(truth, |channel| root_mean_square(channel.as_slice())),
            Self::By(divisors) => {
                check_size("the number of divisors", truth.nrows(), divisors.len())?;
                DVector::from_column_slice(divisors)
            }
        })
    }
}

/// The root mean squared error, `√mean (ŷ − y)²`, over all channels and steps.
///
/// # Errors
/// If the shapes differ, there are no values, or one is not finite.
pub fn rmse<'a>(predicted: impl Into<Signal<'a>>, truth: impl Into<Signal<'a>>) -> Result<f64> {
    Ok(root_mean_square(errors(predicted.into(), truth.into())?.as_slice()))
}

/// The mean absolute error, `mean |ŷ − y|`, over all channels and steps.
///
/// # Errors
/// As [`rmse`].
pub fn mae<'a>(predicted: impl Into<Signal<'a>>, truth: impl Into<Signal<'a>>) -> Result<f64> {
    Ok(errors(predicted.into(), truth.into())?.abs().mean())
}

/// The normalised root mean squared error, `√mean ((ŷ − y) / divisor)²`.
///
/// # Errors
/// As [`rmse`], or if a divisor is not above 0, as for a constant truth.
pub fn nrmse<'a>(
    predicted: impl Into<Signal<'a>>,
    truth: impl Into<Signal<'a>>,
    normalisation: Normalisation,
) -> Result<f64> {
    Ok(root_mean_square(normalised_errors(predicted.into(), truth.into(), normalisation)?.as_slice()))
}

/// The coefficient of determination, `1 − Σ(ŷ − y)² / Σ(y − ȳ)²`, averaged over the channels.
///
/// # Errors
/// As [`nrmse`].
pub fn r_squared<'a>(predicted: impl Into<Signal<'a>>, truth: impl Into<Signal<'a>>) -> Result<f64> {
    Ok(1.0 - nrmse(predicted, truth, Normalisation::StandardDeviation)?.powi(2))
}

/// The mean absolute scaled error: the mean of `|ŷ − y|` over that of `|x[t] − x[t − season]|` in `training`.
///
/// # Errors
/// As [`rmse`], or if `training` is no longer than `season` or repeats exactly.
pub fn mase<'a>(
    predicted: impl Into<Signal<'a>>,
    truth: impl Into<Signal<'a>>,
    training: impl Into<Signal<'a>>,
    season: usize,
) -> Result<f64> {
    let training = checked("the training value", training, None)?;
    let training = training.view();
    let steps = training.ncols();
    require(
        (1..steps).contains(&season),
        "season",
        season as f64,
        "at least 1 and below the training length",
    )?;
    let naive =
        (training.columns_range(season..) - training.columns_range(..steps - season)).abs().column_mean();
    Ok(normalised_errors(predicted.into(), truth.into(), Normalisation::By(naive.as_slice()))?.abs().mean())
}

/// The valid prediction time: `step` times the number of steps before the normalised error, as a root mean
/// square over the channels, first passes `threshold`.
///
/// For Lyapunov times, `step` is the sampling interval times the largest Lyapunov exponent.
///
/// # Errors
/// As [`nrmse`], or unless `threshold` and `step` are finite and above 0.
pub fn valid_time<'a>(
    predicted: impl Into<Signal<'a>>,
    truth: impl Into<Signal<'a>>,
    normalisation: Normalisation,
    threshold: f64,
    step: f64,
) -> Result<f64> {
    check_positive("threshold", threshold)?;
    check_positive("step", step)?;
    let errors = normalised_errors(predicted.into(), truth.into(), normalisation)?;
    let valid = errors.column_iter().take_while(|error| root_mean_square(error.as_slice()) <= threshold);
    Ok(valid.count() as f64 * step)
}

fn check_positive(name: &'static str, value: f64) -> Result<()> {
    require(value > 0.0 && value.is_finite(), name, value, "finite and above 0")
}

fn errors(predicted: Signal, truth: Signal) -> Result<DMatrix<f64>> {
    let (predicted, truth) =
        (checked("the prediction", predicted, None)?, checked("the truth", truth, None)?);
    let (predicted, truth) = (predicted.view(), truth.view());
    check_size("the prediction's number of channels (rows)", truth.nrows(), predicted.nrows())?;
    check_size("the prediction's number of steps (columns)", truth.ncols(), predicted.ncols())?;
    require(!truth.is_empty(), "the number of values", 0.0, "at least 1")?;
    Ok(predicted - truth)
}

fn normalised_errors(predicted: Signal, truth: Signal, normalisation: Normalisation) -> Result<DMatrix<f64>> {
    let mut errors = errors(predicted, truth)?;
    for (mut channel, &divisor) in
        errors.row_iter_mut().zip(&normalisation.divisors(truth.oriented(None).columns().view())?)
    {
        check_positive("a channel's spread, by which its error is divided,", divisor)?;
        channel /= divisor;
    }
    Ok(errors)
}

fn per_channel(series: DMatrixView<f64>, summary: impl Fn(DVector<f64>) -> f64) -> DVector<f64> {
    DVector::from_fn(series.nrows(), |channel, _| summary(series.row(channel).transpose()))
}

/// Works relative to the largest value, so that no square overflows or vanishes.
fn root_mean_square(values: &[f64]) -> f64 {
    let largest = values.iter().fold(0.0, |largest: f64, value| largest.max(value.abs()));
    if largest == 0.0 || largest.is_infinite() {
        return largest;
    }
    largest * (values.iter().map(|value| (value / largest).powi(2)).sum::<f64>() / values.len() as f64).sqrt()
}

#[cfg(test)]
mod tests {
    use nalgebra::dmatrix;

    use super::*;

    #[test]
    fn scores_match_worked_examples() {
        let (predicted, truth) = (dmatrix![0.0, 6.0; 10.0, 90.0], dmatrix![0.0, 4.0; 10.0, 50.0]);
        let close = |found: Result<f64>, expected: f64| assert!((found.unwrap() - expected).abs() < 1e-14);
        close(rmse(&predicted, &truth), 401_f64.sqrt());
        close(mae(&predicted, &truth), 10.5);
        close(nrmse(&predicted, &truth, Normalisation::Range), 1.25_f64.sqrt() / 2.0);
        close(nrmse(&predicted, &truth, Normalisation::RootMeanSquare), (0.5 + 16.0 / 13.0_f64).sqrt() / 2.0);
        close(r_squared(&predicted, &truth), -0.25);
        close(mase(&predicted, &truth, &dmatrix![0.0, 9.0, 2.0; 0.0, 9.0, 10.0], 2), 1.25);
        close(valid_time(&predicted, &truth, Normalisation::Range, 0.7, 0.5), 0.5);
        close(valid_time(&predicted, &truth, Normalisation::Range, 0.8, 0.5), 1.0);
        close(r_squared(&(&predicted * 1e200), &(&truth * 1e200)), -0.25);
    }

    #[test]
    fn an_undefined_score_is_an_error() {
        let constant = dmatrix![0.1, 0.1, 0.1];
        assert!(r_squared(&constant, &constant).is_err());
        assert!(rmse(&constant, &dmatrix![0.1, 0.1]).is_err());
        let message = mae(&dmatrix![0.0, f64::NAN, 0.0], &constant).unwrap_err().to_string();
        assert_eq!(message, "the prediction at step 1, channel 0 is not finite");
    }
}
