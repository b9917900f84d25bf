//! One regression of a bank: how much each group of features counts, the penalty, and the weights.
//!
//! The groups are weighed on a survey of the cases, in the dual form. If there are more cases, the penalty is
//! chosen again among all of them, in whichever form is smaller.

use std::ops::Range;

use echoform_linalg::dense::{multiply_into, product, transposed};
use echoform_readout::Readout;
use nalgebra::{DMatrix, DVector};

use super::ridge::{Equations, Solution, add_products};
use crate::error::Result;
use crate::input::zeros;

/// The candidate shares of the variance for the four groups: the means and last values of the memories, those
/// of the nonlinear reservoir, the probes of whole sequences, and the probes of stretches.
const SHARES: [[f64; 4]; 5] = [
    [0.0, 0.0, 0.7, 0.3],
    [0.0, 0.0, 0.95, 0.05],
    [0.0, 0.0, 0.15, 0.85],
    [0.0, 0.75, 0.2, 0.05],
    [0.8, 0.0, 0.15, 0.05],
];
/// The cases beyond the survey are pooled about this many samples at a time.
const BLOCK: usize = 1024;

/// Samples that are made when they are needed.
pub(super) struct Problem<F> {
    /// The features and the targets of some of the cases, with `per_case` columns for each.
    pub samples: F,
    pub cases: usize,
    pub per_case: usize,
    /// The first cases, which must be typical.
    pub surveyed: usize,
    /// The rows of each group.
    pub groups: [Range<usize>; 4],
    pub intercept: bool,
    /// Whether held-out errors mean anything. If not, the usual shares and penalty stand.
    pub chooses: bool,
}

/// The map `x ↦ (x − mean)·factor` of each feature. The intercept is the weight of one more, which is `constant`.
struct Standard {
    mean: DVector<f64>,
    factor: DVector<f64>,
    constant: f64,
}

impl<F: Fn(Range<usize>) -> Result<[DMatrix<f64>; 2]>> Problem<F> {
    /// The readout, and the held-out outputs for the surveyed samples.
    pub fn solve(&self) -> Result<(Readout, DMatrix<f64>)> {
        let [features, targets] = (self.samples)(0..self.surveyed)?;
        let mut standard = Standard::learn(&features, &self.groups, self.intercept);
        let offset = targets.column_mean() * standard.constant;
        let (mut samples, centred) = (standard.apply(&features), less(targets.clone(), &offset));
        drop(features);
        let (shares, mut solution) = self.weigh_groups(&samples, &centred, standard.constant)?;
        for (group, share) in self.groups.iter().zip(shares) {
            standard.factor.rows_range_mut(group.clone()).scale_mut(share.sqrt());
            samples.rows_range_mut(group.clone()).scale_mut(share.sqrt());
        }
        let weights = if self.surveyed == self.cases {
            product(&samples, &solution.coefficients)?
        } else {
            let rest = (self.surveyed..self.cases).step_by(BLOCK.div_ceil(self.per_case)).map(|first| {
                let [features, targets] =
                    (self.samples)(first..self.cases.min(first + BLOCK.div_ceil(self.per_case)))?;
                Ok([standard.apply(&features), less(targets, &offset)])
            });
            let weights;
            (weights, solution) = self.solve_all([samples, centred], rest, solution.penalty)?;
            weights
        };
        Ok((standard.undo(weights, offset)?, targets - solution.residuals))
    }

    /// The usual shares, or those whose held-out error is clearly less, and their best solution.
    fn weigh_groups(
        &self,
        samples: &DMatrix<f64>,
        targets: &DMatrix<f64>,
        constant: f64,
    ) -> Result<([f64; 4], Solution)> {
        let count = samples.ncols();
        let mut grams = Vec::new();
        for group in &self.groups {
            let mut gram = zeros(count, count)?;
            add_products(&mut gram, |range| transposed(samples.view_range(group.clone(), range)))?;
            grams.push(gram);
        }
        let equations = |shares: [f64; 4]| {
            let mut gram = DMatrix::from_element(count, count, constant * constant);
            for (own, share) in grams.iter().zip(shares) {
                gram.as_mut_slice().iter_mut().zip(own.as_slice()).for_each(|(sum, own)| *sum += share * own);
            }
            Equations {
                gram,
                right: targets.transpose(),
                targets: targets.clone(),
                samples: None,
                per_case: self.per_case,
            }
        };
        let is_possible = |shares: &[f64; 4]| {
            self.groups.iter().zip(shares).all(|(rows, &share)| share == 0.0 || !rows.is_empty())
        };
        // The penalty comes first, or shares would be chosen for the penalty that they amount to.
        let usual = equations(SHARES[0]);
        if !self.chooses {
            return Ok((SHARES[0], usual.solve(None)?));
        }
        let mut best = (SHARES[0], usual.descend(usual.solve(None)?)?);
        for shares in SHARES[1..].iter().copied().filter(is_possible) {
            let solution = equations(shares).solve(Some(best.1.penalty))?;
            if solution.clearly_beats(&best.1, self.per_case) {
                best = (shares, solution);
            }
        }
        Ok(if best.0 == SHARES[0] { best } else { (best.0, equations(best.0).descend(best.1)?) })
    }

    /// The weights from the `survey` and the blocks of all other samples. The primal form keeps only sums.
    fn solve_all(
        &self,
        [survey, targets]: [DMatrix<f64>; 2],
        rest: impl Iterator<Item = Result<[DMatrix<f64>; 2]>>,
        penalty: f64,
    ) -> Result<(DMatrix<f64>, Solution)> {
        let (height, count, per_case) = (survey.nrows(), self.cases * self.per_case, self.per_case);
        let side = height.min(count);
        let (mut gram, mut right) = (zeros(side, side)?, zeros(side, targets.nrows())?);
        let blocks = std::iter::once(Ok([survey.clone(), targets.clone()])).chain(rest);
        let best = |equations: Equations| equations.descend(equations.solve(Some(penalty))?);
        if count > height {
            for block in blocks {
                let [samples, targets] = block?;
                add_products(&mut gram, |range| samples.rows_range(range).into())?;
                multiply_into(right.as_view_mut(), 1.0, (&samples).into(), transposed(&targets))?;
            }
            let solution = best(Equations { gram, right, targets, samples: Some(survey), per_case })?;
            return Ok((solution.coefficients.clone(), solution));
        }
        let (mut all, mut first) = (zeros(height, count)?, 0);
        for block in blocks {
            let [samples, targets] = block?;
            all.as_mut_slice()[first * height..][..samples.len()].copy_from_slice(samples.as_slice());
            right.rows_mut(first, samples.ncols()).tr_copy_from(&targets);
            first += samples.ncols();
        }
        add_products(&mut gram, |range| transposed(all.columns_range(range)))?;
        let solution = best(Equations { gram, right, targets, samples: None, per_case })?;
        Ok((product(&all, &solution.coefficients)?, solution))
    }
}

impl Standard {
    /// Gives each group a total variance of 1. Within it, a feature that hardly varies stays small.
    fn learn(features: &DMatrix<f64>, groups: &[Range<usize>], intercept: bool) -> Self {
        let (constant, height) = (f64::from(u8::from(intercept)), features.nrows());
        let (mean, mut squares) = (features.column_mean() * constant, vec![0.0; height]);
        for sample in features.as_slice().chunks_exact(height) {
            let deviations = sample.iter().zip(mean.as_slice()).map(|(value, mean)| value - mean);
            squares.iter_mut().zip(deviations).for_each(|(sum, deviation)| *sum += deviation * deviation);
        }
        let spreads = DVector::from_vec(squares).map(|sum| (sum / features.ncols() as f64).sqrt());
        let mut factor = DVector::zeros(height);
        for group in groups.iter().filter(|group| !group.is_empty()) {
            let spreads = spreads.rows_range(group.clone());
            let floor = 0.5 * crate::stats::quantile(spreads.iter().copied(), 0.5) + 1e-6;
            let own = spreads.map(|spread| (spread + floor).recip());
            factor
                .rows_range_mut(group.clone())
                .copy_from(&(&own / own.component_mul(&spreads).norm().max(1.0)));
        }
        Self { mean, factor, constant }
    }

    fn apply(&self, features: &DMatrix<f64>) -> DMatrix<f64> {
        let mut values = Vec::with_capacity(features.len() + features.ncols());
        for sample in features.as_slice().chunks_exact(features.nrows()) {
            let maps = self.mean.as_slice().iter().zip(self.factor.as_slice());
            values.extend(sample.iter().zip(maps).map(|(value, (mean, factor))| (value - mean) * factor));
            values.push(self.constant);
        }
        DMatrix::from_vec(features.nrows() + 1, features.ncols(), values)
    }

    /// The readout of the features themselves, from one column of weights per output. Each feature's weights are
    /// rounded to five digits of their largest, which halves a file.
    fn undo(&self, weights: DMatrix<f64>, offset: DVector<f64>) -> Result<Readout> {
        let (height, outputs) = (self.mean.len(), offset.len());
        let constants = weights.row(height).transpose() * self.constant;
        let mut weights = weights.rows(0, height).transpose();
        for (own, factor) in weights.as_mut_slice().chunks_exact_mut(outputs).zip(&self.factor) {
            let largest = factor * own.iter().fold(0.0, |largest: f64, weight| largest.max(weight.abs()));
            let unit = 10_f64.powi((4.0 - largest.log10().floor()).min(22.0) as i32);
            own.iter_mut().for_each(|weight| *weight = (*weight * factor * unit).round() / unit);
        }
        let intercept = offset + constants - &weights * &self.mean;
        Ok(Readout::new(&weights, intercept)?)
    }
}

fn less(mut targets: DMatrix<f64>, offset: &DVector<f64>) -> DMatrix<f64> {
    targets.column_iter_mut().for_each(|mut target| target -= offset);
    targets
}
