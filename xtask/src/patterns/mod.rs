//! `reproduce-patterns`: recall, morphing and chaotic attractors under conceptors (Jaeger, 2014).
//! The other experiments of that report each have a command and a module of their own.

mod attractors;
mod cues;
mod features;
mod incremental;
mod morphing;
mod recall;
mod vowels;

use anyhow::Result;
pub use cues::Cues;
use echoform::reservoir::random::sub_seed;
use echoform_plot::{Series, palette};
use echoform_tasks::patterns::Settings;
pub use features::Features;
pub use incremental::Incremental;
use rayon::prelude::*;
use serde::Serialize;
pub use vowels::Vowels;

use crate::experiment::{Experiment, Run};
use crate::progress::Progress;
use crate::statistics::{median, quantile};

const SETTINGS: [Settings; 2] = [Settings::Default, Settings::Published];

/// The flags of `reproduce-patterns`.
#[derive(Debug, clap::Args)]
pub struct Patterns {
    #[command(flatten)]
    reservoirs: Reservoirs<100, 10>,
    /// Reservoirs for the chaotic attractors [default: 10, or 1 with --quick]
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..=10_000))]
    attractor_reservoirs: Option<u32>,
}

impl Experiment for Patterns {
    const NAME: &str = "patterns";

    fn measure(&self, run: &Run) -> Result<()> {
        let rows = for_each_trial(run, "patterns", self.reservoirs.count(run), |trial| {
            let memory = trial.settings.load_standard_patterns(trial.seed)?;
            Ok((recall::measure(trial, &memory)?, morphing::measure_periods(trial, &memory)?))
        })?;
        let (recalls, periods): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
        run.write_rows(recall::ROWS, &recalls)?;
        run.write_rows(morphing::PERIOD_ROWS, &periods)?;
        run.write_rows(morphing::SQUARE_ROWS, &morphing::measure_square(seed_of(run, 0))?)?;
        Reservoirs::<10, 1> { reservoirs: self.attractor_reservoirs }.measure(
            run,
            attractors::ROWS,
            attractors::measure,
        )
    }

    fn report(&self, run: &Run) -> Result<()> {
        let mut summary = recall::report(run)?;
        summary["morph_periods"] = morphing::report(run)?;
        summary["attractors"] = attractors::report(run)?;
        run.write_summary(&summary)
    }
}

/// The flag for the number of reservoirs, with its defaults.
#[derive(Debug, clap::Args)]
struct Reservoirs<const FULL: u32, const QUICK: u32> {
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    #[arg(help = format!("Reservoirs [default: {FULL}, or {QUICK} with --quick]"))]
    reservoirs: Option<u32>,
}

impl<const FULL: u32, const QUICK: u32> Reservoirs<FULL, QUICK> {
    fn count(&self, run: &Run) -> u32 {
        self.reservoirs.unwrap_or(if run.quick { QUICK } else { FULL })
    }

    /// Writes the rows of all trials to `file`.
    fn measure<R: Serialize + Send>(
        &self,
        run: &Run,
        file: &str,
        rows: impl Fn(Trial) -> Result<Vec<R>> + Sync,
    ) -> Result<()> {
        let rows = for_each_trial(run, file.trim_end_matches(".jsonl"), self.count(run), rows)?;
        run.write_rows(file, &Vec::from_iter(rows.into_iter().flatten()))
    }
}

/// One reservoir under one of the settings.
#[derive(Debug, Clone, Copy)]
struct Trial {
    settings: Settings,
    reservoir: u32,
    seed: u64,
}

fn seed_of(run: &Run, reservoir: u32) -> u64 {
    sub_seed(run.seed, "reservoir", reservoir.into())
}

fn for_each_trial<R: Send>(
    run: &Run,
    label: &str,
    reservoirs: u32,
    measure: impl Fn(Trial) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let trials = (0..reservoirs).flat_map(|reservoir| {
        SETTINGS.map(|settings| Trial { settings, reservoir, seed: seed_of(run, reservoir) })
    });
    let trials: Vec<_> = trials.collect();
    let progress = Progress::new(label, trials.len());
    trials.into_par_iter().map(|trial| measure(trial).inspect(|_| progress.advance(1))).collect()
}

fn label(settings: Settings) -> &'static str {
    match settings {
        Settings::Default => "default",
        Settings::Published => "published",
    }
}

/// `(step, value)` points, counted from 1.
fn numbered(values: &[f64]) -> impl Iterator<Item = (f64, f64)> + '_ {
    (1..).map(f64::from).zip(values.iter().copied())
}

/// A line through the median of the values at each position, in a band between their quartiles.
fn with_quartiles(name: &str, colour: usize, values: &[(f64, Vec<f64>)]) -> [Series; 2] {
    let at = |values: &[f64], level| quantile(values.iter().copied(), level);
    [
        Series::band(values.iter().map(|(x, values)| (*x, at(values, 0.25), at(values, 0.75)))),
        Series::line(values.iter().map(|(x, values)| (*x, median(values.iter().copied())))).label(name),
    ]
    .map(|series| series.colour(palette(colour)))
}
