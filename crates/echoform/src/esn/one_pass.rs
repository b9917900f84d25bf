//! Fits that are handed their data chunk by chunk, once.

use echoform_linalg::Signal;
use echoform_reservoir::WiringCache;

use super::feedback_loop::FeedbackLoop;
use super::forecaster::Forecaster;
use super::regressor::Regressor;
use super::spec::EsnSpec;
use super::trainer::Trainer;
use super::trainer::shard::Shard;
use crate::error::Result;
use crate::pipeline::scaling::Scaling;

impl EsnSpec {
    /// Starts a fit in one pass, for inputs and targets whose scalings you know. It takes the recipe as it
    /// stands; to have one chosen, fit a sample and use that model's [`spec`](Regressor::spec).
    ///
    /// # Errors
    /// If a setting is out of range.
    pub fn regressor_trainer(&self, inputs: &Scaling, targets: &Scaling) -> Result<RegressorTrainer> {
        let cache = WiringCache::new();
        let spec = self.sized_for_series([inputs.channels(), targets.channels()], &cache)?;
        let network = FeedbackLoop::build(&spec, inputs, targets, &cache)?;
        Trainer::new(&spec, network, self.ridge()?.mergeable()).map(RegressorTrainer)
    }

    /// Starts a fit in one pass, for a series whose scaling you know.
    ///
    /// # Errors
    /// If a setting is out of range.
    pub fn forecaster_trainer(&self, scaling: &Scaling) -> Result<ForecasterTrainer> {
        self.clone().feedback(true).regressor_trainer(&Scaling::identity(0)?, scaling).map(ForecasterTrainer)
    }
}

/// A [`Regressor`]'s fit in progress. Its memory does not grow, nor does its result depend on the chunks.
///
/// ```
/// use echoform::esn::Scaling;
/// use echoform::nalgebra::DMatrix;
///
/// let unit = Scaling::identity(1)?;
/// let mut trainer = echoform::Esn::spec(30).regressor_trainer(&unit, &unit)?;
/// let chunk = |index: usize| DMatrix::from_fn(1, 100, |_, step| ((100 * index + step) as f64 / 7.0).sin());
/// for index in 0..5 {
///     trainer.push(&chunk(index), &chunk(index).map(|value| value * value))?;
/// }
/// assert!((trainer.finish()?.predict(&chunk(0))?[99] - chunk(0)[99].powi(2)).abs() < 1e-2);
/// # Ok::<(), echoform::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct RegressorTrainer(Trainer);

impl RegressorTrainer {
    /// Adds the next steps of the series.
    ///
    /// # Errors
    /// If a size is wrong or a value is not finite, in which case nothing is added; or if the features
    /// overflow, which ends the fit.
    pub fn push<'a>(&mut self, inputs: impl Into<Signal<'a>>, targets: impl Into<Signal<'a>>) -> Result<()> {
        self.0.check_and_push(Some(inputs.into()), targets.into())
    }

    /// Makes the next steps the start of a separate series.
    ///
    /// # Errors
    /// If the features overflow.
    pub fn end_series(&mut self) -> Result<()> {
        self.0.end_series()
    }

    /// Ends the series, and gives what was learnt in a form that another machine can [`merge`](Self::merge).
    ///
    /// # Errors
    /// As [`end_series`](Self::end_series), or if the solver is Cholesky.
    pub fn into_shard(self) -> Result<Shard> {
        self.0.into_shard()
    }

    /// Ends the series, and adds the series of a shard. Without training noise, the model is then the one that
    /// pushing them here would give, to rounding.
    ///
    /// # Errors
    /// If the shard has another recipe or scaling, or is damaged. Nothing of it is added then.
    pub fn merge(&mut self, shard: &Shard) -> Result<()> {
        self.0.merge(shard)
    }

    /// The model.
    ///
    /// # Errors
    /// If no series was longer than its washout, or a value overflows.
    pub fn finish(self) -> Result<Regressor> {
        self.0.finish()
    }
}

/// A [`Forecaster`]'s fit in progress, which works as a [`RegressorTrainer`] does.
#[derive(Debug, Clone)]
pub struct ForecasterTrainer(RegressorTrainer);

impl ForecasterTrainer {
    /// Adds the next steps of the series.
    ///
    /// # Errors
    /// As [`RegressorTrainer::push`].
    pub fn push<'a>(&mut self, series: impl Into<Signal<'a>>) -> Result<()> {
        self.0.0.check_and_push(None, series.into())
    }

    /// Makes the next steps the start of a separate series.
    ///
    /// # Errors
    /// If the features overflow.
    pub fn end_series(&mut self) -> Result<()> {
        self.0.end_series()
    }

    /// What was learnt, for another machine to [`merge`](Self::merge).
    ///
    /// # Errors
    /// As [`RegressorTrainer::into_shard`].
    pub fn into_shard(self) -> Result<Shard> {
        self.0.into_shard()
    }

    /// Adds the series of a shard.
    ///
    /// # Errors
    /// As [`RegressorTrainer::merge`].
    pub fn merge(&mut self, shard: &Shard) -> Result<()> {
        self.0.merge(shard)
    }

    /// The model.
    ///
    /// # Errors
    /// As [`RegressorTrainer::finish`].
    pub fn finish(self) -> Result<Forecaster> {
        self.0.finish().map(Forecaster)
    }
}
