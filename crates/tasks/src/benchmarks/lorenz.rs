use echoform::Forecaster;
use echoform::esn::{Scale, Scaling};
use echoform::metrics::{Normalisation, valid_time};
use echoform::reservoir::{Distribution, random};
use nalgebra::{DMatrix, DMatrixView};

use super::Method;
use crate::error::{Result, require};
use crate::systems::{Flow, Lorenz63};

/// The steps that a model observes before each forecast, and between starts.
const HISTORY: usize = 500;
/// 50 Lyapunov times.
const HORIZON: usize = 2761;
/// The root mean square error, in standard deviations, at which a forecast ends.
const THRESHOLD: f64 = 0.4;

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
        let run = Run::new(self, method, self.starts * HISTORY + HORIZON, seed)?;
        let origins = || (1..=self.starts).map(|start| self.training + start * HISTORY);
        let history = |origin: usize| run.observed.columns(origin - HISTORY, HISTORY);
        let forecasts = super::until_divergence(&run.model, origins().map(history), HORIZON)?;
        let paired = forecasts.iter().zip(origins()).map(|(forecast, origin)| {
            [run.standardise(forecast.as_view()), run.standardise(run.truth.columns(origin, HORIZON))]
        });
        Ok(paired.collect())
    }

    /// The valid time of one of the [`forecasts`](Self::forecasts).
    ///
    /// # Errors
    /// If the two do not have three finite rows each.
    pub fn valid_time(forecast: &DMatrix<f64>, truth: &DMatrix<f64>) -> Result<f64> {
        let steps = forecast.ncols().min(truth.ncols());
        if steps == 0 {
            return Ok(0.0);
        }
        let (forecast, truth) = (forecast.columns(0, steps), truth.columns(0, steps));
        Ok(valid_time(forecast, truth, Normalisation::By(&[1.0; 3]), THRESHOLD, Self::STEP)?)
    }

    /// The climate of a forecast of 100 Lyapunov times from the end of the training data, or `None` if it diverges.
    ///
    /// # Errors
    /// As [`valid_times`](Self::valid_times).
    pub fn climate(&self, method: &Method, seed: u64) -> Result<Option<Climate>> {
        let run = Run::new(self, method, 20_000, seed)?;
        let free = match run.model.forecast(run.observed.columns(0, self.training), 2 * HORIZON) {
            Err(echoform::Error::Diverged { .. }) => return Ok(None),
            other => run.standardise(other?.as_view()),
        };
        let attractor = run.standardise(run.truth.columns_range(self.training..));
        let nearest = |point: &[f64; 3]| {
            let squared = |other: &[f64; 3]| (0..3).map(|axis| (point[axis] - other[axis]).powi(2)).sum();
            attractor.as_slice().as_chunks().0.iter().map(squared).fold(f64::INFINITY, f64::min)
        };
        let distance = free.as_slice().as_chunks().0.iter().map(nearest).fold(0.0, f64::max).sqrt();
        let spread = free.columns_range(2 * free.ncols() / 3..).column_variance().min().max(0.0).sqrt();
        Ok(Some(Climate { distance, spread }))
    }
}

/// A trained model, with the series that goes on past its training data.
struct Run {
    truth: DMatrix<f64>,
    observed: DMatrix<f64>,
    scaling: Scaling,
    model: Forecaster,
}

impl Run {
    fn new(protocol: &LorenzForecast, method: &Method, later: usize, seed: u64) -> Result<Self> {
        let &LorenzForecast { training, noise, .. } = protocol;
        require((0.0..=1e6).contains(&noise), "noise", noise, "from 0 to 1e6")?;
        let truth = Lorenz63::default().series(training.saturating_add(later), seed)?;
        let (scaling, mut rng) =
            (Scaling::learn(Scale::Standard, &truth)?, random::stream(seed, "observation"));
        let observed = truth.map_with_location(|variable, _, value| {
            value + noise * scaling.scale()[variable] * Distribution::Normal.sample(&mut rng)
        });
        let model = method.forecaster(observed.columns(0, training), seed)?;
        Ok(Self { truth, observed, scaling, model })
    }

    fn standardise(&self, series: DMatrixView<f64>) -> DMatrix<f64> {
        series.map_with_location(|row, _, value| {
            (value - self.scaling.offset()[row]) / self.scaling.scale()[row]
        })
    }
}
