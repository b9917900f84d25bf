//! The valid time of a plain reservoir, at its defaults and tuned, and its climate under noise.

use anyhow::{Context, Result};
use echoform::Esn;
use echoform_plot::{BLACK, Figure, Panel, Series};
use echoform_tasks::benchmarks::{LorenzForecast, Method};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::experiment::Run;
use crate::progress::in_parallel;
use crate::statistics::median;

const ROWS: &str = "forecasts.jsonl";
const NODES: usize = 300;
/// ReservoirPy 0.4.3 under the same protocol, at its defaults and tuned on a grid.
const PEER: [f64; 2] = [0.34, 17.3];

#[derive(Serialize, Deserialize)]
struct Row {
    seed: u64,
    /// Per start, at the defaults and tuned.
    valid_times: [Vec<f64>; 2],
    /// Whether the defaults, trained with 1% noise, stay on the attractor for 100 Lyapunov times.
    on_attractor: bool,
    /// The variable x of the tuned model's first forecast, and the truth. Only the first row has them.
    example: Option<[Vec<f64>; 2]>,
}

pub(super) fn measure(run: &Run, seeds: &[u64]) -> Result<()> {
    let protocol = LorenzForecast::default();
    let untuned = Method::untuned(Esn::spec(NODES));
    let tuned = Method::tuned(Esn::spec(NODES), if run.quick { 16 } else { 64 });
    let row = |&seed: &u64| {
        let forecasts = protocol.forecasts(&tuned, seed)?;
        let times = forecasts.iter().map(|[forecast, truth]| LorenzForecast::valid_time(forecast, truth));
        let valid_times = [protocol.valid_times(&untuned, seed)?, times.collect::<Result<_, _>>()?];
        let climate = protocol.noise(0.01).climate(&untuned, seed)?;
        let example = (seed == seeds[0])
            .then(|| forecasts[0].each_ref().map(|run| run.row(0).iter().copied().collect()));
        Ok(Row { seed, valid_times, on_attractor: climate.is_some_and(|climate| climate.holds()), example })
    };
    run.write_rows(ROWS, &in_parallel("forecasting", seeds, row)?)
}

pub(super) fn report(run: &Run, summary: &mut Map<String, Value>) -> Result<()> {
    let rows: Vec<Row> = run.read_rows(ROWS)?;
    let times = |kind: usize| rows.iter().flat_map(move |row| row.valid_times[kind].iter().copied());
    let (medians, held) =
        ([0, 1].map(|kind| median(times(kind))), rows.iter().filter(|row| row.on_attractor).count());
    println!("Median valid time in Lyapunov times, N = {NODES}, {} reservoirs", rows.len());
    println!("  defaults {:5.1}   ReservoirPy {}", medians[0], PEER[0]);
    println!("  tuned    {:5.1}   ReservoirPy {}", medians[1], PEER[1]);
    println!("With 1% noise, {held} of {} stay on the attractor for 100 Lyapunov times", rows.len());
    summary.insert("valid_time".into(), medians[1].into());
    summary.insert("valid_time_default".into(), medians[0].into());
    summary.insert("on_attractor_with_noise".into(), (held as f64 / rows.len() as f64).into());

    let [forecast, truth] =
        rows.iter().find_map(|row| row.example.as_ref()).context("no row has a forecast")?;
    let trace = |values: &[f64]| {
        let points = values.iter().enumerate().map(|(step, &x)| (step as f64 * LorenzForecast::STEP, x));
        Series::line(points.take_while(|point| point.0 <= 40.0).collect::<Vec<_>>())
    };
    let example = Panel::new("The first tuned forecast", "Lyapunov times", "x, standardised")
        .with(trace(truth).colour(BLACK).label("truth"))
        .with(trace(forecast).label("forecast"))
        .y_range(-2.6, 4.0)
        .width(2.0);
    let survival = [(0, "defaults"), (1, "tuned")].map(|(kind, label)| {
        let share = |time: f64| {
            times(kind).filter(|&valid| valid >= time).count() as f64 / times(kind).count() as f64
        };
        Series::line((0..=200).map(|at| f64::from(at) / 5.0).map(|time| (time, share(time)))).label(label)
    });
    let survival = Panel::new("All forecasts", "Lyapunov times", "share still valid").with_all(survival);
    run.write_figure(
        "forecasts.svg",
        &Figure::row([example, survival.legend(echoform_plot::Corner::LowerLeft)]),
    )
}
