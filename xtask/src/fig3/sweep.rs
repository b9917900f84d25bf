//! Walks the columns, tuning the reservoirs of each cell in parallel.

use anyhow::Result;
use echoform::Real;
use echoform::reservoir::random::sub_seed;
use echoform::stream::Hyperparameters;
use echoform_tasks::Parity;
use echoform_tasks::parity::Protocol;
use rayon::prelude::*;

use super::panel::{Column, Panel, Readout};
use super::rows::{Checkpoint, Row, Settings};
use crate::experiment::Run;
use crate::progress::Progress;

/// Runs the cells that the checkpoint lacks, and returns all its rows.
pub(super) fn run(run: &Run, columns: &[Column], reservoirs: usize) -> Result<Vec<Row>> {
    let mut checkpoint = Checkpoint::open(&run.path(""), &Settings::new(run.seed, reservoirs)?)?;
    if !checkpoint.rows.is_empty() {
        eprintln!("Resuming after {} rows", checkpoint.rows.len());
    }
    let progress = Progress::new("Figure 3", 0);
    for (position, &column) in columns.iter().enumerate() {
        for nodes in column.sizes() {
            let in_cell = |row: &&Row| (row.column, row.nodes) == (column, nodes);
            // Rows are stored in order, so those that survived a kill are the first of their cell.
            let done = checkpoint.rows.iter().filter(in_cell).count();
            if done < reservoirs {
                let later: usize = columns[position + 1..].iter().map(|&column| likely_cost(column, 0)).sum();
                let label =
                    format!("({}) {}, n = {}, N = {nodes}", column.panel, column.readout, column.order);
                progress.revise(label, reservoirs * (likely_cost(column, nodes) + later));
                let tuned = (done..reservoirs).into_par_iter().with_max_len(1).map(|reservoir| {
                    tune(column, nodes, reservoir, run.seed).inspect(|_| progress.advance(column.cost(nodes)))
                });
                checkpoint.append(tuned.collect::<Result<_>>()?)?;
            }
            if checkpoint.rows.iter().filter(in_cell).all(|row| row.error_rate == 0.0) {
                break;
            }
        }
    }
    Ok(checkpoint.rows)
}

/// Tunes and tests reservoir number `reservoir` of one cell.
fn tune(column: Column, nodes: usize, reservoir: usize, seed: u64) -> Result<Row> {
    // Within 53 bits, so that tools which read JSON numbers as doubles keep it whole.
    let seed = sub_seed(seed, &format!("{} {} {nodes}", column.panel, column.order), reservoir as u64) >> 11;
    let task = Parity::new(column.order)?;
    let (error_rate, evaluations, hyperparameters) = match (column.panel, column.readout) {
        (Panel::A, _) => solve(task.serial().nodes(nodes).seed(seed)),
        (_, Readout::Ridge) => solve(task.symmetric().nodes(nodes).seed(seed)),
        (_, Readout::Margin) => solve(task.symmetric_margin().nodes(nodes).seed(seed)),
    }?;
    Ok(Row { column, nodes, reservoir, seed, error_rate, evaluations, hyperparameters })
}

fn solve<T: Real>(protocol: Protocol<T>) -> Result<(f64, usize, Hyperparameters)> {
    let found = protocol.search()?;
    Ok((protocol.error_rate(&found.model)?, found.evaluations, found.hyperparameters))
}

/// The cost per reservoir of the cells from `first` nodes on.
fn likely_cost(column: Column, first: usize) -> usize {
    let sizes = first..=column.likely_end().max(first);
    column.sizes().filter(|nodes| sizes.contains(nodes)).map(|nodes| column.cost(nodes)).sum()
}
