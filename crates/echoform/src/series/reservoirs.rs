//! Choosing the treatments that get reservoirs, and tuning those.

use std::ops::ControlFlow;

use echoform_bayes::Space;
use echoform_readout::Ridge;
use nalgebra::DMatrix;
use rayon::prelude::*;

use super::backtest::{Plan, Record};
use super::member::Recipe;
use super::smoother::Warp;
use super::{SeriesSpec, Treatment};
use crate::esn::{EsnTuning, Scale};
use crate::{Esn, EsnSpec, Progress, Result};

/// With fewer steps before the backtest there is nothing for a reservoir to learn.
const FEWEST_STEPS: usize = 24;
/// A search sees at most this many of the latest steps, through at most this many nodes.
const SEARCHED_STEPS: usize = 6000;
const SEARCHED_NODES: usize = 200;
/// The reservoirs that stand for a recipe in validation and in the backtest.
pub(super) const DRAWS: u64 = 3;
/// Each treatment first tries a nearly linear reservoir and a strongly driven one.
const INPUT_SCALES: [f64; 2] = [0.4, 0.08];
/// So many of those go on to the backtest, unless their error is this many times the leader's.
const FINALISTS: usize = 3;
const HOPELESS: f64 = 2.0;

impl SeriesSpec {
    /// The best few of the fixed settings on each treatment, and what searches make of the leaders. A closed
    /// loop's error is too erratic for a short search to be trusted alone. Whatever fails is left out, since
    /// the treatments forecast without reservoirs too.
    pub(super) fn tune_reservoirs(
        &self,
        plan: &Plan,
        plain: &[Record],
        watch: &mut dyn FnMut(Progress) -> ControlFlow<()>,
    ) -> Vec<Recipe> {
        let by_error = |one: &Record, other: &Record| {
            plan.validation_error(one).total_cmp(&plan.validation_error(other))
        };
        if plan.backtest_start() < FEWEST_STEPS {
            return Vec::new();
        }
        let mut recipes = plan.recipes(&[Treatment::Raw], &[Warp::None, Warp::Root, Warp::Log]);
        recipes.extend(plan.recipes(&[Treatment::Difference], &[Warp::None, Warp::Log]));
        let smoothing = plain.iter().filter(|record| record.recipe.treatment.smooths());
        if let Some(Record { recipe, .. }) = smoothing.min_by(|one, other| by_error(one, other)) {
            recipes.insert(1, recipe.clone());
            recipes.extend(plan.recipes(&[Treatment::SeasonalDifference], &[recipe.warp]));
        }
        let starts = INPUT_SCALES.iter().flat_map(|&scale| recipes.iter().map(move |recipe| (recipe, scale)));
        let starts: Vec<_> = starts.take(self.budget).collect();
        // A search of one trial only chooses the penalty.
        let start = |&(recipe, scale): &(&Recipe, f64)| {
            let found =
                self.search(plan, recipe, self.reservoir(plan, recipe).input_scale(scale).tune().budget(1));
            plan.validate(found.ok()?).ok()
        };
        let mut records: Vec<_> = starts.par_iter().filter_map(start).collect();
        records.sort_by(by_error);
        // A filter hides the dynamics from a reservoir, so the best unfiltered treatments are searched in any case.
        let best_of = |treatment| records.iter().find(|record| record.recipe.treatment == treatment);
        let leaders = match records.first().map(|best| best.recipe.treatment) {
            None | Some(Treatment::Raw) => vec![records.first()],
            Some(Treatment::Difference) => vec![records.first(), best_of(Treatment::Raw)],
            Some(_) => vec![records.first(), best_of(Treatment::Raw), best_of(Treatment::Difference)],
        };
        let leaders: Vec<_> = leaders.into_iter().flatten().map(|record| record.recipe.clone()).collect();
        let limit = records.first().map_or(0.0, |best| HOPELESS * plan.validation_error(best));
        records.retain(|record| plan.validation_error(record) <= limit);
        let mut finalists: Vec<_> = records.into_iter().take(FINALISTS).map(|record| record.recipe).collect();

        let (budget, mut done) = (self.budget, starts.len());
        for (rank, leader) in leaders.iter().enumerate() {
            let (share, mut flow) =
                ((budget - done).div_ceil(leaders.len() - rank), ControlFlow::Continue(()));
            let found = space().and_then(|space| {
                let tuning =
                    self.reservoir(plan, leader).tune().space(space).budget(share).watch(|progress| {
                        flow =
                            watch(Progress { evaluations: done + progress.evaluations, budget, ..progress });
                        flow
                    });
                plan.validate(self.search(plan, leader, tuning)?)
            });
            finalists.extend(
                found
                    .ok()
                    .filter(|record| plan.validation_error(record) <= limit)
                    .map(|record| record.recipe),
            );
            done = if flow.is_break() { budget } else { done + share };
        }
        finalists
    }

    /// Runs a search on the residuals before the backtest, and gives its winner the full number of nodes.
    fn search(&self, plan: &Plan, recipe: &Recipe, tuning: EsnTuning) -> Result<Recipe> {
        let (bare, known) =
            (Recipe { reservoirs: None, ..recipe.clone() }, plan.series.columns(0, plan.backtest_start()));
        let residuals: DMatrix<f64> = bare.fit(known, &plan.traits)?.residuals(known)?;
        let found = tuning
            .horizon(plan.lead)
            .window(SEARCHED_STEPS)
            .validation(0.3)
            .folds(2)
            .forecaster_recipe(residuals.as_view())?;
        let spec = found.map_layers(|layer| layer.nodes(self.nodes_for(plan)));
        Ok(Recipe { reservoirs: Some((spec, DRAWS)), ..bare })
    }

    fn nodes_for(&self, plan: &Plan) -> usize {
        self.nodes.unwrap_or((plan.series.ncols() / 8).clamp(20, 400))
    }

    fn reservoir(&self, plan: &Plan, recipe: &Recipe) -> EsnSpec {
        let spec = Esn::spec(self.nodes_for(plan).min(SEARCHED_NODES)).seed(self.seed);
        let spec = spec.symmetry(self.symmetry.clone());
        // A large penalty then leaves the treatment's own forecast.
        let uncentred = spec.clone().scale(Scale::Uncentred).readout(Ridge::default().intercept(false));
        if recipe.treatment.smooths() { uncentred } else { spec }
    }
}

/// Narrower than the general space, which a short search cannot cover.
fn space() -> Result<Space> {
    let mut space = Space::new();
    space.linear("spectral_radius", 0.2..=1.2)?;
    space.log("leak", 0.15..=1.0)?;
    space.log("input_scale", 0.02..=1.5)?;
    Ok(space)
}
