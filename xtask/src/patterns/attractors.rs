//! Four chaotic attractors in one reservoir, each at the aperture that its attenuation picks.

use anyhow::Result;
use echoform::memory::Start;
use echoform_plot::{Figure, GREY, Panel, Series, palette};
use echoform_tasks::patterns::{Attractor, Settings, attractor_distances};
use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::trials::{SETTINGS, Trial};
use crate::experiment::Run;
use crate::statistics::median;

pub const ROWS: &str = "attractors.jsonl";
const FREE_STEPS: usize = 2000;
/// More points than this would only make the figure heavy.
const DRAWN: usize = 1000;
/// An attractor is regenerated if both mean distances are below this share of the range.
const LIMIT: f64 = 0.02;

/// From 1 to 1e8 in half decades.
fn grid() -> Vec<f64> {
    (0..=16).map(|power| 10_f64.powf(f64::from(power) / 2.0)).collect()
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Row {
    settings: Settings,
    reservoir: u32,
    attractor: String,
    aperture: f64,
    attenuations: Vec<f64>,
    /// From the generated points to the training points, and back.
    distances: [f64; 2],
    /// The training points and the generated ones, for the first reservoir only.
    points: Option<[Vec<(f64, f64)>; 2]>,
}

pub fn measure(Trial { settings, reservoir, seed }: Trial) -> Result<Vec<Row>> {
    let memory = settings.load_attractors(seed)?;
    let regenerate = |system: Attractor| {
        let name = system.name();
        let search = memory.optimal_aperture_of(name, &grid(), settings.rollout(500, seed))?;
        let conceptor = memory.library().require(name)?.adapt_aperture(search.aperture)?;
        let mut rollout = settings.rollout(FREE_STEPS, seed);
        if rollout.start == Start::Stored {
            rollout.start = Start::Pattern(name.into());
        }
        let generated = memory.generate(&conceptor, rollout)?.outputs;
        let training =
            system.series(Settings::ATTRACTOR_STEPS)?.remove_columns(0, settings.loading().washout);
        let points = |series: &DMatrix<f64>| {
            series.column_iter().take(DRAWN).map(|point| (point[0], point[1])).collect()
        };
        Ok(Row {
            settings,
            reservoir,
            attractor: name.into(),
            aperture: search.aperture,
            attenuations: search.attenuations,
            distances: attractor_distances(&training, &generated)?,
            points: (reservoir == 0).then(|| [points(&training), points(&generated)]),
        })
    };
    Attractor::ALL.into_iter().map(regenerate).collect()
}

pub fn report(run: &Run) -> Result<Value> {
    let rows: Vec<Row> = run.read_rows(ROWS)?;
    let (mut summary, mut clouds, mut curves) = (Vec::new(), Vec::new(), Vec::new());
    println!(
        "| Attractor | Settings | Median aperture | Median distance to the data | From the data | Regenerated |"
    );
    println!("|---|---|--:|--:|--:|--:|");
    for name in Attractor::ALL.map(Attractor::name) {
        let group = |settings| {
            Vec::from_iter(rows.iter().filter(|row| row.attractor == name && row.settings == settings))
        };
        for (settings, label) in SETTINGS {
            let group = group(settings);
            let aperture = median(group.iter().map(|row| row.aperture));
            let distances = [0, 1].map(|way| median(group.iter().map(|row| row.distances[way])));
            let regenerated =
                group.iter().filter(|row| row.distances.iter().all(|&distance| distance < LIMIT)).count();
            let ([to, from], count) = (distances.map(|distance| 100.0 * distance), group.len());
            println!(
                "| {name} | {label} | {aperture:.0} | {to:.2}% | {from:.2}% | {regenerated} of {count} |"
            );
            summary.push(json!({
                "attractor": name, "settings": settings, "median_aperture": aperture,
                "median_distances": distances, "regenerated": regenerated, "reservoirs": count,
            }));
        }
        let (cloud, curve) = panels(name, &group(Settings::Default));
        clouds.push(cloud);
        curves.push(curve);
    }
    println!("Jaeger's best apertures lie near 400 to 1,260.\n");
    run.write_figure("attractors.svg", &Figure::row(clouds).above(curves))?;
    Ok(json!(summary))
}

/// The first reservoir's points, and every reservoir's attenuation with the first one on top.
fn panels(name: &str, rows: &[&Row]) -> (Panel, Panel) {
    let mut cloud = Panel::new(format!("{name}: data (grey), free run (blue)"), "channel 1", "channel 2");
    let mut curve = Panel::new("Attenuation and chosen aperture", "aperture", "attenuation").log_x().log_y();
    for row in rows.iter().rev() {
        let attenuations = || grid().into_iter().zip(row.attenuations.iter().copied());
        let colour = if row.points.is_some() { palette(0) } else { GREY };
        curve = curve.with(Series::line(attenuations()).colour(colour));
        if let Some([training, generated]) = row.points.clone() {
            cloud =
                cloud.with(Series::dots(training).colour(GREY)).with(Series::dots(generated).colour(colour));
            let chosen = attenuations().filter(|&(aperture, _)| aperture == row.aperture);
            curve = curve.with(Series::stars(chosen).colour(palette(1)));
        }
    }
    (cloud, curve)
}
