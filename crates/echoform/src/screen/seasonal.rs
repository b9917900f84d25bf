//! Screening a series whose trend and season would hide a bad value.

use super::codes;
use super::detector::{Outlier, are_whole, detect, years};
use super::neighbours::Observed;
use crate::stats::quantile;

/// A distance is unusual beyond this many times the upper quartile.
const UNUSUAL: f64 = 4.0;
/// Logarithms understate a spike among values that come near 0, so a miss by this many interdecile ranges counts too.
const GROSS: f64 = 5.0;

/// The outliers of one channel, as channel 0 and in the order of steps: among the values as they are, and once the
/// trend and season are taken out, by subtraction and for values of one sign by division.
pub fn seasonal_outliers(values: &[f64], period: Option<usize>) -> Vec<Outlier> {
    let (mut found, mut rest) = (codes(values), values.to_vec());
    let mut new = found.clone();
    // The worst values raise the reference, so the rest is judged once more without them.
    for _ in 0..2 {
        new.iter().for_each(|outlier| rest[outlier.step] = f64::NAN);
        new = isolated(&rest, period);
        if new.is_empty() {
            break;
        }
        found.extend(&new);
    }
    found.sort_by_key(|outlier| outlier.step);
    found
}

fn isolated(values: &[f64], period: Option<usize>) -> Vec<Outlier> {
    let (plain, period) = (Observed::new(values), period.filter(|period| (2..values.len()).contains(period)));
    let phases = period.filter(|&period| 2 * period < values.len()).unwrap_or(1);
    let search = |transformed: &[f64], undo: &dyn Fn(f64) -> f64| {
        let course = course(transformed, phases);
        let adjusted = Observed::new(&Vec::from_iter(
            transformed.iter().zip(&course).map(|(value, course)| value - course),
        ));
        let restored = |outlier: Outlier| Outlier {
            value: values[outlier.step],
            expected: undo(outlier.expected + course[outlier.step]),
            ..outlier
        };
        (
            Vec::from_iter(detect(&adjusted, &Observed::new(transformed), period).into_iter().map(restored)),
            adjusted,
        )
    };
    let (mut found, mut adjusted) = search(values, &|value| value);
    found.extend(detect(&plain, &plain, period));
    let low = quantile(values.iter().copied(), 0.1).max(-quantile(values.iter().copied(), 0.9));
    if low > 0.0 {
        // The inverse hyperbolic sine is a logarithm that also takes a zero or a sentinel. Small counts are noisy,
        // so for them it stays linear further up.
        let knee = (low / 10.0).max(if are_whole(&plain.values) { 5.0 } else { 0.0 });
        let logarithms: Vec<_> = values.iter().map(|value| (value / knee).asinh()).collect();
        let by_ratio;
        (by_ratio, adjusted) = search(&logarithms, &|value| knee * value.sinh());
        found.splice(..0, by_ratio);
    }
    let bulk = quantile(values.iter().copied(), 0.9) - quantile(values.iter().copied(), 0.1);
    let views = [adjusted, plain].map(View::new);
    found.retain(|&Outlier { step, value, expected, .. }| {
        // A peak that grew with the level is ordinary once fully adjusted. An event whose size varies is not, but
        // recurs, unless it changes sign as a sentinel does.
        let unexplained = views[0].unusual(step).is_some() || (value - expected).abs() > GROSS * bulk;
        unexplained && !(value * expected > 0.0 && views.iter().any(|view| view.has_event(step, period)))
    });
    found.sort_by_key(|outlier| outlier.step);
    found.dedup_by_key(|outlier| outlier.step);
    found
}

/// A channel under one adjustment, as a second opinion on what another has found.
struct View {
    observed: Observed,
    distances: Vec<f64>,
    ordinary: f64,
}

impl View {
    fn new(observed: Observed) -> Self {
        let distances = observed.distances();
        Self { ordinary: UNUSUAL * quantile(distances.iter().copied(), 0.75), observed, distances }
    }

    /// The place of this step's value, if its distance is unusual.
    fn unusual(&self, step: usize) -> Option<usize> {
        self.observed.steps.binary_search(&step).ok().filter(|&at| self.distances[at] > self.ordinary)
    }

    fn has_event(&self, step: usize, period: Option<usize>) -> bool {
        let mut cycles = years(self.distances.len()).chain(period);
        self.unusual(step)
            .is_some_and(|at| cycles.any(|cycle| self.observed.recurs(&self.distances, at, cycle, 1)))
    }
}

/// The trend and season, as the running sum of each phase's median change, which no outlier or shift moves.
fn course(values: &[f64], period: usize) -> Vec<f64> {
    let changes = || values.windows(2).map(|pair| pair[1] - pair[0]);
    let overall = quantile(changes(), 0.5);
    let change = |phase: usize| {
        // Two seasons cannot outvote each other, so the overall median breaks a tie.
        let mut votes: Vec<_> =
            changes().skip(phase).step_by(period).filter(|change| !change.is_nan()).collect();
        votes.extend(votes.len().is_multiple_of(2).then_some(overall));
        Some(quantile(votes, 0.5)).filter(|median| median.is_finite()).unwrap_or(0.0)
    };
    let changes: Vec<_> = (0..period).map(change).collect();
    let sums = changes.iter().cycle().scan(0.0, |sum, change| Some(std::mem::replace(sum, *sum + change)));
    sums.take(values.len()).collect()
}
