//! What this machine can do at best, and what a call takes of its memory.

use std::fs;
use std::hint::black_box;

use anyhow::Result;
use echoform::linalg::simd::{Arch, Line, Simd, Vector, WithSimd, line_fits_register};

use crate::timing::best_seconds;

/// Lines that one timed call works through.
const LINES: usize = 24 << 16;

/// The time of one multiply-add of a line, with nothing else to do.
pub fn multiply_add_seconds() -> Result<f64> {
    Ok(seconds(|| MultiplyAdds)? / LINES as f64)
}

/// The time to read `bytes` bytes again, from whichever cache holds them.
pub fn read_seconds(bytes: usize) -> Result<f64> {
    let lines = vec![Line::splat(1.0); bytes.div_ceil(size_of::<Line<f64>>())];
    let passes = LINES.div_ceil(lines.len());
    Ok(seconds(|| Reads { lines: &lines, passes })? / passes as f64)
}

fn seconds<K: WithSimd>(kernel: impl Fn() -> K) -> Result<f64> {
    best_seconds(|| Ok(Arch::new().dispatch(kernel())))
}

/// The result of `work`, and the most memory that the process held meanwhile. Only Linux tells that.
pub fn with_peak_bytes<R>(work: impl FnOnce() -> R) -> (R, Option<f64>) {
    let (reset, result) = (fs::write("/proc/self/clear_refs", "5"), work());
    let status = reset.and_then(|()| fs::read_to_string("/proc/self/status")).unwrap_or_default();
    let peak =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB")?.trim().parse().ok());
    (result, peak.map(|kibibytes: f64| 1024.0 * kibibytes))
}

struct MultiplyAdds;

impl WithSimd for MultiplyAdds {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        if line_fits_register::<S>() { chains::<S, 12>(simd) } else { chains::<S, 6>(simd) }
    }
}

#[inline(always)]
fn chains<S: Simd, const K: usize>(simd: S) {
    let mut sums = Vector::new(simd, black_box([Line::<f64>::zero(); K]));
    let half = sums.constant(black_box(0.5));
    for _ in 0..LINES / K {
        sums = sums.mul_add(half, half);
    }
    black_box(sums.lines);
}

struct Reads<'a> {
    lines: &'a [Line<f64>],
    passes: usize,
}

impl WithSimd for Reads<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let mut sums = Vector::<f64, S, 6>::splat(simd, 0.0);
        for _ in 0..self.passes {
            for &lines in black_box(self.lines).as_chunks().0 {
                sums = sums + Vector::new(simd, lines);
            }
        }
        black_box(sums.lines);
    }
}
