use echoform::Forecaster;
use nalgebra::DMatrix;

use super::scores::{self, Attractor, THRESHOLD};
use super::{Method, until_divergence};
use crate::distance::nearest_distance;
use crate::error::{Result, require};
use crate::systems::{Flow, Lorenz63};

/// The steps that a model observes before each forecast, and between starts.
const HISTORY: usize = 500;
/// 50 Lyapunov times.
const HORIZON: usize = 2761;

/// Closed-loop forecasts of Lorenz-63, integrated at 0.005 and sampled at 0.02.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct LorenzForecast {
    /// The number of training steps. Default: 5,000.
    pub training: usize,
    /// The number of forecasts, from points 500 steps apart that follow the training data. Default: 16.
    pub starts: usize,
    /// The noise on all that the model observes, in standard deviations. Default: 0.
    pub noise: f64,
}

impl Default for LorenzForecast {
    fn default() -> Self {
        Self { training: 5000, starts: 16, noise: 0.0 }
    }
}

/// How a long free run compares with the attractor, in standard deviations of the true series.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Climate {
    /// The furthest that any point lies from a true trajectory of 20,000 steps.
    pub distance: f64,
    /// The least of the three variables' standard deviations over the last third of the run.
    pub spread: f64,
}

impl Climate {
    /// Whether the run stayed near the attractor and kept moving over both wings.
    pub fn holds(self) -> bool {
        self.distance < THRESHOLD && self.spread > 0.8
    }
}

impl LorenzForecast {
    /// Lyapunov times per step.
    pub const STEP: f64 = Lorenz63::SAMPLING.interval * Lorenz63::LYAPUNOV_EXPONENT;

    /// Sets [`training`](#structfield.training).
    #[must_use]
    pub fn training(self, training: usize) -> Self {
        Self { training, ..self }
    }

    /// Sets [`starts`](#structfield.starts).
    #[must_use]
    pub fn starts(self, starts: usize) -> Self {
        Self { starts, ..self }
    }

    /// Sets [`noise`](#structfield.noise).
    #[must_use]
    pub fn noise(self, noise: f64) -> Self {
        Self { noise, ..self }
    }

    /// For each start, the Lyapunov times before the error passes 0.4 standard deviations, up to 50.
    ///
    /// # Errors
    /// If a setting is out of range, or the model cannot be made.
    pub fn valid_times(&self, method: &Method, seed: u64) -> Result<Vec<f64>> {
        let runs = self.forecasts(method, seed)?.into_iter();
        runs.map(|[forecast, truth]| Self::valid_time(&forecast, &truth)).collect()
    }

    /// For each start, the forecast of 50 Lyapunov times and the truth, both standardised. A forecast that
    /// diverges ends there.
    ///
    /// # Errors
    /// As [`valid_times`](Self::valid_times).
    pub fn forecasts(&self, method: &Method, seed: u64) -> Result<Vec<[DMatrix<f64>; 2]>> {
        require((1..=1000).contains(&self.starts), "starts", self.starts as f64, "from 1 to 1,000")?;
        let (attractor, observed, model) = self.train(method, self.starts * HISTORY + HORIZON, seed)?;
        let origins = (1..=self.starts).map(|start| self.training + start * HISTORY);
        let histories = origins.clone().map(|origin| observed.columns(origin - HISTORY, HISTORY));
        let forecasts = until_divergence(&model, histories, HORIZON)?;
        let paired = forecasts.iter().zip(origins).map(|(forecast, origin)| {
            [
                attractor.standardise(forecast.as_view()),
                attractor.points.columns(origin, HORIZON).into_owned(),
            ]
        });
        Ok(paired.collect())
    }

    /// The valid time of one of the [`forecasts`](Self::forecasts).
    ///
    /// # Errors
    /// If the two do not have three finite rows each.
    pub fn valid_time(forecast: &DMatrix<f64>, truth: &DMatrix<f64>) -> Result<f64> {
        scores::valid_time(forecast, truth.as_view(), &[1.0; 3], Self::STEP)
    }

    /// The climate of a forecast of 100 Lyapunov times from the end of the training data, or `None` if it diverges.
    ///
    /// # Errors
    /// As [`valid_times`](Self::valid_times).
    pub fn climate(&self, method: &Method, seed: u64) -> Result<Option<Climate>> {
        let (attractor, observed, model) = self.train(method, 20_000, seed)?;
        let free = match model.forecast(observed.columns(0, self.training), 2 * HORIZON) {
            Err(echoform::Error::Diverged { .. }) => return Ok(None),
            other => attractor.standardise(other?.as_view()),
        };
        let unseen = &attractor.points.as_slice()[3 * self.training..];
        let nearest = |point: &[f64; 3]| nearest_distance(point, unseen);
        let distance = free.as_slice().as_chunks().0.iter().map(nearest).fold(0.0, f64::max);
        let spread = free.columns_range(2 * free.ncols() / 3..).column_variance().min().max(0.0).sqrt();
        Ok(Some(Climate { distance, spread }))
    }

    /// A trajectory that goes on for `later` steps past the training data, what is observed of it, and the model.
    fn train(
        &self,
        method: &Method,
        later: usize,
        seed: u64,
    ) -> Result<(Attractor, DMatrix<f64>, Forecaster)> {
        let truth = Lorenz63::default().series(self.training.saturating_add(later), seed)?;
        let attractor = Attractor::new(&truth)?;
        let observed = attractor.observe(truth.as_view(), self.noise, seed)?;
        let model = method.forecaster(observed.columns(0, self.training), seed)?;
        Ok((attractor, observed, model))
    }
}
