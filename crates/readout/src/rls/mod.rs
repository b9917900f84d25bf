//! Recursive least squares.

mod factor;

use echoform_linalg::Signal;
use echoform_linalg::simd::{Line, flatten, flatten_mut};
use nalgebra::{DMatrix, DMatrixView};
use serde::{Deserialize, Serialize};

use self::factor::Factor;
use crate::Readout;
use crate::error::{Result, check_finite, check_size, require};

/// Samples that share one pass over the factor. The penalty is renewed only between such groups.
const GROUP: usize = 4;
/// The share of the penalty that forgetting leaves before it is renewed.
const FADED: f64 = 0.01;
/// Values and penalties are bounded so that no product in an update can overflow.
const LARGEST: f64 = 1e30;

/// The recipe for a readout that learns sample by sample. After `n` samples it minimises
/// `Σ λⁿ⁻ᵗ·‖yₜ − W·xₜ − c‖² + penalty·‖W‖²`, with λ the forgetting factor.
///
/// It updates a triangular factor by Gentleman's rotations (1973), not an inverse covariance, so rounding
/// cannot make it indefinite. Forgetting would also fade the penalty, and leave the directions that the
/// data do not excite free to blow up; so each weight's penalty is renewed once it has faded to 1%.
///
/// ```
/// let mut online = echoform_readout::Rls::default().forgetting(0.9).learner(1, 1)?;
/// let mut prediction = [0.0];
/// for step in 0..400 {
///     let (x, slope) = (f64::from(step).sin(), if step < 200 { 1.0 } else { -3.0 });
///     online.learn(&[x], &[slope * x], &mut prediction)?;
/// }
/// assert!((online.readout()?.weights()[0] + 3.0).abs() < 1e-5);
/// # Ok::<(), echoform_readout::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Rls {
    /// λ, from 0.1 to 1. About `1/(1 − λ)` samples count. Default: 1, which forgets nothing.
    pub forgetting: f64,
    /// From 1e-30 to 1e30. Default: 1e-6.
    pub penalty: f64,
    /// Whether to fit `c`, which is not penalised. Default: yes.
    pub intercept: bool,
}

impl Default for Rls {
    fn default() -> Self {
        Self { forgetting: 1.0, penalty: 1e-6, intercept: true }
    }
}

impl Rls {
    /// Sets the forgetting factor.
    #[must_use]
    pub fn forgetting(self, forgetting: f64) -> Self {
        Self { forgetting, ..self }
    }

    /// Sets the penalty.
    #[must_use]
    pub fn penalty(self, penalty: f64) -> Self {
        Self { penalty, ..self }
    }

    /// Sets whether `c` is fitted or 0.
    #[must_use]
    pub fn intercept(self, intercept: bool) -> Self {
        Self { intercept, ..self }
    }

    /// A readout that has seen nothing.
    ///
    /// # Errors
    /// If a parameter is out of range, or there are more than 32,768 features and targets together.
    pub fn learner(self, features: usize, targets: usize) -> Result<RlsLearner> {
        let Self { forgetting, penalty, intercept } = self;
        require((0.1..=1.0).contains(&forgetting), "forgetting", forgetting, "from 0.1 to 1")?;
        require((1.0 / LARGEST..=LARGEST).contains(&penalty), "the penalty", penalty, "from 1e-30 to 1e30")?;
        let width = features.saturating_add(targets);
        require(width <= 1 << 15, "the number of features and targets", width as f64, "at most 32,768")?;
        let offset = usize::from(intercept);
        let mut factor = Factor::new(offset + features, offset + width, 1.0 / penalty);
        factor.variances[..offset].fill(1.0 / f64::EPSILON.powi(2));
        let rows = std::array::from_fn(|_| Line::zeros(offset + width));
        Ok(RlsLearner { rls: self, features, targets, samples: 0, factor, rows })
    }

    /// The learner that gave this [`snapshot`](RlsLearner::snapshot).
    ///
    /// # Errors
    /// As [`learner`](Self::learner), or if the snapshot has a wrong size or an impossible value.
    pub fn resume(self, features: usize, targets: usize, snapshot: &RlsSnapshot) -> Result<RlsLearner> {
        let unknowns = features.saturating_add(self.intercept.into());
        check_size("the number of variances", unknowns, snapshot.variances.len())?;
        check_size("the number of the factor's rows", unknowns, snapshot.rows.len())?;
        for (index, row) in snapshot.rows.iter().enumerate() {
            check_size(
                "the length of a factor's row",
                targets.saturating_add(unknowns - index - 1),
                row.len(),
            )?;
        }
        let mut learner = self.learner(features, targets)?;
        for (index, (row, &variance)) in snapshot.rows.iter().zip(&snapshot.variances).enumerate() {
            require(variance > 0.0 && variance <= 1e60, "a variance", variance, "above 0 and at most 1e60")?;
            row.iter()
                .try_for_each(|&value| require(value.is_finite(), "a factor's entry", value, "finite"))?;
            learner.factor.row_mut(index).copy_from_slice(row);
            learner.factor.variances[index] = variance;
        }
        require(snapshot.samples < 1 << 62, "samples", snapshot.samples as f64, "below 2⁶²")?;
        learner.samples = snapshot.samples;
        Ok(learner)
    }
}

/// All that an [`RlsLearner`] has learnt: the weighted Gram matrix of `[1, x, y]` as `Uᵀ·D·U`, without the
/// rows of `y`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RlsSnapshot {
    /// The number of samples so far.
    pub samples: u64,
    /// The diagonal of `D⁻¹`.
    pub variances: Vec<f64>,
    /// Each row of `U` to the right of its diagonal, which is 1.
    pub rows: Vec<Vec<f64>>,
}

/// A readout that is learning. Made by [`Rls::learner`].
#[derive(Debug, Clone)]
pub struct RlsLearner {
    rls: Rls,
    features: usize,
    targets: usize,
    samples: u64,
    factor: Factor,
    /// Room for a group of samples `[1, x, y]`.
    rows: [Vec<Line<f64>>; GROUP],
}

impl RlsLearner {
    /// Writes what it predicts for `features`, and then learns from `targets`. It allocates nothing.
    ///
    /// # Errors
    /// As [`learn_series`](Self::learn_series).
    pub fn learn(&mut self, features: &[f64], targets: &[f64], predictions: &mut [f64]) -> Result<()> {
        self.learn_series(column(features), column(targets), predictions)
    }

    /// As [`learn`](Self::learn) for each column in turn, with the same bits but faster. The predictions
    /// follow one another.
    ///
    /// # Errors
    /// If a size is wrong, or a value is not finite or beyond ±1e30. Nothing is learnt then. Also if a
    /// prediction overflows, which takes a damaged snapshot.
    pub fn learn_series<'a>(
        &mut self,
        features: impl Into<Signal<'a>>,
        targets: impl Into<Signal<'a>>,
        predictions: &mut [f64],
    ) -> Result<()> {
        let (features, targets) = (features.into().columns(), targets.into().columns());
        let (features, targets) = (features.view(), targets.view());
        check_size("the number of target columns", features.ncols(), targets.ncols())?;
        check_size("the number of predictions", targets.len(), predictions.len())?;
        check_size("the number of features (rows)", self.features, features.nrows())?;
        check_size("the number of targets (rows)", self.targets, targets.nrows())?;
        check_bounded("the feature", features)?;
        check_bounded("the target", targets)?;

        let (unknowns, growth, mut step) = (self.factor.variances.len(), 1.0 / self.rls.forgetting, 0);
        while step < features.ncols() {
            let whole = self.samples.is_multiple_of(GROUP as u64) && step + GROUP <= features.ncols();
            let count = if whole { GROUP } else { 1 };
            (0..count).for_each(|slot| self.load(slot, &[features, targets], step + slot));
            if whole {
                self.factor.absorb(self.rows.each_mut().map(Vec::as_mut_slice), 0, growth);
            } else {
                self.factor.absorb([&mut self.rows[0]], 0, growth);
            }
            for (step, row) in (step..step + count).zip(&self.rows) {
                // What the elimination leaves of a target is its error before the update.
                for (target, error) in flatten(row)[unknowns..][..self.targets].iter().enumerate() {
                    predictions[step * self.targets + target] = targets[(target, step)] - error;
                }
            }
            (step, self.samples) = (step + count, self.samples + count as u64);
            self.renew_penalty();
        }
        check_finite("the output", DMatrixView::from_slice(predictions, self.targets, features.ncols()), 0)
    }

    /// Writes what it predicts for `features`, learning and allocating nothing.
    ///
    /// # Errors
    /// As [`learn_series`](Self::learn_series).
    pub fn predict(&mut self, features: &[f64], predictions: &mut [f64]) -> Result<()> {
        check_size("the number of features", self.features, features.len())?;
        check_size("the number of predictions", self.targets, predictions.len())?;
        check_bounded("the feature", column(features))?;
        self.load(0, &[column(features)], 0);
        self.factor.eliminate(&mut self.rows[0]);
        let errors = &flatten(&self.rows[0])[self.factor.variances.len()..];
        predictions.iter_mut().zip(errors).for_each(|(prediction, error)| *prediction = -error);
        check_finite("the output", column(predictions), 0)
    }

    /// The weights as they stand.
    ///
    /// # Errors
    /// If they overflow.
    pub fn readout(&self) -> Result<Readout> {
        let unknowns = self.factor.variances.len();
        let mut solution = DMatrix::zeros(unknowns, self.targets);
        for index in (0..unknowns).rev() {
            let (later, right) = self.factor.row(index).split_at(unknowns - index - 1);
            for (mut weights, right) in solution.column_iter_mut().zip(right) {
                let known: f64 = later.iter().zip(&weights.as_slice()[index + 1..]).map(|(u, w)| u * w).sum();
                weights[index] = right - known;
            }
        }
        Readout::from_coefficients(&solution.transpose(), self.rls.intercept)
    }

    /// The recipe.
    pub fn rls(&self) -> Rls {
        self.rls
    }

    /// A copy of what it has learnt, for [`Rls::resume`].
    pub fn snapshot(&self) -> RlsSnapshot {
        let variances = self.factor.variances.clone();
        let rows = (0..variances.len()).map(|index| self.factor.row(index).to_vec()).collect();
        RlsSnapshot { samples: self.samples, variances, rows }
    }

    fn load(&mut self, slot: usize, parts: &[DMatrixView<f64>], step: usize) {
        let (row, mut at) = (flatten_mut(&mut self.rows[slot]), usize::from(self.rls.intercept));
        row[..at].fill(1.0);
        for part in parts.iter().filter(|part| !part.is_empty()) {
            row[at..][..part.nrows()].copy_from_slice(part.column(step).as_slice());
            at += part.nrows();
        }
        row[at..].fill(0.0);
    }

    /// Takes the weights in turn, so that the cost is spread evenly over the samples.
    fn renew_penalty(&mut self) {
        let Rls { forgetting, penalty, intercept } = self.rls;
        if forgetting == 1.0 || !self.samples.is_multiple_of(GROUP as u64) {
            return;
        }
        let period = ((FADED.ln() / forgetting.ln()) as u128).max(GROUP as u128);
        let root = (penalty * (1.0 - forgetting.powf(period as f64))).sqrt();
        let due = |samples: u64| u128::from(samples) * self.features as u128 / period;
        for turn in due(self.samples - GROUP as u64)..due(self.samples) {
            let unknown = usize::from(intercept) + (turn % self.features as u128) as usize;
            self.rows[0].fill(Line::zero());
            flatten_mut(&mut self.rows[0])[unknown] = root;
            self.factor.absorb([&mut self.rows[0]], unknown, 1.0);
        }
    }
}

fn column(values: &[f64]) -> DMatrixView<'_, f64> {
    DMatrixView::from_slice(values, values.len(), 1)
}

fn check_bounded(what: &'static str, values: DMatrixView<f64>) -> Result<()> {
    let bounded = |values: &[f64]| values.iter().fold(true, |all, value| all & (value.abs() <= LARGEST));
    if values.is_empty() || values.column_iter().all(|sample| bounded(sample.as_slice())) {
        return Ok(());
    }
    check_finite(what, values, 0)?;
    require(false, what, values.amax(), "at most 1e30 in size")
}
