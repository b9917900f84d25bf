//! One axis of a space, and the map between its values and the model's coordinates.
//!
//! A number's coordinate lies in `[0, 1]`. A choice's coordinate is its index, and the kernel caps
//! differences at 1, so all choices are equally far apart.

use std::collections::HashSet;

use crate::value::Slot;
use crate::{Error, Result, Value};

/// Integers up to this size survive the trip through a coordinate, and through any JSON reader.
const MAX_INTEGER: i64 = 100_000_000_000_000;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Dimension {
    pub name: String,
    pub domain: Domain,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Domain {
    Linear { low: f64, high: f64 },
    Log { low: f64, high: f64 },
    Integer { low: i64, high: i64 },
    Categorical { choices: Vec<String> },
}

impl Dimension {
    pub fn new(name: &str, domain: Domain) -> Result<Self> {
        let fault = match &domain {
            Domain::Linear { low, high } if !(low <= high && (high - low).is_finite()) => {
                Some((format!("the range {low:?}..={high:?}"), "low <= high and a finite width"))
            }
            Domain::Log { low, high } if !(0.0 < *low && low <= high && high.is_finite()) => {
                Some((format!("the range {low:?}..={high:?}"), "finite bounds with 0 < low <= high"))
            }
            Domain::Integer { low, high } if low > high || *low < -MAX_INTEGER || *high > MAX_INTEGER => {
                Some((format!("the range {low}..={high}"), "-1e14 <= low <= high <= 1e14"))
            }
            Domain::Categorical { choices } if choices.is_empty() => {
                Some(("no choices".to_owned(), "at least one"))
            }
            Domain::Categorical { choices } => {
                let mut seen = HashSet::new();
                let repeated = choices.iter().find(|choice| !seen.insert(*choice));
                repeated.map(|choice| (format!("the choice {choice:?} twice"), "distinct choices"))
            }
            _ => None,
        };
        let name = name.to_owned();
        match fault {
            Some((found, allowed)) => Err(Error::Dimension { name, found, allowed: allowed.to_owned() }),
            None => Ok(Self { name, domain }),
        }
    }

    /// Checks a user's value against the domain.
    pub fn accept(&self, value: &Value) -> Result<Slot> {
        let refuse = |allowed: String| Error::parameter(&self.name, value, allowed);
        match &self.domain {
            Domain::Linear { low, high } | Domain::Log { low, high } => {
                let number = value.as_f64().filter(|x| (low..=high).contains(&x));
                number.map(Slot::real).ok_or_else(|| refuse(format!("a number in {low:?}..={high:?}")))
            }
            Domain::Integer { low, high } => {
                let number = value.as_i64().filter(|x| (low..=high).contains(&x));
                number.map(Slot::Integer).ok_or_else(|| refuse(format!("an integer in {low}..={high}")))
            }
            Domain::Categorical { choices } => {
                let index = choices.iter().position(|choice| Some(choice.as_str()) == value.as_str());
                index.map(Slot::Choice).ok_or_else(|| refuse(format!("one of {choices:?}")))
            }
        }
    }
}

impl Domain {
    /// The labels of a categorical domain; none for a numeric one.
    pub fn choices(&self) -> &[String] {
        match self {
            Self::Categorical { choices } => choices,
            _ => &[],
        }
    }

    /// The coordinate of a value.
    pub fn encode(&self, slot: Slot) -> f64 {
        let x = slot.as_f64();
        let share =
            |offset: f64, width: f64| if width > 0.0 { (offset / width).clamp(0.0, 1.0) } else { 0.5 };
        match *self {
            Self::Linear { low, high } => share(x - low, high - low),
            Self::Log { low, high } => share(x.ln() - low.ln(), high.ln() - low.ln()),
            Self::Integer { low, high } => share(x - low as f64 + 0.5, (high - low + 1) as f64),
            Self::Categorical { .. } => x,
        }
    }

    /// The value at a coordinate. The ends of a range are met exactly.
    pub fn decode(&self, at: f64) -> Slot {
        match *self {
            Self::Linear { low, .. } | Self::Log { low, .. } if at <= 0.0 => Slot::real(low),
            Self::Linear { high, .. } | Self::Log { high, .. } if at >= 1.0 => Slot::real(high),
            Self::Linear { low, high } => Slot::real((low + at * (high - low)).clamp(low, high)),
            Self::Log { low, high } => {
                Slot::real((low.ln() + at * (high.ln() - low.ln())).exp().clamp(low, high))
            }
            Self::Integer { low, high } => {
                Slot::Integer((low + (at * (high - low + 1) as f64) as i64).clamp(low, high))
            }
            Self::Categorical { .. } => Slot::Choice(at as usize),
        }
    }

    /// The nearest coordinate that stands for a value.
    pub fn snap(&self, at: f64) -> f64 {
        match self {
            Self::Linear { low, high } | Self::Log { low, high } if low < high => at.clamp(0.0, 1.0),
            _ => self.encode(self.decode(at)),
        }
    }

    /// The coordinate that has `share` of the domain, in `[0, 1)`, below it.
    pub fn quantile(&self, share: f64) -> f64 {
        match self.choices().len() {
            0 => self.snap(share),
            count => ((share * count as f64) as usize).min(count - 1) as f64,
        }
    }

    pub fn is_discrete(&self) -> bool {
        matches!(self, Self::Integer { .. } | Self::Categorical { .. })
    }

    /// The coordinate of an adjacent integer, or of any choice, picked by a `draw` in `[0, 1)`.
    pub fn neighbour(&self, at: f64, draw: f64) -> f64 {
        match *self {
            Self::Integer { low, high } => self.snap(at + (draw - 0.5).signum() / (high - low + 1) as f64),
            _ => self.quantile(draw),
        }
    }

    /// The next value up, or `None` at the top. A real range too holds finitely many floats.
    pub fn successor(&self, slot: Slot) -> Option<Slot> {
        match (self, slot) {
            (Self::Linear { high, .. } | Self::Log { high, .. }, Slot::Real(x)) if x < *high => {
                Some(Slot::real(x.next_up()))
            }
            (Self::Integer { high, .. }, Slot::Integer(x)) if x < *high => Some(Slot::Integer(x + 1)),
            (Self::Categorical { choices }, Slot::Choice(x)) if x + 1 < choices.len() => {
                Some(Slot::Choice(x + 1))
            }
            _ => None,
        }
    }
}
