//! `bench-peers`: echoform and its peers, timed side by side on one thread.

mod bench;
mod binding;
mod command;
mod conceptors;
mod esn;
mod parity;
mod python;
mod report;
mod tuning;

use std::path::PathBuf;

use anyhow::{Result, ensure};

use self::bench::{Bench, Row};
use crate::experiment::{Experiment, Run};
use crate::timing::on_threads;

/// Times one job at all its sizes.
type Job = fn(&mut Bench) -> Result<()>;

const JOBS: &[(&str, Job)] = &[
    ("and", conceptors::and),
    ("or", conceptors::or),
    ("generate", conceptors::generate),
    ("load_patterns", conceptors::load_patterns),
    ("aperture_sweep", conceptors::aperture_sweep),
    ("build", esn::build),
    ("run", esn::run),
    ("step", esn::step),
    ("forecast", esn::forecast),
    ("batch", esn::batch),
    ("fit_cholesky", esn::fit_cholesky),
    ("fit_default", esn::fit_default),
    ("rls", esn::rls),
    ("threads_models", esn::threads),
    ("command", command::command),
    ("python_run", binding::run),
    ("python_step", binding::step),
    ("python_forecast", binding::forecast),
    ("python_fit", binding::fit),
    ("python_overhead", binding::overhead),
    ("optimizer", tuning::optimizer),
    ("tune", tuning::tune),
    ("parity_f32", parity::kernel::<f32>),
    ("parity_f64", parity::kernel::<f64>),
    ("parity_tune_serial", parity::tune_serial),
    ("parity_tune_parallel", parity::tune_parallel),
    ("threads_sweep", parity::threads),
];

/// The flags of `bench-peers`.
#[derive(Debug, clap::Args)]
pub struct Peers {
    /// Only these jobs, separated by commas [default: all]
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    job: Vec<String>,
    /// With --draw, report on this file of rows, such as docs/figures/peers.jsonl
    #[arg(long, value_name = "FILE", requires = "draw")]
    rows: Option<PathBuf>,
}

impl Experiment for Peers {
    const NAME: &str = "peers";

    fn measure(&self, run: &Run) -> Result<()> {
        let names: Vec<_> = JOBS.iter().map(|job| job.0).collect();
        for job in &self.job {
            ensure!(
                names.contains(&job.as_str()),
                "there is no job {job:?}; the jobs are {}",
                names.join(", ")
            );
        }
        let chosen: Vec<_> = JOBS
            .iter()
            .filter(|job| self.job.is_empty() || self.job.iter().any(|name| name == job.0))
            .collect();
        let mut bench = Bench::start(run)?;
        let progress = crate::progress::Progress::new("timing", chosen.len());
        for (name, job) in chosen {
            bench.job = name;
            on_threads(1, || job(&mut bench))?;
            run.write_rows("rows.jsonl", &bench.rows)?;
            progress.advance(1);
        }
        Ok(())
    }

    fn report(&self, run: &Run) -> Result<()> {
        let path = self.rows.as_ref().map_or(Ok(run.path("rows.jsonl")), std::path::absolute)?;
        let rows: Vec<Row> = run.read_rows(path)?;
        println!("{}\n{}", report::every_case(&rows), report::ranges(&rows));
        run.write_figure("peers.svg", &report::figure(&rows))?;
        run.write_summary(&serde_json::json!({ "rows": rows }))
    }
}
