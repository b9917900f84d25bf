//! What a suite consists of, and which of it is run.

use anyhow::Result;
use echoform_tasks::benchmarks::Problem;

use super::rows::Suite;

/// One fit.
pub struct Case {
    pub suite: Suite,
    /// The table that it belongs to.
    pub group: String,
    pub system: String,
    pub seed: u64,
    /// For each of the problem's scores, the name of its line in the table, and the published score.
    pub parts: Vec<(String, Option<f64>)>,
    /// Problems are made when their turn comes, as all together would take gigabytes.
    pub problem: Box<dyn Fn() -> Result<Problem> + Sync>,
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
        let parts = vec![(system.into(), None)];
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
