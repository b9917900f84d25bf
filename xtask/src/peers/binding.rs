//! The echo state jobs again, with echoform called from Python as its peers are.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::bench::{Bench, Case};
use super::esn::{cases, running_cases};
use crate::timing::best_seconds;
use crate::waves::Waves;

/// What a step from Python may take beyond one from Rust, in seconds.
const STEP_BUDGET: f64 = 0.5e-6;

/// Our seconds and the others', from this `function` in `binding.py`.
fn time(bench: &mut Bench, function: &str, arguments: Value) -> Result<(f64, BTreeMap<String, f64>)> {
    bench.worker.install_package()?;
    let mut others = bench.time_in_python(("binding", function), arguments)?;
    Ok((others.remove("echoform").context("echoform was not timed")?, others))
}

fn compare(bench: &mut Bench, job: &str, cases: Vec<Waves>) -> Result<()> {
    cases.into_iter().try_for_each(|waves| {
        let arguments = json!({ "job": job, "case": waves, "scattered": waves.scattered });
        let (ours, peers) = time(bench, "beside_peers", arguments)?;
        bench.record(Case { nodes: waves.nodes, label: waves.label() }, ours, peers)
    })
}

pub(super) fn run(bench: &mut Bench) -> Result<()> {
    compare(bench, "run", running_cases(bench, &[20, 100_000]))
}

pub(super) fn step(bench: &mut Bench) -> Result<()> {
    compare(bench, "step", running_cases(bench, &[]))
}

pub(super) fn forecast(bench: &mut Bench) -> Result<()> {
    compare(bench, "forecast", running_cases(bench, &[20]))
}

pub(super) fn fit(bench: &mut Bench) -> Result<()> {
    compare(bench, "fit", cases(bench, 10_000, &[500, 100_000]))
}

/// What Python adds to a step, and what the import adds to NumPy's.
pub(super) fn overhead(bench: &mut Bench) -> Result<()> {
    let waves = Waves::new(7, 3, 2000, bench.seed);
    let (model, inputs) = (waves.trained()?, waves.inputs());
    let mut state = model.state();
    let in_rust = best_seconds(|| {
        let mut inputs = inputs.as_slice().chunks_exact(waves.channels);
        inputs.try_fold(0.0, |sum, input| Ok(sum + model.step(&mut state, input)?[0]))
    })?;
    let (in_python, _) = time(bench, "alone", json!({ "job": "step", "case": waves, "scattered": false }))?;
    let case = Case { nodes: waves.nodes, label: "one step, beyond Rust's".into() };
    bench.record(
        case,
        (in_python - in_rust) / waves.steps as f64,
        [("its budget".into(), STEP_BUDGET)].into(),
    )?;

    let (ours, mut peers) = time(bench, "imports", json!({}))?;
    let numpy = peers.remove("NumPy").context("NumPy was not timed")?;
    peers.values_mut().for_each(|seconds| *seconds -= numpy);
    bench.record(Case { nodes: waves.nodes, label: "the import, beyond NumPy's".into() }, ours - numpy, peers)
}
