//! Screening a series whose trend and season would hide a bad value.

use super::detector::{Outlier, are_whole, detect};
use super::neighbours::Observed;
use crate::stats::quantile;

/// The outliers of one channel, as channel 0 and in the order of steps: among the values as they are, and once the
/// trend and season are taken out, by subtraction and for positive values by division.
pub fn seasonal_outliers(values: &[f64], period: Option<usize>) -> Vec<Outlier> {
    let (plain, period) = (Observed::new(values), period.filter(|period| (2..values.len()).contains(period)));
    let mut found = Vec::new();
    // One season cannot outvote another, so it takes three.
    let phases = period.filter(|&period| period <= values.len().saturating_sub(1) / 3).unwrap_or(1);
    let mut search = |transformed: &[f64], undo: &dyn Fn(f64) -> f64| {
        let course = course(transformed, phases);
        let adjusted: Vec<_> =
            transformed.iter().zip(&course).map(|(value, course)| value - course).collect();
        let outliers = detect(&Observed::new(&adjusted), &Observed::new(transformed), period).into_iter();
        found.extend(outliers.map(|outlier| Outlier {
            value: values[outlier.step],
            expected: undo(outlier.expected + course[outlier.step]),
            ..outlier
        }));
    };
    let low = quantile(values.iter().copied(), 0.1);
    if low > 0.0 {
        // The inverse hyperbolic sine is a logarithm that also takes a zero or a sentinel. Small counts are noisy,
        // so for them it stays linear further up.
        let knee = (low / 10.0).max(if are_whole(&plain.values) { 5.0 } else { 0.0 });
        search(&values.iter().map(|value| (value / knee).asinh()).collect::<Vec<_>>(), &|value| {
            knee * value.sinh()
        });
    }
    search(values, &|value| value);
    found.extend(detect(&plain, &plain, period));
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
