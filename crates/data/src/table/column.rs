//! What the name and the sampled cells of one column say: whether it counts rows or time, or measures something.

use std::collections::HashSet;

use super::cell::{Kind, is_among, number};
use super::clock::Clock;
use super::layout::Layout;
use super::records::Record;
use super::share;
use super::stamp::{YEARS, has_year};

/// The rows that decide what a column is.
pub(super) const ROWS: usize = 500;

#[rustfmt::skip]
const TIME_WORDS: [&str; 29] = [
    "t", "time", "times", "date", "datetime", "timestamp", "timestep", "timepoint", "timepoints", "epoch", "unix", "elapsed",
    "year", "yr", "period", "step", "seconds", "secs", "sec", "ms", "minutes", "datum", "zeit", "jahr", "fecha", "tiempo",
    "temps", "ds", "when",
];
/// These may count up, or go round.
const CYCLE_WORDS: [&str; 9] =
    ["quarter", "month", "week", "weekday", "day", "hour", "hr", "minute", "dayofweek"];
const ROW_WORDS: [&str; 14] = [
    "index", "idx", "row", "rownames", "id", "no", "nr", "n", "obs", "sample", "frame", "record", "unnamed",
    "#",
];

/// What a column's name says that it counts. The earlier makes the better time.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Count {
    Time,
    Cycle,
    Rows,
    Unknown,
}

#[derive(Clone, Copy)]
pub(super) struct Column<'a> {
    pub at: usize,
    pub name: &'a str,
    pub kind: Kind,
    /// Whether there is a header, which leaves this column without a name.
    pub nameless: bool,
    body: &'a [Record],
}

impl<'a> Column<'a> {
    pub fn new(layout: &'a Layout, body: &'a [Record], at: usize) -> Self {
        let nameless = layout.header.is_some() && !layout.named[at];
        Self { at, name: &layout.names[at], kind: layout.kinds[at], nameless, body }
    }

    /// The words of the name, as in `order date`, `order_date` or `OrderDate`.
    pub fn words(self) -> Vec<&'a str> {
        let (mut words, mut start) = (Vec::new(), 0);
        for (at, pair) in self.name.as_bytes().windows(2).enumerate() {
            if pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase() {
                words.push(&self.name[std::mem::replace(&mut start, at + 1)..=at]);
            }
        }
        words.push(&self.name[start..]);
        let parts = words.into_iter().flat_map(|word| word.split([' ', '_', '(', '[', ':', '.', '/']));
        parts.filter(|word| !word.is_empty()).collect()
    }

    pub fn ends_in(self, words: &[&str]) -> bool {
        self.words().last().is_some_and(|last| is_among(last, words))
    }

    /// By the first word, as in `time (s)`, or a last one as in `sample time`.
    pub fn count(self) -> Count {
        let first = self.words().first().copied();
        let first = first.filter(|first| first.len() > 2 || !self.name.contains('_') || *first == "t");
        let has = |list| first.is_some_and(|first| is_among(first, list));
        if has(&TIME_WORDS) || self.ends_in(&["time", "timestamp", "date"]) {
            Count::Time
        } else if has(&CYCLE_WORDS) {
            Count::Cycle
        } else if has(&ROW_WORDS) || self.nameless {
            Count::Rows
        } else {
            Count::Unknown
        }
    }

    /// Only the first rows, which are enough to rule out nearly every column.
    pub fn head(self) -> Self {
        Self { body: &self.body[..self.body.len().min(ROWS)], ..self }
    }

    pub fn cells(self) -> impl Iterator<Item = &'a str> + Clone {
        self.body.iter().map(move |row| row.cell(self.at))
    }

    pub fn numbers(self) -> Vec<f64> {
        numbers(self.body, self.at)
    }

    pub fn distinct(self) -> usize {
        HashSet::<_>::from_iter(self.cells()).len()
    }

    pub fn is_constant(self) -> bool {
        self.cells().all(|cell| cell == self.body[0].cell(self.at))
    }

    pub fn is_whole(self) -> bool {
        are_whole(&self.head().numbers())
    }

    /// Whether the values rise and fall, as the hours of several days do.
    pub fn goes_round(self) -> bool {
        order(&self.numbers()) < 1.0
    }

    pub fn clock(self) -> Option<Clock> {
        Clock::find(&Vec::from_iter(self.head().cells()), None)
    }

    pub fn is_date(self) -> bool {
        self.clock().is_some_and(|clock| clock.style.is_calendar())
    }

    pub fn is_time_of_day(self) -> bool {
        self.clock().is_some_and(|clock| clock.style.is_time_of_day())
    }

    /// Whether the cells look like times under any name: years in order, dates as numbers, Unix times, or dates in
    /// an unknown form.
    pub fn looks_timed(self) -> bool {
        if self.kind == Kind::Text {
            return self.head().cells().all(has_year);
        }
        let mut values = self.head().numbers();
        values.dedup();
        let is_year = |value: &f64| value.fract() == 0.0 && YEARS.contains(&(*value as i16));
        let years = values.iter().all(is_year) && even_step(&values).is_some_and(|step| step.abs() == 1.0);
        let packed = values.len() > 2 && (self.at == 0 || are_whole(&values) && values[0] > 1e4);
        let is_regular =
            |clock: Clock| clock.style.is_calendar() && clock.regularity >= 0.75 && clock.order >= 0.95;
        years && !self.goes_round()
            || are_stamps(&values) && self.is_counter()
            || packed && self.clock().is_some_and(is_regular)
    }

    /// Whether it is a counter or a timestamp: it only ever moves one way, and evenly or under such a name.
    pub fn is_counter(self) -> bool {
        let count = self.count();
        let counts = |values: Vec<f64>| {
            let named = count == Count::Time || count != Count::Unknown && are_whole(&values);
            (values.is_sorted_by(|one, next| one < next) || values.is_sorted_by(|one, next| one > next))
                && (named || values.len() >= 8 && (are_stamps(&values) || even_step(&values).is_some()))
        };
        self.kind == Kind::Number && counts(self.head().numbers()) && counts(self.numbers())
    }

    /// Whether whole numbers all but never turn back, as in serial numbers and uptimes, however uneven their steps.
    pub fn only_grows(self) -> bool {
        let grows = |mut values: Vec<f64>| {
            values.dedup();
            values.len() >= 16 && are_whole(&values) && order(&values) >= 0.99
        };
        grows(self.head().numbers()) && grows(self.numbers())
    }

    /// Whether numbers order the rows: by their name and their order, or as a first column with an even step.
    pub fn tells_time(self) -> bool {
        let count = self.count();
        if self.body.len() < 3 || count == Count::Unknown && self.at > 0 {
            return count != Count::Unknown;
        }
        let (Some(clock), mut values) = (self.clock(), self.numbers()) else { return false };
        if count == Count::Unknown {
            return clock.order >= 0.95 && even_step(&values).is_some();
        }
        if clock.order >= 0.75 || count == Count::Rows {
            return clock.order >= 0.75;
        }
        // Times that repeat or are shuffled are still times, and must be refused as such.
        let (rows, order) = (values.len(), order(&values));
        values.sort_by(f64::total_cmp);
        values.dedup();
        clock.style.is_calendar()
            || values.len() > 1 && order == 1.0 && count == Count::Cycle
            || values.len() > 3 && (order >= 0.75 || values.len() == rows && even_step(&values).is_some())
    }
}

pub(super) fn numbers<'a>(rows: impl IntoIterator<Item = &'a Record>, column: usize) -> Vec<f64> {
    rows.into_iter().filter_map(|row| number(row.cell(column))).filter(|value| value.is_finite()).collect()
}

pub(super) fn differences(values: &[f64]) -> Vec<f64> {
    values.windows(2).map(|pair| pair[1] - pair[0]).collect()
}

pub(super) fn even_step(values: &[f64]) -> Option<f64> {
    common_step(differences(values))
}

/// The step that three in four of the differences have.
pub(super) fn common_step(mut differences: Vec<f64>) -> Option<f64> {
    differences.sort_by(f64::total_cmp);
    let step = *differences.get(differences.len() / 2)?;
    (share(&differences, |difference| (difference / step - 1.0).abs() < 0.02) >= 0.75).then_some(step)
}

/// The share of the changes that go in the main direction.
fn order(values: &[f64]) -> f64 {
    let rising = share(differences(values).iter().filter(|&&change| change != 0.0), |&change| change > 0.0);
    rising.max(1.0 - rising)
}

pub(super) fn are_whole(values: &[f64]) -> bool {
    !values.is_empty() && values.iter().all(|value| value.fract() == 0.0)
}

/// Whether the values could be Unix times since 2001, in seconds or finer.
pub(super) fn are_stamps(values: &[f64]) -> bool {
    let (first, last) = (values.first().unwrap_or(&0.0), values.last().unwrap_or(&0.0));
    [1e9, 1e12, 1e15, 1e18].iter().any(|unit| (1.0..2.2).contains(&(first / unit)))
        && (last / first - 1.0).abs() < 0.1
}
