//! Frames of series. They come as CSV and go the command's way, so both find the same series, inputs and dates.

use echoform::file::{NamedModel, Names};
use echoform::nalgebra::DMatrix;
use echoform::screen::Outlier;
use echoform::series::{Accuracy, Backtest, SeriesSpec, WINDOW};
use echoform_cli::panel::{self, Cell, Sheet};
use echoform_data::table::{Decimal, Fill, Options, Panel, PanelForm, Series};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use serde_json::{Value, json};

use crate::array::Steps;
use crate::error::{Failure, Result};
use crate::jobs;
use crate::json::{Json, read};
use crate::model::Model;
use crate::series::listed;
use crate::tuning::watcher;

/// A table, and the keywords that say how to read it.
#[derive(FromPyObject)]
pub struct Source {
    text: PyBackedBytes,
    id: Option<String>,
    columns: Option<Vec<String>>,
    inputs: Option<Vec<String>>,
    time: Option<String>,
    date_format: Option<String>,
    fill: Option<String>,
}

impl Source {
    /// The keywords go before what the `form` says.
    fn read(self, mut form: PanelForm) -> Result<Panel> {
        let mut options = Options::default().header(1).delimiter(b',').decimal(Decimal::Point);
        (options.time, options.date_format) = (self.time, self.date_format);
        options.fill = match self.fill.as_deref() {
            None => None,
            Some("zero") => Some(Fill::Zero),
            Some("skip") => Some(Fill::Skip),
            Some(other) => {
                return Err(Failure::Value(format!("fill is {other:?}, but must be \"zero\" or \"skip\"")));
            }
        };
        (form.id, form.inputs) = (self.id.or(form.id), self.inputs.or(form.inputs));
        form.columns = self.columns.unwrap_or(form.columns);
        form.read(&self.text[..], &options).map_err(|error| Failure::Value(worded(&error)))
    }
}

fn worded(error: &echoform_data::Error) -> String {
    error.worded(&|option, value| match (option, value) {
        ("inputs", "none") => "pass inputs=[]".into(),
        ("time", "none") => "pass time=\"none\"".into(),
        ("id" | "columns" | "horizon" | "time" | "date_format" | "fill", _) => {
            format!("pass {option}={}", if value.is_empty() { "..." } else { value })
        }
        _ => format!("use the command's --{option}"),
    })
}

#[derive(IntoPyObject)]
enum Column {
    Times(Vec<String>),
    Whole(Vec<usize>),
    Numbers(Steps),
}

/// A table of results, and what else there is to say.
#[derive(IntoPyObject)]
pub struct Answer {
    header: Vec<String>,
    columns: Vec<Column>,
    /// For each row, the last line of its series.
    lines: Vec<usize>,
    facts: Json,
}

/// The series that have a result, and the facts of the table with the failures of the others.
fn sorted<T>(panel: &Panel, results: Vec<echoform::Result<T>>) -> Result<(Vec<(&Series, T)>, Value)> {
    let (mut found, mut failed) = (Vec::new(), Vec::new());
    for (series, result) in panel.series.iter().zip(results) {
        match result {
            Ok(result) => found.push((series, result)),
            Err(error) => failed.push((&series.id, error)),
        }
    }
    if found.is_empty() {
        return Err(failed.swap_remove(0).1.into());
    }
    let unread = panel.failures.iter().map(|(id, error)| (id, worded(error)));
    let failures = Vec::from_iter(unread.chain(failed.iter().map(|(id, error)| (*id, error.to_string()))));
    let Panel { ids, time, targets, notes, .. } = panel;
    Ok((found, json!({ "ids": ids, "time": time, "targets": targets, "notes": notes, "failures": failures })))
}

fn answer(Sheet { header, rows }: Sheet, facts: Value) -> Answer {
    let (mut lines, mut parts) = (Vec::new(), vec![(Vec::new(), Vec::new(), Vec::new()); header.len()]);
    for (series, cells) in rows {
        lines.push(series.lines.iter().rfind(|&&line| line > 0).copied().unwrap_or_default());
        for ((times, whole, numbers), cell) in parts.iter_mut().zip(cells) {
            match cell {
                Cell::Text(label) => times.push(label.into()),
                Cell::Whole(count) => whole.push(count),
                Cell::Number(number) => numbers.push(number),
            }
        }
    }
    let column = |(times, whole, numbers): (Vec<_>, Vec<_>, Vec<_>)| match (times.len(), whole.len()) {
        (1.., _) => Column::Times(times),
        (_, 1..) => Column::Whole(whole),
        _ => Column::Numbers(Steps(DMatrix::from_vec(1, numbers.len(), numbers))),
    };
    Answer { header, columns: parts.into_iter().map(column).collect(), lines, facts: Json(facts) }
}

/// The model, its names, and the facts of the table.
#[pyfunction]
pub fn fit_table(
    py: Python,
    source: Source,
    keywords: Json,
    watch: Py<PyAny>,
    threads: usize,
) -> Result<(Model, Json, Json)> {
    let spec = keywords.over(SeriesSpec::default())?;
    jobs::run(py, threads, move |caller| {
        let table = source.read(PanelForm::default().horizon(spec.horizon).latest(WINDOW))?;
        let NamedModel { model, names } = panel::fit(&spec, &table, watcher(caller, watch))?;
        let facts = sorted(&table, panel::models(&model, &table))?.1;
        Ok((Model::of(model), Json::of(&names)?, Json(facts)))
    })
}

#[pyfunction]
pub fn forecast_table(
    py: Python,
    source: Source,
    model: Model,
    names: Json,
    horizon: usize,
    levels: Vec<f64>,
    threads: usize,
) -> Result<Answer> {
    let names: Names = read("names", &names.0)?;
    jobs::run(py, threads, move |_| {
        let table = source.read(panel::form_of(&names, horizon))?;
        let table =
            panel::checked(table, &names, horizon).map_err(|error| Failure::Value(error.to_string()))?;
        let outlooks = panel::forecast(&model.0, &table, horizon, &levels, None);
        let cautions = panel::all_cautions(&model.0, &table, &outlooks).concat();
        let (found, mut facts) = sorted(&table, outlooks)?;
        facts["cautions"] = json!(cautions);
        // A frame's first row is on line 2.
        let in_frame = |series: &Series, mut outlier: Outlier| {
            outlier.step = series.lines[outlier.step].saturating_sub(2);
            outlier
        };
        let outliers = found
            .iter()
            .flat_map(|(series, outlook)| outlook.outliers.iter().map(|&bad| in_frame(series, bad)));
        facts["outliers"] = listed(&Vec::from_iter(outliers)).0;
        let past = &found[0].0.values;
        facts["recent"] = json!(past.as_slice()[past.len().saturating_sub(past.nrows() * horizon.max(50))..]);
        Ok(answer(Sheet::of_forecasts(&table, &found, &levels), facts))
    })
}

/// The `plan` is the number of origins, the stride and the levels.
#[pyfunction]
pub fn backtest_table(
    py: Python,
    source: Source,
    keywords: Json,
    plan: (Option<usize>, Option<usize>, Vec<f64>),
    watch: Py<PyAny>,
    threads: usize,
) -> Result<Answer> {
    let mut backtest = Backtest::new(keywords.over(SeriesSpec::default())?);
    (backtest.origins, backtest.stride, backtest.levels) = plan;
    jobs::run(py, threads, move |caller| {
        let (horizon, latest) = (backtest.spec.horizon, WINDOW.saturating_add(backtest.span()));
        let table = source.read(PanelForm::default().horizon(horizon).latest(latest))?;
        let (found, mut facts) = sorted(&table, panel::backtest(&backtest, &table, watcher(caller, watch))?)?;
        let of_target = |row| {
            let accuracy = |ahead| Accuracy::of(found.iter().map(|pair| &pair.1), row, ahead);
            json!([accuracy(None), Vec::from_iter((1..=horizon).map(Some).map(accuracy))])
        };
        facts["accuracy"] = (0..table.targets.len()).map(of_target).collect();
        Ok(answer(Sheet::of_backtests(&table, &found, &backtest.levels), facts))
    })
}

#[pyfunction]
pub fn anomalies_of_table(py: Python, source: Source, threshold: f64, threads: usize) -> Result<Answer> {
    jobs::run(py, threads, move |_| {
        let table = source.read(PanelForm::default())?;
        let (found, facts) = sorted(&table, panel::anomalies(&table))?;
        Ok(answer(Sheet::of_anomalies(&table, &found, threshold), facts))
    })
}
