//! Odd, squared, plain and equivariant models side by side.

use anyhow::Result;
use echoform_plot::{Corner, Figure, Panel, Series, palette};
use echoform_tasks::benchmarks::{LorenzForecast, Variant, lorenz_inference, lorenz96_valid_times};
use echoform_tasks::systems::{Lorenz63, Lorenz96};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::experiment::Run;
use crate::progress::in_parallel;
use crate::statistics::median;

const ROWS: &str = "symmetry.jsonl";
const SHORT_TRAINING: usize = 100;
const SITES: usize = 10;
/// The last has as many node updates per step as the equivariant model of Lorenz-63.
const MODELS: [(&str, Variant, usize); 5] = [
    ("odd", Variant::Odd, 100),
    ("squared", Variant::Squared, 100),
    ("plain", Variant::Plain, 100),
    ("equivariant", Variant::Equivariant, 100),
    ("plain_2n", Variant::Plain, 200),
];

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Task {
    Inference,
    /// With this many training steps.
    Forecast(usize),
    Lorenz96(usize),
}

impl Task {
    fn key(self) -> String {
        match self {
            Self::Inference => "inference_nrmse".into(),
            Self::Forecast(SHORT_TRAINING) => "valid_time_short_training".into(),
            Self::Forecast(steps) => format!("valid_time_{steps}"),
            Self::Lorenz96(steps) => format!("lorenz96_valid_time_{steps}"),
        }
    }

    fn title(self) -> String {
        match self {
            Self::Inference => "NRMSE of z from x and y".into(),
            Self::Forecast(steps) => format!("Lyapunov times, {steps} training steps"),
            Self::Lorenz96(steps) => format!("Lorenz-96 time units, {steps} training steps"),
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Row {
    task: Task,
    model: String,
    seed: u64,
    /// The NRMSE, or the valid time from each start.
    scores: Vec<f64>,
}

pub(super) fn measure(run: &Run, seeds: &[u64]) -> Result<()> {
    let (budget, lengths) = if run.quick {
        (12, &[SHORT_TRAINING, 500][..])
    } else {
        (32, &[SHORT_TRAINING, 200, 500, 2000][..])
    };
    let tasks = [Task::Inference].into_iter().chain(lengths.iter().map(|&steps| Task::Forecast(steps)));
    let ring = [200, 1000]
        .map(Task::Lorenz96)
        .into_iter()
        .flat_map(|task| MODELS[2..4].iter().map(move |&model| (task, model)));
    let cases = tasks.flat_map(|task| MODELS.map(|model| (task, model))).chain(ring);
    let jobs = cases.flat_map(|case| seeds.iter().map(move |&seed| (case, seed)));
    let rows = in_parallel("symmetry", jobs, |((task, (model, variant, nodes)), seed)| {
        let scores = match task {
            Task::Inference => {
                vec![lorenz_inference(&variant.method(nodes, &Lorenz63::inference_symmetry(), budget), seed)?]
            }
            Task::Forecast(training) => {
                let method = variant.method(nodes, &Lorenz63::symmetry(), budget);
                LorenzForecast::default().training(training).valid_times(&method, seed)?
            }
            Task::Lorenz96(training) => {
                let system = Lorenz96 { sites: SITES, ..Lorenz96::default() };
                let method = variant.method(2 * nodes, &system.symmetry()?, budget / 2);
                lorenz96_valid_times(system, training, &method, seed)?
            }
        };
        Ok(Row { task, model: model.into(), seed, scores })
    })?;
    run.write_rows(ROWS, &rows)
}

pub(super) fn report(run: &Run, summary: &mut Map<String, Value>) -> Result<()> {
    let rows: Vec<Row> = run.read_rows(ROWS)?;
    let (mut dots, mut curves) = (Vec::new(), [(); 2].map(|()| vec![Vec::new(); MODELS.len()]));
    println!("\n{:42}{}", "Medians", String::from_iter(MODELS.map(|model| format!("{:>12}", model.0))));
    for rows in rows.chunk_by(|a, b| a.task == b.task) {
        let (task, mut medians) = (rows[0].task, Map::new());
        print!("{:42}", task.title());
        for (at, (model, ..)) in MODELS.into_iter().enumerate() {
            let scores = || rows.iter().filter(|row| row.model == model).flat_map(|row| &row.scores);
            let value = median(scores());
            if value.is_nan() {
                print!("{:12}", "");
                continue;
            }
            medians.insert(model.into(), value.into());
            print!(
                "{}",
                if task == Task::Inference { format!("{value:12.1e}") } else { format!("{value:12.2}") }
            );
            match task {
                Task::Inference => {
                    dots.push(Series::points(scores().map(|&score| (at as f64, score))).colour(palette(at)))
                }
                Task::Forecast(steps) => curves[0][at].push((steps as f64, value)),
                Task::Lorenz96(steps) => curves[1][at].push((steps as f64, value)),
            }
        }
        println!();
        summary.insert(task.key(), medians.into());
    }
    println!("Published for inference: symmetry lowers the error by three orders of magnitude");

    let name = |at: usize| MODELS[at].0.replace("_2n", ", 2N");
    let inference = Panel::new("Lorenz-63: z from x and y", "model, N = 100", "NRMSE").with_all(dots).log_y();
    let inference =
        inference.x_ticks((0..MODELS.len()).map(|at| (at as f64, name(at)))).x_range(-0.5, 4.6).width(1.2);
    let titles = [
        ("Lorenz-63 forecast, N = 100".to_owned(), "Lyapunov times"),
        (format!("Lorenz-96, {SITES} sites, N = 200"), "time units"),
    ];
    let forecasts = curves.into_iter().zip(titles).map(|(curves, (title, unit))| {
        let top = curves.iter().flatten().fold(0.1, |top: f64, point| top.max(point.1));
        let marks =
            curves.into_iter().enumerate().filter(|(_, curve)| !curve.is_empty()).flat_map(|(at, curve)| {
                [Series::line(curve.clone()).label(name(at)), Series::points(curve)]
                    .map(|mark| mark.colour(palette(at)))
            });
        Panel::new(title, "training steps", format!("valid, in {unit}"))
            .with_all(marks)
            .log_x()
            .y_range(0.0, 1.5 * top)
            .legend(Corner::UpperLeft)
    });
    run.write_figure("symmetry.svg", &Figure::row([inference].into_iter().chain(forecasts)))
}
