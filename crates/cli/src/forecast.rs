//! `echoform forecast`.

mod summary;

use std::path::PathBuf;

use anyhow::Result;
use echoform::file::Model;
use echoform::nalgebra::DMatrix;
use echoform::series::{Outlook, SeriesModel, WINDOW};
use echoform_data::table::{Panel, Series};
use serde_json::{Value, json};
pub use summary::{facts, tell_outliers};

use self::summary::{account, tell_cautions};
use crate::answers::{Answers, id_json};
use crate::chart;
use crate::destination::{check_outputs, svg};
use crate::field::{self, Layout, Request};
use crate::given::Given;
use crate::input::{Format, in_file};
use crate::output::{note, print_json};
use crate::panel::{self, Sheet};
use crate::printer::print_sheet;
use crate::search::Search;
use crate::symmetry::Rules;
use crate::task::{Task, adapt};

/// Continue a series or many, with intervals, after a backtest beside the naive forecasts
///
/// Prints CSV: any identifiers, the time where it is regular, the forecast of each column, and then NAME_lower and
/// NAME_upper. To use inputs that are known in advance, end the table with rows that have them and no target.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  echoform forecast sales.csv --horizon 12
  echoform forecast stores.csv --horizon 28 --id store,item --level 0.8,0.95
  echoform forecast meters.csv --horizon 48 --columns load --plot load.svg
  echoform forecast flame.csv --horizon 400 --lattice ring --plot flame.svg")]
pub struct Forecast {
    #[command(flatten)]
    task: Task,
    /// Save the model, for `echoform predict` on a newer file
    #[arg(long, value_name = "MODEL")]
    save: Option<PathBuf>,
    #[command(flatten)]
    show: Show,
    #[command(flatten)]
    search: Search,
    #[command(flatten)]
    rules: Rules,
    #[command(flatten)]
    layout: Layout,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Args)]
pub struct Show {
    /// The share of outcomes that a forecast's intervals should hold, from 0.5 to 0.99, or several
    #[arg(long, value_name = "SHARE", default_value = "0.9", value_parser = level, value_delimiter = ',')]
    pub level: Vec<f64>,
    /// Draw the forecast
    #[arg(long, value_name = "FILE.svg", value_parser = svg)]
    pub plot: Option<PathBuf>,
    /// Print JSON in place of CSV
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub trust: Trust,
}

#[derive(clap::Args)]
pub struct Trust {
    /// Take every value as real [default: set aside an isolated dip, zero, spike or sentinel, and name its line]
    #[arg(long)]
    pub trust_all: bool,
}

fn level(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|level| (0.5..=0.99).contains(level)).ok_or("it must be from 0.5 to 0.99")
}

impl Forecast {
    pub fn run(self, given: &Given) -> Result<()> {
        let (file, horizon) = (&self.task.source.file, self.task.horizon);
        check_outputs(self.save.as_ref(), self.show.plot.as_ref(), &[file])?;
        if let Some(shape) = &self.layout.lattice {
            given.refuse(&field::UNREAD, "a field")?;
            let request =
                Request { file, columns: &self.task.source.columns, format: &self.format, show: &self.show };
            return request.fit(&self.layout, shape, &self.search, horizon, self.save.as_deref());
        }
        let panel = self.format.panel(file, &self.task.form(WINDOW))?;
        let panel = panel.known_for(horizon).map_err(|error| in_file(file)(error.into()))?;
        let mut spec = self.task.spec(&self.search, self.show.trust.trust_all);
        adapt(&mut spec, &panel, &self.rules)?;
        let named = panel::fit(&spec, &panel, self.search.watcher())?;
        note(account(&named.model, &panel.targets));
        if let Some(path) = &self.save {
            named.save(path)?;
        }
        self.show.forecast(&named.model, &panel, horizon, None)
    }
}

impl Show {
    pub fn forecast(
        &self,
        model: &Model,
        panel: &Panel,
        horizon: usize,
        trust_all: Option<bool>,
    ) -> Result<()> {
        let outlooks = panel::forecast(model, panel, horizon, &self.level, trust_all);
        let answered = panel::models(model, panel).into_iter().zip(&outlooks).filter(|pair| pair.1.is_ok());
        let models: Vec<_> = answered.flat_map(|pair| pair.0).collect();
        let cautions = panel::all_cautions(model, panel, &outlooks);
        let answers = Answers::new(panel, outlooks)?;
        tell_cautions(&answers.found, &cautions, &panel.targets);
        if let Some(path) = &self.plot {
            chart::forecast(path, panel, &answers.found)?;
        }
        if !self.json {
            return print_sheet(panel, Sheet::of_forecasts(panel, &answers.found, &self.level), false);
        }
        let mut each = models.iter().zip(&answers.found).map(|(model, found)| described(model, panel, found));
        let mut whole = match panel.ids.is_empty() {
            true => each.next().unwrap_or_default(),
            false => json!({ "series": Value::from_iter(each), "failures": answers.failures(panel) }),
        };
        (whole["horizon"], whole["level"]) = (json!(horizon), json!(self.level[0]));
        print_json(&whole)
    }
}

fn described(model: &SeriesModel, panel: &Panel, (series, outlook): &(&Series, Outlook)) -> Value {
    let column = |(row, mut facts): (usize, Value)| {
        let of = |values: &DMatrix<f64>| Value::from_iter(values.row(row).iter().copied());
        [facts["forecast"], facts["lower"], facts["upper"]] =
            [&outlook.values, &outlook.lower, &outlook.upper].map(of);
        facts["intervals"] = (outlook.intervals.iter())
            .map(|ends| json!({ "level": ends.level, "lower": of(&ends.lower), "upper": of(&ends.upper) }))
            .collect();
        facts["set_aside"] = (outlook.outliers.iter().filter(|outlier| outlier.channel == row))
            .map(|outlier| json!({ "line": series.lines[outlier.step], "value": outlier.value }))
            .collect();
        facts
    };
    let columns: Value = facts(model, &panel.targets).into_iter().enumerate().map(column).collect();
    let time = panel.time.as_ref().filter(|_| !series.future.is_empty());
    let time = time.map(|name| json!({ "name": name, "labels": series.future }));
    let mut described = json!({ "time": time, "known_inputs": panel.inputs, "columns": columns });
    if !panel.ids.is_empty() {
        described["id"] = id_json(&panel.ids, &series.id).into();
    }
    described
}
