use echoform_conceptor::Library;
use echoform_reservoir::Reservoir;
use nalgebra::DMatrix;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::drive::Driven;
use super::history::{History, Loaded};
use super::recall::{Recall, Trial, check_recall, check_tolerance, tolerance};
use super::regression::driving_weights;
use super::signal::{self, Scaling, Signal, named};
use super::{Apertures, Memory, convert};
use crate::error::require;
use crate::{Real, Result, setters};

/// A memory holds several dense N×N matrices per pattern, each 800 MB at this size.
pub(super) const MAX_NODES: usize = 10_000;

/// The recipe for loading patterns into a reservoir. [`Memory`] has an example.
///
/// Each pattern `p` drives the reservoir from rest. Its states `x` after the washout give its conceptor,
/// and all patterns together give two ridge regressions, with no intercept:
///
/// ```text
/// W·x(n−1) ≈ W*·x(n−1) + W_in·p(n),    W_out·x(n) ≈ p(n)
/// ```
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Loading {
    /// The size of the reservoir that [`fit`](Self::fit) draws, from 1 to 10,000. Default: 100.
    pub nodes: usize,
    /// The seed of that reservoir. Default: 0.
    pub seed: u64,
    /// Default: `None`, for which each pattern gets the aperture that recalls it best, from 10 to 10,000.
    pub aperture: Option<Apertures>,
    /// The leading steps of each pattern that are left out: at least 1, and fewer than it has. Default: 500.
    pub washout: usize,
    /// The ridge penalty on `W`, not divided by the number of samples. Default: 1e-4.
    #[doc(alias = "reg_recurrent")]
    pub recurrent_penalty: f64,
    /// The ridge penalty on `W_out`. Default: 1e-2.
    #[doc(alias = "reg_readout")]
    pub readout_penalty: f64,
    /// Whether each channel's range over all patterns is mapped onto [−1, 1] for the reservoir.
    /// Outputs are in the patterns' own units either way. Default: yes.
    pub rescale: bool,
    /// The free steps on which [recall](Memory::recall) is measured, from 20 to 100,000. With given apertures,
    /// 0 skips the measurement. Default: 1,000.
    pub recall_steps: usize,
    /// The largest [recall error](super::recall_error) that a pattern may have. A chaotic or noisy one may have up
    /// to 0.4 more: twice the error between its own halves. Default: `None`, for 0.1, or no limit at given apertures.
    pub tolerance: Option<f64>,
}

impl Default for Loading {
    fn default() -> Self {
        Self {
            nodes: 100,
            seed: 0,
            aperture: None,
            washout: 500,
            recurrent_penalty: 1e-4,
            readout_penalty: 1e-2,
            rescale: true,
            recall_steps: 1000,
            tolerance: None,
        }
    }
}

impl Loading {
    /// The defaults of ReservoirComputing.jl: aperture 10 for every pattern, and no rescaling.
    pub fn published() -> Self {
        Self::default().aperture(10.0).rescale(false)
    }

    /// Sets one aperture for all patterns, as a number, or one for each, as `(name, aperture)` pairs.
    #[must_use]
    pub fn aperture(self, aperture: impl Into<Apertures>) -> Self {
        Self { aperture: Some(aperture.into()), ..self }
    }

    setters!(nodes: usize, seed: u64, washout: usize, recurrent_penalty: f64, readout_penalty: f64, rescale: bool, recall_steps: usize, tolerance: f64);

    /// Loads `(name, signal)` pairs, which may differ in length, into a copy of `reservoir`.
    ///
    /// # Errors
    /// [`Error::DoesNotFit`](crate::Error::DoesNotFit) if a recall is above the [tolerance](field@Self::tolerance).
    /// Also if a setting is out of range; there is no pattern; a name is repeated or has no aperture; a signal is
    /// empty, not finite, of the wrong width or no longer than the washout; or the reservoir has substeps
    /// or more than 10,000 nodes.
    #[doc(alias = "loadpatterns")]
    pub fn load_patterns<'a, T: Real>(
        &self,
        reservoir: &Reservoir<T>,
        patterns: impl IntoIterator<Item = (impl AsRef<str>, impl Into<Signal<'a, T>>)>,
    ) -> Result<Memory<T>> {
        let (scaling, patterns) = self.prepare(reservoir, patterns)?;
        self.checked(self.load(reservoir, &scaling, &patterns)?, &patterns)
    }

    /// Checks everything, and scales the patterns.
    pub(super) fn prepare<'a, T: Real>(
        &self,
        reservoir: &Reservoir<T>,
        patterns: impl IntoIterator<Item = (impl AsRef<str>, impl Into<Signal<'a, T>>)>,
    ) -> Result<(Scaling, Vec<Pattern<T>>)> {
        self.validate()?;
        check_loadable(reservoir)?;
        let patterns = signal::collect(reservoir, patterns, self.washout)?;
        let scaling = match self.rescale {
            true => Scaling::spanning(reservoir.inputs(), &patterns),
            false => Scaling::identity(reservoir.inputs()),
        };
        let prepare = |(name, signal): (String, _)| {
            let aperture = self.aperture.as_ref().map_or(Ok(1.0), |apertures| apertures.of(&name))?;
            Ok(Pattern { name, signal: scaling.apply(signal), aperture })
        };
        let patterns: Vec<_> = patterns.into_iter().map(prepare).collect::<Result<_>>()?;
        Ok((scaling, patterns))
    }

    /// The memory, if it recalls its patterns within the tolerance.
    pub(super) fn checked<T: Real>(&self, memory: Memory<T>, patterns: &[Pattern<T>]) -> Result<Memory<T>> {
        let recalls = memory.recall.iter().zip(patterns.iter().map(|pattern| &pattern.signal));
        check_recall(recalls, tolerance(self.tolerance, self.aperture.is_none()), || memory.quota())?;
        Ok(memory)
    }

    /// A memory that holds nothing yet, for [`Memory::add_pattern`]. Any rescaling follows its first pattern.
    ///
    /// # Errors
    /// If a setting is out of range, or the reservoir has substeps or more than 10,000 nodes.
    pub fn empty<T: Real>(&self, reservoir: &Reservoir<T>) -> Result<Memory<T>> {
        self.validate()?;
        check_loadable(reservoir)?;
        let (nodes, channels) = (reservoir.nodes(), reservoir.inputs());
        let scaling = Scaling::identity(channels);
        Ok(Memory {
            reservoir: reservoir.clone(),
            recurrent: convert(&driving_weights(reservoir).resize_horizontally(nodes, 0.0)),
            readout: scaling.readout(DMatrix::zeros(channels, nodes))?,
            scaling,
            library: Library::new(),
            starts: Default::default(),
            recall: Vec::new(),
            history: History::new(self, nodes + channels),
        })
    }

    fn validate(&self) -> Result<()> {
        check_regressions(self.washout, [self.recurrent_penalty, self.readout_penalty])?;
        check_tolerance(self.tolerance)?;
        let steps = self.recall_steps;
        let valid = (20..=100_000).contains(&steps)
            || (steps == 0 && self.aperture.is_some() && self.tolerance.is_none());
        require(
            valid,
            "recall_steps",
            steps as f64,
            "from 20 to 100,000, or 0 with given apertures and no tolerance",
        )
    }

    pub(super) fn load<T: Real>(
        &self,
        reservoir: &Reservoir<T>,
        scaling: &Scaling,
        patterns: &[Pattern<T>],
    ) -> Result<Memory<T>> {
        let mut history = History::new(self, reservoir.nodes() + reservoir.inputs());
        let mut memories = Vec::new();
        // Few patterns' sums are held at a time, and they add up in the same order on any number of threads.
        for group in patterns.chunks(rayon::current_num_threads()) {
            let drive = |pattern: &Pattern<T>| -> Result<_> {
                let driven = Driven::new(reservoir, &pattern.signal, 1.0, self.washout)?;
                Ok((driven.correlation.conceptor(pattern.aperture)?, driven))
            };
            for (pattern, driven) in group.iter().zip(group.par_iter().map(drive).collect::<Vec<_>>()) {
                let (conceptor, driven) = driven.map_err(named(&pattern.name))?;
                history.sums.add(&driven)?;
                history.loaded.push(Loaded::new(&pattern.name, 1.0));
                memories.push((conceptor, driven.last_state));
            }
        }
        let [recurrent, readout] = history.sums.solve(reservoir, history.penalties)?;
        let mut memory = Memory {
            reservoir: reservoir.clone(),
            recurrent: convert(&recurrent),
            readout: scaling.readout(readout.clone())?,
            scaling: scaling.clone(),
            library: Library::new(),
            starts: Default::default(),
            recall: Vec::new(),
            history,
        };

        let measure = |(pattern, (conceptor, start)): (&Pattern<T>, &(_, Vec<T>))| {
            let trial =
                Trial { memory: &memory, readout: &readout, conceptor, start, steps: self.recall_steps };
            match (self.recall_steps, &self.aperture) {
                (0, _) => Ok(None),
                (_, None) => trial.best(&pattern.signal, &SEARCHED).map(Some),
                (_, Some(_)) => trial.best(&pattern.signal, &[1.0]).map(Some),
            }
        };
        let outcomes: Vec<_> = patterns.par_iter().zip(&memories).map(measure).collect();
        for ((pattern, (conceptor, start)), outcome) in patterns.iter().zip(memories).zip(outcomes) {
            let (name, outcome) = (&pattern.name, outcome?);
            let factor = outcome.map_or(1.0, |(factor, _)| factor);
            let aperture = pattern.aperture * factor;
            let conceptor = if factor == 1.0 { conceptor } else { conceptor.adapt_aperture(factor)? };
            memory.library.store(name, conceptor, aperture)?;
            memory.starts.insert(name.clone(), start);
            memory.recall.extend(outcome.map(|(_, error)| Recall { name: name.clone(), aperture, error }));
        }
        Ok(memory)
    }
}

/// The apertures that are tried when none is given.
pub(super) const SEARCHED: [f64; 8] = [10.0, 30.0, 60.0, 100.0, 200.0, 500.0, 1500.0, 10_000.0];

pub(super) struct Pattern<T: Real> {
    name: String,
    /// As the reservoir gets it.
    signal: DMatrix<T>,
    aperture: f64,
}

pub(super) fn check_loadable<T: Real>(reservoir: &Reservoir<T>) -> Result<()> {
    let (nodes, substeps) = (reservoir.nodes(), reservoir.dynamics().substeps);
    require(nodes <= MAX_NODES, "nodes", nodes as f64, "at most 10,000 in a pattern memory")?;
    let channels = reservoir.inputs();
    require(
        channels <= MAX_NODES,
        "the number of channels",
        channels as f64,
        "at most 10,000 in a pattern memory",
    )?;
    require(substeps == 1, "substeps", substeps as f64, "1 in a pattern memory")
}

/// `penalties` are those of the recurrent weights and of the readout.
pub(super) fn check_regressions(washout: usize, penalties: [f64; 2]) -> Result<()> {
    require(washout >= 1, "washout", washout as f64, "at least 1")?;
    let mut named = ["recurrent_penalty", "readout_penalty"].into_iter().zip(penalties);
    named.try_for_each(|(name, value)| {
        require(value.is_finite() && value >= 0.0, name, value, "finite and at least 0")
    })
}
