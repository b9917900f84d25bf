//! A ready-made search over the paper's hyperparameters and, if wanted, over the symmetry itself.

use echoform_bayes::{Param, Space, Trial};
use echoform_readout::Ridge;
use echoform_reservoir::{Bias, Distribution, ReservoirSpec, Topology};
use serde::Serialize;

use super::{Hyperparameters, LabelledStream, Ranges, StreamClassifier, StreamSpec, StreamTuning};
use crate::error::require;
use crate::{Real, Result};

/// Which choices that affect symmetry are searched too. By default none is.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Freedoms {
    /// The length of the delay line, from 1 to this many taps.
    pub taps: Option<usize>,
    /// Whether the reservoir is reset before each word.
    pub reset: bool,
    /// The share η_r of nodes that the readout squares.
    pub squared_fraction: bool,
    /// Whether the readout has an intercept.
    pub intercept: bool,
    /// The share η_f of nodes with a squared activation.
    pub squared_activation: bool,
    /// A bias from 0 to 1, the same for all nodes.
    pub bias: bool,
}

/// A Bayesian search for a [`StreamClassifier`] that follows Eq. (1) of the paper.
///
/// For a space of your own, use [`StreamTuning::tune`].
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct StreamSearch {
    /// The recipe, whose searched parts each trial replaces.
    pub base: StreamSpec,
    /// Where the hyperparameters are searched.
    pub ranges: Ranges,
    /// What else is searched.
    pub free: Freedoms,
    /// The budget and the stopping rule.
    pub tuning: StreamTuning,
}

/// What a [`StreamSearch`] found.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Solution<T: Real = f64> {
    /// The best classifier.
    pub model: StreamClassifier<T>,
    /// Its whole recipe.
    pub spec: StreamSpec,
    /// Its hyperparameters.
    pub hyperparameters: Hyperparameters,
    /// How many candidates were tried.
    pub evaluations: usize,
}

impl StreamSearch {
    /// A search of these ranges around `base`, with nothing else free and the default tuning.
    pub fn new(base: StreamSpec, ranges: Ranges) -> Self {
        Self { base, ranges, free: Freedoms::default(), tuning: StreamTuning::default() }
    }

    crate::setters!(free: Freedoms, tuning: StreamTuning);

    /// A search that knows nothing of the task's symmetry. It tries delay lines of 1 to `max_taps` taps, with
    /// and without a reset, any η_r, and a readout with and without an intercept.
    pub fn discovery(nodes: usize, max_taps: usize) -> Self {
        let reservoir = ReservoirSpec::new(nodes)
            .topology(Topology::InDegree(1))
            .weight_distribution(Distribution::Sign)
            .input_distribution(Distribution::Normal)
            .bias(Bias::Constant(0.0));
        // A wrong number of taps may give no hint of the right one, so each is tried several times.
        let initial_trials = max_taps.saturating_mul(8);
        let budget = initial_trials.saturating_add(96);
        Self {
            base: StreamSpec::new(reservoir).readout(Ridge::fixed(1e-12)),
            ranges: Ranges::PARALLEL,
            free: Freedoms {
                taps: Some(max_taps),
                reset: true,
                squared_fraction: true,
                intercept: true,
                ..Freedoms::default()
            },
            tuning: StreamTuning {
                budget,
                initial_trials,
                safe_margin: f64::INFINITY,
                perturbation: 1e-12,
                ..StreamTuning::default()
            },
        }
    }

    /// Sets the source of the reservoir's draws and of the search.
    #[must_use]
    pub fn seed(mut self, seed: u64) -> Self {
        (self.base.reservoir.seed, self.tuning.seed) = (seed, seed);
        self
    }

    /// Runs the search. The streams are as for [`StreamTuning::tune`].
    ///
    /// # Errors
    /// As [`StreamTuning::tune`], or if a range is empty or not finite.
    pub fn run<T: Real>(
        &self,
        train: &LabelledStream<T>,
        validation: Option<&LabelledStream<T>>,
    ) -> Result<Solution<T>> {
        let mut space = Space::new();
        let read = self.ranges.add_to(&mut space)?;
        let free = self.free.add_to(&mut space)?;
        let spec_of = |trial: &Trial| free(trial, read(trial).applied_to(self.base));
        let tuned = self.tuning.tune(space, spec_of, train, validation)?;
        let (spec, hyperparameters) = (spec_of(&tuned.trial), read(&tuned.trial));
        Ok(Solution { model: tuned.model, spec, hyperparameters, evaluations: tuned.evaluations })
    }
}

impl Freedoms {
    crate::setters!(
        taps: usize, reset: bool, squared_fraction: bool, intercept: bool, squared_activation: bool, bias: bool
    );

    /// Adds the dimensions, and returns how a trial changes a recipe.
    fn add_to(self, space: &mut Space) -> Result<impl Fn(&Trial, StreamSpec) -> StreamSpec + use<>> {
        let most = self.taps.unwrap_or(1);
        require((1..=10_000).contains(&most), "the most taps", most as f64, "from 1 to 10,000")?;
        let taps = self.taps.map(|_| space.integer("taps", 1..=most as i64)).transpose()?;
        let mut switch = |free: bool, name| free.then(|| space.categorical(name, ["no", "yes"])).transpose();
        let (reset, intercept) = (switch(self.reset, "reset")?, switch(self.intercept, "intercept")?);
        let mut share = |free: bool, name| free.then(|| space.linear(name, 0.0..=1.0)).transpose();
        let squared_fraction = share(self.squared_fraction, "squared_fraction")?;
        let (squared_activation, bias) =
            (share(self.squared_activation, "squared_activation")?, share(self.bias, "bias")?);

        Ok(move |trial: &Trial, mut spec: StreamSpec| {
            let share = |handle: Option<Param<f64>>, fixed| handle.map_or(fixed, |handle| trial[handle]);
            spec.input.taps = taps.map_or(spec.input.taps, |taps| trial[taps] as usize);
            spec.input.reset = reset.map_or(spec.input.reset, |reset| trial[reset] == 1);
            spec.readout =
                intercept.map_or(spec.readout, |intercept| spec.readout.intercept(trial[intercept] == 1));
            spec.squared_fraction = share(squared_fraction, spec.squared_fraction);
            spec.reservoir.squared_activation = share(squared_activation, spec.reservoir.squared_activation);
            spec.reservoir.bias = bias.map_or(spec.reservoir.bias, |bias| Bias::Constant(trial[bias]));
            spec
        })
    }
}
