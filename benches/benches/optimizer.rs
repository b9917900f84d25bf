//! The optimizer's own cost, on an objective that costs next to nothing, and whole tunings.

use std::hint::black_box;

use criterion::{BenchmarkId, Criterion, SamplingMode, Throughput};
use echoform::Esn;
use echoform::bayes::{Error, Optimizer, Space, Trial};
use echoform_tasks::systems::{MackeyGlass, Narma};

/// One whole search of a rippled bowl.
fn search(dimensions: usize, budget: usize, batch: usize) -> Result<f64, Error> {
    let mut space = Space::new();
    let params = (0..dimensions).map(|j| space.linear(&format!("x{j}"), -1.0..=2.0));
    let params = params.collect::<Result<Vec<_>, _>>()?;
    let loss = |trial: &Trial| params.iter().map(|&x| trial[x].powi(2) - 0.3 * (5.0 * trial[x]).cos()).sum();
    let evaluate = |trials: &[Trial]| Ok(trials.iter().map(loss).collect());
    Optimizer::new(space).minimize_batched(budget, batch, evaluate).map(|best| best.loss)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    let mut group = criterion.benchmark_group("optimizer");
    group.sampling_mode(SamplingMode::Flat);
    for (dimensions, budget, batch) in
        [(6, 48, 8), (6, 96, 16), (2, 100, 1), (6, 100, 1), (20, 100, 1), (6, 1000, 16), (6, 1000, 1)]
    {
        group.throughput(Throughput::Elements(budget as u64));
        let id = BenchmarkId::new(format!("{dimensions}d_batch_{batch}"), budget);
        group.bench_function(id, |bencher| {
            bencher.iter(|| search(dimensions, black_box(budget), batch).expect("a valid search"));
        });
    }
    group.finish();

    let mut group = criterion.benchmark_group("tuning");
    group.sampling_mode(SamplingMode::Flat);
    let ((inputs, targets), series) =
        (Narma::default().series(3000, 0)?, MackeyGlass::default().series(3000, 0)?);
    let sequences: Vec<_> = (0..60).map(|index| series.columns(45 * index, 40)).collect();
    let labels: Vec<_> = sequences.iter().map(|sequence| usize::from(sequence[0] > sequence[1])).collect();
    for nodes in [37, 100] {
        let tuning = || Esn::spec(nodes).tune().budget(16);
        let jobs: [(&str, &dyn Fn() -> echoform::Result<f64>); 3] = [
            ("regressor", &|| Ok(tuning().regressor(&inputs, &targets)?.loss)),
            ("forecaster", &|| Ok(tuning().forecaster(&series)?.loss)),
            ("classifier", &|| Ok(tuning().classifier(sequences.iter().copied(), &labels)?.loss)),
        ];
        for (name, job) in jobs {
            group.bench_function(BenchmarkId::new(name, nodes), |bencher| {
                bencher.iter(|| job().expect("valid data"))
            });
        }
    }
    group.finish();
    criterion.final_summary();
    Ok(())
}
