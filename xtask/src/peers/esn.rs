//! The echo state jobs. As for the peers, the reservoir is built before the clock starts.

use anyhow::Result;
use echoform::Esn;
use echoform::esn::Scaling;
use echoform::readout::{Ridge, Rls, Solver};
use echoform::reservoir::ReservoirSpec;

use super::bench::{Bench, Case};
use crate::waves::{WASHOUT, Waves};

const SEQUENCES: usize = 256;
/// Nodes and channels.
const SIZES: &[(usize, usize)] =
    &[(7, 1), (37, 1), (100, 1), (333, 1), (333, 3), (333, 40), (1000, 1), (2500, 1)];

/// Every size at `steps` steps, and then N = 333 at the `other` lengths.
pub(super) fn cases(bench: &Bench, steps: usize, other: &[usize]) -> Vec<Waves> {
    let waves = |(nodes, channels), steps| Waves::new(nodes, channels, steps, bench.seed);
    if bench.quick {
        return vec![waves((100, 1), steps)];
    }
    let lengths = other.iter().map(|&steps| waves((333, 1), steps));
    SIZES.iter().map(|&size| waves(size, steps)).chain(lengths).collect()
}

/// For the jobs whose time is mostly the recurrent product, which depends on the topology.
pub(super) fn running_cases(bench: &Bench, other: &[usize]) -> Vec<Waves> {
    let mut cases = cases(bench, 2000, other);
    let scattered = |nodes| Waves { scattered: true, ..Waves::new(nodes, 1, 2000, bench.seed) };
    cases.extend([333, 2500].map(scattered).into_iter().filter(|_| !bench.quick));
    cases
}

/// Times `ours` beside the peers of this `function` in `esn.py`.
fn compare<R>(
    bench: &mut Bench,
    function: &str,
    waves: Waves,
    ours: impl FnMut() -> Result<R>,
) -> Result<()> {
    let case = Case { nodes: waves.nodes, label: waves.label() };
    bench.compare(case, ("esn", function), serde_json::json!({ "case": waves }), ours)
}

pub(super) fn build(bench: &mut Bench) -> Result<()> {
    for &nodes in if bench.quick { &[333][..] } else { &[333, 2500] } {
        let spec = Waves { scattered: true, ..Waves::new(nodes, 1, 0, bench.seed) }.reservoir();
        // The work depends on the gap between the largest eigenvalues, so both sides get the same matrices.
        let specs = [0, 1, 2, 3].map(|draw| spec.seed(bench.seed.wrapping_add(draw)));
        let entries = |spec: &ReservoirSpec| Ok(Vec::from_iter(spec.build(1)?.recurrent_weights().entries()));
        let arguments = serde_json::json!({ "nodes": nodes, "matrices": specs.iter().map(entries).collect::<Result<Vec<_>>>()? });
        let case = Case { nodes, label: "4 reservoirs, `InDegree`".into() };
        bench.compare(case, ("radius", "build"), arguments, || {
            specs.iter().try_for_each(|spec| Ok(spec.build(1).map(drop)?))
        })?;
    }
    Ok(())
}

pub(super) fn run(bench: &mut Bench) -> Result<()> {
    running_cases(bench, &[20, 100_000]).into_iter().try_for_each(|waves| {
        let (model, inputs) = (waves.trained()?, waves.inputs());
        compare(bench, "run", waves, || Ok(model.predict(&inputs)?))
    })
}

pub(super) fn step(bench: &mut Bench) -> Result<()> {
    running_cases(bench, &[]).into_iter().try_for_each(|waves| {
        let (model, inputs) = (waves.trained()?, waves.inputs());
        let mut state = model.state();
        compare(bench, "step", waves, || {
            let mut inputs = inputs.as_slice().chunks_exact(waves.channels);
            inputs.try_fold(0.0, |sum, input| Ok(sum + model.step(&mut state, input)?[0]))
        })
    })
}

pub(super) fn forecast(bench: &mut Bench) -> Result<()> {
    running_cases(bench, &[20]).into_iter().try_for_each(|waves| {
        let ([series, _], [history, _]) = (waves.pairs(400), waves.pairs(WASHOUT));
        let model = waves.spec()?.fit_forecaster(&series)?;
        compare(bench, "forecast", waves, || Ok(model.forecast(&history, waves.steps)?))
    })
}

pub(super) fn batch(bench: &mut Bench) -> Result<()> {
    cases(bench, 50, &[]).into_iter().try_for_each(|waves| {
        let (model, many) = (waves.trained()?, vec![waves.inputs(); SEQUENCES]);
        compare(bench, "batch", Waves { sequences: SEQUENCES, ..waves }, || Ok(model.predict_many(&many)?))
    })
}

pub(super) fn fit_cholesky(bench: &mut Bench) -> Result<()> {
    fit(bench, Solver::Cholesky)
}

pub(super) fn fit_default(bench: &mut Bench) -> Result<()> {
    fit(bench, Solver::Auto)
}

fn fit(bench: &mut Bench, solver: Solver) -> Result<()> {
    cases(bench, 10_000, &[500, 100_000]).into_iter().try_for_each(|waves| {
        let spec = waves.spec()?.readout(Ridge::fixed(waves.penalty).solver(solver));
        let [inputs, targets] = waves.pairs(waves.steps);
        compare(bench, "fit", waves, || Ok(spec.fit_regressor(&inputs, &targets)?))
    })
}

pub(super) fn rls(bench: &mut Bench) -> Result<()> {
    cases(bench, 1000, &[]).into_iter().try_for_each(|waves| {
        let waves = if waves.nodes < 1000 { waves } else { Waves { steps: 100, ..waves } };
        let (unit, [inputs, targets]) = (Scaling::identity(waves.channels)?, waves.pairs(waves.steps));
        let rls = Rls::default().forgetting(waves.forgetting).penalty(waves.penalty);
        let mut learner = waves.spec()?.washout(0).learner(&unit, &unit, rls)?;
        compare(bench, "rls", waves, || Ok(learner.learn_series(&inputs, &targets)?))
    })
}

/// A batch, one large fit by each solver, and a search, on two threads and on one.
pub(super) fn threads(bench: &mut Bench) -> Result<()> {
    let waves = Waves { sequences: SEQUENCES, ..Waves::new(333, 1, 200, bench.seed) };
    let case = |nodes, label| Case { nodes, label };
    let (model, many) = (waves.trained()?, vec![waves.inputs(); SEQUENCES]);
    bench.compare_threads(case(waves.nodes, waves.label()), || Ok(model.predict_many(&many)?))?;
    for (nodes, solver) in [(1000, Solver::Auto), (2500, Solver::Auto), (1000, Solver::Qr)] {
        let waves = Waves::new(nodes, 1, 10_000, bench.seed);
        let spec = waves.spec()?.readout(Ridge::fixed(waves.penalty).solver(solver));
        let ([inputs, targets], label) = (waves.pairs(waves.steps), format!("one fit, solver {solver:?}"));
        bench.compare_threads(case(nodes, label), || Ok(spec.fit_regressor(&inputs, &targets)?))?;
    }
    let (spec, [series, _]) = (Esn::spec(100).seed(waves.seed), waves.pairs(3000));
    bench.compare_threads(case(100, "tuning a forecaster, 32 evaluations".into()), || {
        Ok(spec.tune().budget(32).forecaster(&series)?)
    })
}
