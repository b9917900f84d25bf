//! The ways of handling a trend and a season, and the fitting of their rates.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::smoother::{Parts, Smoother, Warp};

/// The rates are fitted to at most this many of the latest steps, or to 10 seasons.
const STEPS: usize = 2000;

/// What is taken out of a series before a reservoir hears it.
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

    pub(super) fn fit(self, values: &[f64], warp: Warp, season: Option<usize>) -> Smoother {
        let period = season.unwrap_or(1);
        let base = Smoother { warp, centred: true, period, ..Smoother::NONE };
        let base = match self {
            Self::Raw => return Smoother { warp, ..Smoother::NONE },
            Self::Difference => return Smoother { alpha: 1.0, period: 1, ..base },
            Self::SeasonalDifference => return Smoother { gamma: 1.0, drift: 1.0, ..base },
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
        let parts = Parts::new(&warped, period);
        let loss = |rates| {
            let mut run = with(rates).start(&parts);
            warped.iter().map(|&value| run.observe(value).powi(2)).sum::<f64>()
        };
        with(descend([0.5, 0.0, 0.2, 0.8], [true, period > 1, damped, damped], loss))
    }
}

/// A compass search in the unit cube, over the `free` coordinates.
fn descend(start: [f64; 4], free: [bool; 4], loss: impl Fn([f64; 4]) -> f64) -> [f64; 4] {
    let mut best = (start, loss(start));
    for stride in [0.5, 0.25, 0.25, 0.125, 0.125, 0.06, 0.06, 0.03, 0.015, 0.007] {
        for (axis, sign) in (0..4).filter(|&axis| free[axis]).flat_map(|axis| [(axis, 1.0), (axis, -1.0)]) {
            let mut point = best.0;
            point[axis] = (point[axis] + sign * stride).clamp(0.0, 1.0);
            let value = if point == best.0 { best.1 } else { loss(point) };
            if value < best.1 {
                best = (point, value);
            }
        }
    }
    best.0
}
