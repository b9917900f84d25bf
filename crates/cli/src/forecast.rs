//! `echoform forecast`.

mod summary;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use echoform::Signal;
use echoform::file::NamedModel;
use echoform::nalgebra::DMatrix;
use echoform::series::{MAX_CHANNELS, MAX_VALUES, SeriesModel, SeriesSpec, WINDOW};
use echoform_data::table::Table;
use serde_json::{Value, json};
pub use summary::{account, facts, tell_outliers};

use self::summary::{cautions, in_table};
use crate::chart;
use crate::destination::{check_outputs, svg};
use crate::input::{Format, chosen, names_of};
use crate::output::{Csv, list, note, print_json};
use crate::search::{Search, count};
use crate::symmetry::Rules;

/// Continue a series, with intervals, after a backtest beside the naive forecasts
///
/// Prints CSV: the time where it is regular, the forecast of each column, and then NAME_lower and NAME_upper.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  echoform forecast sales.csv --horizon 12
  echoform forecast meters.csv --horizon 48 --columns load --plot load.svg")]
pub struct Forecast {
    /// A table with one row per step, or - for standard input
    file: PathBuf,
    /// How many steps to forecast
    #[arg(long, value_name = "STEPS", value_parser = count(MAX_VALUES as u64))]
    horizon: usize,
    /// The columns to forecast together, by name or number [default: all columns of numbers]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    columns: Vec<String>,
    /// The period of the season in steps, or 1 for none [default: found from the values]
    #[arg(long, value_name = "STEPS")]
    season: Option<usize>,
    /// Save the model, for `echoform predict` on a newer file
    #[arg(long, value_name = "MODEL")]
    save: Option<PathBuf>,
    #[command(flatten)]
    show: Show,
    #[command(flatten)]
    search: Search,
    #[command(flatten)]
    rules: Rules,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Args)]
pub struct Show {
    /// The share of outcomes that a forecast's intervals should hold, from 0.5 to 0.99
    #[arg(long, value_name = "SHARE", default_value_t = 0.9, value_parser = level)]
    pub level: f64,
    /// Draw the forecast
    #[arg(long, value_name = "FILE.svg", value_parser = svg)]
    pub plot: Option<PathBuf>,
    /// Print JSON in place of CSV
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub trust: Trust,
}

#[derive(clap::Args)]
pub struct Trust {
    /// Take every value as real [default: set aside an isolated dip, zero, spike or sentinel, and name its line]
    #[arg(long)]
    pub trust_all: bool,
}

fn level(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|level| (0.5..=0.99).contains(level)).ok_or("it must be from 0.5 to 0.99")
}

impl Forecast {
    pub fn run(self) -> Result<()> {
        check_outputs(&[self.save.as_ref(), self.show.plot.as_ref()], &[&self.file])?;
        let table = self.format.table(&self.file, &self.columns, |reader| {
            let columns = chosen(reader, &self.columns, &[])?;
            let count = columns.len();
            ensure!(
                count <= MAX_CHANNELS,
                "there are {count} columns, but the limit is {MAX_CHANNELS}; choose --columns"
            );
            Ok(columns)
        })?;
        let time = table.time_name().map_or(String::new(), |name| format!(" by {name}"));
        let window = if table.rows() > WINDOW {
            format!(", of which the last {WINDOW} are used")
        } else {
            String::new()
        };
        note(format_args!("{}{time}: {} rows{window}", list(table.names()), table.rows()));

        let Search { seed, budget, nodes, .. } = self.search;
        let latest = table.tail(WINDOW)?;
        let series = latest.observed();
        // Discovery must not see the steps of the backtest.
        let symmetry =
            self.rules.of_series(table.names(), latest.values.columns(0, series.ncols() * 3 / 5))?;
        let mut spec =
            SeriesSpec::new(self.horizon).budget(budget).trust_all(self.show.trust.trust_all).seed(seed);
        (spec.season, spec.nodes, spec.symmetry) = (self.season, nodes, symmetry);
        let model = spec.fit_watching(Signal::with_gaps(&series), self.search.watcher())?;
        note(account(&model, table.names()));
        if let [first, ..] = model.failures() {
            note(format_args!(
                "{} candidates with reservoirs failed, and have no part; the first: {first}",
                model.failures().len()
            ));
        }
        if let Some(path) = &self.save {
            NamedModel::new(model.clone(), names_of(&table, table.names(), table.names())).save(path)?;
        }
        self.show.forecast(&model, &table, self.horizon)
    }
}

impl Show {
    pub fn forecast(&self, model: &SeriesModel, table: &Table, horizon: usize) -> Result<()> {
        let (history, names, future) = (table.tail(WINDOW)?, table.names(), table.future(horizon));
        let outlook = model.clone().trust_all(self.trust.trust_all).forecast(
            Signal::with_gaps(&history.observed()),
            horizon,
            self.level,
        );
        let outlook = outlook.map_err(|error| in_table(error, names, &history))?;
        tell_outliers(&outlook.outliers, names, |step| history.lines[step]);
        cautions(model, &outlook, names, &history).iter().for_each(note);
        let time = table.time_name().filter(|_| future.is_some());
        if let Some(path) = &self.plot {
            let past = table.tail((4 * horizon).clamp(150, WINDOW))?;
            chart::forecast(path, names, time, &past, future.as_deref().unwrap_or_default(), &outlook)?;
        }
        let parts = [&outlook.values, &outlook.lower, &outlook.upper];
        if self.json {
            let column = |(row, mut facts): (usize, Value)| {
                for (key, part) in ["forecast", "lower", "upper"].into_iter().zip(parts) {
                    facts[key] = row_of(part, row);
                }
                let outliers = outlook.outliers.iter().filter(|outlier| outlier.channel == row);
                facts["set_aside"] = outliers
                    .map(|outlier| json!({ "line": history.lines[outlier.step], "value": outlier.value }))
                    .collect();
                facts
            };
            let columns: Vec<_> = facts(model, names).into_iter().enumerate().map(column).collect();
            let time = time.map(|name| json!({ "name": name, "labels": future }));
            return print_json(
                &json!({ "horizon": horizon, "level": self.level, "time": time, "columns": columns }),
            );
        }
        let ends: Vec<_> =
            names.iter().flat_map(|name| [format!("{name}_lower"), format!("{name}_upper")]).collect();
        let mut csv = Csv::new(time.into_iter().chain(names.iter().chain(&ends).map(String::as_str)))?;
        for step in 0..horizon {
            let ends = (0..names.len()).flat_map(|row| [parts[1][(row, step)], parts[2][(row, step)]]);
            csv.row(
                future.as_ref().map(|labels| labels[step].as_str()),
                parts[0].column(step).iter().copied().chain(ends),
            )?;
        }
        Ok(csv.flush()?)
    }
}

fn row_of(values: &DMatrix<f64>, row: usize) -> Value {
    values.row(row).iter().copied().collect()
}
