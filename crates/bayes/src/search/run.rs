//! Decides when a long search starts afresh.
//!
//! A model that has settled in one basin grows sure that no other can beat it, and would polish the
//! same point for ever. A new run, which is blind to the earlier ones, gets an independent chance.

use crate::model::{Fit, Observation};

/// A run lasts for at least so many fits, and so many of the model's trials in all and per dimension.
const MIN_FITS: usize = 16;
const MIN_TRIALS: usize = 128;
const MIN_TRIALS_PER_DIMENSION: usize = 16;
/// A run has stalled if its later half added at most this share to what the model had gained…
const NEGLIGIBLE_GAIN: f64 = 1e-3;
/// …and moved the best point by at most this many length scales.
const NEGLIGIBLE_MOVE: f64 = 0.05;

/// What the model remembers of the current run, once it has been fitted.
#[derive(Clone, Debug)]
pub struct Run {
    /// The number of the run's trials that came before its first fit.
    pub unguided: usize,
    pub fits: usize,
    /// The last fit, from which the next one starts.
    pub fit: Fit,
}

impl Run {
    /// Whether to give up on the run, whose trials are `history`.
    pub fn has_stalled(&self, history: &[Observation]) -> bool {
        let finished = history.iter().skip(self.unguided).filter(|trial| trial.is_finished()).count();
        let dimensions = self.fit.hyperparameters.log_lengths().len();
        if self.fits < MIN_FITS || finished < MIN_TRIALS.max(MIN_TRIALS_PER_DIMENSION * dimensions) {
            return false;
        }
        let best_of = |count: usize| {
            let values =
                history[..count].iter().filter_map(|trial| Some((trial.outcome.loss()?, trial.coordinates)));
            values.reduce(|best, next| if next.0 < best.0 { next } else { best })
        };
        let marks = [self.unguided, self.unguided + finished / 2, history.len()].map(best_of);
        let [Some(start), Some(middle), Some(end)] = marks else { return false };
        middle.0 - end.0 <= NEGLIGIBLE_GAIN * (start.0 - middle.0)
            && self.fit.hyperparameters.kernel().distance(middle.1, end.1) <= NEGLIGIBLE_MOVE
    }
}
