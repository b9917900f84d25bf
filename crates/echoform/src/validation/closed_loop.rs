//! Judging readouts on a stretch of data the way the model will run: in closed loop, if it has feedback.

use std::ops::Range;

use echoform_readout::{Readout, RidgeFamily};
use nalgebra::DMatrix;

use crate::error::Result;
use crate::esn::feedback_loop::FeedbackLoop;
use crate::esn::tied::Tied;
use crate::input::{Series, filled, zeros};
use crate::pipeline::jobs::{Job, run_jobs};
use crate::pipeline::scaling::Scaling;

/// The steps before a stretch that bring the reservoirs into step with the data.
const LEAD_IN: usize = 500;
/// Closed loops start from this many points.
const STARTS: usize = 16;
/// The scaled error of a loop that has diverged: well above that of a forecast that is merely lost.
const WORST: f64 = 10.0;
/// Larger penalties are not tried once the loss is this many times the best.
const HOPELESS: f64 = 4.0;

pub(crate) struct HeldOutSteps<'a> {
    network: &'a FeedbackLoop,
    /// With their gaps filled.
    inputs: DMatrix<f64>,
    targets: Series<'a>,
    origins: Range<usize>,
    start: Start,
}

enum Start {
    /// The features at every origin.
    Open(DMatrix<f64>),
    /// Some origins, with the state before each.
    Closed { starts: Vec<(usize, Vec<f64>)>, horizon: usize },
}

impl<'a> HeldOutSteps<'a> {
    /// Prepares to predict the targets from each of `origins` on. Only a closed loop looks `horizon` steps ahead.
    pub fn new(
        network: &'a FeedbackLoop,
        series: [Series<'a>; 2],
        origins: Range<usize>,
        horizon: usize,
    ) -> Result<Self> {
        let (mut state, mut seen) =
            (network.state(), origins.start.saturating_sub(LEAD_IN + network.lead_in()));
        let part = |steps: Range<usize>| series.each_ref().map(|series| series.columns_range(steps.clone()));
        let mut run_to = |state: &mut _, origin: usize| {
            let [inputs, targets] = part(std::mem::replace(&mut seen, origin)..origin);
            network.follow(state, inputs, targets)
        };
        let start = if network.feedback {
            let count = STARTS.min(origins.len());
            let starts = (0..count).map(|start| {
                let origin = origins.start + start * origins.len() / count;
                run_to(&mut state, origin).map(|()| (origin, state.values()))
            });
            Start::Closed { starts: starts.collect::<Result<_>>()?, horizon }
        } else {
            run_to(&mut state, origins.start)?;
            let mut all = zeros(network.esn.features(), origins.len())?;
            let record = |first: usize, features: Series| {
                all.columns_mut(first, features.ncols()).copy_from(&features);
                Ok(())
            };
            network.force(&mut state, part(origins.clone()), |_| {}, record)?;
            Start::Open(all)
        };
        Ok(Self {
            network,
            inputs: filled(series[0], network.esn.scaling().offset()),
            targets: series[1],
            origins,
            start,
        })
    }

    /// For each step ahead, the size of the scaled error: its root mean square in an open loop, and in a closed
    /// one its mean over the starts, which one lost forecast does not dominate.
    fn errors(&self, readout: &Readout) -> Result<Vec<f64>> {
        let (Self { inputs, targets, .. }, scales) = (self, self.network.targets.scale());
        let squared_error = |outputs: &DMatrix<f64>, step: usize, origin: usize| {
            let error = |channel: usize| {
                let target = targets[(channel, origin + step)];
                if target.is_nan() { 0.0 } else { (outputs[(channel, step)] - target) / scales[channel] }
            };
            (0..scales.len()).map(|channel| error(channel).powi(2)).sum::<f64>() / scales.len() as f64
        };
        match &self.start {
            Start::Open(features) => {
                let (outputs, steps) = (readout.apply(features)?, self.origins.len());
                let sum: f64 = (0..steps).map(|step| squared_error(&outputs, step, self.origins.start)).sum();
                Ok(vec![(sum / steps as f64).sqrt()])
            }
            &Start::Closed { ref starts, horizon } => {
                let jobs: Vec<_> = (starts.iter())
                    .map(|(origin, start)| Job {
                        start,
                        given: inputs.columns(*origin, horizon),
                        unrecorded: 0,
                        recorded: horizon,
                    })
                    .collect();
                let runs = run_jobs(&self.network.esn, readout, &[], &jobs)?;
                // `min` also turns NaN into the worst error.
                let mean_at = |step: usize| {
                    let errors =
                        runs.iter().zip(starts).map(|(run, start)| squared_error(run, step, start.0).sqrt());
                    errors.map(|error| error.min(WORST)).sum::<f64>() / starts.len() as f64
                };
                Ok((0..horizon).map(mean_at).collect())
            }
        }
    }
}

/// The loss of one readout per fold: the geometric mean, over the steps ahead, of the error over all
/// folds. Every step then counts alike, however fast errors grow.
pub(crate) fn loss<'a>(trials: impl Iterator<Item = (&'a HeldOutSteps<'a>, Result<Readout>)>) -> Result<f64> {
    let errors = trials.map(|(held_out, readout)| held_out.errors(&readout?)).collect::<Result<Vec<_>>>()?;
    let log_error = |step: usize| {
        let mean_square = errors.iter().map(|errors| errors[step].powi(2)).sum::<f64>() / errors.len() as f64;
        (mean_square.sqrt() + f64::EPSILON).ln()
    };
    Ok(((0..errors[0].len()).map(log_error).sum::<f64>() / errors[0].len() as f64).exp())
}

/// The best penalty in decades from `least` up, and its loss. The families fit targets scaled by `fitted`.
pub(crate) fn choose_penalty(
    folds: &[(&Tied<RidgeFamily>, HeldOutSteps)],
    fitted: &Scaling,
    least: f64,
) -> Result<(f64, f64)> {
    let (mut best, mut penalty) = ((least, f64::INFINITY), least);
    loop {
        let readout = |family: &Tied<RidgeFamily>| fitted.undo(&family.solve(penalty)?);
        let loss = loss(folds.iter().map(|(family, held_out)| (held_out, readout(family))))?;
        if loss < best.1 {
            best = (penalty, loss);
        }
        penalty *= 10.0;
        if loss > HOPELESS * best.1 || penalty == 0.0 || penalty > folds[0].0.largest_penalty() {
            return Ok(best);
        }
    }
}
