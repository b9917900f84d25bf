//! Reading a table as one series.

use std::collections::VecDeque;
use std::fmt;
use std::io::Read;

use super::cell::Kind;
use super::clock::{Clock, Move};
use super::fill::{Filler, Sink, mending_note};
use super::records::Record;
use super::roles::{TimeColumns, is_counter};
use super::rows::Rows;
use super::{Options, Table};
use crate::{Error, Result, quote};

/// The latest labels of a stream, from which its clock is found again when a label surprises it.
const RECENT: usize = 64;

/// A table whose layout is known, and whose rows are still to be read.
pub struct Reader<'a> {
    rows: Rows<'a>,
    options: Options,
    time: TimeColumns,
    live: bool,
}

impl fmt::Debug for Reader<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Reader")
            .field("columns", &self.rows.sample.layout.names)
            .finish_non_exhaustive()
    }
}

impl<'a> Reader<'a> {
    /// Works out the layout from the first 4 MiB or 100,000 lines. The `wanted` columns are not taken for the time.
    ///
    /// # Errors
    /// If the source fails, holds no table, or is ambiguous.
    pub fn new(source: impl Read + 'a, options: &Options, wanted: &[String]) -> Result<Self> {
        Self::open(Box::new(source), options, wanted, false)
    }

    /// As [`new`](Self::new), but waits only for the first row with the `wanted` columns. The oldest row must
    /// come first.
    ///
    /// # Errors
    /// As [`new`](Self::new).
    pub fn live(source: impl Read + 'a, options: &Options, wanted: &[String]) -> Result<Self> {
        Self::open(Box::new(source), options, wanted, true)
    }

    fn open(source: Box<dyn Read + 'a>, options: &Options, wanted: &[String], live: bool) -> Result<Self> {
        let rows = Rows::new(source, options, wanted, live)?;
        let layout = &rows.sample.layout;
        let mut taken: Vec<_> = wanted.iter().filter_map(|name| layout.column(name).ok()).collect();
        let numbers = (0..layout.width).filter(|&column| layout.kinds[column] == Kind::Number);
        if layout.header.is_none() && taken.is_empty() && numbers.clone().count() == wanted.len() {
            taken.extend(numbers);
        }
        let time = TimeColumns::find(layout, &rows.sample.body, options, &taken)?;
        Ok(Self { rows, options: options.clone(), time, live })
    }

    /// The name of the time column, if there is one.
    pub fn time_name(&self) -> Option<String> {
        self.time.name(&self.rows.sample.layout)
    }

    /// The name of a column.
    ///
    /// # Errors
    /// If there is no such column, or its name is not valid text.
    pub fn name(&self, column: usize) -> Result<String> {
        self.rows.name(column)
    }

    /// The position of the column with this name, or else with this number from 1.
    ///
    /// # Errors
    /// If there is none.
    pub fn column(&self, name: &str) -> Result<usize> {
        self.rows.sample.layout.column(name)
    }

    /// The columns with exactly these names. With no header, the columns of numbers if there are as many.
    ///
    /// # Errors
    /// If one is absent.
    pub fn columns_named(&self, names: &[String]) -> Result<Vec<usize>> {
        let (layout, numeric) = (&self.rows.sample.layout, self.numeric_columns());
        let named = names.iter().map(|name| layout.named(name).ok_or_else(|| layout.absent(name)));
        let by_place = layout.header.is_none() && numeric.len() == names.len();
        named.collect::<Result<_>>().or_else(|absent| match by_place {
            true => Ok(numeric),
            false => Err(Error::Table(format!("{absent}; --columns says which to take instead"))),
        })
    }

    /// The positions of the columns of numbers, less those that count rows or time.
    pub fn numeric_columns(&self) -> Vec<usize> {
        let (layout, body) = (&self.rows.sample.layout, &self.rows.sample.body);
        let numbers =
            (0..layout.width).filter(|&at| layout.kinds[at] == Kind::Number && !self.time.contains(at));
        let is_row_number =
            |column| column == 0 && !self.time.parts.is_empty() && is_counter(layout, body, column);
        let several = numbers.clone().count() > 1;
        numbers.filter(|&column| !(several && is_row_number(column))).collect()
    }

    /// The names of the columns that are neither the time nor among `columns`.
    pub fn others(&self, columns: &[usize]) -> Vec<String> {
        let layout = &self.rows.sample.layout;
        let exists = |column: usize| layout.named[column] || layout.kinds[column] != Kind::Missing;
        let others =
            (0..layout.width).filter(|&at| exists(at) && !columns.contains(&at) && !self.time.contains(at));
        others.map(|column| layout.names[column].clone()).collect()
    }

    /// Reads these columns into a table, oldest row first.
    ///
    /// # Errors
    /// Naming the line and the column, if a cell is no finite number, the times are out of order, or there is a
    /// gap that [`Options::fill`] does not cover.
    pub fn into_table(mut self, columns: &[usize]) -> Result<Table> {
        let mut filler = self.filler(columns)?;
        let mut table = Table::new(self.names(columns)?, self.time_name(), filler.clock.clone());
        self.drain::<Error>(columns, &mut filler, &mut |label, values| table.push(label, values))?;
        table.finish(self.rows.notes)
    }

    /// Calls `take` with each row's time label and values as soon as they are known, in the file's order.
    /// Returns the [notes](Table::notes).
    ///
    /// # Errors
    /// Those of `take`, and as [`into_table`](Self::into_table).
    pub fn for_each<E: From<Error>>(
        mut self,
        columns: &[usize],
        mut take: impl FnMut(&str, &[f64]) -> std::result::Result<(), E>,
    ) -> std::result::Result<Vec<String>, E> {
        let mut filler = self.filler(columns)?;
        self.drain(columns, &mut filler, &mut take)?;
        Ok(self.rows.notes)
    }

    fn names(&self, columns: &[usize]) -> Result<Vec<String>> {
        columns.iter().map(|&column| self.name(column)).collect()
    }

    fn filler(&mut self, columns: &[usize]) -> Result<Filler> {
        let width = self.rows.sample.layout.width;
        if columns.is_empty() || columns.iter().any(|&column| column >= width) {
            let (names, first) = (self.others(&[]).join(", "), &self.rows.sample.body[0]);
            let reason = format!("there is no column of numbers to read among {}", quote(&names));
            return Err(Error::Line {
                line: first.line,
                reason: format!("{reason}; is --delimiter or --time needed?"),
            });
        }
        let time = self.time_name().unwrap_or_default();
        let mut clock = None;
        if !self.live && !self.time.parts.is_empty() {
            let body = &self.rows.sample.body;
            let mut labels = vec![String::new(); body.len()];
            body.iter().zip(&mut labels).for_each(|(row, label)| self.time.write_label(row, label));
            let rows: Vec<_> =
                body.iter().map(|row| row.line).zip(labels.iter().map(String::as_str)).collect();
            clock = find_clock(&rows, &time, &self.options)?.filter(|_| !self.time.cyclic);
            let remark = match &clock {
                None => Some("are not understood as times, so the rows are taken as they come"),
                Some(clock) if clock.newest_first => {
                    Some("run from the newest, so the rows are turned round")
                }
                Some(clock) if clock.cadence.is_none() && rows.len() > 1 => {
                    Some("are not evenly spaced, but each row counts as one step")
                }
                Some(_) => None,
            };
            self.rows.notes.extend(remark.map(|remark| format!("the labels in {} {remark}", quote(&time))));
        }
        Ok(Filler::new(self.options.fill, clock, time, self.names(columns)?))
    }

    fn drain<E: From<Error>>(
        &mut self,
        columns: &[usize],
        filler: &mut Filler,
        sink: &mut Sink<E>,
    ) -> std::result::Result<(), E> {
        let mut numbers = self.rows.numbers(&self.options);
        let (mut row, mut label, mut values) = (Record::default(), String::new(), vec![0.0; columns.len()]);
        let mut recent = VecDeque::new();
        self.rows.sample.body = Vec::new();
        while self.rows.read(&mut row)? {
            self.time.write_label(&row, &mut label);
            self.rows.read_values(&row, columns, &mut numbers, &mut values)?;
            if self.live && !self.time.parts.is_empty() {
                self.follow(&mut filler.clock, &mut recent, &label, row.line)?;
            }
            filler.push(row.line, &label, &values, sink)?;
        }
        filler.finish(sink)?;
        self.rows.notes.extend(mending_note(filler.mended, self.options.fill));
        Ok(())
    }

    /// Keeps a stream's clock up to date: its first rows cannot show the step, nor which number is the month.
    fn follow(
        &self,
        clock: &mut Option<Clock>,
        recent: &mut VecDeque<String>,
        label: &str,
        line: usize,
    ) -> Result<()> {
        let young = recent.len() < RECENT;
        let mut kept = if young { String::new() } else { recent.pop_front().unwrap_or_default() };
        label.clone_into(&mut kept);
        recent.push_back(kept);
        let surprised = clock.as_ref().is_some_and(|clock| !matches!(clock.peek(label), Ok((_, Move::Next))));
        if !(young && clock.as_ref().is_none_or(|clock| clock.cadence.is_none()) || surprised)
            || recent.len() < 2
        {
            return Ok(());
        }
        let labels: Vec<_> = recent.iter().map(String::as_str).collect();
        let Some(mut found) = Clock::find(&labels, self.options.date_format.as_deref()) else {
            return Ok(());
        };
        if found.newest_first {
            let reason =
                "a stream must start with its oldest row; name the file instead, or give --time none".into();
            return Err(Error::Cell { line, column: quote(&self.time_name().unwrap_or_default()), reason });
        }
        if clock.is_none() || found.regularity == 1.0 || young && self.options.fill.is_some() {
            found.resume(labels[labels.len() - 2]);
            *clock = Some(found);
        }
        Ok(())
    }
}

/// The clock of rows given as line and label, unless the labels are not understood.
pub(super) fn find_clock(rows: &[(usize, &str)], column: &str, options: &Options) -> Result<Option<Clock>> {
    let labels: Vec<_> = rows.iter().map(|row| row.1).collect();
    let clock = Clock::find(&labels, options.date_format.as_deref());
    let at = |row: usize, fault: &str| {
        Err(Error::Cell {
            line: rows[row].0,
            column: quote(column),
            reason: format!("{} {fault}", quote(labels[row])),
        })
    };
    match &clock {
        Some(Clock { doubt: Some(row), .. }) => {
            at(*row, "may have the day or the month first; give --date-format, such as %d/%m/%Y or %m/%d/%Y")
        }
        None if options.date_format.is_some() => at(0, "does not match --date-format"),
        _ => Ok(clock),
    }
}
