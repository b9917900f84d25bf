//! Screening a series whose trend and season would hide a bad value.

use super::detector::{Outlier, are_whole, detect};
use super::neighbours::Observed;
use crate::stats::quantile;

/// After the fullest adjustment, an outlier's distance is at least this many times the upper quartile.
const UNEXPLAINED: f64 = 4.0;
/// Logarithms understate a spike among values that come near 0, so this many interdecile ranges also do.
const GROSS: f64 = 5.0;

/// The outliers of one channel, as channel 0 and in the order of steps: among the values as they are, and once the
/// trend and season are taken out, by subtraction and for values of one sign by division.
pub fn seasonal_outliers(values: &[f64], period: Option<usize>) -> Vec<Outlier> {
    let (plain, period) = (Observed::new(values), period.filter(|period| (2..values.len()).contains(period)));
    // One season cannot outvote another, so it takes three.
    let phases = period.filter(|&period| 3 * period < values.len()).unwrap_or(1);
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
    // What the fullest adjustment explains is data, such as a peak that grew with the level.
    let distances = adjusted.distances();
    let ordinary = UNEXPLAINED * quantile(distances.iter().copied(), 0.75);
    let bulk = quantile(values.iter().copied(), 0.9) - quantile(values.iter().copied(), 0.1);
    found.retain(|outlier| {
        (outlier.value - outlier.expected).abs() > GROSS * bulk
            || adjusted.steps.binary_search(&outlier.step).is_ok_and(|at| distances[at] > ordinary)
    });
    found.sort_by_key(|outlier| outlier.step);
    found.dedup_by_key(|outlier| outlier.step);
    found
}

/// The trend and season, as the running sum of each phase's median change, which no outlier or shift moves.
fn course(values: &[f64], period: usize) -> Vec<f64> {
    let change = |phase: usize| {
        let median =
            quantile(values.windows(2).skip(phase).step_by(period).map(|pair| pair[1] - pair[0]), 0.5);
        if median.is_finite() { median } else { 0.0 }
    };
    let changes: Vec<_> = (0..period).map(change).collect();
    let sums = changes.iter().cycle().scan(0.0, |sum, change| Some(std::mem::replace(sum, *sum + change)));
    sums.take(values.len()).collect()
}
