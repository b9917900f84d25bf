//! Free runs under many apertures at once.
//!
//! All the conceptors share their axes `U`, so a step is two matrix products for the whole set:
//! `Y = S ∘ (Uᵀ·Z)`, and `W·X = (W·U)·Y`.

use echoform_conceptor::Spectrum;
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
    pub fn attenuations(mut self, steps: usize) -> Vec<Result<f64>> {
        // Each value of a state has a sum of its own, so that adding a state vectorises.
        let (mut removed, mut total) = (self.run.unfiltered.map(|_| 0.0), self.run.unfiltered.map(|_| 0.0));
        let complements = std::mem::take(&mut self.complements);
        for _ in 0..steps {
            if complements.len() == total.len() {
                // The axes are a basis, so the states need not be formed.
                self.step(|projected| {
                    add_squares(&mut removed, projected.iter().zip(&complements).map(|(z, c)| z * c))
                });
            } else {
                self.step(|_| {});
                let [unfiltered, filtered] = self.run.states().map(DMatrix::as_slice);
                add_squares(&mut removed, unfiltered.iter().zip(filtered).map(|(z, x)| z - x));
            }
            add_squares(&mut total, self.run.unfiltered.as_slice().iter().copied());
        }
        let sums = removed.column_iter().zip(total.column_iter());
        sums.map(|(removed, total)| attenuation(removed.sum(), total.sum(), self.run.steps)).collect()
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
            coordinates.as_mut_slice().iter_mut().zip(&self.values).for_each(|(z, value)| *z *= value);
        });
    }
}

fn add_squares(sums: &mut DMatrix<f64>, values: impl Iterator<Item = f64>) {
    sums.as_mut_slice().iter_mut().zip(values).for_each(|(sum, value)| *sum += value * value);
}
