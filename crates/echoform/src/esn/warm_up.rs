//! How long a trained model takes to forget its start.

use echoform_readout::Readout;
use nalgebra::DMatrix;

use super::circuit::Circuit;
use super::jobs::{Job, run_jobs};
use super::stack::LANES;
use super::{EsnSpec, Series};
use crate::Result;

/// An output that differs by more than this, scaled, still depends on its start.
const TRANSIENT: f64 = 0.01;
/// The most steps for which a model that hears its own outputs is watched.
const PATIENCE: usize = 500;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct WarmUp {
    pub steps: usize,
    /// Whether those steps must feed back the true targets, since the model's own do not lead it there.
    pub taught: bool,
}

impl WarmUp {
    /// From the end of the training data.
    pub fn measure(
        spec: &EsnSpec,
        circuit: &Circuit,
        readout: &Readout,
        series: [Series; 2],
        washout: usize,
    ) -> Result<Self> {
        let length = series[1].ncols();
        let steps = match washout {
            1.. if washout < length / 3 => {
                transient(circuit, readout, series, washout, true)?.max(circuit.lead_in())
            }
            _ => washout,
        };
        // With no washout, the start from rest is part of what was learnt.
        if !circuit.feedback || spec.washout == Some(0) {
            return Ok(Self { steps, taught: false });
        }
        let span = (length / 4).min(PATIENCE);
        // With no inputs, nothing can tell the model where in its course it is.
        let free = if circuit.inputs() > 0 && span > 0 {
            transient(circuit, readout, series, span, false)?
        } else {
            span
        };
        Ok(if free < span {
            Self { steps: steps.max(free), taught: false }
        } else {
            Self { steps, taught: true }
        })
    }
}

/// The steps, at most `span`, after which several runs from rest all agree with one that was `span` steps taught
/// before them. Unless `forced`, all then hear their own outputs.
fn transient(
    circuit: &Circuit,
    readout: &Readout,
    [inputs, targets]: [Series; 2],
    span: usize,
    forced: bool,
) -> Result<usize> {
    let (length, channels) = (span + span / 2, inputs.nrows());
    let begin = targets.ncols() - length;
    let rows = if forced { circuit.esn.inputs() } else { channels };
    let heard = DMatrix::from_fn(rows, length, |channel, step| match channel.checked_sub(channels) {
        None => inputs[(channel, begin + step)],
        Some(output) => targets[(output, begin + step - 1)],
    });
    let mut earlier = circuit.state();
    let rest = earlier.values();
    circuit.follow(&mut earlier, inputs.columns(begin - span, span), targets.columns(begin - span, span))?;
    let earlier = earlier.values();
    let job = |start, first, recorded| Job {
        start,
        given: heard.columns(first, recorded),
        unrecorded: 0,
        recorded,
    };
    let firsts = || (0..LANES - 1).map(|probe| probe * (span / 2) / (LANES - 2));
    let jobs: Vec<_> =
        firsts().map(|first| job(&rest, first, span)).chain([job(&earlier, 0, length)]).collect();
    let runs = run_jobs(&circuit.esn, readout, &jobs)?;
    // A run that has overflowed agrees with nothing.
    let agrees = |step: usize| {
        firsts().zip(&runs).all(|(first, run)| {
            let difference =
                |channel| (run[(channel, step)] - runs[LANES - 1][(channel, first + step)]).abs();
            circuit
                .targets
                .scale()
                .iter()
                .enumerate()
                .all(|(channel, scale)| difference(channel) <= TRANSIENT * scale)
        })
    };
    Ok((0..span).rfind(|&step| !agrees(step)).map_or(0, |step| step + 1))
}
