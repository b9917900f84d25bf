//! Whether new data are like those that a model was fitted to.

use anyhow::{Result, ensure};
use echoform::file::Names;
use echoform::nalgebra::DMatrix;
use echoform_data::table::Step;

use crate::output::{note, short};

/// Fewer rows may show a weekend or a gap in place of the step.
pub const TELLING_ROWS: usize = 6;

pub fn trained_step(names: &Names) -> Option<Step> {
    names.step.as_ref()?.parse().ok()
}

/// A model knows time only by its rows, so at another step its outputs mean nothing.
pub fn check_step(names: &Names, found: Option<Step>) -> Result<()> {
    let Some((trained, found)) = trained_step(names).zip(found) else {
        return Ok(());
    };
    ensure!(
        !trained.differs(found),
        "the time step is {found}, but the model was fitted at {trained}; resample the file, or fit a model to it"
    );
    Ok(())
}

/// Whether a value is further from the training range than half that range's width.
fn is_far(value: f64, [low, high]: [f64; 2]) -> bool {
    (low - value).max(value - high) > (high - low) / 2.0 + 1e-9 * high.abs()
}

/// Refuses a history that lies wholly far from the training range, as one in other units does.
pub fn check_scale(history: &DMatrix<f64>, ranges: &[[f64; 2]], names: &[String]) -> Result<()> {
    for ((values, &range), name) in history.row_iter().zip(ranges).zip(names) {
        let known = || values.iter().filter(|value| !value.is_nan());
        ensure!(
            2 * known().filter(|&&value| is_far(value, range)).count() <= known().count(),
            "{name:?} is on another scale than in training, where it ran from {} to {}; convert it, or fit a model to it",
            short(range[0]),
            short(range[1])
        );
    }
    Ok(())
}

/// Tells of the first value of each input that is far outside its training range.
pub struct RangeWatch(Vec<Option<(String, [f64; 2])>>);

impl RangeWatch {
    pub fn new(names: &[String], ranges: &[[f64; 2]]) -> Self {
        Self(names.iter().cloned().zip(ranges.iter().copied()).map(Some).collect())
    }

    pub fn see(&mut self, line: usize, values: &[f64]) {
        for (watched, &value) in self.0.iter_mut().zip(values) {
            if let Some((name, [low, high])) = watched.take_if(|watched| is_far(value, watched.1)) {
                let [low, high] = [low, high].map(short);
                note(format_args!(
                    "line {line}, column {name:?}: {value} is far outside the training range of {low} to {high}, so the outputs for such rows are unreliable"
                ));
            }
        }
    }
}
