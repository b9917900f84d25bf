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

mod baselines;
mod flows;
mod lorenz;
mod plants;
mod problem;
mod scores;
mod symmetry;

use echoform::bayes::Space;
use echoform::esn::EsnTuning;
use echoform::metrics::{Normalisation, nrmse};
use echoform::{Classifier, EsnSpec, Forecaster, Regressor};
pub use flows::FlowForecast;
pub use lorenz::{Climate, LorenzForecast};
use nalgebra::{DMatrix, DMatrixView};
pub use problem::{Fitted, Problem, Record, Test};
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

    fn tuning<'a>(&self, spec: &EsnSpec, budget: usize) -> EsnTuning<'a> {
        self.space.iter().cloned().fold(spec.tune().budget(budget), EsnTuning::space)
    }

    fn regressor<'a>(
        &self,
        inputs: DMatrixView<'a, f64>,
        targets: DMatrixView<'a, f64>,
        seed: u64,
    ) -> Result<Regressor> {
        let spec = self.spec.clone().seed(seed);
        Ok(match self.budget {
            Some(budget) => self.tuning(&spec, budget).regressor(inputs, targets)?.model,
            None => spec.fit_regressor(inputs, targets)?,
        })
    }

    fn forecaster(&self, series: DMatrixView<f64>, seed: u64) -> Result<Forecaster> {
        let spec = self.spec.clone().seed(seed);
        Ok(match self.budget {
            Some(budget) => self.tuning(&spec, budget).forecaster(series)?.model,
            None => spec.fit_forecaster(series)?,
        })
    }

    fn classifier(&self, sequences: &[DMatrix<f64>], labels: &[usize], seed: u64) -> Result<Classifier> {
        let spec = self.spec.clone().seed(seed);
        Ok(match self.budget {
            Some(budget) => self.tuning(&spec, budget).classifier(sequences, labels)?.model,
            None => spec.fit_classifier(sequences, labels)?,
        })
    }
}

/// The NRMSE of Mackey-Glass 10 steps ahead, on the 2,000 steps after 4,000 of training.
///
/// # Errors
/// If the model cannot be made.
pub fn mackey_glass(method: &Method, seed: u64) -> Result<f64> {
    steps_ahead(method, &MackeyGlass::default().series(TRAINING + TEST + 10, seed)?, 10, TRAINING, seed)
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
    steps_ahead(method, &DMatrix::from_row_slice(1, 10_000, &readings[..10_000]), 1, 4999, seed)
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
    let model = method.classifier(training.0, training.1, seed)?;
    let accuracy = echoform::metrics::accuracy(&model.predict_many(sequences)?, labels)?;
    Ok(((1.0 - accuracy) * labels.len() as f64).round() as usize)
}

fn steps_ahead(
    method: &Method,
    series: &DMatrix<f64>,
    lead: usize,
    training: usize,
    seed: u64,
) -> Result<f64> {
    regression(
        method,
        series.columns_range(..series.ncols() - lead),
        series.columns_range(lead..),
        training,
        seed,
    )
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
    histories: impl Iterator<Item = DMatrixView<'a, f64>> + Clone,
    horizon: usize,
) -> Result<Vec<DMatrix<f64>>> {
    let forecasts = model.forecast_many(histories.clone(), horizon)?.into_iter().zip(histories);
    let cut = forecasts.map(|(forecast, history)| match forecast {
        Err(echoform::Error::Diverged { step, .. }) => model.forecast(history, step),
        other => other,
    });
    Ok(cut.collect::<Result<_, _>>()?)
}
