//! `reproduce-fig2`: the serial reservoir's error against the squared fraction η_r.

use anyhow::{Context, Result};
use echoform::stream::{Hyperparameters, Solution};
use echoform_plot::{BLACK, Corner, Figure, Panel, Series, palette};
use echoform_tasks::Parity;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{box_plot, for_each_reservoir};
use crate::experiment::{Experiment, Run};
use crate::statistics::mean;

const NODES: usize = 100;
const TRACE_BITS: usize = 40;

/// `reproduce-fig2` has no flags of its own.
#[derive(Debug, clap::Args)]
pub struct Fig2 {}

#[derive(Serialize, Deserialize)]
struct Row {
    order: usize,
    squared_fraction: f64,
    seed: u64,
    error_rate: f64,
    hyperparameters: Hyperparameters,
    /// The input, the parity and the decision for the last bits of the test stream, each ±1.
    trace: Vec<[i8; 3]>,
}

fn solve((order, squared_fraction): (usize, f64), seed: u64) -> Result<Row> {
    let protocol = Parity::new(order)?.serial().nodes(NODES).squared_fraction(squared_fraction).seed(seed);
    let (Solution { model, hyperparameters, .. }, test) = (protocol.search()?, protocol.test_stream());
    let (bits, decisions) = (test.symbols(), model.predict(test.symbols())?);
    let sign = |classes: &[usize], back: usize| 2 * classes[classes.len() - back] as i8 - 1;
    let signals = |back| [bits[bits.len() - back] as i8, sign(test.labels(), back), sign(&decisions, back)];
    let (error_rate, trace) = (protocol.error_rate(&model)?, (1..=TRACE_BITS).rev().map(signals).collect());
    Ok(Row { order, squared_fraction, seed, error_rate, hyperparameters, trace })
}

impl Experiment for Fig2 {
    const NAME: &str = "fig2";

    fn measure(&self, run: &Run) -> Result<()> {
        let (orders, steps, reservoirs) = if run.quick { (5..=6, 2, 2) } else { (2..=7, 5, 10) };
        let cases =
            orders.flat_map(|order| (0..=steps).map(move |step| (order, f64::from(step) / f64::from(steps))));
        run.write_rows("rows.jsonl", &for_each_reservoir(run, "Figure 2", cases, reservoirs, solve)?)
    }

    fn report(&self, run: &Run) -> Result<()> {
        let rows: Vec<Row> = run.read_rows("rows.jsonl")?;
        let cells: Vec<&[Row]> =
            rows.chunk_by(|a, b| (a.order, a.squared_fraction) == (b.order, b.squared_fraction)).collect();
        let p6 = |fraction: f64| {
            cells
                .iter()
                .find(|cell| (cell[0].order, cell[0].squared_fraction) == (6, fraction))
                .context("no rows for P6")
        };
        let (linear, squared) = (p6(0.0)?, p6(1.0)?);
        println!("Mean bit error rate over {} reservoirs of {NODES} nodes", linear.len());
        println!(
            "  P6 at η_r = 0: {:.4} (published: 0.4)\n  P6 at η_r = 1: {:.4} (published: 0)",
            mean_rate(linear),
            mean_rate(squared)
        );

        let sweeps = [0, 1].map(|parity| sweep(&cells, parity));
        run.write_figure("fig2.svg", &Figure::row([trace(&linear[0]), trace(&squared[0])]).above(sweeps))?;
        let means = cells.iter().map(|cell| json!({ "order": cell[0].order, "squared_fraction": cell[0].squared_fraction, "mean_ber": mean_rate(cell) }));
        run.write_summary(&json!({ "p6_linear_ber": mean_rate(linear), "p6_squared_ber": mean_rate(squared), "cells": Vec::from_iter(means) }))
    }
}

fn mean_rate(cell: &[Row]) -> f64 {
    mean(cell.iter().map(|row| row.error_rate))
}

fn trace(row: &Row) -> Panel {
    let steps = |signal: usize, level: f64| {
        let values = row.trace.iter().enumerate();
        values.flat_map(move |(at, values)| {
            [at, at + 1].map(|at| (at as f64, level + f64::from(values[signal])))
        })
    };
    Panel::new(
        format!("(a) P6, η_r = {}: error rate {:.3}", row.squared_fraction, row.error_rate),
        "time / T",
        "parity; input + 3",
    )
    .with(Series::line(steps(0, 3.0)).label("input"))
    .with(Series::line(steps(1, 0.0)).colour(BLACK).label("P6"))
    .with(Series::dashed(steps(2, 0.0)).colour(palette(1)).label("output"))
    .y_range(-1.5, 7.0)
}

fn sweep(cells: &[&[Row]], parity: usize) -> Panel {
    let title = ["(b) even orders", "(c) odd orders"][parity];
    let mut panel = Panel::new(title, "squared fraction η_r", "bit error rate").y_range(-0.02, 0.6);
    for cells in
        cells.chunk_by(|a, b| a[0].order == b[0].order).filter(|cells| cells[0][0].order % 2 == parity)
    {
        let order = cells[0][0].order;
        let (colour, x) = (palette(order / 2 - 1), |cell: &[Row]| {
            cell[0].squared_fraction + 0.035 * ((order / 2) as f64 - 2.0)
        });
        let boxes = cells.iter().flat_map(|cell| {
            box_plot(x(cell), 0.014, &Vec::from_iter(cell.iter().map(|row| row.error_rate)), colour)
        });
        let means = Series::dashed(cells.iter().map(|cell| (x(cell), mean_rate(cell))));
        panel = panel.with_all(boxes).with(means.colour(colour).label(format!("P{order}, mean")));
    }
    panel.legend([Corner::UpperRight, Corner::UpperLeft][parity])
}
