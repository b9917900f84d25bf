//! The optimizer's own cost, and the time that tuning takes.

use std::ops::ControlFlow;

use anyhow::{Result, ensure};
use echoform::Esn;
use echoform_tasks::systems::{Flow, Lorenz63, MackeyGlass, Narma};
use serde_json::json;

use super::{Bench, Case};
use crate::rosenbrock::{self, DIMENSIONS};

const NODES: usize = 100;
const STEPS: usize = 3000;
const HELD_OUT: f64 = 0.3;
/// A peer that has not reached the error in this many trials counts as if it had. echoform has to reach it.
const PEER_BUDGET: usize = 100;

pub(super) fn optimizer(bench: &mut Bench) -> Result<()> {
    let (budget, seed) = (if bench.quick { 20 } else { 100 }, bench.seed);
    for (peer, target) in [("scikit-optimize", 100.0), ("egobox", 5.0)] {
        let case = Case { nodes: DIMENSIONS, label: format!("N dimensions, {budget} evaluations"), target };
        let arguments = json!({ "peer": peer, "dimensions": DIMENSIONS, "budget": budget, "seed": seed });
        bench.compare(case, ("optimizer", "overhead"), arguments, || rosenbrock::search(budget, seed))?;
    }
    Ok(())
}

/// Searches from several seeds, each until it reaches a validation error. That is the median of what the better
/// peer reached in 50 trials from seeds 100 to 104.
pub(super) fn tune(bench: &mut Bench) -> Result<()> {
    let seeds =
        Vec::from_iter((0..if bench.quick { 1 } else { 5 }).map(|index| bench.seed.wrapping_add(index)));
    let chaos = MackeyGlass::default().series(STEPS + 10, 0)?;
    let flow = Lorenz63::default().series(STEPS, 0)?;
    let tasks = [
        ("NARMA-10", Narma::default().series(STEPS, 0)?, 0.23),
        ("Mackey-Glass", (chaos.columns(0, STEPS).into(), chaos.columns(10, STEPS).into()), 1.7e-3),
        ("Lorenz-63, z from x", (flow.rows(0, 1).into(), flow.rows(2, 1).into()), 6.6e-4),
    ];
    for (name, (inputs, targets), error) in tasks {
        let label = format!("{name} to an error of {error}, {} searches", seeds.len());
        let arguments = json!({
            "inputs": inputs.as_slice(), "targets": targets.as_slice(), "nodes": NODES, "held_out": HELD_OUT,
            "error": error, "budget": PEER_BUDGET, "seeds": seeds,
        });
        bench.compare(Case { nodes: NODES, label, target: 20.0 }, ("tuning", "tune"), arguments, || {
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
