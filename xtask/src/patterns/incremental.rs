//! `reproduce-incremental`: a memory is filled one pattern at a time.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use echoform::reservoir::random::sub_seed;
use echoform_plot::{BLACK, Corner, Figure, Panel, Series};
use echoform_tasks::patterns::{Filling, Pattern, Settings, incremental_patterns};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::trials::{SETTINGS, Trial, measure_trials, with_quartiles};
use crate::experiment::{Experiment, Reservoirs, Run};
use crate::read;
use crate::statistics::{mean, median};

const ROWS: &str = "incremental.jsonl";
/// The mean error is over this many of the first patterns.
const SCORED: usize = 15;
/// After the scoring, this many random patterns of period 7 overfill the memory.
const SURPLUS: u64 = 4;

/// The flags of `reproduce-incremental`.
#[derive(Debug, clap::Args)]
pub struct Incremental {
    #[command(flatten)]
    reservoirs: Reservoirs<20, 3>,
    /// A JSON list with one period of each pattern [default: sixteen with Jaeger's periods]
    #[arg(long, value_name = "FILE")]
    patterns: Option<PathBuf>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Row {
    settings: Settings,
    reservoir: u32,
    /// After each pattern.
    quota: Vec<f64>,
    /// The most that a repeated pattern took.
    repeat_quota: f64,
    /// Once all have been offered; `None` for a refusal.
    nrmse: Vec<Option<f64>>,
    surplus_refused: usize,
    /// The scored patterns after the surplus.
    overfilled_nrmse: Vec<Option<f64>>,
}

/// A refused pattern counts as 1, the error of a constant output.
fn score(errors: &[Option<f64>]) -> f64 {
    mean(errors.iter().take(SCORED).map(|error| error.unwrap_or(1.0)))
}

impl Incremental {
    fn patterns(&self) -> Result<Vec<Pattern>> {
        let Some(path) = &self.patterns else { return Ok(incremental_patterns()) };
        read::parsed(path, |bytes| {
            let lists: Vec<Vec<f64>> = serde_json::from_str(&encoding_rs::UTF_8.decode(bytes).0)
                .context("it must be a JSON list of lists of numbers, such as [[0.9, -0.9, 0.2], [1, 0]]")?;
            ensure!(!lists.is_empty(), "the list is empty");
            let pattern =
                |(values, number)| Pattern::repeating(values).with_context(|| format!("pattern {number}"));
            lists.into_iter().zip(1_usize..).map(pattern).collect()
        })
    }
}

fn fill(Trial { settings, reservoir, seed }: Trial, patterns: &[Pattern]) -> Result<Row> {
    let (mut filling, mut quota, mut repeat_quota) = (Filling::new(settings, seed)?, Vec::new(), 0.0_f64);
    for (at, pattern) in patterns.iter().enumerate() {
        if let Some(added) = filling.offer(pattern)?.filter(|_| patterns[..at].contains(pattern)) {
            repeat_quota = repeat_quota.max(added.quota_taken);
        }
        quota.push(filling.memory().quota()?);
    }
    let (nrmse, mut surplus_refused) = (filling.recall()?, 0);
    for at in 0..SURPLUS {
        surplus_refused +=
            usize::from(filling.offer(&Pattern::random(7, sub_seed(seed, "surplus", at))?)?.is_none());
    }
    let overfilled_nrmse = filling.recall()?[..patterns.len()].to_vec();
    Ok(Row { settings, reservoir, quota, repeat_quota, nrmse, surplus_refused, overfilled_nrmse })
}

impl Experiment for Incremental {
    const NAME: &str = "incremental";

    fn measure(&self, run: &Run) -> Result<()> {
        let patterns = self.patterns()?;
        measure_trials(run, ROWS, self.reservoirs.count(run), |trial| Ok(vec![fill(trial, &patterns)?]))
    }

    fn report(&self, run: &Run) -> Result<()> {
        let rows: Vec<Row> = run.read_rows(ROWS)?;
        let count = rows.first().context("there are no rows")?.quota.len();
        println!(
            "| Method | Mean NRMSE | Worst reservoir | Refused | Quota of a repeat | Surplus refused | Mean NRMSE after it |"
        );
        println!("|---|--:|--:|--:|--:|--:|--:|");
        let [mut summary, published] = SETTINGS.map(|(settings, label)| {
            let group = || rows.iter().filter(move |row| row.settings == settings);
            let scores = || group().map(|row| score(&row.nrmse));
            let (middle, worst, reservoirs) = (median(scores()), scores().fold(0.0, f64::max), group().count());
            let refused = group().flat_map(|row| row.nrmse.iter().take(SCORED)).filter(|error| error.is_none()).count();
            let repeat = group().map(|row| row.repeat_quota).fold(0.0, f64::max);
            let surplus: usize = group().map(|row| row.surplus_refused).sum();
            let overfilled = median(group().map(|row| score(&row.overfilled_nrmse)));
            println!(
                "| {label} | {middle:.4} | {worst:.4} | {refused} of {} | {:.2}% | {surplus} of {} | {overfilled:.4} |",
                reservoirs * SCORED.min(count),
                100.0 * repeat,
                reservoirs * SURPLUS as usize
            );
            json!({
                "mean_nrmse": middle, "worst_mean_nrmse": worst, "refusals": refused, "repeat_quota": repeat,
                "surplus_refused": surplus, "overfilled_mean_nrmse": overfilled, "reservoirs": reservoirs,
            })
        });
        println!("| Jaeger's one reservoir and own patterns | 0.078 | | | | | |\n");
        summary["published_method"] = published;
        run.write_figure("incremental.svg", &figure(&rows, count))?;
        run.write_summary(&summary)
    }
}

fn figure(rows: &[Row], count: usize) -> Figure {
    let panel = |panel: Panel, value: &dyn Fn(&Row, usize) -> Option<f64>| {
        panel.with_all(SETTINGS.into_iter().enumerate().flat_map(|(colour, (settings, label))| {
            let group = || rows.iter().filter(move |row| row.settings == settings);
            let values = (0..count)
                .map(|at| (at as f64 + 1.0, Vec::from_iter(group().filter_map(|row| value(row, at)))));
            with_quartiles(label, colour, &Vec::from_iter(values))
        }))
    };
    let errors =
        |title| Panel::new(title, "pattern", "NRMSE").log_y().y_range(1e-8, 3.0).legend(Corner::LowerLeft);
    let full = Series::dashed([(1.0, 1.0), (count as f64, 1.0)]).colour(BLACK);
    let quota =
        Panel::new("Quota", "patterns offered", "share of state space").with(full).legend(Corner::LowerRight);
    Figure::row([
        panel(quota, &|row, at| row.quota.get(at).copied()),
        panel(errors("Recall once all are offered"), &|row, at| *row.nrmse.get(at)?),
        panel(errors("After four more are offered"), &|row, at| *row.overfilled_nrmse.get(at)?),
    ])
}
