//! Codes for a missing value, which come in runs and in any number, and so are each other's neighbours.

use super::detector::Outlier;
use super::neighbours::Observed;
use crate::stats::{extent, quantile};

/// Fewer of one value are left to the test for isolated ones.
const FEWEST: usize = 3;
/// A channel with fewer other values holds settings or categories.
const LEVELS: usize = 8;

/// Takes the codes out of a channel, and returns them as channel 0.
pub(super) fn take_codes(observed: &mut Observed) -> Vec<Outlier> {
    let mut taken = Vec::new();
    while let Some(code) = <[f64; 2]>::from(extent(observed.values.iter().copied()))
        .into_iter()
        .find(|&extreme| is_code(observed, extreme))
    {
        let pairs = || observed.steps.iter().copied().zip(observed.values.iter().copied());
        taken.extend(pairs().filter(|pair| pair.1 == code));
        let (steps, values) = pairs().filter(|pair| pair.1 != code).unzip();
        *observed = Observed { steps, values };
    }
    let outlier = |(step, value)| {
        let before = observed.steps.partition_point(|&other| other < step);
        let sides = observed.values[before.saturating_sub(1)..=before.min(observed.values.len() - 1)].iter();
        Outlier { channel: 0, step, value, expected: quantile(sides.copied(), 0.5) }
    };
    taken.into_iter().map(outlier).collect()
}

/// Whether the channel's least or greatest value repeats exactly, far from all others and at no regular times.
fn is_code(Observed { steps, values }: &Observed, extreme: f64) -> bool {
    if extreme == 0.0 || values.iter().filter(|&&value| value == extreme).count() < FEWEST {
        return false;
    }
    let others = || values.iter().copied().filter(|&value| value != extreme);
    let (low, high) = extent(others());
    // The more that it looks like a code, the nearer it may be, in ranges of the others.
    let ranges = if extreme < 0.0 && low >= 0.0 {
        0.05
    } else if format!("{:e}", extreme.abs()).starts_with("9.9") {
        1.0
    } else {
        10.0
    };
    let distance = (low - extreme).max(extreme - high);
    // One of the others' own size is a plateau, such as a regular price among offers.
    let is_plateau = (0.5..=2.0).contains(&(extreme / if extreme > high { high } else { low }));
    if is_plateau || distance <= ranges * (high - low) {
        return false;
    }
    let mut levels: Vec<_> = others().collect();
    levels.sort_by(f64::total_cmp);
    levels.dedup();
    let starts =
        (0..values.len()).filter(|&at| values[at] == extreme && (at == 0 || values[at - 1] != extreme));
    let starts: Vec<_> = starts.map(|at| steps[at] as f64).collect();
    let (shortest, longest) = extent(starts.windows(2).map(|pair| pair[1] - pair[0]));
    let recurs = starts.len() >= FEWEST && longest <= 1.15 * shortest;
    levels.len() >= LEVELS && distance > 4.0 * (high - low) / levels.len() as f64 && !recurs
}
