//! The conceptor jobs.

use anyhow::Result;
use echoform::conceptor::Conceptor;
use echoform::memory::{Loading, Memory, Rollout};
use echoform::reservoir::{Distribution, Reservoir, random};
use echoform_tasks::patterns::{Attractor, Settings, standard_patterns};
use nalgebra::DMatrix;
use serde_json::json;

use super::bench::{Bench, Case};

type Patterns = Vec<(&'static str, DMatrix<f64>)>;

fn sizes(bench: &Bench) -> Vec<usize> {
    if bench.quick { vec![100] } else { vec![7, 37, 100, 333, 1000] }
}

pub(super) fn and(bench: &mut Bench) -> Result<()> {
    logic(bench, "and", Conceptor::and)
}

pub(super) fn or(bench: &mut Bench) -> Result<()> {
    logic(bench, "or", Conceptor::or)
}

fn logic(
    bench: &mut Bench,
    operation: &str,
    ours: fn(&Conceptor, &Conceptor) -> echoform::conceptor::Result<Conceptor>,
) -> Result<()> {
    let mut rng = random::stream(bench.seed, "states");
    for nodes in sizes(bench) {
        // A graded spectrum, like that of reservoir states, has weak directions all the way down to rounding.
        let kinds =
            [("full rank", 2 * nodes, 0.0), ("rank 0.7·N", 7 * nodes / 10, 0.0), ("graded", nodes, 10.0)];
        for (label, samples, decades) in kinds {
            let mut draw = || {
                let size = |sample: usize| 10_f64.powf(-decades * sample as f64 / samples as f64);
                let states = DMatrix::from_fn(nodes, samples, |_, sample| {
                    size(sample) * Distribution::Normal.sample(&mut rng)
                });
                Conceptor::from_states(&states, 2.0 + 10.0 * decades)
            };
            let (first, second) = (draw()?, draw()?);
            let arguments = json!({ "operation": operation, "nodes": nodes, "samples": samples, "decades": decades, "seed": bench.seed });
            let case = Case { nodes, label: label.into() };
            bench.compare(case, ("conceptors", "logic"), arguments, || Ok(ours(&first, &second)?))?;
        }
    }
    Ok(())
}

/// The standard patterns, whose conceptors have low rank in a large reservoir, and the attractors, whose do not.
fn workloads() -> Result<[(&'static str, Patterns); 2]> {
    let periodic = standard_patterns().map(|(name, pattern)| {
        (name, DMatrix::from_iterator(1, Settings::STANDARD_STEPS, pattern.values(Settings::STANDARD_STEPS)))
    });
    let chaotic = Attractor::ALL.map(|system| Ok((system.name(), system.series(Settings::ATTRACTOR_STEPS)?)));
    Ok([("periodic", periodic.into()), ("chaotic", chaotic.into_iter().collect::<Result<_>>()?)])
}

fn reservoir(bench: &Bench, nodes: usize, patterns: &Patterns) -> Result<Reservoir> {
    let channels = patterns[0].1.nrows();
    Ok(Loading::reservoir(nodes, channels).seed(bench.seed).build(channels)?)
}

/// The documented job: a given aperture, and no measurement of recall.
fn load(reservoir: &Reservoir, patterns: &Patterns) -> Result<Memory> {
    let loading = Loading::default().aperture(100.0).recall_steps(0);
    Ok(loading.load_patterns(reservoir, patterns.iter().map(|(name, signal)| (name, signal)))?)
}

/// Times the call that `prepare` makes from each workload at each size.
fn on_workloads<R, F: FnMut() -> Result<R>>(
    bench: &mut Bench,
    (function, detail): (&str, &str),
    prepare: impl Fn(Reservoir, Patterns) -> Result<F>,
) -> Result<()> {
    for nodes in sizes(bench) {
        for (kind, patterns) in workloads()? {
            let (channels, steps) = patterns[0].1.shape();
            let arguments =
                json!({ "nodes": nodes, "channels": channels, "steps": steps, "seed": bench.seed });
            let ours = prepare(reservoir(bench, nodes, &patterns)?, patterns)?;
            bench.compare(
                Case { nodes, label: format!("{kind}, {detail}") },
                ("conceptors", function),
                arguments,
                ours,
            )?;
        }
    }
    Ok(())
}

pub(super) fn load_patterns(bench: &mut Bench) -> Result<()> {
    on_workloads(bench, ("load_patterns", "4 patterns"), |reservoir, patterns| {
        Ok(move || load(&reservoir, &patterns))
    })
}

pub(super) fn generate(bench: &mut Bench) -> Result<()> {
    on_workloads(bench, ("generate", "2,000 steps"), |reservoir, patterns| {
        let memory = load(&reservoir, &patterns)?;
        Ok(move || Ok(memory.generate(patterns[0].0, Rollout::steps(2000))?))
    })
}

pub(super) fn aperture_sweep(bench: &mut Bench) -> Result<()> {
    on_workloads(bench, ("aperture_sweep", "20 apertures"), |reservoir, patterns| {
        let memory = load(&reservoir, &patterns)?;
        let correlation = memory.correlation(&patterns[0].1, 500)?;
        let apertures: Vec<f64> = (0..20).map(|at| 10_f64.powf(f64::from(at) / 4.0)).collect();
        Ok(move || Ok(memory.optimal_aperture(&correlation, &apertures, Rollout::default())?))
    })
}
