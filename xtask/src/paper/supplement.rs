//! `reproduce-supplement`: Figures S1 and S2, and the length of the training series.

use std::path::PathBuf;

use anyhow::Result;
use echoform::stream::{Freedoms, Hyperparameters, Ranges};
use echoform_plot::{Figure, Panel, Series, palette};
use echoform_tasks::Parity;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{box_plot, for_each_reservoir, training_length};
use crate::experiment::{Experiment, Run};
use crate::fig3::{self, Fig3};
use crate::statistics::mean;

const BINS: usize = 10;

/// The flags of `reproduce-supplement`.
#[derive(Debug, clap::Args)]
pub struct Supplement {
    /// The output folder of reproduce-fig3, with the same seed. Cells that it lacks are run [default: its default]
    #[arg(long, value_name = "DIR")]
    fig3: Option<PathBuf>,
}

/// One reservoir of Figure S2.
#[derive(Serialize, Deserialize)]
struct Breaking {
    parameter: String,
    nodes: usize,
    seed: u64,
    error_rate: f64,
    spec: echoform::stream::StreamSpec,
}

/// Solves P6 with one parameter free to break the symmetry. The intercept stays for all three.
fn break_symmetry((nodes, parameter, free): (usize, &str, Freedoms), seed: u64) -> Result<Breaking> {
    let mut protocol = Parity::new(6)?.serial().nodes(nodes).seed(seed);
    (protocol.settings.base.squared_fraction, protocol.settings.free) = (0.0, free);
    let found = protocol.search()?;
    let error_rate = protocol.error_rate(&found.model)?;
    Ok(Breaking { parameter: parameter.into(), nodes, seed, error_rate, spec: found.spec })
}

impl Experiment for Supplement {
    const NAME: &str = "supplement";

    fn measure(&self, run: &Run) -> Result<()> {
        run.write_rows("s1.jsonl", &fig3::perfect_rows(&run.beside::<Fig3>(self.fig3.clone())?)?)?;

        let fixed = Freedoms::default();
        let cases = [
            ("η_f", fixed.squared_activation(true)),
            ("η_r", fixed.squared_fraction(true)),
            ("b", fixed.bias(true)),
        ];
        // At the paper's 100 nodes all three solve the task, so a smaller size tells them apart.
        let cases = [100, 30].map(|nodes| cases.map(|(parameter, free)| (nodes, parameter, free))).concat();
        let rows =
            for_each_reservoir(run, "Figure S2", cases, if run.quick { 2 } else { 5 }, break_symmetry)?;
        run.write_rows("s2.jsonl", &rows)?;
        training_length::measure(run)
    }

    fn report(&self, run: &Run) -> Result<()> {
        let rows: Vec<fig3::Row> = run.read_rows("s1.jsonl")?;
        let schemes =
            [(fig3::Panel::A, "serial", Ranges::SERIAL), (fig3::Panel::B, "parallel", Ranges::PARALLEL)];
        let histograms = schemes.into_iter().flat_map(|(panel, scheme, ranges)| {
            let rows = Vec::from_iter(rows.iter().filter(|row| row.column.panel == panel));
            (0..6).map(move |parameter| histogram(&rows, scheme, ranges, parameter))
        });
        run.write_figure("fig-s1.svg", &Figure::grid(3, histograms))?;

        let rows: Vec<Breaking> = run.read_rows("s2.jsonl")?;
        let mut means = Map::new();
        println!(
            "Mean P6 error rate by symmetry-breaking parameter (published at N = 100: 0 for η_r, and b the worst)"
        );
        let panels = rows.chunk_by(|a, b| a.nodes == b.nodes).map(|rows| breaking(rows, &mut means));
        run.write_figure("fig-s2.svg", &Figure::row(panels))?;
        run.write_summary(
            &json!({ "symmetry_breaking_ber": means, "training_length": training_length::report(run)? }),
        )
    }
}

/// The best values of one hyperparameter, stacked by order.
fn histogram(rows: &[&fig3::Row], scheme: &str, ranges: Ranges, parameter: usize) -> Panel {
    let (low, high) = (ranges.low.values()[parameter], ranges.high.values()[parameter]);
    let (edge, mut heights) = (|bin: f64| low + (high - low) * bin / BINS as f64, [0.0; BINS]);
    let stacks = rows.chunk_by(|a, b| a.column.order == b.column.order).enumerate().map(|(layer, rows)| {
        let below = heights;
        for row in rows {
            let share = (row.hyperparameters.values()[parameter] - low) / (high - low);
            heights[((share * BINS as f64) as usize).min(BINS - 1)] += 1.0;
        }
        let bars = (0..BINS)
            .map(|bin| [(edge(bin as f64 + 0.05), below[bin]), (edge(bin as f64 + 0.95), heights[bin])]);
        let bars = Series::rectangles(bars.filter(|[from, to]| from.1 < to.1)).colour(palette(layer));
        if parameter == 0 { bars.label(format!("P{}", rows[0].column.order)) } else { bars }
    });
    let panel = Panel::new(format!("{scheme} input"), Hyperparameters::SYMBOLS[parameter], "reservoirs")
        .with_all(stacks);
    // The first panel leaves room for the legend.
    if parameter == 0 { panel.x_range(low, low + 1.25 * (high - low)) } else { panel }
}

/// The box plots of one reservoir size. Prints each mean, and adds it to `means`.
fn breaking(rows: &[Breaking], means: &mut Map<String, Value>) -> Panel {
    let (nodes, mut ticks) = (rows[0].nodes, Vec::new());
    let title = format!("P6, N = {nodes} (dots: means)");
    let mut panel =
        Panel::new(title, "the one symmetry-breaking parameter", "bit error rate").y_range(-0.02, 0.5);
    for (at, rows) in rows.chunk_by(|a, b| a.parameter == b.parameter).enumerate() {
        let (x, name, rates) =
            (at as f64, &rows[0].parameter, Vec::from_iter(rows.iter().map(|row| row.error_rate)));
        let average = mean(&rates);
        println!("  N = {nodes}, {name}: {average:.4}");
        panel = panel
            .with_all(box_plot(x, 0.25, &rates, palette(0)))
            .with(Series::points([(x, average)]).colour(palette(1)));
        means.insert(format!("{name}, N = {nodes}"), average.into());
        ticks.push((x, name.clone()));
    }
    panel.x_ticks(ticks)
}
