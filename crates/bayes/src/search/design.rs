//! Space-filling points, for when there is no model to follow.

use std::collections::HashSet;

use rand::RngExt;
use rand::seq::SliceRandom;

use super::random::{Stream, generator};
use crate::Space;
use crate::value::Point;

/// Random draws to try before walking to a free point.
const REDRAWS: usize = 32;

/// The design's point for trial `id`, or another if that is taken, or `None` if all are.
///
/// Each run of `initial_trials` ids is a Latin hypercube.
pub fn design_point(
    space: &Space,
    seed: u64,
    id: usize,
    initial_trials: usize,
    seen: &HashSet<Point>,
) -> Option<Point> {
    let size = initial_trials.clamp(1, 256);
    let mut shuffler = generator(seed, Stream::Strata, id / size);
    let mut rng = generator(seed, Stream::Design, id);
    let mut strata: Vec<usize> = (0..size).collect();
    let stratified = space.domains().map(|domain| {
        strata.shuffle(&mut shuffler);
        domain.decode(domain.quantile((strata[id % size] as f64 + rng.random::<f64>()) / size as f64))
    });
    let mut point: Point = stratified.collect();
    // Of any `seen.len() + 1` points in a row one is free, unless the space has no more.
    for attempt in 0..=REDRAWS + seen.len() {
        if !seen.contains(&point) {
            return Some(point);
        }
        if attempt < REDRAWS {
            point = space.domains().map(|domain| domain.decode(domain.quantile(rng.random()))).collect();
        } else {
            space.advance(&mut point);
        }
    }
    None
}
