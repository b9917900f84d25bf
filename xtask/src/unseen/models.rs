//! Runs every model on one case.

use anyhow::Result;
use cpu_time::ThreadTime;
use echoform_tasks::benchmarks::{Method, Observations, Problem};
use nalgebra::DMatrix;
use serde::Deserialize;
use serde_json::{Value, json};

use super::cases::Case;
use super::python::Python;
use super::rows::{Example, Fit, Model, Row};

pub const NODES: usize = 300;
/// The peer's CPU time, in multiples of our fit's.
const PEER_ALLOWANCE: f64 = 10.0;

type Predictions = Vec<DMatrix<f64>>;

pub fn compare(case: &Case, method: &Method, peer: Option<&Python>) -> Result<Vec<Row>> {
    let problem = (case.problem)()?;
    let (fit, predictions) = ours(&problem, method, case.seed)?;
    let seconds = PEER_ALLOWANCE * fit.seconds;
    let mut answers = vec![
        (Model::Echoform, Some(fit), predictions),
        (Model::Naive, None, problem.naive()),
        (Model::Linear, None, problem.linear()?),
    ];
    if let Some(python) = peer {
        let (fit, predictions) = reservoirpy(python, &problem, seconds, case.seed)?;
        answers.push((Model::Reservoirpy, Some(fit), predictions));
    }
    let row = |part: usize, model, score| Row {
        suite: case.suite,
        group: case.group.clone(),
        system: case.parts[part].0.clone(),
        seed: case.seed,
        model,
        score,
        stable: true,
        fit: None,
        example: None,
    };
    let mut rows = Vec::new();
    for (model, fit, predictions) in answers {
        for (part, score) in problem.judge(&predictions)?.into_iter().enumerate() {
            let example = (model == Model::Echoform)
                .then(|| Example::new(case.suite, &predictions[part], &problem.tests()[part].truth));
            let value = score.value.is_finite().then_some(score.value);
            rows.push(Row { stable: score.stable, fit: fit.clone(), example, ..row(part, model, value) });
        }
    }
    let published = case.parts.iter().enumerate().filter(|(_, part)| part.1.is_some());
    rows.extend(published.map(|(index, part)| row(index, Model::Published, part.1)));
    Ok(rows)
}

/// A refusal is a result: the model predicts nothing.
fn ours(problem: &Problem, method: &Method, seed: u64) -> Result<(Fit, Predictions)> {
    let start = ThreadTime::try_now()?;
    let fitted = problem.fit(method, seed);
    let seconds = start.try_elapsed()?.as_secs_f64();
    let recipe = serde_json::to_value(fitted.as_ref().ok().map(|(spec, _)| spec))?;
    let (predictions, refusal) = match fitted.and_then(|(_, predict)| predict()) {
        Ok(predictions) => (predictions, None),
        Err(error) => {
            let nothing = problem.tests().iter().map(|test| DMatrix::zeros(test.truth.nrows(), 0));
            (nothing.collect(), Some(error.to_string()))
        }
    };
    Ok((Fit { seconds, recipe, refusal }, predictions))
}

fn reservoirpy(python: &Python, problem: &Problem, seconds: f64, seed: u64) -> Result<(Fit, Predictions)> {
    #[derive(Deserialize)]
    struct Reply {
        fit: Fit,
        predictions: Vec<Vec<f64>>,
    }
    let steps = |series: &DMatrix<f64>| json!({ "shape": [series.ncols(), series.nrows()], "values": series.as_slice() });
    let pair = |given: &Observations| json!([steps(&given.inputs), steps(&given.outputs)]);
    let tests: Vec<Value> = problem.tests().iter().map(|test| pair(&test.given)).collect();
    let request = json!({
        "training": pair(&problem.training), "tests": tests, "nodes": NODES, "seconds": seconds, "seed": seed,
    });
    let Reply { fit, predictions } = python.ask("peer.py", &request)?;
    let channels = problem.training.outputs.nrows();
    let matrix = |values: Vec<f64>| DMatrix::from_iterator(channels, values.len() / channels, values);
    Ok((fit, predictions.into_iter().map(matrix).collect()))
}
