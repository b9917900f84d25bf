//! The measures of a prediction that may end early.

use echoform::esn::{Scale, Scaling};
use echoform::metrics::{self, Normalisation};
use echoform::reservoir::{Distribution, random};
use nalgebra::{DMatrix, DMatrixView};

use crate::distance::nearest_distance;
use crate::error::{Result, require};

/// The root mean square error, in standard deviations, at which a forecast ends.
pub(super) const THRESHOLD: f64 = 0.4;
/// How far each channel's standard deviation on the attractor may be from the data's, as a share of it.
const SPREAD: f64 = 0.3;
/// The largest mean distance to the nearest true point, in standard deviations.
const DISTANCE: f64 = 0.2;
/// About how many points of a free run that mean is taken over.
const PROBES: usize = 500;
const WORST_SMAPE: f64 = 200.0;

/// A prediction and its truth.
type Pair<'a> = (&'a DMatrix<f64>, &'a DMatrix<f64>);

/// How well a model did.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Score {
    /// The median valid time in Lyapunov times, the sMAPE, or the RMSE. After a divergence the sMAPE is 200
    /// and the RMSE infinite.
    pub value: f64,
    /// Whether a flow's free run stayed on the attractor, or another prediction did not diverge.
    pub stable: bool,
}

pub(super) fn smape((prediction, truth): Pair) -> Score {
    if prediction.ncols() < truth.ncols() {
        return Score { value: WORST_SMAPE, stable: false };
    }
    let shares =
        prediction.zip_map(truth, |f, y| if f == y { 0.0 } else { (y - f).abs() / (y.abs() + f.abs()) });
    Score { value: WORST_SMAPE * shares.mean(), stable: true }
}

pub(super) fn rmse((prediction, truth): Pair) -> Result<Score> {
    let stable = prediction.ncols() == truth.ncols();
    Ok(Score { value: if stable { metrics::rmse(prediction, truth)? } else { f64::INFINITY }, stable })
}

/// The time for which a forecast stays within the threshold, where a step lasts `step`.
pub(super) fn valid_time(
    forecast: &DMatrix<f64>,
    truth: DMatrixView<f64>,
    deviations: &[f64],
    step: f64,
) -> Result<f64> {
    let steps = forecast.ncols().min(truth.ncols());
    if steps == 0 {
        return Ok(0.0);
    }
    let (forecast, truth) = (forecast.columns(0, steps), truth.columns(0, steps));
    Ok(metrics::valid_time(forecast, truth, Normalisation::By(deviations), THRESHOLD, step)?)
}

/// A long true trajectory, in whose standard deviations errors are measured.
#[derive(Debug, Clone)]
pub(super) struct Attractor {
    scaling: Scaling,
    /// Standardised.
    pub points: DMatrix<f64>,
}

impl Attractor {
    pub fn new(truth: &DMatrix<f64>) -> Result<Self> {
        let scaling = Scaling::learn(Scale::Standard, truth)?;
        Ok(Self { points: standardised(&scaling, truth.as_view()), scaling })
    }

    pub fn standardise(&self, series: DMatrixView<f64>) -> DMatrix<f64> {
        standardised(&self.scaling, series)
    }

    /// `truth` with `noise` standard deviations of observation noise.
    pub fn observe(&self, truth: DMatrixView<f64>, noise: f64, seed: u64) -> Result<DMatrix<f64>> {
        require((0.0..=1e6).contains(&noise), "noise", noise, "from 0 to 1e6")?;
        let mut rng = random::stream(seed, "observation");
        Ok(truth.map_with_location(|row, _, value| {
            value + noise * self.scaling.scale()[row] * Distribution::Normal.sample(&mut rng)
        }))
    }

    pub fn median_valid_steps(&self, pairs: &[Pair]) -> Result<f64> {
        let valid_steps =
            |&(forecast, truth): &Pair| valid_time(forecast, truth.as_view(), self.scaling.scale(), 1.0);
        let mut steps = pairs.iter().map(valid_steps).collect::<Result<Vec<_>, _>>()?;
        steps.sort_by(f64::total_cmp);
        Ok(steps[(steps.len() - 1) / 2].midpoint(steps[steps.len() / 2]))
    }

    /// Whether the second half of a free run has the data's spread, and lies near the data.
    pub fn holds(&self, run: &DMatrix<f64>) -> bool {
        let late = self.standardise(run.columns_range(run.ncols() / 2..));
        let spreads_match =
            late.column_variance().iter().all(|variance| (variance.sqrt() - 1.0).abs() <= SPREAD);
        let probes = late.as_slice().chunks_exact(late.nrows()).step_by(late.ncols().div_ceil(PROBES));
        let count = probes.len() as f64;
        let distances = probes.map(|point| nearest_distance(point, self.points.as_slice()));
        spreads_match && distances.sum::<f64>() < DISTANCE * count
    }
}

fn standardised(scaling: &Scaling, series: DMatrixView<f64>) -> DMatrix<f64> {
    series.map_with_location(|row, _, value| (value - scaling.offset()[row]) / scaling.scale()[row])
}
