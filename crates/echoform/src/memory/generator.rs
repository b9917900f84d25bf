//! The free run under a fixed matrix.

use std::sync::Arc;

use echoform_linalg::dense::product;
use echoform_readout::Readout;
use echoform_reservoir::{Packed, Reservoir, State};
use nalgebra::{DMatrix, DMatrixView};

use super::drive::BLOCK;
use super::rollout::check_steps;
use super::strips::{Strips, thin_root};
use super::sweep::Energy;
use super::{Generated, Memory, convert, convert_slice};
use crate::{Error, Real, Result};

/// A free run that goes on piece by piece, for streams of any length. Made by [`Memory::generator`].
///
/// The pieces follow the orbit of one long run exactly, also where it is chaotic.
///
/// ```
/// use echoform::memory::{Loading, Start};
///
/// let beat = [0.9, -0.6, 0.1].repeat(300);
/// let mut generator = Loading::default().fit([("beat", &beat)])?.generator("beat", &Start::Stored)?;
/// generator.skip(1000)?;
/// assert!(f64::abs(generator.run(1)?.outputs[0] + 0.6) < 0.01);
/// # Ok::<(), echoform::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Generator<T: Real = f64> {
    // The filter is split as C = up·down, with `None` for the identity. With W·up formed once,
    // a step costs 2·N·rank, or N² where the direct formula costs 2·N².
    down: Option<Strips<T>>,
    up: Up<T>,
    /// `W·up`.
    weights: Strips<T>,
    cell: Reservoir<T>,
    /// Acts on what is recorded: the coordinates where `up` is deferred, and otherwise `x`.
    readout: Readout,
    /// The next unfiltered state `z`.
    state: State<T>,
    /// `down·z`.
    coordinates: Vec<T>,
    filtered: Vec<T>,
    /// `W·x`.
    recurrent: Vec<T>,
    step: usize,
}

#[derive(Debug, Clone)]
enum Up<T: Real> {
    Identity,
    /// A leak needs `x` for the next step.
    EachStep(Strips<T>),
    /// Otherwise `x` is formed only on request.
    Deferred(Arc<DMatrix<f64>>),
}

impl<T: Real> Generator<T> {
    pub(super) fn new(memory: &Memory<T>, filter: DMatrixView<T>, start: &[T]) -> Result<Self> {
        let (nodes, leaky) = (memory.nodes(), memory.reservoir.dynamics().leak < 1.0);
        let filter: DMatrix<f64> = convert(&filter.into_owned());
        let (down, up) = match thin_root::<T>(&filter)? {
            Some(factor) => (Some(factor.transpose()), Some(factor)),
            None if leaky => (Some(filter), None),
            None => (None, Some(filter)),
        };
        let pack = |matrix: &DMatrix<f64>| Strips::new(&convert(matrix));
        let rank = down.as_ref().map_or(nodes, DMatrix::nrows);
        let (weights, up) = match up {
            None => (Strips::new(&memory.recurrent)?, Up::Identity),
            Some(up) => {
                let weights = pack(&product(&convert(&memory.recurrent), &up)?)
                    .map_err(|_| Error::Unbounded { step: 0 })?;
                (weights, if leaky { Up::EachStep(pack(&up)?) } else { Up::Deferred(up.into()) })
            }
        };
        let readout = match &up {
            Up::Deferred(up) => {
                Readout::new(&product(&memory.readout.weights(), &**up)?, memory.readout.intercept().clone())
                    .map_err(|_| Error::Unbounded { step: 0 })?
            }
            _ => memory.readout.clone(),
        };
        Ok(Self {
            down: down.as_ref().map(pack).transpose()?,
            up,
            coordinates: vec![T::zero(); rank],
            weights,
            recurrent: vec![T::zero(); nodes],
            cell: cell(&memory.reservoir)?,
            readout,
            state: first_update(memory, start)?,
            filtered: vec![T::zero(); nodes],
            step: 0,
        })
    }

    /// Runs `steps` steps and records nothing.
    ///
    /// # Errors
    /// If `steps` is above 1e9, or the run diverges. It is then left where it was.
    pub fn skip(&mut self, steps: usize) -> Result<()> {
        check_steps("washout", steps)?;
        self.or_rewind(|generator| (0..steps).try_for_each(|_| generator.advance()))
    }

    /// Runs `steps` steps and records them.
    ///
    /// # Errors
    /// If `steps` is 0, the result would have more than 1e9 values, or the run diverges. It is then left
    /// where it was.
    pub fn run(&mut self, steps: usize) -> Result<Generated<T>> {
        Generated::<T>::check_fits(self.cell.nodes(), self.readout.outputs(), steps)?;
        self.or_rewind(|generator| generator.record(steps, |_| {}))
    }

    pub(super) fn attenuation(&mut self, steps: usize) -> Result<f64> {
        let mut energy = Energy::default();
        for first in (0..steps).step_by(BLOCK) {
            let mut unfiltered = Vec::new();
            let states =
                self.record(BLOCK.min(steps - first), |z| unfiltered.extend_from_slice(z))?.states()?;
            energy.add(
                &unfiltered,
                unfiltered.iter().zip(states.as_slice()).map(|(z, x)| z.widen() - x.widen()),
            );
        }
        energy.ratio().ok_or(Error::Unbounded { step: self.step })
    }

    fn or_rewind<R>(&mut self, action: impl FnOnce(&mut Self) -> Result<R>) -> Result<R> {
        let before = (self.state.clone(), self.step);
        action(self).inspect_err(|_| (self.state, self.step) = before)
    }

    /// Runs `steps` steps, and shows each unfiltered state to `visit`.
    fn record(&mut self, steps: usize, mut visit: impl FnMut(&[T])) -> Result<Generated<T>> {
        let mut recorded = Vec::with_capacity(steps * self.readout.features());
        for _ in 0..steps {
            visit(self.state.values());
            self.advance()?;
            recorded.extend_from_slice(if let Up::EachStep(_) = self.up {
                &self.filtered
            } else {
                &self.coordinates
            });
        }
        let axes = if let Up::Deferred(up) = &self.up { Some(up.clone()) } else { None };
        Generated::new(&self.readout, recorded, axes).map_err(|_| Error::Unbounded { step: self.step })
    }

    fn advance(&mut self) -> Result<()> {
        match &mut self.down {
            Some(down) => down.multiply(self.state.values(), &mut self.coordinates)?,
            None => self.coordinates.copy_from_slice(self.state.values()),
        }
        let set = match &mut self.up {
            Up::Identity => self.state.set(&self.coordinates),
            Up::EachStep(up) => {
                up.multiply(&self.coordinates, &mut self.filtered)?;
                self.state.set(&self.filtered)
            }
            Up::Deferred(_) => Ok(()),
        };
        self.weights.multiply(&self.coordinates, &mut self.recurrent)?;
        let step = self.step;
        self.step += 1;
        set.and_then(|()| self.cell.step(&mut self.state, &self.recurrent))
            .map_err(|_| Error::Unbounded { step })
    }
}

/// The update rule and bias of `reservoir`, with `W·x` as the input.
pub(super) fn cell<T: Real, U: Real>(reservoir: &Reservoir<T>) -> Result<Reservoir<U>> {
    let nodes = reservoir.nodes();
    let identity = Packed::from_entries(nodes, nodes, (0..nodes).map(|node| (node, node, U::one())))?;
    let none = Packed::from_entries(nodes, nodes, [])?;
    Ok(Reservoir::new(none, identity, &convert_slice(reservoir.bias()), reservoir.dynamics())?)
}

/// The unfiltered state that follows `start`.
pub(super) fn first_update<T: Real>(memory: &Memory<T>, start: &[T]) -> Result<State<T>> {
    let recurrent = &memory.recurrent * DMatrixView::from_slice(start, start.len(), 1);
    let cell = cell(&memory.reservoir)?;
    let mut state = cell.state();
    state.set(start)?;
    cell.step(&mut state, recurrent.as_slice()).map_err(|_| Error::Unbounded { step: 0 })?;
    Ok(state)
}
