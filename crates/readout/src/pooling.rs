//! Summarising a sequence of features as one sample.

use std::ops::Range;

use echoform_linalg::Signal;
use nalgebra::{DMatrixView, DVector};
use serde::{Deserialize, Serialize};

use crate::error::{Result, check_finite, require};

/// How the features of a sequence of any length become a fixed number of values.
///
/// ```
/// use echoform_readout::Pooling;
/// use echoform_readout::nalgebra::{self, dmatrix, dvector};
///
/// let features = dmatrix![1.0, 2.0, 3.0, 6.0];
/// assert_eq!(Pooling::Both.apply(&features)?, dvector![3.0, 6.0]);
/// assert_eq!(Pooling::Segments(2).apply(&features)?, dvector![1.5, 4.5]);
/// # Ok::<(), echoform_readout::Error>(())
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Pooling {
    /// The features of the last step.
    Last,
    /// Their mean over all steps.
    Mean,
    /// The mean, then the last.
    #[default]
    Both,
    /// The means over this many equal parts of the sequence, from 1 to 1,000. Of `L` steps and `K` parts, part
    /// `k` ends before step `⌈(k + 1)·L/K⌉`. An empty part repeats the last step before it.
    Segments(usize),
}

impl Pooling {
    /// How many values each feature becomes.
    ///
    /// # Errors
    /// If the number of segments is out of range.
    pub fn parts(self) -> Result<usize> {
        let parts = match self {
            Self::Last | Self::Mean => 1,
            Self::Both => 2,
            Self::Segments(count) => count,
        };
        require((1..=1000).contains(&parts), "the number of segments", parts as f64, "from 1 to 1,000")?;
        Ok(parts)
    }

    /// For each part, the steps of which it is the mean, in a sequence of `length` steps.
    ///
    /// The ranges end in order. One of several steps starts where the last such ended, or at 0, so a single
    /// running sum serves them all.
    pub fn ranges(self, length: usize) -> impl Iterator<Item = Range<usize>> {
        let (means, last) = match self {
            Self::Last => (0, true),
            Self::Mean => (1, false),
            Self::Both => (1, true),
            Self::Segments(count) => (count, false),
        };
        let edge = move |part: usize| (part as u128 * length as u128).div_ceil(means as u128) as usize;
        (0..means)
            .map(move |part| edge(part).min(edge(part + 1).saturating_sub(1))..edge(part + 1))
            .chain(last.then(|| length.saturating_sub(1)..length))
    }

    /// The pooled values of one sequence with one column per step, part after part.
    ///
    /// # Errors
    /// As [`parts`](Self::parts), or if there are no steps or a feature or a mean is not finite.
    pub fn apply<'a>(self, features: impl Into<Signal<'a>>) -> Result<DVector<f64>> {
        let features = features.into().columns();
        let features = features.view();
        let mut pooled = Vec::with_capacity(self.parts()? * features.nrows());
        require(features.ncols() > 0, "the sequence's length", 0.0, "at least 1")?;
        check_finite("the feature", features, 0)?;
        for steps in self.ranges(features.ncols()) {
            pooled.extend((features.columns_range(steps.clone()).column_sum() / steps.len() as f64).iter());
        }
        check_finite("the pooled feature", DMatrixView::from_slice(&pooled, pooled.len(), 1), 0)?;
        Ok(pooled.into())
    }
}
