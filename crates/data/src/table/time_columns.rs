//! Finding the columns that tell the time, and joining their cells into one label.

use std::collections::HashSet;

use super::Options;
use super::cell::{Kind, is_among, plain};
use super::clock::Clock;
use super::counter::{Count, ROWS, are_whole, cells, goes_round, looks_timed, numbers, tells_time};
use super::layout::Layout;
use super::panel::{SHORTEST, distinct};
use super::records::Record;
use super::stamp::{YEARS, name_number};
use crate::Result;

/// What a column gives to a label, from the coarsest to the finest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Part {
    /// A date, or any label that is taken as it stands.
    Whole,
    Year,
    Quarter,
    Month,
    Week,
    Day,
    DayOfYear,
    Hour,
    Minute,
    Second,
}

use Part::*;

impl Part {
    const NAMED: [Self; 9] = [Year, Quarter, Month, Week, Day, DayOfYear, Hour, Minute, Second];

    fn names(self) -> &'static [&'static str] {
        match self {
            Whole => &[],
            Year => &["year", "yr", "yy", "yyyy", "jahr", "jaar", "année", "annee", "año", "ano", "anno"],
            Quarter => &["quarter", "qtr", "quartal", "trimestre"],
            Month => &["month", "mo", "mon", "mm", "mnth", "monat", "maand", "mois", "mes", "mese"],
            Week => &["week", "wk", "woche"],
            Day => &["day", "dd", "dy", "da", "tag", "dag", "jour", "día", "dia"],
            DayOfYear => &["doy", "dayofyear", "day_of_year", "yday", "day"],
            Hour => &["hour", "hr", "hh", "hour_ending", "hour ending", "stunde", "heure", "hora"],
            Minute => &["minute", "min", "mn", "mm"],
            Second => &["second", "sec", "ss"],
        }
    }

    /// The parts that may follow, the likeliest first.
    fn finer(self) -> &'static [Self] {
        match self {
            Year => &[Month, Quarter, Week, DayOfYear],
            Month => &[Day],
            Whole | Day | DayOfYear => &[Hour],
            Hour => &[Minute],
            Minute => &[Second],
            Quarter | Week | Second => &[],
        }
    }

    fn is_named(self, layout: &Layout, column: usize) -> bool {
        is_among(&layout.names[column], self.names())
            || layout.words(column).len() <= 2 && layout.ends_in(column, self.names())
    }

    /// Whether the column's cells could be this part.
    fn fits(self, layout: &Layout, body: &[Record], column: usize) -> bool {
        let range = match (self, layout.kinds[column]) {
            (Year, Kind::Number) => f64::from(YEARS.start)..=f64::from(YEARS.end),
            (Quarter, Kind::Number) => 1.0..=4.0,
            (Month, Kind::Number) => 1.0..=12.0,
            (Week, Kind::Number) => 1.0..=53.0,
            (Day, Kind::Number) => 1.0..=31.0,
            (DayOfYear, Kind::Number) => 1.0..=366.0,
            (Hour, Kind::Number) => 0.0..=24.0,
            (Minute | Second, Kind::Number) => 0.0..=59.0,
            (Hour, Kind::Time) => return is_time_of_day(body, column),
            (part, kind) => return kind == Kind::Text && matches!(part, Quarter | Month | Week),
        };
        let values = numbers(body.iter().take(ROWS), column);
        are_whole(&values) && values.iter().all(|value| range.contains(value))
    }
}

/// The columns that make up a row's label.
#[derive(Debug, Clone, Default)]
pub(super) struct TimeColumns {
    pub parts: Vec<(Part, usize)>,
    /// Whether the labels come round again, like months with no year.
    pub cyclic: bool,
}

impl TimeColumns {
    pub fn single(column: usize) -> Self {
        Self { parts: vec![(Whole, column)], cyclic: false }
    }

    /// As [`Options::time`] has them, if it does.
    pub fn given(layout: &Layout, body: &[Record], options: &Options) -> Result<Option<Self>> {
        let Some(names) = options.time.as_deref() else { return Ok(None) };
        let mut columns = if names == "none" { Vec::new() } else { layout.columns(names)? };
        let named = |column| Part::NAMED.into_iter().find(|part| part.is_named(layout, column));
        if columns.iter().all(|&column| named(column).is_some())
            && !columns.iter().any(|&at| Minute.is_named(layout, at))
        {
            columns.sort_by_key(|&column| named(column));
        }
        let mut time = Self::default();
        for &column in &columns {
            let options = time.parts.last().map_or(&[Year, Month, Day, Hour][..], |last| last.0.finer());
            let fitting = || {
                options.iter().copied().filter(|part| columns.len() > 1 && part.fits(layout, body, column))
            };
            // Months would stop at 4 only in a very short table.
            let quarters = fitting().find(|&part| part == Quarter && body.len() > 4);
            let part = fitting().find(|part| part.is_named(layout, column)).or(quarters).or(fitting().next());
            time.parts.push((part.unwrap_or(Whole), column));
        }
        Ok(Some(time.noting_cycles(layout, body)))
    }

    /// `taken` are columns with another role.
    pub fn find(layout: &Layout, body: &[Record], taken: &[usize]) -> Self {
        let free =
            |kind| (0..layout.width).filter(move |at| layout.kinds[*at] == kind && !taken.contains(at));
        let from = |part, column| Self::starting(part, column, layout, body);
        let (hours, dates): (Vec<_>, Vec<_>) =
            free(Kind::Time).partition(|&column| is_time_of_day(body, column));
        let mut dates: Vec<_> = dates.into_iter().map(|column| from(Whole, column)).collect();
        // The best ordered wins. A stream's first row shows no order, and then the name decides.
        dates.sort_by_key(|time| Count::of(layout, time.parts[0].1));
        dates.sort_by_cached_key(|time| {
            let labels = time.labels(&body[..body.len().min(ROWS)]);
            Clock::find(&Vec::from_iter(labels.iter().map(String::as_str)), None)
                .map_or(0, |clock| (-100.0 * clock.order) as i32)
        });
        let is_year = |&column: &usize| {
            Year.is_named(layout, column)
                || layout.header.is_none() && column == 0 && Year.fits(layout, body, column)
        };
        let years = free(Kind::Number).filter(is_year).map(|column| from(Year, column));

        let several = layout.kinds.iter().filter(|kind| kind.is_value()).count() > 1;
        let is_counter = |&column: &usize| match (layout.kinds[column], Count::of(layout, column)) {
            // The hour of the day can order the rows and be an input too.
            (Kind::Number, Count::Cycle) if body.len() < 3 || goes_round(body, column) => {
                several && tells_time(layout, body, column)
            }
            _ if taken.contains(&column) => false,
            (Kind::Number, _) => {
                several && (tells_time(layout, body, column) || looks_timed(layout, body, column))
            }
            (Kind::Text, count) => {
                count <= Count::Cycle
                    || body.len() >= SHORTEST && Clock::ordinal(&cells(body, column), false).is_some()
                    || (column == 0 || looks_timed(layout, body, column)) && are_labels(&cells(body, column))
            }
            _ => false,
        };
        let mut counters: Vec<_> = (0..layout.width).filter(is_counter).collect();
        let unit = |column| [Month, Day, Hour].into_iter().find(|part| part.is_named(layout, column));
        // Any time says more than a row number.
        let rank = |column| {
            Count::of(layout, column).min(if looks_timed(layout, body, column) {
                Count::Cycle
            } else {
                Count::Unknown
            })
        };
        counters.sort_by_cached_key(|&column| (rank(column), unit(column), !layout.named[column]));
        let start = |column| unit(column).or(is_date(body, column).then_some(Whole));
        let counters = counters
            .into_iter()
            .map(|column| start(column).map_or(Self::single(column), |part| from(part, column)));

        let candidates = dates.into_iter().chain(years.filter(|time| time.parts.len() > 1));
        let mut candidates = candidates.chain(hours.into_iter().map(Self::single)).chain(counters);
        // The date of an export is the same on every row.
        let varies =
            |time: &Self| body.len() < 3 || time.columns().iter().any(|&column| !is_constant(body, column));
        candidates.find(varies).unwrap_or_default().noting_cycles(layout, body)
    }

    /// Adds finer parts by their names, or by their places if there is no header.
    pub fn starting(part: Part, column: usize, layout: &Layout, body: &[Record]) -> Self {
        let mut time = Self { parts: vec![(part, column)], cyclic: false };
        while let Some(&(last, place)) = time.parts.last().filter(|last| !body[0].cell(last.1).contains(':'))
        {
            let labels = time.labels(&body[..body.len().min(ROWS)]);
            let repeats = HashSet::<_>::from_iter(&labels).len() < labels.len();
            let follows = |&(part, column): &(Part, usize)| {
                let named = part.is_named(layout, column);
                // `hr`, `min` and `orders_day` may be measurements, so they are taken only where the time needs them.
                let plain = is_among(layout.names[column].trim_start_matches('#'), part.names());
                let needed = named && (repeats || plain && (part < Hour || is_constant(body, column)))
                    || part == Hour && layout.kinds[column] == Kind::Time
                    || layout.header.is_none() && column == place + 1 && repeats && last != Whole;
                needed && !time.columns().contains(&column) && part.fits(layout, body, column)
            };
            let mut pairs =
                last.finer().iter().flat_map(|&part| (0..layout.width).map(move |column| (part, column)));
            // Such as a `period` or a `shift time` within the day.
            let refines = |&column: &usize| {
                let count = |columns: &[usize]| distinct(body, columns);
                Count::of(layout, column) <= Count::Cycle
                    && 2 * count(&[column]) <= body.len()
                    && count(&[time.columns(), vec![column]].concat()) > count(&time.columns())
            };
            let other = || {
                (place + 1..layout.width)
                    .filter(|_| repeats && last <= Year)
                    .find(refines)
                    .map(|column| (Whole, column))
            };
            let Some(next) = pairs.find(follows).or_else(other) else { break };
            time.parts.push(next);
        }
        if let [only] = &mut time.parts[..] {
            only.0 = Whole;
        }
        time
    }

    fn noting_cycles(self, layout: &Layout, body: &[Record]) -> Self {
        let cyclic = self.parts.first().is_some_and(|&(part, column)| match layout.kinds[column] {
            Kind::Number if part == Year || part == Whole && Count::of(layout, column) != Count::Cycle => {
                false
            }
            Kind::Number => (body.len() < 3 || goes_round(body, column)) && !is_date(body, column),
            _ => name_number(body[0].cell(column)).is_some(),
        });
        Self { cyclic, ..self }
    }

    pub fn columns(&self) -> Vec<usize> {
        self.parts.iter().map(|part| part.1).collect()
    }

    pub fn labels(&self, rows: &[Record]) -> Vec<String> {
        let mut labels = vec![String::new(); rows.len()];
        rows.iter().zip(&mut labels).for_each(|(row, label)| self.write_label(row, label));
        labels
    }

    /// Parts are joined as in ISO 8601.
    pub fn write_label(&self, row: &Record, label: &mut String) {
        label.clear();
        for (at, &(part, column)) in self.parts.iter().enumerate() {
            let cell = if part == Whole { row.cell(column) } else { plain(row.cell(column)) };
            let lettered = cell.starts_with(char::is_alphabetic);
            let (before, digits) = match part {
                Whole | Year => (" ", 0),
                Quarter => (if lettered { " " } else { " Q" }, 0),
                Month | Day => ("-", 2),
                Week => (if lettered { "-" } else { "-W" }, 2),
                DayOfYear => ("-D", 3),
                Hour => (" ", 2),
                Minute | Second => (":", 2),
            };
            label.push_str(if at > 0 { before } else { "" });
            label.extend((cell.len()..digits).filter(|_| !cell.is_empty()).map(|_| '0'));
            label.push_str(cell);
            if part == Hour && at + 1 == self.parts.len() && !cell.contains(':') {
                label.push_str(":00");
            }
        }
    }

    pub fn name(&self, layout: &Layout) -> Option<String> {
        (!self.parts.is_empty()).then(|| layout.names_of(&self.columns()).join(" "))
    }
}

/// Whether a column has the plain name of a part of the calendar, and whole numbers.
pub(super) fn is_calendar_part(layout: &Layout, body: &[Record], column: usize) -> bool {
    let name = &layout.names[column];
    (Part::NAMED.iter().any(|part| is_among(name, &part.names()[..1]))
        || is_among(name, &["weekday", "dayofweek"]))
        && are_whole(&numbers(body.iter().take(ROWS), column))
}

pub(super) fn is_constant(body: &[Record], column: usize) -> bool {
    body.iter().all(|row| row.cell(column) == body[0].cell(column))
}

fn is_date(body: &[Record], column: usize) -> bool {
    Clock::find(&cells(body, column), None).is_some_and(|clock| clock.style.is_calendar())
}

fn is_time_of_day(body: &[Record], column: usize) -> bool {
    Clock::find(&cells(body, column), None).is_some_and(|clock| clock.style.is_time_of_day())
}

/// Whether texts name their rows, and are no categories.
fn are_labels(cells: &[&str]) -> bool {
    2 * HashSet::<_>::from_iter(cells).len() > cells.len()
        || cells.iter().all(|cell| name_number(cell).is_some())
}
