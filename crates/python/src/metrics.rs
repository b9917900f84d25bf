//! Scores.

use echoform::metrics::{self, Normalisation};
use pyo3::prelude::*;
use serde::Deserialize;

use crate::array::Array;
use crate::error::{Failure, Result};
use crate::jobs;
use crate::json::{Json, read};
use crate::recipe::Layer;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum By {
    Std,
    Range,
    Rms,
    Values(Vec<f64>),
}

impl By {
    fn normalisation(&self) -> Normalisation<'_> {
        match self {
            Self::Std => Normalisation::StandardDeviation,
            Self::Range => Normalisation::Range,
            Self::Rms => Normalisation::RootMeanSquare,
            Self::Values(sizes) => Normalisation::By(sizes),
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Metric {
    Rmse,
    Mae,
    RSquared,
    RecallError,
    Nrmse(By),
    Mase(usize),
    ValidTime(By, f64, f64),
}

#[pyfunction]
pub fn score(
    py: Python,
    metric: Json,
    truth: Array,
    predicted: Array,
    training: Option<Array>,
) -> Result<f64> {
    let metric = read("metric", &metric.0)?;
    jobs::run(py, 1, move |_| {
        let (predicted, truth) = (predicted.view(), truth.view());
        Ok(match metric {
            Metric::Rmse => metrics::rmse(predicted, truth),
            Metric::Mae => metrics::mae(predicted, truth),
            Metric::RSquared => metrics::r_squared(predicted, truth),
            Metric::RecallError => echoform::memory::recall_error(truth, predicted),
            Metric::Nrmse(by) => metrics::nrmse(predicted, truth, by.normalisation()),
            Metric::Mase(season) => {
                let training = training.ok_or(Failure::Value("MASE needs the training series".into()))?;
                metrics::mase(predicted, truth, training.view(), season)
            }
            Metric::ValidTime(by, threshold, step) => {
                metrics::valid_time(predicted, truth, by.normalisation(), threshold, step)
            }
        }?)
    })
}

#[pyfunction]
pub fn accuracy(truth: Vec<usize>, predicted: Vec<usize>) -> Result<f64> {
    Ok(metrics::accuracy(&predicted, &truth)?)
}

/// The counts, row by row.
#[pyfunction]
pub fn confusion(truth: Vec<usize>, predicted: Vec<usize>, classes: usize) -> Result<Vec<usize>> {
    Ok(metrics::confusion(&predicted, &truth, classes)?.transpose().data.into())
}

#[pyfunction]
pub fn memory_capacity(
    py: Python,
    reservoir: Layer,
    delays: usize,
    steps: usize,
    seed: u64,
) -> Result<Vec<f64>> {
    jobs::run(py, 0, move |_| Ok(metrics::memory_capacity(&reservoir.reservoir(1)?, delays, steps, seed)?))
}
