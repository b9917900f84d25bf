//! `echoform forecast`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use echoform::file::NamedModel;
use echoform::nalgebra::DMatrix;
use echoform::screen::Outlier;
use echoform::series::{MAX_CHANNELS, MAX_VALUES, Method, Part, SeriesModel, SeriesSpec, WINDOW, Warp};
use echoform_data::table::Table;
use serde_json::{Value, json};

use crate::chart;
use crate::destination::{check_outputs, svg};
use crate::input::{Format, chosen, names_of};
use crate::output::{Csv, aligned, list, note, print_json, short};
use crate::search::{Search, count};
use crate::symmetry::Rules;

/// Continue a series, with intervals, after a backtest beside the naive forecasts
///
/// Prints CSV: the time where it is regular, the forecast of each column, and then NAME_lower and NAME_upper.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  echoform forecast sales.csv --horizon 12
  echoform forecast meters.csv --horizon 48 --columns load --fill linear --plot load.svg")]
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
    level: f64,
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

/// Names the first few values that were set aside, by the line that holds each step.
pub fn tell_outliers(outliers: &[Outlier], names: &[String], line_of: impl Fn(usize) -> usize) {
    const NAMED: usize = 10;
    for &Outlier { channel, step, value, expected, .. } in outliers.iter().take(NAMED) {
        let (line, name, expected) = (line_of(step), &names[channel], short(expected));
        note(format_args!(
            "line {line}, column {name:?}: {value} is set aside, as about {expected} was expected"
        ));
    }
    if outliers.len() > NAMED {
        note(format_args!("{} more values are set aside", outliers.len() - NAMED));
    }
    if !outliers.is_empty() {
        note("if what was set aside is real, use --trust-all");
    }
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
        let series = table.tail(WINDOW)?.values;
        // Discovery must not see the steps of the backtest.
        let symmetry = self.rules.of_series(table.names(), series.columns(0, series.ncols() * 3 / 5))?;
        let mut spec = SeriesSpec::new(self.horizon).budget(budget).seed(seed);
        (spec.season, spec.nodes, spec.symmetry) = (self.season, nodes, symmetry);
        let model = spec.fit_watching(&series, self.search.watcher())?;
        note(account(&model, table.names()));
        if let Some(path) = &self.save {
            NamedModel::new(model.clone(), names_of(&table, table.names(), table.names())).save(path)?;
        }
        self.show.forecast(&model, &table, self.horizon)
    }
}

impl Show {
    pub fn forecast(&self, model: &SeriesModel, table: &Table, horizon: usize) -> Result<()> {
        let outlook = model.forecast(&table.tail(WINDOW)?.values, horizon, self.level)?;
        let (names, future) = (table.names(), table.future(horizon));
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

fn described(part: &Part) -> String {
    let transform = match part.warp {
        Warp::Log => " (log)",
        Warp::Root => " (root)",
        _ => "",
    };
    let reservoirs = part.reservoirs.first().map_or(String::new(), |first| {
        format!("{} reservoirs of {} nodes on ", part.reservoirs.len(), first.esn().nodes())
    });
    format!("{reservoirs}{}{transform}", part.treatment)
}

/// For each column, what was chosen and how it did.
pub fn facts(model: &SeriesModel, names: &[String]) -> Vec<Value> {
    let of_column = |(row, (report, name))| {
        let mut facts = json!(report);
        facts["name"] = json!(name);
        facts["blend"] = model
            .parts(row)
            .iter()
            .map(|part| json!({ "weight": part.weight, "part": described(part) }))
            .collect();
        facts
    };
    model.reports().into_iter().zip(names).enumerate().map(of_column).collect()
}

/// The backtest and its outcome, in words.
pub fn account(model: &SeriesModel, names: &[String]) -> String {
    let reports = model.reports();
    let (steps, lead) = (reports[0].backtest_steps, reports[0].backtest_lead);
    let mut rows = vec![["", "season", "model", "last value", "seasonal naive"].map(String::from).to_vec()];
    let mut verdicts = Vec::new();
    for (row, (report, name)) in reports.iter().zip(names).enumerate() {
        let season = report.season.map_or("none".into(), |period| period.to_string());
        let seasonal = report.seasonal_naive_error.map_or("-".into(), short);
        rows.push(vec![
            name.clone(),
            season,
            short(report.blend_error),
            short(report.last_value_error),
            seasonal,
        ]);
        let parts = model.parts(row);
        let heaviest: Vec<_> = parts
            .iter()
            .take(3)
            .map(|part| format!("{:.0}% {}", 100.0 * part.weight, described(part)))
            .collect();
        let more = if parts.len() > 3 { format!(" and {} more", parts.len() - 3) } else { String::new() };
        verdicts.push(match report.method {
            Method::Blend => {
                format!("{name}: the model wins the backtest. It is {}{more}", heaviest.join(", "))
            }
            naive => format!("{name}: the {naive} forecast wins the backtest, so that is the one given"),
        });
    }
    let title = format!("Mean absolute error in a backtest on the last {steps} steps, up to {lead} ahead:");
    [title, aligned(&rows), verdicts.join("\n")].join("\n")
}
