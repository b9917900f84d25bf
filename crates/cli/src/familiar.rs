//! Whether new data are like those that a model was fitted to.

use anyhow::{Result, anyhow, ensure};
use echoform::file::Names;
use echoform::nalgebra::DMatrix;
use echoform::screen::{self, is_far};
use echoform::{Error, Signal};
use echoform_data::table::{Step, Table};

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

pub fn check_table_step(names: &Names, table: &Table) -> Result<()> {
    check_step(names, table.step().filter(|_| table.rows() >= TELLING_ROWS))
}

pub fn check_scale(history: &DMatrix<f64>, ranges: &[[f64; 2]], names: &[String]) -> Result<()> {
    screen::check_scale(Signal::with_gaps(history), ranges).map_err(|error| with_name(error, names))
}

/// Names the column that is on another scale.
pub fn with_name(error: Error, names: &[String]) -> anyhow::Error {
    let Error::OtherScale { channel, found, low, high } = error else { return error.into() };
    let ([found, low, high], name) = ([found, low, high].map(short), &names[channel]);
    anyhow!(
        "column {name:?} is on another scale: its values are about {found}, but the model was fitted to {low} to {high}; use the same units, or fit a model to this file"
    )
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
