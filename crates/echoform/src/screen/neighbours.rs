//! How a value compares with its neighbours in time, and with those whole cycles away.

use std::cmp::Ordering;

use crate::stats::quantile;

/// The neighbours on each side.
const REACH: usize = 4;

/// The values of a channel that are not gaps, with their steps.
pub(super) struct Observed {
    pub steps: Vec<usize>,
    pub values: Vec<f64>,
}

impl Observed {
    pub fn new(values: &[f64]) -> Self {
        let steps: Vec<_> = (0..values.len()).filter(|&step| values[step].is_finite()).collect();
        Self { values: steps.iter().map(|&step| values[step]).collect(), steps }
    }

    /// Each value's distance from its second closest neighbour. Two bad values do not vouch for each other.
    pub fn distances(&self) -> Vec<f64> {
        let padded = [&[f64::INFINITY; REACH], &self.values[..], &[f64::INFINITY; REACH]].concat();
        // Comparisons, unlike `f64::min`, compile to single vector instructions.
        let ordered = |one: f64, other: f64| {
            (if one < other { one } else { other }, if one > other { one } else { other })
        };
        let distance = |window: &[f64; 2 * REACH + 1]| {
            let (mut closest, mut second) = (f64::INFINITY, f64::INFINITY);
            for offset in 1..=REACH {
                for neighbour in [window[REACH - offset], window[REACH + offset]] {
                    let (near, far) = ordered(closest, (neighbour - window[REACH]).abs());
                    (closest, second) = (near, ordered(second, far).0);
                }
            }
            second
        };
        padded.array_windows().map(distance).collect()
    }

    fn neighbours(&self, at: usize) -> impl Iterator<Item = f64> {
        around(&self.values, at, REACH)
    }

    /// The median of a value's neighbours.
    pub fn expected(&self, at: usize) -> f64 {
        quantile(self.neighbours(at), 0.5)
    }

    /// Whether a value is beyond all its neighbours but one, as one half way up a shift is not.
    pub fn stands_out(&self, at: usize) -> bool {
        let few = |side: Ordering| {
            self.neighbours(at).filter(|value| value.total_cmp(&self.values[at]) == side).count() <= 1
        };
        few(Ordering::Greater) || few(Ordering::Less)
    }

    /// Whether a value has its like in most of the two cycles before it and the two after, and in at least `fewest`:
    /// one that departs from its neighbours in the same direction, and by a distance within a factor of three.
    pub fn recurs(&self, distances: &[f64], at: usize, cycle: usize, fewest: usize) -> bool {
        let is_high = |at: usize| self.values[at] > self.expected(at);
        let is_alike = |other: usize| {
            (1.0 / 3.0..=3.0).contains(&(distances[other] / distances[at])) && is_high(other) == is_high(at)
        };
        // A year is no whole number of weeks, and a feast may keep to its weekday.
        let slack = (cycle + 16) / 40;
        let (mut seen, mut alike) = (0, 0);
        for centre in [-2, -1, 1, 2]
            .into_iter()
            .filter_map(|cycles| self.steps[at].checked_add_signed(cycles * cycle as isize))
        {
            if let Ok(place) = self.steps.binary_search(&centre) {
                seen += 1;
                alike += usize::from(
                    (place.saturating_sub(slack)..distances.len().min(place + slack + 1)).any(is_alike),
                );
            }
        }
        alike >= fewest && 2 * alike > seen
    }
}

/// The values up to `reach` places from `at`, without that one.
pub(super) fn around(values: &[f64], at: usize, reach: usize) -> impl Iterator<Item = f64> {
    values[at.saturating_sub(reach)..at].iter().chain(values[at + 1..].iter().take(reach)).copied()
}
