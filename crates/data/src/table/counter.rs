//! Telling the columns that count rows or time from those that measure something.

use super::cell::{Kind, is_among, number};
use super::clock::Clock;
use super::layout::Layout;
use super::records::Record;
use super::share;
use super::stamp::{YEARS, has_year};

/// The rows that decide what a column is.
pub(super) const ROWS: usize = 500;
/// Unix times have been larger than this since 2001.
const UNIX: f64 = 1e9;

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

impl Count {
    /// By the first word, as in `time (s)`, or a last one as in `sample time`.
    pub fn of(layout: &Layout, column: usize) -> Self {
        let (words, joined) = (layout.words(column), layout.names[column].contains('_'));
        let first = words.first().filter(|first| first.len() > 2 || !joined || **first == "t");
        let has = |list| first.is_some_and(|first| is_among(first, list));
        if has(&TIME_WORDS) || layout.ends_in(column, &["time", "timestamp", "date"]) {
            Self::Time
        } else if has(&CYCLE_WORDS) {
            Self::Cycle
        } else if has(&ROW_WORDS) || layout.header.is_some() && !layout.named[column] {
            Self::Rows
        } else {
            Self::Unknown
        }
    }
}

pub(super) fn cells(body: &[Record], column: usize) -> Vec<&str> {
    body.iter().take(ROWS).map(|row| row.cell(column)).collect()
}

pub(super) fn numbers<'a>(rows: impl IntoIterator<Item = &'a Record>, column: usize) -> Vec<f64> {
    rows.into_iter().filter_map(|row| number(row.cell(column))).filter(|value| value.is_finite()).collect()
}

pub(super) fn differences(values: &[f64]) -> Vec<f64> {
    values.windows(2).map(|pair| pair[1] - pair[0]).collect()
}

/// The step that three in four of the differences have.
pub(super) fn even_step(mut differences: Vec<f64>) -> Option<f64> {
    differences.sort_by(f64::total_cmp);
    let step = *differences.get(differences.len() / 2)?;
    (share(&differences, |difference| (difference / step - 1.0).abs() < 0.02) >= 0.75).then_some(step)
}

/// The share of the changes that go in the main direction.
fn order(values: &[f64]) -> f64 {
    let rising = share(differences(values).iter().filter(|&&change| change != 0.0), |&change| change > 0.0);
    rising.max(1.0 - rising)
}

/// Whether values rise and fall, as the hours of several days do.
pub(super) fn goes_round(body: &[Record], column: usize) -> bool {
    order(&numbers(body, column)) < 1.0
}

pub(super) fn are_whole(values: &[f64]) -> bool {
    !values.is_empty() && values.iter().all(|value| value.fract() == 0.0)
}

/// Whether the values could be Unix times, in seconds or finer.
pub(super) fn are_stamps(values: &[f64]) -> bool {
    let (first, last) = (values.first().unwrap_or(&0.0), values.last().unwrap_or(&0.0));
    [1.0, 1e3, 1e6, 1e9].iter().any(|unit| (1.0..2.2).contains(&(first / unit / UNIX)))
        && (last / first - 1.0).abs() < 0.1
}

/// Whether the cells look like times under any name: years in order, dates as numbers, Unix times, or dates
/// in an unknown form.
pub(super) fn looks_timed(layout: &Layout, body: &[Record], column: usize) -> bool {
    if layout.kinds[column] == Kind::Text {
        return cells(body, column).into_iter().all(has_year);
    }
    let mut values = numbers(body.iter().take(ROWS), column);
    values.dedup();
    let is_year = |value: &f64| value.fract() == 0.0 && YEARS.contains(&(*value as i16));
    let years = values.len() > 1
        && values.iter().all(is_year)
        && even_step(differences(&values)).is_some_and(|step| step.abs() == 1.0);
    let is_packed =
        |clock: Clock| clock.style.is_calendar() && clock.regularity >= 0.75 && clock.order >= 0.95;
    years && !goes_round(body, column)
        || are_stamps(&values) && is_counter(layout, body, column)
        || values.len() > 2
            && values.iter().all(|value| value.fract() == 0.0 && *value > 1e4)
            && Clock::find(&cells(body, column), None).is_some_and(is_packed)
}

/// Whether whole numbers all but never turn back, as in serial numbers and uptimes, however uneven their steps.
pub(super) fn only_grows(body: &[Record], column: usize) -> bool {
    let grows = |rows: usize| {
        let mut values = numbers(body.iter().take(rows), column);
        values.dedup();
        values.len() >= 16 && are_whole(&values) && order(&values) >= 0.99
    };
    grows(ROWS) && grows(usize::MAX)
}

/// Whether a column is a counter or a timestamp: it only ever moves one way, and evenly or under such a name.
pub(super) fn is_counter(layout: &Layout, body: &[Record], column: usize) -> bool {
    let count = Count::of(layout, column);
    let counts = |rows: usize| {
        let values = numbers(body.iter().take(rows), column);
        let steps = differences(&values);
        let named = count == Count::Time || count != Count::Unknown && are_whole(&values);
        (steps.iter().all(|&step| step > 0.0) || steps.iter().all(|&step| step < 0.0))
            && (named || values.len() >= 8 && (are_stamps(&values) || even_step(steps).is_some()))
    };
    // The first rows rule out nearly every column.
    layout.kinds[column] == Kind::Number && counts(ROWS) && counts(usize::MAX)
}

/// Whether a column of numbers orders the rows: by its name and its order, or as a first column with an even step.
pub(super) fn tells_time(layout: &Layout, body: &[Record], column: usize) -> bool {
    let (count, labels) = (Count::of(layout, column), cells(body, column));
    if labels.len() < 3 || count == Count::Unknown && column > 0 {
        return count != Count::Unknown;
    }
    let Some(clock) = Clock::find(&labels, None) else { return false };
    let mut values = numbers(body, column);
    if count == Count::Unknown {
        let even = clock.style.is_calendar() && clock.regularity >= 0.75
            || even_step(differences(&values)).is_some();
        return even && clock.order >= 0.95;
    }
    if clock.order >= 0.75 || count == Count::Rows {
        return clock.order >= 0.75;
    }
    // Times that repeat or are shuffled are still times, and must be refused as such.
    let (rows, ordered) = (values.len(), order(&values) >= 0.75);
    values.sort_by(f64::total_cmp);
    values.dedup();
    clock.style.is_calendar()
        || values.len() > 1 && !goes_round(body, column) && count == Count::Cycle
        || values.len() > 3 && (ordered || values.len() == rows && even_step(differences(&values)).is_some())
}
