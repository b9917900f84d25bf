//! The two regressions of loading, from the same sums that give the conceptors.

use echoform_linalg::dense::{Cholesky, PivotedCholesky, complement, mapped, product, shifted};
use echoform_readout::Ridge;
use echoform_reservoir::Reservoir;
use nalgebra::DMatrix;

use super::drive::Driven;
use crate::{Real, Result};

/// `Σ v·vᵀ` over the steps after the washout.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Sums {
    /// For `v = [x(n−1); p(n)]`.
    pub earlier: DMatrix<f64>,
    /// For `v = [x(n); p(n)]`.
    pub current: DMatrix<f64>,
}

/// The inputs and the targets of a regression.
pub(super) type Problem = (DMatrix<f64>, DMatrix<f64>);

impl Sums {
    pub fn zeros(width: usize) -> Self {
        Self { earlier: DMatrix::zeros(width, width), current: DMatrix::zeros(width, width) }
    }

    pub fn of<T: Real>(driven: &Driven<T>) -> Result<Self> {
        let mut sums = Self::zeros(driven.first_state.len() + driven.inputs.nrows());
        sums.add(driven).map(|()| sums)
    }

    pub fn add<T: Real>(&mut self, driven: &Driven<T>) -> Result<()> {
        let (states, first) = (driven.correlation.sum()?, &driven.first_state);
        let (nodes, last): (_, Vec<f64>) = (first.len(), super::convert_slice(&driven.last_state));
        for (at, own) in states.as_slice().chunks_exact(nodes).enumerate() {
            self.current.column_mut(at).as_mut_slice().iter_mut().zip(own).for_each(|(sum, own)| *sum += own);
            // The earlier states are the current ones, but for one at each end.
            let ends = first.iter().zip(&last).map(|(one, other)| one * first[at] - other * last[at]);
            let earlier = own.iter().zip(ends).map(|(own, ends)| own + ends);
            self.earlier
                .column_mut(at)
                .as_mut_slice()
                .iter_mut()
                .zip(earlier)
                .for_each(|(sum, own)| *sum += own);
        }
        // Whatever gain it drove with, the readout must give the pattern itself.
        let borders = [
            (&mut self.earlier, &driven.with_earlier, 1.0),
            (&mut self.current, &driven.with_current, driven.gain),
        ];
        for (sum, with_states, gain) in borders {
            let add = |sum: &mut f64, value: f64| *sum += value / gain;
            sum.view_range_mut(nodes.., ..nodes).zip_apply(with_states, add);
            sum.view_range_mut(..nodes, nodes..).zip_apply(&with_states.transpose(), add);
            sum.view_range_mut(nodes.., nodes..).zip_apply(&(&driven.inputs / gain), add);
        }
        Ok(())
    }

    /// `W` with `W·x(n−1) ≈ g·W*·x(n−1) + W_in·p(n)`, and the readout with `W_out·x(n) ≈ p(n)`.
    pub fn solve<T: Real>(&self, reservoir: &Reservoir<T>, penalties: [f64; 2]) -> Result<[DMatrix<f64>; 2]> {
        Ok([self.recurrent(reservoir, penalties[0])?, self.readout(reservoir.nodes(), penalties[1])?])
    }

    /// With `S = Σ x·xᵀ`, regressing `x` on itself gives `I − λ·(S + λ·I)⁻¹`. The targets are linear in `x` and `p`.
    fn recurrent<T: Real>(&self, reservoir: &Reservoir<T>, penalty: f64) -> Result<DMatrix<f64>> {
        let nodes = reservoir.nodes();
        if penalty < least_penalty(&self.earlier, nodes) {
            let (states, targets) = self.recurrent_problem(reservoir)?;
            return regress(&states, &targets, penalty);
        }
        let factor = normal_factor(&self.earlier, nodes, penalty)?;
        let (of_states, of_inputs) =
            (complement(factor.inverse()), input_weights(&self.earlier, &factor, penalty)?);
        let driving = driving_weights(reservoir);
        Ok(product(driving.columns(0, nodes), &of_states)?
            + product(driving.columns_range(nodes..), &of_inputs)?)
    }

    pub fn readout(&self, nodes: usize, penalty: f64) -> Result<DMatrix<f64>> {
        if penalty < least_penalty(&self.current, nodes) {
            let (states, outputs) = self.readout_problem(nodes)?;
            return regress(&states, &outputs, penalty);
        }
        input_weights(&self.current, &normal_factor(&self.current, nodes, penalty)?, penalty)
    }

    /// `¬A = λ·(Σ x·xᵀ + λ·I)⁻¹`, the conceptor of the directions that no pattern uses.
    pub fn free_space(&self, nodes: usize, penalty: f64) -> Result<DMatrix<f64>> {
        Ok(normal_factor(&self.earlier, nodes, penalty.max(least_penalty(&self.earlier, nodes)))?.inverse())
    }

    /// States `x(n−1)` and the targets of `W`.
    pub fn recurrent_problem<T: Real>(&self, reservoir: &Reservoir<T>) -> Result<Problem> {
        let samples = equivalent_samples(&self.earlier, reservoir.nodes())?;
        Ok((samples.rows(0, reservoir.nodes()).into(), product(&driving_weights(reservoir), &samples)?))
    }

    /// States `x(n)` and the targets of the readout.
    pub fn readout_problem(&self, nodes: usize) -> Result<Problem> {
        let samples = equivalent_samples(&self.current, nodes)?;
        Ok((samples.rows(0, nodes).into(), samples.rows_range(nodes..).into()))
    }
}

/// The smallest penalty that stands clear of the rounding errors in `Σ x·xᵀ`.
fn least_penalty(sum: &DMatrix<f64>, nodes: usize) -> f64 {
    (8.0 * nodes as f64 * f64::EPSILON * sum.view((0, 0), (nodes, nodes)).trace()).max(f64::MIN_POSITIVE)
}

/// The factor of `Σ x·xᵀ / λ + I`.
fn normal_factor(sum: &DMatrix<f64>, nodes: usize, penalty: f64) -> Result<Cholesky> {
    let states =
        Vec::from_iter(sum.as_slice().chunks_exact(sum.nrows()).take(nodes).map(|column| &column[..nodes]));
    Ok(Cholesky::new(shifted(
        mapped(DMatrix::from_vec(nodes, nodes, states.concat()), |value| value / penalty),
        1.0,
    ))?)
}

/// The regression of `p` on `x`, from their [`normal_factor`].
fn input_weights(sum: &DMatrix<f64>, factor: &Cholesky, penalty: f64) -> Result<DMatrix<f64>> {
    let nodes = factor.lower().nrows();
    let mut weights = sum.view_range(..nodes, nodes..).into_owned();
    factor.solve(weights.as_view_mut())?;
    Ok(weights.transpose() / penalty)
}

/// Loading's regressions have no intercept.
pub(super) fn ridge(penalty: f64) -> Ridge {
    Ridge::fixed(penalty).intercept(false)
}

pub(super) fn regress(inputs: &DMatrix<f64>, targets: &DMatrix<f64>, penalty: f64) -> Result<DMatrix<f64>> {
    Ok(ridge(penalty).fit(inputs, targets)?.weights())
}

/// `[g·W*, W_in]`.
pub(super) fn driving_weights<T: Real>(reservoir: &Reservoir<T>) -> DMatrix<f64> {
    let (nodes, gain) = (reservoir.nodes(), reservoir.dynamics().gain);
    let mut weights = DMatrix::zeros(nodes, nodes + reservoir.inputs());
    for (row, at, weight) in reservoir.recurrent_weights().entries() {
        weights[(row, at)] = gain * weight.widen();
    }
    for (row, at, weight) in reservoir.input_weights().entries() {
        weights[(row, nodes + at)] = weight.widen();
    }
    weights
}

/// As few columns as have the given `Σ v·vᵀ`. A regression cannot tell them from the thousands behind the sum.
fn equivalent_samples(sum: &DMatrix<f64>, nodes: usize) -> Result<DMatrix<f64>> {
    let (width, largest) = (sum.nrows(), sum.diagonal().rows(0, nodes).max());
    let factor = PivotedCholesky::new(sum, 16.0 * f64::EPSILON * largest, width)?.factor;
    Ok(if factor.is_empty() { DMatrix::zeros(width, 1) } else { factor })
}
