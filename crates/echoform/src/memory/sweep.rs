//! Free runs under many apertures at once.
//!
//! All the conceptors share their axes `U`, so a step is two matrix products for the whole set:
//! `Y = S ∘ (Uᵀ·Z)`, and `W·X = (W·U)·Y`.

use echoform_conceptor::Spectrum;
use echoform_linalg::simd::vectorised;
use nalgebra::DMatrix;

use super::Memory;
use super::blocked_matrix::BlockedMatrix;
use super::free_run::{Factors, FreeRun, attenuation};
use crate::{Real, Result};

pub(super) struct Sweep {
    run: FreeRun,
    axes: Factors,
    /// The singular values of one aperture after another.
    values: Vec<f64>,
    /// 1 less each of them.
    complements: Vec<f64>,
}

impl Sweep {
    /// Runs for `spectrum`, which blocks all but its axes, adapted by each factor. They have had their washout.
    pub fn new<T: Real>(
        memory: &Memory<T>,
        spectrum: &Spectrum,
        factors: &[f64],
        start: &[T],
        washout: usize,
    ) -> Result<Self> {
        let (axes, mut values, mut complements) =
            (Factors::symmetric(spectrum.axes().clone()), Vec::new(), Vec::new());
        for &factor in factors {
            let adapted = spectrum.adapted(factor)?;
            values.extend(adapted.values());
            complements.extend(adapted.complements());
        }
        let mut sweep =
            Self { run: FreeRun::new(memory, &axes, start, factors.len())?, axes, values, complements };
        (0..washout).for_each(|_| sweep.step(|_| {}));
        Ok(sweep)
    }

    /// The attenuation of each run over the next steps.
    pub fn attenuations(mut self, steps: usize) -> Result<Vec<Result<f64>>> {
        // Each value of a state has a sum of its own, so that adding a state vectorises.
        let (mut removed, mut total) = (self.run.unfiltered.map(|_| 0.0), self.run.unfiltered.map(|_| 0.0));
        let complements = std::mem::take(&mut self.complements);
        let mut up = BlockedMatrix::new(self.axes.up.as_ref(), total.nrows(), total.ncols())?;
        for _ in 0..steps {
            if complements.len() == total.len() {
                // The axes are a basis, so the states need not be formed.
                self.step(|projected| add_squares(&mut removed, [projected, &complements], |z, c| z * c));
            } else {
                self.step(|_| {});
                let filtered = self.run.states().unwrap_or_else(|| up.multiply(self.run.coordinates()));
                add_squares(&mut removed, [self.run.unfiltered.as_slice(), filtered.as_slice()], |z, x| {
                    z - x
                });
            }
            add_squares(&mut total, [self.run.unfiltered.as_slice(); 2], |z, _| z);
        }
        let sums = removed.column_iter().zip(total.column_iter());
        Ok(sums.map(|(removed, total)| attenuation(removed.sum(), total.sum(), self.run.steps)).collect())
    }

    /// The outputs `readout·x` of each run over the next steps. They are not finite if it diverged.
    pub fn outputs(&mut self, readout: DMatrix<f64>, steps: usize) -> Result<Vec<DMatrix<f64>>> {
        let (channels, mut runs) = (readout.nrows(), vec![Vec::new(); self.run.unfiltered.ncols()]);
        let mut readout = BlockedMatrix::new(Some(&self.axes.fold(readout)?), channels, runs.len())?;
        for _ in 0..steps {
            self.step(|_| {});
            let outputs = readout.multiply(self.run.coordinates()).as_slice().chunks(channels);
            runs.iter_mut().zip(outputs).for_each(|(run, step)| run.extend(step));
        }
        Ok(runs.into_iter().map(|run| DMatrix::from_vec(channels, steps, run)).collect())
    }

    /// Shows `Uᵀ·z` to `visit`. A run that diverges is known by its NaNs, and the others go on.
    fn step(&mut self, visit: impl FnOnce(&[f64])) {
        let _ = self.run.step(|coordinates| {
            visit(coordinates.as_slice());
            combine(coordinates, [&self.values; 2], |z, value, _| z * value);
        });
    }
}

fn add_squares(sums: &mut DMatrix<f64>, operands: [&[f64]; 2], term: impl Fn(f64, f64) -> f64) {
    combine(sums, operands, |sum, first, second| sum + term(first, second) * term(first, second));
}

/// Replaces each of the `values` by a function of it and of the operands at its place.
fn combine(values: &mut DMatrix<f64>, [first, second]: [&[f64]; 2], function: impl Fn(f64, f64, f64) -> f64) {
    vectorised(
        #[inline(always)]
        || {
            for ((value, &first), &second) in values.as_mut_slice().iter_mut().zip(first).zip(second) {
                *value = function(*value, first, second);
            }
        },
    );
}
