//! Echo state models: regression, closed-loop forecasting, sequence classification and online learning.
//!
//! All of them read their input through one pipeline, an [`Esn`], and differ in what they do with its
//! features. One recipe, an [`EsnSpec`], fits or [tunes](EsnSpec::tune) any of them.
//!
//! | Job | Fit | Model |
//! |---|---|---|
//! | Series to series | [`EsnSpec::fit_regressor`] | [`Regressor`] |
//! | Continue a series | [`EsnSpec::fit_forecaster`] | [`Forecaster`] |
//! | Label whole sequences | [`EsnSpec::fit_classifier`] | [`Classifier`] |
//! | Series to series, learning as it goes | [`EsnSpec::learner`] | [`Learner`] |
//!
//! ```
//! use echoform::Esn;
//! use echoform::nalgebra::DMatrix;
//!
//! let series = DMatrix::from_fn(1, 700, |_, step| (step as f64 / 5.0).sin() + (step as f64 / 13.0).cos());
//! let train = series.columns(0, 500);
//! let model = Esn::spec(300).seed(7).fit_forecaster(train)?;
//! let future = model.forecast(train, 200)?;
//! assert!((future - series.columns(500, 200)).amax() < 1e-6);
//! # Ok::<(), echoform::Error>(())
//! ```

mod circuit;
mod classifier;
mod file;
mod fit;
mod forecaster;
mod jobs;
mod lanes;
mod learner;
mod memory;
mod one_pass;
mod pipeline;
mod pooled;
mod regressor;
mod rehearsal;
mod scaling;
mod separation;
mod spec;
mod stack;
mod state;
mod tied;
mod trainer;
mod tuning;
mod warm_up;

pub use classifier::{Classifier, ClassifierState};
pub(crate) use file::ForecasterFile;
pub use forecaster::Forecaster;
pub use learner::Learner;
use nalgebra::{DMatrix, DMatrixView};
pub use one_pass::{ForecasterTrainer, RegressorTrainer};
pub use pipeline::Esn;
pub use regressor::Regressor;
pub use scaling::{Scale, Scaling};
pub use spec::{EsnSpec, Layer};
pub use state::EsnState;
pub use tuning::EsnTuning;

use crate::error::{check_finite, check_size, require};
use crate::{Error, Result};

/// One row per channel and one column per step.
type Series<'a> = DMatrixView<'a, f64>;

/// The most values that one call returns: 8 GiB.
const MAX_VALUES: usize = 1 << 30;

/// Consecutive samples of `width` values as a series.
fn series_of(values: &[f64], width: usize, steps: usize) -> Series<'_> {
    DMatrixView::from_slice(values, width, steps)
}

/// The inputs of a model that has none.
fn no_inputs(steps: usize) -> Series<'static> {
    series_of(&[], 0, steps)
}

fn copy_step(series: Series, step: usize, values: &mut [f64]) {
    values.iter_mut().enumerate().for_each(|(channel, value)| *value = series[(channel, step)]);
}

/// Checks the channel count and the values of a series that starts at step `first`.
fn check_series(what: &'static str, channels: usize, series: Series, first: usize) -> Result<()> {
    check_size("the number of channels (rows; steps are columns)", channels, series.nrows())?;
    check_finite(what, series, first)
}

fn check_pairs(inputs: Series, targets: Series, channels: [usize; 2], first: usize) -> Result<()> {
    check_size("the number of target steps (columns)", inputs.ncols(), targets.ncols())?;
    check_series("the input", channels[0], inputs, first)?;
    check_series("the target", channels[1], targets, first)
}

fn check_room(rows: usize, steps: usize) -> Result<()> {
    let values = rows.saturating_mul(steps);
    require(values <= MAX_VALUES, "the result's size", values as f64, "at most 2³⁰ values in one call")
}

fn zeros(rows: usize, steps: usize) -> Result<DMatrix<f64>> {
    check_room(rows, steps).map(|()| DMatrix::zeros(rows, steps))
}

fn in_sequence(index: usize) -> impl Fn(Error) -> Error {
    move |cause| Error::Sequence { index, cause: Box::new(cause) }
}

/// Gathers sequences, and names the first that `check` refuses.
fn checked<'a>(
    sequences: impl IntoIterator<Item = impl Into<Series<'a>>>,
    check: impl Fn(Series) -> Result<()>,
) -> Result<Vec<Series<'a>>> {
    let sequences = sequences.into_iter().map(Into::into).enumerate();
    sequences
        .map(|(index, sequence)| check(sequence).map(|()| sequence).map_err(in_sequence(index)))
        .collect()
}
