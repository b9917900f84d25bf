//! The test that tells an outlier from the tail of a channel's own distribution.

use super::neighbours::{Observed, around};
use crate::stats::{ROUNDING, extent, is_intermittent, quantile};

/// With fewer values, nothing can be called unusual.
const FEWEST: usize = 6;
/// An outlier's distance is this many times the reference, and more in a short channel.
const RATIO: f64 = 3.0;
/// The same in an intermittent channel, since the sizes of bursts have a heavy tail.
const INTERMITTENT_RATIO: f64 = 15.0;
/// The steps on each side within which a burst shelters its peak.
const BURST: usize = 12;

/// A value that does not belong with the others.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Outlier {
    /// The row, from 0.
    pub channel: usize,
    /// The column, from 0.
    pub step: usize,
    /// What stands there.
    pub value: f64,
    /// What its neighbours suggest.
    pub expected: f64,
}

/// The outliers of `adjusted`, which is `plain` or that without its season, as channel 0.
///
/// As in Dixon's test, the largest distances are compared with the next largest. Two values, and one more in 500,
/// may be bad, so the reference is the distance that follows those.
pub(super) fn detect(adjusted: &Observed, plain: &Observed, period: Option<usize>) -> Vec<Outlier> {
    let (values, count) = (&adjusted.values, adjusted.values.len());
    if count < FEWEST {
        return Vec::new();
    }
    let (distances, tail) = (adjusted.distances(), 3 + count / 40);
    let cut = extent(distances.iter().copied()).1 / RATIO;
    // The usual case, which needs no sorting.
    if distances.iter().filter(|&&distance| distance >= cut).count() >= tail {
        return Vec::new();
    }
    let mut suspects: Vec<_> = (0..count).collect();
    let farthest_first =
        |one: &usize, other: &usize| distances[*other].total_cmp(&distances[*one]).then(one.cmp(other));
    suspects.select_nth_unstable_by(tail - 1, farthest_first);
    let ordinary = extent(suspects.drain(tail..).map(|at| plain.values[at]));
    suspects.sort_by(farthest_first);

    let recurs = |at: usize| {
        let apart = |other: &usize| plain.steps[at].abs_diff(plain.steps[*other]);
        let others =
            suspects.iter().filter(|other| apart(other) > 2 && distances[**other] > distances[at] / 2.0);
        years(count).chain(period).any(|cycle| adjusted.recurs(&distances, at, cycle, 1))
            || others.map(apart).min().is_some_and(|cycle| adjusted.recurs(&distances, at, cycle, 2))
    };
    let flat = 2 * plain.values.windows(2).filter(|pair| pair[0] == pair[1]).count() >= count;
    let (allowed, mut isolated, mut distinct) = (2 + count / 500, Vec::<usize>::new(), 0);
    let mut reference = distances[suspects[tail - 1]];
    for &at in suspects.iter().filter(|&&at| !recurs(at)) {
        // Among values that vary, one that repeats exactly is a code, and counts once.
        distinct +=
            usize::from(flat || isolated.iter().all(|&other| plain.values[other] != plain.values[at]));
        if distinct > allowed {
            reference = distances[at];
            break;
        }
        isolated.push(at);
    }

    let intermittent = is_intermittent(&plain.values);
    if intermittent && reference == 0.0 {
        return Vec::new();
    }
    let ratio = if intermittent { INTERMITTENT_RATIO } else { RATIO + 45.0 / count as f64 };
    let reference = reference.max(resolution(&plain.values, ordinary, flat));
    let is_outlier = |&at: &usize| {
        let local = quantile(around(&distances, at, BURST), 0.85);
        distances[at] > ratio * reference.max(local) && adjusted.stands_out(at)
    };
    let outlier = |at: usize| Outlier {
        channel: 0,
        step: adjusted.steps[at],
        value: values[at],
        expected: adjusted.expected(at),
    };
    let mut found: Vec<_> = isolated.into_iter().filter(is_outlier).collect();
    // The lesser step of a spike of two is much nearer to the greater than to what was expected.
    for peak in found.clone() {
        let is_part = |&at: &usize| {
            2.0 * (values[at] - values[peak]).abs() < (values[at] - adjusted.expected(peak)).abs()
                && adjusted.stands_out(at)
        };
        found.extend((peak.saturating_sub(1)..count.min(peak + 2)).filter(is_part));
    }
    found.sort_unstable();
    found.dedup();
    found.into_iter().map(outlier).collect()
}

/// A year of months, weeks or days, if so many steps hold one and a half. An event that keeps to one needs to be seen
/// only twice.
pub(super) fn years(steps: usize) -> impl Iterator<Item = usize> {
    [12, 52, 365].into_iter().filter(move |year| 3 * year <= 2 * steps)
}

pub(crate) fn are_whole(values: &[f64]) -> bool {
    values.iter().all(|value| value.fract() == 0.0)
}

/// The least distance that means anything, in a channel whose ordinary values span `low..high`.
fn resolution(values: &[f64], (low, high): (f64, f64), flat: bool) -> f64 {
    let unit = if are_whole(values) { 1.0 } else { ROUNDING * low.abs().max(high.abs()) };
    // A channel of steps may go anywhere in its range at any time.
    unit.max((high - low) * if flat { 0.4 } else { 0.1 })
}
