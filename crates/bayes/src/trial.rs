//! Trials, their values, and the typed handles that read them.

use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::marker::PhantomData;
use std::ops::Index;
use std::sync::Arc;

use crate::{Result, Space};

/// One point of a space that the optimizer has handed out.
///
/// `trial[param]` reads a value through its handle, and [`get`](Self::get) by name.
///
/// ```
/// use echoform_bayes::{Optimizer, Space, Value};
///
/// let mut space = Space::new();
/// let layers = space.integer("layers", 1..=8)?;
/// let trial = Optimizer::new(space).ask()?;
/// assert_eq!(trial.get("layers")?, Value::Integer(trial[layers]));
/// assert_eq!(trial.to_string(), format!("layers = {}", trial[layers]));
/// # Ok::<(), echoform_bayes::Error>(())
/// ```
#[derive(Clone, PartialEq)]
pub struct Trial {
    pub(crate) id: usize,
    pub(crate) point: Point,
    pub(crate) space: Arc<Space>,
}

impl Trial {
    /// The trial's place in the search, counted from 0.
    pub fn id(&self) -> usize {
        self.id
    }

    /// The value of the dimension called `name`.
    ///
    /// # Errors
    /// [`Error::UnknownName`](crate::Error::UnknownName) if there is none.
    pub fn get(&self, name: &str) -> Result<Value> {
        let index = self.space.position(name)?;
        Ok(self.values().nth(index).expect("a point has a value for each dimension").1)
    }

    /// Every dimension's name and value, in the space's order.
    pub fn values(&self) -> impl Iterator<Item = (&str, Value)> {
        self.space.describe(&self.point)
    }

    /// The value behind a handle, or `None` if the handle is from a space with other dimensions.
    pub fn read<T: ParamType>(&self, param: Param<T>) -> Option<&T> {
        let dimension = self.space.dimensions.get(param.index)?;
        T::read(&self.point[param.index]).filter(|_| fingerprint(&dimension.name) == param.name)
    }

    /// The label of a categorical dimension's choice.
    ///
    /// # Panics
    /// Like indexing, if the handle is from a space with other dimensions.
    pub fn label(&self, param: Param<usize>) -> &str {
        let choice = self[param];
        &self.space.dimensions[param.index].domain.choices()[choice]
    }
}

/// Panics if the handle is from a space with other dimensions; [`Trial::read`] does not.
impl<T: ParamType> Index<Param<T>> for Trial {
    type Output = T;

    fn index(&self, param: Param<T>) -> &T {
        self.read(param).expect("the handle must come from the space of this trial")
    }
}

impl fmt::Display for Trial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pairs: Vec<_> = self.values().map(|(name, value)| format!("{name} = {value}")).collect();
        f.write_str(&pairs.join(", "))
    }
}

impl fmt::Debug for Trial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Trial {} {{ {self} }}", self.id)
    }
}

/// What has become of a trial.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Outcome {
    /// Asked for and not yet told.
    Pending,
    /// Evaluated to this finite loss.
    Loss(f64),
    /// Evaluated to NaN or an infinity, or reported as failed.
    Failed,
}

impl Outcome {
    /// The loss, if there is one.
    pub fn loss(self) -> Option<f64> {
        match self {
            Self::Loss(loss) => Some(loss),
            Self::Pending | Self::Failed => None,
        }
    }

    pub(crate) fn of(loss: f64) -> Self {
        if loss.is_finite() { Self::Loss(loss) } else { Self::Failed }
    }
}

/// A handle that reads one dimension from a [`Trial`] as a `T`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Param<T> {
    index: usize,
    /// Keeps another space's handle from reading the wrong dimension in silence.
    name: u64,
    value: PhantomData<T>,
}

impl<T> Param<T> {
    pub(crate) fn new(index: usize, name: &str) -> Self {
        Self { index, name: fingerprint(name), value: PhantomData }
    }
}

fn fingerprint(name: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    name.hash(&mut hasher);
    hasher.finish()
}

/// What a [`Param`] can read: `f64` from a linear or log dimension, `i64` from an integer one, and
/// `usize`, the index of the choice, from a categorical one.
pub trait ParamType: sealed::Read {}

mod sealed {
    pub trait Read: Copy {
        fn read(slot: &Slot) -> Option<&Self>;
    }

    /// A checked value of one dimension.
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub enum Slot {
        Real(f64),
        Integer(i64),
        Choice(usize),
    }
}
pub(crate) use sealed::Slot;

/// A checked value for each dimension of a space.
pub(crate) type Point = Vec<Slot>;

macro_rules! param_types {
    ($($variant:ident: $type:ty),*) => {
        $(
            impl ParamType for $type {}
            impl sealed::Read for $type {
                fn read(slot: &Slot) -> Option<&Self> {
                    if let Slot::$variant(value) = slot { Some(value) } else { None }
                }
            }
        )*
        impl Slot {
            pub(crate) fn type_name(self) -> &'static str {
                match self { $(Self::$variant(_) => stringify!($type)),* }
            }
        }
    };
}
param_types!(Real: f64, Integer: i64, Choice: usize);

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
