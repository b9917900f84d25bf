use echoform_readout::Readout;
use nalgebra::{DMatrix, DMatrixView};

use super::circuit::Circuit;
use super::jobs::{Job, run_jobs};
use super::warm_up::WarmUp;
use super::{
    Esn, EsnSpec, EsnState, Series, check_pairs, check_room, check_series, checked, copy_step, in_sequence,
    series_of, zeros,
};
use crate::error::check_finite;
use crate::{Error, Result};

/// A trained map from one series to another: `y[t] = W·features[t] + c`, in the targets' own units.
///
/// ```
/// use echoform::Esn;
/// use echoform::nalgebra::DMatrix;
///
/// let inputs = DMatrix::from_fn(1, 600, |_, step| (step as f64 * step as f64).sin());
/// let targets = DMatrix::from_fn(1, 600, |_, step| inputs[step] * inputs[step.saturating_sub(1)]);
/// let model = Esn::spec(100).spectral_radius(0.3).fit_regressor(inputs.columns(0, 500), targets.columns(0, 500))?;
/// assert!((model.predict(&inputs)? - &targets).columns(500, 100).amax() < 1e-2);
/// # Ok::<(), echoform::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Regressor {
    pub(super) spec: EsnSpec,
    pub(super) circuit: Circuit,
    pub(super) readout: Readout,
    /// The largest scaled size of each training target.
    pub(super) reach: Vec<f64>,
    pub(super) warm_up: WarmUp,
}

impl Regressor {
    /// The recipe that gives this model, with the penalty that was chosen.
    pub fn spec(&self) -> &EsnSpec {
        &self.spec
    }

    /// The feature pipeline.
    pub fn esn(&self) -> &Esn {
        &self.circuit.esn
    }

    /// The map from features to outputs.
    pub fn readout(&self) -> &Readout {
        &self.readout
    }

    /// The number of input channels.
    pub fn inputs(&self) -> usize {
        self.circuit.inputs()
    }

    /// The number of output channels.
    pub fn outputs(&self) -> usize {
        self.circuit.outputs()
    }

    /// How many of the first outputs of a run from rest still depend on that start, by more than 1% of the
    /// targets' scale. It is measured on the training data, and without feedback is at most the washout.
    ///
    /// For a model that [needs teaching](Self::needs_teaching), it is the number of steps to teach.
    pub fn warm_up(&self) -> usize {
        self.warm_up.steps
    }

    /// Whether its feedback kept a run from rest from falling in with the training data, as for an oscillator
    /// that nothing tells its phase. [`teach`](Self::teach) such a model the known past, then [`run`](Self::run) it.
    pub fn needs_teaching(&self) -> bool {
        self.warm_up.taught
    }

    fn check_self_starting(&self) -> Result<()> {
        let reason = "this model's feedback does not forget a start from rest; `teach` a state the known past, then `run`";
        if self.needs_teaching() { Err(Error::Unsupported(reason)) } else { Ok(()) }
    }

    /// A run at rest.
    pub fn state(&self) -> EsnState {
        let mut state = self.circuit.state();
        state.reach.clone_from(&self.reach);
        state
    }

    /// The outputs of a run from rest, of which the first [`warm_up`](Self::warm_up) are transient.
    ///
    /// # Errors
    /// As [`run`](Self::run), or if the model [needs teaching](Self::needs_teaching).
    pub fn predict<'a>(&self, inputs: impl Into<DMatrixView<'a, f64>>) -> Result<DMatrix<f64>> {
        self.check_self_starting()?;
        self.run(&mut self.state(), inputs)
    }

    /// The same bits as [`predict`](Self::predict) of each sequence, through the SIMD lanes and rayon's threads.
    ///
    /// # Errors
    /// As [`predict`](Self::predict), with the position of the sequence.
    pub fn predict_many<'a>(
        &self,
        sequences: impl IntoIterator<Item = impl Into<DMatrixView<'a, f64>>>,
    ) -> Result<Vec<DMatrix<f64>>> {
        self.check_self_starting()?;
        self.predict_checked(&checked(sequences, |inputs| {
            check_series("the input", self.inputs(), inputs, 0)
        })?)
    }

    fn predict_checked(&self, sequences: &[Series]) -> Result<Vec<DMatrix<f64>>> {
        check_room(
            self.outputs(),
            sequences.iter().fold(0, |sum, inputs| inputs.ncols().saturating_add(sum)),
        )?;
        let start = self.state().values();
        let jobs: Vec<_> = sequences
            .iter()
            .map(|given| Job {
                start: &start,
                given: given.as_view(),
                unrecorded: 0,
                recorded: given.ncols(),
            })
            .collect();
        let results = run_jobs(self.esn(), &self.readout, &jobs)?;
        for (index, outputs) in results.iter().enumerate() {
            self.check_outputs(outputs, &self.reach).map_err(in_sequence(index))?;
        }
        Ok(results)
    }

    /// Advances `state` through the columns of `inputs`, and returns the output of each.
    ///
    /// # Errors
    /// If a size is wrong, an input is not finite, a value overflows, the feedback loop
    /// [diverges](EsnSpec#structfield.divergence), or the result would have more than 2³⁰ values. `state` is
    /// then left as it was.
    pub fn run<'a>(
        &self,
        state: &mut EsnState,
        inputs: impl Into<DMatrixView<'a, f64>>,
    ) -> Result<DMatrix<f64>> {
        self.run_series(state, inputs.into())
    }

    fn run_series(&self, state: &mut EsnState, inputs: Series) -> Result<DMatrix<f64>> {
        self.circuit.check_state(state)?;
        check_series("the input", self.inputs(), inputs, 0)?;
        let mut outputs = zeros(self.outputs(), inputs.ncols())?;
        state.attempt(|state| {
            if self.circuit.feedback {
                return self.close_loop(state, inputs, outputs.as_mut_slice(), 0);
            }
            let read = |step, input: &mut [f64]| copy_step(inputs, step, input);
            self.esn().drive(&mut state.memory, inputs.ncols(), read, |first, features| {
                let block = &mut outputs.as_mut_slice()[first * self.outputs()..]
                    [..features.ncols() * self.outputs()];
                self.readout.apply_into(features, block)?;
                state.output.copy_from_slice(&block[block.len() - self.outputs()..]);
                Ok(())
            })
        })?;
        Ok(outputs)
    }

    /// Advances `state` by one input, allocating nothing, and returns the output.
    ///
    /// # Errors
    /// As [`run`](Self::run).
    pub fn step<'s>(&self, state: &'s mut EsnState, input: &[f64]) -> Result<&'s [f64]> {
        let input = series_of(input, input.len(), 1);
        self.circuit.check_state(state)?;
        check_series("the input", self.inputs(), input, 0)?;
        state.attempt(|state| {
            self.advance(state, input, 0)?;
            self.check_bounded(&state.output, &state.reach, 0)
        })?;
        Ok(&state.output)
    }

    /// Advances `state` through `inputs`, with the true `targets` fed back in place of the outputs. This
    /// brings a model with feedback into step with its data.
    ///
    /// # Errors
    /// As [`run`](Self::run).
    pub fn teach<'a>(
        &self,
        state: &mut EsnState,
        inputs: impl Into<DMatrixView<'a, f64>>,
        targets: impl Into<DMatrixView<'a, f64>>,
    ) -> Result<()> {
        let (inputs, targets) = (inputs.into(), targets.into());
        self.circuit.check_state(state)?;
        check_pairs(inputs, targets, self.circuit.channels(), 0)?;
        state.attempt(|state| self.circuit.follow(state, inputs, targets))
    }

    #[inline]
    pub(super) fn advance(&self, state: &mut EsnState, inputs: Series, step: usize) -> Result<()> {
        self.circuit.encode(state, inputs, step)?;
        Ok(self.readout.apply_one(&state.features, &mut state.output)?)
    }

    /// Runs on its own feedback. Errors count the steps from `first`.
    pub(super) fn close_loop(
        &self,
        state: &mut EsnState,
        inputs: Series,
        outputs: &mut [f64],
        first: usize,
    ) -> Result<()> {
        for (step, output) in outputs.chunks_exact_mut(self.outputs()).enumerate() {
            self.advance(state, inputs, step).map_err(|error| error.delayed(first + step))?;
            self.check_bounded(&state.output, &state.reach, first + step)?;
            output.iter_mut().zip(&state.output).for_each(|(kept, value)| *kept = *value);
        }
        Ok(())
    }

    /// Checks what came out of the lanes.
    pub(super) fn check_outputs(&self, outputs: &DMatrix<f64>, reach: &[f64]) -> Result<()> {
        let mut steps = outputs.as_slice().chunks_exact(self.outputs()).enumerate();
        steps.try_for_each(|(step, output)| self.check_bounded(output, reach, step))?;
        check_finite("the output", outputs.as_view(), 0)
    }

    #[inline]
    pub(super) fn check_bounded(&self, output: &[f64], reach: &[f64], step: usize) -> Result<()> {
        self.circuit.check_bounded(self.spec.divergence, output, reach, step)
    }
}
