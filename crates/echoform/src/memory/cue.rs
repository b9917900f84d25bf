//! Matching a short cue against free runs.

use nalgebra::DMatrix;

use super::free_run::if_bounded;
use super::matching::best_match;
use super::precision::{convert, convert_slice};
use super::{Memory, Rollout, Signal, Start};
use crate::error::require;
use crate::validation::try_each;
use crate::{Error, Real, Result};

/// A cue is looked for at this many shifts of a run, so periods up to this length are found.
pub(super) const SHIFTS: usize = 200;
const MAX_CUE: usize = 10_000;

/// The stored pattern that a cue is most like.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Recognised {
    /// Its name.
    pub name: String,
    /// The NRMSE between the cue and the pattern's recall, at the best shift. It is about the cue's own noise
    /// for a stored pattern, and larger for a stranger.
    pub mismatch: f64,
    state: Vec<f64>,
}

impl Recognised {
    /// A run of `steps` steps that goes on where the cue ended.
    pub fn rollout(&self, steps: usize) -> Rollout {
        continuation(&self.state, steps)
    }
}

pub(super) fn continuation(state: &[f64], steps: usize) -> Rollout {
    Rollout::steps(steps).washout(0).start(Start::State(state.to_vec()))
}

impl<T: Real> Memory<T> {
    /// Finds the pattern in the library whose recall matches `cue` best. This stands far more noise in the cue
    /// than an [`autoconceptor`](Self::autoconceptor), but takes a free run for each pattern.
    ///
    /// ```
    /// # use echoform::memory::Loading;
    /// let (waltz, march) = ([0.9, -0.6, 0.1].repeat(300), [0.8, -0.9, 0.3, -0.2].repeat(200));
    /// let memory = Loading::default().nodes(50).fit([("waltz", &waltz), ("march", &march)])?;
    /// let found = memory.recognise(&vec![0.0, 1.1, -0.5, 0.3, 0.7])?;
    /// assert_eq!(found.name, "waltz");
    /// assert!((memory.generate(&found.name, found.rollout(10))?.outputs[0] + 0.6_f64).abs() < 0.01);
    /// # Ok::<(), echoform::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the cue is not finite, of the wrong width or not from 2 to 10,000 steps long; no pattern can be run;
    /// or the readout was [replaced](Self::train_readout).
    pub fn recognise<'a>(&self, cue: impl Into<Signal<'a, T>>) -> Result<Recognised> {
        let cue: DMatrix<f64> = convert(&self.scaled_cue(cue.into(), 0)?);
        let judge = |&name: &&str| {
            let run = if_bounded(self.generate(name, Rollout::steps(SHIFTS + cue.ncols())))?;
            let Some(run) = run else { return Ok(None) };
            let (mismatch, end) = best_match(&cue, &convert(&self.scaling.scaled(run.outputs.as_view())));
            let state = convert_slice(run.state(end)?.as_slice());
            Ok(Some(Recognised { name: name.into(), mismatch, state }))
        };
        let found = try_each(&Vec::from_iter(self.library.names()), judge)?.into_iter().flatten();
        let best = found.min_by(|a, b| a.mismatch.total_cmp(&b.mismatch));
        best.ok_or(Error::Empty("the list of patterns that run"))
    }

    /// The cue as the reservoir gets it, after all checks.
    pub(super) fn scaled_cue(&self, cue: Signal<T>, washout: usize) -> Result<DMatrix<T>> {
        if self.history.readout_is_trained {
            return Err(Error::Unsupported("a cue needs the readout from loading, which was replaced"));
        }
        let scaled = self.scaled(cue, washout)?;
        let (steps, largest) = (scaled.ncols(), scaled.amax().widen());
        require((2..=MAX_CUE).contains(&steps), "the cue's length", steps as f64, "from 2 to 10,000")?;
        require(largest <= 1e30, "the cue's largest scaled value", largest, "at most 1e30")?;
        Ok(scaled)
    }
}
