//! Groups and their discovery. An action crosses as the `(source, negated)` pair of each channel.

use echoform::symmetry::{Action, Discovery, Symmetry};
use pyo3::prelude::*;
use serde_json::json;

use crate::array::{Array, Steps};
use crate::error::Result;
use crate::jobs;
use crate::json::{Json, read};

#[derive(serde::Deserialize)]
#[serde(rename_all = "snake_case")]
enum Declared {
    Flip(usize, Vec<usize>),
    Permutation(Vec<usize>),
    Shift(usize, usize),
    Then(Action, Action),
}

#[pyfunction]
pub fn action(declared: Json) -> Result<Json> {
    Json::of(&match read("action", &declared.0)? {
        Declared::Flip(channels, negated) => Action::flip(channels, negated),
        Declared::Permutation(sources) => Action::permutation(sources),
        Declared::Shift(channels, by) => Action::shift(channels, by),
        Declared::Then(first, next) => first.then(&next),
    }?)
}

/// The order of the group that these pairs of actions generate.
#[pyfunction]
pub fn group(generators: Json) -> Result<usize> {
    Ok(Symmetry::new(read::<Vec<(Action, Action)>>("generators", &generators.0)?)?.order())
}

#[pyfunction]
pub fn transformed(action: Json, series: Array) -> Result<Steps> {
    Ok(Steps(read::<Action>("sources", &action.0)?.apply(series.view())?))
}

/// The verdicts, and the generators of the group that holds.
#[pyfunction]
pub fn discover(
    py: Python,
    inputs: Option<Array>,
    targets: Array,
    candidates: Json,
    seed: u64,
    threads: usize,
) -> Result<Json> {
    let candidates: Option<Vec<(Action, Action)>> = read("candidates", &candidates.0)?;
    jobs::run(py, threads, move |_| {
        let (mut discovery, targets) = (Discovery::default(), targets.view());
        discovery.spec = discovery.spec.seed(seed);
        let verdicts = match (inputs.as_ref().map(Array::view), candidates) {
            (None, None) => discovery.of_series(targets, Discovery::candidates(targets.nrows())?),
            (None, Some(pairs)) => discovery.of_series(targets, pairs.into_iter().map(|pair| pair.0)),
            (Some(inputs), pairs) => {
                let all = || Discovery::candidate_pairs(inputs.nrows(), targets.nrows());
                discovery.of_mapping(inputs, targets, pairs.map_or_else(all, Ok)?)
            }
        }?;
        let listed = verdicts
            .iter()
            .map(|each| json!([each.input, each.output, each.ratio.min(f64::MAX), each.limit, each.holds]));
        Ok(Json(json!([Vec::from_iter(listed), Symmetry::from_verdicts(&verdicts)])))
    })
}
