//! Error against the length of the training series, beside the paper's two predictions.

use anyhow::Result;
use echoform_plot::{Figure, Panel, Series, palette};
use echoform_tasks::Parity;
use echoform_tasks::parity::Training;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::for_each_reservoir;
use crate::experiment::Run;
use crate::statistics::mean;

const ROWS: &str = "training-length.jsonl";
const SERIAL_NODES: usize = 60;

#[derive(Serialize, Deserialize)]
struct Row {
    serial: bool,
    order: usize,
    /// The bits that make up the labelled words.
    bits: usize,
    seed: u64,
    error_rate: f64,
}

pub(super) fn measure(run: &Run) -> Result<()> {
    let lengths = [4, 8, 16, 32, 64, 128, 256, 512];
    let serial =
        (3..=if run.quick { 3 } else { 5 }).flat_map(|order| lengths.map(|words| (true, order, words)));
    let parallel =
        [7, 14, 20].into_iter().flat_map(|order| (1..=order / 2 + 3).map(move |words| (false, order, words)));
    let (cases, reservoirs) = (serial.chain(parallel), if run.quick { 3 } else { 10 });
    run.write_rows(ROWS, &for_each_reservoir(run, "training length", cases, reservoirs, solve)?)
}

fn solve((serial, order, words): (bool, usize, usize), seed: u64) -> Result<Row> {
    let task = Parity::new(order)?;
    let error_rate = if serial {
        let protocol = task.serial().nodes(SERIAL_NODES).training(Training::Random(words)).seed(seed);
        protocol.error_rate(&protocol.tune()?)?
    } else {
        let protocol = task.symmetric().nodes(order).training(Training::Rising(words)).seed(seed);
        protocol.error_rate(&protocol.tune()?)?
    };
    Ok(Row { serial, order, bits: words + order - 1, seed, error_rate })
}

pub(super) fn report(run: &Run) -> Result<Value> {
    let rows: Vec<Row> = run.read_rows(ROWS)?;
    let (mut series, mut summary) = ([Vec::new(), Vec::new()], Vec::new());
    println!("Training bits from which every reservoir has no error");
    for rows in rows.chunk_by(|a, b| (a.serial, a.order) == (b.serial, b.order)) {
        let Row { serial, order, .. } = rows[0];
        let task = Parity::new(order)?;
        let (scheme, predicted) = match serial {
            true => ("serial", task.coupon_collector_length()),
            false => ("parallel", task.minimal_series::<f64>().symbols().len() as f64),
        };
        let cells = rows.chunk_by(|a, b| a.bits == b.bits);
        let curve = Vec::from_iter(
            cells.map(|rows| (rows[0].bits as f64, mean(rows.iter().map(|row| row.error_rate)))),
        );
        let enough = curve.iter().rev().take_while(|point| point.1 == 0.0).last().map(|point| point.0);
        let found = enough.map_or("none".into(), |bits| bits.to_string());
        println!("  {scheme}, n = {order}: {found} (predicted: {predicted:.0})");
        summary.push(json!({ "scheme": scheme, "order": order, "bits": enough, "predicted": predicted }));

        let series = &mut series[usize::from(!serial)];
        let colour = palette(series.len() / 3);
        let marks = [
            Series::line(curve.clone()).label(format!("P{order}")),
            Series::points(curve),
            Series::dashed([(predicted, 0.0), (predicted, 0.6)]),
        ];
        series.extend(marks.map(|mark| mark.colour(colour)));
    }
    let [serial, parallel] = series;
    let panel = |title: &str| Panel::new(title, "training bits", "mean bit error rate");
    let panels = [
        panel("serial (dashes: coupon collector)").log_x().with_all(serial),
        panel("parallel (dashes: n + s_max)").with_all(parallel).x_range(5.0, 40.0),
    ];
    run.write_figure("training-length.svg", &Figure::row(panels))?;
    Ok(summary.into())
}
