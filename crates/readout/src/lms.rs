//! Least mean squares.

use echoform_linalg::all_finite;
use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, check_size, require};
use crate::readout::Readout;

/// The recipe for a readout that takes one gradient step for each sample (Widrow and Hoff, 1960):
/// `W ← W + rate·(y − W·x − c)·xᵀ`.
///
/// A step costs as much as a prediction, where one of [`Rls`](crate::Rls) costs the square of the features; but
/// it learns correlated features far more slowly.
///
/// ```
/// let mut online = echoform_readout::Lms::new(0.1).learner(1, 1)?;
/// for step in 0..500 {
///     let x = f64::from(step).sin();
///     online.learn(&[x], &[2.0 * x], &mut [0.0])?;
/// }
/// assert!((online.readout()?.weights()[0] - 2.0).abs() < 1e-6);
/// # Ok::<(), echoform_readout::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Lms {
    /// Above 0. A sample whose squared norm, with the intercept's 1, passes `2 / rate` is refused: the step would
    /// raise its error.
    pub rate: f64,
    /// Whether to fit `c`. Default: yes.
    pub intercept: bool,
}

impl Lms {
    /// With this learning rate, and an intercept.
    pub fn new(rate: f64) -> Self {
        Self { rate, intercept: true }
    }

    /// Sets whether `c` is fitted or 0.
    #[must_use]
    pub fn intercept(self, intercept: bool) -> Self {
        Self { intercept, ..self }
    }

    /// A readout whose weights are all 0.
    ///
    /// # Errors
    /// If the rate is out of range, or there are more than 2³⁰ weights.
    pub fn learner(self, features: usize, targets: usize) -> Result<LmsLearner> {
        let size = features.max(1).saturating_mul(targets.max(1));
        require(size <= 1 << 30, "the number of weights", size as f64, "at most 2³⁰")?;
        self.resume(&Readout::new(&DMatrix::zeros(targets, features), DVector::zeros(targets))?)
    }

    /// Goes on from these weights.
    ///
    /// # Errors
    /// If the rate is out of range.
    pub fn resume(self, readout: &Readout) -> Result<LmsLearner> {
        require(self.rate > 0.0 && self.rate.is_finite(), "rate", self.rate, "finite and above 0")?;
        Ok(LmsLearner {
            lms: self,
            weights: readout.weights().transpose(),
            constants: readout.intercept().clone(),
        })
    }
}

/// A readout that is learning. Made by [`Lms::learner`].
#[derive(Debug, Clone)]
pub struct LmsLearner {
    lms: Lms,
    /// One column per target.
    weights: DMatrix<f64>,
    constants: DVector<f64>,
}

impl LmsLearner {
    /// Writes what it predicts for `features`, and then learns from `targets`. It allocates nothing.
    ///
    /// # Errors
    /// As [`predict`](Self::predict), or if a target is beyond ±1e30 or the rate is too high. Nothing is learnt then.
    pub fn learn(&mut self, features: &[f64], targets: &[f64], predictions: &mut [f64]) -> Result<()> {
        self.predict(features, predictions)?;
        check_size("the number of targets", predictions.len(), targets.len())?;
        targets
            .iter()
            .try_for_each(|&value| require(value.abs() <= 1e30, "the target", value, "within ±1e30"))?;
        let (features, Lms { rate, intercept }) = (vector(features), self.lms);
        let one = f64::from(u8::from(intercept));
        let allowed = "at most 2 over the features' squared norm, or the weights diverge";
        require(rate * (features.norm_squared() + one) <= 2.0, "rate", rate, allowed)?;
        for (output, (target, prediction)) in targets.iter().zip(predictions).enumerate() {
            let step = rate * (target - *prediction);
            self.weights.column_mut(output).axpy(step, &features, 1.0);
            self.constants[output] += step * one;
        }
        Ok(())
    }

    /// Writes what it predicts for `features`, learning and allocating nothing.
    ///
    /// # Errors
    /// If a size is wrong, or a prediction is not finite.
    pub fn predict(&self, features: &[f64], predictions: &mut [f64]) -> Result<()> {
        check_size("the number of features", self.weights.nrows(), features.len())?;
        check_size("the number of predictions", self.weights.ncols(), predictions.len())?;
        for (output, prediction) in predictions.iter_mut().enumerate() {
            *prediction = self.weights.column(output).dot(&vector(features)) + self.constants[output];
        }
        if all_finite(predictions) {
            Ok(())
        } else {
            Err(Error::NonFinite { what: "the output", step: 0, channel: 0 })
        }
    }

    /// The weights as they stand.
    ///
    /// # Errors
    /// If they overflow.
    pub fn readout(&self) -> Result<Readout> {
        Readout::new(&self.weights.transpose(), self.constants.clone())
    }

    /// The recipe.
    pub fn lms(&self) -> Lms {
        self.lms
    }
}

fn vector(values: &[f64]) -> nalgebra::DVectorView<'_, f64> {
    values.into()
}
