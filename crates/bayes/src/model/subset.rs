//! Bounds the model's size, so that a proposal costs no more after thousands of trials than after hundreds.

use super::kernel::{Blend, rows};

/// The indices of at most `most` points to keep, in order.
///
/// Five twelfths are the nearest to the best trial, for precision there. A sixth are the latest, so that the
/// search does not repeat what has just disappointed it. Each of the others is the point farthest from those
/// kept, so that the rest of the space stays covered.
pub fn select(points: &[&[f64]], values: &[Option<f64>], kernel: &Blend, most: usize) -> Vec<usize> {
    let (nearest, latest) = (most * 5 / 12, most / 6);
    let all = 0..points.len();
    if points.len() <= most {
        return all.collect();
    }
    let value = |index: usize| values[index].unwrap_or(f64::INFINITY);
    let best = all.clone().fold(0, |best, index| if value(index) < value(best) { index } else { best });
    let distances: Vec<f64> = points.iter().map(|point| kernel.s_squared(point, points[best])).collect();
    let mut wanted: Vec<usize> = all.clone().collect();
    wanted.select_nth_unstable_by(nearest, |&a, &b| {
        (a != best).cmp(&(b != best)).then(distances[a].total_cmp(&distances[b])).then(a.cmp(&b))
    });
    wanted[nearest..].sort_unstable_by(|a, b| b.cmp(a));
    let (kept, others) = wanted.split_at(nearest + latest);
    let mut kept = kept.to_vec();

    // Each other point's distance to the kept ones, or −1 once it is one of them.
    let mut gaps = vec![f64::MAX; others.len()];
    let other_points = rows(&Vec::from_iter(others.iter().map(|&index| points[index])));
    for newest in 0..most - 1 {
        let distances = kernel.s_squared_to_rows(points[kept[newest]], &other_points);
        gaps.iter_mut().zip(distances).for_each(|(gap, distance)| *gap = gap.min(distance));
        if newest + 1 == kept.len() {
            let far = (0..gaps.len()).fold(0, |far, next| if gaps[next] > gaps[far] { next } else { far });
            gaps[far] = -1.0;
            kept.push(others[far]);
        }
    }
    kept.sort_unstable();
    kept
}
