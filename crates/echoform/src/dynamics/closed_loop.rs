//! A forecaster on its own feedback, as a map with a derivative.

use echoform_linalg::{Packed, Signal};
use nalgebra::DMatrix;

use super::lyapunov::{Lyapunov, TangentMap, jacobian};
use super::spectrum::Spectrum;
use super::statistics::{Comparison, long_run_steps};
use crate::error::{Result, check_length, check_size};
use crate::esn::driven::{Conditions, DrivenForecaster};
use crate::esn::forecaster::Forecaster;
use crate::esn::regressor::Regressor;
use crate::input::{Series, check_room, checked_with_gaps, filled, no_inputs};
use crate::pipeline::state::EsnState;
use crate::pipeline::tangent::product;

/// A forecaster that runs on from the last value of a history, as a map of its [`point`](Self::point).
///
/// As a [`TangentMap`], it measures the value in the model's scaled units.
#[derive(Debug, Clone)]
pub struct ClosedLoop<'a> {
    pub(super) model: &'a Regressor,
    pub(super) state: EsnState,
    /// The readout, to scaled values.
    pub(super) weights: Packed,
    /// What the pipeline is given at each step to come; or at every step, if it is `constant`.
    pub(super) given: DMatrix<f64>,
    pub(super) constant: bool,
    pub(super) step: usize,
    /// Whether a tangent passes through the feedback. If not, it sees the model as driven by data.
    pub(super) closed: bool,
    pub(super) history: DMatrix<f64>,
}

impl Forecaster {
    /// The closed loop at the last value of `history`.
    ///
    /// # Errors
    /// If [`forecast`](Self::forecast) would refuse the history.
    pub fn closed_loop<'h>(&self, history: impl Into<Signal<'h>>) -> Result<ClosedLoop<'_>> {
        let history = checked_with_gaps("the value", history, Some(self.channels()))?;
        let (history, mut state) = (history.view(), self.state());
        check_length("the history", self.warm_up(), history.ncols())?;
        self.0.observe(&mut state, history, 0);
        self.0.follow(&mut state, no_inputs(history.ncols() - 1), history.columns_range(1..))?;
        ClosedLoop::new(&self.0, (state, no_inputs(1).into()), true, history)
    }

    /// The Lyapunov exponents per step of a run that continues `history`. [`ClosedLoop::lyapunov_spectrum`] takes
    /// other settings.
    ///
    /// # Errors
    /// As [`forecast`](Self::forecast).
    pub fn lyapunov_spectrum<'h>(&self, history: impl Into<Signal<'h>>) -> Result<Spectrum> {
        self.closed_loop(history)?.lyapunov_spectrum(Lyapunov::default())
    }

    /// The statistics of `data` beside those of a [long run](ClosedLoop::long_run_statistics) that continues it.
    ///
    /// # Errors
    /// As [`forecast`](Self::forecast) and [`Comparison::new`].
    pub fn long_run_statistics<'h>(&self, data: impl Into<Signal<'h>>) -> Result<Comparison> {
        self.closed_loop(data)?.long_run_statistics(None)
    }
}

impl DrivenForecaster {
    /// The closed loop at the last value of `history`. It can run for as long as any inputs run on past that.
    ///
    /// # Errors
    /// If [`forecast`](Self::forecast) would refuse the history or the conditions.
    pub fn closed_loop<'h>(
        &self,
        history: impl Into<Signal<'h>>,
        conditions: Conditions,
    ) -> Result<ClosedLoop<'_>> {
        let history = checked_with_gaps("the value", history, Some(self.channels()))?;
        let known = conditions.inputs.map_or(0, |inputs| inputs.oriented(Some(self.inputs())).shape().1);
        let later = known.saturating_sub(history.view().ncols()).max(1);
        ClosedLoop::new(
            &self.model,
            self.taught(history.view(), conditions, later)?,
            self.inputs() == 0,
            history.view(),
        )
    }
}

impl<'a> ClosedLoop<'a> {
    fn new(
        model: &'a Regressor,
        start: (EsnState, DMatrix<f64>),
        constant: bool,
        history: Series,
    ) -> Result<Self> {
        let ((state, given), scales) = (start, model.network.targets.scale());
        let weights =
            model.readout().weights().map_with_location(|output, _, weight| weight / scales[output]);
        let (weights, given) = (Packed::from_dense(&weights)?, filled(given.as_view(), &state.held));
        Ok(Self { model, state, weights, given, constant, step: 0, closed: true, history: history.into() })
    }

    /// The present value in the data's units, and then the [blocks' states](EsnState::blocks).
    pub fn point(&self) -> Vec<f64> {
        [self.state.output(), &self.state.blocks()].concat()
    }

    /// Moves to another [`point`](Self::point).
    ///
    /// # Errors
    /// If its length is wrong or a value is not finite.
    pub fn set_point(&mut self, point: &[f64]) -> Result<()> {
        check_size("the point's length", self.dimension(), point.len())?;
        let (value, blocks) = point.split_at(self.model.outputs());
        self.state.set(blocks, value)
    }

    /// Moves on by `steps`, and returns the value after each.
    ///
    /// # Errors
    /// If the loop diverges, or the inputs end.
    pub fn run(&mut self, steps: usize) -> Result<DMatrix<f64>> {
        self.check_available(steps)?;
        check_room(self.model.esn().inputs(), steps)?;
        let given = DMatrix::from_fn(self.given.nrows(), steps, |channel, step| {
            self.given[(channel, self.column(step))]
        });
        self.model.run(&mut self.state, &given).inspect(|_| self.step += steps)
    }

    /// The derivative of the next [`point`](Self::point) by the present one. For a model with no memory, its leading
    /// block of one row and column for each channel is the system's own Jacobian.
    ///
    /// # Errors
    /// If the next step diverges, or the matrix would have more than 2³⁰ values.
    pub fn jacobian(&self) -> Result<DMatrix<f64>> {
        let scales = self.model.network.targets.scale();
        jacobian(self.clone(), |coordinate| scales.get(coordinate).copied().unwrap_or(1.0))
    }

    /// The statistics of its history beside those of its run: by default of 50,000 steps, or as the inputs and 2²⁴
    /// values allow.
    ///
    /// # Errors
    /// As [`run`](Self::run) and [`Comparison::new`].
    pub fn long_run_statistics(mut self, steps: Option<usize>) -> Result<Comparison> {
        let run = self.run(steps.unwrap_or(long_run_steps(self.model.outputs()).min(self.available())))?;
        Comparison::new(Signal::with_gaps(&self.history), &run)
    }

    fn column(&self, ahead: usize) -> usize {
        if self.constant { 0 } else { self.step + ahead }
    }

    pub(super) fn available(&self) -> usize {
        if self.constant { usize::MAX } else { self.given.ncols() - self.step }
    }

    pub(super) fn check_available(&self, steps: usize) -> Result<()> {
        check_length("the part of the inputs after the history", steps, self.available())
    }
}

impl TangentMap for ClosedLoop<'_> {
    fn dimension(&self) -> usize {
        self.model.outputs() + self.model.esn().copies() * self.model.esn().rest.len()
    }

    fn rank(&self) -> usize {
        self.model.outputs() + self.model.esn().remembered()
    }

    fn advance(&mut self, tangents: &mut DMatrix<f64>) -> Result<()> {
        check_size("the tangents' number of rows", self.dimension(), tangents.nrows())?;
        self.check_available(1)?;
        let (esn, channels, count) = (self.model.esn(), self.model.outputs(), tangents.ncols());
        let given = self.given.column(self.column(0));

        let mut input = DMatrix::zeros(esn.inputs(), 1 + count);
        for (channel, &value) in given.iter().chain(self.state.output()).enumerate() {
            input[channel] = esn.scaling().of(channel, value);
        }
        if self.closed {
            input.view_mut((given.len(), 1), (channels, count)).copy_from(&tangents.rows(0, channels));
        }
        let mut states = tangents.rows_range(channels..).insert_column(0, 0.0);
        states.column_mut(0).copy_from_slice(&self.state.blocks());
        let outputs = product(&self.weights, &esn.tangent_step(&mut states, &input)?)?;

        // The values come from the model's own step, so that the run is its forecast to the bit.
        self.model.step(&mut self.state, given.as_slice()).map_err(|error| error.diverged_at(self.step))?;
        self.step += 1;
        tangents.rows_mut(0, channels).copy_from(&outputs.columns(1, count));
        tangents.rows_range_mut(channels..).copy_from(&states.columns(1, count));
        Ok(())
    }
}
