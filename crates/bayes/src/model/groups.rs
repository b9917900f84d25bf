//! Cuts the trials into groups of neighbours, which a fit takes to be independent.
//!
//! Distant trials say little about each other's values, so the likelihood loses little, and its cost grows with
//! the number of trials and not with its cube.

use super::kernel::Blend;
use super::lanes::WIDTH;

/// The points' indices, in groups of at most `most`. Each cut is across the widest dimension, in length scales.
pub fn split(points: &[&[f64]], kernel: &Blend, most: usize) -> Vec<Vec<usize>> {
    let (mut open, mut groups) = (vec![Vec::from_iter(0..points.len())], Vec::new());
    while let Some(mut group) = open.pop() {
        let parts = group.len().div_ceil(most);
        if parts <= 1 {
            groups.push(group);
            continue;
        }
        let spread = |(j, weight): (usize, &f64)| {
            let values = || group.iter().map(|&index| points[index][j]);
            let mean = values().sum::<f64>() / group.len() as f64;
            weight * values().map(|x| (x - mean).powi(2).min(1.0)).sum::<f64>()
        };
        let spreads = kernel.weights.iter().enumerate().map(spread).enumerate();
        let widest = spreads.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |widest| widest.0);
        group.sort_by(|&a, &b| points[a][widest].total_cmp(&points[b][widest]));
        let upper = group.split_off((group.len() * (parts / 2) / parts).next_multiple_of(WIDTH));
        open.extend([upper, group]);
    }
    groups
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::tests::sample;

    #[test]
    fn groups_are_slabs_across_the_short_length_scale() {
        let points = sample(100).0;
        let points: Vec<&[f64]> = points.iter().map(Vec::as_slice).collect();
        let groups = split(&points, &Blend::new(&[3.0, -3.0, 3.0], 1.0), 40);
        assert_eq!(Vec::from_iter(groups.iter().map(Vec::len)), [40, 32, 28]);
        assert!(groups.concat().is_sorted_by(|&a, &b| points[a][1] < points[b][1]));
    }
}
