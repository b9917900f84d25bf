//! `echoform fit`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use echoform::esn::{FitReport, Scale, Scaling};
use echoform::file::{Model, NamedModel, Names};
use echoform::nalgebra::DMatrix;
use echoform::{Esn, EsnSpec, Forecaster, Regressor, Signal};
use echoform_data::table::{Block, Table};
use serde_json::json;

use crate::chart;
use crate::destination::{check_outputs, svg};
use crate::export::Device;
use crate::familiar::check_table_step;
use crate::forecast::Trust;
use crate::input::{Format, chosen, in_file, names_of, tell_left_out};
use crate::output::{list, note, print, print_json};
use crate::score::Scores;
use crate::screened::Screened;
use crate::search::{Search, bar};
use crate::stepper::RowModel;
use crate::symmetry::Rules;

/// The search sees this many of the latest rows.
const WINDOW: usize = 10_000;
const MAX_COLUMNS: usize = 1000;
/// The rows that are drawn.
const DRAWN: usize = 400;

/// Learn a column from the other columns and their past, at flat memory
///
/// If there are no other columns, the model learns the target's next value from its own past.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  echoform fit plant.csv --target power --out power.json --test next-year.csv
  echoform fit plant.csv --target power,heat --columns wind,sun --out plant.json")]
pub struct Fit {
    /// A table with one row per step, or - for standard input
    file: PathBuf,
    /// The columns to predict, by name or number
    #[arg(long, value_name = "COLUMN", value_delimiter = ',', required = true)]
    target: Vec<String>,
    /// Where to save the model
    #[arg(long, visible_alias = "save", value_name = "MODEL")]
    out: PathBuf,
    /// The columns to predict from [default: all other columns of numbers, but for counters and timestamps]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    columns: Vec<String>,
    /// Score the model on this table, beside ridge regression on lags and a naive guess
    #[arg(long, value_name = "FILE")]
    test: Option<PathBuf>,
    /// Tell the model the targets of the test's first rows, and score the rest
    #[arg(long, value_name = "ROWS", requires = "test")]
    known: Option<usize>,
    /// Draw the model's output beside the last rows
    #[arg(long, value_name = "FILE.svg", value_parser = svg)]
    plot: Option<PathBuf>,
    /// Print the summary as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    trust: Trust,
    #[command(flatten)]
    search: Search,
    #[command(flatten)]
    device: Device,
    #[command(flatten)]
    rules: Rules,
    #[command(flatten)]
    format: Format,
}

impl Fit {
    pub fn run(self) -> Result<()> {
        check_outputs(
            Some(&self.out),
            self.plot.as_ref(),
            &Vec::from_iter([&self.file].into_iter().chain(&self.test).map(|path| &**path)),
        )?;
        let data = Screened::new(self.read()?, &self.trust, |_| true)?;
        let table = &data.table;
        let (inputs, targets) = table.names().split_at(table.names().len() - self.target.len());
        let names = names_of(table, if inputs.is_empty() { targets } else { inputs }, targets);
        let source = if inputs.is_empty() { "its own past".into() } else { list(inputs) };
        let time = table.time_name().map_or(String::new(), |name| format!(" by {name}"));
        note(format_args!("{} from {source}: {} rows{time}", list(targets), table.rows()));

        ensure!(
            !inputs.is_empty() || self.known.is_none(),
            "--known needs inputs; a series' own past is always known"
        );
        let test = self.test.as_ref().map(|path| self.read_test(path, table, &names)).transpose()?;

        let nodes = self.search.nodes.unwrap_or((table.rows() / 8).clamp(20, 200));
        let (latest, Device { precision, max_bytes }) = (data.latest(WINDOW)?, self.device);
        let model = self.tune(
            Esn::spec(nodes).seed(self.search.seed).gaps(true).precision(precision).max_bytes(max_bytes),
            &data,
            split(&latest, inputs.len()),
        )?;
        let saved = NamedModel::new(model, names);
        saved.save(&self.out)?;
        let (kind, model) = (saved.model.kind(), RowModel::of(&saved.model).expect("it was just fitted"));
        let report = model.report().expect("a search gives a report");
        if let Some(path) = &self.plot {
            draw(path, model, table, &latest)?;
        }
        let score = |test| {
            let linear = refit(
                report.linear_spec.as_ref().context("no linear model fits these rows")?,
                &data,
                inputs.len(),
            )?;
            let mean = Scaling::learn(Scale::Standard, Signal::with_gaps(latest.rows_range(inputs.len()..)))?;
            let models = [model, RowModel::of(&linear).expect("it was just fitted")];
            Scores::new(models, mean.offset(), test, self.known.unwrap_or(0))
        };
        let scores = test.as_ref().map(score).transpose()?;
        if self.json {
            let recipe = match model {
                RowModel::Regressor(model) => model.spec(),
                RowModel::Forecaster(model) => model.spec(),
            };
            return print_json(&json!({
                "kind": kind, "inputs": saved.names.inputs, "outputs": saved.names.outputs, "rows": table.rows(),
                "validation_nrmse": report.loss, "linear_nrmse": report.linear_loss, "naive_nrmse": report.naive_loss,
                "chosen": report.chosen, "evaluations": report.candidates, "recipe": recipe,
                "test": scores.as_ref().map(Scores::json),
            }));
        }
        print(format_args!("Saved a {kind} to {}.\n{report}", self.out.display()))?;
        scores.map_or(Ok(()), |scores| print(scores.table(targets)))
    }

    /// The same columns as those of `training`.
    fn read_test(&self, path: &Path, training: &Table, names: &Names) -> Result<Screened> {
        let table = self
            .format
            .table(path, training.names(), |reader| Ok(reader.columns_named(training.names())?))?;
        check_table_step(names, &table).map_err(in_file(path))?;
        Screened::new(table, &self.trust, |_| true)
    }

    /// The inputs, and then the targets.
    fn read(&self) -> Result<Table> {
        self.format.table(&self.file, &[&self.target[..], &self.columns].concat(), |reader| {
            let targets = chosen(reader, &self.target, &[])?;
            let mut columns = match self.columns[..] {
                [] => reader
                    .input_columns(&targets)
                    .inspect(|inputs| tell_left_out(reader, &[inputs, &targets[..]].concat()))?,
                _ => chosen(reader, &self.columns, &targets)?,
            };
            if columns == targets {
                columns.clear();
            }
            ensure!(
                !columns.iter().any(|column| targets.contains(column)),
                "--columns includes a target, which would predict itself; leave it out"
            );
            columns.extend(targets);
            let count = columns.len();
            ensure!(
                count <= MAX_COLUMNS,
                "there are {count} columns, but the limit is {MAX_COLUMNS}; choose --columns"
            );
            Ok(columns)
        })
    }

    /// Searches on the latest rows, and trains on all.
    fn tune(
        &self,
        mut spec: EsnSpec,
        data: &Screened,
        (inputs, targets): (DMatrix<f64>, DMatrix<f64>),
    ) -> Result<Model> {
        let names = data.table.names();
        let tuning = |spec: &EsnSpec| spec.tune().budget(self.search.budget).watch(self.search.watcher());
        let report = |report: Option<&FitReport>| report.cloned().expect("a search gives a report");
        let longer = data.table.rows() > WINDOW;
        if inputs.nrows() == 0 {
            spec.symmetry = self.rules.of_series(names, targets.as_view())?;
            let model = tuning(&spec).horizon(1).forecaster(&targets)?.model;
            let whole = longer.then(|| forecaster(model.spec(), data)).transpose()?;
            return Ok(whole.map(|whole| whole.with_report(report(model.report()))).unwrap_or(model).into());
        }
        spec.symmetry = self.rules.of_mapping(names, inputs.as_view(), targets.as_view())?;
        let model = tuning(&spec).regressor(&inputs, &targets)?.model;
        let whole = longer.then(|| regressor(model.spec(), data, inputs.nrows())).transpose()?;
        Ok(whole.map(|whole| whole.with_report(report(model.report()))).unwrap_or(model).into())
    }
}

fn forecaster(spec: &EsnSpec, data: &Screened) -> Result<Forecaster> {
    spec.fit_forecaster_chunks(passes(data, |values| values))
}

fn regressor(spec: &EsnSpec, data: &Screened, inputs: usize) -> Result<Regressor> {
    spec.fit_regressor_chunks(passes(data, |values| split(&values, inputs)))
}

fn refit(spec: &EsnSpec, data: &Screened, inputs: usize) -> Result<Model> {
    Ok(if inputs == 0 { forecaster(spec, data)?.into() } else { regressor(spec, data, inputs)?.into() })
}

/// The model's outputs beside the last rows.
fn draw(path: &Path, model: RowModel, table: &Table, latest: &DMatrix<f64>) -> Result<()> {
    let (outputs, ahead) = (model.channels()[1], usize::from(matches!(model, RowModel::Forecaster(_))));
    let (mut run, mut fitted) = (model.start(0), DMatrix::zeros(outputs, latest.ncols() - ahead));
    for (row, mut output) in latest.column_iter().zip(fitted.column_iter_mut()) {
        output.copy_from_slice(run.step(row.as_slice())?);
    }
    let Block { labels, values, .. } = table.tail(DRAWN.min(fitted.ncols()))?;
    let (fitted, inputs) =
        (fitted.columns_range(fitted.ncols() - labels.len()..).into_owned(), latest.nrows() - outputs);
    chart::fit(path, table, inputs, &labels, [&split(&values, inputs).1, &fitted])
}

fn split(values: &DMatrix<f64>, inputs: usize) -> (DMatrix<f64>, DMatrix<f64>) {
    (values.rows_range(..inputs).into_owned(), values.rows_range(inputs..).into_owned())
}

/// The source of a chunked fit, with a bar for each pass over it.
fn passes<'a, T: 'a>(
    data: &'a Screened,
    shape: impl Fn(DMatrix<f64>) -> T + Copy + 'a,
) -> impl FnMut() -> Box<dyn Iterator<Item = Result<T>> + 'a> {
    move || {
        let bar = bar("fitting", data.table.rows());
        Box::new(data.observed().map(move |values| {
            let values = values?;
            bar.inc(values.ncols() as u64);
            Ok(shape(values))
        }))
    }
}
