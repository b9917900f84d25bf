//! `echoform bifurcation`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use echoform::dynamics::{Diagram, Fate, Sweep};
use echoform::esn::Conditions;
use echoform::file::{NamedModel, Names};
use echoform_data::table::LongForm;
use echoform_plot::{BLACK, Corner, Figure, Panel, Series, palette};
use serde_json::json;

use super::Fitting;
use crate::chart;
use crate::destination::{check_outputs, svg};
use crate::input::{Format, is_ts};
use crate::output::{list, note, print_json};
use crate::printer::Printer;
use crate::search::count;

/// Learn a system from runs at a few values of a parameter, and find its attractors and crises at others
///
/// It prints the points of the bifurcation diagram: the maxima of a flow, or the values of a map.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  echoform bifurcation chain.csv --parameter K --from 0.9 --to 1.02 --plot chain.svg"
)]
pub struct Bifurcation {
    /// A table with one row per step of each run, or - for standard input
    file: PathBuf,
    /// The column that holds each run's value of the parameter
    #[arg(long, value_name = "COLUMN")]
    parameter: String,
    /// The columns of the system's state [default: all other columns of numbers, but for counters and times]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    columns: Vec<String>,
    /// The column that the diagram shows [default: the first]
    #[arg(long, value_name = "COLUMN")]
    show: Option<String>,
    /// The first value of the sweep [default: twice the runs' range below it]
    #[arg(long, value_name = "VALUE", allow_negative_numbers = true, requires = "to")]
    from: Option<f64>,
    /// The last [default: twice the runs' range above it]
    #[arg(long, value_name = "VALUE", allow_negative_numbers = true, requires = "from")]
    to: Option<f64>,
    /// How many values to take between them
    #[arg(long, value_name = "N", default_value_t = 101, value_parser = count(10_000), requires = "from")]
    values: usize,
    /// The length of each of the eight runs at a value. A longer transient passes for an attractor
    #[arg(long, value_name = "N", default_value_t = Sweep::default().steps, value_parser = count(1_000_000))]
    steps: usize,
    /// Draw the diagram
    #[arg(long, value_name = "FILE.svg", value_parser = svg)]
    plot: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    fitting: Fitting,
    #[command(flatten)]
    format: Format,
}

impl Bifurcation {
    pub fn run(self) -> Result<()> {
        check_outputs(self.fitting.save.as_ref(), self.plot.as_ref(), &[&self.file])?;
        ensure!(!is_ts(&self.file), "a .ts file has no column for a parameter; give a table");
        let form = LongForm::default().id(&self.parameter).columns(self.columns.clone()).unlabelled(true);
        let read = self.format.sequences(&self.file, &form, &[])?;
        let (runs, names, parameter) = (&read.set.sequences, &read.channels, &self.parameter);
        let number = |id: &String| {
            id.replace(',', ".").parse().with_context(|| format!("{parameter} is {id:?}, which is no number"))
        };
        let values = read.ids.iter().map(number).collect::<Result<Vec<f64>>>()?;
        let shown = self.show.as_ref().or(names.first()).context("the table has no columns of values")?;
        let channel = names.iter().position(|name| name == shown);
        let channel =
            channel.with_context(|| format!("--show {shown} is not among the columns {}", list(names)))?;
        note(format_args!("{} at {parameter} = {}", list(names), list(&read.ids)));

        let model =
            self.fitting.spec().fit_driven(runs.iter().zip(values.chunks(1).map(Conditions::parameters)))?;
        model.report().inspect(|report| note(format_args!("model: {}", report.chosen)));
        let sweep = self.from.zip(self.to).map(|(from, to)| Sweep::between(from, to, self.values));
        let history = runs.iter().max_by_key(|run| run.ncols()).expect("the fit had runs");
        let diagram = model
            .bifurcation_diagram(history, &sweep.unwrap_or_default().channel(channel).steps(self.steps))?;
        if [diagram.crises, diagram.doubtful] == [[None; 2]; 2] {
            note("no crisis within the sweep");
        }
        diagram
            .crises
            .iter()
            .flatten()
            .for_each(|crisis| note(format_args!("crisis at {parameter} = {}", precise(*crisis))));
        for value in diagram.doubtful.iter().flatten() {
            note(format_args!(
                "the model loses its attractor at {parameter} = {}, too far from the data to tell whether the system does",
                precise(*value)
            ));
        }

        if let Some(path) = &self.fitting.save {
            let inputs = names.iter().chain([parameter]);
            NamedModel::new(model, Names::new(inputs, names)).save(path)?;
        }
        if let Some(path) = &self.plot {
            chart::save(path, &Figure::row([panel(&diagram, parameter, shown).width(2.0)]))?;
        }
        if self.json {
            return print_json(
                &json!({ "parameter": parameter, "column": shown, "crisis": diagram.crisis(), "diagram": diagram }),
            );
        }
        let mut printer = Printer::new(None::<String>, &[parameter.clone(), shown.clone()], false)?;
        points(&diagram).try_for_each(|(value, point)| printer.numbers("", &[value, point]))?;
        Ok(printer.flush()?)
    }
}

/// Eight significant digits, since a parameter may barely vary.
fn precise(value: f64) -> f64 {
    format!("{value:.7e}").parse().unwrap_or(value)
}

fn points(diagram: &Diagram) -> impl Iterator<Item = (f64, f64)> {
    diagram.slices.iter().flat_map(|slice| slice.points.iter().map(|&point| (slice.value, point)))
}

fn panel(diagram: &Diagram, parameter: &str, shown: &str) -> Panel {
    let heights = || points(diagram).map(|point| point.1);
    let (low, high) = (heights().fold(f64::NAN, f64::min), heights().fold(f64::NAN, f64::max));
    // The top is left to the legend.
    let top = high + (high - low) / 3.0;
    let crises = diagram
        .crises
        .into_iter()
        .flatten()
        .map(|at| Series::dashed([(at, low), (at, top)]).colour(palette(1)).label("crisis"));
    let escaped =
        diagram.slices.iter().filter(|slice| slice.fate == Fate::Escapes).map(|slice| (slice.value, low));
    Panel::new(format!("{:?} of {shown}", diagram.section), parameter, "")
        .legend(Corner::UpperLeft)
        .with(Series::band(diagram.trained.map(|end| (end, low, top))).colour(palette(0)).label("trained"))
        .with(Series::dots(points(diagram)).colour(BLACK))
        .with(Series::dots(escaped).colour(palette(1)).label("runs escape"))
        .with_all(crises)
}
