//! Tells a region that fails from failures that strike at random.
//!
//! A failure in a failing region has to count as worse than any value, so that the search turns away.
//! Counting a chance failure so would dig a false peak, perhaps beside the optimum.

use super::kernel::Blend;

/// The nearest trials that a failure is compared with.
const NEIGHBOURS: usize = 3;
/// Failures form a region if they adjoin more often than chance by this many standard deviations.
const SIGNIFICANCE: f64 = 1.5;

/// Unless the failures form a region, gives each the worst value among its neighbours.
pub fn excuse(points: &[&[f64]], values: &mut [Option<f64>], kernel: &Blend) {
    let failures: Vec<usize> = (0..points.len()).filter(|&index| values[index].is_none()).collect();
    let neighbours = |&failure: &usize| {
        let others = (0..points.len()).filter(|&index| index != failure);
        let mut near: Vec<_> =
            others.map(|i| (kernel.s_squared(points[failure], points[i]), values[i])).collect();
        if near.len() > NEIGHBOURS {
            near.select_nth_unstable_by(NEIGHBOURS, |a, b| a.0.total_cmp(&b.0));
        }
        near.iter().take(NEIGHBOURS).map(|near| near.1).collect::<Vec<_>>()
    };
    let around: Vec<_> = failures.iter().map(neighbours).collect();

    // By chance, a failure's neighbours fail as often as any other trial.
    let rate = failures.len().saturating_sub(1) as f64 / (points.len() - 1).max(1) as f64;
    let expected = rate * around.iter().flatten().count() as f64;
    let found = around.iter().flatten().filter(|value| value.is_none()).count() as f64;
    if found > expected + SIGNIFICANCE * (expected * (1.0 - rate)).sqrt() {
        return;
    }
    for (&failure, around) in failures.iter().zip(around) {
        values[failure] = around.into_iter().flatten().reduce(f64::max);
    }
}
