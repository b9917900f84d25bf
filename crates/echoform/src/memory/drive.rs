//! Driving a reservoir with a signal, block by block.

use echoform_conceptor::Correlation;
use echoform_reservoir::Reservoir;
use nalgebra::{DMatrix, DMatrixView};

use super::precision::convert_slice;
use crate::{Real, Result};

/// States are held this many at a time, so that memory does not grow with a signal's length.
pub(super) const BLOCK: usize = 256;

/// Drives from `start` or from rest, and shows `visit` each block of states after the washout, with the step of
/// its first. Returns the state at the end of the washout, and the last.
pub(super) fn drive<T: Real>(
    reservoir: &Reservoir<T>,
    start: Option<&[f64]>,
    signal: DMatrixView<T>,
    washout: usize,
    mut visit: impl FnMut(usize, &DMatrix<T>) -> Result<()>,
) -> Result<[Vec<T>; 2]> {
    let mut state = reservoir.state();
    if let Some(start) = start {
        state.set(&convert_slice(start))?;
    }
    reservoir.advance(&mut state, signal.columns(0, washout))?;
    let (settled, mut states) = (state.values().to_vec(), DMatrix::zeros(0, 0));
    for first in (washout..signal.ncols()).step_by(BLOCK) {
        let count = BLOCK.min(signal.ncols() - first);
        if count != states.ncols() {
            states = DMatrix::zeros(reservoir.nodes(), count);
        }
        reservoir.run_into(&mut state, signal.columns(first, count), states.as_view_mut())?;
        visit(first, &states)?;
    }
    Ok([settled, state.values().to_vec()])
}

/// The correlation of the driven states after the washout, and the last of them.
pub(super) fn correlate<T: Real>(
    reservoir: &Reservoir<T>,
    start: Option<&[f64]>,
    signal: DMatrixView<T>,
    washout: usize,
) -> Result<(Correlation<T>, Vec<T>)> {
    let mut correlation = Correlation::new(reservoir.nodes())?;
    let [_, last] = drive(reservoir, start, signal, washout, |_, states| Ok(correlation.push(states)?))?;
    Ok((correlation, last))
}
