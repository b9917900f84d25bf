//! Chooses the next trials.

mod candidates;
mod design;
mod improvement;
mod pool;
mod random;
mod run;

use std::collections::HashSet;

pub use design::design_point;
pub use run::Run;

use crate::Space;
use crate::model::{Model, Observation};
use crate::value::Point;
use candidates::Sampler;
use pool::Pool;
use random::{Stream, generator};

/// The most trials that share one pool of candidates.
const GROUP: usize = 16;
/// The most pending trials that the posterior takes in. They are the latest.
const MAX_BELIEVED: usize = 128;

pub struct Proposals {
    pub points: Vec<Point>,
    pub run: Run,
}

/// Up to `count` distinct points outside `seen`, or `None` if no model can be fitted yet.
pub fn propose(
    space: &Space,
    seed: u64,
    history: &[Observation],
    seen: &HashSet<Point>,
    run: Option<&Run>,
    count: usize,
) -> Option<Proposals> {
    let model = Model::fit(history, run.map(|run| &run.fit), count)?;
    let mut sampler = Sampler::new(space, &model, generator(seed, Stream::Candidates, seen.len()));
    let pending = history.iter().filter(|trial| !trial.is_finished());
    let mut pending: Vec<Vec<f64>> = pending.map(|trial| trial.coordinates.to_vec()).collect();
    let mut points = Vec::with_capacity(count);
    while points.len() < count {
        let believed = &pending[pending.len().saturating_sub(MAX_BELIEVED)..];
        let wanted = GROUP.min(count - points.len());
        let picks = Pool::new(space, &model, seen, &points, believed).choose(&mut sampler, wanted);
        if picks.is_empty() {
            break;
        }
        points.extend(picks.iter().map(|at| space.decode(at)));
        pending.extend(picks);
    }
    let (unguided, fits) = run.map_or((history.len(), 0), |run| (run.unguided, run.fits));
    let run = Run { unguided, fits: fits.saturating_add(1), fit: model.fit };
    Some(Proposals { points, run })
}
