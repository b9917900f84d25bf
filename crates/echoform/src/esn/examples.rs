//! Labelled sequences, and their pooled features.

use echoform_linalg::{Columns, Signal};
use echoform_reservoir::{Distribution, WiringCache, random};
use nalgebra::DMatrix;

use super::spec::EsnSpec;
use crate::error::{Error, Result, check_length, check_size, require};
use crate::input::{checked, each_checked, views};
use crate::pipeline::network::Esn;
use crate::pipeline::scaling::Survey;

/// Checked training data.
pub(crate) struct Examples<'a> {
    sequences: Vec<Columns<'a>>,
    pub labels: &'a [usize],
    pub classes: usize,
    survey: Survey,
}

impl<'a> Examples<'a> {
    pub fn new(sequences: Vec<Signal<'a>>, labels: &'a [usize]) -> Result<Self> {
        check_size("the number of labels", sequences.len(), labels.len())?;
        let highest = labels.iter().max().copied();
        let highest = highest.ok_or(Error::Readout(echoform_readout::Error::NoSamples))?;
        require(highest < 10_000, "a label", highest as f64, "below 10,000")?;
        let channels = sequences[0].oriented(None).shape().0;
        let (sequences, mut survey) = (checked_sequences(sequences, channels)?, Survey::new(channels)?);
        sequences.iter().try_for_each(|sequence| survey.push(sequence.view()))?;
        Ok(Self { sequences, labels, classes: highest + 1, survey })
    }

    /// The pipeline, and one pooled training sample per column.
    pub fn encode(&self, spec: &EsnSpec, cache: &WiringCache) -> Result<(Esn, DMatrix<f64>)> {
        if spec.feedback {
            return Err(Error::Unsupported("a classifier has no output to feed back"));
        }
        let esn = spec.build_with(self.survey.scaling(spec.scale)?, cache)?;
        let mut rng = random::stream(spec.seed, "noise");
        let disturbed = |sequence: &Columns| {
            let size = |channel: usize| spec.noise * esn.scaling().scale()[channel];
            let noisy = |channel, _, value| value + size(channel) * Distribution::Normal.sample(&mut rng);
            Columns::Owned(sequence.view().map_with_location(noisy))
        };
        let noisy: Option<Vec<_>> =
            (spec.noise > 0.0).then(|| self.sequences.iter().map(disturbed).collect());
        let samples = esn.pooled(spec.pooled(), &views(noisy.as_ref().unwrap_or(&self.sequences)))?;
        Ok((esn, samples))
    }
}

/// Sequences of finite values, none of them empty.
pub(crate) fn checked_sequences<'a>(
    sequences: impl IntoIterator<Item = impl Into<Signal<'a>>>,
    channels: usize,
) -> Result<Vec<Columns<'a>>> {
    each_checked(sequences, |sequence| {
        let sequence = checked("the input", sequence, Some(channels))?;
        check_length("the sequence", 1, sequence.view().ncols()).map(|()| sequence)
    })
}
