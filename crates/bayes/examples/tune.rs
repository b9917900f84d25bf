//! Tunes a small iterative solver over a mixed space, with a checkpoint in the middle.
//!
//! Run with `cargo run --release -p echoform-bayes --example tune`.

use std::error::Error;

use echoform_bayes::{Optimizer, Outcome, Space};

/// The loss after 200 steps of gradient descent with momentum on an ill-conditioned quadratic.
/// It spans hundreds of orders of magnitude, and overflows where the steps are too long.
fn final_loss(rate: f64, momentum: f64, warmup: i64, nesterov: bool) -> f64 {
    let settle = |curvature: f64| {
        let (mut x, mut velocity) = (1.0, 0.0);
        for step in 1..=200 {
            let ramp = (f64::from(step) / warmup as f64).min(1.0);
            let ahead = if nesterov { x + momentum * velocity } else { x };
            velocity = momentum * velocity - ramp * rate * curvature * ahead;
            x += velocity;
        }
        curvature * x * x
    };
    [1.0, 30.0, 1000.0].map(settle).iter().sum()
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut space = Space::new();
    let rate = space.log("rate", 1e-5..=1e-1)?;
    let momentum = space.linear("momentum", 0.0..=0.99)?;
    let warmup = space.integer("warmup", 1..=50)?;
    let method = space.categorical("method", ["heavy ball", "Nesterov"])?;
    let objective = |trial: &echoform_bayes::Trial| {
        final_loss(trial[rate], trial[momentum], trial[warmup], trial.label(method) == "Nesterov")
    };

    let folder = tempfile::tempdir()?;
    let checkpoint = folder.path().join("search.json");
    let mut optimizer = Optimizer::new(space).seed(1);
    let early = optimizer.minimize(20, objective)?;
    optimizer.save(&checkpoint)?;
    println!("after {} trials: {:.2e} at {}", early.evaluations, early.loss, early.trial);

    let mut resumed = Optimizer::load(&checkpoint)?;
    let best = resumed.minimize(60, objective)?;
    println!("after {} trials: {:.2e} at {}", best.evaluations, best.loss, best.trial);
    println!(
        "failed trials: {}",
        resumed.trials().filter(|(_, outcome)| *outcome == Outcome::Failed).count()
    );
    Ok(())
}
