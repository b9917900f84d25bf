//! Whether a history is on the scale that a model was fitted to.

use crate::input::checked_with_gaps;
use crate::stats::{ROUNDING, extent, quantile};
use crate::{Error, Result, Signal};

/// A history is on another scale if it misses the training values' sizes by this factor.
const FACTOR: f64 = 3.0;

/// Whether a value is further from a training range than half that range's width.
pub fn is_far(value: f64, [low, high]: [f64; 2]) -> bool {
    (low - value).max(value - high) > (high - low) / 2.0 + ROUNDING * high.abs()
}

/// Checks a history against a forecaster's [training ranges](crate::Forecaster::input_ranges), if it has any.
///
/// # Errors
/// [`Error::OtherScale`] if a channel's median [`is_far`] or the channel has shrunk, as in other units. Or if the
/// history has other channels or an infinite value.
pub fn check_scale<'a>(history: impl Into<Signal<'a>>, ranges: &[[f64; 2]]) -> Result<()> {
    let history = checked_with_gaps("the value", history, (!ranges.is_empty()).then_some(ranges.len()))?;
    for (channel, (values, &[low, high])) in history.view().row_iter().zip(ranges).enumerate() {
        let values: Vec<_> = values.iter().copied().collect();
        let (found, largest) = (quantile(values.iter().copied(), 0.5), high.max(-low));
        // A range that reaches 0 does not tell how small the values usually are.
        let usual = low.max(-high).max(largest / 10.0);
        if is_far(found, [low, high]) || check_sizes(channel, &values, [usual, largest]).is_err() {
            return Err(Error::OtherScale { channel, found, low, high });
        }
    }
    Ok(())
}

/// The part of the check that leaves room for a trend: against the usual and the largest size in training.
pub(crate) fn check_sizes(channel: usize, history: &[f64], [low, high]: [f64; 2]) -> Result<()> {
    let sizes = || history.iter().map(|value| value.abs());
    let (found, largest) = (quantile(sizes(), 0.5), extent(sizes()).1);
    if found > FACTOR * high || largest > 0.0 && largest < low / FACTOR {
        return Err(Error::OtherScale { channel, found, low, high });
    }
    Ok(())
}
