//! Bayesian search over echo state models.

use std::ops::ControlFlow;
use std::path::PathBuf;

use echoform_bayes::{Space, Trial};
use echoform_linalg::Signal;
use echoform_reservoir::WiringCache;

use super::evaluation::{Candidate, Search};
use super::search::{Progress, Tuned};
use super::space::{self, Job};
use crate::error::{Error, Result, require};
use crate::esn::classifier::Classifier;
use crate::esn::driven::{Conditions, DrivenForecaster, DrivenTraining};
use crate::esn::examples::Examples;
use crate::esn::forecaster::Forecaster;
use crate::esn::regressor::Regressor;
use crate::esn::spec::EsnSpec;
use crate::esn::training_data::{FirstPass, Pair, views_of};
use crate::esn::unset::Setting;
use crate::selection::search::{LEAD, Selection, select};
use crate::validation::folds;
use crate::validation::series::{HoldOut, Judgement, Validation};

/// Inputs, which a forecaster lacks, and targets.
type Pairs<'a> = [(Option<Signal<'a>>, Signal<'a>)];

/// A search for the best settings, begun by [`EsnSpec::tune`] and ended by the method named after the model.
///
/// If the recipe [chooses](EsnSpec#structfield.choose), a search of the default space on a series first chooses as a
/// plain fit does, outside the budget, and goes on from there. The winner is refitted on all the data. An automatic penalty is no dimension of the search: each candidate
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
    search: Search<'a>,
    hold_out: HoldOut,
}

impl EsnSpec {
    /// Starts a search. Whatever its space does not name stays as it is in this recipe.
    pub fn tune<'a>(&self) -> EsnTuning<'a> {
        let hold_out = HoldOut { horizon: None, share: None, folds: 3, window: 20_000 };
        EsnTuning { spec: self.clone(), search: Search::default(), hold_out }
    }
}

impl<'a> EsnTuning<'a> {
    /// The most candidates to try. Default: 64.
    pub fn budget(mut self, budget: usize) -> Self {
        self.search.budget = budget;
        self
    }

    /// How many steps ahead a closed loop is judged, at most a quarter of the series. Default: 8 of its time
    /// scales, which is a good period, and at most 200 steps.
    pub fn horizon(mut self, horizon: usize) -> Self {
        self.hold_out.horizon = Some(horizon);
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

    /// Calls `watch` after each batch of candidates. It can end the search early. While a series model is first
    /// chosen as by a plain fit, the evaluations stay at 0.
    pub fn watch(mut self, watch: impl FnMut(Progress) -> ControlFlow<()> + 'a) -> Self {
        self.search.watch = Box::new(watch);
        self
    }

    /// Saves the search to this file after each batch, and goes on from it if it exists. The budget counts the
    /// earlier candidates too. A file from another recipe, space or data is refused.
    pub fn checkpoint(mut self, path: impl Into<PathBuf>) -> Self {
        self.search.checkpoint = Some(path.into());
        self
    }

    /// Has `evaluate` judge each batch of candidates, for instance on other machines, by the `judge` methods of a
    /// search with the same recipe, settings and data. A failed candidate is an inner error; an outer one ends the search.
    pub fn evaluate_with(
        mut self,
        evaluate: impl FnMut(&[Candidate]) -> Result<Vec<Result<Judgement>>> + 'a,
    ) -> Self {
        self.search.evaluate = Some(Box::new(evaluate));
        self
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
    pub fn space(mut self, space: Space) -> Self {
        self.search.space = Some((space, Box::new(space::apply)));
        self
    }

    /// Searches any space: `recipe` turns this search's recipe and a trial into the candidate.
    pub fn custom_space(
        mut self,
        space: Space,
        recipe: impl Fn(EsnSpec, &Trial) -> EsnSpec + Sync + 'a,
    ) -> Self {
        self.search.space = Some((space, Box::new(move |spec, trial| Ok(recipe(spec, trial)))));
        self
    }

    /// The best [`Regressor`]. The loss is the held-out root mean squared error over the targets' standard
    /// deviation, on its own outputs if it has feedback.
    ///
    /// # Errors
    /// As [`EsnSpec::fit_regressor`], or if the series has fewer than 8 steps, a setting of the search is out of
    /// range, or every candidate fails.
    pub fn regressor<'d>(
        self,
        inputs: impl Into<Signal<'d>>,
        targets: impl Into<Signal<'d>>,
    ) -> Result<Tuned<Regressor>> {
        self.for_series(&[(Some(inputs.into()), targets.into())])
    }

    /// As [`regressor`](Self::regressor), on separate pairs of inputs and targets. The last ones are held out.
    ///
    /// # Errors
    /// As [`regressor`](Self::regressor).
    pub fn regressor_many<'d, S: Into<Signal<'d>>>(
        self,
        pairs: impl IntoIterator<Item = (S, S)>,
    ) -> Result<Tuned<Regressor>> {
        self.for_series(&Vec::from_iter(
            pairs.into_iter().map(|(inputs, targets)| (Some(inputs.into()), targets.into())),
        ))
    }

    /// The best [`Forecaster`], judged in closed loop. The loss is the geometric mean, over the steps of the
    /// horizon, of the held-out error over the series' scale.
    ///
    /// # Errors
    /// As [`regressor`](Self::regressor), or [`NotLearnt`](crate::Error::NotLearnt).
    pub fn forecaster<'d>(self, series: impl Into<Signal<'d>>) -> Result<Tuned<Forecaster>> {
        self.forecaster_many([series])
    }

    /// As [`forecaster`](Self::forecaster), on separate series. The last ones are held out.
    ///
    /// # Errors
    /// As [`forecaster`](Self::forecaster).
    pub fn forecaster_many<'d>(
        mut self,
        series: impl IntoIterator<Item = impl Into<Signal<'d>>>,
    ) -> Result<Tuned<Forecaster>> {
        self.spec.feedback = true;
        let pairs = Vec::from_iter(series.into_iter().map(|series| (None, series.into())));
        self.for_series(&pairs)?.try_map(|model| Ok(Forecaster(model)))
    }

    /// The best [`DrivenForecaster`], judged as a [`forecaster`](Self::forecaster) is.
    ///
    /// # Errors
    /// As [`EsnSpec::fit_driven`] and [`forecaster`](Self::forecaster), or with [`evaluate_with`](Self::evaluate_with).
    pub fn driven<'d>(
        mut self,
        series: impl IntoIterator<Item = (impl Into<Signal<'d>>, Conditions<'d>)>,
    ) -> Result<Tuned<DrivenForecaster>> {
        if self.search.evaluate.is_some() {
            return Err(Error::Unsupported(
                "candidates with known inputs or parameters cannot be judged elsewhere",
            ));
        }
        let training = DrivenTraining::new(&self.spec, series)?;
        self.spec = training.spec.clone();
        self.for_series(&training.pairs())?.try_map(|model| Ok(training.finish(model)))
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

    /// Judges one candidate of a search on these series, each with its inputs unless it is a forecaster's.
    ///
    /// # Errors
    /// If the data is refused, or the candidate fails.
    pub fn judge_on_series(
        &self,
        pairs: &[(Option<Signal>, Signal)],
        candidate: &Candidate,
    ) -> Result<Judgement> {
        let validation = self.validation_on(self.checked(pairs)?)?;
        validation.judge(candidate.spec.clone(), candidate.bar, &WiringCache::new())
    }

    /// Judges one candidate of a search for a [classifier](Self::classifier).
    ///
    /// # Errors
    /// If the data is refused, or the candidate fails.
    pub fn judge_on_classes<'d>(
        &self,
        sequences: impl IntoIterator<Item = impl Into<Signal<'d>>>,
        labels: &'d [usize],
        candidate: &Candidate,
    ) -> Result<Judgement> {
        let examples = Examples::new(sequences.into_iter().map(Into::into).collect(), labels)?;
        judge_classifier(&examples, candidate, &WiringCache::new())
    }

    fn checked<'d>(&self, pairs: &Pairs<'d>) -> Result<Vec<Pair<'d>>> {
        let (mut first, spec) = (FirstPass::default(), &self.spec);
        let check = |&(inputs, targets): &(Option<_>, _)| {
            first.push(inputs.map(|inputs| spec.admit(inputs)), spec.admit(targets), 0)
        };
        pairs.iter().map(check).collect()
    }

    fn validation_on(&self, checked: Vec<Pair>) -> Result<Validation> {
        let mut validation = self.hold_out.validation(&views_of(&checked), self.spec.known.as_ref())?;
        validation.untaught = self.spec.leaves_open(Setting::Feedback);
        Ok(validation)
    }

    fn for_series(mut self, pairs: &Pairs) -> Result<Tuned<Regressor>> {
        self.spec.validate()?;
        let chooses = self.spec.choose && self.search.space.is_none();
        let checked = self.checked(pairs)?;
        // A lattice's fit is a search of its own.
        if chooses && let Some(model) = self.spec.fit_ring(&views_of(&checked))? {
            let (loss, evaluations) =
                model.report().map_or((0.0, 0), |report| (report.loss, report.candidates));
            return Ok(Tuned { model, loss, trial: Trial::default(), evaluations });
        }
        let (validation, cache) = (self.validation_on(checked)?, WiringCache::new());
        let effort = if chooses { (self.search.budget / 16).clamp(1, 4) } else { 0 };
        let Search { watch, budget, .. } = &mut self.search;
        let mut watch_choice = |best_loss| watch(Progress { evaluations: 0, budget: *budget, best_loss });
        let plain = select(&self.spec, &validation, &cache, effort, &mut watch_choice)?;
        let start = plain.best_reservoir.clone().filter(|_| chooses).unwrap_or(self.spec.resolved());
        let open = [Setting::Noise, Setting::SpectralRadius]
            .into_iter()
            .filter(|&one| chooses && self.spec.leaves_open(one));
        let bar = chooses.then(|| plain.best.bar(plain.linear_loss));
        let judge = |candidate: &Candidate| validation.judge(candidate.spec.clone(), candidate.bar, &cache);
        let mut tuned = if plain.stopped {
            Tuned {
                model: plain.best.clone(),
                loss: plain.best.merit,
                trial: Trial::default(),
                evaluations: 0,
            }
        } else {
            self.search.run(&start, Job::Series, &Vec::from_iter(open), bar, judge)?
        };

        // The best of many candidates is partly luck.
        if chooses && tuned.model.merit >= LEAD * plain.best.merit {
            tuned.model = plain.best.clone();
        }
        tuned.loss = tuned.model.loss;
        let candidates = tuned.evaluations + if chooses { plain.candidates } else { 0 };
        tuned.try_map(|best| {
            let model = best.spec.fit_series(pairs)?;
            Selection { best, candidates, ..plain }.finish(&validation, chooses, model)
        })
    }

    /// The recipe that [`forecaster`](Self::forecaster) would refit, if it chose nothing first.
    pub(crate) fn forecaster_recipe<'d>(self, series: impl Into<Signal<'d>>) -> Result<EsnSpec> {
        let checked = self.checked(&[(None, series.into())])?;
        let (validation, cache) = (self.validation_on(checked)?, WiringCache::new());
        let judge = |candidate: &Candidate| validation.judge(candidate.spec.clone(), None, &cache);
        Ok(self.search.run(&self.spec.feedback(true).resolved(), Job::Series, &[], None, judge)?.model.spec)
    }

    fn for_classes(self, examples: &Examples) -> Result<Tuned<Classifier>> {
        let (count, cache) = (examples.labels.len(), WiringCache::new());
        require(count >= 2, "the number of sequences", count as f64, "at least 2")?;
        let judge = |candidate: &Candidate| judge_classifier(examples, candidate, &cache);
        let tuned =
            self.search.run(&self.spec.resolved(), Job::Classes { examples: count }, &[], None, judge)?;
        tuned.try_map(|best| Classifier::fit(examples, &best.spec))
    }
}

fn judge_classifier(examples: &Examples, candidate: &Candidate, cache: &WiringCache) -> Result<Judgement> {
    folds::judge(examples, candidate.spec.clone(), cache).map(|(spec, loss)| Judgement::new(spec, loss))
}
