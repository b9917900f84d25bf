//! The fit of a collection: direct readouts are trained on all series together, and offered to each one's blend.

use std::ops::ControlFlow;
use std::sync::Arc;

use echoform_reservoir::random::sub_seed;
use rayon::prelude::*;

use super::backtest::Backtest;
use super::calendar::Calendar;
use super::collection::Collection;
use super::direct::{Course, Direct, Effort};
use super::effects::Adjusted;
use super::fit::{Company, FEWEST_DIRECT_STEPS, Watch, fit};
use super::history::History;
use super::model::SeriesModel;
use super::recipe::{FINAL, Recipe, STAGES, Source, layout};
use super::smoother::Warp;
use super::spec::SeriesSpec;
use super::subject::Subject;
use super::time::TimeAxis;
use crate::{Error, Progress, Result, interrupt};

const WARPS: [Warp; 2] = [Warp::Log, Warp::Root];
/// Shared readouts learn from evenly spaced series with at most about so many values, and need the fewest.
const MOST_VALUES: usize = 400_000;
const FEWEST_VALUES: usize = 400;
const MOST_SAMPLES: usize = 40_000;
const MOST_NODES: usize = 400;
/// Closed loops are tuned on so many of the long series. The others get them only if they take this weight there.
const PILOTS: usize = 3;
const PILOT_WEIGHT: f64 = 0.5;
/// The most series between two reports of progress, unless the threads need more.
const BATCH: usize = 128;

impl SeriesSpec {
    /// Fits a model to each of many series, which may differ in length and start. Readouts that are trained on all
    /// of them join each one's blend as far as its backtest bears them out. One that fails does not stop the others.
    ///
    /// # Errors
    /// If a setting is out of range, there are no series, or all fail.
    pub fn fit_collection(&self, histories: &[History]) -> Result<Collection> {
        self.fit_collection_watching(histories, |_| ControlFlow::Continue(()))
    }

    /// As [`fit_collection`](Self::fit_collection), and calls `watch` as the work goes on.
    ///
    /// # Errors
    /// As [`fit_collection`](Self::fit_collection), or [`Error::Interrupted`] if `watch` breaks.
    pub fn fit_collection_watching(
        &self,
        histories: &[History],
        mut watch: impl FnMut(Progress) -> ControlFlow<()>,
    ) -> Result<Collection> {
        fit_collection(self, histories, &mut watch)
    }
}

fn fit_collection(spec: &SeriesSpec, histories: &[History], watch: Watch) -> Result<Collection> {
    spec.validate()?;
    let subjects: Vec<_> = histories
        .par_iter()
        .map(|&history| interrupt::check().and_then(|()| Subject::new(spec, history)))
        .collect();
    let sound: Vec<_> = subjects.iter().flatten().collect();
    let teachers = teachers(spec, &sound);
    let has_step = |axis: &TimeAxis| {
        sound.iter().all(|subject| subject.window.time.is_some_and(|own| own.step == axis.step))
    };
    let time = sound.first().and_then(|subject| subject.window.time).filter(has_step);

    let shared_work =
        teachers.iter().map(|teacher| teacher.series.len()).sum::<usize>().min(MOST_SAMPLES) * 2;
    let (budget, mut done) = (
        sound.iter().map(|subject| work(subject)).sum::<usize>() + WARPS.len() * (STAGES + 1) * shared_work,
        0,
    );
    let mut advance = |work: usize| {
        done += work;
        let flow = watch(Progress { evaluations: done, budget, best_loss: None });
        if flow.is_break() { Err(Error::Interrupted) } else { interrupt::check() }
    };
    advance(0)?;
    let mut shared = Vec::new();
    for warp in WARPS.into_iter().filter(|_| !teachers.is_empty()) {
        let mut stage = |stage| {
            train(spec, &teachers, time, warp, stage)
                .and_then(|direct| advance(shared_work * (1 + usize::from(stage == FINAL))).map(|()| direct))
        };
        shared.push(Recipe::direct(warp, Some(Source::Shared([stage(0)?, stage(1)?, stage(FINAL)?]))));
    }
    let quietly = |subject: &Subject, closed_loops| {
        fit(spec, subject, &Company { shared: &shared, closed_loops }, &mut |_| ControlFlow::Continue(()))
    };
    let closed_loops = spec.symmetry.is_some()
        || sound.len() <= PILOTS
        || closed_loops_win(&sound, |subject| quietly(subject, true));

    let (mut models, mut subjects) = (Vec::new(), subjects.into_iter().peekable());
    let size = (histories.len() / 20).min(BATCH).max(4 * rayon::current_num_threads());
    while subjects.peek().is_some() {
        let batch: Vec<_> = subjects.by_ref().take(size).collect();
        let work = batch.iter().flatten().map(work).sum();
        models.par_extend(
            batch.into_par_iter().with_max_len(1).map(|subject| quietly(&subject?, closed_loops)),
        );
        advance(work)?;
    }
    if models.iter().all(Result::is_err) {
        return Err(models.into_iter().find_map(Result::err).unwrap_or(Error::Empty("the collection")));
    }
    let models = models.into_iter().map(|model| model.map_err(|error| error.to_string())).collect();
    Ok(Collection { horizon: spec.horizon, models, ids: Vec::new() })
}

/// Roughly in proportion to the time that its fit takes.
fn work(subject: &Subject) -> usize {
    let values = &subject.window.values;
    values.len() * if values.ncols() < FEWEST_DIRECT_STEPS { 2 } else { 8 }
}

/// The series that shared readouts learn from, if there are enough. One that fails here or in [`train`] fails again
/// in its own fit, and is reported there.
fn teachers<'a>(spec: &SeriesSpec, subjects: &[&'a Subject]) -> Vec<Backtest<'a>> {
    let values: usize = subjects.iter().map(|subject| subject.window.values.len()).sum();
    if subjects.len() < 2 || values < FEWEST_VALUES || spec.symmetry.is_some() {
        return Vec::new();
    }
    let spaced = subjects.par_iter().step_by(values.div_ceil(MOST_VALUES).min(subjects.len() / 2));
    spaced.filter_map(|subject| Backtest::new(subject, false, spec.horizon).ok()).collect()
}

/// Direct readouts that have seen each series only as far as its own members have at this stage.
fn train(
    spec: &SeriesSpec,
    teachers: &[Backtest],
    time: Option<TimeAxis>,
    warp: Warp,
    stage: usize,
) -> Result<Arc<Direct>> {
    let seasons = common_seasons(teachers);
    let courses = |teacher @ Backtest { subject, .. }: &Backtest| -> Result<Vec<Course>> {
        let (adjusted, steps) = match stage {
            FINAL => (&Adjusted::new(&subject.window, &subject.effects)?, teacher.series.ncols()),
            _ => (&teacher.adjusted, teacher.stages()[stage][0]),
        };
        let series = adjusted.values.columns(0, steps);
        let member = Recipe::direct(warp, None).fit(subject, series, stage)?;
        let mut courses: Vec<_> =
            (0..series.nrows()).map(|row| member.course(series, row, steps, subject.window.time)).collect();
        courses.iter_mut().for_each(|course| _ = course.normalise(&seasons));
        Ok(courses)
    };
    let courses: Vec<_> =
        teachers.par_iter().flat_map_iter(|teacher| courses(teacher).unwrap_or_default()).collect();
    let steps = courses.iter().map(|course| course.values.len()).max().unwrap_or(0);
    let seed = sub_seed(spec.seed, "shared", warp as u64);
    let effort = Effort {
        samples: MOST_SAMPLES,
        nodes: MOST_NODES,
        reweighted: stage == FINAL,
        horizon: spec.horizon,
        seed,
    };
    Ok(Direct::fit(
        layout(&seasons, spec.horizon, steps, Calendar::new(time, steps), true),
        &courses,
        effort,
    )?
    .into())
}

/// The commonest seasons, if a quarter of the channels have them.
fn common_seasons(teachers: &[Backtest]) -> Vec<f64> {
    let mut lists: Vec<_> = teachers
        .iter()
        .flat_map(|teacher| &teacher.subject.structures)
        .map(|structure| &structure.seasons.all)
        .collect();
    lists.sort_by_key(|periods| periods.iter().map(|period| period.to_bits()).collect::<Vec<_>>());
    let groups = lists
        .chunk_by(|one, other| one == other)
        .filter(|group| !group[0].is_empty() && 4 * group.len() >= lists.len());
    groups.max_by_key(|group| group.len()).map_or(Vec::new(), |group| group[0].clone())
}

/// Whether closed loops, which cost far more than all else, carry the blends of a few of the long series.
fn closed_loops_win(subjects: &[&Subject], fit: impl Fn(&Subject) -> Result<SeriesModel> + Sync) -> bool {
    let long: Vec<_> =
        subjects.iter().filter(|subject| subject.window.values.ncols() >= FEWEST_DIRECT_STEPS / 2).collect();
    let weight = |model: SeriesModel| {
        let parts = (0..model.channels()).flat_map(|row| model.parts(row));
        parts.filter(|part| !part.reservoirs.is_empty()).map(|part| part.weight).sum::<f64>()
            / model.channels() as f64
    };
    let pilots = long.par_iter().step_by(long.len().div_ceil(PILOTS).max(1));
    let weights: Vec<_> = pilots.filter_map(|subject| fit(subject).ok().map(weight)).collect();
    crate::stats::mean(weights) > PILOT_WEIGHT
}
