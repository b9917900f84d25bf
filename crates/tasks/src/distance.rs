/// The distance from `point` to the nearest of `points`, which follow each other in one slice.
#[inline]
pub(crate) fn nearest_distance(point: &[f64], points: &[f64]) -> f64 {
    let squared = |other: &[f64]| point.iter().zip(other).map(|(a, b)| (a - b).powi(2)).sum();
    points.chunks_exact(point.len()).map(squared).fold(f64::INFINITY, f64::min).sqrt()
}
