//! Opening the user's files, and the options that say how to read them.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use echoform::file::{NamedModel, Names};
use echoform_data::Sequences;
use echoform_data::table::{Decimal, Encoding, Fill, LongForm, Options, Panel, PanelForm, Reader, Table};

use crate::given::flag;
use crate::output::{list, note};

/// The path that stands for standard input.
pub const STDIN: &str = "-";
/// The largest `.ts` or model file, which are read whole.
const MAX_BYTES: u64 = 1 << 30;

#[derive(clap::Args)]
#[command(next_help_heading = "Reading tables (worked out from the file unless given)")]
pub struct Format {
    /// What to do about missing values and missing dates [default: step over them in a series, and repeat the
    /// previous value in a set of sequences]
    #[arg(long, value_name = "HOW", value_parser = choice(&[
        ("linear", Fill::Linear), ("previous", Fill::Previous), ("zero", Fill::Zero), ("skip", Fill::Skip),
        ("drop", Fill::Drop), ("refuse", Fill::Refuse),
    ]))]
    fill: Option<Fill>,
    /// A cell that stands for a missing value, such as -999. Repeat the option for several
    #[arg(long, value_name = "CODE", allow_hyphen_values = true)]
    missing: Vec<String>,
    /// Read only the rows with these values, such as one series of several
    #[arg(long, value_name = "COLUMN=VALUE", value_delimiter = ',')]
    only: Vec<String>,
    /// The columns that make up the time, by name or number, or `none` for one series that starts with its oldest row
    #[arg(long, value_name = "A,B")]
    time: Option<String>,
    /// How dates are written, such as %d/%m/%Y
    #[arg(long, value_name = "PATTERN")]
    date_format: Option<String>,
    /// The line of the column names, or 0 if there are none
    #[arg(long, value_name = "LINE")]
    header: Option<usize>,
    /// What separates cells: comma, semicolon, tab, space, or any one character
    #[arg(long, value_name = "MARK", value_parser = delimiter)]
    delimiter: Option<u8>,
    /// The decimal mark
    #[arg(long, value_name = "MARK", value_parser = choice(&[("point", Decimal::Point), ("comma", Decimal::Comma)]))]
    decimal: Option<Decimal>,
    /// The encoding of a file with no byte-order mark, such as windows-1252 [default: utf-8]
    #[arg(long, value_name = "NAME", value_parser = encoding)]
    encoding: Option<&'static Encoding>,
}

fn choice<T: Copy + Send + Sync>(choices: &'static [(&'static str, T)]) -> impl TypedValueParser<Value = T> {
    let value =
        |name: String| choices.iter().find(|choice| choice.0 == name).map(|choice| choice.1).ok_or("unknown");
    PossibleValuesParser::new(choices.iter().map(|choice| choice.0)).try_map(value)
}

fn delimiter(name: &str) -> Result<u8, &'static str> {
    match name.as_bytes() {
        b"comma" => Ok(b','),
        b"semicolon" => Ok(b';'),
        b"tab" | b"\\t" => Ok(b'\t'),
        b"space" => Ok(b' '),
        &[mark] if !b"\"\r\n".contains(&mark) => Ok(mark),
        _ => Err("it must be comma, semicolon, tab, space, or one ASCII character"),
    }
}

fn encoding(name: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(name.as_bytes())
        .ok_or("try utf-8, utf-16, windows-1252, shift_jis or gbk")
}

impl Format {
    pub fn options(&self) -> Options {
        let mut options = Options::default();
        (options.fill, options.header, options.encoding) = (self.fill, self.header, self.encoding);
        (options.delimiter, options.decimal) = (self.delimiter, self.decimal);
        (options.time, options.date_format) = (self.time.clone(), self.date_format.clone());
        // A comma that starts no new condition belongs to a value.
        let only = self.only.chunk_by(|_, next| !next.contains('=')).map(|parts| parts.join(","));
        options.missing(self.missing.clone()).only(only.collect())
    }

    /// Reads the columns that `choose` picks, and tells what was skipped or mended.
    pub fn table(
        &self,
        path: &Path,
        wanted: &[String],
        choose: impl FnOnce(&mut Reader) -> Result<Vec<usize>>,
    ) -> Result<Table> {
        let read = || {
            let mut reader = Reader::new(open(path)?, &self.options(), wanted)?;
            let columns = choose(&mut reader)?;
            Ok(reader.into_table(&columns)?)
        };
        read().map_err(in_file(path)).inspect(|table| tell(path, table.notes()))
    }

    /// Reads the series of a table, and tells which columns have which role.
    pub fn panel(&self, path: &Path, form: &PanelForm) -> Result<Panel> {
        let read = || Ok(form.read(open(path)?, &self.options())?);
        let panel = read().map_err(in_file(path))?;
        tell(path, &panel.notes);
        let (first, time) =
            (&panel.series[0], panel.time.as_ref().map_or(String::new(), |name| format!(" by {name}")));
        let size = match first.labels.len() {
            _ if !panel.ids.is_empty() => {
                format!(
                    "{} series, told apart by {}",
                    panel.series.len() + panel.failures.len(),
                    list(&panel.ids)
                )
            }
            used if used < first.steps => format!("{} rows, of which the last {used} are used", first.steps),
            rows => format!("{rows} rows"),
        };
        note(format_args!("{}{time}: {size}", list(&panel.targets)));
        if !panel.inputs.is_empty() {
            note(format_args!("known in advance: {}", list(&panel.inputs)));
        }
        Ok(panel)
    }

    /// Reads a `.ts` file, whose channels have no names, or a table. Unless the `form` has columns, it takes the
    /// `usual` ones, if there are any.
    pub fn sequences(&self, path: &Path, form: &LongForm, usual: &[String]) -> Result<Sequences> {
        let is_numbers = || usual.iter().all(|name| name.parse::<usize>().is_ok());
        let inherits = form.columns.is_empty() && (!is_ts(path) || is_numbers());
        let form = if inherits { &form.clone().columns(usual.to_vec()) } else { form };
        let mut options = self.options();
        // As the library does with the gaps in a sequence.
        options.fill.get_or_insert(Fill::Previous);
        if is_ts(path) {
            check_size(path)?;
            let mut read = Sequences::read_ts(path, &options)?;
            tell(path, &read.notes);
            if form.columns.is_empty() && !usual.is_empty() {
                tell(path, &[format!("its channels have no names, and are taken as {}", list(usual))]);
            }
            if !form.columns.is_empty() {
                let channels = read.set.sequences[0].nrows();
                let row = |name: &String| {
                    let row = name
                        .parse()
                        .ok()
                        .filter(|number| (1..=channels).contains(number))
                        .map(|number: usize| number - 1);
                    row.ok_or_else(|| anyhow!("the channels of {} are numbered 1 to {channels}, so --columns cannot name {name:?}", path.display()))
                };
                let rows = form.columns.iter().map(row).collect::<Result<Vec<_>>>()?;
                read.set.sequences.iter_mut().for_each(|sequence| *sequence = sequence.select_rows(&rows));
            }
            return Ok(read);
        }
        let read = || Ok(form.read(open(path)?, &options)?);
        read().map_err(in_file(path)).inspect(|sequences| tell(path, &sequences.notes))
    }
}

/// The named columns, or else all columns of numbers that are not `taken`.
pub fn chosen(reader: &Reader, names: &[String], taken: &[usize]) -> Result<Vec<usize>> {
    if !names.is_empty() {
        let columns = names.iter().map(|name| reader.column(name)).collect::<Result<Vec<_>, _>>()?;
        let repeated = (1..columns.len()).find(|&at| columns[..at].contains(&columns[at]));
        return repeated.map_or(Ok(columns), |at| Err(anyhow!("the column {:?} is named twice", names[at])));
    }
    let columns: Vec<_> =
        reader.numeric_columns().into_iter().filter(|column| !taken.contains(column)).collect();
    tell_left_out(reader, &[&columns, taken].concat());
    Ok(columns)
}

pub fn tell_left_out(reader: &Reader, used: &[usize]) {
    let others = reader.others(used);
    if !others.is_empty() {
        note(format_args!("left out, as no measurements: {}", list(&others)));
    }
}

/// What a model keeps of the table that it was fitted to.
pub fn names_of(table: &Table, inputs: &[String], outputs: &[String]) -> Names {
    let mut names = Names::new(inputs, outputs);
    names.step = table.step().map(|step| step.to_string());
    names
}

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

pub fn is_ts(path: &Path) -> bool {
    has_extension(path, "ts")
}

pub fn load(model: &Path) -> Result<NamedModel> {
    check_size(model)?;
    Ok(NamedModel::load(model)?)
}

pub fn check_size(path: &Path) -> Result<()> {
    let size = std::fs::metadata(path).map_or(0, |file| file.len());
    ensure!(
        size <= MAX_BYTES,
        "{} has {size} bytes, but the limit for this kind of file is 1 GiB",
        path.display()
    );
    Ok(())
}

fn open(path: &Path) -> Result<Box<dyn Read>> {
    Ok(if path == STDIN { Box::new(io::stdin()) } else { Box::new(File::open(path)?) })
}

/// Standard input, which calls a function to send on the answers so far before it waits for more.
pub struct Prompting<F>(pub F);

impl<F: FnMut() -> io::Result<()>> Read for Prompting<F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0().and_then(|()| io::stdin().read(buffer))
    }
}

fn shown(path: &Path) -> String {
    if path == STDIN { "standard input".into() } else { path.display().to_string() }
}

/// Names the file in an error's message, and keeps its cause.
pub fn in_file(path: &Path) -> impl Fn(anyhow::Error) -> anyhow::Error {
    move |error| {
        let message = format!("{}: {}", shown(path), worded(&error));
        error.context(message)
    }
}

/// An error's message, with the reader's remedies as flags.
pub fn worded(error: &anyhow::Error) -> String {
    let outermost = error.chain().next().and_then(|error| error.downcast_ref::<echoform_data::Error>());
    outermost.map_or_else(|| error.to_string(), with_flags)
}

pub fn with_flags(error: &echoform_data::Error) -> String {
    error.worded(&|option, value| format!("give {} {value}", flag(option)).trim_end().into())
}

pub fn tell(path: &Path, notes: &[String]) {
    notes.iter().for_each(|text| note(format_args!("{}: {text}", shown(path))));
}
