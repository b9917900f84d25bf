//! `bench-peers`: echoform and its peers, timed side by side on one thread.

mod bench;
mod command;
mod conceptors;
mod esn;
mod parity;
mod python;
mod tuning;

use anyhow::{Result, ensure};
use echoform_plot::{BLACK, Figure, Panel, Series};

use self::bench::Row;
pub use self::bench::{Bench, Case};
use crate::experiment::{Experiment, Run};
use crate::timing::{duration, on_threads};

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
        let rows: Vec<Row> = run.read_rows("rows.jsonl")?;
        println!(
            "| Job | N | Case | echoform | Fastest peer | Its time | Speedup | Target |\n|---|--:|---|--:|---|--:|--:|--:|"
        );
        for Row { job, nodes, case, seconds, peer, peer_seconds, speedup, target, .. } in &rows {
            let (ours, theirs) = (duration(*seconds), duration(*peer_seconds));
            let miss = if speedup < target { " (missed)" } else { "" };
            println!(
                "| `{job}` | {nodes} | {case} | {ours} | {peer} | {theirs} | {speedup:.1}× | {target}×{miss} |"
            );
        }
        let panels = rows.chunk_by(|a, b| a.job == b.job).map(|rows| {
            let ticks = rows.iter().enumerate().map(|(at, row)| (at as f64, row.nodes.to_string()));
            let column = |value: fn(&Row) -> f64| {
                rows.iter().enumerate().map(move |(at, row)| (at as f64, value(row)))
            };
            let top = rows.iter().map(|row| row.speedup.max(row.target)).fold(1.0, f64::max);
            Panel::new(&rows[0].job, "N", "speedup (dashes: target)")
                .with(Series::points(column(|row| row.speedup)))
                .with(
                    Series::dashed(column(|row| row.target).flat_map(|(x, y)| [(x - 0.5, y), (x + 0.5, y)]))
                        .colour(BLACK),
                )
                .x_ticks(ticks)
                .log_y()
                .y_range(0.5, 2.0 * top)
        });
        run.write_figure("peers.svg", &Figure::grid(4, panels))?;
        run.write_summary(&serde_json::json!({ "rows": rows }))
    }
}
