//! The optimizer's own cost, on an objective that costs next to nothing.

use std::hint::black_box;

use criterion::{BenchmarkId, Criterion, SamplingMode, Throughput};
use echoform::bayes::{Error, Optimizer, Space, Trial};

/// One whole search of a rippled bowl.
fn search(dimensions: usize, budget: usize, batch: usize) -> Result<f64, Error> {
    let mut space = Space::new();
    let params = (0..dimensions).map(|j| space.linear(&format!("x{j}"), -1.0..=2.0));
    let params = params.collect::<Result<Vec<_>, _>>()?;
    let loss = |trial: &Trial| params.iter().map(|&x| trial[x].powi(2) - 0.3 * (5.0 * trial[x]).cos()).sum();
    let evaluate = |trials: &[Trial]| Ok(trials.iter().map(loss).collect());
    Optimizer::new(space).minimize_batched(budget, batch, evaluate).map(|best| best.loss)
}

fn main() {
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
    criterion.final_summary();
}
