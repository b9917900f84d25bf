//! Classification by conceptor evidence: classes can be added later, and input unlike any class is noticed.
//! `docs/guides/conceptors.md` teaches it by example.
//!
//! | Need | Use |
//! |---|---|
//! | Sequences of any length | [`SequenceSpec`], [`SequenceClassifier`] |
//! | Vectors, with no reservoir | [`VectorSpec`], [`VectorClassifier`] |
//! | Your own way from a sequence to a vector | [`Encoding`] |
#![doc = include_str!("method.md")]

mod encoder;
mod encoding;
mod file;
mod spec;

pub use echoform_conceptor::{Aperture, Evidence, Rule, VectorClassifier, VectorSpec};
use echoform_linalg::Columns;
use encoder::Encoder;
pub use encoding::Encoding;
pub use file::VectorFile;
use nalgebra::DMatrix;
pub use spec::{ChannelScale, SequenceSpec};

use crate::input::{checked, each_checked, views};
use crate::{Error, Result, Signal};

/// A trained map from a whole sequence, of any length, to a class and a novelty score.
///
/// A reservoir [encodes](Encoding) each sequence as one vector, which a [`VectorClassifier`] judges.
///
/// ```
/// use echoform::evidence::SequenceSpec;
/// use echoform::nalgebra::DMatrix;
///
/// let wave = |rate: f64, at: usize| DMatrix::from_fn(1, 60 + at, |_, step| (rate * (step + at) as f64).sin());
/// let sequences: Vec<_> = (0..40).map(|at| wave([0.4, 1.0][at % 2], at)).collect();
/// let labels: Vec<_> = (0..40).map(|at| at % 2).collect();
/// let mut model = SequenceSpec::default().fit(&sequences, &labels)?;
/// assert_eq!(model.predict_many([&wave(1.0, 50), &wave(0.4, 45)])?, [1, 0]);
///
/// assert!(model.novelty([&wave(2.0, 30)])?[0] > 1.0);
/// let class = model.add_class(&Vec::from_iter((0..20).map(|at| wave(2.0, at))))?;
/// assert_eq!(model.predict(&wave(2.0, 30))?, class);
/// # Ok::<(), echoform::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct SequenceClassifier {
    encoder: Encoder,
    vectors: VectorClassifier,
}

impl SequenceClassifier {
    /// The number of classes.
    pub fn classes(&self) -> usize {
        self.vectors.classes()
    }

    /// The number of channels (rows) of a sequence.
    pub fn channels(&self) -> usize {
        self.encoder.pipeline.inputs()
    }

    /// The encoding that was chosen.
    pub fn encoding(&self) -> &Encoding {
        &self.encoder.encoding
    }

    /// The classifier of the encoded sequences, with its apertures, rule and held-out error.
    pub fn vectors(&self) -> &VectorClassifier {
        &self.vectors
    }

    /// The vector of each sequence, as a column. The sequences share rayon's threads.
    ///
    /// # Errors
    /// With the position of a sequence that is empty, not finite, has the wrong channels or overflows.
    pub fn encode<'a>(
        &self,
        sequences: impl IntoIterator<Item = impl Into<Signal<'a>>>,
    ) -> Result<DMatrix<f64>> {
        self.encoder.encode(&views(&checked_sequences(sequences, Some(self.channels()))?))
    }

    /// All kinds of evidence, and the novelty, with one column per sequence.
    ///
    /// # Errors
    /// As [`encode`](Self::encode).
    pub fn evidence<'a>(
        &self,
        sequences: impl IntoIterator<Item = impl Into<Signal<'a>>>,
    ) -> Result<Evidence> {
        Ok(self.vectors.evidence(&self.encode(sequences)?)?)
    }

    /// The class of one sequence.
    ///
    /// # Errors
    /// As [`encode`](Self::encode).
    pub fn predict<'a>(&self, sequence: impl Into<Signal<'a>>) -> Result<usize> {
        Ok(self.predict_many([sequence])?[0])
    }

    /// The class of each sequence.
    ///
    /// # Errors
    /// As [`encode`](Self::encode).
    pub fn predict_many<'a>(
        &self,
        sequences: impl IntoIterator<Item = impl Into<Signal<'a>>>,
    ) -> Result<Vec<usize>> {
        Ok(self.evidence(sequences)?.decide(self.vectors.rule()))
    }

    /// The [novelty](Evidence::novelty) of each sequence: above 1 for one that is unlike every class.
    ///
    /// # Errors
    /// As [`encode`](Self::encode).
    pub fn novelty<'a>(
        &self,
        sequences: impl IntoIterator<Item = impl Into<Signal<'a>>>,
    ) -> Result<Vec<f64>> {
        Ok(self.evidence(sequences)?.novelty)
    }

    /// Learns one more class from its sequences alone, and returns its label.
    ///
    /// # Errors
    /// As [`encode`](Self::encode) and [`VectorClassifier::add_class`]. The model is then left as it was.
    pub fn add_class<'a>(
        &mut self,
        sequences: impl IntoIterator<Item = impl Into<Signal<'a>>>,
    ) -> Result<usize> {
        let samples = self.encode(sequences)?;
        Ok(self.vectors.add_class(&samples)?)
    }
}

/// None is empty, and each has these `channels`, or else those of the first.
fn checked_sequences<'a>(
    sequences: impl IntoIterator<Item = impl Into<Signal<'a>>>,
    mut channels: Option<usize>,
) -> Result<Vec<Columns<'a>>> {
    each_checked(sequences, |sequence| {
        let sequence = checked("the input", sequence, channels)?;
        channels = Some(sequence.view().nrows());
        if sequence.view().is_empty() { Err(Error::Empty("the sequence")) } else { Ok(sequence) }
    })
}
