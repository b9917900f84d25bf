//! The ways of handling a trend and a season, and the fitting of their rates.

use std::fmt;

use argmin::core::{CostFunction, Executor};
use argmin::solver::neldermead::NelderMead;
use nalgebra::Vector4;
use serde::{Deserialize, Serialize};

use super::smoother::{Decomposition, Smoother, Warp};
use crate::stats::mean;
use crate::{Error, Result};

/// The rates are fitted to at most this many of the latest steps, or to 10 seasons.
const STEPS: usize = 2000;

/// What is taken out of a series before a reservoir reads it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Treatment {
    /// Nothing.
    Raw,
    /// The value before.
    Difference,
    /// The value one season before, and the overall slope.
    SeasonalDifference,
    /// A smoothed level and season.
    Level,
    /// Those, and half the overall slope, as in the Theta method.
    HalfDrift,
    /// Those, and the overall slope.
    Drift,
    /// Those, and a smoothed slope that fades.
    DampedTrend,
}

impl fmt::Display for Treatment {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Raw => "raw values",
            Self::Difference => "differences",
            Self::SeasonalDifference => "seasonal differences",
            Self::Level => "smoothed level",
            Self::HalfDrift => "smoothed level with half the drift",
            Self::Drift => "smoothed level with drift",
            Self::DampedTrend => "damped trend",
        })
    }
}

impl Treatment {
    /// Whether its residuals have mean 0 by design.
    pub(super) fn smooths(self) -> bool {
        !matches!(self, Self::Raw | Self::Difference | Self::SeasonalDifference)
    }

    pub(super) fn fit(self, values: &[f64], warp: Warp, season: Option<usize>) -> Result<Smoother> {
        let period = season.unwrap_or(1);
        let base = Smoother { warp, centred: true, period, ..Smoother::NONE };
        let base = match self {
            Self::Raw => return Ok(Smoother { warp, ..Smoother::NONE }),
            Self::Difference => return Ok(Smoother { alpha: 1.0, period: 1, ..base }),
            Self::SeasonalDifference => return Ok(Smoother { gamma: 1.0, drift: 1.0, ..base }),
            Self::Level => base,
            Self::HalfDrift => Smoother { drift: 0.5, ..base },
            Self::Drift | Self::DampedTrend => Smoother { drift: 1.0, ..base },
        };
        let damped = self == Self::DampedTrend;
        // The unit cube maps to the usual region, in which the filter forgets.
        let with = |[alpha, gamma, beta, phi]: [f64; 4]| Smoother {
            alpha,
            // The starting profile has seen the whole history, which makes a fixed season look too good.
            gamma: if period > 1 { (0.1 + 0.9 * gamma) * (1.0 - alpha) } else { 0.0 },
            beta: if damped { beta * alpha * 0.5 / (period as f64).sqrt() } else { 0.0 },
            phi: if damped { 0.85 + 0.13 * phi } else { 1.0 },
            ..base
        };
        let latest = &values[values.len().saturating_sub(STEPS.max(10 * period))..];
        let warped: Vec<_> = latest.iter().map(|&value| warp.apply(value)).collect();
        let parts = Decomposition::new(&warped, period);
        let loss = |rates| {
            let mut run = with(rates).start(&parts);
            mean(warped.iter().map(|&value| run.observe(value).powi(2)))
        };
        minimise(Vector4::new(0.5, 0.0, 0.2, 0.8), [true, period > 1, damped, damped], loss).map(with)
    }
}

/// Minimises a mean square over the `free` coordinates of the unit cube, by Nelder and Mead's method.
fn minimise(start: Vector4<f64>, free: [bool; 4], loss: impl Fn([f64; 4]) -> f64) -> Result<[f64; 4]> {
    // The squared sine of any angle is in the cube.
    let (start, point) = (start.map(|rate| rate.sqrt().asin()), |angles: &Vector4<f64>| {
        angles.map(|angle| angle.sin().powi(2)).into()
    });
    let moved = (0..4).filter(|&axis| free[axis]).map(|axis| start - Vector4::ith(axis, 0.5));
    let simplex: Vec<_> = moved.chain([start]).collect();
    let iterations = 10 * (simplex.len() as u64 - 1);
    let cost = Cost(|angles: &Vector4<f64>| (loss(point(angles)) + f64::MIN_POSITIVE).ln());
    let solved = NelderMead::new(simplex)
        .with_sd_tolerance(1e-4)
        .and_then(|solver| Executor::new(cost, solver).configure(|state| state.max_iters(iterations)).run());
    match solved.map(|solved| solved.state.best_param) {
        Ok(Some(angles)) => Ok(point(&angles)),
        _ => Err(Error::Unsupported("the smoothing rates cannot be fitted to these values")),
    }
}

struct Cost<F>(F);

impl<F: Fn(&Vector4<f64>) -> f64> CostFunction for Cost<F> {
    type Param = Vector4<f64>;
    type Output = f64;

    fn cost(&self, angles: &Vector4<f64>) -> Result<f64, argmin::core::Error> {
        Ok(self.0(angles))
    }
}
