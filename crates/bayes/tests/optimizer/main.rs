//! The optimizer through its public interface.

mod asking;
mod extremes;
mod hard_objectives;
mod objectives;
mod regret;
mod saving;
mod spaces;
mod stopping;

use echoform_bayes::{Error, Optimizer, Outcome, Param, Space, Trial};

/// The unit cube, with dimensions `x0`, `x1` and so on.
fn cube(dimensions: usize) -> Space {
    let mut space = Space::new();
    for j in 0..dimensions {
        space.linear(&format!("x{j}"), 0.0..=1.0).unwrap();
    }
    space
}

fn numbers(trial: &Trial) -> Vec<f64> {
    trial.values().filter_map(|(_, value)| value.as_f64()).collect()
}

/// The squared distance from (0.3, 0.3, …).
fn bowl(trial: &Trial) -> f64 {
    numbers(trial).iter().map(|x| (x - 0.3).powi(2)).sum()
}

fn bowls(trials: &[Trial]) -> Result<Vec<f64>, Error> {
    Ok(trials.iter().map(bowl).collect())
}

fn history(optimizer: &Optimizer) -> Vec<(Trial, Outcome)> {
    optimizer.trials().map(|(trial, outcome)| (trial.clone(), outcome)).collect()
}

fn assert_distinct(optimizer: &Optimizer) {
    let points: std::collections::HashSet<_> =
        optimizer.trials().map(|(trial, _)| trial.to_string()).collect();
    assert_eq!(points.len(), optimizer.trials().len());
}

fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T, Error>, words: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(words), "{message:?} lacks {words:?}");
}

/// One dimension of each kind.
struct Mixed {
    space: Space,
    radius: Param<f64>,
    ridge: Param<f64>,
    nodes: Param<i64>,
    shape: Param<usize>,
}

impl Mixed {
    fn new() -> Self {
        let mut space = Space::new();
        Self {
            radius: space.linear("radius", 0.1..=2.0).unwrap(),
            ridge: space.log("ridge", 1e-9..=1e-1).unwrap(),
            nodes: space.integer("nodes", -5..=20).unwrap(),
            shape: space.categorical("shape", ["ring", "line", "7", "\"star\""]).unwrap(),
            space,
        }
    }

    fn optimizer(&self, seed: u64) -> Optimizer {
        Optimizer::new(self.space.clone()).seed(seed)
    }

    /// Zero at radius 0.9, ridge 1e-6, 12 nodes and the shape "line". Fails at large radii.
    fn loss(&self, trial: &Trial) -> f64 {
        let loss = (trial[self.radius] - 0.9).powi(2)
            + 0.05 * (trial[self.ridge].log10() + 6.0).powi(2)
            + 0.01 * (trial[self.nodes] as f64 - 12.0).powi(2)
            + [0.5, 0.0, 1.0, 0.3][trial[self.shape]];
        if trial[self.radius] > 1.7 { f64::NAN } else { loss }
    }
}
