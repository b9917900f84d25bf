//! Classifiers of whole sequences, and of vectors.

use echoform::Bank;
use echoform::evidence::{SequenceSpec, VectorSpec};
use echoform::file::Model as Kind;
use pyo3::prelude::*;

use crate::array::{Array, Steps, signals};
use crate::error::Result;
use crate::jobs;
use crate::json::Json;
use crate::model::{Model, of_kind};
use crate::recipe::Recipe;

#[pyfunction]
pub fn fit_classifier(
    py: Python,
    recipe: Recipe,
    cases: Vec<Array>,
    labels: Vec<usize>,
    threads: usize,
) -> Result<Model> {
    jobs::run(py, threads, move |_| Ok(Model::of(recipe.0.fit_classifier(signals(&cases), &labels)?)))
}

/// Labels, or an array with a row of targets for each case.
#[derive(FromPyObject)]
pub enum Wanted {
    Targets(Array),
    Labels(Vec<usize>),
}

#[pyfunction]
pub fn fit_bank(
    py: Python,
    keywords: Json,
    cases: Vec<Array>,
    wanted: Wanted,
    threads: usize,
) -> Result<Model> {
    let bank = keywords.over(Bank::default())?;
    jobs::run(py, threads, move |_| {
        Ok(match &wanted {
            Wanted::Labels(labels) => Model::of(bank.fit_classifier(signals(&cases), labels)?),
            Wanted::Targets(targets) => Model::of(bank.fit_regressor(signals(&cases), targets.view())?),
        })
    })
}

#[pyfunction]
pub fn regress_cases(py: Python, model: Model, cases: Vec<Array>, threads: usize) -> Result<Steps> {
    jobs::run(py, threads, move |_| {
        Ok(Steps(of_kind!(model, SequenceRegressor).predict_many(signals(&cases))?))
    })
}

#[pyfunction]
pub fn probabilities(py: Python, model: Model, cases: Vec<Array>, threads: usize) -> Result<Steps> {
    jobs::run(py, threads, move |_| Ok(Steps(of_kind!(model, Classifier).probabilities(signals(&cases))?)))
}

/// Each case's score for each class.
#[pyfunction]
pub fn classify(py: Python, model: Model, cases: Vec<Array>, threads: usize) -> Result<Steps> {
    jobs::run(py, threads, move |_| Ok(Steps(of_kind!(model, Classifier).scores(signals(&cases))?)))
}

/// Sequences, or one array with a row for each vector.
#[derive(FromPyObject)]
pub enum Samples {
    Vectors(Array),
    Sequences(Vec<Array>),
}

#[pyfunction]
pub fn fit_evidence(
    py: Python,
    published: bool,
    keywords: Json,
    seed: u64,
    samples: Samples,
    labels: Vec<usize>,
    threads: usize,
) -> Result<Model> {
    jobs::run(py, threads, move |_| match samples {
        Samples::Vectors(vectors) => {
            let base = if published { VectorSpec::published() } else { VectorSpec::default() };
            Ok(Model::of(keywords.over(base)?.fit(vectors.view(), &labels)?))
        }
        Samples::Sequences(cases) => {
            let base = if published { SequenceSpec::published() } else { SequenceSpec::default() };
            let vectors = keywords.over(base.vectors)?;
            Ok(Model::of(base.vectors(vectors).seed(seed).fit(signals(&cases), &labels)?))
        }
    })
}

/// The decisions, the positive, negative and combined evidence, and the novelty.
#[pyfunction]
pub fn evidence(
    py: Python,
    model: Model,
    samples: Samples,
    threads: usize,
) -> Result<(Vec<usize>, [Steps; 3], Vec<f64>)> {
    jobs::run(py, threads, move |_| {
        let (evidence, rule) = match (&*model.0, samples) {
            (Kind::VectorClassifier(model), Samples::Vectors(vectors)) => {
                (model.evidence(vectors.view())?, model.rule())
            }
            (Kind::SequenceClassifier(model), Samples::Sequences(cases)) => {
                (model.evidence(signals(&cases))?, model.vectors().rule())
            }
            _ => return Err(model.unsuited()),
        };
        let decisions = evidence.decide(rule);
        Ok((
            decisions,
            [evidence.positive, evidence.negative, evidence.combined].map(Steps),
            evidence.novelty,
        ))
    })
}

#[pyfunction]
pub fn add_class(py: Python, model: Model, samples: Samples, threads: usize) -> Result<Model> {
    jobs::run(py, threads, move |_| {
        let mut grown = Kind::clone(&model.0);
        match (&mut grown, samples) {
            (Kind::VectorClassifier(model), Samples::Vectors(vectors)) => model.add_class(vectors.view())?,
            (Kind::SequenceClassifier(model), Samples::Sequences(cases)) => {
                model.add_class(signals(&cases))?
            }
            _ => return Err(model.unsuited()),
        };
        Ok(Model::of(grown))
    })
}
