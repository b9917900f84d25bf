//! `echoform backtest`.

use anyhow::Result;
use echoform::series::{self, Accuracy, Hindcast, MAX_VALUES, WINDOW};
use serde_json::{Value, json};

use crate::answers::Answers;
use crate::chart;
use crate::destination::check_outputs;
use crate::forecast::Show;
use crate::input::Format;
use crate::output::{aligned, note, print_json, short};
use crate::panel::{self, Sheet};
use crate::printer::{print_sheet, row_json};
use crate::search::{Search, count};
use crate::symmetry::Rules;
use crate::task::{Task, adapt};

/// The most steps ahead that standard error lists.
const LISTED: usize = 60;

/// Forecast from points in the past, and compare with what came and with the naive forecasts
///
/// The model is fitted once, on the rows before the first origin, and the last forecast ends with the series. Prints CSV
/// with each forecast beside its outcome. Standard error has the error and the coverage by step ahead.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  echoform backtest sales.csv --horizon 12
  echoform backtest load.csv --horizon 48 --origins 30 --stride 24 --inputs temperature --level 0.8,0.95")]
pub struct Backtest {
    #[command(flatten)]
    task: Task,
    /// How many forecasts to make [default: as many as start in the last third of the series, up to 20]
    #[arg(long, value_name = "N", value_parser = count(MAX_VALUES as u64))]
    origins: Option<usize>,
    /// The steps from one origin to the next [default: the horizon]
    #[arg(long, value_name = "STEPS", value_parser = count(MAX_VALUES as u64))]
    stride: Option<usize>,
    #[command(flatten)]
    show: Show,
    #[command(flatten)]
    search: Search,
    #[command(flatten)]
    rules: Rules,
    #[command(flatten)]
    format: Format,
}

impl Backtest {
    pub fn run(self) -> Result<()> {
        let (file, horizon, levels) = (&self.task.source.file, self.task.horizon, &self.show.level);
        check_outputs(None, self.show.plot.as_ref(), &[file])?;
        let mut plan = series::Backtest::new(self.task.spec(&self.search, self.show.trust.trust_all));
        (plan.origins, plan.stride, plan.levels) = (self.origins, self.stride, levels.clone());
        let panel = self.format.panel(file, &self.task.form(WINDOW.saturating_add(plan.span())))?;
        adapt(&mut plan.spec, &panel, &self.rules)?;
        let answers = Answers::new(&panel, panel::backtest(&plan, &panel, self.search.watcher())?)?;

        let hindcasts: Vec<_> = answers.found.iter().map(|pair| &pair.1).collect();
        let mut columns = Vec::new();
        for (row, name) in panel.targets.iter().enumerate() {
            let accuracy = |ahead| Accuracy::of(hindcasts.iter().copied(), row, ahead);
            let (overall, by_step) = (accuracy(None), Vec::from_iter((1..=horizon).map(Some).map(accuracy)));
            let forecasts: usize = hindcasts.iter().map(|hindcast| hindcast.origins.len()).sum();
            note(format_args!(
                "{name}: mean absolute error and coverage of {forecasts} forecasts, by step ahead:"
            ));
            note(table(&by_step, &overall, levels));
            note(format_args!("{name}: {}.", verdict(&hindcasts, row, &overall)));
            columns.push(json!({ "name": name, "overall": overall, "by_step": by_step }));
        }
        if let Some(path) = &self.show.plot {
            chart::backtest(path, &panel, &answers.found)?;
        }
        let sheet = Sheet::of_backtests(&panel, &answers.found, levels);
        if !self.show.json {
            return print_sheet(&panel, sheet, false);
        }
        let header = [&panel.ids[..], &sheet.header].concat();
        let forecasts: Value =
            sheet.rows.map(|(series, cells)| row_json(&header, &series.id, cells)).collect();
        print_json(&json!({
            "horizon": horizon, "levels": levels, "columns": columns, "forecasts": forecasts,
            "failures": answers.failures(&panel),
        }))
    }
}

fn table(by_step: &[Accuracy], overall: &Accuracy, levels: &[f64]) -> String {
    let row = |ahead: String, accuracy: &Accuracy| {
        let errors = [Some(accuracy.mae), Some(accuracy.last_value_mae), accuracy.seasonal_naive_mae];
        let errors = errors.map(|error| error.map_or("-".into(), short));
        let held = accuracy.coverage.iter().map(|share| format!("{:.0}%", 100.0 * share));
        [ahead].into_iter().chain(errors).chain(held).collect()
    };
    let names = ["ahead", "model", "last value", "seasonal naive"].map(String::from);
    let mut rows = vec![Vec::from_iter(
        names.into_iter().chain(levels.iter().map(|level| format!("in {}%", short(100.0 * level)))),
    )];
    let stride = by_step.len().div_ceil(LISTED);
    let listed = by_step
        .iter()
        .zip(1..)
        .filter(|&(accuracy, ahead)| accuracy.count > 0 && (ahead == 1 || ahead % stride == 0));
    rows.extend(listed.map(|(accuracy, ahead)| row(ahead.to_string(), accuracy)));
    rows.push(row("all".into(), overall));
    aligned(&rows)
}

fn verdict(hindcasts: &[&Hindcast], row: usize, overall: &Accuracy) -> String {
    let naive =
        if overall.naive_mae() < overall.last_value_mae { "the last season" } else { "the last value" };
    let less = |winner: f64, loser: f64| 100.0 * (1.0 - winner / loser);
    let (own, other) = (overall.mae, overall.naive_mae());
    let verdict = match own.partial_cmp(&other) {
        Some(std::cmp::Ordering::Less) => {
            format!("the model wins, with {:.0}% less error than repeating {naive}", less(own, other))
        }
        Some(std::cmp::Ordering::Greater) => {
            format!("repeating {naive} wins, with {:.0}% less error than the model", less(other, own))
        }
        Some(_) => format!("the model ties with repeating {naive}"),
        None => "no forecast has an outcome".into(),
    };
    let each = hindcasts.iter().map(|&hindcast| Accuracy::of([hindcast], row, None));
    match (each.filter(|accuracy| accuracy.mae < accuracy.naive_mae()).count(), hindcasts.len()) {
        (_, 1) => verdict,
        (wins, all) => format!("{verdict}; the model beats both naive forecasts on {wins} of {all} series"),
    }
}
