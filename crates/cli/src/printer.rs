//! Rows of results on standard output.

use std::borrow::Cow;
use std::io::{self, StdoutLock};

use anyhow::Result;
use echoform::nalgebra::DMatrix;
use echoform_data::table::{Panel, Table};
use serde_json::{Value, json};

use crate::output::{print, printable};
use crate::panel::{Cell, Sheet};

/// Writes CSV, or else one JSON object a line.
pub struct Printer {
    csv: Option<csv::Writer<StdoutLock<'static>>>,
    header: Vec<String>,
    /// How many columns of identifiers or labels stand before the results.
    keys: usize,
}

impl Printer {
    pub fn new(keys: impl IntoIterator<Item: Into<String>>, names: &[String], json: bool) -> Result<Self> {
        let keys = Vec::from_iter(keys.into_iter().map(Into::into));
        let header = [&keys, names].concat();
        let writer = || csv::WriterBuilder::new().buffer_capacity(1 << 16).from_writer(io::stdout().lock());
        let mut printer = Self { csv: (!json).then(writer), header: header.clone(), keys: keys.len() };
        if !json {
            printer.write(&header, [])?;
        }
        Ok(printer)
    }

    /// A number has the fewest digits that read back exactly.
    pub fn write<'a>(&mut self, keys: &'a [String], cells: impl IntoIterator<Item = Cell<'a>>) -> Result<()> {
        let Some(csv) = &mut self.csv else { return print(row_json(&self.header, keys, cells)) };
        let mut digits = zmij::Buffer::new();
        for cell in keys.iter().map(|key| Cell::Text(key)).chain(cells) {
            let text = match cell {
                Cell::Text(text) => inert(text),
                Cell::Whole(count) => count.to_string().into(),
                Cell::Number(number) if number.is_nan() => "".into(),
                Cell::Number(number) => digits.format(number).into(),
            };
            csv.write_field(text.as_bytes()).map_err(unwrapped)?;
        }
        csv.write_record(None::<&[u8]>).map_err(unwrapped)
    }

    /// The `label` is printed if there is a column for it.
    pub fn numbers(&mut self, label: &str, values: &[f64]) -> Result<()> {
        let label = (self.keys > 0).then_some(Cell::Text(label));
        self.write(&[], label.into_iter().chain(values.iter().copied().map(Cell::Number)))
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.csv.iter_mut().try_for_each(csv::Writer::flush)
    }
}

pub fn print_sheet(panel: &Panel, Sheet { header, mut rows }: Sheet, json: bool) -> Result<()> {
    let mut printer = Printer::new(&panel.ids, &header, json)?;
    rows.try_for_each(|(series, cells)| printer.write(&series.id, cells))?;
    Ok(printer.flush()?)
}

/// The steps that follow a table, with their times where those can be continued.
pub fn print_future(table: &Table, names: &[String], future: &DMatrix<f64>, json: bool) -> Result<()> {
    let labels = table.future(future.ncols());
    let mut printer = Printer::new(table.time_name().filter(|_| labels.is_some()), names, json)?;
    for (step, values) in future.column_iter().enumerate() {
        printer.numbers(labels.as_ref().map_or("", |labels| &labels[step]), values.as_slice())?;
    }
    Ok(printer.flush()?)
}

/// The `header` has the names of the keys, and then those of the cells.
pub fn row_json<'a>(header: &[String], keys: &[String], cells: impl IntoIterator<Item = Cell<'a>>) -> Value {
    let cells = cells.into_iter().map(|cell| match cell {
        Cell::Text(text) => json!(text),
        Cell::Whole(count) => json!(count),
        Cell::Number(number) => json!(number),
    });
    header.iter().cloned().zip(keys.iter().map(|key| json!(key)).chain(cells)).collect()
}

/// Keeps a closed pipe recognisable.
fn unwrapped(error: csv::Error) -> anyhow::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(cause) => cause.into(),
        other => anyhow::anyhow!("{other:?}"),
    }
}

/// Puts an apostrophe wherever a spreadsheet could see a formula start, even one that splits at semicolons.
fn inert(text: &str) -> Cow<'_, str> {
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~') && byte != b';')
        && text.starts_with(char::is_alphanumeric)
    {
        return text.into();
    }
    let is_formula =
        |part: &str| part.trim_start_matches([' ', '"']).starts_with(['=', '+', '-', '@', '\t', '\r']);
    if !text.split(';').any(is_formula) && !text.contains(char::is_control)
        || text.parse::<f64>().is_ok_and(f64::is_finite)
    {
        return text.into();
    }
    let text = printable(&text.replace(['\n', '\t'], " "));
    let parts = text.split(';').map(|part| if is_formula(part) { format!("'{part}") } else { part.into() });
    parts.collect::<Vec<_>>().join(";").into()
}
