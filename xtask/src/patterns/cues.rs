//! `reproduce-cues`: recall from a short cue, against the number of patterns and against noise.

use anyhow::Result;
use echoform_plot::{Corner, Figure, Panel};
use echoform_tasks::patterns::{CueTask, Disturbance, RECALL_LIMIT, Recaller, Settings};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::trials::{Trial, measure_trials, with_quartiles};
use crate::experiment::{Experiment, Reservoirs, Run};
use crate::statistics::{mean, median};

const ROWS: &str = "cues.jsonl";
/// The number of patterns in all but the first sweep.
const USUAL: usize = 10;
const COUNTS: [usize; 6] = [2, 5, USUAL, 20, 30, 50];
const CUE_NOISE: [f64; 5] = [0.02, 0.05, 0.1, 0.2, 0.5];
const NODE_NOISE: [f64; 4] = [0.03, 0.1, 0.3, 0.8];
const CLEAN: Disturbance = Disturbance::Cue(0.0);
const WAYS: [(&str, Settings, Recaller); 3] = [
    ("autoconceptor", Settings::Default, Recaller::Autoconceptor),
    ("published", Settings::Published, Recaller::Autoconceptor),
    ("recognise", Settings::Default, Recaller::Library),
];

/// The flags of `reproduce-cues`.
#[derive(Debug, clap::Args)]
pub struct Cues {
    #[command(flatten)]
    reservoirs: Reservoirs<20, 2>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Row {
    way: String,
    reservoir: u32,
    patterns: usize,
    disturbance: Disturbance,
    nrmse: Vec<f64>,
}

fn recall(Trial { settings, reservoir, seed }: Trial) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for patterns in COUNTS {
        let task = CueTask::new(settings, patterns, seed)?;
        for (way, _, recaller) in WAYS.into_iter().filter(|way| way.1 == settings) {
            let on_nodes =
                NODE_NOISE.map(Disturbance::Nodes).into_iter().filter(|_| recaller != Recaller::Library);
            let noisy = CUE_NOISE.map(Disturbance::Cue).into_iter().chain(on_nodes);
            for disturbance in noisy.filter(|_| patterns == USUAL).chain([CLEAN]) {
                let nrmse = task.errors(recaller, disturbance)?;
                rows.push(Row { way: way.into(), reservoir, patterns, disturbance, nrmse });
            }
        }
    }
    Ok(rows)
}

impl Experiment for Cues {
    const NAME: &str = "cues";

    fn measure(&self, run: &Run) -> Result<()> {
        measure_trials(run, ROWS, self.reservoirs.count(run), recall)
    }

    fn report(&self, run: &Run) -> Result<()> {
        let rows: Vec<Row> = run.read_rows(ROWS)?;
        let errors = |way: &str, patterns, disturbance| {
            let group = rows
                .iter()
                .filter(|row| (&*row.way, row.patterns, row.disturbance) == (way, patterns, disturbance));
            Vec::from_iter(group.flat_map(|row| row.nrmse.iter().copied()))
        };
        println!(
            "| Median NRMSE (failed cues) | Clean cue | Cue noise 0.05 | Cue noise 0.2 | Node noise 0.3 |\n|---|--:|--:|--:|--:|"
        );
        let mut summary = json!({ "median_nrmse": median(errors(WAYS[0].0, USUAL, CLEAN)) });
        for (way, ..) in WAYS {
            let conditions = [CLEAN, Disturbance::Cue(0.05), Disturbance::Cue(0.2), Disturbance::Nodes(0.3)];
            let (mut cells, mut results) = (Vec::new(), Vec::new());
            for noise in conditions {
                let errors = errors(way, USUAL, noise);
                let (failed, middle) =
                    (mean(errors.iter().map(|&error| f64::from(error > RECALL_LIMIT))), median(errors));
                cells.push(if middle.is_nan() {
                    String::new()
                } else {
                    format!("{middle:.5} ({:.0}%)", 100.0 * failed)
                });
                results.push(json!({ "noise": noise, "failed": failed, "median_nrmse": middle }));
            }
            println!("| {way} | {} |", cells.join(" | "));
            summary[way] = json!(results);
        }

        let panel = |title, x_label, sweep: &[(f64, usize, Disturbance)]| {
            let lines = WAYS.into_iter().enumerate().filter_map(|(colour, (way, ..))| {
                let values = Vec::from_iter(
                    sweep.iter().map(|&(x, patterns, noise)| (x, errors(way, patterns, noise))),
                );
                (!values[0].1.is_empty()).then(|| with_quartiles(way, colour, &values))
            });
            let ticks = sweep.iter().map(|&(x, ..)| (x, x.to_string()));
            let panel = Panel::new(title, x_label, "NRMSE").log_x().x_ticks(ticks).log_y().y_range(1e-8, 3.0);
            panel.with_all(lines.flatten()).legend(Corner::LowerRight)
        };
        let clean = COUNTS.map(|count| (count as f64, count, CLEAN));
        let on_cue = CUE_NOISE.map(|size| (size, USUAL, Disturbance::Cue(size)));
        let on_nodes = NODE_NOISE.map(|size| (size, USUAL, Disturbance::Nodes(size)));
        let figure = Figure::row([
            panel("Clean cue", "patterns stored", &clean),
            panel("Noise on the cue", "noise / pattern's deviation", &on_cue),
            panel("Noise on the nodes", "standard deviation", &on_nodes),
        ]);
        run.write_figure("cues.svg", &figure)?;
        run.write_summary(&summary)
    }
}
