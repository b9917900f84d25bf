//! Fitting models of series, and using them on whole series.

use echoform::nalgebra::{DMatrix, DVector};
use echoform::readout::Readout;
use echoform::screen::Outlier;
use echoform::series::SeriesSpec;
use echoform::{Regressor, Result as Outcome};
use echoform_cli::panel::cautions;
use pyo3::prelude::*;
use rayon::prelude::*;
use serde_json::json;

use crate::array::{Array, Steps, signals};
use crate::error::{Failure, Result};
use crate::jobs;
use crate::json::Json;
use crate::model::{Model, of_kind};
use crate::recipe::Recipe;
use crate::tuning::watcher;

/// A regressor, or with no `inputs` a forecaster.
#[pyfunction]
pub fn fit(
    py: Python,
    recipe: Recipe,
    inputs: Option<Vec<Array>>,
    targets: Vec<Array>,
    threads: usize,
) -> Result<Model> {
    jobs::run(py, threads, move |_| {
        Ok(match &inputs {
            Some(inputs) => {
                Model::of(recipe.0.fit_regressor_many(signals(inputs).into_iter().zip(signals(&targets)))?)
            }
            None => Model::of(recipe.0.fit_forecaster_many(signals(&targets))?),
        })
    })
}

/// The recipe's features, scaled for `sample`. A pipeline has no file of its own, so it gets a readout of zeros.
#[pyfunction]
pub fn pipeline(py: Python, recipe: Recipe, sample: Array) -> Result<Model> {
    jobs::run(py, 1, move |_| {
        let esn = recipe.0.build(recipe.scaling(&sample)?)?;
        let readout = Readout::new(&DMatrix::zeros(1, esn.features()), DVector::zeros(1))?;
        Ok(Model::of(Regressor::new(esn, readout)?))
    })
}

#[pyfunction]
pub fn transform_many(py: Python, model: Model, inputs: Vec<Array>, threads: usize) -> Result<Vec<Steps>> {
    jobs::run(py, threads, move |_| {
        let esn = model.parts()?.1;
        let features = Vec::from_par_iter(inputs.par_iter().map(|inputs| esn.transform(inputs.with_gaps())));
        features.into_iter().map(|features| Ok(Steps(features?))).collect()
    })
}

#[pyfunction]
pub fn predict_many(py: Python, model: Model, inputs: Vec<Array>, threads: usize) -> Result<Vec<Steps>> {
    jobs::run(py, threads, move |_| {
        Ok(of_kind!(model, Regressor).predict_many(signals(&inputs))?.into_iter().map(Steps).collect())
    })
}

/// Each forecast, or the exception of one that diverged.
fn each_or_error(py: Python, forecasts: Vec<Outcome<DMatrix<f64>>>) -> Result<Vec<Py<PyAny>>> {
    let convert = |forecast: Outcome<_>| match forecast {
        Ok(future) => Ok(Steps(future).into_pyobject(py).map_err(PyErr::from)?.into_any().unbind()),
        Err(error) => Ok(PyErr::from(Failure::from(error)).into_value(py).into_any()),
    };
    forecasts.into_iter().map(convert).collect()
}

#[pyfunction]
pub fn forecast_many(
    py: Python,
    model: Model,
    histories: Vec<Array>,
    horizon: usize,
    threads: usize,
) -> Result<Vec<Py<PyAny>>> {
    let job = move |_: &_| Ok(of_kind!(model, Forecaster).forecast_many(signals(&histories), horizon)?);
    each_or_error(py, jobs::run(py, threads, job)?)
}

#[pyfunction]
pub fn backtest(
    py: Python,
    model: Model,
    series: Array,
    origins: Vec<usize>,
    horizon: usize,
    threads: usize,
) -> Result<Vec<Py<PyAny>>> {
    let job = move |_: &_| Ok(of_kind!(model, Forecaster).backtest(series.with_gaps(), origins, horizon)?);
    each_or_error(py, jobs::run(py, threads, job)?)
}

#[pyfunction]
pub fn fit_series(
    py: Python,
    keywords: Json,
    series: Array,
    watch: Py<PyAny>,
    threads: usize,
) -> Result<Model> {
    let spec = keywords.over(SeriesSpec::default())?;
    jobs::run(py, threads, move |caller| {
        Ok(Model::of(spec.fit_watching(series.with_gaps(), watcher(caller, watch))?))
    })
}

/// The forecast followed by the ends of its intervals at each level, the values that were set aside, and the cautions.
#[pyfunction]
pub fn outlook(
    py: Python,
    model: Model,
    history: Array,
    horizon: usize,
    levels: Vec<f64>,
    threads: usize,
) -> Result<(Vec<Steps>, Json, Vec<String>)> {
    jobs::run(py, threads, move |_| {
        let model = of_kind!(model, Series);
        let outlook = model.forecast_levels(history.with_gaps(), horizon, &levels)?;
        let names = Vec::from_iter((0..model.channels()).map(|channel| format!("channel {channel}")));
        let cautions = cautions(model, &outlook, &names, history.view());
        let ends = outlook.intervals.into_iter().flat_map(|interval| [interval.lower, interval.upper]);
        Ok((
            [outlook.values].into_iter().chain(ends).map(Steps).collect(),
            listed(&outlook.outliers),
            cautions,
        ))
    })
}

#[pyfunction]
pub fn outliers(py: Python, series: Array) -> Result<Json> {
    jobs::run(py, 0, move |_| Ok(listed(&echoform::screen::outliers(series.with_gaps()))))
}

/// Scores the values of one channel as they come.
#[pyclass(module = "echoform._native")]
pub struct Monitor(echoform::series::Monitor);

#[pymethods]
impl Monitor {
    #[new]
    fn new() -> Self {
        Self(Default::default())
    }

    /// The score, and what was expected.
    fn observe(&mut self, value: f64) -> Result<(f64, f64)> {
        Ok(self.0.observe(value).map(|surprise| (surprise.score, surprise.expected))?)
    }
}

pub fn listed(outliers: &[Outlier]) -> Json {
    Json(
        outliers
            .iter()
            .map(|found| json!([found.step, found.channel, found.value, found.expected]))
            .collect(),
    )
}
