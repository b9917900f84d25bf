//! `accuracy`: the echo state models on the standard benchmarks, at their defaults and tuned.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::ValueEnum;
use echoform::Esn;
use echoform_plot::{BLACK, Figure, Panel, Series};
use echoform_tasks::benchmarks::{self, Method};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::experiment::{Experiment, Reservoirs, Run};
use crate::progress::in_parallel;
use crate::read;
use crate::statistics::{median, quantile};

type Score = Box<dyn Fn(&Method, u64) -> echoform_tasks::Result<f64> + Sync>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[value(rename_all = "snake_case")]
enum Task {
    MackeyGlass,
    Narma,
    SantaFe,
    Vowels,
    Arrowhead,
}

impl Task {
    /// The title, the measure, the nodes, and the score of ReservoirPy 0.4.3 under the same protocol, tuned on a grid.
    fn facts(self) -> (&'static str, &'static str, usize, f64) {
        match self {
            Self::MackeyGlass => ("Mackey-Glass", "NRMSE", 300, 9.2e-5),
            Self::Narma => ("NARMA-10", "NRMSE", 300, 0.131),
            Self::SantaFe => ("Santa Fe laser", "NRMSE", 300, 0.063),
            Self::Vowels => ("Japanese Vowels", "errors", 500, 4.1),
            Self::Arrowhead => ("ArrowHead", "accuracy", 300, 0.70),
        }
    }

    fn prepare(self, data: Option<&Path>) -> Result<Score> {
        let folder = || data.with_context(|| format!("the task {} needs --data", json!(self)));
        match self {
            Self::MackeyGlass => Ok(Box::new(benchmarks::mackey_glass)),
            Self::Narma => Ok(Box::new(benchmarks::narma)),
            Self::SantaFe => {
                let readings = read::csv(&folder()?.join("santafe_laser.csv"))?;
                Ok(Box::new(move |method, seed| benchmarks::santa_fe(method, &readings, seed)))
            }
            Self::Vowels => archive(folder()?, "JapaneseVowels", |errors, _| errors),
            Self::Arrowhead => archive(folder()?, "ArrowHead", |errors, tests| 1.0 - errors / tests),
        }
    }
}

/// `score` turns the numbers of errors and of test sequences into the task's measure.
fn archive(folder: &Path, name: &str, score: fn(f64, f64) -> f64) -> Result<Score> {
    let sets = read::archive(folder, name)?;
    Ok(Box::new(move |method, seed| {
        let [train, test] = sets.each_ref().map(|set| (&set.sequences[..], &set.labels[..]));
        Ok(score(benchmarks::classification_errors(method, train, test, seed)? as f64, test.1.len() as f64))
    }))
}

/// The flags of `accuracy`.
#[derive(Debug, clap::Args)]
pub struct Accuracy {
    /// The folder of the public data sets that crates/tasks/src/benchmarks/protocols.md lists [default: only the generated series]
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// Only these tasks, separated by commas [default: all]
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    task: Vec<Task>,
    #[command(flatten)]
    reservoirs: Reservoirs<10, 1>,
}

#[derive(Serialize, Deserialize)]
struct Row {
    task: Task,
    seed: u64,
    default: f64,
    tuned: f64,
}

impl Experiment for Accuracy {
    const NAME: &str = "accuracy";

    fn measure(&self, run: &Run) -> Result<()> {
        let tasks = Task::value_variants().iter().filter(|task| match self.task[..] {
            [] => self.data.is_some() || matches!(task, Task::MackeyGlass | Task::Narma),
            _ => self.task.contains(task),
        });
        let chosen = tasks.map(|&task| Ok((task, task.prepare(self.data.as_deref())?)));
        let (budget, mut rows) = (if run.quick { 16 } else { 64 }, Vec::new());
        for (task, score) in chosen.collect::<Result<Vec<_>>>()? {
            let (title, _, nodes, _) = task.facts();
            rows.extend(in_parallel(title, run.seeds(self.reservoirs.count(run)), |seed| {
                let default = score(&Method::untuned(Esn::spec(nodes)), seed)?;
                Ok(Row { task, seed, default, tuned: score(&Method::tuned(Esn::spec(nodes), budget), seed)? })
            })?);
            run.write_rows("rows.jsonl", &rows)?;
        }
        Ok(())
    }

    fn report(&self, run: &Run) -> Result<()> {
        let rows: Vec<Row> = run.read_rows("rows.jsonl")?;
        let (mut summary, mut panels) = (BTreeMap::new(), Vec::new());
        println!(
            "| Task | N | Measure | Defaults | Tuned | Tuned, range | ReservoirPy, tuned |\n|---|--:|---|--:|--:|--:|--:|"
        );
        for rows in rows.chunk_by(|a, b| a.task == b.task) {
            let (title, measure, nodes, peer) = rows[0].task.facts();
            let (default, tuned): (Vec<_>, Vec<_>) = rows.iter().map(|row| (row.default, row.tuned)).unzip();
            let medians = [median(&default), median(&tuned)];
            let [low, high] = [0.0, 1.0].map(|level| figure(quantile(&tuned, level)));
            let [untuned, best, theirs] = [medians[0], medians[1], peer].map(figure);
            println!("| {title} | {nodes} | {measure} | {untuned} | {best} | {low} to {high} | {theirs} |");
            summary.insert(rows[0].task, json!({ "default": medians[0], "tuned": medians[1], "peer": peer }));

            let cloud = |at: f64, scores: &[f64]| {
                let spread = |index: usize| at + 0.4 * ((index as f64 + 0.5) / scores.len() as f64 - 0.5);
                Series::points(scores.iter().enumerate().map(|(index, &score)| (spread(index), score)))
            };
            let panel = Panel::new(title, "dashes: ReservoirPy, tuned", measure)
                .with_all([cloud(0.0, &default), cloud(1.0, &tuned)])
                .with(Series::dashed([(-0.5, peer), (1.5, peer)]).colour(BLACK))
                .x_ticks([(0.0, "defaults".into()), (1.0, "tuned".into())]);
            panels.push(if peer < 1e-2 { panel.log_y() } else { panel });
        }
        run.write_figure("accuracy.svg", &Figure::grid(3, panels))?;
        run.write_summary(&summary)
    }
}

fn figure(value: f64) -> String {
    match value {
        0.0 | 1.0.. => format!("{value}"),
        0.01.. => format!("{value:.3}"),
        _ => format!("{value:.1e}"),
    }
}
