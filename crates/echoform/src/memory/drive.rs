//! Driving a reservoir with a signal, block by block.

use echoform_conceptor::Correlation;
use echoform_linalg::dense::{multiply_into, symmetric_product, transposed};
use echoform_reservoir::{Reservoir, State};
use nalgebra::{DMatrix, DMatrixView};

use super::{convert, convert_slice};
use crate::{Real, Result};

/// States are held this many at a time, so that memory does not grow with a signal's length.
pub(super) const BLOCK: usize = 256;

/// Advances `state` through `inputs`, and shows `visit` each block of states with the step of its first.
pub(crate) fn drive<T: Real>(
    reservoir: &Reservoir<T>,
    state: &mut State<T>,
    inputs: DMatrixView<T>,
    mut visit: impl FnMut(usize, &DMatrix<T>) -> Result<()>,
) -> Result<()> {
    let mut states = DMatrix::zeros(0, 0);
    for first in (0..inputs.ncols()).step_by(BLOCK) {
        let count = BLOCK.min(inputs.ncols() - first);
        if count != states.ncols() {
            states = DMatrix::zeros(reservoir.nodes(), count);
        }
        reservoir.run_into(state, inputs.columns(first, count), states.as_view_mut())?;
        visit(first, &states)?;
    }
    Ok(())
}

/// The state after the first `washout` steps of `signal`, from `start` or from rest, and the steps that remain.
pub(super) fn wash_out<'a, T: Real>(
    reservoir: &Reservoir<T>,
    start: Option<&[f64]>,
    signal: &'a DMatrix<T>,
    washout: usize,
) -> Result<(State<T>, DMatrixView<'a, T>)> {
    let mut state = reservoir.state();
    if let Some(start) = start {
        state.set(&convert_slice(start))?;
    }
    reservoir.advance(&mut state, signal.columns(0, washout))?;
    Ok((state, signal.columns_range(washout..)))
}

/// What one pattern leaves behind, as sums over the steps after the washout.
pub(super) struct Driven<T: Real> {
    pub correlation: Correlation<T>,
    /// The state at the end of the washout.
    pub first_state: Vec<f64>,
    pub last_state: Vec<T>,
    /// The drive `u` was the pattern times this.
    pub gain: f64,
    /// `Σ u(n)·x(n)ᵀ`.
    pub with_current: DMatrix<f64>,
    /// `Σ u(n)·x(n−1)ᵀ`.
    pub with_earlier: DMatrix<f64>,
    /// `Σ u(n)·u(n)ᵀ`.
    pub inputs: DMatrix<f64>,
}

impl<T: Real> Driven<T> {
    pub fn new(reservoir: &Reservoir<T>, pattern: &DMatrix<T>, gain: f64, washout: usize) -> Result<Self> {
        let (nodes, channels, signal) = (reservoir.nodes(), reservoir.inputs(), pattern * T::of(gain));
        let (mut state, kept) = wash_out(reservoir, None, &signal, washout)?;
        let first_state: Vec<f64> = convert_slice(state.values());
        // Column n holds u(n) above u(n + 1), so that one product with the states gives both sums.
        let paired = DMatrix::from_fn(2 * channels, kept.ncols(), |row, step| {
            kept.get((row % channels, step + row / channels)).map_or(0.0, |value| value.widen())
        });
        let (mut correlation, mut sums) = (Correlation::new(nodes)?, DMatrix::zeros(nodes, 2 * channels));
        drive(reservoir, &mut state, kept, |first, states| {
            correlation.push(states)?;
            let inputs = transposed(paired.columns(first, states.ncols()));
            Ok(multiply_into(sums.as_view_mut(), 1.0, (&convert(states)).into(), inputs)?)
        })?;
        let inputs = paired.rows(0, channels);
        let at_first = inputs.column(0) * DMatrixView::from_slice(&first_state, 1, nodes);
        Ok(Self {
            with_current: sums.columns(0, channels).transpose(),
            with_earlier: sums.columns_range(channels..).transpose() + at_first,
            inputs: symmetric_product(inputs, transposed(inputs))?,
            last_state: state.values().to_vec(),
            correlation,
            first_state,
            gain,
        })
    }
}
