//! The loop of a memory under a filter. Every free run of a memory is this one.

use echoform_linalg::all_finite;
use echoform_linalg::dense::{low_rank_factor, product};
use echoform_linalg::simd::vectorised;
use echoform_reservoir::{Dynamics, State, UpdateRule};
use nalgebra::DMatrix;

use super::Memory;
use super::blocked_matrix::BlockedMatrix;
use super::precision::{convert, convert_slice};
use crate::error::require;
use crate::{Error, Real, Result};

/// A filter `C = up·down`, with `None` for the identity. `down·z` are the coordinates of a state.
#[derive(Default)]
pub(super) struct Factors {
    pub down: Option<DMatrix<f64>>,
    pub up: Option<DMatrix<f64>>,
}

impl Factors {
    /// `root·rootᵀ`.
    pub fn symmetric(root: DMatrix<f64>) -> Self {
        Self { down: Some(root.transpose()), up: Some(root) }
    }

    /// A low-rank root where that is cheaper, to the precision of `T`. Otherwise the whole filter is `up`, which a
    /// step can skip, unless the `states` themselves are needed in each step.
    pub fn of<T: Real>(filter: &DMatrix<T>, states: bool) -> Result<Self> {
        let filter = convert(filter);
        Ok(match low_rank_factor(&filter, T::EPSILON / 2.0, filter.nrows() / 2)? {
            Some(root) => Self::symmetric(root),
            None if states => Self { down: Some(filter), up: None },
            None => Self { down: None, up: Some(filter) },
        })
    }

    /// `down` and `up`, for this many runs.
    pub fn pack<T: Real>(&self, nodes: usize, runs: usize) -> Result<[BlockedMatrix<T>; 2]> {
        let [down, up] =
            [&self.down, &self.up].map(|factor| BlockedMatrix::new(factor.as_ref(), nodes, runs));
        Ok([down?, up?])
    }

    /// `matrix·up`: for a matrix that acts on states, the one that acts on coordinates.
    pub fn fold(&self, matrix: DMatrix<f64>) -> Result<DMatrix<f64>> {
        let Some(up) = &self.up else { return Ok(matrix) };
        Ok(product(&matrix, up)?)
    }
}

/// Runs side by side, one per column, under filters `up·M·down` that differ only in `M`.
///
/// With `W·up` formed once, a step costs `2·N·rank`, or `N²` where the direct formula costs `2·N²`.
#[derive(Debug, Clone)]
pub(super) struct FreeRun<T: Real = f64> {
    rule: UpdateRule<T>,
    state: State<T>,
    /// The last unfiltered states `z`.
    pub unfiltered: DMatrix<T>,
    down: BlockedMatrix<T>,
    /// Its product is `x`, which only a leak needs.
    up: Option<BlockedMatrix<T>>,
    /// `W·up`. Its product is `W·x`.
    recurrent: BlockedMatrix<T>,
    /// The steps so far.
    pub steps: usize,
}

impl<T: Real> FreeRun<T> {
    /// All runs have `x(0) = start`.
    pub fn new<S: Real>(memory: &Memory<S>, filter: &Factors, start: &[S], runs: usize) -> Result<Self> {
        let (nodes, weights) = (memory.nodes(), convert(&memory.recurrent));
        let start = DMatrix::from_vec(nodes, 1, convert_slice(start));
        let for_each_run =
            |column: &DMatrix<f64>| DMatrix::from_fn(nodes, runs, |node, _| T::of(column[node]));
        let first_drive = for_each_run(&product(&weights, &start)?);
        let mut recurrent = BlockedMatrix::new(Some(&filter.fold(weights)?), nodes, runs)?;
        recurrent.product = first_drive;
        let down = BlockedMatrix::new(filter.down.as_ref(), nodes, runs)?;
        let is_leaky = memory.reservoir.dynamics().leak < 1.0;
        let mut up = is_leaky.then(|| BlockedMatrix::new(filter.up.as_ref(), nodes, runs)).transpose()?;
        if let Some(up) = &mut up {
            up.product = for_each_run(&start);
        }

        let rule = update_rule(memory)?;
        let (state, unfiltered) = (rule.state(), DMatrix::zeros(nodes, runs));
        Ok(Self { rule, state, unfiltered, down, up, recurrent, steps: 0 })
    }

    /// One step, in which `middle` applies `M` to the coordinates.
    ///
    /// If a run overflows, this is an error, and its values are NaN from then on. The other runs are not affected.
    pub fn step(&mut self, middle: impl FnOnce(&mut DMatrix<T>)) -> Result<()> {
        let finite = vectorised(
            #[inline(always)]
            || self.update_nodes(),
        )?;
        let coordinates = self.down.multiply(&self.unfiltered);
        middle(coordinates);
        self.recurrent.multiply(coordinates);
        if let Some(up) = &mut self.up {
            up.multiply(coordinates);
        }
        self.steps += 1;
        if finite { Ok(()) } else { Err(Error::Unbounded { step: self.steps - 1 }) }
    }

    /// Sets the unfiltered states, and tells whether all are finite.
    #[inline(always)]
    fn update_nodes(&mut self) -> Result<bool> {
        let (nodes, mut finite) = (self.unfiltered.nrows(), true);
        for (run, next) in self.unfiltered.as_mut_slice().chunks_exact_mut(nodes).enumerate() {
            let own = run * nodes..(run + 1) * nodes;
            let drive = &self.recurrent.product.as_slice()[own.clone()];
            let bounded = all_finite(drive)
                && self.up.as_ref().is_none_or(|up| self.state.set(&up.product.as_slice()[own]).is_ok());
            self.rule.apply(&mut self.state, drive)?;
            if bounded && all_finite(self.state.values()) {
                next.copy_from_slice(self.state.values());
            } else {
                next.fill(T::of(f64::NAN));
                self.state.reset();
                finite = false;
            }
        }
        Ok(finite)
    }

    /// The last `M·down·z`.
    pub fn coordinates(&self) -> &DMatrix<T> {
        &self.down.product
    }

    /// The last filtered states `x`, if a leak has formed them.
    pub fn states(&self) -> Option<&DMatrix<T>> {
        self.up.as_ref().map(|up| &up.product)
    }

    /// Leaves the runs where they were if `action` fails.
    pub fn or_rewind<R>(&mut self, action: impl FnOnce(&mut Self) -> Result<R>) -> Result<R> {
        let (states, before) = (self.states().cloned(), (self.recurrent.product.clone(), self.steps));
        action(self).inspect_err(|_| {
            (self.recurrent.product, self.steps) = before;
            self.up.iter_mut().zip(states).for_each(|(up, states)| up.product = states);
        })
    }
}

fn update_rule<S: Real, T: Real>(memory: &Memory<S>) -> Result<UpdateRule<T>> {
    let dynamics = Dynamics { gain: 1.0, ..memory.reservoir.dynamics() };
    Ok(UpdateRule::new(dynamics, &convert_slice(memory.reservoir.bias()))?)
}

/// The `z` that follows each of the `states`, whose products with `W` are the `drives`.
pub(super) fn unfiltered_step<S: Real>(
    memory: &Memory<S>,
    states: &DMatrix<f64>,
    drives: &DMatrix<f64>,
) -> Result<DMatrix<f64>> {
    let rule = update_rule(memory)?;
    let (mut state, mut stepped) = (rule.state(), Vec::with_capacity(states.len()));
    for (previous, drive) in states.column_iter().zip(drives.column_iter()) {
        state.set(previous.as_slice())?;
        rule.apply(&mut state, drive.as_slice())?;
        stepped.extend(state.values());
    }
    Ok(DMatrix::from_vec(states.nrows(), states.ncols(), stepped))
}

/// `None` in place of the error of a run that diverged.
pub(super) fn if_bounded<R>(run: Result<R>) -> Result<Option<R>> {
    match run {
        Err(Error::Unbounded { .. }) => Ok(None),
        run => run.map(Some),
    }
}

/// The attenuation, from `Σ‖z − x‖²` and `Σ‖z‖²` up to this step.
pub(super) fn attenuation(removed: f64, total: f64, step: usize) -> Result<f64> {
    // Squares that have underflowed say nothing either.
    let allowed = "above 0 for an attenuation; start from another state, or widen the aperture";
    require(total.is_nan() || total >= f64::MIN_POSITIVE, "the energy of the run", 0.0, allowed)?;
    let share = removed / total;
    if (share + total).is_finite() { Ok(share) } else { Err(Error::Unbounded { step }) }
}
