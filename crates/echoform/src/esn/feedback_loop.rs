//! A pipeline wired to outputs: what every model from series to series is, apart from its weights.
//!
//! A forecaster is the case with feedback and no other input.

use echoform_reservoir::WiringCache;
use nalgebra::DMatrix;

use super::known::Known;
use super::spec::{EsnSpec, check_divergence};
use crate::error::{Error, Result, check_size, require};
use crate::input::{Series, hold};
use crate::pipeline::network::Esn;
use crate::pipeline::scaling::Scaling;
use crate::pipeline::state::EsnState;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct FeedbackLoop {
    pub esn: Esn,
    pub targets: Scaling,
    /// Whether the previous output is fed back as an input, after the others.
    pub feedback: bool,
    /// As [`EsnSpec::divergence`].
    pub divergence: f64,
    /// As [`EsnSpec::known`].
    pub known: Option<Known>,
}

impl FeedbackLoop {
    pub fn build(spec: &EsnSpec, inputs: &Scaling, targets: &Scaling, cache: &WiringCache) -> Result<Self> {
        let targets = targets.commuting_with(&spec.actions_on(targets.channels())?);
        let inputs = spec
            .known
            .as_ref()
            .map_or(Ok(inputs.clone()), |known| known.scaling(inputs, spec.parameter_scale))?;
        let all = if spec.feedback { inputs.followed_by(&targets) } else { inputs };
        let network = Self::new(spec.build_with(all, cache)?, targets, spec.feedback, spec.divergence)?;
        Ok(Self { known: spec.known.clone(), ..network })
    }

    pub fn new(esn: Esn, targets: Scaling, feedback: bool, divergence: f64) -> Result<Self> {
        require(targets.channels() > 0, "the number of target channels (rows)", 0.0, "at least 1")?;
        check_divergence(divergence)?;
        if !esn.precision().is_double() {
            targets.check_single()?;
        }
        if feedback {
            check_size(
                "the number of fed-back channels",
                targets.channels(),
                esn.inputs().min(targets.channels()),
            )?;
        }
        Ok(Self { esn, targets, feedback, divergence, known: None })
    }

    /// The number of channels that the user supplies.
    #[inline]
    pub fn inputs(&self) -> usize {
        self.esn.inputs() - if self.feedback { self.outputs() } else { 0 }
    }

    #[inline]
    pub fn outputs(&self) -> usize {
        self.targets.channels()
    }

    /// Whether it is a forecaster's, which always starts from a history.
    pub fn forecasts(&self) -> bool {
        self.inputs() == 0 || self.known.is_some()
    }

    pub fn channels(&self) -> [usize; 2] {
        [self.inputs(), self.outputs()]
    }

    /// At rest, with an average output.
    pub fn state(&self) -> EsnState {
        self.esn.state_with(self.targets.offset().to_vec(), vec![1.0; self.outputs()])
    }

    #[inline]
    pub fn check_state(&self, state: &EsnState) -> Result<()> {
        self.esn.check_state(state, [state.output.len(), state.reach.len()] == [self.outputs(); 2])
    }

    /// The fewest steps before the features hold nothing made up: the delays and the feedback are filled.
    pub fn lead_in(&self) -> usize {
        self.esn.span() + usize::from(self.feedback)
    }

    /// Writes the features of one more step to the state, feeding back its output.
    #[inline]
    pub fn encode(&self, state: &mut EsnState, inputs: Series, step: usize) -> Result<()> {
        join(inputs, step, &mut state.held, &state.output, &mut state.input);
        self.esn.encode(&mut state.blocks, &mut state.input, &mut state.features)
    }

    /// Teacher forcing: runs with the true `targets` fed back in place of outputs, and the last known one in a gap.
    /// `disturb` sees each unscaled input of the pipeline, and `take` the features as in [`Esn::drive`].
    pub fn force(
        &self,
        state: &mut EsnState,
        [inputs, targets]: [Series; 2],
        mut disturb: impl FnMut(&mut [f64]),
        take: impl FnMut(usize, Series) -> Result<()>,
    ) -> Result<()> {
        let EsnState { blocks, features, held, output, reach, .. } = state;
        let read = |step: usize, input: &mut [f64]| {
            join(inputs, step, held, output, input);
            hold(targets, step, output);
            self.extend_reach(reach, output);
            disturb(input);
        };
        self.esn.drive(blocks, features, targets.ncols(), read, take)
    }

    /// As [`force`](Self::force), only to move the state.
    pub fn follow(&self, state: &mut EsnState, inputs: Series, targets: Series) -> Result<()> {
        self.force(state, [inputs.as_view(), targets.as_view()], |_| {}, |_, _| Ok(()))
    }

    /// With feedback, fails if a scaled `output` is more than `divergence` times its reach. `valid` holds the
    /// outputs before it.
    #[inline]
    pub fn check_bounded(&self, output: &[f64], reach: &[f64], valid: &[f64]) -> Result<()> {
        let channels = output.iter().zip(self.targets.offset()).zip(self.targets.scale()).zip(reach);
        let mut escaped = channels.map(|(((value, offset), scale), reach)| {
            (value - offset).abs() > self.divergence * reach * scale
        });
        // With no early exit, the usual case vectorises.
        if !self.feedback || !escaped.clone().fold(false, |any, this| any | this) {
            return Ok(());
        }
        escaped.position(|this| this).map_or(Ok(()), |channel| {
            let step = valid.len() / output.len();
            let valid = DMatrix::from_column_slice(output.len(), step, valid);
            Err(Error::Diverged { step, channel, value: output[channel], valid })
        })
    }

    #[inline]
    pub fn extend_reach(&self, reach: &mut [f64], observed: &[f64]) {
        for (channel, (reach, &value)) in reach.iter_mut().zip(observed).enumerate() {
            *reach = reach.max(self.targets.of(channel, value).abs().min(f64::MAX));
        }
    }
}

/// Writes the pipeline's `input`: the latest known inputs, and then as much of the `output` as it has room for.
#[inline]
fn join(inputs: Series, step: usize, held: &mut [f64], output: &[f64], input: &mut [f64]) {
    let held = &mut held[..inputs.nrows()];
    hold(inputs, step, held);
    let (given, fed) = input.split_at_mut(held.len());
    given.iter_mut().zip(held).for_each(|(input, value)| *input = *value);
    fed.iter_mut().zip(output).for_each(|(input, value)| *input = *value);
}
