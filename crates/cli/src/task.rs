//! The arguments that `forecast`, `backtest` and `anomalies` share.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use echoform::series::{MAX_CHANNELS, MAX_VALUES, SeriesSpec};
use echoform_data::table::{Panel, PanelForm};

use crate::search::{Search, count};
use crate::symmetry::Rules;

/// Which series to take.
#[derive(clap::Args)]
pub struct Source {
    /// A table with one row per step, or per series and step, or - for standard input
    pub file: PathBuf,
    /// The columns of values, by name or number [default: all measurements that are not known in advance]
    #[arg(long, visible_alias = "target", value_name = "A,B", value_delimiter = ',')]
    pub columns: Vec<String>,
    /// The columns that tell the series of a long table apart [default: unique_id, or found]
    #[arg(long, value_name = "A,B")]
    id: Option<String>,
}

impl Source {
    pub fn form(&self) -> PanelForm {
        let mut form = PanelForm::default().columns(self.columns.clone());
        form.id = self.id.clone();
        form
    }
}

/// What to forecast, and how.
#[derive(clap::Args)]
pub struct Task {
    #[command(flatten)]
    pub source: Source,
    /// How many steps to forecast
    #[arg(long, value_name = "STEPS", value_parser = count(MAX_VALUES as u64))]
    pub horizon: usize,
    /// The columns that are known in advance, or `none` [default: those that go on in rows whose target is empty]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    inputs: Option<Vec<String>>,
    /// The periods of the seasons in steps, or 1 for none [default: found from the dates and the values]
    #[arg(long, value_name = "STEPS", value_delimiter = ',')]
    season: Vec<f64>,
}

impl Task {
    /// To read the `latest` steps of each series.
    pub fn form(&self, latest: usize) -> PanelForm {
        let mut form = self.source.form().horizon(self.horizon).latest(latest);
        form.inputs = self.inputs.clone().map(|inputs| if inputs == ["none"] { Vec::new() } else { inputs });
        form
    }

    /// The recipe, less its symmetry.
    pub fn spec(&self, &Search { seed, budget, nodes }: &Search, trust_all: bool) -> SeriesSpec {
        let mut spec = SeriesSpec::new(self.horizon).budget(budget).trust_all(trust_all).seed(seed);
        spec.nodes = nodes;
        match self.season[..] {
            [period] if period.fract() == 0.0 => spec.season(period as usize),
            _ => spec.seasons(self.season.clone()),
        }
    }
}

/// Checks the number of targets, and gives the recipe the symmetry that the `rules` name or find.
pub fn adapt(spec: &mut SeriesSpec, panel: &Panel, rules: &Rules) -> Result<()> {
    let (count, values) = (panel.targets.len(), &panel.series[0].values);
    ensure!(
        count <= MAX_CHANNELS,
        "there are {count} columns, but the limit is {MAX_CHANNELS}; choose --columns"
    );
    // Discovery must not see the steps of the backtest.
    spec.symmetry = rules.of_series(&panel.targets, values.columns(0, values.ncols() * 3 / 5))?;
    ensure!(
        spec.symmetry.is_none() || panel.series.len() == 1,
        "--symmetry needs a single series; choose one with --only"
    );
    Ok(())
}
