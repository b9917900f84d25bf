//! The Bayesian optimizer. A trial crosses as its id and a dict of its values.

use std::path::PathBuf;

use echoform::bayes::{self, Outcome, Space, Trial};
use pyo3::prelude::*;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::error::{Failure, Result};
use crate::jobs;
use crate::json::{Json, read};

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Domain {
    Linear(f64, f64),
    Log(f64, f64),
    Integer(i64, i64),
    Categorical(Vec<String>),
}

/// From a list of names and domains.
pub fn space_of(dimensions: &Value) -> Result<Space> {
    let mut space = Space::new();
    for (name, domain) in read::<Vec<(String, Domain)>>("space", dimensions)? {
        match domain {
            Domain::Linear(low, high) => space.linear(&name, low..=high).map(drop),
            Domain::Log(low, high) => space.log(&name, low..=high).map(drop),
            Domain::Integer(low, high) => space.integer(&name, low..=high).map(drop),
            Domain::Categorical(labels) => space.categorical(&name, labels).map(drop),
        }?;
    }
    Ok(space)
}

pub fn point_of(trial: &Trial) -> Value {
    let plain = |value| match value {
        bayes::Value::Integer(whole) => json!(whole),
        bayes::Value::Choice(label) => json!(label),
        number => json!(number.as_f64()),
    };
    trial.values().map(|(name, value)| (name, plain(value))).collect()
}

fn values_of(point: Json) -> Result<Vec<(String, bayes::Value)>> {
    let typed = |(name, value): (String, Value)| {
        let value = match (value.as_i64(), value.as_f64()) {
            (Some(whole), _) => bayes::Value::Integer(whole),
            (_, Some(number)) => bayes::Value::Real(number),
            _ => bayes::Value::Choice(read(&name, &value)?),
        };
        Ok((name, value))
    };
    point.keywords().map(typed).collect()
}

fn listed(trials: &[Trial]) -> Json {
    Json(trials.iter().map(|trial| json!([trial.id(), point_of(trial)])).collect())
}

/// A search.
#[pyclass(module = "echoform._native")]
pub struct Optimizer(bayes::Optimizer);

#[pymethods]
impl Optimizer {
    #[new]
    fn new(file: &str) -> Result<Self> {
        Ok(Self(bayes::Optimizer::from_json(file)?))
    }

    fn __getnewargs__(&self) -> Result<(String,)> {
        Ok((self.0.to_json()?,))
    }

    #[staticmethod]
    fn blank(space: Json, seed: u64, initial_trials: Option<usize>, target: Option<f64>) -> Result<Self> {
        let optimizer = bayes::Optimizer::new(space_of(&space.0)?).seed(seed);
        let optimizer = initial_trials.into_iter().fold(optimizer, bayes::Optimizer::initial_trials);
        Ok(Self(target.into_iter().fold(optimizer, bayes::Optimizer::target)))
    }

    #[staticmethod]
    fn load(path: PathBuf) -> Result<Self> {
        Ok(Self(bayes::Optimizer::load(path)?))
    }

    fn save(&self, path: PathBuf) -> Result<()> {
        Ok(self.0.save(path)?)
    }

    fn ask(&mut self, py: Python, batch: usize) -> Result<Json> {
        let mut optimizer = self.0.clone();
        let trials;
        (trials, self.0) = jobs::run(py, 1, move |_| Ok((optimizer.ask_batch(batch)?, optimizer)))?;
        Ok(listed(&trials))
    }

    /// The trial's values must be those that were asked for, so that one of another search is refused.
    fn tell(&mut self, id: usize, point: Json, loss: f64) -> Result<()> {
        let trial = self.0.pending().find(|trial| trial.id() == id && point_of(trial) == point.0).cloned();
        Ok(self.0.tell(&trial.ok_or(bayes::Error::NotPending { id })?, loss)?)
    }

    fn enqueue(&mut self, point: Json) -> Result<()> {
        Ok(self.0.enqueue(values_of(point)?)?)
    }

    fn observe(&mut self, point: Json, loss: f64) -> Result<()> {
        Ok(self.0.observe(values_of(point)?, loss)?)
    }

    /// `evaluate` maps a list of trials to their losses. The result says why the search ended.
    fn minimize(&mut self, py: Python, budget: usize, batch: usize, evaluate: Py<PyAny>) -> Result<String> {
        let objective = |trials: &[Trial]| {
            Python::attach(|py| evaluate.call1(py, (listed(trials),))?.extract(py)).map_err(Failure::from)
        };
        let best = py.detach(|| self.0.minimize_batched(budget, batch, objective))?;
        Ok(format!("{:?}", best.stop).to_lowercase())
    }

    /// Each trial with its loss, which is `None` while it is pending and NaN if it failed.
    fn trials(&self) -> Vec<(usize, Json, Option<f64>)> {
        let loss =
            |outcome: Outcome| (outcome != Outcome::Pending).then(|| outcome.loss().unwrap_or(f64::NAN));
        self.0.trials().map(|(trial, outcome)| (trial.id(), Json(point_of(trial)), loss(outcome))).collect()
    }

    fn best(&self) -> Option<(usize, Json, f64)> {
        self.0.best().map(|(trial, loss)| (trial.id(), Json(point_of(trial)), loss))
    }
}
