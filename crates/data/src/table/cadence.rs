//! The step between rows.

use std::fmt;
use std::str::FromStr;

use jiff::civil::DateTime;

use super::share;
use super::stamp::{DAY, Moment};
use super::week::Week;
use crate::{Error, quote};

/// A row may be early or late by this share of a step, as after rounding or a change to summer time.
const SLACK: f64 = 0.25;

/// The time from one row to the next. It is written as `3600 s`, `3600 s while open`, `1 month` or `0.5`.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Step {
    /// Of dates and times of day.
    Seconds(f64),
    /// The same in a calendar with closed days or hours.
    OpenSeconds(f64),
    /// Of months, quarters and years.
    Months(u32),
    /// Of plain numbers.
    Units(f64),
}

impl Step {
    /// Whether the two are known to differ by more than rounding. Plain numbers say nothing about dates.
    pub fn differs(self, other: Self) -> bool {
        match (self, other) {
            (Self::OpenSeconds(size), other) | (other, Self::OpenSeconds(size)) => {
                other.differs(Self::Seconds(size))
            }
            (Self::Seconds(one), Self::Seconds(other)) | (Self::Units(one), Self::Units(other)) => {
                (one / other - 1.0).abs() > 0.05
            }
            (Self::Units(_), _) | (_, Self::Units(_)) => false,
            _ => self != other,
        }
    }
}

impl fmt::Display for Step {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Differences of times are off in their last digits.
        let tidy = |size: f64| format!("{size:.6e}").parse().unwrap_or(size);
        match *self {
            Self::Seconds(seconds) => write!(formatter, "{} s", tidy(seconds)),
            Self::OpenSeconds(seconds) => write!(formatter, "{seconds} s while open"),
            Self::Months(1) => write!(formatter, "1 month"),
            Self::Months(count) => write!(formatter, "{count} months"),
            Self::Units(size) => write!(formatter, "{}", tidy(size)),
        }
    }
}

impl FromStr for Step {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let step = match text.split_once(' ') {
            Some((size, "s")) => size.parse().ok().map(Self::Seconds),
            Some((size, "s while open")) => size.parse().ok().map(Self::OpenSeconds),
            Some((count, "month" | "months")) => count.parse().ok().map(Self::Months),
            _ => text.parse().ok().map(Self::Units),
        };
        step.ok_or_else(|| Error::new(format!("{} is not a time step", quote(text))))
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Cadence {
    Fixed(f64),
    /// A fixed step that passes over closed days and hours.
    Open(Week),
    /// On this day of the month, or on the last of a shorter one.
    Months {
        count: i32,
        day: i8,
    },
}

impl Cadence {
    /// `None` if the moments have no common step.
    pub fn find(moments: &[Moment], calendar: bool) -> Option<Self> {
        let distances = moments.windows(2).map(|pair| (pair[1].at - pair[0].at).abs());
        let mut distances: Vec<_> = distances.filter(|&distance| distance > 0.0).collect();
        distances.sort_by(f64::total_cmp);
        // Where many rows are missing, the step is among the smaller distances.
        let last = distances.len().checked_sub(1)?;
        // Rows on some days of the week may never be a single day apart.
        let daily = (calendar && distances[last / 2] < 7.0 * DAY && distances[0] > DAY).then_some(DAY);
        [distances[last / 2], distances[last / 5]].into_iter().chain(daily).find_map(|typical| {
            let cadence = Self::with_step(typical, &distances, moments, calendar)?;
            let steps = || moments.windows(2).map(|pair| cadence.steps(pair[0], pair[1]));
            let on_grid = share(steps(), |steps| steps.is_some()) >= 0.8 || distances.len() < 5;
            (on_grid && share(steps(), |steps| matches!(steps, Some(1 | -1))) >= 0.2).then_some(cadence)
        })
    }

    fn with_step(typical: f64, distances: &[f64], moments: &[Moment], calendar: bool) -> Option<Self> {
        if !calendar {
            // The mean undoes the rounding of the labels.
            let near: Vec<_> =
                distances.iter().filter(|&distance| (distance / typical - 1.0).abs() <= SLACK).collect();
            return Some(Self::Fixed(near.iter().copied().sum::<f64>() / near.len() as f64));
        }
        if typical >= 27.0 * DAY {
            let walls: Vec<_> = moments.iter().filter_map(|moment| moment.wall()).collect();
            let keeps = |day: i8| share(&walls, |wall| wall.day() == day.min(wall.days_in_month()));
            let day = (1..=31).max_by(|&one, &other| keeps(one).total_cmp(&keeps(other)))?;
            if keeps(day) >= 0.9 || share(distances, |&distance| distance == typical) < 0.8 {
                return Some(Self::Months { count: (typical / (30.44 * DAY)).round() as i32, day });
            }
        }
        // The 1st and the 15th of each month are not a fortnight apart.
        let is_multiple =
            |distance: &f64| (distance - typical * (distance / typical).round()).abs() < DAY / 2.0;
        if share(distances, is_multiple) < 0.8 {
            return None;
        }
        let gapped = distances.last().is_some_and(|&longest| longest > 1.5 * typical);
        Some(gapped.then(|| Week::find(moments, typical)).flatten().map_or(Self::Fixed(typical), Self::Open))
    }

    pub fn step(&self, calendar: bool) -> Step {
        match *self {
            Self::Fixed(size) if calendar => Step::Seconds(size),
            Self::Fixed(size) => Step::Units(size),
            Self::Open(ref week) => Step::OpenSeconds(week.step),
            Self::Months { count, .. } => Step::Months(count.unsigned_abs()),
        }
    }

    /// The steps from one moment to another, unless that lies off the grid.
    pub fn steps(&self, from: Moment, to: Moment) -> Option<i64> {
        let steps = match *self {
            Self::Fixed(step) => (to.at - from.at) / step,
            Self::Open(ref week) => week.number(to)? - week.number(from)?,
            Self::Months { count, .. } => {
                f64::from(month_number(to.wall()?) - month_number(from.wall()?)) / f64::from(count)
            }
        };
        let whole = steps.round();
        ((steps - whole).abs() <= SLACK && whole != 0.0).then_some(whole as i64)
    }

    pub fn after(&self, from: Moment, steps: i64) -> Option<Moment> {
        match *self {
            Self::Fixed(step) => Some(Moment { at: from.at + step * steps as f64, ..from }),
            Self::Open(ref week) => week.after(from, steps),
            Self::Months { count, day } => {
                let wall = from.wall()?;
                let months = jiff::Span::new().try_months(steps.checked_mul(count.into())?).ok()?;
                let month = wall.first_of_month().checked_add(months).ok()?;
                Some(Moment::of(month.with().day(day.min(month.days_in_month())).build().ok()?, from.offset))
            }
        }
    }
}

fn month_number(wall: DateTime) -> i32 {
    12 * i32::from(wall.year()) + i32::from(wall.month())
}
