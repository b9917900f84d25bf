//! Training a regressor or a forecaster from chunks, at flat memory.

mod ahead;
pub(super) mod shard;

use echoform_linalg::{Columns, Signal};
use echoform_readout::{Penalty, Ridge, RidgeTrainer};
use echoform_reservoir::{Distribution, random};

use self::ahead::force_ahead;
use super::feedback_loop::FeedbackLoop;
use super::gaps::usable_steps;
use super::regressor::Regressor;
use super::spec::EsnSpec;
use super::tied::Tied;
use super::training_data::checked_pair;
use super::warm_up::WarmUp;
use crate::error::{Error, Result, check_finite, check_length};
use crate::input::{Series, append, series_of};
use crate::pipeline::block::Placed;
use crate::pipeline::scaling::{Scale, Scaling, Survey};
use crate::pipeline::state::EsnState;
use crate::stats::extent;
use crate::symmetry::action::Action;
use crate::validation::held_out::{self, HeldOutSteps, Running, choose_penalty, loss};

/// Samples wait until there are this many, so that the washout can depend on the length of a short series
/// and nothing depends on the chunks.
const BLOCK: usize = 2000;

/// The washout of a series of which at least `steps` are known.
pub(crate) fn washout_for(spec: &EsnSpec, network: &FeedbackLoop, steps: usize) -> usize {
    spec.washout.unwrap_or(steps.min(BLOCK) / 10).max(network.lead_in())
}

/// Consecutive steps of one series.
#[derive(Debug, Clone, Default)]
pub(super) struct Stretch {
    inputs: Vec<f64>,
    targets: Vec<f64>,
    pub steps: usize,
}

impl Stretch {
    pub fn extend(&mut self, [inputs, targets]: [Series; 2]) {
        append(&mut self.inputs, inputs);
        append(&mut self.targets, targets);
        self.steps += targets.ncols();
    }

    pub fn series(&self, [inputs, targets]: [usize; 2]) -> [Series<'_>; 2] {
        [series_of(&self.inputs, inputs, self.steps), series_of(&self.targets, targets, self.steps)]
    }

    pub fn keep_last(&mut self, steps: usize, [inputs, targets]: [usize; 2]) {
        let dropped = self.steps.saturating_sub(steps);
        self.inputs.drain(..dropped * inputs);
        self.targets.drain(..dropped * targets);
        self.steps -= dropped;
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Trainer {
    spec: EsnSpec,
    pub network: FeedbackLoop,
    /// The scaling of the targets that the readout is trained on.
    pub fitted: Scaling,
    pub sums: Tied<RidgeTrainer>,
    state: EsnState,
    /// The latest steps of this series, of which the last `waiting` have not been run.
    recent: Stretch,
    waiting: usize,
    /// The end of the longest finished series, to validate on, and its washout.
    tail: (Stretch, usize),
    /// The steps of this series that have been run, and its washout.
    done: usize,
    washout: usize,
    /// The steps since a filled value last entered the pipeline.
    since_gap: usize,
    /// The ranges of the inputs and of the targets.
    surveys: [Survey; 2],
    blocks: u64,
    failed: bool,
}

impl Trainer {
    pub fn new(spec: &EsnSpec, network: FeedbackLoop, ridge: Ridge) -> Result<Self> {
        Ok(Self {
            spec: spec.clone(),
            fitted: network.targets.for_targets(ridge.intercept),
            sums: Tied::new(spec, ridge, &network.esn, network.outputs())?,
            state: network.state(),
            since_gap: usize::MAX,
            surveys: [Survey::new(network.inputs())?, Survey::new(network.outputs())?],
            network,
            recent: Stretch::default(),
            waiting: 0,
            tail: Default::default(),
            done: 0,
            washout: 0,
            blocks: 0,
            failed: false,
        })
    }

    /// Fixes the washout of the series to come, for a caller that knows their length.
    pub fn set_washout(&mut self, steps: usize) {
        self.spec.washout = Some(steps);
    }

    /// The steps of this series so far.
    pub fn position(&self) -> usize {
        self.done + self.waiting
    }

    pub fn check_and_push(&mut self, inputs: Option<Signal>, targets: Signal) -> Result<()> {
        let (inputs, targets) = (inputs.map(|inputs| self.spec.admit(inputs)), self.spec.admit(targets));
        let pair = checked_pair(inputs, targets, Some(self.network.channels()), self.position())?;
        self.push(pair.each_ref().map(Columns::view))
    }

    /// Takes a checked pair, in which NaN is a gap.
    pub fn push(&mut self, [inputs, targets]: [Series; 2]) -> Result<()> {
        self.surveys[0].extend_ranges(inputs);
        self.surveys[1].extend_ranges(targets);
        let mut at = 0;
        while at < targets.ncols() {
            let count = (BLOCK - self.waiting % BLOCK).min(targets.ncols() - at);
            self.recent.extend([inputs.columns(at, count), targets.columns(at, count)]);
            (self.waiting, at) = (self.waiting + count, at + count);
            if self.waiting >= BLOCK {
                self.flush()?;
            }
        }
        Ok(())
    }

    /// Runs the waiting samples into the sums.
    pub fn flush(&mut self) -> Result<()> {
        crate::interrupt::check()?;
        if std::mem::replace(&mut self.failed, true) {
            return Err(Error::Unsupported("this fit overflowed earlier, and cannot go on"));
        }
        if self.done == 0 {
            self.washout = washout_for(&self.spec, &self.network, self.waiting);
        }
        let all = self.recent.series(self.network.channels());
        let [inputs, targets] =
            all.each_ref().map(|series| series.columns_range(series.ncols() - self.waiting..));
        let scaled = self.fitted.scaled(targets);

        let mut rng = random::stream(random::sub_seed(self.spec.seed, "noise", self.blocks), "noise");
        let (noise, scales) = (self.spec.noise, self.network.esn.scaling().scale());
        // Noise would drown a parameter, whose scaled size is small.
        let exact = self.spec.known.as_ref().map_or(0, |known| known.parameters.channels());
        let disturb = |input: &mut [f64]| {
            for (value, scale) in input.iter_mut().zip(scales).skip(exact).take_while(|_| noise > 0.0) {
                *value += noise * scale * Distribution::Normal.sample(&mut rng);
            }
        };
        let usable = usable_steps([inputs, targets], self.spec.feedback, self.washout, &mut self.since_gap);
        let add = |first: usize, features: Series| {
            let steps = (first + self.washout.saturating_sub(self.done + first).min(features.ncols()))
                ..first + features.ncols();
            let pushed = match &usable {
                None => {
                    self.sums.push(features.columns_range(steps.start - first..), scaled.columns_range(steps))
                }
                Some(usable) => steps.filter(|&step| usable[step]).try_for_each(|step| {
                    self.sums.push(features.columns(step - first, 1), scaled.columns(step, 1))
                }),
            };
            pushed.or_else(|error| check_finite("the feature", features, self.done + first).and(Err(error)))
        };
        force_ahead(&self.network, &mut self.state, [inputs, targets], disturb, add)
            .map_err(|error| error.delayed(self.done))?;

        self.recent.keep_last(BLOCK, self.network.channels());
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
        let reach = std::mem::replace(&mut self.state, self.network.state()).reach;
        (self.state.reach, self.done, self.since_gap) = (reach, 0, usize::MAX);
        Ok(())
    }

    pub fn finish(mut self) -> Result<Regressor> {
        self.end_series()?;
        let (tail, washout) = (self.tail.0.series(self.network.channels()), self.tail.1);
        let steps = self.tail.0.steps;
        if self.sums.is_empty() {
            check_length("the training series", washout.saturating_add(1), steps)?;
            return Err(Error::Empty("the set of training steps with no missing value"));
        }
        let (penalty, readout) = match self.spec.ridge()?.penalty {
            Penalty::Fixed(penalty) => (penalty, self.sums.solve()?),
            Penalty::Auto => {
                let family = self.sums.family()?;
                let mut penalty = family.cross_validated_penalty();
                // The best penalty for one step can make a closed loop unstable.
                let first = washout.min(steps / 2);
                if self.network.feedback && steps - first >= 4 {
                    let horizon = ((steps - first) / 4).min(100);
                    let stretch = held_out::Stretch { series: tail, origins: first..steps + 1 - horizon };
                    let runs = HeldOutSteps::new(
                        &self.network,
                        self.limits()?,
                        &[stretch],
                        Running { horizon, untaught: None },
                    )?;
                    let spread = Scaling::of_all(Scale::Standard, &tail[1..])?;
                    let at = |penalty| {
                        let errors =
                            runs.errors(&runs.as_it_runs(self.fitted.undo(&family.solve(penalty)?)?)?)?;
                        Ok(loss(&errors, spread.scale(), runs.forecasts()))
                    };
                    penalty = choose_penalty(penalty..family.largest_penalty(), at)?.0;
                }
                (penalty, family.solve(penalty)?)
            }
        };
        let readout = self.network.esn.precision().round_readout(self.fitted.undo(&readout)?)?;
        let warm_up = WarmUp::measure(&self.spec, &self.network, &readout, tail, washout)?;
        let (limits, Self { spec, network, state, surveys, .. }) = (self.limits()?, self);
        let actions = spec.actions_on(network.outputs())?;
        let widest =
            |output| images(&actions, output).map(|(source, _)| state.reach[source]).fold(0.0, f64::max);
        Ok(Regressor {
            reach: (0..network.outputs()).map(widest).collect(),
            limits,
            input_ranges: surveys[if network.inputs() == 0 { 1 } else { 0 }].ranges().to_vec(),
            spec: spec.resolved().penalty(penalty),
            network,
            readout,
            warm_up,
            report: Default::default(),
        })
    }

    /// Where each output saturates: a margin beyond the targets' range, or at an end on which they rest, as a tank
    /// does that overflows. None for a linear model, which extrapolates soundly.
    pub fn limits(&self) -> Result<Vec<[f64; 2]>> {
        let Self { spec, network, surveys, .. } = self;
        let nonlinear = !network.esn.blocks.iter().all(Placed::is_linear);
        let Some(overshoot) = spec.overshoot.filter(|_| nonlinear) else { return Ok(Vec::new()) };
        let latest = if self.recent.steps > self.tail.0.steps { &self.recent } else { &self.tail.0 };
        let [_, latest] = latest.series(network.channels());
        let own = Vec::from_iter(surveys[1].ranges().iter().enumerate().map(|(output, &[low, high])| {
            let stays = |end: f64| {
                (1..latest.ncols())
                    .filter(move |&step| [latest[(output, step - 1)], latest[(output, step)]] == [end; 2])
            };
            let margin = |end| {
                if stays(end).count() * 100 > latest.ncols() {
                    0.0
                } else {
                    (overshoot * (high - low)).min(f64::MAX)
                }
            };
            [(low - margin(low)).max(f64::MIN), (high + margin(high)).min(f64::MAX)]
        }));
        let actions = spec.actions_on(network.outputs())?;
        let limits = |output| {
            // Without centring, a model can be odd; its limits must not break that.
            let mirrored = (spec.scale == Scale::Uncentred).then_some((output, true));
            let ends = images(&actions, output)
                .chain(mirrored)
                .flat_map(|(source, negated)| own[source].map(|end| if negated { -end } else { end }));
            <[f64; 2]>::from(extent(ends))
        };
        Ok((0..network.outputs()).map(limits).collect())
    }
}

/// An output counts as seen wherever the symmetry can take it.
fn images(actions: &[Action], output: usize) -> impl Iterator<Item = (usize, bool)> {
    actions.iter().map(move |action| action.sources()[output]).chain([(output, false)])
}
