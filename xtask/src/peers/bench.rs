//! One comparison: our call and each peer's, timed by the same rule.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::python::Worker;
use crate::experiment::Run;
use crate::timing::{MIN_RUNS, PATIENCE, SLOW, best_seconds, on_threads};

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Row {
    pub job: String,
    pub nodes: usize,
    pub case: String,
    pub seconds: f64,
    /// The fastest of `peers`.
    pub peer: String,
    pub peer_seconds: f64,
    pub speedup: f64,
    pub peers: BTreeMap<String, f64>,
}

/// One size of a job.
#[derive(Debug)]
pub struct Case {
    /// The reservoir's size.
    pub nodes: usize,
    /// The other sizes, in a few words.
    pub label: String,
}

/// Collects the rows of a run.
pub struct Bench {
    /// The source of all random draws.
    pub seed: u64,
    /// Whether to time only the small cases.
    pub quick: bool,
    pub(super) job: &'static str,
    pub(super) rows: Vec<Row>,
    pub(super) worker: Worker,
}

impl Bench {
    pub(super) fn start(run: &Run) -> Result<Self> {
        Ok(Self { seed: run.seed, quick: run.quick, job: "", rows: Vec::new(), worker: Worker::start()? })
    }

    /// Times `ours` beside the peers that the Python function `(module, function)` prepares from `arguments`.
    pub fn compare<R>(
        &mut self,
        case: Case,
        (module, function): (&str, &str),
        arguments: Value,
        ours: impl FnMut() -> Result<R>,
    ) -> Result<()> {
        let peers = self.time_in_python((module, function), arguments)?;
        self.record(case, best_seconds(ours)?, peers)
    }

    /// The seconds of each call that the Python function `(module, function)` prepares from `arguments`.
    pub(super) fn time_in_python(
        &mut self,
        (module, function): (&str, &str),
        arguments: Value,
    ) -> Result<BTreeMap<String, f64>> {
        let repeat = json!({ "patience": PATIENCE, "min_runs": MIN_RUNS, "slow": SLOW });
        self.worker
            .ask(&json!({ "module": module, "function": function, "arguments": arguments, "repeat": repeat }))
    }

    /// Times `ours` on two threads beside itself on one.
    pub fn compare_threads<R>(&mut self, case: Case, ours: impl Fn() -> Result<R> + Sync) -> Result<()> {
        let on = |threads| on_threads(threads, || best_seconds(&ours));
        let peers = BTreeMap::from([("one thread".to_owned(), on(1)?)]);
        self.record(case, on(2)?, peers)
    }

    pub(super) fn record(&mut self, case: Case, seconds: f64, peers: BTreeMap<String, f64>) -> Result<()> {
        let (peer, &peer_seconds) = peers.iter().min_by(|a, b| a.1.total_cmp(b.1)).context("no peer ran")?;
        let (Case { nodes, label }, speedup) = (case, peer_seconds / seconds);
        let (job, peer) = (self.job.to_owned(), peer.clone());
        self.rows.push(Row { job, nodes, case: label, seconds, peer, peer_seconds, speedup, peers });
        Ok(())
    }
}
