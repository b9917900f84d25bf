//! Recall of the four standard patterns, and their conceptors' spectra.

use anyhow::{Context, Result};
use echoform::memory::Memory;
use echoform_plot::{BLACK, Corner, Figure, Panel, Series, palette};
use echoform_tasks::patterns::{RECALL_LIMIT, Settings, standard_patterns};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::trials::{SETTINGS, Trial, numbered};
use crate::experiment::Run;
use crate::statistics::median;

pub const ROWS: &str = "recall.jsonl";
/// The mean squared errors of the one reservoir in the report.
const REPORTED_MSE: [f64; 4] = [3.3e-5, 1.4e-5, 0.0040, 0.0019];

#[derive(Debug, Serialize, Deserialize)]
pub struct Row {
    settings: Settings,
    reservoir: u32,
    nrmse: [f64; 4],
    apertures: Vec<f64>,
    /// For the first reservoir only.
    examples: Vec<Example>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Example {
    generated: Vec<f64>,
    aligned_pattern: Vec<f64>,
    singular_values: Vec<f64>,
}

pub fn measure(Trial { settings, reservoir, seed }: Trial, memory: &Memory) -> Result<Row> {
    let mut examples = Vec::new();
    for (name, pattern) in standard_patterns().into_iter().filter(|_| reservoir == 0) {
        let generated = memory.generate(name, settings.rollout(20, seed))?.outputs.as_slice().to_vec();
        let singular_values = memory.library().require(name)?.singular_values().as_slice().to_vec();
        examples.push(Example {
            aligned_pattern: pattern.aligned_to(&generated)?,
            generated,
            singular_values,
        });
    }
    let apertures = memory.library().iter().map(|(_, _, aperture)| aperture).collect();
    Ok(Row { settings, reservoir, nrmse: settings.standard_recall(memory, seed)?, apertures, examples })
}

pub fn report(run: &Run) -> Result<Value> {
    let rows: Vec<Row> = run.read_rows(ROWS)?;
    let groups =
        SETTINGS.map(|(settings, _)| Vec::from_iter(rows.iter().filter(|row| row.settings == settings)));
    let summary = print_errors(rows.iter().map(|row| (row.settings, row.nrmse)));
    let variances = standard_patterns().map(|(_, pattern)| pattern.deviation().powi(2));
    let reported = [0, 1, 2, 3].map(|at| (REPORTED_MSE[at] / variances[at]).sqrt());
    println!("| Jaeger's one reservoir | {} | | |\n", cells(reported));
    run.write_figure("recall.svg", &figure(&groups)?)?;
    Ok(summary)
}

/// Prints and summarises the errors of the four patterns in each reservoir, under both settings.
pub fn print_errors(rows: impl Iterator<Item = (Settings, [f64; 4])> + Clone) -> Value {
    let names = standard_patterns().map(|(name, _)| name).join(" | ");
    println!("| Median NRMSE | {names} | Worst | Failed reservoirs |\n|---|--:|--:|--:|--:|--:|--:|");
    let [mut summary, published] = SETTINGS.map(|(settings, label)| {
        let errors = Vec::from_iter(rows.clone().filter(|row| row.0 == settings).map(|row| row.1));
        let medians = [0, 1, 2, 3].map(|pattern| median(errors.iter().map(|errors| errors[pattern])));
        let failed = errors.iter().filter(|errors| worst(*errors) > RECALL_LIMIT).count();
        let (worst, count) = (worst(errors.as_flattened()), errors.len());
        println!("| {label} settings | {} | {worst:.4} | {failed} of {count} |", cells(medians));
        json!({ "median_nrmse": medians, "worst_nrmse": worst, "failed_reservoirs": failed, "reservoirs": count })
    });
    summary["published_settings"] = published;
    summary
}

pub fn worst(errors: &[f64]) -> f64 {
    errors.iter().copied().fold(0.0, f64::max)
}

fn cells(values: [f64; 4]) -> String {
    values.map(|value| format!("{value:.5}")).join(" | ")
}

fn figure(groups: &[Vec<&Row>; 2]) -> Result<Figure> {
    let example = |group: usize, pattern: usize| {
        groups[group].first().and_then(|row| row.examples.get(pattern)).context("the rows hold no example")
    };
    let (mut signals, mut spectra, mut errors) = (Vec::new(), Vec::new(), Vec::new());
    for (pattern, (name, _)) in standard_patterns().into_iter().enumerate() {
        let named = |series: Series, text: &str| if pattern == 0 { series.label(text) } else { series };
        let shown = example(0, pattern)?;
        signals.push(
            Panel::new(name, "step", "output")
                .with(named(Series::line(numbered(&shown.aligned_pattern)).colour(BLACK), "pattern"))
                .with(named(Series::points(numbered(&shown.generated)).colour(palette(0)), "recall"))
                .y_range(-1.2, 1.9),
        );
        let mut spectrum = Panel::new("Conceptor spectrum", "rank", "singular value");
        let mut error =
            Panel::new("Recall error", "reservoirs, best first", "NRMSE").log_y().y_range(1e-6, 3.0);
        for (at, group) in groups.iter().enumerate() {
            let mut sorted: Vec<f64> = group.iter().map(|row| row.nrmse[pattern]).collect();
            sorted.sort_by(f64::total_cmp);
            let line = |values: &[f64]| named(Series::line(numbered(values)), SETTINGS[at].1);
            spectrum = spectrum.with(line(&example(at, pattern)?.singular_values));
            error = error.with(line(&sorted));
        }
        let limit = [1.0, groups[0].len() as f64].map(|rank| (rank, RECALL_LIMIT));
        errors.push(
            error.with(named(Series::dashed(limit).colour(BLACK), "failure")).legend(Corner::LowerRight),
        );
        spectra.push(spectrum);
    }
    Ok(Figure::row(signals).above(spectra).above(errors))
}
