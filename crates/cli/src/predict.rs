//! `echoform predict`.

use std::cell::RefCell;
use std::io::{self, Read};
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use echoform::file::{Model, NamedModel, Names};
use echoform::series::MAX_VALUES;
use echoform::{Forecaster, Regressor};
use echoform_data::table::{LongForm, Reader, Table};
use serde_json::{Map, json};

use crate::classify::labels;
use crate::destination::check_outputs;
use crate::forecast::Show;
use crate::given::{Given, TABLE_OPTIONS};
use crate::input::{Format, STDIN, check_size, chosen, in_file, is_ts, tell};
use crate::output::{Csv, note, print};
use crate::search::count;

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
    /// For a classifier: the columns that tell the sequences apart
    #[arg(long, value_name = "A,B")]
    id: Option<String>,
    #[command(flatten)]
    show: Show,
    #[command(flatten)]
    format: Format,
}

/// Takes a row of inputs, and leaves its outputs in the buffer.
type Step<'a> = &'a mut dyn FnMut(&[f64], &mut [f64]) -> echoform::Result<()>;

impl Predict {
    pub fn run(self, given: &Given) -> Result<()> {
        check_outputs(&[self.show.plot.as_ref()], &[&self.model, &self.file])?;
        check_size(&self.model)?;
        let NamedModel { model, names } = NamedModel::load(&self.model)?;
        let unread: &[_] = match model {
            Model::Series(_) => &["id"],
            Model::Forecaster(_) => &["id", "level", "plot"],
            Model::Regressor(_) | Model::Learner(_) => &["id", "level", "plot", "horizon"],
            _ => &["level", "plot", "horizon", "trust_all"],
        };
        given.refuse(unread, &format!("a model of kind {}", model.kind()))?;
        match &model {
            Model::Series(model) => {
                let table = self.table(&names, model.channels())?;
                self.show.forecast(model, &table, self.horizon.unwrap_or(model.horizon()))
            }
            Model::Regressor(model) => self.regress(model, &names),
            Model::Learner(model) => self.regress(&model.regressor()?, &names),
            Model::Forecaster(model) => self.continue_series(model, &names),
            Model::Classifier(_) | Model::SequenceClassifier(_) => {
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

    fn regress(&self, model: &Regressor, names: &Names) -> Result<()> {
        ensure!(model.inputs() > 0, "this model has no inputs, so it runs only from Rust");
        ensure!(
            !model.needs_teaching(),
            "this model must first be taught its past outputs, so it runs only from Rust"
        );
        let mut state = model.state();
        warn_of_warm_up(model.warm_up());
        self.each_row(names, model.inputs(), output_names(names, model.outputs())?, &mut |inputs, outputs| {
            model.step(&mut state, inputs).map(|output| outputs.copy_from_slice(output))
        })
    }

    fn continue_series(&self, model: &Forecaster, names: &Names) -> Result<()> {
        let (mut state, outputs) = (model.state(), output_names(names, model.channels())?);
        let Some(horizon) = self.horizon else {
            warn_of_warm_up(model.warm_up() - 1);
            let outputs = outputs.iter().map(|name| format!("{name}_next")).collect();
            return self.each_row(names, model.channels(), outputs, &mut |observed, next| {
                model.step(&mut state, observed).map(|output| next.copy_from_slice(output))
            });
        };
        let table = self.table(names, model.channels())?;
        let (values, labels) =
            (model.forecast(&table.tail(echoform::series::WINDOW)?.values, horizon)?, table.future(horizon));
        let mut rows = Rows::new(table.time_name().filter(|_| labels.is_some()), outputs, self.show.json)?;
        for (step, values) in values.column_iter().enumerate() {
            rows.write(labels.as_ref().map_or("", |labels| &labels[step]), values.as_slice())?;
        }
        Ok(rows.flush()?)
    }

    fn classify(&self, model: &Model, names: &Names) -> Result<()> {
        let mut form = LongForm::default().columns(self.columns.clone()).unlabelled(true);
        form.id.clone_from(&self.id);
        let data = self.format.sequences(&self.file, &form, &names.inputs)?;
        let class = |label: usize| names.outputs.get(label).cloned().unwrap_or(label.to_string());
        let mut rows = data.ids.iter().zip(labels(model, &data.set.sequences)?.into_iter().map(class));
        if self.show.json {
            return rows.try_for_each(|(id, class)| print(json!({ "sequence": id, "class": class })));
        }
        let mut csv = Csv::new(["sequence", "class"])?;
        rows.try_for_each(|(id, class)| csv.row([id.as_str(), &class], []))?;
        Ok(csv.flush()?)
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
        Ok(columns)
    }

    fn table(&self, names: &Names, inputs: usize) -> Result<Table> {
        self.format.table(&self.file, self.wanted(names), |reader| self.choose(reader, names, inputs))
    }

    fn each_row(&self, names: &Names, inputs: usize, outputs: Vec<String>, step: Step) -> Result<()> {
        if self.file == *STDIN {
            return self.stream(names, inputs, outputs, step).map_err(in_file(&self.file));
        }
        // A file is checked whole before anything is printed.
        let (table, mut output) = (self.table(names, inputs)?, vec![0.0; outputs.len()]);
        let mut rows = Rows::new(table.time_name(), outputs, self.show.json)?;
        for block in table.blocks() {
            let block = block?;
            for (label, input) in block.labels.iter().zip(block.values.as_slice().chunks(inputs)) {
                step(input, &mut output)?;
                rows.write(label, &output)?;
            }
        }
        Ok(rows.flush()?)
    }

    fn stream(&self, names: &Names, inputs: usize, outputs: Vec<String>, step: Step) -> Result<()> {
        let (rows, mut output) = (RefCell::new(None), vec![0.0; outputs.len()]);
        let reader = Reader::live(Prompting(&rows), &self.format.options(), self.wanted(names))?;
        let columns = self.choose(&reader, names, inputs)?;
        rows.replace(Some(Rows::new(reader.time_name().as_deref(), outputs, self.show.json)?));
        let notes = reader.for_each(&columns, |label, input| {
            step(input, &mut output)?;
            rows.borrow_mut().iter_mut().try_for_each(|rows| rows.write(label, &output))
        })?;
        tell(&self.file, &notes);
        Ok(rows.take().iter_mut().try_for_each(Rows::flush)?)
    }
}

fn warn_of_warm_up(rows: usize) {
    if rows > 0 {
        note(format_args!("the model starts from rest, so its first {rows} outputs are less exact"));
    }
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

/// Standard input, which sends on the answers so far before it waits for more.
struct Prompting<'a>(&'a RefCell<Option<Rows>>);

impl Read for Prompting<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.borrow_mut().iter_mut().try_for_each(Rows::flush)?;
        io::stdin().read(buffer)
    }
}

/// Predictions as CSV, or else as one JSON object a line.
struct Rows {
    csv: Option<Csv>,
    time: Option<String>,
    names: Vec<String>,
}

impl Rows {
    fn new(time: Option<&str>, names: Vec<String>, json: bool) -> Result<Self> {
        let csv = (!json)
            .then(|| Csv::new(time.into_iter().chain(names.iter().map(String::as_str))))
            .transpose()?;
        Ok(Self { csv, time: time.map(String::from), names })
    }

    fn write(&mut self, label: &str, values: &[f64]) -> Result<()> {
        if let Some(csv) = &mut self.csv {
            return csv.row(self.time.as_ref().map(|_| label), values.iter().copied());
        }
        let time = self.time.clone().map(|name| (name, json!(label)));
        let values = self.names.iter().cloned().zip(values.iter().map(|value| json!(value)));
        print(json!(time.into_iter().chain(values).collect::<Map<_, _>>()))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.csv.iter_mut().try_for_each(Csv::flush)
    }
}
