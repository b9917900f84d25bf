//! Gaps in the times and in the values.

use std::collections::VecDeque;

use nalgebra::DMatrix;

use super::clock::{Clock, Move};
use crate::{Error, Result, quote};

/// The longest gap that is filled, in rows.
const LONGEST: u64 = 100_000;
/// The most values that wait for the end of a gap.
const MAX_WAITING: usize = 1 << 22;
pub(crate) const ADVICE: &str = "give --fill linear, previous, zero or skip";

/// What to do where a value or a whole row is missing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fill {
    /// Draw a line between its neighbours. At either end, take the nearest value.
    Linear,
    /// Take the last value before it. At the start, take the first.
    Previous,
    /// Take 0.
    Zero,
    /// Leave the row out, and close up the rest.
    Skip,
}

/// Takes a row's label and values.
pub(super) type Sink<'a, E> = dyn FnMut(&str, &[f64]) -> std::result::Result<(), E> + 'a;

/// Passes rows on in the file's order, with none missing and no NaN.
pub(crate) struct Filler {
    fill: Option<Fill>,
    pub clock: Option<Clock>,
    time: String,
    names: Vec<String>,
    waiting: VecDeque<(String, Vec<f64>)>,
    /// Each column's last known value, and the rows since.
    known: Vec<(Option<f64>, usize)>,
    /// The values that were filled in, or the gaps that were skipped.
    pub mended: u64,
    read: u64,
    added: u64,
}

impl Filler {
    pub fn new(fill: Option<Fill>, clock: Option<Clock>, time: String, names: Vec<String>) -> Self {
        let known = vec![(None, 0); names.len()];
        Self { fill, clock, time, names, waiting: VecDeque::new(), known, mended: 0, read: 0, added: 0 }
    }

    /// Mends a whole sequence, given as each row's line, label and values, and counts that in `mended`. The result
    /// starts with the oldest row.
    pub fn whole<'a>(
        mut self,
        rows: impl Iterator<Item = (usize, &'a str, &'a [f64])>,
        mended: &mut u64,
    ) -> Result<DMatrix<f64>> {
        let (channels, mut values) = (self.names.len(), Vec::new());
        let mut keep = |_: &str, row: &[f64]| {
            values.extend_from_slice(row);
            Ok::<_, Error>(())
        };
        for (line, label, row) in rows {
            self.push(line, label, row, &mut keep)?;
        }
        self.finish(&mut keep)?;
        *mended += self.mended;
        if self.clock.is_some_and(|clock| clock.newest_first) {
            values = values.rchunks(channels).flatten().copied().collect();
        }
        Ok(DMatrix::from_vec(channels, values.len() / channels, values))
    }

    /// Takes a row, in which NaN stands for a missing value.
    pub fn push<E: From<Error>>(
        &mut self,
        line: usize,
        label: &str,
        values: &[f64],
        sink: &mut Sink<E>,
    ) -> std::result::Result<(), E> {
        self.read += 1;
        let step = self.clock.as_mut().map_or(Ok(Move::Next), |clock| clock.advance(label));
        let at_time = |reason| Error::Cell { line, column: quote(&self.time), reason };
        match (step.map_err(at_time)?, self.fill) {
            (Move::Next, _) => {}
            (_, Some(Fill::Skip)) => self.mended += 1,
            (Move::OffGrid, _) => {
                let reason = format!(
                    "{} is not a whole number of steps from the row before; correct it, or give --fill skip",
                    quote(label)
                );
                return Err(at_time(reason).into());
            }
            (Move::Gap(from, rows), fill) => {
                let label_of = |filler: &Self, row| filler.clock.as_ref().map(|clock| clock.below(from, row));
                let too_long = rows > LONGEST || self.added + rows > LONGEST + 10 * self.read;
                if fill.is_none() || too_long {
                    let limit =
                        "that passes the limit of 100,000 rows, or 10 for each row read; give --fill skip";
                    let (first, label) = (quote(&label_of(self, 1).unwrap_or_default()), quote(label));
                    let missing = if rows == 1 {
                        format!("{first} is")
                    } else {
                        format!("{rows} rows from {first} are")
                    };
                    let advice = if too_long { limit.into() } else { format!("{ADVICE}, or --time none") };
                    return Err(at_time(format!(
                        "there is a gap: {missing} missing before {label}; {advice}"
                    ))
                    .into());
                }
                self.added += rows;
                let blank = vec![f64::NAN; values.len()];
                for row in 1..=rows {
                    self.push_values(line, &label_of(self, row).unwrap_or_default(), &blank, sink)?;
                }
            }
        }
        self.push_values(line, label, values, sink)
    }

    fn push_values<E: From<Error>>(
        &mut self,
        line: usize,
        label: &str,
        values: &[f64],
        sink: &mut Sink<E>,
    ) -> std::result::Result<(), E> {
        let gap = values.iter().position(|value| value.is_nan());
        let at = |column: usize, reason| Error::Cell { line, column: quote(&self.names[column]), reason };
        match (gap, self.fill) {
            (None, None | Some(Fill::Skip)) => return sink(label, values),
            (Some(column), None) => return Err(at(column, format!("the value is missing; {ADVICE}")).into()),
            (Some(_), Some(Fill::Skip)) => {
                self.mended += 1;
                return Ok(());
            }
            (Some(column), _) if self.waiting.len() * (values.len() + 12) > MAX_WAITING => {
                let reason = format!(
                    "the gap passes the limit of {} rows; give --fill skip or zero",
                    self.waiting.len()
                );
                return Err(at(column, reason).into());
            }
            _ => self.waiting.push_back((label.into(), values.to_vec())),
        }
        let backward = self.clock.as_ref().is_some_and(|clock| clock.newest_first);
        for (column, &value) in values.iter().enumerate() {
            let (before, rows) = self.known[column];
            if value.is_nan() {
                self.mended += 1;
                let at_once = match self.fill {
                    Some(Fill::Zero) => Some(0.0),
                    Some(Fill::Previous) if !backward => before,
                    _ => None,
                };
                match at_once.zip(self.waiting.back_mut()) {
                    Some((value, row)) => row.1[column] = value,
                    None => self.known[column].1 += 1,
                }
                continue;
            }
            let before = before.filter(|_| self.fill == Some(Fill::Linear));
            for (back, row) in (1..=rows).zip(self.waiting.iter_mut().rev().skip(1)) {
                // The same bits whichever way the file runs.
                let weight = |distance: usize| distance as f64 / (rows + 1) as f64;
                row.1[column] =
                    before.map_or(value, |before| before * weight(back) + value * weight(rows + 1 - back));
            }
            self.known[column] = (Some(value), 0);
        }
        while let Some((label, values)) =
            self.waiting.pop_front_if(|row| !row.1.iter().any(|value| value.is_nan()))
        {
            sink(&label, &values)?;
        }
        Ok(())
    }

    /// Passes on the rows whose gaps reach the end.
    pub fn finish<E: From<Error>>(&mut self, sink: &mut Sink<E>) -> std::result::Result<(), E> {
        for (label, mut values) in std::mem::take(&mut self.waiting) {
            for (column, value) in values.iter_mut().enumerate().filter(|pair| pair.1.is_nan()) {
                *value = self.nearest(column)?;
            }
            sink(&label, &values)?;
        }
        Ok(())
    }

    fn nearest(&self, column: usize) -> Result<f64> {
        let empty = || Error::Table(format!("the column {} has no values", quote(&self.names[column])));
        self.known[column].0.ok_or_else(empty)
    }
}

pub(crate) fn mending_note(mended: u64, fill: Option<Fill>) -> Option<String> {
    let what = if fill == Some(Fill::Skip) { "gaps closed up" } else { "missing values filled in" };
    (mended > 0).then(|| format!("{what}: {mended}"))
}
