use nalgebra::{DMatrix, DMatrixView};
use serde::{Deserialize, Serialize};

use super::{Encoder, Encoding, SequenceClassifier, VectorSpec, check_sequences};
use crate::error::check_size;
use crate::esn::{Scale, Scaling};
use crate::{Error, Result, setters};

/// How each channel is scaled, by the values of all training sequences together.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ChannelScale {
    /// To mean 0 and standard deviation 1.
    #[default]
    Standard,
    /// From its range onto [0, 1].
    Range,
}

/// The recipe for a [`SequenceClassifier`], which has an example.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct SequenceSpec {
    /// The encodings to try. The one with the least held-out error is kept, and the first in a tie.
    /// Default: none, which stands for [`Encoding::candidates`].
    pub encodings: Vec<Encoding>,
    /// Default: standard.
    pub scale: ChannelScale,
    /// The classifier of the vectors. Default: its own defaults, but with no standardising, which would blow up
    /// the nodes that hardly respond.
    pub vectors: VectorSpec,
    /// The source of all random draws. Default: 0.
    pub seed: u64,
}

impl Default for SequenceSpec {
    fn default() -> Self {
        let vectors = VectorSpec::default().standardise(false);
        Self { encodings: Vec::new(), scale: ChannelScale::Standard, vectors, seed: 0 }
    }
}

impl SequenceSpec {
    /// Jaeger's refined classifier of the Japanese Vowels.
    pub fn published() -> Self {
        Self::default()
            .encoding(Encoding::published())
            .scale(ChannelScale::Range)
            .vectors(VectorSpec::published())
    }

    /// Fixes the encoding.
    #[must_use]
    pub fn encoding(self, encoding: Encoding) -> Self {
        Self { encodings: vec![encoding], ..self }
    }

    setters!(encodings: Vec<Encoding>, scale: ChannelScale, vectors: VectorSpec, seed: u64);

    /// Trains on sequences with one row per channel and one label each. The classes run from 0 to the highest label.
    ///
    /// # Errors
    /// If a setting is out of range; there is not one label per sequence; a class has no sequence; a sequence is
    /// empty, not finite or has other channels than the first; or as [`VectorSpec::fit_classes`].
    pub fn fit<'a>(
        &self,
        sequences: impl IntoIterator<Item = impl Into<DMatrixView<'a, f64>>>,
        labels: &[usize],
    ) -> Result<SequenceClassifier> {
        self.train(&sequences.into_iter().map(Into::into).collect::<Vec<_>>(), labels)
    }

    fn train(&self, sequences: &[DMatrixView<f64>], labels: &[usize]) -> Result<SequenceClassifier> {
        check_size("the number of labels", sequences.len(), labels.len())?;
        let channels = sequences.first().ok_or(Error::Empty("the list of sequences"))?.nrows();
        check_sequences(channels, sequences)?;
        let scaling = self.scale.learn(sequences)?;
        let mut lengths: Vec<usize> = sequences.iter().map(|sequence| sequence.ncols()).collect();
        lengths.sort_unstable();
        let encodings = match self.encodings.is_empty() {
            true => Encoding::candidates(channels, lengths[lengths.len() / 2]),
            false => self.encodings.clone(),
        };
        encodings.iter().try_for_each(Encoding::validate)?;
        let plan = |encoding: Encoding| -> Result<_> {
            let encoder = Encoder::new(encoding, scaling.clone(), self.seed)?;
            Ok((self.vectors.plan(encoder.encode(sequences)?.as_view(), labels)?, encoder))
        };
        let mut best = plan(encodings[0])?;
        for &encoding in &encodings[1..] {
            // A tie goes to the first, so nothing can beat a fit without errors.
            if best.0.held_out_error.is_none_or(|error| error == 0.0) {
                break;
            }
            let next = plan(encoding)?;
            if next.0.held_out_error < best.0.held_out_error {
                best = next;
            }
        }
        Ok(SequenceClassifier { vectors: best.0.finish()?, encoder: best.1 })
    }
}

impl ChannelScale {
    fn learn(self, sequences: &[DMatrixView<f64>]) -> Result<Scaling> {
        let channels = sequences[0].nrows();
        let mut values = Vec::with_capacity(sequences.iter().map(|sequence| sequence.len()).sum());
        for step in sequences.iter().flat_map(|sequence| sequence.column_iter()) {
            values.extend_from_slice(step.as_slice());
        }

        let steps = DMatrix::from_vec(channels, values.len() / channels, values);
        if self == Self::Standard {
            return Scaling::learn(Scale::Standard, &steps);
        }
        let ranges = steps.row_iter().map(|row| (row.min(), row.max() - row.min()));
        let (offset, scale) = ranges.map(|(low, range)| (low, if range > 0.0 { range } else { 1.0 })).unzip();
        Scaling::new(offset, scale)
    }
}
