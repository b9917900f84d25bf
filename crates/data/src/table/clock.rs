//! Following a time column: its style, its step and its direction.

use jiff::civil::{Date, Weekday};

use super::cadence::{Cadence, Step};
use super::stamp::{Moment, Style};
use crate::{Error, Result, quote};

const HOUR: f64 = 3600.0;

#[derive(Debug, Clone)]
pub(crate) struct Clock {
    pub(super) style: Style,
    pub(super) cadence: Option<Cadence>,
    pub newest_first: bool,
    /// The share of the sampled rows that are one step from the row before.
    pub regularity: f64,
    /// The share of them that move in the main direction.
    pub order: f64,
    /// The position of a sampled label that another style reads differently and as well.
    pub doubt: Option<usize>,
    /// Whether the labels come round again, like months with no year, and so tell only the direction.
    pub cyclic: bool,
    last: Option<Moment>,
    /// The day on which the clocks last went back.
    turned_back: Option<Date>,
}

/// How a row follows the one before it.
pub(super) enum Move {
    Next,
    /// So many rows are missing after this moment.
    Gap(Moment, u64),
    OffGrid,
    /// One step on, as summer time ends.
    ClocksBack,
}

impl Clock {
    /// `None` if most of the labels are not understood.
    pub fn find(labels: &[&str], format: Option<&str>) -> Option<Self> {
        let readings =
            Style::candidates(labels, format).into_iter().map(|style| Self::reading(style, labels));
        // Numbers are taken for dates only where a calendar explains their uneven steps.
        let is_apt = |clock: &Self| {
            !matches!(clock.style, Style::Serial { .. })
                || matches!(clock.cadence, Some(Cadence::Open(_) | Cadence::Months { .. }))
        };
        let mut readings: Vec<_> =
            readings.filter(|reading| 2 * reading.1.len() > labels.len() && is_apt(&reading.0)).collect();
        let merit =
            |(clock, moments): &(Self, Vec<Moment>)| (moments.len() as f64, clock.order, clock.regularity);
        readings
            .sort_by(|one, other| merit(other).partial_cmp(&merit(one)).unwrap_or(std::cmp::Ordering::Equal));
        let best = readings.first()?;
        let yearly = |clock: &Self| matches!(clock.cadence, Some(Cadence::Months { count: 12, .. }));
        let rivals = readings[1..].iter().filter(|rival| {
            merit(rival) == merit(best)
                && matches!(&rival.0.style, Style::Calendar { date, .. } if date.contains('d'))
                && !(yearly(&rival.0) && yearly(&best.0))
        });
        let doubt = rivals
            .filter_map(|rival| rival.1.iter().zip(&best.1).position(|(one, other)| one != other))
            .min();
        Some(Self { doubt, ..best.0.clone() })
    }

    /// The clock of rows given as line and label, or an error unless they have an order.
    pub fn of_rows(rows: &[(usize, &str)], column: &str, format: Option<&str>, cyclic: bool) -> Result<Self> {
        let labels: Vec<_> = rows.iter().map(|row| row.1).collect();
        let at =
            |row: usize, fault| Error::new(format!("{} {fault}", quote(labels[row]))).at(rows[row].0, column);
        match Self::find(&labels, format).filter(|_| !cyclic) {
            Some(Self { doubt: Some(row), .. }) => Err(at(row, "may have the day or the month first")
                .or_set("date_format", "", "(such as %d/%m/%Y or %m/%d/%Y)")),
            Some(clock) => Ok(clock),
            None if format.is_some() => Err(at(0, "does not match the given format of dates")),
            None => Self::ordinal(&labels, cyclic).ok_or_else(|| {
                at(0, "and the labels after it are not understood as times, so their order is unknown")
                    .or_set("date_format", "", "")
                    .or_set("time", "none", "once the rows are one series that starts with its oldest")
            }),
        }
    }

    /// For labels that are no times, but whose numbers run one way.
    pub(super) fn ordinal(labels: &[&str], cyclic: bool) -> Option<Self> {
        let mut labels = labels.to_vec();
        if cyclic {
            labels.dedup();
        }
        let [first, last] =
            [false, true].map(|largest_last| Self::reading(Style::Ordinal { largest_last }, &labels));
        let (clock, moments) = if last.0.order > first.0.order && !cyclic { last } else { first };
        let ordered = clock.order >= if cyclic { 0.7 } else { 1.0 } && 2 * moments.len() > labels.len();
        (ordered || labels.len() < 2 || cyclic && moments.len() == labels.len()).then_some(Self {
            cadence: None,
            cyclic,
            newest_first: ordered && clock.newest_first,
            ..clock
        })
    }

    fn reading(style: Style, labels: &[&str]) -> (Self, Vec<Moment>) {
        let mut moments: Vec<Moment> = Vec::new();
        for label in labels {
            moments.extend(style.read(label, moments.last().copied()));
        }
        let cadence = Cadence::find(&moments, style.is_calendar());
        let rising = super::share(moments.windows(2), |pair| pair[1].at > pair[0].at);
        let falling = super::share(moments.windows(2), |pair| pair[1].at < pair[0].at);
        let one_step = |pair: &[Moment]| {
            matches!(cadence.as_ref().and_then(|step| step.steps(pair[0], pair[1])), Some(1 | -1))
        };
        let regularity = super::share(moments.windows(2), one_step);
        let (newest_first, order) = (falling > rising, rising.max(falling));
        let (doubt, cyclic, last, turned_back) = Default::default();
        (Self { style, cadence, newest_first, regularity, order, doubt, cyclic, last, turned_back }, moments)
    }

    /// Takes the next row's label.
    pub(super) fn advance(&mut self, label: &str) -> Result<Move> {
        if self.cyclic {
            return Ok(Move::Next);
        }
        let (moment, step) = self.peek(label)?;
        if matches!(step, Move::ClocksBack) {
            self.turned_back = moment.wall().map(|wall| wall.date());
        }
        self.last = Some(moment);
        Ok(step)
    }

    pub(super) fn peek(&self, label: &str) -> Result<(Moment, Move)> {
        let moment = self.style.read(label, self.last).ok_or_else(|| match label {
            "" => Error::new("the time is missing").or_edit("write it in, or remove the row"),
            _ => Error::new(format!("{} is not a time like the others", quote(label)))
                .or_edit("correct it")
                .or_set("date_format", "", ""),
        })?;
        let Some(last) = self.last else { return Ok((moment, Move::Next)) };
        if moment.at != last.at && (moment.at < last.at) == self.newest_first {
            let step = match self.cadence.as_ref().map(|cadence| cadence.steps(last, moment)) {
                None | Some(Some(1 | -1)) => Move::Next,
                Some(Some(steps)) => Move::Gap(last, steps.unsigned_abs() - 1),
                Some(None) => Move::OffGrid,
            };
            return Ok((moment, step));
        }
        if self.ends_summer_time(last, moment) {
            return Ok((moment, Move::ClocksBack));
        }
        let fault = |what| Error::new(format!("the time {} {what}", quote(label)));
        Err(match moment.at == last.at {
            true => fault("repeats").or_edit("keep one row for each time"),
            false => fault("is out of order").or_edit("sort the rows by time"),
        }
        .or_set("time", "", "with all the columns that make up the time"))
    }

    /// Whether local times go back by an hour, once, early on a Sunday in the autumn of either hemisphere.
    fn ends_summer_time(&self, last: Moment, moment: Moment) -> bool {
        let Some(Cadence::Fixed(step)) = self.cadence else { return false };
        let back = if self.newest_first { moment.at - last.at } else { last.at - moment.at };
        let is_the_night = |wall: jiff::civil::DateTime| {
            (wall.weekday(), Some(wall.date()) != self.turned_back) == (Weekday::Sunday, true)
                && wall.hour() <= 3
                && matches!(wall.month(), 3 | 4 | 9..=11)
        };
        self.style.is_calendar()
            && back == HOUR - step
            && moment.offset == 0
            && moment.wall().is_some_and(is_the_night)
    }

    pub fn step(&self) -> Option<Step> {
        Some(self.cadence.as_ref()?.step(self.style.is_calendar()))
    }

    /// Goes on from this label.
    pub fn resume(&mut self, label: &str) {
        self.last = self.style.read(label, None);
    }

    /// The label of the row that stands `rows` below `from` in the file.
    pub(super) fn below(&self, from: Moment, rows: u64) -> String {
        self.later(from, if self.newest_first { -(rows as i64) } else { rows as i64 }).unwrap_or_default()
    }

    pub(super) fn later(&self, from: Moment, steps: i64) -> Option<String> {
        self.style.write(self.cadence.as_ref()?.after(from, steps)?)
    }
}
