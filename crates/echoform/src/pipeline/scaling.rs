//! Bringing each channel to a size near 1.

use echoform_linalg::simd::{Arch, Line, Simd, WithSimd};
use echoform_linalg::{Moments, Real, Signal};
use echoform_readout::Readout;
use nalgebra::{DMatrix, DMatrixView};
use serde::{Deserialize, Serialize};

use super::precision::Precision;
use crate::error::{Error, Result, check_size, require};
use crate::input::{append, checked_with_gaps};
use crate::symmetry::action::Action;

/// How a [`Scaling`] is learnt from training data.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Scale {
    /// To mean 0 and standard deviation 1.
    #[default]
    Standard,
    /// To a root mean square of 1, with no shift, which keeps a symmetry of sign.
    Uncentred,
    /// From its range onto [0, 1].
    Range,
    /// From its range onto [−1, 1].
    CentredRange,
    /// Not at all.
    Raw,
}

/// The map `x ↦ (x − offset) / scale` of each channel.
///
/// ```
/// use echoform::nalgebra;
/// use echoform::esn::{Scale, Scaling};
/// use echoform::nalgebra::dmatrix;
///
/// let scaling = Scaling::learn(Scale::Standard, &dmatrix![1.0, 5.0])?;
/// assert_eq!(scaling, Scaling::new(vec![3.0], vec![2.0])?);
/// # Ok::<(), echoform::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Scaling {
    offset: Vec<f64>,
    scale: Vec<f64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Unchecked {
    offset: Vec<f64>,
    scale: Vec<f64>,
}

impl TryFrom<Unchecked> for Scaling {
    type Error = Error;

    fn try_from(Unchecked { offset, scale }: Unchecked) -> Result<Self> {
        Self::new(offset, scale)
    }
}

impl Scaling {
    /// The scaling with these values, one of each per channel.
    ///
    /// # Errors
    /// If the lengths differ, a value is not finite, or a scale is not above 0.
    pub fn new(offset: Vec<f64>, scale: Vec<f64>) -> Result<Self> {
        check_size("the number of scales", offset.len(), scale.len())?;
        for (&offset, &scale) in offset.iter().zip(&scale) {
            require(offset.is_finite(), "a channel's offset", offset, "finite")?;
            require(scale > 0.0 && scale.is_finite(), "a channel's scale", scale, "finite and above 0")?;
        }
        Ok(Self { offset, scale })
    }

    /// Leaves this many channels as they are.
    ///
    /// # Errors
    /// If there are more than 1,000,000.
    pub fn identity(channels: usize) -> Result<Self> {
        Survey::new(channels)?.scaling(Scale::Raw)
    }

    /// Learns from one sample per column. A constant channel is divided by its size, or by 1 if that is 0.
    /// A signal [with gaps](Signal::with_gaps) is learnt from the known values of each channel.
    ///
    /// # Errors
    /// If a value is not finite, or there are more than 1,000,000 channels.
    pub fn learn<'a>(scale: Scale, samples: impl Into<Signal<'a>>) -> Result<Self> {
        Self::of_all(scale, &[checked_with_gaps("the value", samples, None)?.view()])
    }

    /// Learns from the steps of several checked series together.
    pub(crate) fn of_all<T: Real>(scale: Scale, series: &[DMatrixView<T>]) -> Result<Self> {
        let mut survey = Survey::new(series.first().map_or(0, |first| first.nrows()))?;
        match scale {
            Scale::Standard | Scale::Uncentred => series.iter().try_for_each(|&one| survey.push(one))?,
            _ => series.iter().for_each(|&one| survey.extend_ranges(one)),
        }
        survey.scaling(scale)
    }

    /// A scaled copy of a series with as many channels.
    pub(crate) fn scaled<T: Real>(&self, series: DMatrixView<T>) -> DMatrix<T> {
        let mut values = Vec::with_capacity(series.len());
        append(&mut values, series);
        for sample in values.chunks_exact_mut(self.channels().max(1)) {
            for ((value, offset), scale) in sample.iter_mut().zip(&self.offset).zip(&self.scale) {
                *value = T::of((value.widen() - offset) / scale);
            }
        }
        DMatrix::from_vec(series.nrows(), series.ncols(), values)
    }

    /// The number of channels.
    pub fn channels(&self) -> usize {
        self.scale.len()
    }

    /// The scaling that the data and all its images under a group would have had. It commutes with the group
    /// exactly: channels of one orbit share a scale, and one that the group can negate is not centred.
    pub(crate) fn commuting_with(&self, group: &[Action]) -> Self {
        let (mut result, mut done) = (self.clone(), vec![group.is_empty(); self.channels()]);
        for channel in 0..self.channels() {
            if done[channel] {
                continue;
            }
            let count = group.len() as f64;
            let offsets = || group.iter().map(|action| action.image(channel, |source| self.offset[source]));
            let sources = || group.iter().map(|action| action.sources()[channel]);
            let odd = sources().any(|source| source == (channel, true));
            let mean = if odd { 0.0 } else { offsets().map(|offset| offset / count).sum() };
            let sizes =
                offsets().zip(sources()).map(|(offset, (source, _))| self.scale[source].hypot(offset - mean));
            let scale = sizes.fold(0.0, |norm: f64, size| norm.hypot(size / count.sqrt()));
            for (source, negated) in sources() {
                (result.offset[source], result.scale[source], done[source]) =
                    (if negated { -mean } else { mean }, scale, true);
            }
        }
        result
    }

    /// What is subtracted from each channel.
    pub fn offset(&self) -> &[f64] {
        &self.offset
    }

    /// What each channel is then divided by.
    pub fn scale(&self) -> &[f64] {
        &self.scale
    }

    #[inline(always)]
    pub(crate) fn of(&self, channel: usize, value: f64) -> f64 {
        (value - self.offset[channel]) / self.scale[channel]
    }

    /// As [`of`](Self::of), in the arithmetic of this precision.
    #[inline(always)]
    pub(crate) fn of_in(&self, precision: Precision, channel: usize, value: f64) -> f64 {
        match precision {
            Precision::F32 => {
                ((value as f32 - self.offset[channel] as f32) / self.scale[channel] as f32).into()
            }
            Precision::F64 => self.of(channel, value),
        }
    }

    /// Scales one sample.
    #[inline]
    pub(crate) fn apply(&self, precision: Precision, sample: &mut [f64]) {
        let sample = &mut sample[..self.offset.len().min(self.scale.len())];
        sample
            .iter_mut()
            .enumerate()
            .for_each(|(channel, value)| *value = self.of_in(precision, channel, *value));
    }

    /// Checks that `f32` can hold each channel, and tell about a hundred values apart within its scale.
    pub(crate) fn check_single(&self) -> Result<()> {
        self.offset.iter().zip(&self.scale).try_for_each(|(offset, &scale)| {
            let allowed = "from 1e-25 to 1e25 in single precision; change its unit, or use f64";
            require((1e-25..=1e25).contains(&scale), "a channel's spread", scale, allowed)?;
            let allowed = "at most 100,000 in single precision; subtract the offset, or use f64";
            let ratio = (offset / scale).abs();
            require(ratio <= 1e5, "a channel's offset over its spread", ratio.round(), allowed)
        })
    }

    /// Scales consecutive samples that have one line per channel.
    pub(crate) fn apply_lanes(&self, precision: Precision, samples: &mut [Line<f64>]) {
        Arch::new().dispatch(ApplyLanes(self, precision, samples));
    }

    /// These channels, then those of `other`.
    pub(crate) fn followed_by(&self, other: &Self) -> Self {
        Self {
            offset: [&self.offset[..], &other.offset].concat(),
            scale: [&self.scale[..], &other.scale].concat(),
        }
    }

    /// These channels, `count` times over.
    pub(crate) fn repeated(&self, count: usize) -> Self {
        Self { offset: self.offset.repeat(count), scale: self.scale.repeat(count) }
    }

    /// The same scales with no shift, unless there is an `intercept` to undo one.
    pub(crate) fn for_targets(&self, intercept: bool) -> Self {
        Self {
            offset: if intercept { self.offset.clone() } else { vec![0.0; self.channels()] },
            ..self.clone()
        }
    }

    /// Turns a readout that was trained on scaled targets into one for the targets themselves.
    pub(crate) fn undo(&self, readout: &Readout) -> Result<Readout> {
        Ok(readout.rescaled(&self.scale, &self.offset)?)
    }
}

struct ApplyLanes<'a>(&'a Scaling, Precision, &'a mut [Line<f64>]);

impl WithSimd for ApplyLanes<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        let Self(scaling, precision, samples) = self;
        for (line, channel) in samples.iter_mut().zip((0..scaling.channels()).cycle()) {
            // A copy cannot overlap the scaling's own values, so this vectorises.
            let mut scaled = *line;
            for value in scaled.iter_mut() {
                *value = scaling.of_in(precision, channel, *value);
            }
            *line = scaled;
        }
    }
}

/// What a scaling is learnt from, gathered in chunks.
#[derive(Debug, Clone)]
pub(crate) struct Survey {
    moments: Moments,
    ranges: Vec<[f64; 2]>,
    /// The precision of the samples.
    epsilon: f64,
}

impl Survey {
    pub fn new(channels: usize) -> Result<Self> {
        Ok(Self {
            moments: Moments::new(channels)?,
            ranges: vec![[f64::MAX, f64::MIN]; channels],
            epsilon: f64::EPSILON,
        })
    }

    pub fn channels(&self) -> usize {
        self.ranges.len()
    }

    /// Each channel's least and greatest value.
    pub fn ranges(&self) -> &[[f64; 2]] {
        &self.ranges
    }

    /// Takes in a chunk for its ranges alone.
    pub fn extend_ranges<T: Real>(&mut self, chunk: DMatrixView<T>) {
        self.epsilon = T::EPSILON;
        for sample in (0..chunk.ncols()).filter(|_| !chunk.is_empty()).map(|step| chunk.column(step)) {
            for ([low, high], &value) in self.ranges.iter_mut().zip(sample.as_slice()) {
                // A gap fails both tests. `min` and `max` would take several instructions each to skip it.
                *low = if value.widen() < *low { value.widen() } else { *low };
                *high = if value.widen() > *high { value.widen() } else { *high };
            }
        }
    }

    /// Takes in the known values of a checked chunk.
    pub fn push<T: Real>(&mut self, chunk: DMatrixView<T>) -> Result<()> {
        self.extend_ranges(chunk);
        if chunk.is_empty() {
            return Ok(());
        }
        Ok(self.moments.push_with_gaps(chunk)?)
    }

    pub fn scaling(&self, scale: Scale) -> Result<Scaling> {
        // The rounding noise of a constant channel must not be blown up into a signal.
        let (variances, noise) = (self.moments.variance(), 4.0 * self.epsilon);
        let of_channel = |channel: usize| {
            let (mean, [low, high]) = (self.moments.mean()[channel], self.ranges[channel]);
            // Halving first keeps the sum and the difference finite.
            let (centre, radius) = (high / 2.0 + low / 2.0, high / 2.0 - low / 2.0);
            // The squares of very large or very small values leave the floating-point range.
            let variance = variances[channel];
            let spread = if variance.is_normal() { variance.sqrt() } else { radius.max(0.0) };
            let (offset, size) = match scale {
                Scale::Standard if spread > noise * mean.abs() => (mean, spread),
                Scale::Standard => (mean, mean.abs()),
                Scale::Uncentred => (0.0, mean.hypot(spread)),
                Scale::Range => (low, high - low),
                Scale::CentredRange if radius > noise * centre.abs() => (centre, radius),
                Scale::CentredRange => (centre, centre.abs().max(1.0)),
                Scale::Raw => (0.0, 1.0),
            };
            (offset, if size > 0.0 { size } else { 1.0 })
        };
        let (offset, scale) = (0..self.ranges.len()).map(of_channel).unzip();
        Scaling::new(offset, scale)
    }
}
