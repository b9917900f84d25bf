//! `echoform predict`.

use std::cell::RefCell;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use echoform::file::{Model, NamedModel, Names};
use echoform::screen::Outlier;
use echoform::series::{MAX_VALUES, WINDOW};
use echoform::{Forecaster, Regressor, Signal};
use echoform_data::table::{LongForm, Reader, Step, Table};

use crate::destination::check_outputs;
use crate::familiar::{RangeWatch, TELLING_ROWS, check_scale, check_step, check_table_step, trained_step};
use crate::field::{self, Request, Shape};
use crate::forecast::Show;
use crate::given::{Given, TABLE_OPTIONS};
use crate::input::{Format, Prompting, STDIN, chosen, in_file, is_ts, load, tell};
use crate::output::{list, note};
use crate::panel::Cell;
use crate::printer::{Printer, print_future};
use crate::screened::Screened;
use crate::search::count;
use crate::stepper::{Intervals, RowModel};

/// Apply a saved model to a file, or line by line to standard input
///
/// Columns are matched by name. A model from `fit` gives one row for each row read, a model from `forecast` gives
/// the steps after the file's end, and a model from `classify` gives one row for each sequence.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  echoform predict power.json today.csv
  tail -n +1 -f sensors.csv | echoform predict power.json")]
pub struct Predict {
    /// A model file
    model: PathBuf,
    /// The data, or - for standard input
    #[arg(default_value = STDIN)]
    file: PathBuf,
    /// The model's inputs in its order, by name or number, if the file calls them otherwise
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    columns: Vec<String>,
    /// For a model of a series' own future: forecast this many steps after the file's end
    #[arg(long, value_name = "STEPS", value_parser = count(MAX_VALUES as u64))]
    horizon: Option<usize>,
    /// For a model from `fit`: start from the targets in the first rows, and answer the rest
    #[arg(long, value_name = "ROWS", default_value_t = 0, hide_default_value = true)]
    known: usize,
    /// The columns that tell the series or the sequences of a long table apart
    #[arg(long, value_name = "A,B")]
    id: Option<String>,
    /// For a model of a field on a grid: another size, as in torus:128x128
    #[arg(long, value_name = "SHAPE", value_parser = field::shape)]
    lattice: Option<Shape>,
    #[command(flatten)]
    show: Show,
    #[command(flatten)]
    format: Format,
}

impl Predict {
    pub fn run(self, given: &Given) -> Result<()> {
        check_outputs(None, self.show.plot.as_ref(), &[&self.model, &self.file])?;
        let NamedModel { model, names } = load(&self.model)?;
        if let Model::LatticeForecaster(model) = &model {
            given.refuse(&[&field::UNREAD[..], &["known"]].concat(), "a field")?;
            let horizon = self.horizon.context("a model of a field needs --horizon")?;
            let request =
                Request { file: &self.file, columns: &self.columns, format: &self.format, show: &self.show };
            return request.predict(model, &names, self.lattice.as_ref(), horizon);
        }
        given.refuse(&["lattice"], "a model that was fitted without it")?;
        let unread: &[_] = match model {
            Model::Series(_) | Model::Collection(_) => &["known"],
            Model::Forecaster(_) if self.horizon.is_some() => &["id", "level", "plot", "known"],
            Model::Forecaster(_) => &["id", "plot", "known"],
            Model::Regressor(_) | Model::Learner(_) => &["id", "plot", "horizon"],
            _ => &["level", "plot", "horizon", "trust_all", "known"],
        };
        given.refuse(unread, &format!("a model of kind {}", model.kind()))?;
        match &model {
            Model::Series(series) => return self.forecast(&model, &names, series.horizon()),
            Model::Collection(collection) => return self.forecast(&model, &names, collection.horizon()),
            _ => ensure!(self.show.level.len() == 1, "only a model from `forecast` takes several levels"),
        }
        if self.file == *STDIN && self.horizon.is_none() {
            given.refuse(&["trust_all"], "a stream, whose values are always trusted")?;
        }
        let level = given.has("level").then_some(self.show.level[0]);
        match &model {
            Model::Regressor(model) => self.regress(model, &names, level),
            Model::Learner(model) => self.regress(&model.regressor()?, &names, level),
            Model::Forecaster(model) => self.continue_series(model, &names, level),
            Model::Classifier(_) | Model::SequenceClassifier(_) | Model::SequenceRegressor(_) => {
                given.refuse(if is_ts(&self.file) { &TABLE_OPTIONS } else { &[] }, "a .ts file")?;
                self.classify(&model, &names)
            }
            other => bail!(
                "{} holds a model of kind {:?}, which runs only from Rust",
                self.model.display(),
                other.kind()
            ),
        }
    }

    fn forecast(&self, model: &Model, names: &Names, usual: usize) -> Result<()> {
        let horizon = self.horizon.unwrap_or(usual);
        let mut form = crate::panel::form_of(names, horizon);
        form.id = self.id.clone().or(form.id);
        if !self.columns.is_empty() {
            form.columns = self.columns.clone();
        }
        let panel = self.format.panel(&self.file, &form)?;
        let panel = crate::panel::checked(panel, names, horizon).map_err(in_file(&self.file))?;
        self.show.forecast(model, &panel, horizon, Some(self.show.trust.trust_all))
    }

    fn regress(&self, model: &Regressor, names: &Names, level: Option<f64>) -> Result<()> {
        ensure!(model.inputs() > 0, "this model has no inputs, so it runs only from Rust");
        let taught = !model.needs_teaching() || self.known >= model.warm_up().max(1);
        ensure!(
            taught,
            "this model must start from known targets; give --known {} or more",
            model.warm_up().max(1)
        );
        ensure!(
            self.known == 0 || !names.outputs.is_empty(),
            "--known needs a model that has its targets' names"
        );
        self.each_row(RowModel::Regressor(model), names, output_names(names, model.outputs())?, level)
    }

    fn continue_series(&self, model: &Forecaster, names: &Names, level: Option<f64>) -> Result<()> {
        let outputs = output_names(names, model.channels())?;
        let Some(horizon) = self.horizon else {
            let outputs = outputs.iter().map(|name| format!("{name}_next")).collect();
            return self.each_row(RowModel::Forecaster(model), names, outputs, level);
        };
        let data = Screened::new(self.table(names, model.channels())?, &self.show.trust, |_| true)?;
        let (table, history) = (&data.table, data.latest(WINDOW)?);
        check_scale(&history, model.input_ranges(), table.names())?;
        let last = table.tail(1)?;
        RangeWatch::new(table.names(), model.input_ranges())
            .see(last.lines[0], history.column(history.ncols() - 1).as_slice());
        print_future(table, &outputs, &model.forecast(Signal::with_gaps(&history), horizon)?, self.show.json)
    }

    fn classify(&self, model: &Model, names: &Names) -> Result<()> {
        let mut form = LongForm::default().columns(self.columns.clone()).unlabelled(true);
        form.id.clone_from(&self.id);
        let data = self.format.sequences(&self.file, &form, &names.inputs)?;
        let (ids, sequences) = (data.ids.iter(), &data.set.sequences);
        let start = |header: &[String]| Printer::new(["sequence"], header, self.show.json);
        if let Model::SequenceRegressor(model) = model {
            let (outputs, mut printer) =
                (model.predict_many(sequences)?, start(&output_names(names, model.outputs())?)?);
            ids.zip(outputs.column_iter()).try_for_each(|(id, row)| printer.numbers(id, row.as_slice()))?;
            return Ok(printer.flush()?);
        }
        let (labels, mut printer) =
            (echoform::classify::predict(model, sequences)?, start(&["class".into()])?);
        for (id, label) in ids.zip(labels) {
            let class = names.outputs.get(label).cloned().unwrap_or(label.to_string());
            printer.write(&[], [Cell::Text(id), Cell::Text(&class)])?;
        }
        Ok(printer.flush()?)
    }

    fn wanted<'a>(&'a self, names: &'a Names) -> &'a [String] {
        if self.columns.is_empty() { &names.inputs } else { &self.columns }
    }

    fn choose(&self, reader: &Reader, names: &Names, inputs: usize) -> Result<Vec<usize>> {
        let by_name = self.columns.is_empty() && !names.inputs.is_empty();
        let columns =
            if by_name { reader.columns_named(&names.inputs)? } else { chosen(reader, &self.columns, &[])? };
        let found = columns.len();
        ensure!(found == inputs, "the model takes {inputs} columns, not {found}; name them with --columns");
        let found = columns.iter().map(|&column| reader.name(column)).collect::<Result<Vec<_>, _>>()?;
        note(format_args!("inputs: {}", list(&found)));
        Ok([columns, if self.known > 0 { reader.columns_named(&names.outputs)? } else { Vec::new() }]
            .concat())
    }

    fn table(&self, names: &Names, inputs: usize) -> Result<Table> {
        let table =
            self.format.table(&self.file, self.wanted(names), |reader| self.choose(reader, names, inputs))?;
        check_table_step(names, &table).map_err(in_file(&self.file))?;
        Ok(table)
    }

    fn each_row(
        &self,
        model: RowModel,
        names: &Names,
        outputs: Vec<String>,
        level: Option<f64>,
    ) -> Result<()> {
        let (outputs, mut intervals) = Intervals::new(model, outputs, level)?;
        let (warm_up, withheld) = (model.warm_up(), model.withheld());
        if warm_up > 0 && self.known == 0 {
            let more = if warm_up > withheld {
                format!(", and the next {} are less exact", warm_up - withheld)
            } else {
                String::new()
            };
            note(format_args!("the model starts from rest, so its first {withheld} outputs are empty{more}"));
        }
        if self.file == *STDIN {
            return self.stream(model, names, outputs, intervals).map_err(in_file(&self.file));
        }
        // A file is checked whole before anything is printed.
        let ([inputs, _], ranges) = (model.channels(), model.ranges());
        let is_forecaster = matches!(model, RowModel::Forecaster(_));
        // An input that is rare here, such as a promotion, is real if the training data had its like.
        let is_bad = |found: &Outlier| {
            is_forecaster
                || ranges.get(found.channel).is_none_or(|&[low, high]| !(low..=high).contains(&found.value))
        };
        let data = Screened::new(self.table(names, inputs)?.with_blank_end(), &self.show.trust, is_bad)?;
        if is_forecaster {
            check_scale(&data.latest(WINDOW)?, ranges, data.table.names())?;
        }
        let (mut run, mut watch) = (model.start(self.known), RangeWatch::new(data.table.names(), ranges));
        let mut rows = Printer::new(data.table.time_name(), &outputs, self.show.json)?;
        let width = data.table.names().len();
        for block in data.mended() {
            let block = block?;
            for ((label, &line), input) in
                block.labels.iter().zip(&block.lines).zip(block.values.as_slice().chunks(width))
            {
                watch.see(line, input);
                let output = intervals.around(run.step(input)?);
                if is_answered(line, input) {
                    rows.numbers(label, output)?;
                }
            }
        }
        Ok(rows.flush()?)
    }

    fn stream(
        &self,
        model: RowModel,
        names: &Names,
        outputs: Vec<String>,
        mut intervals: Intervals,
    ) -> Result<()> {
        let (rows, mut run, mut read) = (RefCell::new(None), model.start(self.known), 0);
        let flush = || rows.borrow_mut().iter_mut().try_for_each(Printer::flush);
        let reader = Reader::live(Prompting(flush), &self.format.options(), self.wanted(names))?;
        let columns = self.choose(&reader, names, model.channels()[0])?;
        let inputs = columns.iter().map(|&column| reader.name(column)).collect::<Result<Vec<_>, _>>()?;
        let mut watch = RangeWatch::new(&inputs, model.ranges());
        rows.replace(Some(Printer::new(reader.time_name(), &outputs, self.show.json)?));
        let closes = |step| matches!(step, Some(Step::OpenSeconds(_)));
        let trained_closes = closes(trained_step(names));
        let notes = reader.for_each_row(&columns, |row, step| {
            // Until the stream shows its closed hours, rows that it lacks are most likely those.
            if row.line == 0 && trained_closes && !closes(step) {
                return Ok(());
            }
            read += 1;
            if read == TELLING_ROWS {
                check_step(names, step)?;
            }
            watch.see(row.line, row.values);
            let output = intervals.around(run.step(row.values)?);
            let mut rows = rows.borrow_mut();
            rows.iter_mut()
                .filter(|_| is_answered(row.line, row.values))
                .try_for_each(|rows| rows.numbers(row.label, output))
        })?;
        tell(&self.file, &notes);
        Ok(flush()?)
    }
}

/// A row that the file lacks is stepped over in silence, unless it was filled in.
fn is_answered(line: usize, input: &[f64]) -> bool {
    line > 0 || !input.iter().any(|value| value.is_nan())
}

fn output_names(names: &Names, count: usize) -> Result<Vec<String>> {
    if names.outputs.is_empty() {
        return Ok((1..=count).map(|number| format!("output {number}")).collect());
    }
    ensure!(
        names.outputs.len() == count,
        "the model has {count} outputs, but {} names for them",
        names.outputs.len()
    );
    Ok(names.outputs.clone())
}
