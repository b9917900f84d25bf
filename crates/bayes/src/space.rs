//! The set of points to search.

use std::ops::RangeInclusive;

use crate::dimension::{Dimension, Domain};
use crate::value::{Point, Slot};
use crate::{Error, Param, ParamType, Result, Value};

/// The most dimensions that a [`Space`] takes.
pub const MAX_DIMENSIONS: usize = 256;

/// Named dimensions, each of which hands back a typed [`Param`] for reading it from a trial.
///
/// Ranges include both ends. A range of one value holds its parameter fixed.
///
/// ```
/// use echoform_bayes::{Optimizer, Space};
///
/// let mut space = Space::new();
/// let rate = space.log("rate", 1e-5..=1e-1)?;
/// let layers = space.integer("layers", 1..=8)?;
/// let activation = space.categorical("activation", ["tanh", "relu"])?;
///
/// let trial = Optimizer::new(space).ask()?;
/// assert!(trial[rate] <= 0.1 && trial[layers] >= 1);
/// assert_eq!(trial.label(activation), ["tanh", "relu"][trial[activation]]);
/// # Ok::<(), echoform_bayes::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Space {
    pub(crate) dimensions: Vec<Dimension>,
}

impl Space {
    /// A space with no dimensions yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a real dimension that is searched evenly.
    ///
    /// # Errors
    /// [`Error::Dimension`] if the range is reversed or not finite, the name is taken, or the space
    /// already has [`MAX_DIMENSIONS`].
    pub fn linear(&mut self, name: &str, range: RangeInclusive<f64>) -> Result<Param<f64>> {
        self.add(name, Domain::Linear { low: *range.start(), high: *range.end() })?;
        self.param(name)
    }

    /// Adds a real dimension that is searched evenly in its logarithm.
    ///
    /// # Errors
    /// As [`linear`](Self::linear), and if the range is not positive.
    pub fn log(&mut self, name: &str, range: RangeInclusive<f64>) -> Result<Param<f64>> {
        self.add(name, Domain::Log { low: *range.start(), high: *range.end() })?;
        self.param(name)
    }

    /// Adds a dimension of whole numbers.
    ///
    /// # Errors
    /// As [`linear`](Self::linear), and if a bound lies beyond ±10¹⁴.
    pub fn integer(&mut self, name: &str, range: RangeInclusive<i64>) -> Result<Param<i64>> {
        self.add(name, Domain::Integer { low: *range.start(), high: *range.end() })?;
        self.param(name)
    }

    /// Adds a dimension of unordered choices. Its handle reads the index of the choice.
    ///
    /// # Errors
    /// [`Error::Dimension`] if there are no choices or two equal ones, the name is taken, or the
    /// space already has [`MAX_DIMENSIONS`].
    pub fn categorical(
        &mut self,
        name: &str,
        choices: impl IntoIterator<Item = impl Into<String>>,
    ) -> Result<Param<usize>> {
        self.add(name, Domain::Categorical { choices: choices.into_iter().map(Into::into).collect() })?;
        self.param(name)
    }

    /// The handle of an existing dimension, such as one of a loaded search.
    ///
    /// # Errors
    /// [`Error::UnknownName`], or [`Error::Parameter`] if the dimension does not hold a `T`.
    pub fn param<T: ParamType>(&self, name: &str) -> Result<Param<T>> {
        let index = self.position(name)?;
        let sample = self.dimensions[index].domain.decode(0.0);
        match T::read(&sample) {
            Some(_) => Ok(Param::new(index, name)),
            None => Err(Error::parameter(
                name,
                format!("read as {}", std::any::type_name::<T>()),
                format!("read as {}", sample.type_name()),
            )),
        }
    }

    /// The dimensions' names, in the order in which they were added.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.dimensions.iter().map(|dimension| dimension.name.as_str())
    }

    /// The number of dimensions.
    pub fn len(&self) -> usize {
        self.dimensions.len()
    }

    /// Whether the space has no dimensions.
    pub fn is_empty(&self) -> bool {
        self.dimensions.is_empty()
    }

    pub(crate) fn add(&mut self, name: &str, domain: Domain) -> Result<()> {
        let refuse =
            |found: &str, allowed| Error::Dimension { name: name.into(), found: found.into(), allowed };
        if self.names().any(|taken| taken == name) {
            return Err(refuse("the name of an earlier one", "a name of its own".to_owned()));
        }
        if self.len() == MAX_DIMENSIONS {
            return Err(refuse("no room", format!("a space of at most {MAX_DIMENSIONS} dimensions")));
        }
        self.dimensions.push(Dimension::new(name, domain)?);
        Ok(())
    }

    pub(crate) fn position(&self, name: &str) -> Result<usize> {
        self.names().position(|known| known == name).ok_or_else(|| Error::UnknownName {
            name: name.to_owned(),
            known: self.names().map(str::to_owned).collect(),
        })
    }

    pub(crate) fn domains(&self) -> impl Iterator<Item = &Domain> {
        self.dimensions.iter().map(|dimension| &dimension.domain)
    }

    /// Checks a user's point, which must name every dimension once.
    pub(crate) fn accept(
        &self,
        values: impl IntoIterator<Item = (impl AsRef<str>, impl Into<Value>)>,
    ) -> Result<Point> {
        if self.is_empty() {
            return Err(Error::EmptySpace);
        }
        let mut slots = vec![None; self.len()];
        for (name, value) in values {
            let index = self.position(name.as_ref())?;
            if slots[index].replace(self.dimensions[index].accept(&value.into())?).is_some() {
                return Err(Error::parameter(name.as_ref(), "given twice", "given once"));
            }
        }
        let missing = |name| Error::parameter(name, "missing from the point", "given");
        self.names().zip(slots).map(|(name, slot)| slot.ok_or_else(|| missing(name))).collect()
    }

    /// A point's values as users see them.
    pub(crate) fn describe<'a>(&'a self, point: &'a [Slot]) -> impl Iterator<Item = (&'a str, Value)> {
        self.dimensions.iter().zip(point).map(|(dimension, slot)| {
            let value = match *slot {
                Slot::Real(x) => Value::Real(x),
                Slot::Integer(x) => Value::Integer(x),
                Slot::Choice(index) => Value::Choice(dimension.domain.choices()[index].clone()),
            };
            (dimension.name.as_str(), value)
        })
    }

    pub(crate) fn encode(&self, point: &[Slot]) -> Vec<f64> {
        self.domains().zip(point).map(|(domain, &slot)| domain.encode(slot)).collect()
    }

    pub(crate) fn decode(&self, coordinates: &[f64]) -> Point {
        self.domains().zip(coordinates).map(|(domain, &at)| domain.decode(at)).collect()
    }

    /// Steps to the next point like an odometer, which visits every point before it repeats one.
    pub(crate) fn advance(&self, point: &mut [Slot]) {
        for (domain, slot) in self.domains().zip(point) {
            let next = domain.successor(*slot);
            *slot = next.unwrap_or_else(|| domain.decode(0.0));
            if next.is_some() {
                return;
            }
        }
    }
}
