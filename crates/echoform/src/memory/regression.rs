//! The two regressions of loading, from the same sums that give the conceptors.

use std::ops::AddAssign;

use echoform_conceptor::Correlation;
use echoform_linalg::dense::{
    Cholesky, PivotedCholesky, multiply_into, product, shifted, solve_ridge, symmetric_product, transposed,
};
use echoform_readout::Ridge;
use echoform_reservoir::{Packed, Reservoir};
use nalgebra::{DMatrix, DMatrixView, DVector};

use super::drive::drive;
use super::precision::{convert, convert_slice, convert_view};
use crate::error::require;
use crate::{Real, Result};

/// The readout's penalty may shift the fitted values by this share.
const BIAS: f64 = 2e-4;
const RELAXATION: f64 = 1e-4;
/// Patterns with whole periods gain at most this many directions from a smaller penalty. Others have ever weaker ones.
const GAP: f64 = 5.0;

/// What one pattern `p` leaves after the washout, when it drives the reservoir from rest as `u = gain·p`.
pub(super) struct Response<T: Real> {
    pub correlation: Correlation<T>,
    /// The state at the end of the washout, and the last.
    pub ends: [Vec<T>; 2],
    /// The columns of the earlier and the current [`Sums`] that belong to the pattern.
    borders: [DMatrix<f64>; 2],
}

impl<T: Real> Response<T> {
    pub fn new(reservoir: &Reservoir<T>, pattern: &DMatrix<T>, gain: f64, washout: usize) -> Result<Self> {
        let (nodes, channels, signal) = (reservoir.nodes(), reservoir.inputs(), pattern * T::of(gain));
        // Column n holds u(n) above u(n + 1), so that one product with the states gives both sums.
        let paired = DMatrix::from_fn(2 * channels, signal.ncols() - washout, |row, step| {
            signal.get((row % channels, washout + step + row / channels)).map_or(0.0, |value| value.widen())
        });
        let (mut correlation, mut cross) = (Correlation::new(nodes)?, DMatrix::zeros(nodes, 2 * channels));
        let ends = drive(reservoir, None, signal.as_view(), washout, |step, states| {
            correlation.push(states)?;
            let inputs = transposed(paired.columns(step - washout, states.ncols()));
            Ok(multiply_into(cross.as_view_mut(), 1.0, (&convert(states)).into(), inputs)?)
        })?;
        let (first, inputs) = (DVector::<f64>::from_vec(convert_slice(&ends[0])), paired.rows(0, channels));
        let (earlier, squares) = (
            cross.columns_range(channels..) + first * inputs.column(0).transpose(),
            symmetric_product(inputs, transposed(inputs))?,
        );
        let border = |above: DMatrix<f64>, below: &DMatrix<f64>| {
            DMatrix::from_fn(nodes + channels, channels, |row, at| {
                if row < nodes { above[(row, at)] } else { below[(row - nodes, at)] }
            })
        };
        let current = border(cross.columns(0, channels) / gain, &(&squares / (gain * gain)));
        Ok(Self { correlation, ends, borders: [border(earlier, &squares), current] })
    }
}

/// `Σ v·vᵀ` over the [responses](Response) to some patterns.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Sums {
    /// For `v = [x(n−1); u(n)]`.
    pub earlier: DMatrix<f64>,
    /// For `v = [x(n); p(n)]`.
    pub current: DMatrix<f64>,
}

impl Sums {
    pub fn zeros<T: Real>(reservoir: &Reservoir<T>) -> Self {
        let width = reservoir.nodes() + reservoir.inputs();
        Self { earlier: DMatrix::zeros(width, width), current: DMatrix::zeros(width, width) }
    }

    pub fn with<T: Real>(mut self, response: &Response<T>) -> Result<Self> {
        let (states, nodes) = (response.correlation.sum()?, response.ends[0].len());
        for (sum, border) in [&mut self.earlier, &mut self.current].into_iter().zip(&response.borders) {
            sum.view_range_mut(..nodes, ..nodes).add_assign(states);
            sum.columns_range_mut(nodes..).add_assign(border);
            sum.view_range_mut(nodes.., ..nodes).add_assign(border.rows(0, nodes).transpose());
        }
        // The earlier states are the current ones, but for one at each end.
        for (sign, end) in [1.0, -1.0].into_iter().zip(&response.ends) {
            let end = DVector::from_vec(convert_slice(end));
            self.earlier.view_range_mut(..nodes, ..nodes).ger(sign, &end, &end, 1.0);
        }
        Ok(self)
    }

    /// `W·x(n−1) ≈ g·W*·x(n−1) + W_in·u(n)`.
    pub fn recurrent<T: Real>(&self, reservoir: &Reservoir<T>) -> Result<Regression<'_>> {
        let (nodes, gain) = (reservoir.nodes(), reservoir.dynamics().gain);
        let own =
            reservoir.recurrent_weights().entries().map(|(row, at, weight)| (row, at, gain * weight.widen()));
        let input =
            reservoir.input_weights().entries().map(|(row, at, weight)| (row, nodes + at, weight.widen()));
        let targets = Packed::from_entries(nodes, self.earlier.nrows(), own.chain(input))?;
        Ok(Regression { sum: &self.earlier, nodes, targets })
    }

    /// `W_out·x(n) ≈ p(n)`.
    pub fn readout(&self, nodes: usize) -> Result<Regression<'_>> {
        let width = self.current.nrows();
        let targets =
            Packed::from_entries(width - nodes, width, (nodes..width).map(|at| (at - nodes, at, 1.0)))?;
        Ok(Regression { sum: &self.current, nodes, targets })
    }

    /// `¬A = λ·(Σ x·xᵀ + λ·I)⁻¹`, the conceptor of the directions that no pattern uses.
    pub fn free_space(&self, nodes: usize, penalty: f64) -> Result<DMatrix<f64>> {
        let states = self.earlier.view_range(..nodes, ..nodes);
        Ok(Cholesky::new(shifted(states / penalty.max(least_penalty(states)), 1.0))?.inverse())
    }

    /// The `penalties`, of the recurrent weights and the readout, or far smaller ones where they only do harm: they
    /// bias the fit, and the states have no weak directions for them to tame.
    pub fn suited_penalties(&self, nodes: usize, penalties: [f64; 2]) -> Result<[f64; 2]> {
        let (relaxed, readout) = (penalties.map(|penalty| penalty * RELAXATION), self.readout(nodes)?);
        let (states, targets) = readout.equivalent_samples()?;
        let bias = product(&(readout.solve(penalties[1])? - readout.solve(relaxed[1])?), &states)?.norm();
        let gained =
            self.free_space(nodes, penalties[0])?.trace() - self.free_space(nodes, relaxed[0])?.trace();
        Ok(if bias > BIAS * targets.norm() && gained < GAP { relaxed } else { penalties })
    }
}

/// The regression of `targets·v` on the states, which are the first values of `v`, given only `Σ v·vᵀ`.
pub(super) struct Regression<'a> {
    sum: &'a DMatrix<f64>,
    nodes: usize,
    targets: Packed,
}

impl Regression<'_> {
    pub fn solve(&self, penalty: f64) -> Result<DMatrix<f64>> {
        let states = self.sum.view_range(..self.nodes, ..self.nodes);
        if penalty < least_penalty(states) {
            let (states, targets) = self.equivalent_samples()?;
            return Ok(ridge(penalty).fit(&states, &targets)?.weights());
        }
        let cross = self.targets_of(self.sum.columns(0, self.nodes))?;
        Ok(solve_ridge(convert_view(states), cross.transpose(), penalty, 0)?)
    }

    /// Jaeger's rule: what `weights` get wrong is regressed on `free·x`, and added to them.
    pub fn correct(&self, weights: DMatrix<f64>, free: &DMatrix<f64>, penalty: f64) -> Result<DMatrix<f64>> {
        let (states, targets) = self.equivalent_samples()?;
        let errors = targets - product(&weights, &states)?;
        Ok(ridge(penalty).fit(&product(free, &states)?, &errors)?.weights() + weights)
    }

    /// As few states and targets as have the same sums. A regression cannot tell them from the thousands behind those.
    pub fn equivalent_samples(&self) -> Result<(DMatrix<f64>, DMatrix<f64>)> {
        let (width, largest) = (self.sum.nrows(), self.sum.diagonal().rows(0, self.nodes).max());
        let root = PivotedCholesky::new(self.sum, 16.0 * f64::EPSILON * largest, width)?.factor;
        let samples = if root.is_empty() { DMatrix::zeros(width, 1) } else { root };
        Ok((samples.rows(0, self.nodes).into(), self.targets_of(samples.as_view())?))
    }

    fn targets_of(&self, columns: DMatrixView<f64>) -> Result<DMatrix<f64>> {
        let mut targets = DMatrix::zeros(self.targets.rows(), columns.ncols());
        self.targets.multiply_columns(columns, targets.as_view_mut())?;
        Ok(targets)
    }
}

/// The smallest penalty that stands clear of the rounding errors in `Σ x·xᵀ`.
fn least_penalty(states: DMatrixView<f64>) -> f64 {
    (8.0 * states.nrows() as f64 * f64::EPSILON * states.trace()).max(f64::MIN_POSITIVE)
}

/// Loading's regressions have no intercept.
pub(super) fn ridge(penalty: f64) -> Ridge {
    Ridge::fixed(penalty).intercept(false)
}

/// `penalties` are those of the recurrent weights and of the readout.
pub(super) fn check_regressions(washout: usize, penalties: [f64; 2]) -> Result<()> {
    require(washout >= 1, "washout", washout as f64, "at least 1")?;
    let mut named = ["recurrent_penalty", "readout_penalty"].into_iter().zip(penalties);
    named.try_for_each(|(name, value)| {
        require(value.is_finite() && value >= 0.0, name, value, "finite and at least 0")
    })
}
