//! The tuning loop that every kind of model shares.

use std::ops::ControlFlow;
use std::path::Path;

use echoform_bayes::{Optimizer, Trial};

use crate::error::{Error, Result, require};

/// The best model of a search.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Tuned<M> {
    /// The model.
    pub model: M,
    /// Its validation loss.
    pub loss: f64,
    /// The values of the searched parameters.
    pub trial: Trial,
    /// How many candidates were tried.
    pub evaluations: usize,
}

impl<M> Tuned<M> {
    pub(crate) fn try_map<N>(self, change: impl FnOnce(M) -> Result<N>) -> Result<Tuned<N>> {
        let Self { model, loss, trial, evaluations } = self;
        Ok(Tuned { model: change(model)?, loss, trial, evaluations })
    }
}

/// Where a search stands after a batch.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// Candidates tried so far.
    pub evaluations: usize,
    /// The most that will be tried.
    pub budget: usize,
    /// The lowest loss so far, if any candidate has succeeded.
    pub best_loss: Option<f64>,
}

/// Lets `optimizer` propose up to `budget` candidates, `batch` at a time, and keeps the best model.
///
/// `evaluate` returns a model and its loss for each trial. A candidate that fails, or whose loss is not
/// finite, steers the search away; an error for the whole batch ends it. `watch` can stop it early.
///
/// # Errors
/// That of `evaluate`; if `budget` or `batch` is 0; or, if every candidate fails, the first one's error.
pub(crate) fn search<M>(
    optimizer: Optimizer,
    budget: usize,
    batch: usize,
    evaluate: impl FnMut(&[Trial]) -> Result<Vec<Result<(M, f64)>>>,
    watch: impl FnMut(Progress) -> ControlFlow<()>,
) -> Result<Tuned<M>> {
    search_from(optimizer, None, None, [budget, batch], evaluate, watch)
}

/// As [`search`], for an optimizer that has `best` among its trials so far. It is saved to any `checkpoint` after
/// each batch.
pub(crate) fn search_from<M>(
    mut optimizer: Optimizer,
    mut best: Option<Tuned<M>>,
    checkpoint: Option<&Path>,
    [budget, batch]: [usize; 2],
    mut evaluate: impl FnMut(&[Trial]) -> Result<Vec<Result<(M, f64)>>>,
    mut watch: impl FnMut(Progress) -> ControlFlow<()>,
) -> Result<Tuned<M>> {
    require(budget > 0, "budget", 0.0, "at least 1")?;
    let mut first_failure: Option<Error> = None;
    while optimizer.evaluations() < budget {
        let trials = match optimizer.ask_batch(batch.min(budget - optimizer.evaluations())) {
            Err(echoform_bayes::Error::Exhausted { .. }) => break,
            asked => asked?,
        };
        let outcomes = evaluate(&trials)?;
        // Interrupted candidates must not go into a checkpoint as failures.
        crate::interrupt::check()?;
        for (trial, outcome) in trials.iter().zip(outcomes) {
            match outcome {
                Ok((model, loss)) => {
                    optimizer.tell(trial, loss)?;
                    if loss.is_finite() && best.as_ref().is_none_or(|best| loss < best.loss) {
                        best = Some(Tuned { model, loss, trial: trial.clone(), evaluations: 0 });
                    }
                }
                Err(failure) => {
                    optimizer.tell_failed(trial)?;
                    first_failure.get_or_insert(failure);
                }
            }
        }
        checkpoint.map_or(Ok(()), |path| optimizer.save(path))?;
        let best_loss = best.as_ref().map(|best| best.loss);
        if watch(Progress { evaluations: optimizer.evaluations(), budget, best_loss }).is_break() {
            break;
        }
    }
    let evaluations = optimizer.evaluations();
    best.map(|best| Tuned { evaluations, ..best })
        .ok_or_else(|| first_failure.unwrap_or(echoform_bayes::Error::NoSuccess { evaluations }.into()))
}
