//! Fits of separate series that merge into one.

use echoform_readout::RidgeSummary;
use serde::{Deserialize, Serialize};

use super::{Stretch, Trainer};
use crate::error::{Error, Result, check_size};
use crate::esn::spec::EsnSpec;
use crate::input::series_of;
use crate::pipeline::scaling::Scaling;

/// What a trainer has learnt from some series. Its size does not grow with their length, and it serializes, for
/// the same version of this crate on another machine.
///
/// ```
/// use echoform::esn::Scaling;
///
/// let waves = [0.0, 1.0].map(|phase| Vec::from_iter((0..300).map(|step| (f64::from(step) / 5.0 + phase).sin())));
/// let mut whole = echoform::Esn::spec(30).forecaster_trainer(&Scaling::identity(1)?)?;
/// let blank = whole.clone();
/// for wave in &waves {
///     let mut elsewhere = blank.clone();
///     elsewhere.push(wave)?;
///     whole.merge(&elsewhere.into_shard()?)?;
/// }
/// assert!((whole.finish()?.forecast(&waves[0], 1)?[0] - 60.0_f64.sin()).abs() < 1e-4);
/// # Ok::<(), echoform::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Shard {
    recipe: EsnSpec,
    scalings: [Scaling; 2],
    sums: Vec<RidgeSummary>,
    reach: Vec<f64>,
    /// Of the inputs and of the targets, as is `tail`.
    ranges: [Vec<[f64; 2]>; 2],
    /// The end of the longest series. JSON has no NaN, so a gap is `None`.
    tail: [Vec<Option<f64>>; 2],
    washout: usize,
}

impl Trainer {
    fn scalings(&self) -> [Scaling; 2] {
        [self.network.esn.scaling().clone(), self.network.targets.clone()]
    }

    pub fn into_shard(mut self) -> Result<Shard> {
        self.end_series()?;
        Ok(Shard {
            scalings: self.scalings(),
            sums: self.sums.summaries()?,
            ranges: self.surveys.each_ref().map(|survey| survey.ranges().to_vec()),
            reach: self.state.reach,
            tail: [self.tail.0.inputs, self.tail.0.targets]
                .map(|values| values.into_iter().map(|value| (!value.is_nan()).then_some(value)).collect()),
            washout: self.tail.1,
            recipe: self.spec,
        })
    }

    pub fn merge(&mut self, shard: &Shard) -> Result<()> {
        if shard.recipe != self.spec || shard.scalings != self.scalings() {
            return Err(Error::Unsupported("the shard was fitted with another recipe or another scaling"));
        }
        let channels = self.network.channels();
        let steps = shard.tail[1].len() / channels[1];
        check_size("the length of the shard's reach", channels[1], shard.reach.len())?;
        for ((channels, tail), ranges) in channels.into_iter().zip(&shard.tail).zip(&shard.ranges) {
            check_size("the length of the shard's last steps", channels * steps, tail.len())?;
            check_size("the shard's number of ranges", channels, ranges.len())?;
        }
        self.end_series()?;
        let mut sums = self.sums.clone();
        sums.merge(&shard.sums)?;
        self.sums = sums;

        for (survey, ranges) in self.surveys.iter_mut().zip(&shard.ranges) {
            for end in [0, 1] {
                // A channel with no value has an empty range, which passes as a gap.
                let seen = |range: &[f64; 2]| if range[0] <= range[1] { range[end] } else { f64::NAN };
                survey.extend_ranges(series_of(&Vec::from_iter(ranges.iter().map(seen)), ranges.len(), 1));
            }
        }
        self.state.reach.iter_mut().zip(&shard.reach).for_each(|(own, other)| *own = own.max(*other));
        if steps > 0 && steps >= self.tail.0.steps {
            let [inputs, targets] = shard
                .tail
                .each_ref()
                .map(|values| values.iter().map(|value| value.unwrap_or(f64::NAN)).collect());
            self.tail = (Stretch { inputs, targets, steps }, shard.washout);
        }
        Ok(())
    }
}
