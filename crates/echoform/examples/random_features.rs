//! Stores six waves with one vector each as their conceptors, and blends two.
//!
//! `cargo run --release --example random_features`

use std::f64::consts::TAU;

use echoform::memory::{FeatureLoading, Rollout};

fn main() -> Result<(), echoform::Error> {
    let wave = |period: f64| {
        (format!("period {period}"), Vec::from_iter((0..1000).map(|n| (TAU * f64::from(n) / period).sin())))
    };
    let waves = [4.5, 6.2, 8.8, 9.8, 13.1, 17.0].map(wave);
    let memory = FeatureLoading::default().fit(waves.iter().map(|(name, signal)| (name, signal)))?;
    for recall in memory.recall() {
        let open = memory.conceptor(&recall.name)?.iter().filter(|&&weight| weight > 0.0).count();
        println!(
            "{}: error {:.0e}, with {open} of {} features open",
            recall.name,
            recall.error,
            memory.features()
        );
    }

    let halfway = memory.morph([("period 8.8", 0.5), ("period 9.8", 0.5)])?;
    let run = memory.generate(&halfway, Rollout::steps(5000))?.outputs;
    let rises = run.as_slice().windows(2).filter(|pair| pair[0] < 0.0 && pair[1] >= 0.0).count();
    println!("Halfway between 8.8 and 9.8, the period is {:.1}.", 5000.0 / rises as f64);
    Ok(())
}
