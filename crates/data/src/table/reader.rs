//! Reading a table as one series.

use std::collections::VecDeque;
use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::Options;
use super::cadence::Step;
use super::cell::{Kind, is_missing};
use super::clock::{Clock, Move};
use super::counter::{
    Count, ROWS, are_stamps, differences, even_step, goes_round, is_counter, looks_timed, numbers,
};
use super::fill::{Filler, Row};
use super::panel::{SHORTEST, distinct, divider, identifiers, series_in_rows, several_series};
use super::records::Record;
use super::rows::{Rows, Sample};
use super::store::Table;
use super::time_columns::{Part, TimeColumns, is_calendar_part};
use crate::{Error, Result, quote, quoted};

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

impl Table {
    /// Reads all columns of numbers in a file. A [`Reader`] can choose among them, or read another source.
    ///
    /// # Errors
    /// As [`Reader::new`] and [`Reader::into_table`], with the file's name.
    pub fn read(path: impl AsRef<Path>, options: &Options) -> Result<Self> {
        let read = || {
            let reader = Reader::new(File::open(&path)?, options, &[])?;
            let columns = reader.numeric_columns();
            reader.into_table(&columns)
        };
        read().map_err(|cause| cause.in_file(path.as_ref()))
    }
}

impl<'a> Reader<'a> {
    /// Works out the layout from the first 4 MiB or 100,000 lines. The `wanted` columns are not taken for the time.
    ///
    /// # Errors
    /// If the source fails, holds no table or several series, or is ambiguous.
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
        let Sample { layout, body, .. } = &rows.sample;
        let mut taken: Vec<_> = wanted.iter().filter_map(|name| layout.column(name).ok()).collect();
        let numbers = (0..layout.width).filter(|&column| layout.kinds[column].is_value());
        if layout.header.is_none() && taken.is_empty() && numbers.clone().count() == wanted.len() {
            taken.extend(numbers);
        }
        let time = TimeColumns::given(layout, body, options)?
            .unwrap_or_else(|| TimeColumns::find(layout, body, &taken));
        if options.date_format.is_some() && time.parts.is_empty() {
            return Err(Error::new("a format of dates is given, but there is no time column").or_set(
                "time",
                "",
                "to name it",
            ));
        }
        let reader = Self { rows, options: options.clone(), time, live };
        if !live && options.time.is_none() {
            reader.check_untimed(&taken)?;
        }
        Ok(reader)
    }

    /// Refuses several series in a table that has no real times to show them.
    fn check_untimed(&self, taken: &[usize]) -> Result<()> {
        let Sample { layout, body, .. } = &self.rows.sample;
        let time = self.time.columns();
        let labelled = time.first().is_some_and(|&column| layout.kinds[column] == Kind::Text);
        let is_real = |&column: &usize| match Count::of(layout, column) {
            Count::Time | Count::Cycle => true,
            Count::Rows => layout.kinds[column] == Kind::Time,
            Count::Unknown => !labelled,
        };
        if time.iter().any(is_real) {
            return Ok(());
        }
        let blocks = || {
            divider(layout, body, &[taken, &time].concat())
                .map(|column| several_series(layout, &body[0], &[column]))
        };
        // To ask for many columns by name is to say that they are channels.
        let across = series_in_rows(layout, body, labelled || layout.kinds[0] == Kind::Text)
            .filter(|_| taken.len() < SHORTEST);
        let error = across.or_else(|| {
            blocks().map(|error| {
                error.or_set("time", "none", "if the rows are really one series, from its oldest")
            })
        });
        error.map_or(Ok(()), Err)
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
        let layout = &self.rows.sample.layout;
        let named = names.iter().map(|name| layout.named(name).ok_or_else(|| layout.absent(name)));
        named.collect::<Result<_>>().or_else(|absent| {
            let all = (0..layout.width)
                .filter(|at| layout.kinds[*at].is_value() && !self.time.columns().contains(at));
            let by_place = [all.collect(), self.numeric_columns()]
                .into_iter()
                .find(|columns: &Vec<_>| columns.len() == names.len());
            by_place
                .filter(|_| layout.header.is_none())
                .ok_or_else(|| absent.or_set("columns", "", "to take others in their place"))
        })
    }

    /// The columns of numbers or flags outside the time that are not nearly empty.
    fn values(&self) -> impl Iterator<Item = usize> {
        let (Sample { layout, body, .. }, time) = (&self.rows.sample, self.time.columns());
        let filled = move |column| body.iter().filter(move |row| !is_missing(row.cell(column)));
        let all: Vec<_> =
            (0..layout.width).filter(|at| layout.kinds[*at].is_value() && !time.contains(at)).collect();
        let most = all.iter().map(|&column| filled(column).take(ROWS).count()).max().unwrap_or(0);
        all.into_iter().filter(move |&column| filled(column).nth(most / 10).is_some())
    }

    /// The positions of the columns that measure something: those of numbers, less the counters, timestamps and
    /// parts of the calendar, unless nothing else is left.
    pub fn numeric_columns(&self) -> Vec<usize> {
        let Sample { layout, body, .. } = &self.rows.sample;
        let measures = |&column: &usize| {
            layout.kinds[column] == Kind::Number
                && !is_counter(layout, body, column)
                && !is_calendar_part(layout, body, column)
        };
        let (measurements, others): (Vec<_>, Vec<_>) = self.values().partition(measures);
        let is_unnamed = |&column: &usize| {
            Count::of(layout, column) == Count::Unknown
                || layout.width == 1
                || !is_counter(layout, body, column)
        };
        if measurements.is_empty() { others.into_iter().filter(is_unnamed).collect() } else { measurements }
    }

    /// The positions of the columns from which `targets` can be learnt: the measurements, the flags, and the parts of
    /// the calendar that come round again. A swept setting that passed for the time is then no longer the time.
    ///
    /// # Errors
    /// If a column may as well be the time as one of several inputs.
    pub fn input_columns(&mut self, targets: &[usize]) -> Result<Vec<usize>> {
        let Sample { layout, body, .. } = &self.rows.sample;
        let is_input = |&column: &usize| match is_calendar_part(layout, body, column) {
            true => goes_round(body, column),
            false => !is_counter(layout, body, column),
        };
        let mut inputs: Vec<_> =
            self.values().filter(|column| !targets.contains(column) && is_input(column)).collect();
        let driven = !inputs.is_empty();
        let recurs = |&&(part, column): &&(Part, usize)| {
            let hourly = part == Part::Hour || self.time.cyclic && self.time.parts.len() == 1;
            driven
                && hourly
                && layout.kinds[column] == Kind::Number
                && !targets.contains(&column)
                && goes_round(body, column)
        };
        inputs.extend(self.time.parts.iter().filter(recurs).map(|part| part.1));
        if self.may_be_swept() {
            if driven {
                let names = layout.names_of(&[&[0], &inputs[..]].concat());
                return Err(Error::new(format!(
                    "{} moves evenly, so it may be the time or an input",
                    quote(&names[0])
                ))
                .or_set("time", &quote(&names[0]), "")
                .or_set("columns", &format!("{:?}", names.join(",")), ""));
            }
            (self.time, inputs) = (TimeColumns::default(), vec![0]);
        }
        inputs.sort_unstable();
        Ok(inputs)
    }

    /// Whether only an even step made the first column the time, and that step is not a counter's.
    fn may_be_swept(&self) -> bool {
        let Sample { layout, body, .. } = &self.rows.sample;
        let values = numbers(body.iter().take(ROWS), 0);
        (self.options.time.is_none() && self.time.columns() == [0] && layout.named[0])
            && (layout.kinds[0], Count::of(layout, 0)) == (Kind::Number, Count::Unknown)
            && !are_stamps(&values)
            && even_step(differences(&values)).is_some_and(|step| step.abs() != 1.0)
    }

    /// The names of the columns that are neither the time nor among `columns`.
    pub fn others(&self, columns: &[usize]) -> Vec<String> {
        let layout = &self.rows.sample.layout;
        let exists = |column: usize| layout.named[column] || layout.kinds[column] != Kind::Missing;
        let others = (0..layout.width)
            .filter(|&at| exists(at) && !columns.contains(&at) && !self.time.columns().contains(&at));
        others.map(|column| layout.names[column].clone()).collect()
    }

    /// Reads these columns into a table, oldest row first.
    ///
    /// # Errors
    /// Naming the line and the column, if a cell is no finite number, the times have no order, or there is a gap
    /// that [`Options::fill`] does not cover. [`Error::Panel`] if the table holds several series.
    pub fn into_table(mut self, columns: &[usize]) -> Result<Table> {
        let mut filler = self.filler(columns)?;
        let mut table =
            Table::new(self.names(columns)?, self.time_name(), filler.clock.clone(), self.options.fill);
        self.drain::<Error>(columns, &mut filler, &mut |row, _| table.push(row))?;
        let (future, mut notes) = (filler.take_future()?, self.rows.notes);
        notes.extend(filler.tally.notes(self.options.fill));
        notes.extend((future > 0).then(|| format!("blank rows at the end, which are the future: {future}")));
        table.finish(notes, future)
    }

    /// Calls `take` with each row's time label and values as soon as they are known, in the file's order.
    /// Returns the [notes](Table::notes).
    ///
    /// # Errors
    /// Those of `take`, and as [`into_table`](Self::into_table).
    pub fn for_each<E: From<Error>>(
        self,
        columns: &[usize],
        mut take: impl FnMut(&str, &[f64]) -> Result<(), E>,
    ) -> Result<Vec<String>, E> {
        self.for_each_row(columns, |row, _| take(row.label, row.values))
    }

    /// As [`for_each`](Self::for_each), with all that is known of each row, and the step as far as the
    /// times have shown it.
    ///
    /// # Errors
    /// As [`for_each`](Self::for_each).
    pub fn for_each_row<E: From<Error>>(
        mut self,
        columns: &[usize],
        mut take: impl FnMut(Row, Option<Step>) -> Result<(), E>,
    ) -> Result<Vec<String>, E> {
        let mut filler = self.filler(columns)?;
        self.drain(columns, &mut filler, &mut take)?;
        Ok(self.rows.notes.into_iter().chain(filler.tally.notes(self.options.fill)).collect())
    }

    fn names(&self, columns: &[usize]) -> Result<Vec<String>> {
        columns.iter().map(|&column| self.name(column)).collect()
    }

    fn filler(&mut self, columns: &[usize]) -> Result<Filler> {
        let width = self.rows.sample.layout.width;
        if columns.is_empty() || columns.iter().any(|&column| column >= width) {
            let error = Error::new(format!(
                "there is no column of measurements among {}",
                quoted(&self.rows.sample.layout.names)
            ));
            return Err(error
                .on(self.rows.sample.body[0].line)
                .or_set("delimiter", "", "")
                .or_set("columns", "", ""));
        }
        let time = self.time_name();
        let clock = time.as_ref().filter(|_| !self.live).map(|name| self.clock(name)).transpose()?;
        Ok(Filler::new(self.options.fill, clock, time.unwrap_or_default(), self.names(columns)?))
    }

    fn clock(&mut self, name: &str) -> Result<Clock> {
        let Sample { layout, body, .. } = &self.rows.sample;
        let labels = self.time.labels(body);
        let rows: Vec<_> = body.iter().map(|row| row.line).zip(labels.iter().map(String::as_str)).collect();
        let clock = Clock::of_rows(&rows, name, self.options.date_format.as_deref(), self.time.cyclic);
        let time = self.time.columns();
        if !clock.as_ref().is_ok_and(|clock| clock.order == 1.0 && !clock.cyclic) {
            let key = identifiers(layout, body, &time);
            if !key.is_empty() {
                let error = several_series(layout, &body[0], &key);
                // Twelve stores in each year look just like its months.
                let may_be_part =
                    (key.len() == 1 && layout.kinds[key[0]] == Kind::Number && labels[0] == labels[1])
                        && looks_timed(layout, body, time[0])
                        && [4, 12].contains(&distinct(body, &key));
                let parts = quote(&layout.names_of(&[time, key].concat()).join(","));
                return Err(if may_be_part {
                    error.or_set("time", &parts, "if it is the quarter or the month")
                } else {
                    error
                });
            }
        }
        let clock = clock?;
        let remarks = [
            clock.cyclic.then_some("come round again, so a missing row would go unseen"),
            clock.newest_first.then_some("run from the newest, so the rows are turned round"),
            (clock.cadence.is_none() && !clock.cyclic && rows.len() > 1)
                .then_some("show no even step, so each row counts as one"),
        ];
        self.rows
            .notes
            .extend(remarks.iter().flatten().map(|remark| format!("the labels in {} {remark}", quote(name))));
        Ok(clock)
    }

    fn drain<E: From<Error>>(
        &mut self,
        columns: &[usize],
        filler: &mut Filler,
        take: &mut impl FnMut(Row, Option<Step>) -> Result<(), E>,
    ) -> Result<(), E> {
        let dated = filler.clock.as_ref().is_some_and(|clock| clock.style.is_calendar());
        let mut numbers =
            self.rows.numbers(&self.options, &if dated { self.time.columns() } else { Vec::new() });
        let (mut row, mut label, mut values) = (Record::default(), String::new(), vec![0.0; columns.len()]);
        let mut recent = VecDeque::new();
        self.rows.sample.body.truncate(ROWS);
        while self.rows.read(&mut row)? {
            self.time.write_label(&row, &mut label);
            self.rows.read_values(&row, columns, &mut numbers, &mut values)?;
            if self.live && !self.time.parts.is_empty() && !self.time.cyclic {
                self.follow(&mut filler.clock, &mut recent, &label, row.line)?;
            }
            let step = filler
                .advance(row.line, &label)
                .map_err(|error| self.next_series(&row, columns).unwrap_or(error))?;
            let size = filler.clock.as_ref().and_then(Clock::step);
            filler.push(step, row.line, &label, &values, &mut |row| take(row, size))?;
        }
        filler.finish(&mut |row| take(row, None))
    }

    /// The refusal of a panel whose first series outlasts the sample, if this row starts its second.
    fn next_series(&self, row: &Record, used: &[usize]) -> Option<Error> {
        let Sample { layout, body, .. } = &self.rows.sample;
        let is_new = |&column: &usize| {
            let first = body[0].cell(column);
            !first.is_empty() && row.cell(column) != first && body.iter().all(|row| row.cell(column) == first)
        };
        let spare = (0..layout.width).filter(|at| !used.contains(at) && !self.time.columns().contains(at));
        let key: Vec<_> = spare.filter(is_new).collect();
        let restarts = self.time.labels(&body[..1]) == self.time.labels(std::slice::from_ref(row));
        (!key.is_empty() && (restarts || key.iter().any(|&column| layout.kinds[column] == Kind::Text)))
            .then(|| several_series(layout, &body[0], &key))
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
            let error = Error::new("a stream must start with its oldest row")
                .at(line, &self.time_name().unwrap_or_default());
            return Err(error.or_edit("name the file instead"));
        }
        if clock.is_none() || found.regularity == 1.0 || young && self.options.fill.is_some() {
            found.resume(labels[labels.len() - 2]);
            *clock = Some(found);
        }
        Ok(())
    }
}
