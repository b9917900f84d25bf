//! What a suite consists of, and which of it is run.

use std::path::Path;

use anyhow::{Context, Result};
use echoform_tasks::benchmarks::Problem;
use serde::de::DeserializeOwned;

use super::rows::Suite;

/// One fit.
pub struct Case {
    pub suite: Suite,
    /// The table that it belongs to.
    pub group: String,
    pub system: String,
    pub seed: u64,
    /// One for each of the problem's scores.
    pub parts: Vec<Part>,
    /// Problems are made when their turn comes, as all together would take gigabytes.
    pub problem: Box<dyn Fn() -> Result<Problem> + Sync>,
}

/// A line of a table.
pub struct Part {
    pub name: String,
    pub published: Option<f64>,
}

impl Case {
    /// A case with one score, and none published.
    pub fn new(
        suite: Suite,
        group: &str,
        system: &str,
        seed: u64,
        problem: impl Fn() -> Result<Problem> + Sync + 'static,
    ) -> Self {
        let parts = vec![Part { name: system.into(), published: None }];
        Self { suite, group: group.into(), system: system.into(), seed, parts, problem: Box::new(problem) }
    }
}

pub struct Selection<'a> {
    /// All, if there are none.
    pub systems: &'a [String],
    pub every: usize,
    /// A suite of many systems takes only the first.
    pub seeds: Vec<u64>,
}

impl Selection<'_> {
    pub fn includes(&self, system: &str) -> bool {
        self.systems.is_empty() || self.systems.iter().any(|name| name == system)
    }
}

pub fn read_csv<R: DeserializeOwned>(path: &Path) -> Result<Vec<R>> {
    let read = || csv::Reader::from_path(path)?.deserialize().collect::<csv::Result<_>>();
    read().with_context(|| format!("cannot read {}", path.display()))
}
