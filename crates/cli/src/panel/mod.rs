//! The series of a table as the models take them, and the models' answers as tables. The Python package sends its
//! frames the same way, so both give the same results.

mod cautions;
mod sheet;

use std::collections::HashMap;
use std::ops::ControlFlow;

pub use cautions::cautions;
use echoform::file::{Model, NamedModel, Names};
use echoform::series::{
    self, Anomalies, Backtest, Hindcast, History, Outlook, SeriesModel, SeriesSpec, TimeAxis,
};
use echoform::{Error, Progress, Result, Signal};
use echoform_data::table::{Panel, PanelForm, Step};
use rayon::prelude::*;
pub use sheet::{Cell, Sheet, anomaly_cells, anomaly_header};

use crate::familiar::{TELLING_ROWS, check_step};

/// One history for each series.
pub fn histories(panel: &Panel) -> Vec<History<'_>> {
    let step = panel.step().and_then(|step| match step {
        Step::Seconds(seconds) => u32::try_from(seconds as u64).ok().map(series::Step::Seconds),
        Step::Months(months) => Some(series::Step::Months(months)),
        // No other calendar with closed days gives its series a start.
        Step::OpenSeconds(_) => Some(series::Step::Weekdays),
        _ => None,
    });
    let histories = panel.series.iter().map(|series| {
        let time = series.start.zip(step).map(|(start, step)| TimeAxis { start, step });
        let history = History::new(Signal::with_gaps(&series.values)).time(time);
        if panel.inputs.is_empty() { history } else { history.known(Signal::with_gaps(&series.known)) }
    });
    histories.collect()
}

/// A series model, or a collection if the table has identifiers, with the names that [`form_of`] reads.
///
/// # Errors
/// If no series can be fitted.
pub fn fit(
    spec: &SeriesSpec,
    panel: &Panel,
    watch: impl FnMut(Progress) -> ControlFlow<()>,
) -> Result<NamedModel> {
    let mut names = Names::new(panel.targets.iter().chain(&panel.inputs), &panel.targets);
    (names.ids, names.step) = (panel.ids.clone(), panel.step().map(|step| step.to_string()));
    let histories = histories(panel);
    if panel.ids.is_empty() {
        return Ok(NamedModel::new(spec.fit_watching(histories[0], watch)?, names));
    }
    let ids = panel.series.iter().map(|series| series.id.clone()).collect();
    Ok(NamedModel::new(spec.fit_collection_watching(&histories, watch)?.with_ids(ids)?, names))
}

/// How to read a table for a model with these names.
pub fn form_of(names: &Names, horizon: usize) -> PanelForm {
    let targets = if names.outputs.is_empty() { names.inputs.len() } else { names.outputs.len() };
    let (columns, inputs) = names.inputs.split_at(targets.min(names.inputs.len()));
    let form = PanelForm::default().columns(columns.into()).inputs(inputs.into());
    let form = form.horizon(horizon).latest(series::WINDOW);
    if names.ids.is_empty() { form } else { form.id(names.ids.join(",")) }
}

/// The panel without the series whose inputs end before the horizon does.
///
/// # Errors
/// If none is left, or the table has another time step than the model with these names.
pub fn checked(panel: Panel, names: &Names, horizon: usize) -> anyhow::Result<Panel> {
    let telling = panel.series.iter().any(|series| series.steps >= TELLING_ROWS);
    check_step(names, panel.step().filter(|_| telling))?;
    Ok(panel.known_for(horizon)?)
}

/// Each series' model. A lone one serves all, and a collection with no identifiers goes by their order.
pub fn models<'m>(model: &'m Model, panel: &Panel) -> Vec<Result<&'m SeriesModel>> {
    let collection = match model {
        Model::Series(model) => return panel.series.iter().map(|_| Ok(&**model)).collect(),
        Model::Collection(collection) => Some(collection),
        _ => None,
    };
    let (ids, models) = collection.map_or((&[][..], &[][..]), |all| (all.ids(), all.models()));
    let places: HashMap<_, _> = ids.iter().zip(0..).collect();
    let in_order = ids.is_empty() && models.len() == panel.series.len();
    let model = |(at, series): (usize, &echoform_data::table::Series)| match places
        .get(&series.id)
        .copied()
        .or(in_order.then_some(at))
        .map(|at| &models[at])
    {
        Some(model) => model.as_ref().map_err(|reason| Error::NoModel(reason.clone())),
        None => Err(Error::NoModel("it is not among the series that the model was fitted to".into())),
    };
    panel.series.iter().enumerate().map(model).collect()
}

/// Each series' forecast. `trust_all` takes the place of the model's own setting.
pub fn forecast(
    model: &Model,
    panel: &Panel,
    horizon: usize,
    levels: &[f64],
    trust_all: Option<bool>,
) -> Vec<Result<Outlook>> {
    let forecast = |(model, history): (Result<&SeriesModel>, History)| match trust_all {
        Some(trust_all) => model?.clone().trust_all(trust_all).forecast_levels(history, horizon, levels),
        None => model?.forecast_levels(history, horizon, levels),
    };
    models(model, panel).into_par_iter().zip(histories(panel)).map(forecast).collect()
}

/// The [`cautions`] of each series that has any, after its identifier.
pub fn all_cautions(model: &Model, panel: &Panel, outlooks: &[Result<Outlook>]) -> Vec<Vec<String>> {
    let each = models(model, panel).into_iter().zip(outlooks).zip(&panel.series).filter_map(
        |((model, outlook), series)| {
            let found =
                cautions(model.ok()?, outlook.as_ref().ok()?, &panel.targets, series.values.as_view());
            let id = if series.id.is_empty() { String::new() } else { series.id.join(" / ") + ": " };
            (!found.is_empty()).then(|| found.iter().map(|caution| format!("{id}{caution}")).collect())
        },
    );
    each.collect()
}

/// Each series' backtest.
///
/// # Errors
/// If no series can be fitted.
pub fn backtest(
    plan: &Backtest,
    panel: &Panel,
    watch: impl FnMut(Progress) -> ControlFlow<()>,
) -> Result<Vec<Result<Hindcast>>> {
    match &histories(panel)[..] {
        &[history] if panel.ids.is_empty() => Ok(vec![plan.run_watching(history, watch)]),
        histories => plan.run_collection(histories, watch),
    }
}

/// Each series' anomalies.
pub fn anomalies(panel: &Panel) -> Vec<Result<Anomalies>> {
    panel.series.par_iter().map(|series| Anomalies::of(Signal::with_gaps(&series.values))).collect()
}
