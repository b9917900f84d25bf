//! The rule by which a call is timed, and how its time is printed.

use std::hint::black_box;
use std::time::Instant;

use anyhow::Result;

/// A call is repeated for this many seconds, and the fastest run counts.
pub const PATIENCE: f64 = 0.15;
pub const MIN_RUNS: usize = 3;
/// No further run starts after this many seconds.
pub const SLOW: f64 = 2.0;

pub fn best_seconds<R>(mut call: impl FnMut() -> Result<R>) -> Result<f64> {
    let (mut runs, mut total, mut best) = (0, 0.0, f64::INFINITY);
    while total < SLOW && (runs < MIN_RUNS || total < PATIENCE) {
        let start = Instant::now();
        black_box(call()?);
        let seconds = start.elapsed().as_secs_f64();
        (runs, total, best) = (runs + 1, total + seconds, best.min(seconds));
    }
    Ok(best)
}

pub fn on_threads<R: Send>(threads: usize, work: impl FnOnce() -> Result<R> + Send) -> Result<R> {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build()?.install(work)
}

/// Three digits and a unit.
pub fn duration(seconds: f64) -> String {
    let (unit, scale) = [("s", 1.0), ("ms", 1e3), ("µs", 1e6)]
        .into_iter()
        .find(|unit| seconds * unit.1 >= 1.0)
        .unwrap_or(("ns", 1e9));
    let value = seconds * scale;
    format!("{value:.*} {unit}", 2usize.saturating_sub(value.log10() as usize))
}
