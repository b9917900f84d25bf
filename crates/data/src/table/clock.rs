//! Following a time column: its style, its step and its direction.

use super::cadence::Cadence;
use super::stamp::{Moment, Style};
use crate::quote;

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
    last: Option<Moment>,
}

/// How a row follows the one before it.
pub(super) enum Move {
    Next,
    /// So many rows are missing after this moment.
    Gap(Moment, u64),
    OffGrid,
}

impl Clock {
    /// `None` if most of the labels are not understood.
    pub fn find(labels: &[&str], format: Option<&str>) -> Option<Self> {
        let readings =
            Style::candidates(labels, format).into_iter().map(|style| Self::reading(style, labels));
        let mut readings: Vec<_> = readings.filter(|reading| 2 * reading.1.len() > labels.len()).collect();
        let merit =
            |(clock, moments): &(Self, Vec<Moment>)| (moments.len() as f64, clock.order, clock.regularity);
        readings
            .sort_by(|one, other| merit(other).partial_cmp(&merit(one)).unwrap_or(std::cmp::Ordering::Equal));
        let best = readings.first()?;
        let yearly = |clock: &Self| matches!(clock.cadence, Some(Cadence::Months { count: 12, .. }));
        let rivals = readings[1..].iter().filter(|rival| {
            merit(rival) == merit(best)
                && rival.0.style.is_calendar()
                && !(yearly(&rival.0) && yearly(&best.0))
        });
        let doubt = rivals
            .filter_map(|rival| rival.1.iter().zip(&best.1).position(|(one, other)| one != other))
            .min();
        Some(Self { doubt, ..best.0.clone() })
    }

    fn reading(style: Style, labels: &[&str]) -> (Self, Vec<Moment>) {
        let mut moments: Vec<Moment> = Vec::new();
        for label in labels {
            moments.extend(style.read(label, moments.last().copied()));
        }
        let cadence = Cadence::find(&moments, style.is_calendar());
        let rising = super::share(moments.windows(2), |pair| pair[1].at > pair[0].at);
        let falling = super::share(moments.windows(2), |pair| pair[1].at < pair[0].at);
        let one_step =
            |pair: &[Moment]| matches!(cadence.and_then(|step| step.steps(pair[0], pair[1])), Some(1 | -1));
        let regularity = super::share(moments.windows(2), one_step);
        let (newest_first, order) = (falling > rising, rising.max(falling));
        (Self { style, cadence, newest_first, regularity, order, doubt: None, last: None }, moments)
    }

    /// Takes the next row's label.
    pub(super) fn advance(&mut self, label: &str) -> Result<Move, String> {
        let (moment, step) = self.peek(label)?;
        self.last = Some(moment);
        Ok(step)
    }

    pub(super) fn peek(&self, label: &str) -> Result<(Moment, Move), String> {
        let moment = self.style.read(label, self.last).ok_or_else(|| match label {
            "" => "the time is missing; correct it, or give --time none".into(),
            _ => format!(
                "{} is not a time like the others; correct it, or give --date-format or --time none",
                quote(label)
            ),
        })?;
        let mut step = Move::Next;
        if let Some(last) = self.last {
            if moment.at == last.at || (moment.at < last.at) != self.newest_first {
                let fault = if moment.at == last.at { "repeats" } else { "is out of order after" };
                let (label, last) = (quote(label), quote(&self.style.write(last).unwrap_or_default()));
                return Err(format!(
                    "the time {label} {fault} {last}; correct it, or give --time none to take the rows as they come"
                ));
            }
            step = match self.cadence.map(|cadence| cadence.steps(last, moment)) {
                None | Some(Some(1 | -1)) => Move::Next,
                Some(Some(steps)) => Move::Gap(last, steps.unsigned_abs() - 1),
                Some(None) => Move::OffGrid,
            };
        }
        Ok((moment, step))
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
        self.style.write(self.cadence?.after(from, steps)?)
    }
}
