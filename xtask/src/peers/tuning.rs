//! The optimizer's own cost, and the time that tuning takes.

use std::ops::ControlFlow;

use anyhow::{Result, ensure};
use echoform::Esn;
use echoform_tasks::systems::{Flow, Henon, Rossler};
use serde_json::json;

use super::bench::{Bench, Case};
use crate::rosenbrock::{self, DIMENSIONS};

const NODES: usize = 100;
const STEPS: usize = 3000;
const HELD_OUT: f64 = 0.3;
/// A peer that has not reached the error in this many trials counts as if it had. echoform has to reach it.
const PEER_BUDGET: usize = 100;

pub(super) fn optimizer(bench: &mut Bench) -> Result<()> {
    let (budget, seed) = (if bench.quick { 20 } else { 100 }, bench.seed);
    let case = Case { nodes: DIMENSIONS, label: format!("N dimensions, {budget} evaluations") };
    let arguments = json!({ "dimensions": DIMENSIONS, "budget": budget, "seed": seed });
    bench.compare(case, ("optimizer", "overhead"), arguments, || rosenbrock::search(budget, seed))
}

/// Searches from several seeds, each until it reaches a validation error. That is the median of what the better
/// peer reached in 50 trials from seeds 100 to 104. Neither system had a part in choosing echoform's starting points.
pub(super) fn tune(bench: &mut Bench) -> Result<()> {
    let seeds =
        Vec::from_iter((0..if bench.quick { 1 } else { 5 }).map(|index| bench.seed.wrapping_add(index)));
    let (flow, map) = (Rossler::default().series(STEPS, 0)?, Henon::default().series(STEPS + 3, 0)?);
    let tasks = [
        ("Rössler, z from x", flow.rows(0, 1), flow.rows(2, 1), 3.1e-4),
        ("Hénon, x three steps ahead", map.view((0, 0), (1, STEPS)), map.view((0, 3), (1, STEPS)), 0.04),
    ];
    for (name, inputs, targets, error) in tasks {
        let (inputs, targets) = (inputs.into_owned(), targets.into_owned());
        let label = format!("{name} to an error of {error}, {} searches", seeds.len());
        let arguments = json!({
            "inputs": inputs.as_slice(), "targets": targets.as_slice(), "nodes": NODES, "held_out": HELD_OUT,
            "error": error, "budget": PEER_BUDGET, "seeds": seeds,
        });
        bench.compare(Case { nodes: NODES, label }, ("tuning", "tune"), arguments, || {
            seeds.iter().try_for_each(|&seed| {
                let tuning = Esn::spec(NODES).seed(seed).tune().budget(1000).validation(HELD_OUT).folds(1);
                let tuning = tuning.watch(|progress| match progress.best_loss {
                    Some(loss) if loss <= error => ControlFlow::Break(()),
                    _ => ControlFlow::Continue(()),
                });
                let loss = tuning.regressor(&inputs, &targets)?.loss;
                ensure!(loss <= error, "tuning on {name} from seed {seed} ended at {loss}, above {error}");
                Ok(())
            })
        })?;
    }
    Ok(())
}
