//! A series to learn and others to continue, in a form that any library's model can answer.

use echoform::{EsnSpec, Forecaster, Regressor};
use nalgebra::DMatrix;

use super::scores::{self, Attractor, Score};
use super::{Method, until_divergence, valid_part};
use crate::error::{Result, require};

/// What is known of a system over some steps.
#[derive(Debug, Clone, PartialEq)]
pub struct Observations {
    /// Its inputs at every step. An autonomous system has no rows.
    pub inputs: DMatrix<f64>,
    /// Its outputs at the first steps. The rest are to be predicted.
    pub outputs: DMatrix<f64>,
}

impl Observations {
    pub(super) fn autonomous(history: DMatrix<f64>, horizon: usize) -> Self {
        Self { inputs: DMatrix::zeros(0, history.ncols() + horizon), outputs: history }
    }

    /// The number of steps to predict.
    pub fn horizon(&self) -> usize {
        self.inputs.ncols().saturating_sub(self.outputs.ncols())
    }
}

/// A series to continue.
#[derive(Debug, Clone, PartialEq)]
pub struct Test {
    /// What the model sees.
    pub given: Observations,
    /// The outputs that follow.
    pub truth: DMatrix<f64>,
}

#[derive(Debug, Clone)]
pub(super) enum Measure {
    /// The last test is the long free run.
    ValidTime {
        attractor: Attractor,
        lyapunov_times_per_step: f64,
    },
    Smape,
    Rmse,
}

/// Training data, tests, and the measure of their predictions.
///
/// A prediction that diverges ends there, so it is shorter than its truth. A model that was refused
/// predicts no steps.
#[derive(Debug, Clone)]
pub struct Problem {
    /// All that a model may learn from.
    pub training: Observations,
    pub(super) tests: Vec<Test>,
    pub(super) measure: Measure,
}

impl Problem {
    /// Gilpin's benchmark (2023): the sMAPE of the last 200 steps, forecast from all before them.
    ///
    /// # Errors
    /// Unless the series has 1,200 steps.
    pub fn gilpin(series: &DMatrix<f64>) -> Result<Self> {
        require(series.ncols() == 1200, "the number of steps", series.ncols() as f64, "1,200")?;
        let (history, truth) = (series.columns(0, 1000).into_owned(), series.columns(1000, 200).into_owned());
        let tests = vec![Test { given: Observations::autonomous(history.clone(), truth.ncols()), truth }];
        Ok(Self { training: Observations::autonomous(history, 0), tests, measure: Measure::Smape })
    }

    /// The series to continue.
    pub fn tests(&self) -> &[Test] {
        &self.tests
    }

    /// Scores one prediction per test. A plant has a score for each test, and other problems have one in all.
    ///
    /// # Errors
    /// If the predictions do not match the tests in number or channels, or are longer or not finite.
    pub fn judge(&self, predictions: &[DMatrix<f64>]) -> Result<Vec<Score>> {
        let count = predictions.len();
        require(count == self.tests.len(), "the number of predictions", count as f64, "one per test")?;
        let pairs: Vec<_> = predictions.iter().zip(self.tests.iter().map(|test| &test.truth)).collect();
        for (prediction, truth) in &pairs {
            let fits = prediction.nrows() == truth.nrows()
                && prediction.ncols() <= truth.ncols()
                && prediction.iter().all(|value| value.is_finite());
            require(fits, "a prediction's size", prediction.len() as f64, "within its truth's, and finite")?;
        }
        match &self.measure {
            Measure::ValidTime { attractor, lyapunov_times_per_step } => {
                let (free_run, truth) = pairs[count - 1];
                let steps = attractor.median_valid_steps(&pairs[..count - 1])?;
                let stable = free_run.ncols() == truth.ncols() && attractor.holds(free_run);
                Ok(vec![Score { value: steps * lyapunov_times_per_step, stable }])
            }
            Measure::Smape => Ok(pairs.into_iter().map(scores::smape).collect()),
            Measure::Rmse => pairs.into_iter().map(scores::rmse).collect(),
        }
    }

    /// The score of a forecaster that was fitted on [`training`](#structfield.training).
    ///
    /// # Errors
    /// If the model does not fit the tests.
    pub fn score(&self, model: &Forecaster) -> Result<Score> {
        Ok(self.judge(&self.forecasts(model)?)?[0])
    }

    /// A forecaster's prediction for each test.
    ///
    /// # Errors
    /// If the model does not fit the tests.
    pub fn forecasts(&self, model: &Forecaster) -> Result<Vec<DMatrix<f64>>> {
        let mut forecasts = Vec::new();
        for batch in self.tests.chunk_by(|a, b| a.truth.ncols() == b.truth.ncols()) {
            let histories = batch.iter().map(|test| test.given.outputs.as_view());
            forecasts.extend(until_divergence(model, histories, batch[0].truth.ncols())?);
        }
        Ok(forecasts)
    }

    /// A regressor's prediction for each test, after it is taught the known outputs.
    ///
    /// # Errors
    /// If the model does not fit the tests.
    pub fn simulations(&self, model: &Regressor) -> Result<Vec<DMatrix<f64>>> {
        let simulate = |Test { given, truth }: &Test| {
            let (mut state, known) = (model.state(), given.outputs.ncols());
            model.teach(&mut state, given.inputs.columns(0, known), &given.outputs)?;
            valid_part(model.run(&mut state, given.inputs.columns(known, truth.ncols())))
        };
        self.tests.iter().map(simulate).collect()
    }

    /// Fits a forecaster, or a regressor if the system has inputs. Returns the recipe that the fit chose, and a
    /// call that gives the model's prediction for each test, so that the fit can be timed alone.
    ///
    /// # Errors
    /// If the fit is refused.
    pub fn fit(&self, method: &Method, seed: u64) -> Result<(EsnSpec, Predict<'_>)> {
        let Observations { inputs, outputs } = &self.training;
        if inputs.nrows() == 0 {
            let model = method.forecaster(outputs.as_view(), seed)?;
            return Ok((model.spec().clone(), Box::new(move || self.forecasts(&model))));
        }
        let model = method.regressor(inputs.as_view(), outputs.as_view(), seed)?;
        Ok((model.spec().clone(), Box::new(move || self.simulations(&model))))
    }
}

type Predict<'a> = Box<dyn Fn() -> Result<Vec<DMatrix<f64>>> + 'a>;
