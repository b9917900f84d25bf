//! What known inputs add to a series, or multiply it by. The members forecast the rest.
//!
//! Reservoirs read the inputs and the calendar but never the series, so they run on into the future without a loop.
//! Their readout is fitted after prewhitening (Box and Jenkins): the level and the season are filtered out of the
//! features and the series alike, so that an input gets no credit for a trend or a season that it happens to share.

use echoform_readout::Delays;
use echoform_reservoir::{Activation, Dynamics, Legendre, Packed, Reservoir, ReservoirSpec};
use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};

use super::calendar::{self, Calendar};
use super::regression::{Fit, Moments, huber_weights, pilot_errors};
use super::smoother::Warp;
use super::window::{Window, channel};
use crate::error::check_size;
use crate::esn::Scaling;
use crate::stats::{ROUNDING, extent, mean};
use crate::{Esn, EsnSpec, Result, Signal};

const STEPS_PER_NODE: usize = 40;
const MOST_NODES: usize = 300;
/// Of the splines, for an input with a standard deviation of 1.5.
const KNOTS: [f64; 7] = [-3.0, -2.0, -1.0, 0.0, 1.0, 2.0, 3.0];
const MOST_SPLINES: usize = 50;
/// The prewhitening filter follows the season and the level at these rates.
const SEASON_RATE: f64 = 0.1;
const LEVEL_STEPS: usize = 12;
/// The penalties on all features but the present inputs, from one that leaves a linear regression.
const PENALTIES: [f64; 7] = [1e3, 1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6];
const PRESENT_PENALTY: f64 = 1e-6;
/// The scale of an input that never varied. Nothing is known of its effect, so a later change must not reach the nodes.
const MUTED: f64 = 1e150;

/// The effect of the known inputs on one channel.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Effect {
    /// Whether it is the logarithm of a factor.
    pub multiplies: bool,
    pub calendar: Option<Calendar>,
    #[serde(with = "super::parts::pipeline")]
    pipeline: Esn,
    weights: Vec<f64>,
    offset: f64,
}

/// A series without the effects, and by channel whether they multiply and their path, as far as the inputs are known.
pub(super) struct Adjusted {
    pub values: DMatrix<f64>,
    paths: Vec<Option<(bool, Vec<f64>)>>,
}

impl Effect {
    /// The effect on the first `steps` of a channel with this shortest `season`, unless cross-validation finds none.
    /// Of the `forms`, which say whether it multiplies, the one with the least error is taken.
    pub fn fit(
        window: &Window,
        (row, steps): (usize, usize),
        season: usize,
        forms: &[bool],
        seed: u64,
    ) -> Result<Option<Self>> {
        let values = channel(window.values.columns(0, steps), row);
        let calendar = Calendar::new(window.time, steps);
        let inputs = inputs(window, calendar.as_ref(), steps)?;
        let pipeline = pipeline(&inputs, window.known.nrows(), seed)?;
        let features = pipeline.transform(Signal::with_gaps(&inputs))?;
        let width = features.nrows();
        let present = width - window.known.nrows()..width;
        let penalties = |other: f64| {
            DVector::from_fn(width, |at, _| if present.contains(&at) { PRESENT_PENALTY } else { other })
        };
        let mut best = None::<(bool, DVector<f64>, f64)>;
        for &multiplies in
            forms.iter().filter(|&&multiplies| !multiplies || Warp::allowed_by(&values) == Warp::Log)
        {
            let targets: Vec<_> =
                values.iter().map(|&value| if multiplies { value.ln() } else { value }).collect();
            let samples = prewhitened(&features, &targets, season);
            if samples.ncols() < 3 {
                continue;
            }
            let moments = Moments::of(&samples, &huber_weights(pilot_errors(&samples)?))?;
            // The linear fit and the others are two valleys, so each is descended alone.
            let fits = [
                moments.fit([penalties(PENALTIES[0])])?,
                moments.fit(PENALTIES[1..].iter().copied().map(penalties))?,
            ];
            let unexplained = moments.fit([DVector::repeat(width, 1e12)])?.error;
            // The Jacobian of the logarithm puts both forms' errors in the series' units, as for Box and Cox.
            let unit = if multiplies { mean(targets.iter().copied()).exp() } else { 1.0 };
            for Fit { weights, error, .. } in fits.into_iter().filter(|fit| fit.error < unexplained) {
                let error = error.sqrt() * unit;
                best = best.filter(|best| best.2 <= error).or(Some((multiplies, weights, error)));
            }
        }
        Ok(best.map(|(multiplies, weights, _)| {
            let offset = -features.column_mean().dot(&weights);
            Self { multiplies, calendar, pipeline, weights: weights.data.into(), offset }
        }))
    }

    pub fn validate(&self, known: usize) -> Result<()> {
        let inputs = calendar::width(self.calendar.as_ref()).saturating_add(known);
        check_size("an effect's number of inputs", inputs, self.pipeline.inputs())?;
        check_size("an effect's number of weights", self.pipeline.features(), self.weights.len())
    }

    fn path(&self, window: &Window) -> Result<Vec<f64>> {
        let inputs = inputs(window, self.calendar.as_ref(), window.known.ncols())?;
        let (features, weights) =
            (self.pipeline.transform(Signal::with_gaps(&inputs))?, DVector::from_column_slice(&self.weights));
        Ok(features.column_iter().map(|features| features.dot(&weights) + self.offset).collect())
    }
}

impl Adjusted {
    /// With one effect for each channel, or none at all.
    pub fn new(window: &Window, effects: &[Option<Effect>]) -> Result<Self> {
        let path = |effect: &Effect| Ok((effect.multiplies, effect.path(window)?));
        let paths =
            effects.iter().map(|effect| effect.as_ref().map(path).transpose()).collect::<Result<_>>()?;
        let mut adjusted = Self { values: DMatrix::zeros(0, 0), paths };
        adjusted.values =
            window.values.map_with_location(|row, step, value| adjusted.shift(row, step, value, -1.0));
        Ok(adjusted)
    }

    /// An adjusted value with its step's effect put back.
    pub fn restore(&self, row: usize, step: usize, value: f64) -> f64 {
        self.shift(row, step, value, 1.0)
    }

    fn shift(&self, row: usize, step: usize, value: f64, sign: f64) -> f64 {
        let Some(Some((multiplies, path))) = self.paths.get(row) else { return value };
        let effect = sign * path.get(step).unwrap_or(&0.0);
        if *multiplies { value * effect.exp() } else { value + effect }
    }
}

/// The calendar's features, and below them the known inputs.
fn inputs(window: &Window, calendar: Option<&Calendar>, steps: usize) -> Result<DMatrix<f64>> {
    let (dates, known) = (calendar::width(calendar), window.known.nrows());
    let mut inputs = calendar::features(calendar, window.time, steps)?.resize_vertically(dates + known, 0.0);
    inputs.rows_mut(dates, known).copy_from(&window.known.columns(0, steps));
    Ok(inputs)
}

/// A quick reservoir and a slow one that mix all inputs, a short linear memory, a linear spline of each number,
/// and last the inputs themselves.
fn pipeline(inputs: &DMatrix<f64>, known: usize, seed: u64) -> Result<Esn> {
    let (channels, steps) = inputs.shape();
    let standard = |row: usize| {
        let values = channel(inputs.as_view(), row);
        let centre = mean(values.iter().copied());
        let deviation = mean(values.iter().map(|value| (value - centre).powi(2))).sqrt();
        let varies = deviation > ROUNDING * centre.abs();
        if row < channels - known {
            (0.0, 1.0)
        } else {
            (centre, if varies { deviation / 1.5 } else { MUTED })
        }
    };
    let (offsets, scales) = (0..channels).map(standard).unzip();
    let dense = ReservoirSpec::new((steps / STEPS_PER_NODE).clamp(4, MOST_NODES)).spectral_radius(0.4);
    let dense = dense.input_scale(1.5 / (channels as f64).sqrt());
    let mut spec = EsnSpec::new(dense).beside(dense.leak(0.1)).beside(Legendre { order: 2, window: 4.0 });
    let is_number = |&row: &usize| {
        let values = channel(inputs.as_view(), row);
        let (low, high) = extent(values.iter().copied());
        values.iter().any(|&value| low < value && value < high)
    };
    let numbers: Vec<_> = (channels - known..channels).filter(is_number).take(MOST_SPLINES).collect();
    if !numbers.is_empty() {
        spec = spec.beside(hinges(&numbers, channels)?);
    }
    EsnSpec { delays: Delays::PRESENT, ..spec }.seed(seed).build(Scaling::new(offsets, scales)?)
}

/// The nodes `max(0, input − knot)` for these of the `channels`.
fn hinges(rows: &[usize], channels: usize) -> Result<Reservoir> {
    let (bias, nodes) = (KNOTS.map(|knot| -knot).repeat(rows.len()), KNOTS.len() * rows.len());
    let input =
        Packed::from_entries(nodes, channels, (0..nodes).map(|node| (node, rows[node / KNOTS.len()], 1.0)))?;
    let dynamics = Dynamics { activation: Activation::Relu, ..Dynamics::default() };
    Ok(Reservoir::new(Packed::from_entries(nodes, nodes, [])?, input, &bias, dynamics)?)
}

/// The samples that have a target, as their distances from a smoothed season and then from a smoothed level. The
/// first of each phase only starts the filter.
fn prewhitened(features: &DMatrix<f64>, targets: &[f64], season: usize) -> DMatrix<f64> {
    let (rows, level_rate) = (features.nrows() + 1, (season.max(LEVEL_STEPS) as f64).recip());
    // A short series would lose too much to its first season.
    let season = if 4 * season <= targets.len() { season } else { 1 };
    let (mut profiles, mut level, mut samples) =
        (vec![(DVector::zeros(rows), 0.0); season], DVector::zeros(rows), Vec::new());
    for (step, &target) in targets.iter().enumerate().filter(|pair| !pair.1.is_nan()) {
        let (profile, cycles) = &mut profiles[step % season];
        let mut sample = features.column(step).push(target) - &*profile;
        *cycles += 1.0;
        profile.axpy(SEASON_RATE.max(1.0 / *cycles), &sample, 1.0);
        if *cycles > 1.0 {
            sample -= &level;
            level.axpy(level_rate, &sample, 1.0);
            samples.extend(sample.iter());
        }
    }
    DMatrix::from_vec(rows, samples.len() / rows, samples)
}
