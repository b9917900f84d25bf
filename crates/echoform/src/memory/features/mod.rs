//! Random-feature conceptors (Jaeger, 2014, §3.15).
//!
//! Under fixed weights `c` the network is an ordinary reservoir with recurrent matrix `G·diag(c)·F`. It is run
//! as one, at `N²` per step where the features would cost `2·N·M`.

mod file;
mod loading;

use echoform_linalg::dense::product;
use echoform_readout::Readout;
use echoform_reservoir::{Dynamics, Reservoir};
pub use loading::FeatureLoading;
use nalgebra::{DMatrix, DVector};

use super::matching::squared_distance;
use super::rollout::check_values;
use super::{Generated, Recall, Rollout};
use crate::error::check_size;
use crate::{Error, Result, conceptor};

/// A pattern memory whose conceptors are vectors: one weight from 0 to 1 for each of `M` random features.
///
/// ```text
/// x(n) = tanh(G·z(n−1) + b),    z(n) = diag(c)·F·x(n),    y(n) = W_out·x(n) + d
/// ```
///
/// ```
/// use echoform::memory::{FeatureLoading, Rollout, recall_error};
///
/// let wave = Vec::from_iter((0..1000).map(|n| (0.7 * n as f64).sin()));
/// let beat = [0.9, -0.6, 0.1, -0.9, 0.4].repeat(200);
/// let memory = FeatureLoading::default().fit([("wave", &wave), ("beat", &beat)])?;
/// assert_eq!(memory.conceptor("beat")?.len(), 500);
/// assert!(recall_error(&beat, &memory.generate("beat", Rollout::steps(200))?.outputs)? < 0.02);
/// # Ok::<(), echoform::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct FeatureMemory {
    /// `F`, M×N.
    expansion: DMatrix<f64>,
    /// The loaded `G`, N×M.
    recurrent: DMatrix<f64>,
    bias: Vec<f64>,
    readout: Readout,
    /// One for each of `recall`.
    patterns: Vec<Pattern>,
    recall: Vec<Recall>,
}

#[derive(Debug, Clone, PartialEq)]
struct Pattern {
    conceptor: Vec<f64>,
    last_state: Vec<f64>,
}

/// The weights that constrain a free run of a [`FeatureMemory`]. A name or a list of weights converts into it.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum FeatureFilter<'a> {
    /// The conceptor of this name.
    Named(&'a str),
    /// One weight per feature, such as a morph.
    Weights(&'a [f64]),
}

macro_rules! filter_from {
    ($($type:ty => $variant:ident),*) => {$(
        impl<'a> From<&'a $type> for FeatureFilter<'a> {
            fn from(value: &'a $type) -> Self {
                Self::$variant(value)
            }
        }
    )*};
}
filter_from!(str => Named, String => Named, [f64] => Weights, Vec<f64> => Weights);

impl FeatureMemory {
    /// The number of nodes, N.
    pub fn nodes(&self) -> usize {
        self.expansion.ncols()
    }

    /// The number of features, M.
    pub fn features(&self) -> usize {
        self.expansion.nrows()
    }

    /// Each pattern's name, and how well it was recalled when it was loaded, in the order given.
    pub fn recall(&self) -> &[Recall] {
        &self.recall
    }

    /// The weights `c` of a pattern. Each is 0, or between ½ and 1.
    ///
    /// # Errors
    /// If no pattern has this name.
    pub fn conceptor(&self, name: &str) -> Result<&[f64]> {
        Ok(&self.find(name).ok_or_else(|| conceptor::Error::UnknownName(name.into()))?.conceptor)
    }

    /// The weighted sum `Σ μᵢ·cᵢ` of named conceptors, for [`generate`](Self::generate).
    ///
    /// # Errors
    /// If there are no weights, a name is unknown or given twice, or the sum is not finite.
    pub fn morph(&self, weights: impl IntoIterator<Item = (impl AsRef<str>, f64)>) -> Result<Vec<f64>> {
        let (mut sum, mut seen) = (Vec::new(), std::collections::BTreeSet::new());
        for (name, weight) in weights {
            if !seen.insert(name.as_ref().to_owned()) {
                return Err(conceptor::Error::DuplicateName(name.as_ref().into()).into());
            }
            sum.resize(self.features(), 0.0);
            let conceptor = self.conceptor(name.as_ref())?;
            sum.iter_mut().zip(conceptor).for_each(|(sum, value)| *sum += weight * value);
        }
        if sum.is_empty() {
            return Err(Error::Empty("the morph weights"));
        }
        self.check_weights(&sum).map(|()| sum)
    }

    /// Runs with no input under `filter`: a name, or any weights. The states are `x`, before the conceptor.
    /// The stored start is that of the pattern with the nearest conceptor.
    ///
    /// # Errors
    /// If a name is unknown; the weights or the start have the wrong length or are not finite; or there are no
    /// steps, or more than 1e9 values to record.
    pub fn generate<'a>(&self, filter: impl Into<FeatureFilter<'a>>, rollout: Rollout) -> Result<Generated> {
        let weights = match filter.into() {
            FeatureFilter::Named(name) => self.conceptor(name)?,
            FeatureFilter::Weights(weights) => weights,
        };
        rollout.validate(self.nodes() + self.readout.outputs())?;
        self.check_weights(weights)?;
        let distance = |pattern: &Pattern| squared_distance(&pattern.conceptor, weights, f64::INFINITY);
        let nearest = || self.patterns.iter().min_by(|a, b| distance(a).total_cmp(&distance(b)));
        let start = rollout.start.values(
            self.nodes(),
            || nearest().map_or(&[], |pattern| &pattern.last_state),
            |name| Some(&self.find(name)?.last_state),
        )?;
        let no_input = DMatrix::zeros(self.nodes(), 0);
        let reservoir = folded(&self.recurrent, &weighted(weights, &self.expansion), &no_input, &self.bias)?;
        let (mut state, step) = (reservoir.state(), rollout.washout + rollout.steps);
        state.set(&start)?;
        let states = reservoir
            .advance(&mut state, &DMatrix::zeros(0, rollout.washout))
            .and_then(|()| reservoir.run(&mut state, &DMatrix::zeros(0, rollout.steps)))
            .map_err(|_| Error::Unbounded { step })?;
        Generated::new(&self.readout, states.data.into(), None, step)
    }

    /// The mean over the features of the largest weight that any pattern gives them.
    fn quota(&self) -> f64 {
        let largest =
            |at: usize| self.patterns.iter().map(|pattern| pattern.conceptor[at]).fold(0.0, f64::max);
        (0..self.features()).map(largest).sum::<f64>() / self.features() as f64
    }

    fn find(&self, name: &str) -> Option<&Pattern> {
        self.recall.iter().position(|recall| recall.name == name).map(|at| &self.patterns[at])
    }

    fn check_weights(&self, weights: &[f64]) -> Result<()> {
        check_size("the conceptor's length", self.features(), weights.len())?;
        check_values("a conceptor weight", weights)
    }
}

/// `diag(c)·F`.
fn weighted(weights: &[f64], expansion: &DMatrix<f64>) -> DMatrix<f64> {
    let (mut weighted, weights) = (expansion.clone(), DVector::from_column_slice(weights));
    weighted.column_iter_mut().for_each(|mut column| column.component_mul_assign(&weights));
    weighted
}

/// The reservoir with recurrent matrix `compression·expansion`.
fn folded(
    compression: &DMatrix<f64>,
    expansion: &DMatrix<f64>,
    input: &DMatrix<f64>,
    bias: &[f64],
) -> Result<Reservoir> {
    Ok(Reservoir::from_matrices(&product(compression, expansion)?, input, bias, Dynamics::default())?)
}
