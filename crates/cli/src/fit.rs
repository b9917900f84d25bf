//! `echoform fit`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use echoform::file::{Model, NamedModel};
use echoform::nalgebra::DMatrix;
use echoform::{Esn, EsnSpec, Tuned};
use echoform_data::table::{Block, Table};
use serde_json::json;

use crate::chart;
use crate::destination::{check_outputs, svg};
use crate::forecast::Trust;
use crate::input::{Format, chosen, names_of, tell_left_out};
use crate::output::{list, note, print, print_json, short};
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
  echoform fit plant.csv --target power --out power.json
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
    rules: Rules,
    #[command(flatten)]
    format: Format,
}

/// What a fit gives, whatever the kind of model.
struct Outcome {
    model: Model,
    spec: EsnSpec,
    loss: f64,
    evaluations: usize,
    /// The outputs for the latest rows, if they are to be drawn.
    fitted: Option<DMatrix<f64>>,
}

impl Fit {
    pub fn run(self) -> Result<()> {
        check_outputs(&[Some(&self.out), self.plot.as_ref()], &[&self.file])?;
        let data = Screened::new(self.read()?, &self.trust, |_| true)?;
        let table = &data.table;
        let (inputs, targets) = table.names().split_at(table.names().len() - self.target.len());
        let names = names_of(table, if inputs.is_empty() { targets } else { inputs }, targets);
        let source = if inputs.is_empty() { "its own past".into() } else { list(inputs) };
        let time = table.time_name().map_or(String::new(), |name| format!(" by {name}"));
        note(format_args!("{} from {source}: {} rows{time}", list(targets), table.rows()));

        let spec = Esn::spec(self.search.nodes.unwrap_or((table.rows() / 8).clamp(20, 200)))
            .seed(self.search.seed)
            .gaps(true);
        let latest = data.latest(WINDOW)?;
        let Outcome { model, spec, loss, evaluations, fitted } = match inputs.len() {
            0 => self.forecaster(spec, &data, &latest)?,
            inputs => self.regressor(spec, &data, split(&latest, inputs))?,
        };
        let kind = model.kind();
        NamedModel::new(model, names.clone()).save(&self.out)?;
        if let Some((path, fitted)) = self.plot.as_ref().zip(fitted) {
            let Block { labels, values, .. } = table.tail(DRAWN.min(fitted.ncols()))?;
            let fitted = fitted.columns_range(fitted.ncols() - labels.len()..).into_owned();
            chart::fit(
                path,
                targets,
                table.time_name(),
                &labels,
                [&split(&values, inputs.len()).1, &fitted],
            )?;
        }
        if self.json {
            return print_json(&json!({
                "kind": kind, "inputs": names.inputs, "outputs": names.outputs, "rows": table.rows(),
                "validation_nrmse": loss, "evaluations": evaluations, "recipe": spec,
            }));
        }
        print(format_args!(
            "Saved a {kind} to {}. Its NRMSE in validation was {}.",
            self.out.display(),
            short(loss)
        ))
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

    fn regressor(
        &self,
        mut spec: EsnSpec,
        data: &Screened,
        latest: (DMatrix<f64>, DMatrix<f64>),
    ) -> Result<Outcome> {
        spec.symmetry = self.rules.of_mapping(data.table.names(), latest.0.as_view(), latest.1.as_view())?;
        let tuning = spec.tune().budget(self.search.budget).watch(self.search.watcher());
        let Tuned { mut model, loss, evaluations, .. } = tuning.regressor(&latest.0, &latest.1)?;
        if data.table.rows() > WINDOW {
            let pairs = passes(data, |values| split(&values, latest.0.nrows()));
            model = model.spec().fit_regressor_chunks(pairs)?;
        }
        let fitted = self.fitted(RowModel::Regressor(&model), &latest.0)?;
        Ok(Outcome { spec: model.spec().clone(), model: model.into(), loss, evaluations, fitted })
    }

    fn forecaster(&self, mut spec: EsnSpec, data: &Screened, latest: &DMatrix<f64>) -> Result<Outcome> {
        spec.symmetry = self.rules.of_series(data.table.names(), latest.as_view())?;
        let tuning = spec.tune().budget(self.search.budget).horizon(1).watch(self.search.watcher());
        let Tuned { mut model, loss, evaluations, .. } = tuning.forecaster(latest)?;
        if data.table.rows() > WINDOW {
            model = model.spec().fit_forecaster_chunks(passes(data, |values| values))?;
        }
        let fitted =
            self.fitted(RowModel::Forecaster(&model), &latest.columns(0, latest.ncols() - 1).into())?;
        Ok(Outcome { spec: model.spec().clone(), model: model.into(), loss, evaluations, fitted })
    }

    fn fitted(&self, model: RowModel, inputs: &DMatrix<f64>) -> Result<Option<DMatrix<f64>>> {
        if self.plot.is_none() {
            return Ok(None);
        }
        let (mut run, mut fitted) = (model.start(), DMatrix::zeros(model.channels()[1], inputs.ncols()));
        for (input, mut output) in inputs.column_iter().zip(fitted.column_iter_mut()) {
            output.copy_from_slice(run.step(input.as_slice())?);
        }
        Ok(Some(fitted))
    }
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
