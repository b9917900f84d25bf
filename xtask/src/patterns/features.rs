//! `reproduce-features`: the four standard patterns under random-feature conceptors.

use anyhow::{Context, Result};
use echoform::memory::FeatureLoading;
use echoform_plot::{BLACK, Corner, Figure, Panel, Series};
use echoform_tasks::patterns::{RECALL_LIMIT, Settings, standard_patterns};
use serde::{Deserialize, Serialize};

use super::recall::{print_errors, worst};
use super::trials::{Trial, measure_trials, numbered, with_quartiles};
use crate::experiment::{Experiment, Reservoirs, Run};

const ROWS: &str = "features.jsonl";
const PUBLISHED_APERTURE: f64 = 8.0;
const APERTURES: [f64; 6] = [3.0, 4.0, 6.0, PUBLISHED_APERTURE, 12.0, 24.0];

/// The flags of `reproduce-features`.
#[derive(Debug, clap::Args)]
pub struct Features {
    #[command(flatten)]
    reservoirs: Reservoirs<20, 3>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Row {
    settings: Settings,
    reservoir: u32,
    /// `None` if the loading chose it.
    aperture: Option<f64>,
    nrmse: [f64; 4],
    /// Each pattern's weights in descending order, for the first network only.
    weights: Vec<Vec<f64>>,
}

/// The defaults, and the published aperture from a random start. The sweep of apertures has the default start.
fn recall(Trial { settings, reservoir, seed }: Trial) -> Result<Vec<Row>> {
    let apertures = match settings {
        Settings::Default => APERTURES.map(Some).into_iter().chain([None]).collect(),
        Settings::Published => vec![Some(PUBLISHED_APERTURE)],
    };
    let row = |aperture| {
        let mut loading = FeatureLoading::default().seed(seed);
        loading.aperture = aperture;
        let (memory, nrmse) = settings.standard_feature_recall(&loading)?;
        let mut weights = Vec::new();
        for (name, _) in standard_patterns().iter().filter(|_| reservoir == 0) {
            let mut sorted = memory.conceptor(name)?.to_vec();
            sorted.sort_by(|a, b| b.total_cmp(a));
            weights.push(sorted);
        }
        Ok(Row { settings, reservoir, aperture, nrmse, weights })
    };
    apertures.into_iter().map(row).collect()
}

impl Experiment for Features {
    const NAME: &str = "features";

    fn measure(&self, run: &Run) -> Result<()> {
        measure_trials(run, ROWS, self.reservoirs.count(run), recall)
    }

    fn report(&self, run: &Run) -> Result<()> {
        let (rows, names) = (run.read_rows::<Row>(ROWS)?, standard_patterns().map(|(name, _)| name));
        let group = |settings, aperture| {
            rows.iter().filter(move |row| (row.settings, row.aperture) == (settings, aperture))
        };
        let usual =
            group(Settings::Default, None).chain(group(Settings::Published, Some(PUBLISHED_APERTURE)));
        let summary = print_errors(usual.map(|row| (row.settings, row.nrmse)));
        println!("\nJaeger reports an NRMSE below 0.1 at apertures from 3 to 8.5.");

        let example = group(Settings::Default, None).next().context("the rows hold no example")?;
        let spectra = example
            .weights
            .iter()
            .zip(names)
            .map(|(weights, name)| Series::line(numbered(weights)).label(name));
        let sweep = APERTURES.map(|aperture| {
            (aperture, group(Settings::Default, Some(aperture)).map(|row| worst(&row.nrmse)).collect())
        });
        let limit = [APERTURES[0], APERTURES[APERTURES.len() - 1]].map(|aperture| (aperture, RECALL_LIMIT));
        let figure = Figure::row([
            Panel::new("Conceptor weights", "feature, by rank", "weight")
                .with_all(spectra)
                .legend(Corner::LowerLeft),
            Panel::new("Recall against aperture", "aperture", "NRMSE")
                .with_all(with_quartiles("worst of the four", 0, &sweep))
                .with(Series::dashed(limit).colour(BLACK).label("failure"))
                .log_x()
                .x_ticks(APERTURES.map(|aperture| (aperture, aperture.to_string())))
                .log_y()
                .y_range(1e-5, 5.0)
                .legend(Corner::LowerRight),
        ]);
        run.write_figure("features.svg", &figure)?;
        run.write_summary(&summary)
    }
}
