//! The value of one dimension, as users give it and once it is checked.

use std::fmt;
use std::hash::{Hash, Hasher};

/// The value of one dimension, for look-up by name and for giving points.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// Of a linear or log dimension.
    Real(f64),
    /// Of an integer dimension.
    Integer(i64),
    /// The label of a categorical dimension's choice.
    Choice(String),
}

impl Value {
    /// The number, whether real or integer.
    pub fn as_f64(&self) -> Option<f64> {
        match *self {
            Self::Real(x) => Some(x),
            Self::Integer(x) => Some(x as f64),
            Self::Choice(_) => None,
        }
    }

    /// The number, if it is whole and fits.
    pub fn as_i64(&self) -> Option<i64> {
        match *self {
            Self::Real(x) => (x.fract() == 0.0 && x.abs() < i64::MAX as f64).then_some(x as i64),
            Self::Integer(x) => Some(x),
            Self::Choice(_) => None,
        }
    }

    /// The label, if this is a choice.
    pub fn as_str(&self) -> Option<&str> {
        if let Self::Choice(label) = self { Some(label) } else { None }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Real(x) => write!(f, "{x:?}"),
            Self::Integer(x) => write!(f, "{x}"),
            Self::Choice(label) => write!(f, "{label:?}"),
        }
    }
}

macro_rules! value_from {
    ($($type:ty => $variant:ident),*) => {$(
        impl From<$type> for Value {
            fn from(value: $type) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}
value_from!(f64 => Real, i64 => Integer, i32 => Integer, &str => Choice, String => Choice);

/// A checked value of one dimension.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Slot {
    Real(f64),
    Integer(i64),
    Choice(usize),
}

/// A checked value for each dimension of a space.
pub(crate) type Point = Vec<Slot>;

impl Slot {
    /// Adding zero turns −0 into 0, so that equal values hash alike.
    pub(crate) fn real(value: f64) -> Self {
        Self::Real(value + 0.0)
    }

    pub(crate) fn as_f64(self) -> f64 {
        match self {
            Self::Real(x) => x,
            Self::Integer(x) => x as f64,
            Self::Choice(x) => x as f64,
        }
    }
}

// A checked value is never NaN.
impl Eq for Slot {}

impl Hash for Slot {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.as_f64().to_bits());
    }
}
