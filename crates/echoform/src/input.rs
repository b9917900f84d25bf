//! The one check of the series that models are given.

use echoform_linalg::{Columns, Real, Signal, contiguous, first_non_finite};
use nalgebra::{DMatrix, DMatrixView};

use crate::error::{Error, Result, check_size, in_sequence, require};

/// One row per channel and one column per step.
pub(crate) type Series<'a> = DMatrixView<'a, f64>;

/// The most values that one call returns: 8 GiB.
const MAX_VALUES: usize = 1 << 30;

/// The values of `signal`, if all are finite and, where `channels` is given, there are that many rows.
pub(crate) fn checked<'a, T: Real>(
    what: &'static str,
    signal: impl Into<Signal<'a, T>>,
    channels: Option<usize>,
) -> Result<Columns<'a, T>> {
    let columns = signal.into().oriented(channels).columns();
    check_series(what, channels.unwrap_or(columns.view().nrows()), columns.view(), 0).map(|()| columns)
}

/// As [`checked`], but a signal [with gaps](Signal::with_gaps) may hold NaN.
pub(crate) fn checked_with_gaps<'a>(
    what: &'static str,
    signal: impl Into<Signal<'a>>,
    channels: Option<usize>,
) -> Result<Columns<'a>> {
    let signal = signal.into();
    match checked(what, signal, channels) {
        Err(Error::NonFinite { .. }) if signal.allows_gaps() => {
            let columns = signal.oriented(channels).columns();
            let (rows, infinite) =
                (columns.view().nrows(), columns.view().iter().position(|value| value.is_infinite()));
            infinite
                .map_or(Ok(columns), |at| Err(Error::NonFinite { what, step: at / rows, channel: at % rows }))
        }
        outcome => outcome,
    }
}

/// Has `check` take each sequence, and names the first that it refuses.
pub(crate) fn each_checked<'a, T: Real, R>(
    sequences: impl IntoIterator<Item = impl Into<Signal<'a, T>>>,
    mut check: impl FnMut(Signal<'a, T>) -> Result<R>,
) -> Result<Vec<R>> {
    let sequences = sequences.into_iter().enumerate();
    sequences.map(|(index, sequence)| check(sequence.into()).map_err(in_sequence(index))).collect()
}

pub(crate) fn views<'a, T: Real>(sequences: &'a [Columns<T>]) -> Vec<DMatrixView<'a, T>> {
    sequences.iter().map(Columns::view).collect()
}

/// Checks the channel count and the values of a series that starts at step `first`.
#[inline]
pub(crate) fn check_series<T: Real>(
    what: &'static str,
    channels: usize,
    series: DMatrixView<T>,
    first: usize,
) -> Result<()> {
    check_size("the number of channels (rows; steps are columns)", channels, series.nrows())?;
    let fault = first_non_finite(series);
    fault.map_or(Ok(()), |(channel, step)| Err(Error::NonFinite { what, step: first + step, channel }))
}

/// One step's values as a series.
#[inline]
pub(crate) fn checked_step<'a>(what: &'static str, channels: usize, values: &'a [f64]) -> Result<Series<'a>> {
    let series = series_of(values, values.len(), 1);
    check_series(what, channels, series, 0).map(|()| series)
}

/// Consecutive samples of `width` values as a series.
#[inline]
pub(crate) fn series_of(values: &[f64], width: usize, steps: usize) -> Series<'_> {
    DMatrixView::from_slice(values, width, steps)
}

/// Adds the steps of a series to consecutive samples.
pub(crate) fn append<T: Real>(values: &mut Vec<T>, series: DMatrixView<T>) {
    match contiguous(series) {
        Some(all) => values.extend_from_slice(all),
        None => series.column_iter().for_each(|step| values.extend_from_slice(step.as_slice())),
    }
}

pub(crate) fn check_room(rows: usize, steps: usize) -> Result<()> {
    let values = rows.saturating_mul(steps);
    require(values <= MAX_VALUES, "the result's size", values as f64, "at most 2³⁰ values in one call")
}

pub(crate) fn zeros(rows: usize, steps: usize) -> Result<DMatrix<f64>> {
    check_room(rows, steps).map(|()| DMatrix::zeros(rows, steps))
}

/// The inputs of a model that has none.
pub(crate) fn no_inputs(steps: usize) -> Series<'static> {
    series_of(&[], 0, steps)
}

/// Replaces the `held` values by those of a step, except where these are missing.
#[inline]
pub(crate) fn hold(series: Series, step: usize, held: &mut [f64]) {
    if held.is_empty() {
        return;
    }
    for (held, &value) in held.iter_mut().zip(series.column(step).as_slice()) {
        *held = if value.is_nan() { *held } else { value };
    }
}

/// A copy in which each missing value repeats the last known one, or before any the `start`.
pub(crate) fn filled(series: Series, start: &[f64]) -> DMatrix<f64> {
    let (mut filled, mut held) = (series.into_owned(), start[..series.nrows()].to_vec());
    for (step, values) in filled.as_mut_slice().chunks_exact_mut(held.len().max(1)).enumerate() {
        hold(series, step, &mut held);
        values.copy_from_slice(&held);
    }
    filled
}

pub(crate) fn has_gaps(series: Series) -> bool {
    first_non_finite(series).is_some()
}
