//! What the conceptor experiments share: each reservoir is tried under both settings, and drawn in one way.

use anyhow::Result;
use echoform::reservoir::random::sub_seed;
use echoform_plot::{Series, palette};
use echoform_tasks::patterns::Settings;
use serde::Serialize;

use crate::experiment::Run;
use crate::progress::in_parallel;
use crate::statistics::{median, quantile};

pub const SETTINGS: [(Settings, &str); 2] =
    [(Settings::Default, "default"), (Settings::Published, "published")];

/// One reservoir under one of the settings.
#[derive(Debug, Clone, Copy)]
pub struct Trial {
    pub settings: Settings,
    pub reservoir: u32,
    pub seed: u64,
}

pub fn seed_of(run: &Run, reservoir: u32) -> u64 {
    sub_seed(run.seed, "reservoir", reservoir.into())
}

pub fn trials(run: &Run, reservoirs: u32) -> impl Iterator<Item = Trial> {
    (0..reservoirs).flat_map(|reservoir| {
        SETTINGS.map(|(settings, _)| Trial { settings, reservoir, seed: seed_of(run, reservoir) })
    })
}

/// Writes the rows of all trials to `file`.
pub fn measure_trials<R: Serialize + Send>(
    run: &Run,
    file: &str,
    reservoirs: u32,
    rows: impl Fn(Trial) -> Result<Vec<R>> + Sync,
) -> Result<()> {
    let rows = in_parallel(file.trim_end_matches(".jsonl"), trials(run, reservoirs), rows)?;
    run.write_rows(file, &Vec::from_iter(rows.into_iter().flatten()))
}

/// `(step, value)` points, counted from 1.
pub fn numbered(values: &[f64]) -> impl Iterator<Item = (f64, f64)> + '_ {
    (1..).map(f64::from).zip(values.iter().copied())
}

/// A line through the median of the values at each position, in a band between their quartiles.
pub fn with_quartiles(name: &str, colour: usize, values: &[(f64, Vec<f64>)]) -> [Series; 2] {
    let band =
        Series::band(values.iter().map(|(x, values)| (*x, quantile(values, 0.25), quantile(values, 0.75))));
    let line = Series::line(values.iter().map(|(x, values)| (*x, median(values)))).label(name);
    [band, line].map(|series| series.colour(palette(colour)))
}
