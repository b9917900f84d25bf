//! Fits from chunks, and the merging of shards.

use echoform::EsnSpec;
use echoform::esn::{ForecasterTrainer, RegressorTrainer, Scaling, Shard};
use pyo3::prelude::*;
use serde::{Deserialize, Serialize};

use crate::array::Array;
use crate::error::{Failure, Result};
use crate::jobs;
use crate::model::Model;
use crate::recipe::Recipe;
use crate::wire::{pack, unpack};

/// All that the trainers of one fit must share.
#[derive(Serialize, Deserialize)]
struct Plan {
    recipe: EsnSpec,
    /// A forecaster has none.
    inputs: Option<Scaling>,
    targets: Scaling,
}

#[derive(Clone)]
enum Fit {
    Regressor(RegressorTrainer),
    Forecaster(ForecasterTrainer),
}

macro_rules! either {
    ($fit:expr, $trainer:ident => $call:expr) => {
        match $fit {
            Fit::Regressor($trainer) => $call,
            Fit::Forecaster($trainer) => $call,
        }
    };
}

/// A fit in progress. It is `None` once a call on it has been interrupted.
#[pyclass(module = "echoform._native")]
pub struct Trainer {
    fit: Option<Fit>,
    threads: usize,
}

impl Trainer {
    /// Lends the fit to a job. A copy would cost more than a small chunk does.
    fn with<R: Send + 'static>(
        &mut self,
        py: Python,
        job: impl FnOnce(&mut Fit) -> Result<R> + Send + 'static,
    ) -> Result<R> {
        let lost =
            || Failure::Value("this trainer was interrupted, and cannot go on; start a new one".into());
        let mut fit = self.fit.take().ok_or_else(lost)?;
        let (outcome, fit) = jobs::run(py, self.threads, move |_| Ok((job(&mut fit), fit)))?;
        self.fit = Some(fit);
        outcome
    }
}

#[pymethods]
impl Trainer {
    /// The plan of a fit that is scaled for these samples.
    #[staticmethod]
    fn plan(recipe: Recipe, inputs: Option<Array>, targets: Array) -> Result<Vec<u8>> {
        let inputs = inputs.map(|inputs| recipe.scaling(&inputs)).transpose()?;
        let targets = recipe.scaling(&targets)?;
        pack(&Plan { recipe: recipe.0.gaps(true), inputs, targets })
    }

    #[new]
    fn new(py: Python, plan: &[u8], threads: usize) -> Result<Self> {
        let Plan { recipe, inputs, targets } = unpack("plan", plan)?;
        let fit = jobs::run(py, threads, move |_| {
            Ok(match inputs {
                Some(inputs) => Fit::Regressor(recipe.regressor_trainer(&inputs, &targets)?),
                None => Fit::Forecaster(recipe.forecaster_trainer(&targets)?),
            })
        })?;
        Ok(Self { fit: Some(fit), threads })
    }

    fn push(&mut self, py: Python, inputs: Option<Array>, targets: Array) -> Result<()> {
        self.with(py, move |fit| match (fit, inputs) {
            (Fit::Regressor(trainer), Some(inputs)) => Ok(trainer.push(inputs.view(), targets.view())?),
            (Fit::Forecaster(trainer), None) => Ok(trainer.push(targets.view())?),
            _ => Err(Failure::Value("a regressor takes X and y, and a forecaster only its series".into())),
        })
    }

    fn end_series(&mut self, py: Python) -> Result<()> {
        self.with(py, |fit| Ok(either!(fit, trainer => trainer.end_series())?))
    }

    fn shard(&mut self, py: Python) -> Result<Vec<u8>> {
        self.with(py, |fit| pack(&either!(fit, trainer => trainer.clone().into_shard())?))
    }

    fn merge(&mut self, py: Python, shard: Vec<u8>) -> Result<()> {
        self.with(py, move |fit| {
            let shard: Shard = unpack("shard", &shard)?;
            Ok(either!(fit, trainer => trainer.merge(&shard))?)
        })
    }

    fn finish(&mut self, py: Python) -> Result<Model> {
        self.with(py, |fit| Ok(either!(fit, trainer => Model::of(trainer.clone().finish()?))))
    }
}
