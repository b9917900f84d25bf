//! Labelled sequences, and their pooled features.

use echoform_linalg::{Columns, Signal};
use echoform_reservoir::{Distribution, WiringCache, random};
use nalgebra::DMatrix;

use super::spec::EsnSpec;
use crate::error::{Error, Result, check_length, check_size, require};
use crate::input::{Series, checked_with_gaps, each_checked, filled, has_gaps, views};
use crate::pipeline::network::Esn;
use crate::pipeline::scaling::{Scale, Scaling, Survey};

/// Checked training sequences, with no gaps left.
pub(crate) struct Cases<'a> {
    pub sequences: Vec<Columns<'a>>,
    pub survey: Survey,
}

impl<'a> Cases<'a> {
    pub fn new(sequences: Vec<Signal<'a>>) -> Result<Self> {
        let first = sequences.first().ok_or(Error::Readout(echoform_readout::Error::NoSamples))?;
        let mut survey = Survey::new(first.oriented(None).shape().0)?;
        each_checked(sequences.iter().copied(), |sequence| {
            survey.push(checked_with_gaps("the input", sequence, Some(survey.channels()))?.view())
        })?;
        Ok(Self { sequences: checked_sequences(sequences, &survey.scaling(Scale::Standard)?)?, survey })
    }
}

/// Checked training data.
pub(crate) struct Examples<'a> {
    pub cases: Cases<'a>,
    pub labels: &'a [usize],
    pub classes: usize,
}

impl<'a> Examples<'a> {
    pub fn new(sequences: Vec<Signal<'a>>, labels: &'a [usize]) -> Result<Self> {
        check_size("the number of labels", sequences.len(), labels.len())?;
        let highest = labels.iter().max().copied().unwrap_or(0);
        require(highest < 10_000, "a label", highest as f64, "below 10,000")?;
        Ok(Self { cases: Cases::new(sequences)?, labels, classes: highest + 1 })
    }

    /// The examples at these `positions`, which have these `labels`.
    pub fn part<'b>(&'b self, positions: &[usize], labels: &'b [usize]) -> Examples<'b> {
        let sequences = positions.iter().map(|&at| Signal::from(self.cases.sequences[at].view()).columns());
        let cases = Cases { sequences: sequences.collect(), survey: self.cases.survey.clone() };
        Examples { cases, labels, classes: self.classes }
    }

    /// `spec`, within any limit on its bytes.
    pub fn sized(&self, spec: &EsnSpec, cache: &WiringCache) -> Result<EsnSpec> {
        spec.sized_for_classes(self.cases.survey.channels(), self.classes, cache)
    }

    /// The pipeline, and one pooled training sample per column.
    pub fn encode(&self, spec: &EsnSpec, cache: &WiringCache) -> Result<(Esn, DMatrix<f64>)> {
        if spec.feedback {
            return Err(Error::Unsupported("a classifier has no output to feed back"));
        }
        let Cases { sequences, survey } = &self.cases;
        let esn = spec.build_with(survey.scaling(spec.scale)?, cache)?;
        let mut rng = random::stream(spec.seed, "noise");
        let disturbed = |sequence: &Columns| {
            let size = |channel: usize| spec.noise * esn.scaling().scale()[channel];
            let noisy = |channel, _, value| value + size(channel) * Distribution::Normal.sample(&mut rng);
            Columns::Owned(sequence.view().map_with_location(noisy))
        };
        let noisy: Option<Vec<_>> = (spec.noise > 0.0).then(|| sequences.iter().map(disturbed).collect());
        let samples = esn.pooled(spec.pooled(), &views(noisy.as_ref().unwrap_or(sequences)))?;
        Ok((esn, samples))
    }
}

/// Sequences of finite values, none of them empty, for a model whose inputs have this `scaling`.
pub(crate) fn checked_sequences<'a>(
    sequences: impl IntoIterator<Item = impl Into<Signal<'a>>>,
    scaling: &Scaling,
) -> Result<Vec<Columns<'a>>> {
    each_checked(sequences, |signal| {
        let mut sequence = checked_with_gaps("the input", signal, Some(scaling.channels()))?;
        if signal.allows_gaps() && has_gaps(sequence.view()) {
            sequence = Columns::Owned(mended(sequence.view(), scaling.offset()));
        }
        check_length("the sequence", 1, sequence.view().ncols()).map(|()| sequence)
    })
}

/// Without the steps at either end that have no value. Any other missing value repeats the last known one, or
/// else the first; a channel with none has its `usual` value.
fn mended(sequence: Series, usual: &[f64]) -> DMatrix<f64> {
    let has_value = |&step: &usize| sequence.column(step).iter().any(|value| !value.is_nan());
    let end = (0..sequence.ncols()).rfind(has_value).map_or(0, |last| last + 1);
    let first = |(channel, &usual): (usize, &f64)| {
        sequence.row(channel).iter().copied().find(|value| !value.is_nan()).unwrap_or(usual)
    };
    let start = Vec::from_iter(usual.iter().enumerate().map(first));
    filled(sequence.columns_range((0..end).find(has_value).unwrap_or(0)..end), &start)
}
