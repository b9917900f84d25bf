//! The record of a search, and its ask-and-tell interface.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;

use crate::model::Observation;
use crate::search::{self, Proposals, Run};
use crate::value::Point;
use crate::{Error, Outcome, Result, Space, Trial, Value};

/// The most trials that one batch can hold.
pub const MAX_BATCH: usize = 4096;

/// A search for the minimum of an objective over a [`Space`].
///
/// The trials depend only on the space, the settings and the sequence of calls. No point is proposed
/// twice. A long search that has stalled starts afresh, and keeps its best trial. The optimizer
/// runs on the calling thread.
///
/// ```
/// use echoform_bayes::{Optimizer, Space};
///
/// let mut space = Space::new();
/// let x = space.linear("x", -1.0..=1.0)?;
/// let mut optimizer = Optimizer::new(space).seed(1);
/// for _ in 0..20 {
///     let trial = optimizer.ask()?;
///     optimizer.tell(&trial, (trial[x] - 0.3).powi(2))?;
/// }
/// let (trial, loss) = optimizer.best().unwrap();
/// assert!((trial[x] - 0.3).abs() < 0.01 && loss < 1e-4);
/// # Ok::<(), echoform_bayes::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Optimizer {
    pub(crate) space: Arc<Space>,
    pub(crate) seed: u64,
    pub(crate) initial_trials: usize,
    pub(crate) target: Option<f64>,
    pub(crate) queue: VecDeque<Point>,
    /// The id of the current run's first trial. The model sees no earlier one.
    pub(crate) run_start: usize,
    pub(crate) run: Option<Run>,
    records: Vec<Record>,
    seen: HashSet<Point>,
}

#[derive(Clone, Debug)]
struct Record {
    trial: Trial,
    coordinates: Vec<f64>,
    outcome: Outcome,
}

impl Optimizer {
    /// A search with seed 0 and no trials yet.
    pub fn new(space: Space) -> Self {
        Self {
            initial_trials: (space.len() + 4).max(2 * space.len()).min(32),
            space: Arc::new(space),
            seed: 0,
            target: None,
            queue: VecDeque::new(),
            run_start: 0,
            run: None,
            records: Vec::new(),
            seen: HashSet::new(),
        }
    }

    /// Sets the seed of every random draw.
    #[must_use]
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    /// Sets how many trials, given points included, come before the model is used.
    ///
    /// In `d` dimensions the default is `max(d + 4, 2d)`, and at most 32. Trials also keep filling the
    /// space for as long as the results are all alike.
    #[must_use]
    pub fn initial_trials(mut self, count: usize) -> Self {
        self.initial_trials = count;
        self
    }

    /// Makes the `minimize` methods stop once a loss is at or below `target`. They refuse a target
    /// that is not finite.
    #[must_use]
    pub fn target(mut self, target: f64) -> Self {
        self.target = Some(target);
        self
    }

    /// Queues a starting point, given as a name and a value for every dimension.
    ///
    /// Queued points are asked for first, in order. One that is already a trial by then is skipped.
    ///
    /// ```
    /// # use echoform_bayes::{Optimizer, Space, Value};
    /// let mut space = Space::new();
    /// let rate = space.log("rate", 1e-5..=1e-1)?;
    /// space.categorical("solver", ["adam", "sgd"])?;
    /// let mut optimizer = Optimizer::new(space);
    /// optimizer.enqueue([("rate", Value::from(3e-4)), ("solver", Value::from("adam"))])?;
    /// assert_eq!(optimizer.ask()?[rate], 3e-4);
    /// # Ok::<(), echoform_bayes::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::UnknownName`], or [`Error::Parameter`] for a value that is missing, repeated or outside
    /// its dimension.
    pub fn enqueue(
        &mut self,
        point: impl IntoIterator<Item = (impl AsRef<str>, impl Into<Value>)>,
    ) -> Result<()> {
        self.queue.push_back(self.space.accept(point)?);
        Ok(())
    }

    /// Records a result from elsewhere as a finished trial. The same point may be observed many times.
    ///
    /// # Errors
    /// As [`enqueue`](Self::enqueue).
    pub fn observe(
        &mut self,
        point: impl IntoIterator<Item = (impl AsRef<str>, impl Into<Value>)>,
        loss: f64,
    ) -> Result<()> {
        self.record(self.space.accept(point)?, Outcome::of(loss));
        Ok(())
    }

    /// The next point to evaluate. It is pending until told, and later trials keep clear of it.
    ///
    /// # Errors
    /// [`Error::EmptySpace`], or [`Error::Exhausted`] if no point is left.
    pub fn ask(&mut self) -> Result<Trial> {
        Ok(self.ask_batch(1)?.remove(0))
    }

    /// The next `batch` points, chosen to be evaluated together. A finite space may have fewer left.
    ///
    /// # Errors
    /// As [`ask`](Self::ask), and [`Error::Parameter`] unless `batch` is from 1 to [`MAX_BATCH`].
    pub fn ask_batch(&mut self, batch: usize) -> Result<Vec<Trial>> {
        self.check_batch(batch)?;
        let first = self.records.len();
        let end = first + batch;
        if self.run.as_ref().is_some_and(|run| run.has_stalled(&self.history())) {
            (self.run_start, self.run) = (first, None);
        }
        while self.records.len() < end
            && let Some(point) = self.queue.pop_front()
        {
            if !self.seen.contains(&point) {
                self.record(point, Outcome::Pending);
            }
        }
        self.fill_space(end.min(self.run_start.saturating_add(self.initial_trials)));
        self.follow_model(end);
        self.fill_space(end);
        if self.records.len() == first {
            return Err(Error::Exhausted { points: self.seen.len() });
        }
        Ok(self.records[first..].iter().map(|record| record.trial.clone()).collect())
    }

    /// Reports a pending trial's loss, in any order. NaN and both infinities count as failures.
    ///
    /// # Errors
    /// [`Error::NotPending`] if the trial has a result already or is another search's.
    pub fn tell(&mut self, trial: &Trial, loss: f64) -> Result<()> {
        match self.records.get_mut(trial.id) {
            Some(record) if record.outcome == Outcome::Pending && record.trial.point == trial.point => {
                record.outcome = Outcome::of(loss);
                Ok(())
            }
            _ => Err(Error::NotPending { id: trial.id }),
        }
    }

    /// Reports that a pending trial gave no loss. The search learns to avoid its surroundings.
    ///
    /// # Errors
    /// As [`tell`](Self::tell).
    pub fn tell_failed(&mut self, trial: &Trial) -> Result<()> {
        self.tell(trial, f64::NAN)
    }

    /// The trial with the lowest loss, and that loss. The earliest wins a tie.
    pub fn best(&self) -> Option<(&Trial, f64)> {
        self.trials()
            .filter_map(|(trial, outcome)| Some((trial, outcome.loss()?)))
            .reduce(|best, next| if next.1 < best.1 { next } else { best })
    }

    /// Every trial and its outcome, in the order of their ids.
    pub fn trials(&self) -> impl ExactSizeIterator<Item = (&Trial, Outcome)> + DoubleEndedIterator {
        self.records.iter().map(|record| (&record.trial, record.outcome))
    }

    /// The trials that have been asked for and not told.
    pub fn pending(&self) -> impl Iterator<Item = &Trial> {
        self.trials().filter(|(_, outcome)| *outcome == Outcome::Pending).map(|(trial, _)| trial)
    }

    /// The number of finished trials, failed ones included.
    pub fn evaluations(&self) -> usize {
        self.records.len() - self.pending().count()
    }

    /// The space that is searched.
    pub fn space(&self) -> &Space {
        &self.space
    }

    pub(crate) fn check_batch(&self, batch: usize) -> Result<()> {
        if self.space.is_empty() {
            return Err(Error::EmptySpace);
        }
        if !(1..=MAX_BATCH).contains(&batch) {
            return Err(Error::parameter("batch", batch, format!("from 1 to {MAX_BATCH}")));
        }
        Ok(())
    }

    pub(crate) fn record(&mut self, point: Point, outcome: Outcome) {
        self.seen.insert(point.clone());
        let coordinates = self.space.encode(&point);
        let trial = Trial { id: self.records.len(), point, space: Arc::clone(&self.space) };
        self.records.push(Record { trial, coordinates, outcome });
    }

    /// Adds space-filling trials until there are `end` in all, or no point is left.
    fn fill_space(&mut self, end: usize) {
        for id in self.records.len()..end {
            match search::design_point(&self.space, self.seed, id, self.initial_trials, &self.seen) {
                Some(point) => self.record(point, Outcome::Pending),
                None => return,
            }
        }
    }

    /// Adds the model's proposals until there are `end` trials in all, or it has none to make.
    fn follow_model(&mut self, end: usize) {
        let count = end - self.records.len();
        if count == 0 {
            return;
        }
        if let Some(Proposals { points, run }) =
            search::propose(&self.space, self.seed, &self.history(), &self.seen, self.run.as_ref(), count)
        {
            self.run = Some(run);
            points.into_iter().for_each(|point| self.record(point, Outcome::Pending));
        }
    }

    /// The current run's trials.
    fn history(&self) -> Vec<Observation<'_>> {
        let records = self.records[self.run_start..].iter();
        records
            .map(|record| Observation { coordinates: &record.coordinates, outcome: record.outcome })
            .collect()
    }
}
