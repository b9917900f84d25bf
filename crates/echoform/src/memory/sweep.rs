//! Free runs under many apertures at once.
//!
//! All the conceptors share their axes `U`, so a step is two matrix products for the whole set:
//! `Y = S ∘ (Uᵀ·Z)`, and `W·X = (W·U)·Y`.

use echoform_conceptor::Spectrum;
use echoform_linalg::dense::{Operand, multiply_into, product};
use echoform_reservoir::{Reservoir, State};
use nalgebra::DMatrix;

use super::generator::{cell, first_update};
use super::{Memory, convert, convert_slice};
use crate::{Real, Result};

/// Every matrix that changes has one column per aperture.
pub(super) struct Sweep {
    /// The update rule, with `W·x` as its input.
    cell: Reservoir,
    state: State,
    axes: DMatrix<f64>,
    axes_transposed: DMatrix<f64>,
    recurrent_axes: DMatrix<f64>,
    values: DMatrix<f64>,
    complements: DMatrix<f64>,
    unfiltered: DMatrix<f64>,
    /// `Uᵀ·z`.
    projected: DMatrix<f64>,
    /// `Uᵀ·x`.
    coordinates: DMatrix<f64>,
    /// `x`, which is formed only where it is needed.
    filtered: DMatrix<f64>,
    recurrent: DMatrix<f64>,
    diverged: Vec<bool>,
}

impl Sweep {
    /// Runs for `spectrum`, whose rest is closed, adapted by each factor.
    pub fn new<T: Real>(
        memory: &Memory<T>,
        spectrum: &Spectrum,
        factors: &[f64],
        start: &[T],
    ) -> Result<Self> {
        let (axes, count) = (spectrum.axes(), factors.len());
        let (nodes, rank) = axes.shape();
        let (mut values, mut complements) = (Vec::new(), Vec::new());
        for &factor in factors {
            let adapted = spectrum.adapted(factor)?;
            values.extend(adapted.values());
            complements.extend(adapted.complements());
        }
        let first: Vec<f64> = convert_slice(first_update(memory, start)?.values());
        let cell = cell(&memory.reservoir)?;
        Ok(Self {
            state: cell.state(),
            cell,
            axes: axes.clone(),
            axes_transposed: axes.transpose(),
            recurrent_axes: product(&convert(&memory.recurrent), axes)?,
            values: DMatrix::from_vec(rank, count, values),
            complements: DMatrix::from_vec(rank, count, complements),
            unfiltered: DMatrix::from_vec(nodes, count, first.repeat(count)),
            projected: DMatrix::zeros(rank, count),
            coordinates: DMatrix::zeros(rank, count),
            filtered: DMatrix::zeros(nodes, count),
            recurrent: DMatrix::zeros(nodes, count),
            diverged: vec![false; count],
        })
    }

    /// The attenuation of each run, or infinity if it diverged.
    pub fn attenuations(mut self, washout: usize, steps: usize) -> Result<Vec<f64>> {
        let spans_all = self.axes.is_square();
        let mut energies = vec![Energy::default(); self.diverged.len()];
        let (nodes, rank) = self.axes.shape();
        self.run(washout, steps, !spans_all, |sweep| {
            for (run, energy) in energies.iter_mut().enumerate() {
                let unfiltered = &sweep.unfiltered.as_slice()[run * nodes..][..nodes];
                if spans_all {
                    let [projected, complements] = [&sweep.projected, &sweep.complements]
                        .map(|all| &all.as_slice()[run * rank..][..rank]);
                    energy.add(unfiltered, projected.iter().zip(complements).map(|(z, blocked)| z * blocked));
                } else {
                    let filtered = &sweep.filtered.as_slice()[run * nodes..][..nodes];
                    energy.add(unfiltered, unfiltered.iter().zip(filtered).map(|(z, x)| z - x));
                }
            }
            Ok(())
        })?;
        let result = |(energy, diverged): (Energy, bool)| {
            energy.ratio().filter(|_| !diverged).unwrap_or(f64::INFINITY)
        };
        Ok(energies.into_iter().zip(self.diverged).map(result).collect())
    }

    /// The outputs `readout·x` of each run, or `None` if it diverged.
    pub fn outputs(
        mut self,
        readout: &DMatrix<f64>,
        washout: usize,
        steps: usize,
    ) -> Result<Vec<Option<DMatrix<f64>>>> {
        let (channels, readout) = (readout.nrows(), product(readout, &self.axes)?);
        let mut runs = vec![Vec::new(); self.diverged.len()];
        let mut outputs = DMatrix::zeros(channels, runs.len());
        self.run(washout, steps, false, |sweep| {
            set_product(&mut outputs, &readout, &sweep.coordinates)?;
            runs.iter_mut().zip(outputs.as_slice().chunks(channels)).for_each(|(run, step)| run.extend(step));
            Ok(())
        })?;
        let result = |(run, diverged): (Vec<f64>, bool)| {
            (!diverged && run.iter().all(|value| value.is_finite()))
                .then(|| DMatrix::from_vec(channels, steps, run))
        };
        Ok(runs.into_iter().zip(self.diverged).map(result).collect())
    }

    fn run(
        &mut self,
        washout: usize,
        steps: usize,
        visit_needs_states: bool,
        mut visit: impl FnMut(&Self) -> Result<()>,
    ) -> Result<()> {
        let (leaky, nodes) = (self.cell.dynamics().leak < 1.0, self.cell.nodes());
        for step in 0..washout + steps {
            set_product(&mut self.projected, &self.axes_transposed, &self.unfiltered)?;
            let pairs = self.projected.as_slice().iter().zip(self.values.as_slice());
            self.coordinates
                .as_mut_slice()
                .iter_mut()
                .zip(pairs)
                .for_each(|(out, (z, value))| *out = z * value);
            if leaky || (visit_needs_states && step >= washout) {
                set_product(&mut self.filtered, &self.axes, &self.coordinates)?;
            }
            if step >= washout {
                visit(self)?;
            }
            set_product(&mut self.recurrent, &self.recurrent_axes, &self.coordinates)?;
            for (run, next) in self.unfiltered.as_mut_slice().chunks_exact_mut(nodes).enumerate() {
                let column = run * nodes..(run + 1) * nodes;
                let finite = (!leaky || self.state.set(&self.filtered.as_slice()[column.clone()]).is_ok())
                    && self.cell.step(&mut self.state, &self.recurrent.as_slice()[column]).is_ok();
                self.diverged[run] |= !finite;
                next.copy_from_slice(self.state.values());
            }
        }
        Ok(())
    }
}

fn set_product(result: &mut DMatrix<f64>, left: &DMatrix<f64>, right: &DMatrix<f64>) -> Result<()> {
    result.as_mut_slice().fill(0.0);
    Ok(multiply_into(result.as_view_mut(), 1.0, Operand::from(left), Operand::from(right))?)
}

/// `Σ‖z − x‖²` and `Σ‖z‖²`.
#[derive(Debug, Clone, Default)]
pub(super) struct Energy {
    /// Each value of a state has a sum of its own, so that adding a state vectorises.
    removed: Vec<f64>,
    total: Vec<f64>,
}

impl Energy {
    /// Adds states `z`, and what the filter removed of them in any orthonormal basis.
    pub fn add<T: Real>(&mut self, unfiltered: &[T], removed: impl Iterator<Item = f64>) {
        let length = unfiltered.len().max(self.total.len());
        self.total.resize(length, 0.0);
        self.removed.resize(length, 0.0);
        self.total.iter_mut().zip(unfiltered).for_each(|(sum, z)| *sum += z.widen() * z.widen());
        self.removed.iter_mut().zip(removed).for_each(|(sum, gap)| *sum += gap * gap);
    }

    /// The attenuation, unless it overflowed. Nothing is removed from a reservoir at rest.
    pub fn ratio(self) -> Option<f64> {
        let [removed, total] = [self.removed, self.total].map(|sums| sums.iter().sum::<f64>());
        let ratio = if total == 0.0 { 0.0 } else { removed / total };
        (ratio.is_finite() && total.is_finite()).then_some(ratio)
    }
}
