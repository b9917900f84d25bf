//! `unseen`: the defaults on systems that they were not developed on, beside baselines, a peer and published figures.

mod cases;
mod figures;
mod flows;
mod gilpin;
mod models;
mod plants;
pub(crate) mod python;
mod rows;
mod tables;

use std::path::PathBuf;
use std::thread;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use echoform::Esn;
use echoform_tasks::benchmarks::Method;

use self::cases::{Case, Selection};
use self::flows::Setting;
use self::python::Python;
use self::rows::{Group, Row, Suite};
use crate::experiment::{Experiment, Run, workspace};
use crate::progress::in_parallel;
use crate::timing::on_threads;

const ROWS: &str = "rows.jsonl";

#[derive(Debug, Clone, Copy, PartialEq, ValueEnum)]
enum Half {
    /// The flows with even numbers
    Develop,
    /// The flows with odd numbers, which are kept for the final figures
    Final,
}

/// The flags of `unseen`.
#[derive(Debug, clap::Args)]
pub struct Unseen {
    /// Only these suites [default: flows and lorenz; plants with --data; gilpin with --half final]
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    suite: Vec<Suite>,
    /// Only these settings of the flows [default: all]
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    setting: Vec<Setting>,
    /// Which flows
    #[arg(long, default_value = "develop")]
    half: Half,
    /// Only these systems, as the tables name them
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    systems: Vec<String>,
    /// Only every K-th flow, or series of Gilpin's [default: 1, or 32 with --quick]
    #[arg(long, value_name = "K", value_parser = clap::value_parser!(u16).range(1..))]
    every: Option<u16>,
    /// Seeds for each interval of Lorenz-63 and each plant [default: 5, or 1 with --quick]
    #[arg(long, value_parser = clap::value_parser!(u16).range(1..))]
    seeds: Option<u16>,
    /// The budget of `tune`, or 0 for the defaults
    #[arg(long, value_name = "N", default_value_t = 0)]
    budget: usize,
    /// Also run ReservoirPy, tuned by Optuna for ten times the CPU time of our fit
    #[arg(long)]
    peer: bool,
    /// The folder of the plants and the published scores, which crates/tasks/src/benchmarks/protocols.md lists
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// Where trajectories are kept between runs [default: target/unseen-cache]
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
}

impl Unseen {
    fn includes(&self, suite: Suite) -> bool {
        match suite {
            _ if !self.suite.is_empty() => self.suite.contains(&suite),
            Suite::Flows | Suite::Lorenz => true,
            Suite::Gilpin => self.half == Half::Final,
            Suite::Plants => self.data.is_some(),
        }
    }

    fn cases(&self, run: &Run, python: &Python) -> Result<Vec<Case>> {
        let selection = Selection {
            systems: &self.systems,
            every: self.every.unwrap_or(if run.quick { 32 } else { 1 }).into(),
            seeds: run.seeds(self.seeds.unwrap_or(if run.quick { 1 } else { 5 }).into()),
        };
        let cache = self.cache.clone().unwrap_or_else(|| workspace().join("target/unseen-cache"));
        let settings = if self.setting.is_empty() { Setting::value_variants() } else { &self.setting };
        let (data, odd) = (self.data.as_deref(), self.half == Half::Final);

        let mut cases = Vec::new();
        for &suite in Suite::value_variants().iter().filter(|&&suite| self.includes(suite)) {
            cases.extend(match suite {
                Suite::Flows => flows::cases(&selection, odd, settings, &cache, python)?,
                Suite::Lorenz => flows::lorenz_cases(&selection),
                Suite::Gilpin => gilpin::cases(&selection, data, &cache, python)?,
                Suite::Plants => plants::cases(&selection, data)?,
            });
        }
        for name in &self.systems {
            let found = cases.iter().any(|case| &case.system == name);
            ensure!(found, "{name} is not among the systems that --suite, --half and --every leave");
        }
        ensure!(!cases.is_empty(), "--half and --every leave no system");
        Ok(cases)
    }
}

impl Experiment for Unseen {
    const NAME: &str = "unseen";

    fn measure(&self, run: &Run) -> Result<()> {
        let python = Python::default();
        let cases = self.cases(run, &python)?;
        let method = match self.budget {
            0 => Method::untuned(Esn::spec(models::NODES)),
            budget => Method::tuned(Esn::spec(models::NODES), budget),
        };
        let compare = |case: &Case| {
            on_threads(1, || models::compare(case, &method, self.peer.then_some(&python)))
                .with_context(|| format!("cannot measure {} in {}", case.system, case.group))
        };
        // Each fit has one thread, whose CPU time is the fit's. The worker waits in `join`, where it steals no more work.
        let alone = |case| {
            thread::scope(|scope| scope.spawn(move || compare(case)).join().expect("a fit does not panic"))
        };
        run.write_rows(ROWS, &Vec::from_iter(in_parallel("fitting", &cases, alone)?.into_iter().flatten()))
    }

    fn report(&self, run: &Run) -> Result<()> {
        let rows: Vec<Row> = run.read_rows(ROWS)?;
        let groups = Group::all(&rows);
        groups.iter().for_each(tables::print_systems);
        tables::print_summary(&groups);
        run.write_figure("unseen.svg", &figures::scores(&groups))?;
        for group in &groups {
            run.write_figure(&format!("{}.svg", group.name), &figures::predictions(group))?;
        }
        run.write_summary(&tables::summary(&groups))
    }
}
