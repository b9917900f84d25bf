//! The standard accuracy benchmarks of echo state models. Each trains on its training part alone, tuning
//! included, and scores the part that follows.
//!
//! ```
//! use echoform::Esn;
//! use echoform_tasks::benchmarks::{Method, narma};
//!
//! assert!(narma(&Method::untuned(Esn::spec(100)), 1)? < 0.4);
//! # Ok::<(), echoform_tasks::Error>(())
//! ```
#![doc = include_str!("protocols.md")]

mod baselines;
mod dynamics;
mod fields;
mod flows;
mod lorenz;
mod plants;
mod problem;
mod scores;
mod symmetry;

pub use dynamics::{Crisis, HybridForecast};
use echoform::bayes::Space;
use echoform::esn::EsnTuning;
use echoform::metrics::{Normalisation, nrmse};
use echoform::{EsnSpec, Forecaster, Regressor, Tuned};
pub use fields::{FieldForecast, FieldSystem, spatial_spectrum, spectrum_error};
pub use flows::FlowForecast;
pub use lorenz::{Climate, LorenzForecast};
use nalgebra::{DMatrix, DMatrixView};
pub use problem::{Observations, Problem, Test};
pub use scores::Score;
pub use symmetry::{Variant, lorenz_inference, lorenz96_valid_times};

use crate::error::{Result, require};
use crate::systems::{MackeyGlass, Narma};

const TRAINING: usize = 4000;
const TEST: usize = 2000;

/// How a benchmark's model is made. The benchmark's seed replaces the recipe's.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Method {
    /// The recipe.
    pub spec: EsnSpec,
    /// If given, the budget of a search.
    pub budget: Option<usize>,
    /// If given, what it searches instead of the default space.
    pub space: Option<Space>,
}

impl Method {
    /// Fits the recipe as it is.
    pub fn untuned(spec: EsnSpec) -> Self {
        Self { spec, budget: None, space: None }
    }

    /// Tunes the recipe with this budget.
    pub fn tuned(spec: EsnSpec, budget: usize) -> Self {
        Self { spec, budget: Some(budget), space: None }
    }

    /// Sets [`space`](#structfield.space).
    #[must_use]
    pub fn space(self, space: Space) -> Self {
        Self { space: Some(space), ..self }
    }

    /// The model that `untuned` fits, or that `tuned` finds if there is a budget.
    fn fit<'a, M>(
        &self,
        seed: u64,
        untuned: impl FnOnce(&EsnSpec) -> echoform::Result<M>,
        tuned: impl FnOnce(EsnTuning<'a>) -> echoform::Result<Tuned<M>>,
    ) -> Result<M> {
        let spec = self.spec.clone().seed(seed);
        let Some(budget) = self.budget else { return Ok(untuned(&spec)?) };
        Ok(tuned(self.space.iter().cloned().fold(spec.tune().budget(budget), EsnTuning::space))?.model)
    }

    fn regressor(&self, inputs: DMatrixView<f64>, targets: DMatrixView<f64>, seed: u64) -> Result<Regressor> {
        self.fit(seed, |spec| spec.fit_regressor(inputs, targets), |tuning| tuning.regressor(inputs, targets))
    }

    fn forecaster(&self, series: DMatrixView<f64>, seed: u64) -> Result<Forecaster> {
        self.fit(seed, |spec| spec.fit_forecaster(series), |tuning| tuning.forecaster(series))
    }
}

/// The NRMSE of Mackey-Glass 10 steps ahead, on the 2,000 steps after 4,000 of training.
///
/// # Errors
/// If the model cannot be made.
pub fn mackey_glass(method: &Method, seed: u64) -> Result<f64> {
    let series = MackeyGlass::default().series(TRAINING + TEST + 10, seed)?;
    regression(method, series.columns(0, TRAINING + TEST), series.columns_range(10..), TRAINING, seed)
}

/// The NRMSE of NARMA-10, `y[t+1]` from `u` up to `t`, on the 2,000 steps after 4,000 of training.
///
/// # Errors
/// If the model cannot be made.
pub fn narma(method: &Method, seed: u64) -> Result<f64> {
    let (inputs, targets) = Narma::default().series(TRAINING + TEST, seed)?;
    regression(method, inputs.as_view(), targets.as_view(), TRAINING, seed)
}

/// The NRMSE of one step ahead on readings 5,001 to 10,000 of the Santa Fe laser, trained on the first 5,000.
///
/// # Errors
/// If there are fewer readings, or the model cannot be made.
pub fn santa_fe(method: &Method, readings: &[f64], seed: u64) -> Result<f64> {
    require(readings.len() >= 10_000, "the number of readings", readings.len() as f64, "at least 10,000")?;
    let from = |first: usize| DMatrixView::from_slice(&readings[first..], 1, 9999);
    regression(method, from(0), from(1), 4999, seed)
}

/// The number of test sequences that are misclassified. Each set is its sequences and their labels.
///
/// # Errors
/// If the model cannot be made, or the test set does not fit it.
pub fn classification_errors(
    method: &Method,
    training: (&[DMatrix<f64>], &[usize]),
    (sequences, labels): (&[DMatrix<f64>], &[usize]),
    seed: u64,
) -> Result<usize> {
    let untuned = |spec: &EsnSpec| spec.fit_classifier(training.0, training.1);
    let model = method.fit(seed, untuned, |tuning| tuning.classifier(training.0, training.1))?;
    let accuracy = echoform::metrics::accuracy(&model.predict_many(sequences)?, labels)?;
    Ok(((1.0 - accuracy) * labels.len() as f64).round() as usize)
}

fn regression(
    method: &Method,
    inputs: DMatrixView<f64>,
    targets: DMatrixView<f64>,
    training: usize,
    seed: u64,
) -> Result<f64> {
    let model = method.regressor(inputs.columns(0, training), targets.columns(0, training), seed)?;
    let outputs = model.predict(inputs)?;
    Ok(nrmse(
        outputs.columns_range(training..),
        targets.columns_range(training..),
        Normalisation::StandardDeviation,
    )?)
}

/// A forecast from each history, cut short where it diverges.
fn until_divergence<'a>(
    model: &Forecaster,
    histories: impl Iterator<Item = DMatrixView<'a, f64>>,
    horizon: usize,
) -> Result<Vec<DMatrix<f64>>> {
    model.forecast_many(histories, horizon)?.into_iter().map(valid_part).collect()
}

fn valid_part(run: echoform::Result<DMatrix<f64>>) -> Result<DMatrix<f64>> {
    match run {
        Err(echoform::Error::Diverged { valid, .. }) => Ok(valid),
        other => Ok(other?),
    }
}
