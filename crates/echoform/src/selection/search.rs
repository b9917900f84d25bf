//! A pattern search (Hooke and Jeeves, 1961) on held-out steps, from a few starts.

use std::ops::ControlFlow;

use echoform_reservoir::WiringCache;
use rayon::prelude::*;

use super::candidates::{Candidates, Choice};
use super::report::{FitReport, describe};
use crate::error::{Error, Result};
use crate::esn::regressor::Regressor;
use crate::esn::spec::EsnSpec;
use crate::esn::unset::Setting;
use crate::input::Series;
use crate::validation::long_run::LongRun;
use crate::validation::series::{Bar, FORECASTER_SHARE, HoldOut, Judgement, Validation};

/// A fit chooses on this many of the latest steps.
pub(crate) const WINDOW: usize = 10_000;
/// A shorter series cannot tell candidates apart, and is fitted by the recipe as it stands.
const FEWEST_STEPS: usize = 40;
/// Below this many steps, half of them is too little to train a regressor on for the whole of the other half.
const AMPLE: usize = 3000;
/// A candidate must be this much better than a simpler, earlier one, or its lead may be luck.
pub(crate) const LEAD: f64 = 0.97;
/// No further move is begun after this many.
const CANDIDATES: usize = 15;
/// Candidates that share rayon's threads. It is fixed, so that the result does not depend on their number.
const BATCH: usize = 2;

/// The outcome of a search.
pub(crate) struct Selection {
    pub best: Judgement,
    /// The best recipe that has a reservoir, with its penalty left open as it was.
    pub best_reservoir: Option<EsnSpec>,
    pub linear_loss: f64,
    pub linear_spec: Option<EsnSpec>,
    pub candidates: usize,
    /// Whether the watch ended it.
    pub stopped: bool,
}

/// The validation of a plain fit, if the recipe and the data allow a choice.
pub(crate) fn validation_for(spec: &EsnSpec, pairs: &[[Series; 2]]) -> Result<Option<Validation>> {
    let lengths = || pairs.iter().map(|pair| pair[1].ncols());
    let usable = lengths().max().unwrap_or(0).saturating_sub(spec.washout.unwrap_or(0));
    if !spec.choose || usable < FEWEST_STEPS {
        return Ok(None);
    }
    // A regressor's error often comes from rare inputs, of which a quarter of the steps is too small a sample.
    let (share, folds) = match pairs[0][0].nrows() {
        _ if spec.known.as_ref().is_some_and(|known| known.parameters.channels() > 0) => (None, 1),
        inputs if inputs == 0 || spec.known.is_some() => (Some(FORECASTER_SHARE), 1),
        _ => (Some(0.5), if lengths().sum::<usize>() < AMPLE { 2 } else { 1 }),
    };
    let mut validation =
        HoldOut { horizon: None, share, folds, window: WINDOW }.validation(pairs, spec.known.as_ref())?;
    validation.untaught = spec.leaves_open(Setting::Feedback);
    Ok(Some(validation))
}

/// Judges ridge regression on lags; from an `effort` of 1 also the starts, and moves from the best of them; and
/// from 2 a polynomial with that many products for each node. `watch` sees the best merit after each batch, and can
/// end the search.
pub(crate) fn select(
    spec: &EsnSpec,
    validation: &Validation,
    cache: &WiringCache,
    effort: usize,
    watch: &mut dyn FnMut(Option<f64>) -> ControlFlow<()>,
) -> Result<Selection> {
    let candidates = Candidates::new(spec, validation);
    let first = Bar { merit: f64::MAX, first_fold: f64::MAX, linear: f64::MAX };
    let linear = candidates.linear();
    let judged =
        linear.iter().map(|&choice| validation.judge(candidates.baseline(choice), Some(first), cache));
    let judged = Vec::from_iter(linear.iter().zip(judged));
    let best_linear =
        judged.iter().flat_map(|one| &one.1).min_by(|one, other| one.loss.total_cmp(&other.loss));
    let (linear_loss, linear_spec) =
        (best_linear.map_or(f64::MAX, |one| one.loss), best_linear.map(|one| one.spec.clone()));

    let mut ranking = Ranking {
        validation,
        cache,
        linear_loss,
        tried: Vec::new(),
        best: None,
        best_reservoir: None,
        promising: None,
        failure: None,
        watch,
        stopped: false,
    };
    for (&choice, judgement) in judged.into_iter().filter(|_| spec.may_drop_reservoir() || effort == 0) {
        ranking.tried.push(candidates.baseline(choice));
        ranking.enter(choice, judgement);
    }
    if effort > 0 {
        ranking.run(&candidates, &candidates.starts());
        // Twice round the moves, unless the candidates run out. One that was tried before costs nothing.
        for round in 0..8 {
            let Some((from, _)) = ranking.promising.filter(|_| ranking.tried.len() < CANDIDATES) else {
                break;
            };
            let moves = candidates.moves(from);
            ranking.run(&candidates, &moves[round % moves.len()]);
        }
        let larger = ranking.promising.and_then(|(from, _)| candidates.larger_polynomial(from, effort));
        ranking.run(&candidates, larger.filter(|_| effort > 1).as_slice());
    }
    let Ranking { best, best_reservoir, failure, tried, stopped, .. } = ranking;
    let best = best.ok_or_else(|| failure.unwrap_or(Error::Empty("the list of candidates")))?.1;
    let best_reservoir = best_reservoir.map(|(choice, _)| candidates.recipe(choice));
    Ok(Selection { best, best_reservoir, linear_loss, linear_spec, candidates: tried.len(), stopped })
}

struct Ranking<'a> {
    validation: &'a Validation,
    cache: &'a WiringCache,
    linear_loss: f64,
    tried: Vec<EsnSpec>,
    best: Option<(Choice, Judgement)>,
    best_reservoir: Option<(Choice, f64)>,
    /// The nonlinear choice with the least loss. A poor long run does not count here, since a move may mend it.
    promising: Option<(Choice, f64)>,
    /// The first, which is reported if every candidate fails.
    failure: Option<Error>,
    watch: &'a mut dyn FnMut(Option<f64>) -> ControlFlow<()>,
    stopped: bool,
}

impl Ranking<'_> {
    fn run(&mut self, candidates: &Candidates, choices: &[Choice]) {
        // What the user has set can make several choices the same recipe.
        let mut fresh = Vec::new();
        for (choice, recipe) in choices.iter().map(|&choice| (choice, candidates.recipe(choice))) {
            if !self.tried.contains(&recipe) && fresh.iter().all(|(_, other)| *other != recipe) {
                fresh.push((choice, recipe));
            }
        }
        for batch in fresh.chunks(BATCH) {
            if self.stopped {
                return;
            }
            self.tried.extend(batch.iter().map(|candidate| candidate.1.clone()));
            let (validation, cache) = (self.validation, self.cache);
            let open = Bar { merit: f64::MAX, first_fold: f64::MAX, linear: self.linear_loss };
            let bar = self.best.as_ref().map_or(open, |best| best.1.bar(self.linear_loss));
            let judge = |(_, recipe): &(Choice, EsnSpec)| validation.judge(recipe.clone(), Some(bar), cache);
            let judged: Vec<_> = batch.par_iter().map(judge).collect();
            batch.iter().zip(judged).for_each(|(candidate, judgement)| self.enter(candidate.0, judgement));
            self.stopped = (self.watch)(self.best.as_ref().map(|best| best.1.merit)).is_break();
        }
    }

    fn enter(&mut self, choice: Choice, judgement: Result<Judgement>) {
        let judgement = match judgement {
            Ok(judgement) => judgement,
            Err(failure) => {
                self.failure.get_or_insert(failure);
                return;
            }
        };
        let wins = self.best.as_ref().is_none_or(|best| judgement.merit < LEAD * best.1.merit);
        if choice.reservoir.is_some()
            && (wins || self.best_reservoir.is_none_or(|best| judgement.merit < best.1))
        {
            self.best_reservoir = Some((choice, judgement.merit));
        }
        let nonlinear = choice.reservoir.is_some() || choice.degree > 1;
        if nonlinear && self.promising.is_none_or(|best| judgement.least_loss < LEAD * best.1) {
            self.promising = Some((choice, judgement.least_loss));
        }
        if wins {
            self.best = Some((choice, judgement));
        }
    }
}

impl Selection {
    /// Gives the `model`, which is the best recipe fitted on all the data, its report.
    ///
    /// With `insist`, a forecaster that has learnt nothing is an error.
    pub fn finish(self, validation: &Validation, insist: bool, model: Regressor) -> Result<Regressor> {
        let Judgement { spec, loss, baselines: [last_value, mean], percentiles, .. } = self.best;
        let climate = validation.climate.as_ref();
        let long_run = climate.map(|climate| climate.judge(&model.network, model.readout())).transpose()?;
        if insist && long_run == Some(LongRun::Settles) && loss >= LEAD * mean {
            return Err(Error::NotLearnt { loss, mean });
        }
        Ok(model.with_report(FitReport {
            chosen: describe(&spec, !validation.forecasts),
            candidates: self.candidates,
            time_scale: validation.time_scale,
            held_out: validation.held_out,
            loss,
            naive_loss: if validation.forecasts { last_value } else { mean },
            linear_loss: self.linear_loss,
            linear_spec: self.linear_spec,
            long_run,
            error_percentiles: percentiles,
        }))
    }
}
