//! Time and memory against the nodes N, the parity order n and the optimizer's trials, up to ten times the usual sizes.

use anyhow::Result;
use echoform::readout::{Ridge, Solver};
use echoform_plot::{Corner, Figure, Panel, Series};
use echoform_tasks::Parity;
use serde::{Deserialize, Serialize};

use super::machine::with_peak_bytes;
use crate::experiment::Run;
use crate::progress::Progress;
use crate::rosenbrock;
use crate::timing::{best_seconds, duration};
use crate::waves::Waves;

const ROWS: &str = "growth.jsonl";
const NODES: &[usize] = &[20, 60, 200, 600, 2000, 6000, 20_000];
const ORDERS: &[usize] = &[10, 30, 100, 300, 1000];

/// A name, the variable, its values, and the seconds for a value and a seed.
type Job = (&'static str, &'static str, &'static [usize], fn(usize, u64) -> Result<f64>);

/// In order of their memory, since the process keeps some of what it has used.
const JOBS: &[Job] = &[
    ("one fit, N = 32", "n", ORDERS, |order, seed| parity(order, seed, 1)),
    ("64 evaluations, N = 32", "n", ORDERS, |order, seed| parity(order, seed, 64)),
    ("optimizer", "trials", &[30, 100, 300, 1000], |trials, seed| {
        best_seconds(|| rosenbrock::search(trials, seed))
    }),
    ("build", "N", NODES, |nodes, seed| {
        best_seconds(|| Ok(Waves::new(nodes, 1, 0, seed).reservoir().build(1)?))
    }),
    ("run, 2000 steps", "N", NODES, |nodes, seed| {
        let waves = Waves::new(nodes, 1, 2000, seed);
        let (reservoir, inputs) = (waves.reservoir().build(1)?, waves.inputs());
        best_seconds(|| Ok(reservoir.advance(&mut reservoir.state(), &inputs)?))
    }),
    ("Cholesky fit, 10000 steps", "N", NODES.split_at(5).0, |nodes, seed| fit(nodes, seed, Solver::Cholesky)),
    ("QR fit, 10000 steps", "N", NODES.split_at(5).0, |nodes, seed| fit(nodes, seed, Solver::Qr)),
];

#[derive(Serialize, Deserialize)]
pub(super) struct Row {
    job: String,
    variable: String,
    size: usize,
    seconds: f64,
    peak_bytes: Option<f64>,
}

fn parity(order: usize, seed: u64, budget: usize) -> Result<f64> {
    let mut protocol = Parity::new(order)?.symmetric().nodes(32).budget(budget).seed(seed);
    protocol.settings.tuning.safe_margin = f64::INFINITY;
    best_seconds(|| Ok(protocol.search()?))
}

fn fit(nodes: usize, seed: u64, solver: Solver) -> Result<f64> {
    let waves = Waves::new(nodes, 1, 10_000, seed);
    let (spec, [inputs, targets]) =
        (waves.spec()?.readout(Ridge::fixed(waves.penalty).solver(solver)), waves.pairs(waves.steps));
    best_seconds(|| Ok(spec.fit_regressor(&inputs, &targets)?))
}

pub(super) fn measure(run: &Run) -> Result<()> {
    let (mut rows, progress) = (Vec::new(), Progress::new("timing", JOBS.len()));
    for &(job, variable, sizes, time) in JOBS {
        for &size in &sizes[..if run.quick { 3 } else { sizes.len() }] {
            let (seconds, peak_bytes) = with_peak_bytes(|| time(size, run.seed));
            rows.push(Row {
                job: job.into(),
                variable: variable.into(),
                size,
                seconds: seconds?,
                peak_bytes,
            });
        }
        progress.advance(1);
    }
    run.write_rows(ROWS, &rows)
}

pub(super) fn report(run: &Run) -> Result<Vec<Row>> {
    let rows: Vec<Row> = run.read_rows(ROWS)?;
    let jobs = || rows.chunk_by(|a, b| a.job == b.job);
    println!("| Job | Sizes | Times | Ratio | Peak memory |\n|---|---|---|--:|---|");
    for job in jobs() {
        let [.., small, _, large] = job else { continue };
        let both = |cell: fn(&Row) -> String| format!("{}, {}", cell(small), cell(large));
        let (sizes, times) = (both(|row| row.size.to_string()), both(|row| duration(row.seconds)));
        let memory =
            both(|row| row.peak_bytes.map_or("unknown".into(), |bytes| format!("{:.0} MB", bytes / 1e6)));
        let ratio = large.seconds / small.seconds;
        println!("| {} | {} = {sizes} | {times} | {ratio:.0} | {memory} |", small.job, small.variable);
    }
    println!();
    let panel = |title, variable: &str, label| {
        let line = |job: &[Row]| {
            Series::line(job.iter().map(|row| (row.size as f64, row.seconds))).label(&job[0].job)
        };
        let lines = jobs().filter(|job| job[0].variable == variable).map(line);
        let seconds = || rows.iter().filter(|row| row.variable == variable).map(|row| row.seconds);
        Panel::new(title, label, "seconds on one thread")
            .with_all(lines)
            .log_x()
            .log_y()
            // The legend needs room above the lines.
            .y_range(seconds().fold(f64::MAX, f64::min) / 2.0, seconds().fold(0.0, f64::max) * 100.0)
            .legend(Corner::UpperLeft)
    };
    let panels =
        [panel("Echo state models", "N", "nodes N"), panel("Parity with both symmetries", "n", "order n")];
    run.write_figure("scaling.svg", &Figure::row(panels))?;
    Ok(rows)
}
