//! Incremental loading (Jaeger, 2014, §3.11).

use echoform_conceptor::{Conceptor, check_aperture};
use echoform_linalg::dense::product;
use echoform_reservoir::{Distribution, random};
use nalgebra::DMatrix;

use super::drift::STEPS;
use super::drive::{Driven, wash_out};
use super::history::Loaded;
use super::loading::{SEARCHED, check_regressions};
use super::recall::{GOOD_ENOUGH, Trial, allowance, check_tolerance};
use super::regression::{Problem, Sums, regress};
use super::signal::{self, Scaling, named};
use super::{Added, Adding, Memory, Method, Recall, Signal, convert};
use crate::{Error, Real, Result, conceptor};

/// A full memory needs smaller penalties than it was loaded with. These factors are tried in turn.
const RELAXATIONS: [f64; 3] = [1.0, 1e-2, 1e-4];
/// The penalties are not relaxed further once every error is below this.
const EXACT_ENOUGH: f64 = 5e-4;
/// A pattern's orbit can be unstable by chance. Driving harder or softer gives it another one.
const GAINS: [f64; 10] = [1.0, 1.4, 0.7, 2.0, 1.2, 1.7, 0.85, 2.4, 2.8, 3.3];
/// Two states this close are the same for loading.
const FORGOTTEN: f64 = 1e-4;
/// A response of twice the pattern's period takes twice the room, and any one start misses it half the time.
const STARTS: usize = 8;

/// A memory with the new pattern in it.
struct Attempt<T: Real> {
    memory: Memory<T>,
    recall: Recall,
    /// The recall error, less the allowance.
    excess: f64,
    /// The earlier pattern that moved most, and by how much.
    moved: (String, f64),
}

impl<T: Real> Attempt<T> {
    fn worst(&self) -> f64 {
        self.excess.max(self.moved.1)
    }
}

/// The new pattern, and what it left in the reservoir.
struct Newcomer<'a, T: Real> {
    name: &'a str,
    signal: &'a DMatrix<T>,
    allowance: f64,
    conceptor: Conceptor<T>,
    driven: Driven<T>,
}

impl<T: Real> Memory<T> {
    /// The share of state space that the loaded patterns use: `tr(A) / N`, with `A = S·(S + λ·I)⁻¹` for their
    /// summed `S = Σ x·xᵀ` and the recurrent penalty `λ`. `A` is the OR of their conceptors, each at aperture
    /// `√(samples / λ)`. A pattern of period `p` takes at most `p / N`.
    ///
    /// # Errors
    /// Only if the sums in a file were edited into nonsense.
    pub fn quota(&self) -> Result<f64> {
        Ok((1.0 - self.history.free_space(self.nodes())?.trace() / self.nodes() as f64).clamp(0.0, 1.0))
    }

    /// Loads one more pattern, without the earlier ones' data. Their conceptors stay as they are.
    ///
    /// Every pattern is then recalled as a test. For the earlier ones, [`recall`](Self::recall) gives their first
    /// error plus the distance that they have moved.
    ///
    /// ```
    /// use echoform::memory::{Adding, Loading};
    ///
    /// let reservoir = Loading::reservoir(50, 1).build(1)?;
    /// let (first, second) = ([0.9, -0.6, 0.1].repeat(300), [0.2, 0.8, -0.9, -0.3, 0.5].repeat(200));
    /// let mut memory = Loading::default().load_patterns(&reservoir, [("first", &first)])?;
    /// let added = memory.add_pattern(&Adding::default(), "second", &second)?;
    /// assert!(added.recall.error < 0.01 && (added.quota_taken - 5.0 / 50.0).abs() < 0.01);
    /// # Ok::<(), echoform::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::DoesNotFit`] if a test is above the tolerance. Also if a setting is out of range; the name is
    /// taken; the signal is empty, not finite, of the wrong width or no longer than the washout; or the readout
    /// was [replaced](Self::train_readout). The memory is always left as it was.
    pub fn add_pattern<'a>(
        &mut self,
        adding: &Adding,
        name: &str,
        signal: impl Into<Signal<'a, T>>,
    ) -> Result<Added> {
        let (Signal(signal), washout) = (signal.into(), adding.washout.unwrap_or(self.history.washout));
        self.check_addition(adding, name, washout)?;
        signal::check(&self.reservoir, signal, washout).map_err(named(name))?;
        let mut base = self.with_references(adding.tolerance)?;
        if base.history.rescale && base.starts.is_empty() {
            base.scaling = Scaling::spanning(signal.nrows(), &[(name.into(), signal)]);
        }
        let best =
            base.best_attempt(adding, name, &base.scaling.apply(signal), washout).map_err(named(name))?;
        let (quota, tolerance) = (best.memory.quota()?, adding.tolerance);
        if best.worst() > tolerance {
            let (victim, error) =
                if best.moved.1 > best.excess { best.moved } else { (name.into(), best.recall.error) };
            return Err(Error::DoesNotFit { name: name.into(), victim, error, tolerance, quota });
        }
        let quota_taken = (quota - self.quota()?).max(0.0);
        *self = best.memory;
        Ok(Added { recall: best.recall, quota, quota_taken, drift: best.moved.1 })
    }

    fn check_addition(&self, adding: &Adding, name: &str, washout: usize) -> Result<()> {
        check_tolerance(Some(adding.tolerance))?;
        check_aperture("the aperture", adding.aperture.unwrap_or(1.0))?;
        check_regressions(washout, self.history.penalties)?;
        if self.library.contains(name) {
            return Err(conceptor::Error::DuplicateName(name.into()).into());
        }
        if self.history.readout_is_trained {
            return Err(Error::Unsupported("add all patterns before training another readout"));
        }
        Ok(())
    }

    fn best_attempt(
        &self,
        adding: &Adding,
        name: &str,
        signal: &DMatrix<T>,
        washout: usize,
    ) -> Result<Attempt<T>> {
        let tries = if adding.method == Method::Joint { usize::MAX } else { 1 };
        let allowance = allowance(signal)?;
        let with_gain = |gain: f64| {
            let driven = Driven::new(&self.reservoir, signal, gain, washout)?;
            let conceptor = driven.correlation.conceptor(adding.aperture.unwrap_or(1.0))?;
            let new = Newcomer { name, signal, allowance, conceptor, driven };
            first_good(&RELAXATIONS, tries, EXACT_ENOUGH.min(adding.tolerance), adding.tolerance, |factor| {
                self.attempt(adding, &new, factor)
            })
        };
        let gains = if tries > 1 { self.ranked_gains(signal, washout)? } else { vec![1.0] };
        first_good(&gains, tries, GOOD_ENOUGH.min(adding.tolerance), adding.tolerance, with_gain)
    }

    fn attempt(&self, adding: &Adding, new: &Newcomer<T>, relaxation: f64) -> Result<Attempt<T>> {
        let mut memory = self.clone();
        memory.history.sums.add(&new.driven)?;
        let penalties = self.history.penalties.map(|penalty| penalty * relaxation);
        let [recurrent, readout] = match adding.method {
            Method::Joint => memory.history.sums.solve(&self.reservoir, penalties)?,
            Method::FreeSpace => self.corrected_in_free_space(&Sums::of(&new.driven)?)?,
        };
        (memory.recurrent, memory.readout) = (convert(&recurrent), self.scaling.readout(readout.clone())?);
        let moved = memory.measure_drift()?;

        let (conceptor, start) = (&new.conceptor, &new.driven.last_state);
        let trial = Trial { memory: &memory, readout: &readout, conceptor, start, steps: STEPS };
        let (factor, error) =
            trial.best(new.signal, if adding.aperture.is_some() { &[1.0] } else { &SEARCHED })?;
        let recall =
            Recall { name: new.name.into(), aperture: adding.aperture.unwrap_or(1.0) * factor, error };
        memory.library.store(new.name, conceptor.adapt_aperture(factor)?, recall.aperture)?;
        memory.starts.insert(new.name.into(), start.clone());
        memory.history.loaded.push(Loaded::new(new.name, new.driven.gain));
        memory.recall.push(recall.clone());
        Ok(Attempt { memory, recall, excess: (error - new.allowance).max(0.0), moved })
    }

    fn corrected_in_free_space(&self, new: &Sums) -> Result<[DMatrix<f64>; 2]> {
        let (free, penalties) = (self.history.free_space(self.nodes())?, self.history.penalties);
        let corrected = |weights: DMatrix<f64>, (states, targets): Problem, penalty| -> Result<_> {
            Ok(regress(&product(&free, &states)?, &(targets - product(&weights, &states)?), penalty)?
                + weights)
        };
        Ok([
            corrected(convert(&self.recurrent), new.recurrent_problem(&self.reservoir)?, penalties[0])?,
            corrected(self.scaling.weights(&self.readout), new.readout_problem(self.nodes())?, penalties[1])?,
        ])
    }

    /// First the gains under which the reservoir forgets its start within the washout, and then the nearest to
    /// that. What is left of a start would take up room, and spoil the conceptor.
    fn ranked_gains(&self, signal: &DMatrix<T>, washout: usize) -> Result<Vec<f64>> {
        let (mut gaps, mut rng) = (Vec::new(), random::stream(0, "starts"));
        let mut draw = || Vec::from_iter((0..self.nodes()).map(|_| Distribution::Uniform.sample(&mut rng)));
        let starts: [_; STARTS] = std::array::from_fn(|_| draw());
        for gain in GAINS {
            let lead = signal.columns(0, washout) * T::of(gain);
            let (rest, mut gap) = (wash_out(&self.reservoir, None, &lead, washout)?.0, 0.0);
            for start in &starts {
                let (other, _) = wash_out(&self.reservoir, Some(start), &lead, washout)?;
                gap = rest
                    .values()
                    .iter()
                    .zip(other.values())
                    .map(|(&a, &b)| (a - b).widen().abs())
                    .fold(gap, f64::max);
            }
            gaps.push((gain, gap));
        }
        gaps.sort_by(|a, b| a.1.max(FORGOTTEN).total_cmp(&b.1.max(FORGOTTEN)));
        Ok(gaps.into_iter().map(|(gain, _)| gain).collect())
    }
}

/// Tries at most `tries` settings, until one is `good`. A later one must halve the error, unless that is above
/// the `tolerance`.
fn first_good<T: Real>(
    settings: &[f64],
    tries: usize,
    good: f64,
    tolerance: f64,
    attempt: impl Fn(f64) -> Result<Attempt<T>>,
) -> Result<Attempt<T>> {
    let mut best = attempt(settings[0])?;
    for &setting in settings.iter().take(tries).skip(1) {
        if best.worst() <= good {
            break;
        }
        let next = attempt(setting)?;
        if next.worst() < best.worst() * if best.worst() > tolerance { 1.0 } else { 0.5 } {
            best = next;
        }
    }
    Ok(best)
}
