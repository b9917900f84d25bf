//! `echoform dynamics`.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use echoform::dynamics::{Comparison, Lyapunov, Statistics};
use echoform::file::{Model, NamedModel, Names};
use echoform::{Forecaster, Signal};
use echoform_data::table::Table;
use echoform_plot::{BLACK, Corner, Figure, Panel, Series, palette};
use serde_json::json;

use super::Fitting;
use crate::chart;
use crate::destination::{check_outputs, svg};
use crate::familiar::{check_scale, check_table_step};
use crate::given::Given;
use crate::input::{Format, chosen, load, names_of};
use crate::output::{aligned, list, note, print, print_json, short};
use crate::search::count;

/// The latest rows that are used.
const ROWS: usize = 100_000;
const MAX_COLUMNS: usize = 100;
/// Only the first columns are drawn.
const DRAWN: usize = 8;

/// Measure the Lyapunov exponents of a series, from a model of it, and check that model's long run
#[derive(clap::Args)]
#[command(after_help = "Examples:
  echoform dynamics lorenz.csv --dt 0.02 --plot climate.svg
  echoform dynamics lorenz.csv --model lorenz.json")]
pub struct Dynamics {
    /// A table with one row per step, or - for standard input
    file: PathBuf,
    /// The columns of the system's state [default: the model's, or all columns of numbers but for counters and times]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    columns: Vec<String>,
    /// The time between rows, in the unit that the exponents are to have
    #[arg(long, value_name = "TIME", default_value_t = 1.0)]
    dt: f64,
    /// How many exponents to measure, at most [default: all of up to 16, or else enough for the dimension]
    #[arg(long, value_name = "N", value_parser = count(1000))]
    count: Option<usize>,
    /// The length of the run that gives them [default: 100000, and down to 10000 for large models]
    #[arg(long, value_name = "N")]
    steps: Option<usize>,
    /// Use this forecaster, and fit none
    #[arg(long, value_name = "MODEL")]
    model: Option<PathBuf>,
    /// Draw each column's distribution and power spectrum, in the data and in the long run
    #[arg(long, value_name = "FILE.svg", value_parser = svg)]
    plot: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    fitting: Fitting,
    #[command(flatten)]
    format: Format,
}

impl Dynamics {
    pub fn run(self, given: &Given) -> Result<()> {
        if self.model.is_some() {
            given.refuse(&["seed", "nodes", "save"], "a saved model")?;
        }
        let read = Vec::from_iter([&self.file].into_iter().chain(&self.model).map(|path| &**path));
        check_outputs(self.fitting.save.as_ref(), self.plot.as_ref(), &read)?;
        let (saved, names) = self.model.as_deref().map(forecaster).transpose()?.unzip();
        let table = self.read(&names.unwrap_or_default())?;
        let (names, values) = (table.names(), table.tail(ROWS)?.observed());
        note(format_args!("{}: {} rows", list(names), values.ncols()));
        let history = Signal::with_gaps(&values);
        let model = match saved {
            Some(model) => check_scale(&values, model.input_ranges(), names).map(|()| model)?,
            None => self.fitting.spec().fit_forecaster(history)?,
        };
        model.report().inspect(|report| note(format_args!("model: {}", report.chosen)));

        let settings = Lyapunov::default().count(self.count).steps(self.steps).interval(self.dt);
        let spectrum = model.closed_loop(history)?.lyapunov_spectrum(settings)?;
        let comparison = model.long_run_statistics(history)?;
        if let Some(path) = &self.fitting.save {
            NamedModel::new(model, names_of(&table, names, names)).save(path)?;
        }
        if let Some(path) = &self.plot {
            chart::save(path, &figure(names, &comparison))?;
        }
        if self.json {
            return print_json(&json!({
                "columns": names, "spectrum": spectrum, "kaplan_yorke": spectrum.kaplan_yorke(),
                "kaplan_yorke_bound": spectrum.kaplan_yorke_bound(), "caveats": spectrum.caveats(),
                "statistics": comparison,
            }));
        }
        print(format_args!("{spectrum}\n\n{}\n{}", summary(names, &comparison), comparison.long_run))
    }

    /// The named columns, or else those of the `model`, or else all.
    fn read(&self, model: &Names) -> Result<Table> {
        let wanted = if self.columns.is_empty() { &model.inputs } else { &self.columns };
        let table = self.format.table(&self.file, wanted, |reader| {
            let columns = chosen(reader, wanted, &[])?;
            let count = columns.len();
            ensure!(
                (1..=MAX_COLUMNS).contains(&count),
                "it has {count} columns of values, not 1 to {MAX_COLUMNS}"
            );
            Ok(columns)
        })?;
        check_table_step(model, &table).map(|()| table)
    }
}

fn forecaster(path: &Path) -> Result<(Forecaster, Names)> {
    match load(path)? {
        NamedModel { model: Model::Forecaster(model), names } => Ok((*model, names)),
        other => bail!("{} holds a model of kind {:?}, not a forecaster", path.display(), other.model.kind()),
    }
}

fn summary(names: &[String], found: &Comparison) -> String {
    let header = ["", "mean", "in the run", "deviation", "in the run", "distance of values", "of spectra"];
    let row = |(at, name): (usize, &String)| {
        let (data, run) = (&found.data[at], &found.run[at]);
        let moments = [data.mean, run.mean, data.deviation, run.deviation].map(short);
        let distances =
            [found.distribution_distance[at], found.spectral_distance[at]].map(|one| format!("{one:.3}"));
        Vec::from_iter([name.clone()].into_iter().chain(moments).chain(distances))
    };
    aligned(&Vec::from_iter(
        [header.map(String::from).into()].into_iter().chain(names.iter().enumerate().map(row)),
    ))
}

fn figure(names: &[String], found: &Comparison) -> Figure {
    let panels =
        names.iter().zip(found.data.iter().zip(&found.run)).take(DRAWN).flat_map(|(name, (data, run))| {
            let both = |points: fn(&Statistics) -> Vec<(f64, f64)>| {
                [
                    Series::line(points(data)).colour(BLACK).label("data"),
                    Series::dashed(points(run)).colour(palette(1)).label("long run"),
                ]
            };
            let values = both(|one| one.percentiles.iter().copied().zip((0..).map(f64::from)).collect());
            let power = both(|one| {
                let frequency = |at: usize| at as f64 / (2 * (one.power.len() - 1)) as f64;
                (0..).map(frequency).zip(one.power.iter().copied()).collect()
            });
            [
                Panel::new(name, "value", "% of steps below it").legend(Corner::UpperLeft).with_all(values),
                Panel::new(name, "cycles per step", "share of the variance")
                    .log_x()
                    .log_y()
                    .legend(Corner::LowerLeft)
                    .with_all(power),
            ]
        });
    Figure::grid(2, panels)
}
