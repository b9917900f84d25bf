use std::fmt;

use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

use crate::error::{check_size, require};
use crate::{Error, Result, Signal};

const MAX_CHANNELS: usize = 100_000;

/// A permutation of channels that may also negate some: channel `i` of the image is ± channel `source(i)`.
///
/// ```
/// use echoform::nalgebra::{self, dmatrix};
/// use echoform::symmetry::Action;
///
/// let quarter_turn = Action::permutation([1, 0])?.then(&Action::flip(2, [0])?)?;
/// assert_eq!(quarter_turn.apply(&dmatrix![3.0; 4.0])?, dmatrix![-4.0; 3.0]);
/// assert_eq!(quarter_turn.to_string(), "(-x1, x0)");
/// # Ok::<(), echoform::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "Vec<(usize, bool)>", into = "Vec<(usize, bool)>")]
pub struct Action(Vec<(usize, bool)>);

impl Action {
    /// The action whose channel `i` is the channel that pair `i` names, negated if its flag is set.
    ///
    /// # Errors
    /// Unless each channel is named exactly once, and there are at most 100,000.
    pub fn new(sources: impl IntoIterator<Item = (usize, bool)>) -> Result<Self> {
        let sources: Vec<_> = sources.into_iter().take(MAX_CHANNELS + 1).collect();
        require(
            sources.len() <= MAX_CHANNELS,
            "an action's number of channels",
            sources.len() as f64,
            "at most 100,000",
        )?;
        let mut named = vec![false; sources.len()];
        for &(source, _) in &sources {
            let fresh = named.get_mut(source).is_some_and(|named| !std::mem::replace(named, true));
            require(
                fresh,
                "a permutation's entry",
                source as f64,
                "below the number of channels, and occur once",
            )?;
        }
        Ok(Self(sources))
    }

    /// Changes nothing.
    ///
    /// # Errors
    /// With more than 100,000 channels.
    pub fn identity(channels: usize) -> Result<Self> {
        Self::permutation(0..channels)
    }

    /// Negates the `negated` channels.
    ///
    /// # Errors
    /// If one of them is not below `channels`.
    pub fn flip(channels: usize, negated: impl IntoIterator<Item = usize>) -> Result<Self> {
        let mut action = Self::identity(channels)?;
        for channel in negated {
            require(channel < channels, "a negated channel", channel as f64, "below the number of channels")?;
            action.0[channel].1 = true;
        }
        Ok(action)
    }

    /// Makes channel `i` the former channel `sources[i]`.
    ///
    /// # Errors
    /// As [`new`](Self::new).
    pub fn permutation(sources: impl IntoIterator<Item = usize>) -> Result<Self> {
        Self::new(sources.into_iter().map(|source| (source, false)))
    }

    /// Moves each channel `by` places on, around a circle.
    ///
    /// # Errors
    /// With more than 100,000 channels.
    pub fn shift(channels: usize, by: usize) -> Result<Self> {
        Self::identity(channels).map(|mut action| {
            action.0.rotate_right(by % channels.max(1));
            action
        })
    }

    /// This action, and then `next`.
    ///
    /// # Errors
    /// If they differ in their number of channels.
    pub fn then(&self, next: &Self) -> Result<Self> {
        check_size("an action's number of channels", self.channels(), next.channels())?;
        Ok(Self(
            next.0.iter().map(|&(source, negated)| (self.0[source].0, self.0[source].1 != negated)).collect(),
        ))
    }

    /// The number of channels.
    pub fn channels(&self) -> usize {
        self.0.len()
    }

    /// For each channel of the image, where it comes from and whether it is negated.
    pub fn sources(&self) -> &[(usize, bool)] {
        &self.0
    }

    /// The image of a series.
    ///
    /// # Errors
    /// If it has the wrong number of rows.
    pub fn apply<'a>(&self, series: impl Into<Signal<'a>>) -> Result<DMatrix<f64>> {
        let series = series.into().oriented(Some(self.channels())).columns();
        let series = series.view();
        check_size("the number of channels (rows)", self.channels(), series.nrows())?;
        Ok(DMatrix::from_fn(series.nrows(), series.ncols(), |channel, step| {
            self.image(channel, |source| series[(source, step)])
        }))
    }

    /// One channel of the image of the sample whose channels `value` gives.
    #[inline]
    pub(crate) fn image(&self, channel: usize, value: impl FnOnce(usize) -> f64) -> f64 {
        let (source, negated) = self.0[channel];
        if negated { -value(source) } else { value(source) }
    }

    /// Acts on these channels, and as `other` on those after them.
    pub(crate) fn beside(&self, other: &Self) -> Self {
        let later = other.0.iter().map(|&(source, negated)| (self.channels() + source, negated));
        Self(self.0.iter().copied().chain(later).collect())
    }
}

impl fmt::Display for Action {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let terms =
            self.0.iter().map(|&(source, negated)| format!("{}x{source}", if negated { "-" } else { "" }));
        write!(formatter, "({})", Vec::from_iter(terms).join(", "))
    }
}

impl TryFrom<Vec<(usize, bool)>> for Action {
    type Error = Error;

    fn try_from(sources: Vec<(usize, bool)>) -> Result<Self> {
        Self::new(sources)
    }
}

impl From<Action> for Vec<(usize, bool)> {
    fn from(action: Action) -> Self {
        action.0
    }
}
