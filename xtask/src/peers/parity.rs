//! The parity jobs.

use anyhow::Result;
use echoform::Real;
use echoform::linalg::simd::Line;
use echoform::reservoir::{Batch, InputScheme, ReservoirSpec, Topology, WiringCache};
use echoform_tasks::Parity;
use echoform_tasks::parity::Protocol;
use rayon::prelude::*;
use serde_json::json;

use super::bench::{Bench, Case};

/// The integration of one batch of the search: 16 candidates on one stream.
pub(super) fn kernel<T: Real>(bench: &mut Bench) -> Result<()> {
    let (bits, candidates) = (50, 16);
    let stream = Parity::new(1)?.random_stream::<T>(bits, bench.seed)?;
    for nodes in if bench.quick { &[100][..] } else { &[37, 100, 333] }.iter().copied() {
        let spec =
            ReservoirSpec::new(nodes).topology(Topology::InDegree(10)).seed(bench.seed).input_scale(0.7);
        let cache = WiringCache::<T>::new();
        let reservoirs =
            (0..candidates).map(|at| cache.build(&spec.euler(1.0 + f64::from(at) / 4.0, 100), 1));
        let reservoirs = reservoirs.collect::<Result<Vec<_>, _>>()?;
        let dtype = if T::NAME == "f32" { "float32" } else { "float64" };
        let case = Case { nodes, label: format!("{candidates} candidates, {bits} bits") };
        let arguments = json!({ "nodes": nodes, "bits": bits, "candidates": candidates, "dtype": dtype, "seed": bench.seed });
        bench.compare(case, ("parity", "kernel"), arguments, || {
            for group in reservoirs.chunks(T::PER_LINE) {
                let mut batch = Batch::new(&Vec::from_iter(group))?;
                stream.symbols().iter().take(bits).try_for_each(|&bit| batch.step(&[Line::splat(bit)]))?;
                std::hint::black_box(batch.states());
            }
            Ok(())
        })?;
    }
    Ok(())
}

pub(super) fn tune_serial(bench: &mut Bench) -> Result<()> {
    let protocol = Parity::new(6)?.serial().nodes(100).budget(48);
    tune(bench, 6, if bench.quick { protocol.budget(16) } else { protocol })
}

pub(super) fn tune_parallel(bench: &mut Bench) -> Result<()> {
    let budget = if bench.quick { 32 } else { 96 };
    tune(bench, 50, Parity::new(50)?.symmetric().nodes(32).budget(budget))
}

fn tune<T: Real>(bench: &mut Bench, order: usize, protocol: Protocol<T>) -> Result<()> {
    let protocol = without_early_stop(protocol).seed(bench.seed);
    let (nodes, budget) = (protocol.settings.base.reservoir.nodes, protocol.settings.tuning.budget);
    let arguments = json!({
        "serial": protocol.settings.base.input == InputScheme::SERIAL, "order": order, "nodes": nodes, "budget": budget,
        "words": protocol.test_stream().labels().len(), "seed": bench.seed,
        "low": protocol.settings.ranges.low.values(), "high": protocol.settings.ranges.high.values(),
    });
    let case = Case { nodes, label: format!("n = {order}, {budget} evaluations") };
    bench.compare(case, ("parity", "tune"), arguments, || Ok(protocol.search()?))
}

/// One cell of the sweep, on two threads and on one.
pub(super) fn threads(bench: &mut Bench) -> Result<()> {
    let protocol = without_early_stop(Parity::new(5)?.serial().nodes(30).budget(32));
    let (seed, case) = (bench.seed, Case { nodes: 30, label: "8 serial tunings".into() });
    bench.compare_threads(case, || {
        Ok((0..8)
            .into_par_iter()
            .map(|at| protocol.seed(seed.wrapping_add(at)).tune())
            .collect::<Result<Vec<_>, _>>()?)
    })
}

fn without_early_stop<T: Real>(mut protocol: Protocol<T>) -> Protocol<T> {
    protocol.settings.tuning.safe_margin = f64::INFINITY;
    protocol
}
