use echoform_linalg::Signal;
use echoform_readout::{Pooling, Readout, decide};
use echoform_reservoir::WiringCache;
use nalgebra::DMatrix;

use super::calibration::{USUAL_SHARPNESS, softmax};
use super::examples::{Examples, checked_sequences};
use super::separation::separate;
use super::spec::EsnSpec;
use crate::bank::spec::{Bank, Drawn};
use crate::error::{Result, check_size, require};
use crate::input::{check_room, checked_step, views};
use crate::pipeline::crossings::{Crossings, check_range};
use crate::pipeline::network::Esn;
use crate::pipeline::state::EsnState;
use crate::validation::folds::with_pooling;

/// A trained map from a whole sequence, of any length, to a class.
///
/// A sequence's features are pooled, and the readout gives one score per class. A [`Bank`] makes the most accurate
/// one. An [`EsnSpec`] makes one of any pipeline, whose runs start from rest and are [pooled by means](Pooling).
///
/// ```
/// use echoform::Esn;
/// use echoform::nalgebra::DMatrix;
///
/// let wave = |period: f64, steps| DMatrix::from_fn(1, steps, |_, step| (step as f64 / period).sin());
/// let sequences: Vec<_> = (0..40).map(|index| wave([1.0, 3.0][index % 2], 30 + index)).collect();
/// let labels: Vec<_> = (0..40).map(|index| index % 2).collect();
/// let model = Esn::spec(50).fit_classifier(&sequences, &labels)?;
/// assert_eq!(model.predict_many([&wave(3.0, 80), &wave(1.0, 45)])?, [1, 0]);
/// # Ok::<(), echoform::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Classifier {
    pub(crate) spec: EsnSpec,
    pub(crate) esn: Esn,
    pub(crate) readout: Readout,
    /// A bank's pooling takes the place of the recipe's.
    pub(crate) bank: Option<Drawn>,
    /// The factor on the scores under the softmax, if it was calibrated.
    pub(crate) sharpness: Option<f64>,
}

/// A sequence that a [`Classifier`] is part of the way through.
#[derive(Debug, Clone)]
pub struct ClassifierState {
    /// Its output is the scores.
    pub(super) run: EsnState,
    /// The sum of each feature so far. With segments, whose edges move, the sums before every step come first.
    /// A bank keeps its counts here too.
    pub(super) sums: Vec<f64>,
    pub(super) steps: u64,
    pooled: Vec<f64>,
    /// Room for what a bank's probes read.
    recent: Vec<f32>,
}

impl ClassifierState {
    /// The score of each class for the sequence so far.
    pub fn scores(&self) -> &[f64] {
        self.run.output()
    }
}

impl EsnSpec {
    /// Trains a classifier on sequences with one label each. The classes run from 0 to the highest label.
    ///
    /// An automatic penalty minimises the exact leave-one-out error. If no pooling is set and there are 10 or
    /// more sequences, 4 or 16 segments replace the usual one where they cross-validate a standard error better.
    ///
    /// # Errors
    /// If a setting is out of range, there is not one label below 10,000 per sequence, or a sequence is empty,
    /// not finite or has other channels than the first.
    pub fn fit_classifier<'a>(
        &self,
        sequences: impl IntoIterator<Item = impl Into<Signal<'a>>>,
        labels: &'a [usize],
    ) -> Result<Classifier> {
        let examples =
            Examples::new(sequences.into_iter().map(|one| self.admit(one.into())).collect(), labels)?;
        Classifier::fit(&examples, &with_pooling(&examples, self)?)
    }
}

impl Classifier {
    pub(crate) fn fit(examples: &Examples, spec: &EsnSpec) -> Result<Self> {
        let cache = WiringCache::new();
        let spec = &examples.sized(spec, &cache)?;
        let (esn, samples) = examples.encode(spec, &cache)?;
        let (spec, readout) = separate(spec, &esn, &samples, examples.labels, examples.classes)?;
        let pooling = spec.pooled();
        Ok(Self { spec: spec.pooling(pooling), esn, readout, bank: None, sharpness: None })
    }

    /// The recipe that gives this model, with the penalty and the pooling that were chosen. Of a
    /// [bank](Self::bank) it gives only the pipeline.
    pub fn spec(&self) -> &EsnSpec {
        &self.spec
    }

    /// The recipe that gives this model, with the size that was chosen, if it is a bank.
    pub fn bank(&self) -> Option<&Bank> {
        self.bank.as_ref().map(|bank| &bank.recipe)
    }

    fn crossings(&self) -> Option<&Crossings> {
        self.bank.as_ref().map(|bank| &bank.crossings)
    }

    /// The feature pipeline.
    pub fn esn(&self) -> &Esn {
        &self.esn
    }

    /// The map from pooled features to scores.
    pub fn readout(&self) -> &Readout {
        &self.readout
    }

    /// The number of classes.
    pub fn classes(&self) -> usize {
        self.readout.outputs()
    }

    /// The class of one sequence.
    ///
    /// # Errors
    /// As [`scores`](Self::scores).
    pub fn predict<'a>(&self, sequence: impl Into<Signal<'a>>) -> Result<usize> {
        Ok(decide(self.scores([sequence])?.as_slice()))
    }

    /// The class of each sequence.
    ///
    /// # Errors
    /// As [`scores`](Self::scores).
    pub fn predict_many<'a>(
        &self,
        sequences: impl IntoIterator<Item = impl Into<Signal<'a>>>,
    ) -> Result<Vec<usize>> {
        Ok(self.scores(sequences)?.as_slice().chunks_exact(self.classes()).map(decide).collect())
    }

    /// One column per sequence, in which the readout aims at +1 for the right class and −1 for the others.
    ///
    /// The sequences share the SIMD lanes and rayon's threads, but do not affect one another.
    ///
    /// # Errors
    /// With the position of a sequence that is empty, not finite, has the wrong channels or overflows.
    pub fn scores<'a>(
        &self,
        sequences: impl IntoIterator<Item = impl Into<Signal<'a>>>,
    ) -> Result<DMatrix<f64>> {
        let sequences = sequences.into_iter().map(|sequence| self.spec.admit(sequence.into()));
        let sequences = checked_sequences(sequences, self.esn.scaling())?;
        match self.crossings() {
            Some(crossings) => crossings.outputs(&self.esn, &self.readout, &views(&sequences)),
            None => {
                let mut scores =
                    self.readout.apply(&self.esn.pooled(self.spec.pooled(), &views(&sequences))?)?;
                self.esn.precision().round_all(scores.as_mut_slice());
                Ok(scores)
            }
        }
    }

    /// The probability of each class, one column per sequence: a softmax of the [scores](Self::scores).
    ///
    /// A [`Bank`] calibrates its temperature on held-out scores. Other models have a fixed one.
    ///
    /// # Errors
    /// As [`scores`](Self::scores).
    pub fn probabilities<'a>(
        &self,
        sequences: impl IntoIterator<Item = impl Into<Signal<'a>>>,
    ) -> Result<DMatrix<f64>> {
        let (mut scores, sharpness) = (self.scores(sequences)?, self.sharpness.unwrap_or(USUAL_SHARPNESS));
        scores.as_mut_slice().chunks_exact_mut(self.classes()).for_each(|scores| softmax(scores, sharpness));
        Ok(scores)
    }

    /// The start of a sequence that arrives one step at a time.
    pub fn state(&self) -> ClassifierState {
        let run = self.esn.state_with(vec![0.0; self.classes()], Vec::new());
        ClassifierState {
            run,
            sums: vec![0.0; self.sums_after(0)],
            steps: 0,
            pooled: vec![0.0; self.readout.features()],
            recent: vec![0.0; self.recent()],
        }
    }

    /// Takes in one step, and returns the class of the sequence so far.
    ///
    /// It allocates nothing and gives the same bits as [`scores`](Self::scores), unless the model pools by
    /// [segments](Pooling::Segments). Those move with the length, so the state then keeps the sums of every
    /// step, and the scores agree to rounding.
    ///
    /// # Errors
    /// If a size is wrong, a value is not finite or overflows, or the state would pass 2³⁰ values. `state` is
    /// then left as it was.
    pub fn step(&self, state: &mut ClassifierState, input: &[f64]) -> Result<usize> {
        self.check_state(state)?;
        checked_step("the input", self.esn.inputs(), input)?;
        match self.crossings() {
            Some(crossings) => self.count(crossings, state, input)?,
            None => self.average(state, input)?,
        }
        state.steps = state.steps.saturating_add(1);
        Ok(decide(state.scores()))
    }

    fn count(&self, crossings: &Crossings, state: &mut ClassifierState, input: &[f64]) -> Result<()> {
        let ClassifierState { run, sums, steps, pooled, recent } = state;
        check_range(&self.esn, input)?;
        require(*steps < 1 << 53, "the number of steps", *steps as f64, "below 2⁵³")?;
        run.attempt(|run| {
            if *steps == 0 {
                crossings.start(&self.esn, input, run, pooled);
            }
            run.input.copy_from_slice(input);
            self.esn.encode(&mut run.blocks, &mut run.input, &mut run.features)?;
            crossings.step(&self.esn, *steps as usize, &run.features, (sums, recent), pooled);
            Ok(self.readout.apply_one(pooled, &mut run.output)?)
        })
    }

    fn average(&self, state: &mut ClassifierState, input: &[f64]) -> Result<()> {
        let ClassifierState { run, sums, steps, pooled, .. } = state;
        let (length, width) = (steps.saturating_add(1), self.esn.features());
        check_room(width, self.sums_kept(length))?;
        let latest = sums.len() - width;
        run.attempt(|run| {
            run.input.copy_from_slice(input);
            self.esn.encode(&mut run.blocks, &mut run.input, &mut run.features)?;
            let before = |step: usize, at: usize| match step {
                0 => 0.0,
                _ if step == length as usize => sums[latest + at] + run.features[at],
                _ => sums[step * width + at],
            };
            for (part, pooled) in
                self.spec.pooled().ranges(length as usize).zip(pooled.chunks_exact_mut(width))
            {
                let is_newest = part.start + 1 == length as usize;
                for (at, pooled) in pooled.iter_mut().enumerate() {
                    let mean = || (before(part.end, at) - before(part.start, at)) / part.len() as f64;
                    *pooled = if is_newest { run.features[at] } else { mean() };
                }
            }
            self.esn.precision().round_all(pooled);
            self.readout.apply_one(pooled, &mut run.output)?;
            self.esn.precision().round_all(&mut run.output);
            Ok(())
        })?;
        if self.sums_kept(length) > 1 {
            sums.extend_from_within(latest..);
        }
        sums.iter_mut().rev().zip(run.features.iter().rev()).for_each(|(sum, feature)| *sum += feature);
        Ok(())
    }

    /// How many sums of each feature a state has after this many steps.
    fn sums_kept(&self, steps: u64) -> usize {
        if matches!(self.spec.pooled(), Pooling::Segments(2..)) {
            (steps as usize).saturating_add(1)
        } else {
            1
        }
    }

    /// The length of a state's sums after this many steps.
    fn sums_after(&self, steps: u64) -> usize {
        let means = self.esn.features().saturating_mul(self.sums_kept(steps));
        self.crossings().map_or(means, |crossings| crossings.layout(&self.esn).totals())
    }

    fn recent(&self) -> usize {
        self.crossings().map_or(0, |crossings| crossings.layout(&self.esn).recent())
    }

    pub(super) fn check_state(&self, state: &ClassifierState) -> Result<()> {
        check_size("the state's number of sums", self.sums_after(state.steps), state.sums.len())?;
        self.esn.check_state(
            &state.run,
            state.run.output.len() == self.classes() && state.recent.len() == self.recent(),
        )?;
        check_size("the state's number of pooled features", self.readout.features(), state.pooled.len())
    }
}
