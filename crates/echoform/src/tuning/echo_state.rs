//! Bayesian search over echo state models.

use std::ops::ControlFlow;

use echoform_bayes::{Optimizer, Space, Trial};
use echoform_linalg::{Columns, Signal};
use echoform_reservoir::WiringCache;
use rayon::prelude::*;

use super::search::{Progress, Tuned, search};
use super::space::{self, Job};
use crate::error::{Result, require};
use crate::esn::classifier::Classifier;
use crate::esn::examples::Examples;
use crate::esn::forecaster::Forecaster;
use crate::esn::regressor::Regressor;
use crate::esn::spec::EsnSpec;
use crate::esn::training_data::checked_pair;
use crate::validation::folds;
use crate::validation::series::HoldOut;

/// Candidates that are proposed together and share rayon's threads. It is fixed, so that the result does not
/// depend on their number.
const BATCH: usize = 4;

type Recipes<'a> = Box<dyn Fn(EsnSpec, &Trial) -> Result<EsnSpec> + Sync + 'a>;

/// A search for the best settings, begun by [`EsnSpec::tune`] and ended by the method named after the model.
///
/// The winner is refitted on all the data. An automatic penalty is no dimension of the search: each candidate
/// gets its best one from the same factorisation.
///
/// ```
/// use echoform::Esn;
/// use echoform::nalgebra::DMatrix;
///
/// let series = DMatrix::from_fn(1, 400, |_, step| (step as f64 / 3.0).sin().powi(3));
/// let tuned = Esn::spec(30).seed(1).tune().budget(12).horizon(20).forecaster(&series)?;
/// assert!(tuned.loss < 1e-3 && tuned.evaluations == 12);
/// println!("{} gives {}", tuned.trial, tuned.model.forecast(&series, 3)?);
/// # Ok::<(), echoform::Error>(())
/// ```
#[must_use]
pub struct EsnTuning<'a> {
    spec: EsnSpec,
    space: Option<(Space, Recipes<'a>)>,
    watch: Box<dyn FnMut(Progress) -> ControlFlow<()> + 'a>,
    budget: usize,
    hold_out: HoldOut,
}

impl EsnSpec {
    /// Starts a search. Whatever its space does not name stays as it is in this recipe.
    pub fn tune<'a>(&self) -> EsnTuning<'a> {
        let watch = Box::new(|_| ControlFlow::Continue(()));
        EsnTuning { spec: self.clone(), space: None, watch, budget: 64, hold_out: HoldOut::default() }
    }
}

impl<'a> EsnTuning<'a> {
    /// The most candidates to try. Default: 64.
    pub fn budget(self, budget: usize) -> Self {
        Self { budget, ..self }
    }

    /// How many steps ahead a closed loop is judged, at most a quarter of the series. Default: 100.
    pub fn horizon(mut self, horizon: usize) -> Self {
        self.hold_out.horizon = horizon;
        self
    }

    /// The share at the end of a series that is held out. Default: all but the first 1,000 steps, but from 0.4
    /// to 0.7.
    pub fn validation(mut self, share: f64) -> Self {
        self.hold_out.share = Some(share);
        self
    }

    /// The parts into which the held-out steps are cut. Each is predicted by a model trained on all before it.
    /// Default: 3. A classifier's folds are stratified instead.
    pub fn folds(mut self, folds: usize) -> Self {
        self.hold_out.folds = folds;
        self
    }

    /// The search sees only this many of the latest steps of a series. Default: 20,000.
    pub fn window(mut self, steps: usize) -> Self {
        self.hold_out.window = steps;
        self
    }

    /// Calls `watch` after each batch of candidates. It can end the search early.
    pub fn watch(self, watch: impl FnMut(Progress) -> ControlFlow<()> + 'a) -> Self {
        Self { watch: Box::new(watch), ..self }
    }

    /// Searches your own space, whose dimensions are named after settings. A reservoir's settings are those of the
    /// first random layer. In deeper ones a number keeps its ratio to that, and a choice follows if it was the same.
    ///
    /// | Kind | Names |
    /// |---|---|
    /// | Real | `spectral_radius`, `leak`, `input_scale`, `bias_scale`, `squared_fraction`, `noise`, `penalty` |
    /// | Integer | `nodes`, `taps`, `stride`, `degree`, `segments` |
    /// | `topology` | `random`, `ring`, `delay_line`, `cycle_with_jumps`, `small_world`, `orthogonal` |
    /// | `activation` | `tanh`, `identity`, `relu`, `sigmoid` |
    /// | `pooling` | `last`, `mean`, `both`, or `segments_K` for a number K |
    pub fn space(self, space: Space) -> Self {
        Self { space: Some((space, Box::new(space::apply))), ..self }
    }

    /// Searches any space: `recipe` turns this search's recipe and a trial into the candidate.
    pub fn custom_space(self, space: Space, recipe: impl Fn(EsnSpec, &Trial) -> EsnSpec + Sync + 'a) -> Self {
        Self { space: Some((space, Box::new(move |spec, trial| Ok(recipe(spec, trial))))), ..self }
    }

    /// The best [`Regressor`]. The loss is the held-out root mean squared error over the targets' scale, or
    /// with feedback that of a [forecaster](Self::forecaster).
    ///
    /// # Errors
    /// As [`EsnSpec::fit_regressor`], or if the series has fewer than 8 steps, a setting of the search is out of
    /// range, or every candidate fails.
    pub fn regressor<'d>(
        self,
        inputs: impl Into<Signal<'d>>,
        targets: impl Into<Signal<'d>>,
    ) -> Result<Tuned<Regressor>> {
        self.for_series(Some(inputs.into()), targets.into())
    }

    /// The best [`Forecaster`], judged in closed loop. The loss is the geometric mean, over the steps of the
    /// horizon, of the held-out error over the series' scale.
    ///
    /// # Errors
    /// As [`regressor`](Self::regressor).
    pub fn forecaster<'d>(mut self, series: impl Into<Signal<'d>>) -> Result<Tuned<Forecaster>> {
        self.spec.feedback = true;
        refit(self.for_series(None, series.into())?, |model| Ok(Forecaster(model)))
    }

    /// The best [`Classifier`], by stratified cross-validation. The loss is a smoothed error rate.
    ///
    /// The default search first tries the recipe as it is with each pooling, and keeps the best of those unless
    /// another candidate beats it by a standard error.
    ///
    /// # Errors
    /// As [`EsnSpec::fit_classifier`], or if there are fewer than two sequences, the budget is 0, or every
    /// candidate fails.
    pub fn classifier<'d>(
        self,
        sequences: impl IntoIterator<Item = impl Into<Signal<'d>>>,
        labels: &'d [usize],
    ) -> Result<Tuned<Classifier>> {
        self.for_classes(&Examples::new(sequences.into_iter().map(Into::into).collect(), labels)?)
    }

    fn for_series<'d>(self, inputs: Option<Signal<'d>>, targets: Signal<'d>) -> Result<Tuned<Regressor>> {
        refit(self.series_recipe(inputs, targets)?, |spec| spec.fit_series(&[(inputs, targets)]))
    }

    /// The recipe that [`forecaster`](Self::forecaster) would refit.
    pub(crate) fn forecaster_recipe<'d>(mut self, series: impl Into<Signal<'d>>) -> Result<EsnSpec> {
        self.spec.feedback = true;
        Ok(self.series_recipe(None, series.into())?.model)
    }

    fn series_recipe<'d>(self, inputs: Option<Signal<'d>>, targets: Signal<'d>) -> Result<Tuned<EsnSpec>> {
        let pair =
            checked_pair(inputs.map(|inputs| self.spec.admit(inputs)), self.spec.admit(targets), None, 0)?;
        let validation = self.hold_out.validation(pair.each_ref().map(Columns::view))?;
        self.run(Job::Series, |spec, cache| validation.judge(spec, cache))
    }

    fn for_classes(self, examples: &Examples) -> Result<Tuned<Classifier>> {
        require(
            examples.labels.len() >= 2,
            "the number of sequences",
            examples.labels.len() as f64,
            "at least 2",
        )?;
        let best = self.run(Job::Classes { examples: examples.labels.len() }, |spec, cache| {
            folds::judge(examples, spec, cache)
        })?;
        refit(best, |spec| Classifier::fit(examples, &spec))
    }

    /// `judge` returns the candidate's recipe, with anything that it chose, and its loss.
    fn run(
        self,
        job: Job,
        judge: impl Fn(EsnSpec, &WiringCache) -> Result<(EsnSpec, f64)> + Sync,
    ) -> Result<Tuned<EsnSpec>> {
        let Self { spec, space, watch, budget, .. } = self;
        spec.validate()?;
        let ((optimizer, starts), recipe): (_, Recipes) = match space {
            Some((space, recipe)) => ((Optimizer::new(space), 0), recipe),
            None => (space::default_search(&spec, job)?, Box::new(space::apply)),
        };
        let (cache, mut best_start) = (WiringCache::new(), None::<Tuned<EsnSpec>>);
        let evaluate = |trials: &[Trial]| {
            // A recipe that is out of range is a fault in the space, not a poor candidate.
            let valid = |trial| recipe(spec.clone(), trial).and_then(|spec| spec.validate().map(|()| spec));
            let specs = trials.iter().map(valid).collect::<Result<Vec<_>>>()?;
            let outcomes: Vec<_> = specs.into_par_iter().map(|spec| judge(spec, &cache)).collect();
            for (trial, outcome) in trials.iter().zip(&outcomes).filter(|(trial, _)| trial.id() < starts) {
                if let &Ok((ref spec, loss)) = outcome
                    && best_start.as_ref().is_none_or(|best| loss < best.loss)
                {
                    best_start =
                        Some(Tuned { model: spec.clone(), loss, trial: trial.clone(), evaluations: 0 });
                }
            }
            Ok(outcomes)
        };
        let best = search(optimizer.seed(spec.seed), budget, BATCH, evaluate, watch)?;
        // The best of many candidates is partly luck, so it must beat the plain ones by a standard error.
        Ok(match best_start {
            Some(start) if start.loss <= best.loss + job.standard_error(best.loss) => {
                Tuned { evaluations: best.evaluations, ..start }
            }
            _ => best,
        })
    }
}

fn refit<A, B>(tuned: Tuned<A>, fit: impl FnOnce(A) -> Result<B>) -> Result<Tuned<B>> {
    let Tuned { model, loss, trial, evaluations } = tuned;
    Ok(Tuned { model: fit(model)?, loss, trial, evaluations })
}
