//! Morphs: the period of a mixture of the two sines, and the square of mixtures of all four patterns.

use anyhow::Result;
use echoform::memory::{Loading, Memory};
use echoform_plot::{BLACK, Corner, Figure, GREY, Panel, Series, palette};
use echoform_tasks::patterns::{Settings, mean_period, standard_patterns};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::trials::{SETTINGS, Trial, with_quartiles};
use crate::experiment::Run;
use crate::statistics::median;

pub const PERIOD_ROWS: &str = "periods.jsonl";
pub const SQUARE_ROWS: &str = "square.jsonl";
const MIXTURES: [f64; 11] = [-2.0, -1.5, -1.0, -0.5, 0.0, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0];
const SQUARE_APERTURE: f64 = 4.0;
const SQUARE_SPACING: f64 = 0.25;
const SQUARE_STEPS: usize = 15;

#[derive(Debug, Serialize, Deserialize)]
pub struct PeriodRow {
    settings: Settings,
    reservoir: u32,
    /// One per mixture; `None` where the run does not oscillate.
    periods: [Option<f64>; MIXTURES.len()],
}

#[derive(Debug, Serialize, Deserialize)]
pub struct SquareRow {
    /// From the first to the second pattern of each kind.
    across: f64,
    /// From the sequences to the sines.
    up: f64,
    outputs: Vec<f64>,
}

pub fn measure_periods(Trial { settings, reservoir, seed }: Trial, memory: &Memory) -> Result<PeriodRow> {
    let mut periods = [None; MIXTURES.len()];
    for (period, share) in periods.iter_mut().zip(MIXTURES) {
        let morph = memory.library().morph(memory.library().names().zip([1.0 - share, share]))?;
        *period = mean_period(memory.generate(&morph, settings.rollout(300, seed))?.outputs.as_slice());
    }
    Ok(PeriodRow { settings, reservoir, periods })
}

pub fn measure_square(seed: u64) -> Result<Vec<SquareRow>> {
    let settings = Settings::Published;
    let memory =
        settings.load_standard_patterns_with(&Loading::published().aperture(SQUARE_APERTURE), seed)?;
    let shares = || (-2..=6).map(|at| f64::from(at) * SQUARE_SPACING);
    let cell = |(across, up): (f64, f64)| {
        let weights = [(1.0 - across) * up, across * up, (1.0 - across) * (1.0 - up), across * (1.0 - up)];
        let morph = memory.library().morph(memory.library().names().zip(weights))?;
        let outputs = memory.generate(&morph, settings.rollout(SQUARE_STEPS, seed))?.outputs;
        Ok(SquareRow { across, up, outputs: outputs.as_slice().to_vec() })
    };
    shares().flat_map(|up| shares().map(move |across| (across, up))).map(cell).collect()
}

pub fn report(run: &Run) -> Result<Value> {
    let rows: Vec<PeriodRow> = run.read_rows(PERIOD_ROWS)?;
    let mut summary = json!({ "mixtures": MIXTURES });
    let mut panel = Panel::new("Two sines: median and quartiles", "weight μ of the slow sine", "period");
    println!("| Median period | μ = −2 | μ = ½ | μ = 3 |\n|---|--:|--:|--:|");
    for (at, (settings, label)) in SETTINGS.into_iter().enumerate() {
        let group = || rows.iter().filter(|row| row.settings == settings);
        let periods: [_; MIXTURES.len()] = std::array::from_fn(|at| {
            (MIXTURES[at], Vec::from_iter(group().filter_map(|row| row.periods[at])))
        });
        let medians = periods.each_ref().map(|(_, periods)| median(periods));
        let cells = [0, 5, 10].map(|at| format!("{:.2}", medians[at]));
        println!("| {label} settings | {} |", cells.join(" | "));
        panel = panel.with_all(with_quartiles(label, at, &periods));
        summary[label] = json!(medians);
    }
    println!("| Jaeger's one reservoir | 7.5 | | 11.9 |\n");
    let loaded = [0.0, 1.0].into_iter().zip(standard_patterns().map(|(_, pattern)| pattern.period()));
    let panel = panel.with(Series::points(loaded).colour(BLACK).label("loaded")).legend(Corner::UpperLeft);
    run.write_figure("morphing.svg", &Figure::row([square(&run.read_rows(SQUARE_ROWS)?), panel]))?;
    Ok(summary)
}

/// Each cell's outputs, drawn small at its place in the square.
fn square(rows: &[SquareRow]) -> Panel {
    let trace = |&SquareRow { across, up, ref outputs }: &SquareRow| {
        let point = |(step, output): (usize, &f64)| {
            let time = step as f64 / (SQUARE_STEPS - 1) as f64 - 0.5;
            (across + 0.85 * SQUARE_SPACING * time, up + 0.35 * SQUARE_SPACING * output.clamp(-1.4, 1.4))
        };
        let colour = match [across, up].map(|share| (share - 0.5).abs()) {
            [0.5, 0.5] => BLACK,
            [across, up] if across.max(up) <= 0.5 => palette(0),
            _ => GREY,
        };
        Series::line(outputs.iter().enumerate().map(point)).colour(colour)
    };
    Panel::new(
        "Loaded (black), interpolated (blue), extrapolated (grey)",
        "first → second pattern",
        "sequences → sines",
    )
    .with_all(rows.iter().map(trace))
    .width(2.2)
}
