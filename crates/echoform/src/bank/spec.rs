//! The recipe of a bank.

use serde::{Deserialize, Serialize};

use crate::error::{Result, require};
use crate::pipeline::crossings::Crossings;
use crate::pipeline::probe::PAIRS;
use crate::symmetry::group::Symmetry;

/// The recipe for a bank of linear memories at many time scales, pooled by threshold crossings.
///
/// Sequences may have any number of channels and differ in length. In one [with gaps](crate::Signal::with_gaps),
/// a missing value repeats the last known one, and steps at either end that have no value are padding.
///
/// ```
/// use echoform::Bank;
/// use echoform::nalgebra::DMatrix;
///
/// let wave = |period: f64, steps| DMatrix::from_fn(1, steps, |_, step| (step as f64 / period).sin());
/// let sequences: Vec<_> = (0..20).map(|index| wave([1.0, 3.0][index % 2], 30 + index)).collect();
/// let labels: Vec<_> = (0..20).map(|index| index % 2).collect();
/// let model = Bank::default().fit_classifier(&sequences, &labels)?;
/// assert_eq!(model.predict(&wave(3.0, 60))?, 1);
/// assert!(model.probabilities([&wave(1.0, 45)])?[0] > 0.8);
/// # Ok::<(), echoform::Error>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Bank {
    /// The threshold nodes, from 1 to 32,768, rounded up to a multiple of 64. Each gives three features.
    /// Default: 4,096, or 2,048 for more than 2,048 sequences, where the regression takes most of the time.
    pub nodes: Option<usize>,
    /// A group with which the model commutes exactly. Default: none.
    pub symmetry: Option<Symmetry>,
    /// The source of all random draws.
    pub seed: u64,
}

impl Bank {
    crate::setters!(nodes: impl Into<Option<usize>>, symmetry: impl Into<Option<Symmetry>>, seed: u64);

    /// The number of threshold nodes for this many sequences.
    pub(super) fn size(&self, sequences: usize) -> Result<usize> {
        let nodes = self.nodes.unwrap_or(if sequences <= 2048 { 4096 } else { 2048 });
        require((1..=1 << 15).contains(&nodes), "nodes", nodes as f64, "from 1 to 32,768")?;
        Ok(nodes.next_multiple_of(4 * PAIRS))
    }
}

/// What a model of a bank has beside its pipeline and its readout.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Drawn {
    #[serde(default)]
    pub recipe: Bank,
    pub crossings: Crossings,
}
