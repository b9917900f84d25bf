//! Searches over a recipe.

use std::ops::ControlFlow;
use std::sync::Arc;

use echoform::esn::EsnTuning;
use echoform::{EsnSpec, Progress, Tuned};
use pyo3::prelude::*;
use serde_json::json;

use crate::array::{Array, signals};
use crate::error::{Failure, Result};
use crate::jobs::{self, Caller};
use crate::json::{Json, read};
use crate::model::Model;
use crate::optimizer::{point_of, space_of};
use crate::recipe::Recipe;

/// Passes a search's progress to Python, and ends the search once the caller has left.
pub fn watcher(caller: &Caller, watch: Py<PyAny>) -> impl FnMut(Progress) -> ControlFlow<()> {
    let watch = Arc::new(watch);
    move |progress| {
        let (watch, arguments) = (watch.clone(), (progress.evaluations, progress.budget, progress.best_loss));
        match caller.ask(move |py| watch.call1(py, arguments)?.is_truthy(py)) {
            Some(false) => ControlFlow::Continue(()),
            _ => ControlFlow::Break(()),
        }
    }
}

/// What a search is on: series with or without inputs, or labelled cases.
#[derive(FromPyObject)]
pub struct Data(Option<Vec<Array>>, Vec<Array>, Option<Vec<usize>>);

fn tuning<'a>(spec: &EsnSpec, settings: Json) -> Result<EsnTuning<'a>> {
    settings.keywords().try_fold(spec.tune(), |tuning, (keyword, value)| {
        Ok(match keyword.as_str() {
            "budget" => tuning.budget(read(&keyword, &value)?),
            "folds" => tuning.folds(read(&keyword, &value)?),
            "horizon" => tuning.horizon(read(&keyword, &value)?),
            "space" => tuning.space(space_of(&value)?),
            "validation" => tuning.validation(read(&keyword, &value)?),
            "window" => tuning.window(read(&keyword, &value)?),
            _ => return Err(Failure::Value(format!("a search has no setting {keyword}"))),
        })
    })
}

fn found<M: Into<echoform::Model>>(tuned: Tuned<M>) -> (Model, Json) {
    let facts =
        json!({ "loss": tuned.loss, "params": point_of(&tuned.trial), "evaluations": tuned.evaluations });
    (Model::of(tuned.model), Json(facts))
}

#[pyfunction]
pub fn tune(
    py: Python,
    recipe: Recipe,
    settings: Json,
    data: Data,
    watch: Py<PyAny>,
    threads: usize,
) -> Result<(Model, Json)> {
    jobs::run(py, threads, move |caller| {
        let tuning = tuning(&recipe.0, settings)?.watch(watcher(caller, watch));
        Ok(match &data {
            Data(_, cases, Some(labels)) => found(tuning.classifier(signals(cases), labels)?),
            Data(Some(inputs), targets, _) => {
                found(tuning.regressor(inputs[0].with_gaps(), targets[0].with_gaps())?)
            }
            Data(None, series, _) => found(tuning.forecaster(series[0].with_gaps())?),
        })
    })
}
