//! From the optimizer's trials to judged recipes.

use std::ops::ControlFlow;
use std::path::PathBuf;

use echoform_bayes::{Optimizer, Space, Trial};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::search::{Progress, Tuned, search_from};
use super::space::{self, Job};
use crate::error::{Error, Result, check_size};
use crate::esn::spec::EsnSpec;
use crate::esn::unset::Setting;
use crate::validation::series::{Bar, Judgement};

/// Candidates that are proposed together and share rayon's threads. It is fixed, so that the result does not
/// depend on their number.
const BATCH: usize = 4;

type Recipes<'a> = Box<dyn Fn(EsnSpec, &Trial) -> Result<EsnSpec> + Sync + 'a>;
type Evaluate<'a> = Box<dyn FnMut(&[Candidate]) -> Result<Vec<Result<Judgement>>> + 'a>;

/// A recipe to be judged, with what it must beat to be worth judging in full.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Candidate {
    /// The recipe.
    pub spec: EsnSpec,
    pub(super) bar: Option<Bar>,
}

/// The settings of a search that do not concern its data.
pub(super) struct Search<'a> {
    pub space: Option<(Space, Recipes<'a>)>,
    pub watch: Box<dyn FnMut(Progress) -> ControlFlow<()> + 'a>,
    pub evaluate: Option<Evaluate<'a>>,
    pub budget: usize,
    pub checkpoint: Option<PathBuf>,
}

impl Default for Search<'_> {
    fn default() -> Self {
        Self {
            space: None,
            watch: Box::new(|_| ControlFlow::Continue(())),
            evaluate: None,
            budget: 64,
            checkpoint: None,
        }
    }
}

impl Search<'_> {
    /// Searches around `spec`. Any `bar` rises with the best candidate.
    pub fn run(
        self,
        spec: &EsnSpec,
        job: Job,
        open: &[Setting],
        mut bar: Option<Bar>,
        judge: impl Fn(&Candidate) -> Result<Judgement> + Sync,
    ) -> Result<Tuned<Judgement>> {
        let Self { space, mut watch, mut evaluate, budget, checkpoint } = self;
        spec.validate()?;
        let ((optimizer, starts), recipe): (_, Recipes) = match space {
            Some((space, recipe)) => ((Optimizer::new(space), 0), recipe),
            None => (space::default_search(spec, job, open)?, Box::new(space::apply)),
        };
        // What was chosen before the search is the best so far, until a trial beats it.
        let chosen = bar.map(|bar| bar.merit);
        let watch = |progress: Progress| {
            watch(Progress {
                best_loss: progress.best_loss.into_iter().chain(chosen).reduce(f64::min),
                ..progress
            })
        };
        let mut best_start = None::<Tuned<Judgement>>;
        let mut judge_all = |trials: &[Trial]| {
            // A recipe that is out of range is a fault in the space, not a poor candidate.
            let valid = |trial| {
                recipe(spec.clone(), trial).and_then(|spec| spec.validate().map(|()| spec.resolved()))
            };
            let candidates = trials
                .iter()
                .map(|trial| Ok(Candidate { spec: valid(trial)?, bar }))
                .collect::<Result<Vec<_>>>()?;
            let outcomes = match &mut evaluate {
                Some(evaluate) => evaluate(&candidates)?,
                None => candidates.par_iter().map(&judge).collect(),
            };
            check_size("the number of judgements", trials.len(), outcomes.len())?;
            for (trial, judged) in
                trials.iter().zip(&outcomes).filter_map(|pair| Some((pair.0, pair.1.as_ref().ok()?)))
            {
                bar = bar.map(|bar| if judged.merit < bar.merit { judged.bar(bar.linear) } else { bar });
                if trial.id() < starts && best_start.as_ref().is_none_or(|best| judged.merit < best.loss) {
                    best_start = Some(tuned(judged.clone(), trial));
                }
            }
            Ok(Vec::from_iter(
                outcomes.into_iter().map(|outcome| outcome.map(|judged| (judged.clone(), judged.merit))),
            ))
        };

        let (mut optimizer, mut best) = (optimizer.seed(spec.seed), None);
        if let Some(path) = checkpoint.as_ref().filter(|path| path.exists()) {
            let foreign = || Error::File {
                path: path.clone(),
                reason: "it is a search of another recipe, space or data".into(),
            };
            let saved = Optimizer::load(path)?;
            if saved.space() != optimizer.space() {
                return Err(foreign());
            }
            // The file holds only losses, so the leader is judged again; which also shows that the data is the same.
            if let Some((leader, loss)) = saved.best() {
                let plain = saved
                    .trials()
                    .map(|pair| pair.0)
                    .filter(|trial| trial.id() < starts && job != Job::Series);
                let again = Vec::from_iter(plain.chain([leader]).cloned());
                let (judged, merit) = judge_all(&again)?.pop().expect("the leader is among them")?;
                if (merit - loss).abs() > 1e-6 * loss {
                    return Err(foreign());
                }
                best = Some(tuned(judged, leader));
            }
            optimizer = saved;
        }
        let best = search_from(optimizer, best, checkpoint.as_deref(), [budget, BATCH], judge_all, watch)?;
        // The best of many candidates is partly luck, so it must beat the plain ones by a standard error.
        Ok(match best_start {
            Some(start) if start.loss <= best.loss + job.standard_error(best.loss) => {
                Tuned { evaluations: best.evaluations, ..start }
            }
            _ => best,
        })
    }
}

fn tuned(judged: Judgement, trial: &Trial) -> Tuned<Judgement> {
    Tuned { loss: judged.merit, model: judged, trial: trial.clone(), evaluations: 0 }
}
