//! Putting the rows of one sequence in order, and mending their gaps.

use nalgebra::DMatrix;

use super::Options;
use super::clock::Clock;
use super::fill::{Fill, Filler, Row, Tally, with_fills};
use crate::{Error, Result};

/// The most values that are made up, which take 1 GiB.
const MAX_FILLED: u64 = 1 << 27;

/// The rows of one sequence, or of one of its channels, as the file has them.
#[derive(Default)]
pub(crate) struct Strand {
    /// Each row's line and label.
    pub rows: Vec<(usize, String)>,
    pub values: Vec<f64>,
}

/// Mends the sequences of one file.
pub(crate) struct Mender<'a> {
    options: &'a Options,
    fill: Fill,
    tally: Tally,
    /// The name of the time, if the rows have labels.
    pub time: Option<String>,
    /// Whether the labels give only the order, and say nothing of gaps.
    pub ordinal: bool,
    /// The labels, order and clock of the last strand. Most sequences of a file have the same.
    last: Option<(Vec<String>, Vec<usize>, Clock)>,
}

impl<'a> Mender<'a> {
    pub fn new(options: &'a Options) -> Self {
        let fill = match options.fill {
            Some(Fill::Skip) => Fill::Drop,
            fill => fill.unwrap_or(Fill::Refuse),
        };
        Self { options, fill, tally: Tally::default(), time: None, ordinal: false, last: None }
    }

    /// The refusal of a gap, unless gaps are mended.
    pub fn refusal(&self, gap: String) -> Option<Error> {
        (self.fill == Fill::Refuse).then(|| with_fills(Error::new(gap)))
    }

    /// The values of the channels with these `names`, oldest first and with no gaps.
    pub fn mend(&mut self, strand: &Strand, names: &[String]) -> Result<DMatrix<f64>> {
        let (order, clock) = self.ordered(strand)?;
        let mut filler =
            Filler::new(Some(self.fill), clock, self.time.clone().unwrap_or_default(), names.to_vec());
        filler.tally = std::mem::take(&mut self.tally);
        let (channels, mut values) = (names.len(), Vec::new());
        let mut keep = |row: Row| {
            values.extend_from_slice(row.values);
            Ok::<_, Error>(())
        };
        for at in order {
            let (line, label) = &strand.rows[at];
            let step = filler.advance(*line, label)?;
            filler.push(step, *line, label, &strand.values[at * channels..][..channels], &mut keep)?;
        }
        filler.finish(&mut keep)?;
        if filler.is_backward() {
            values = values.rchunks(channels).flatten().copied().collect();
        }
        self.tally = filler.tally;
        if self.tally.missing > MAX_FILLED {
            return Err(Error::new("the filled gaps pass the limit of 1 GiB in memory"));
        }
        Ok(DMatrix::from_vec(channels, values.len() / channels, values))
    }

    fn ordered(&mut self, strand: &Strand) -> Result<(Vec<usize>, Option<Clock>)> {
        let (mut order, labels) =
            (Vec::from_iter(0..strand.rows.len()), strand.rows.iter().map(|row| &row.1));
        let Some(time) = &self.time else { return Ok((order, None)) };
        if let Some((_, order, clock)) = self.last.as_ref().filter(|last| labels.clone().eq(&last.0)) {
            return Ok((order.clone(), Some(clock.clone())));
        }
        let clock = self.sort(strand, time, &mut order)?;
        self.last = Some((labels.cloned().collect(), order.clone(), clock.clone()));
        Ok((order, Some(clock)))
    }

    /// Sorts rows that run neither way, and gives their clock.
    fn sort(&self, strand: &Strand, time: &str, order: &mut [usize]) -> Result<Clock> {
        let clock_of = |order: &[usize]| {
            let rows = order.iter().take(1000).map(|&at| (strand.rows[at].0, strand.rows[at].1.as_str()));
            Clock::of_rows(&Vec::from_iter(rows), time, self.options.date_format.as_deref(), false)
        };
        let mut clock = clock_of(order)?;
        let mut last = None;
        let mut read = |row: &(usize, String)| {
            last = clock.style.read(&row.1, last);
            last.map(|moment| moment.at)
        };
        let times: Option<Vec<_>> = strand.rows.iter().map(&mut read).collect();
        if let Some(times) = times.filter(|times| !times.is_sorted() && !times.iter().rev().is_sorted()) {
            order.sort_by(|&one, &other| times[one].total_cmp(&times[other]));
            clock = clock_of(order)?;
        }
        clock.cadence = clock.cadence.filter(|_| !self.ordinal);
        Ok(clock)
    }

    pub fn notes(&self) -> impl Iterator<Item = String> {
        self.tally.notes(Some(self.fill))
    }
}
