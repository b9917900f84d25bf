//! Stores three rhythms in one reservoir, recalls them, blends two, and saves the memory.
//!
//! `cargo run --release --example conceptors`

use std::f64::consts::TAU;

use echoform::memory::{Loading, Memory, Rollout};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let sine = |period: f64| (0..1500).map(|n| (TAU * f64::from(n) / period).sin()).collect::<Vec<_>>();
    let beat = [0.9, -0.6, 0.1, -0.9, 0.4].repeat(300);
    let memory =
        Loading::default().seed(1).fit([("slow", &sine(14.2)), ("fast", &sine(10.7)), ("beat", &beat)])?;

    for recall in memory.recall() {
        let run = memory.generate(&recall.name, Rollout::steps(48))?;
        println!(
            "{}  {}  aperture {:>4}, error {:.0e}",
            recall.name,
            bars(run.outputs.as_slice()),
            recall.aperture,
            recall.error
        );
    }

    let library = memory.library();
    let halfway = library.morph([("slow", 0.5), ("fast", 0.5)])?;
    println!("half  {}", bars(memory.generate(&halfway, Rollout::steps(48))?.outputs.as_slice()));
    let fade = |step: usize| [1.0 - step as f64 / 47.0, step as f64 / 47.0];
    println!(
        "fade  {}",
        bars(memory.generate_morph(["slow", "beat"], fade, Rollout::steps(48))?.outputs.as_slice())
    );

    let sines = library.require("slow")?.or(library.require("fast")?)?;
    let all = sines.or(library.require("beat")?)?;
    println!(
        "The sines use {:.0}% of state space, and all three {:.0}%.",
        100.0 * sines.quota(),
        100.0 * all.quota()
    );

    let folder = tempfile::tempdir()?;
    memory.save(folder.path().join("rhythms.json"))?;
    assert_eq!(Memory::load(folder.path().join("rhythms.json"))?, memory);
    Ok(())
}

/// Draws values from −1 to 1 as a row of bars.
fn bars(values: &[f64]) -> String {
    let level = |value: &f64| ((4.0 * (value + 1.0)) as usize).min(7);
    values.iter().map(|value| ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'][level(value)]).collect()
}
