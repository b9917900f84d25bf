//! Training a regressor or a forecaster from chunks, at flat memory.

use echoform_readout::{Penalty, Ridge, RidgeTrainer};
use echoform_reservoir::{Distribution, random};

use super::circuit::Circuit;
use super::rehearsal::{Rehearsal, choose_penalty};
use super::tied::Tied;
use super::warm_up::WarmUp;
use super::{EsnSpec, EsnState, Regressor, Scaling, Series, check_pairs, series_of};
use crate::error::{check_finite, check_length};
use crate::{Error, Result};

/// Samples wait until there are this many, so that the washout can depend on the length of a short series
/// and nothing depends on the chunks.
const BLOCK: usize = 2000;

/// The washout of a series of which at least `steps` are known.
pub(super) fn washout_for(spec: &EsnSpec, circuit: &Circuit, steps: usize) -> usize {
    spec.washout.unwrap_or(steps.min(BLOCK) / 10).max(circuit.lead_in())
}

/// Consecutive steps of one series.
#[derive(Debug, Clone, Default)]
struct Stretch {
    inputs: Vec<f64>,
    targets: Vec<f64>,
    steps: usize,
}

impl Stretch {
    fn series(&self, [inputs, targets]: [usize; 2]) -> [Series<'_>; 2] {
        [series_of(&self.inputs, inputs, self.steps), series_of(&self.targets, targets, self.steps)]
    }

    fn keep_last(&mut self, steps: usize, [inputs, targets]: [usize; 2]) {
        let dropped = self.steps.saturating_sub(steps);
        self.inputs.drain(..dropped * inputs);
        self.targets.drain(..dropped * targets);
        self.steps -= dropped;
    }
}

#[derive(Debug, Clone)]
pub(super) struct Trainer {
    spec: EsnSpec,
    pub circuit: Circuit,
    /// The scaling of the targets that the readout is trained on.
    pub fitted: Scaling,
    pub sums: Tied<RidgeTrainer>,
    state: EsnState,
    /// The latest steps of this series, of which the last `waiting` have not been run.
    recent: Stretch,
    waiting: usize,
    /// The end of the longest finished series, to rehearse on, and its washout.
    tail: (Stretch, usize),
    /// The steps of this series that have been run, and its washout.
    done: usize,
    washout: usize,
    blocks: u64,
    failed: bool,
}

impl Trainer {
    pub fn new(spec: &EsnSpec, circuit: Circuit, ridge: Ridge) -> Result<Self> {
        Ok(Self {
            spec: spec.clone(),
            fitted: circuit.targets.for_targets(ridge.intercept),
            sums: Tied::new(spec, ridge, &circuit.esn, circuit.outputs())?,
            state: circuit.state(),
            circuit,
            recent: Stretch::default(),
            waiting: 0,
            tail: Default::default(),
            done: 0,
            washout: 0,
            blocks: 0,
            failed: false,
        })
    }

    pub fn push(&mut self, inputs: Series, targets: Series) -> Result<()> {
        check_pairs(inputs, targets, self.circuit.channels(), self.done + self.waiting)?;
        let mut at = 0;
        while at < targets.ncols() {
            let count = (BLOCK - self.waiting % BLOCK).min(targets.ncols() - at);
            if inputs.nrows() > 0 {
                self.recent.inputs.extend(inputs.columns(at, count));
            }
            self.recent.targets.extend(targets.columns(at, count));
            self.recent.steps += count;
            (self.waiting, at) = (self.waiting + count, at + count);
            if self.waiting >= BLOCK {
                self.flush()?;
            }
        }
        Ok(())
    }

    /// Runs the waiting samples into the sums.
    pub fn flush(&mut self) -> Result<()> {
        if std::mem::replace(&mut self.failed, true) {
            return Err(Error::Unsupported("this fit overflowed earlier, and cannot go on"));
        }
        if self.done == 0 {
            self.washout = washout_for(&self.spec, &self.circuit, self.waiting);
        }
        let all = self.recent.series(self.circuit.channels());
        let [inputs, targets] =
            all.each_ref().map(|series| series.columns_range(series.ncols() - self.waiting..));
        let scaled = self.fitted.scaled(targets);

        let mut rng = random::stream(random::sub_seed(self.spec.seed, "noise", self.blocks), "noise");
        let (noise, scales) = (self.spec.noise, self.circuit.esn.scaling().scale());
        let disturb = |input: &mut [f64]| {
            for (value, scale) in input.iter_mut().zip(scales).take_while(|_| noise > 0.0) {
                *value += noise * scale * Distribution::Normal.sample(&mut rng);
            }
        };
        let add = |first: usize, features: Series| {
            let skipped = self.washout.saturating_sub(self.done + first).min(features.ncols());
            let targets = scaled.columns_range(first + skipped..first + features.ncols());
            self.sums
                .push(features.columns_range(skipped..), targets)
                .or_else(|error| check_finite("the feature", features, self.done + first).and(Err(error)))
        };
        self.circuit
            .force(&mut self.state, [inputs, targets], disturb, add)
            .map_err(|error| error.delayed(self.done))?;

        self.recent.keep_last(BLOCK, self.circuit.channels());
        (self.done, self.blocks) = (self.done + self.waiting, self.blocks + u64::from(self.waiting > 0));
        (self.waiting, self.failed) = (0, false);
        Ok(())
    }

    pub fn end_series(&mut self) -> Result<()> {
        self.flush()?;
        if self.done > 0 {
            check_length("the training series", self.washout.saturating_add(1), self.done)?;
        }
        let recent = std::mem::take(&mut self.recent);
        if recent.steps >= self.tail.0.steps {
            self.tail = (recent, self.washout);
        }
        let reach = std::mem::replace(&mut self.state, self.circuit.state()).reach;
        (self.state.reach, self.done) = (reach, 0);
        Ok(())
    }

    pub fn finish(mut self) -> Result<Regressor> {
        self.end_series()?;
        let (tail, washout) = (self.tail.0.series(self.circuit.channels()), self.tail.1);
        let steps = self.tail.0.steps;
        if self.sums.is_empty() {
            return Err(Error::TooShort {
                what: "the training series",
                needed: washout.saturating_add(1),
                found: steps,
            });
        }
        let (penalty, readout) = match self.spec.ridge()?.penalty {
            Penalty::Fixed(penalty) => (penalty, self.sums.solve()?),
            Penalty::Auto => {
                let family = self.sums.family()?;
                let mut penalty = family.cross_validated_penalty();
                // The best penalty for one step can make a closed loop unstable.
                let first = washout.min(steps / 2);
                if self.circuit.feedback && steps - first >= 4 {
                    let horizon = ((steps - first) / 4).min(100);
                    let rehearsal = Rehearsal::new(&self.circuit, tail, first..steps + 1 - horizon, horizon)?;
                    penalty = choose_penalty(&[(&family, rehearsal)], &self.fitted, penalty)?.0;
                }
                (penalty, family.solve(penalty)?)
            }
        };
        let readout = self.fitted.undo(&readout)?;
        let warm_up = WarmUp::measure(&self.spec, &self.circuit, &readout, tail, washout)?;
        let Self { spec, circuit, state, .. } = self;
        // An output counts as seen wherever the symmetry can take it.
        let actions = spec.actions_on(circuit.outputs())?;
        let widest = |output: usize| {
            actions
                .iter()
                .map(|action| state.reach[action.sources()[output].0])
                .fold(state.reach[output], f64::max)
        };
        let reach = (0..circuit.outputs()).map(widest).collect();
        Ok(Regressor { spec: spec.penalty(penalty), circuit, readout, reach, warm_up })
    }
}
