//! Ridge regression in its primal or its dual form, with the exact held-out residuals of its first cases.

use std::ops::Range;

use echoform_linalg::dense::{Cholesky, Operand, add_gram, multiply_into, product, transposed};
use nalgebra::{DMatrix, DMatrixViewMut, DVector};
use rayon::prelude::*;

use crate::error::Result;

/// Gram matrices are summed in panels of this many columns, whatever the number of threads.
const PANEL: usize = 256;
const USUAL_PENALTY: f64 = 0.03;
/// The ratio of neighbouring penalties, and the least and the greatest that are tried.
const PENALTY_STEP: f64 = 4.0;
const PENALTIES: Range<f64> = 1e-5..1e4;
/// A step must lower the error to this share.
const WORTHWHILE: f64 = 0.998;

/// The normal equations, for samples whose mean square length is about 1.
pub(super) struct Equations {
    /// The lower triangle of the products of all samples (dual) or of all features (primal).
    pub gram: DMatrix<f64>,
    /// One column per output: the targets (dual), or their products with the features (primal).
    pub right: DMatrix<f64>,
    /// The targets of the first samples, one per column, which are held out in turn.
    pub targets: DMatrix<f64>,
    /// Those samples, in the primal form only.
    pub samples: Option<DMatrix<f64>>,
    /// So many consecutive samples stem from one case, and are held out together.
    pub per_case: usize,
}

pub(super) struct Solution {
    pub penalty: f64,
    /// One column per output, with a row for each sample (dual) or each feature (primal).
    pub coefficients: DMatrix<f64>,
    /// Each held-out sample's target, less what the other cases predict for it.
    pub residuals: DMatrix<f64>,
}

impl Solution {
    fn error(&self) -> f64 {
        self.residuals.norm_squared()
    }

    /// Whether its error is less by more than the standard error of the gain, case by case. A few cases would
    /// otherwise choose by chance.
    pub fn clearly_beats(&self, other: &Self, per_case: usize) -> bool {
        let error = |solution: &Self, first| solution.residuals.columns(first, per_case).norm_squared();
        let cases = (0..self.residuals.ncols()).step_by(per_case);
        let gains = DVector::from_vec(cases.map(|first| error(other, first) - error(self, first)).collect());
        gains.mean() > (gains.variance() / (gains.len() - 1) as f64).sqrt()
    }
}

impl Equations {
    pub fn solve(&self, penalty: Option<f64>) -> Result<Solution> {
        let (penalty, side, held) =
            (penalty.unwrap_or(USUAL_PENALTY), self.gram.nrows(), self.targets.ncols());
        let mut matrix = self.gram.clone();
        (0..side).for_each(|at| matrix[(at, at)] += penalty);
        let (factor, mut coefficients) = (Cholesky::new(matrix)?, self.right.clone());
        factor.solve(coefficients.as_view_mut())?;
        // A case's held-out residuals are (I − H)⁻¹ times its fitted ones, with H its block of the hat matrix.
        // In the dual form I − H and those residuals are the penalty times the inverse and the coefficients.
        let (mut roots, mut residuals) = match &self.samples {
            Some(samples) => {
                (samples.clone(), self.targets.transpose() - product(transposed(samples), &coefficients)?)
            }
            None => (DMatrix::identity(side, held), coefficients.rows(0, held).into_owned()),
        };
        roots.as_mut_slice().par_chunks_mut(side * PANEL).try_for_each(|panel| {
            let columns = panel.len() / side;
            factor.solve_lower(DMatrixViewMut::from_slice(panel, side, columns))
        })?;
        for first in (0..held).step_by(self.per_case) {
            let own = roots.columns(first, self.per_case);
            let mut block = own.tr_mul(&own);
            if self.samples.is_some() {
                block = DMatrix::identity(self.per_case, self.per_case) - block;
            }
            Cholesky::new(block)?.solve(residuals.rows_mut(first, self.per_case))?;
        }
        Ok(Solution { penalty, coefficients, residuals: residuals.transpose() })
    }

    /// Raises the penalty of `best`, or else lowers it, for as long as the held-out error falls.
    pub fn descend(&self, mut best: Solution) -> Result<Solution> {
        let start = best.penalty;
        for factor in [PENALTY_STEP, PENALTY_STEP.recip()] {
            while PENALTIES.contains(&(best.penalty * factor)) {
                let next = self.solve(Some(best.penalty * factor))?;
                if next.error() >= WORTHWHILE * best.error() {
                    break;
                }
                best = next;
            }
            if best.penalty != start {
                break;
            }
        }
        Ok(best)
    }
}

/// Adds `X·Xᵀ` to the lower triangle of `sum`, on rayon's threads. `rows` gives some of the rows of `X`.
pub(super) fn add_products<'a>(
    sum: &mut DMatrix<f64>,
    rows: impl Fn(Range<usize>) -> Operand<'a> + Sync,
) -> Result<()> {
    let side = sum.nrows();
    Ok(sum.as_mut_slice().par_chunks_mut(side * PANEL).enumerate().try_for_each(|(number, panel)| {
        let own = number * PANEL..side.min((number + 1) * PANEL);
        let mut panel = DMatrixViewMut::from_slice(panel, side, own.len());
        add_gram(panel.rows_range_mut(own.clone()), 1.0, rows(own.clone()))?;
        if own.end == side {
            return Ok(());
        }
        multiply_into(panel.rows_range_mut(own.end..), 1.0, rows(own.end..side), transposed(rows(own)))
    })?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_forms_give_the_residuals_of_refitting_without_each_case() {
        let wavy = |rows, rate: f64| {
            DMatrix::from_fn(rows, 12, |row, at| (rate * ((row + 2) * (at + 3)) as f64).sin())
        };
        let (samples, targets, penalty) = (wavy(7, 0.37), wavy(2, 1.1), 0.2);
        for (is_primal, per_case) in [(false, 1), (false, 3), (true, 1), (true, 3)] {
            let equations = Equations {
                gram: if is_primal { &samples * samples.transpose() } else { samples.tr_mul(&samples) },
                right: if is_primal { &samples * targets.transpose() } else { targets.transpose() },
                targets: targets.columns(0, 6).into(),
                samples: is_primal.then(|| samples.columns(0, 6).into()),
                per_case,
            };
            let residuals = equations.solve(Some(penalty)).unwrap().residuals;
            for first in (0..6).step_by(per_case) {
                let [known, aims] =
                    [&samples, &targets].map(|all| all.clone().remove_columns(first, per_case));
                let gram = &known * known.transpose() + DMatrix::identity(7, 7) * penalty;
                let weights = aims * known.transpose() * gram.try_inverse().unwrap();
                assert!((&targets - weights * &samples).columns(first, per_case).relative_eq(
                    &residuals.columns(first, per_case),
                    1e-10,
                    0.0
                ));
            }
        }
    }
}
