//! Closed-loop forecasts of any chaotic flow.

use nalgebra::DMatrix;

use super::problem::{Measure, Observations, Problem, Test};
use super::scores::Attractor;
use crate::error::{Result, require};
use crate::systems::{Flow, Lorenz63, Sampling};

/// The steps that are set aside for training. The starts follow them, however few are used.
const TRAINING: usize = 5000;
const STARTS: usize = 10;
const SPACING: usize = 500;
/// The steps that a model observes before each forecast.
const HISTORY: usize = 1000;
/// In Lyapunov times. No forecast is longer than the free run.
const HORIZON: f64 = 50.0;
/// In periods.
const FREE_RUN: f64 = 400.0;

/// The dominant period of Lorenz-63, as dysts gives it.
const LORENZ_PERIOD: f64 = 1.5;
/// The longest integration step of Lorenz-63.
const LORENZ_STEP: f64 = 0.005;

/// What a model sees of a flow. Its [`Problem`] scores the median valid time from ten starts, and whether a
/// free run stays on the attractor for 400 periods.
///
/// ```
/// use echoform::Esn;
/// use echoform_tasks::benchmarks::FlowForecast;
///
/// let problem = FlowForecast::default().lorenz(0.02, 1)?;
/// let model = Esn::spec(100).fit_forecaster(&problem.training.outputs)?;
/// assert!(problem.score(&model)?.value > 2.0);
/// # Ok::<(), echoform_tasks::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct FlowForecast {
    /// The number of training steps. Default, and at most: 5,000.
    pub training: usize,
    /// Whether only the first coordinate is seen and scored. Default: no.
    pub first_only: bool,
    /// The noise on all that the model observes, in standard deviations. Default: 0.
    pub noise: f64,
}

impl Default for FlowForecast {
    fn default() -> Self {
        Self::FULL
    }
}

impl FlowForecast {
    /// The default.
    pub const FULL: Self = Self { training: TRAINING, first_only: false, noise: 0.0 };

    /// The problem of a trajectory with `period` steps a period, and a largest Lyapunov exponent of
    /// `exponent` per period. The seed draws the noise.
    ///
    /// # Errors
    /// If a setting is out of range, or the trajectory is not finite or shorter than 10,000 steps and 400 periods.
    pub fn problem(
        &self,
        trajectory: &DMatrix<f64>,
        period: f64,
        exponent: f64,
        seed: u64,
    ) -> Result<Problem> {
        let &Self { training, first_only, noise } = self;
        require((1..=TRAINING).contains(&training), "training", training as f64, "from 1 to 5,000")?;
        require((1.0..=1e6).contains(&period), "period", period, "from 1 to 1e6")?;
        require(exponent > 0.0 && exponent.is_finite(), "exponent", exponent, "finite and above 0")?;
        require(trajectory.nrows() > 0, "the number of channels", 0.0, "at least 1")?;
        let steps = trajectory.ncols();
        require(steps >= length(period), "the number of steps", steps as f64, "10,000 and 400 periods")?;

        let truth = trajectory.rows(0, if first_only { 1 } else { trajectory.nrows() }).into_owned();
        let attractor = Attractor::new(&truth)?;
        let observed = attractor.observe(truth.columns(0, TRAINING + STARTS * SPACING), noise, seed)?;
        let test = |origin: usize, periods: f64| {
            let (history, horizon) = (observed.columns(origin - HISTORY, HISTORY), (periods * period).ceil());
            let given = Observations::autonomous(history.into_owned(), horizon as usize);
            Test { truth: truth.columns(origin, given.horizon()).into_owned(), given }
        };
        let starts =
            (1..=STARTS).map(|start| test(TRAINING + start * SPACING, FREE_RUN.min(HORIZON / exponent)));
        Ok(Problem {
            training: Observations::autonomous(observed.columns(0, training).into_owned(), 0),
            tests: starts.chain([test(TRAINING, FREE_RUN)]).collect(),
            measure: Measure::ValidTime { attractor, lyapunov_times_per_step: exponent / period },
        })
    }

    /// The problem of Lorenz-63 at this sampling interval, from a random start.
    ///
    /// # Errors
    /// If a setting is out of range.
    pub fn lorenz(&self, interval: f64, seed: u64) -> Result<Problem> {
        require((1e-3..=1.0).contains(&interval), "interval", interval, "from 0.001 to 1")?;
        let (flow, period) = (Lorenz63::default(), LORENZ_PERIOD / interval);
        let sampling = Sampling { interval, substeps: (interval / LORENZ_STEP).ceil() as usize };
        let trajectory = flow.trajectory(flow.series(1, seed)?.as_slice(), sampling, length(period))?;
        self.problem(&trajectory, period, Lorenz63::LYAPUNOV_EXPONENT * LORENZ_PERIOD, seed)
    }
}

fn length(period: f64) -> usize {
    TRAINING + STARTS * SPACING + (FREE_RUN * period).ceil() as usize
}
