//! Regrets on standard functions, against the peers' stored ones.

use std::collections::BTreeMap;

use echoform_bayes::{Error, Optimizer, Trial};

use crate::objectives::{HARTMANN, PROBLEMS, Problem};
use crate::{cube, median};

const SEEDS: u64 = 20;
const BUDGETS: [usize; 2] = [50, 100];

/// A line of `benches/peers/optimizer_regret.py`.
#[derive(serde::Deserialize)]
struct Search {
    peer: String,
    function: String,
    seed: u64,
    best: BTreeMap<usize, f64>,
}

/// The peer's regret from each seed that it was run with. Of two searches from one seed, the later counts.
fn stored(peer: &str, problem: &Problem, budget: usize) -> Vec<f64> {
    let lines = include_str!("../fixtures/peer_regrets.jsonl").lines();
    let searches = lines.map(|line| serde_json::from_str::<Search>(line).unwrap());
    let by_seed: BTreeMap<_, _> = (searches
        .filter(|search| search.peer == peer && search.function == problem.name))
    .filter_map(|search| Some((search.seed, search.best.get(&budget)? - problem.minimum)))
    .collect();
    by_seed.into_values().collect()
}

#[test]
fn regret_is_no_worse_than_the_peers_on_four_problems_of_five() {
    let mut wins = [0; 2];
    for problem in &PROBLEMS {
        let search = |seed| {
            let mut optimizer = Optimizer::new(cube(problem.bounds.len())).seed(seed);
            BUDGETS.map(|budget| {
                optimizer
                    .minimize(budget - optimizer.evaluations(), |trial| problem.regret(trial))
                    .unwrap()
                    .loss
            })
        };
        let regrets: Vec<_> = (0..SEEDS).map(search).collect();
        assert!(regrets.iter().flatten().all(|&regret| regret > -1e-12));
        for (index, budget) in BUDGETS.into_iter().enumerate() {
            let ours = median(regrets.iter().map(|regrets| regrets[index]));
            print!("{}, {budget} evaluations: {ours:.2e}", problem.name);
            let beaten = ["scikit-optimize", "egobox"].map(|peer| {
                let mut theirs = stored(peer, problem, budget);
                let seeds = theirs.len();
                // A seed that was not run counts as perfect, which bounds the peer's median from below.
                theirs.resize(SEEDS as usize, 0.0);
                let theirs = median(theirs);
                print!(", {peer} {theirs:.2e} ({seeds} seeds)");
                ours <= theirs
            });
            println!();
            wins[index] += usize::from(beaten == [true; 2]);
        }
    }
    assert!(wins.iter().all(|&wins| wins >= 4), "{wins:?}");
}

#[test]
fn a_long_search_leaves_the_second_minimum() {
    let evaluate =
        |trials: &[Trial]| Ok::<_, Error>(trials.iter().map(|trial| HARTMANN.regret(trial)).collect());
    let mut trapped = 0;
    for seed in 100..110 {
        let mut optimizer = Optimizer::new(cube(6)).seed(seed).target(0.01);
        trapped += usize::from(optimizer.minimize_batched(96, 8, evaluate).unwrap().loss > 0.1);
        assert!(optimizer.minimize_batched(904, 8, evaluate).unwrap().loss <= 0.01);
    }
    assert!(trapped > 0, "no search was trapped, so none had to leave");
}
