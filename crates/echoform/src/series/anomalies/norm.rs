//! What is normal for one channel, and following it step by step.

use echoform_readout::{Readout, Ridge};
use nalgebra::DMatrix;

use super::limit::Limit;
use super::shape::{self, Modulus};
use super::usual::Usual;
use crate::Result;
use crate::screen::{are_whole, seasonal_outliers};
use crate::stats::{ROUNDING, quantiles};

/// The latest values that the autoregression reads, and the errors that a run is the mean of.
const LAGS: usize = 8;
/// Those lags but the last, the usual value now and before, and the usual change.
const FEATURES: usize = LAGS + 2;
/// The autoregression needs this many steps for each of its features.
const STEPS_PER_FEATURE: usize = 12;
/// One error counts in a run as at most this share of its limit.
const CLIP: f64 = 0.6;

/// How one value compares with what was expected of it.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Surprise {
    /// The forecast that it missed by most, or NaN if there was none.
    pub expected: f64,
    /// The size of the miss over its limit, so that 1 or more is an anomaly. NaN for a gap, or if there was no forecast.
    pub score: f64,
}

impl Surprise {
    pub(super) const NONE: Self = Self { expected: f64::NAN, score: f64::NAN };
}

#[derive(Debug, Clone)]
pub(super) struct Norm {
    pub period: usize,
    modulus: Modulus,
    /// The change to the next value, and the limit of its error.
    autoregression: Option<(Readout, Limit)>,
    usual: Limit,
    run: Limit,
}

impl Norm {
    /// Also returns the values with gaps in place of the [bad ones](crate::screen).
    pub fn fit(values: &[f64]) -> Result<(Self, Vec<f64>)> {
        let screened = |period| {
            let mut kept = values.to_vec();
            seasonal_outliers(values, period).iter().for_each(|outlier| kept[outlier.step] = f64::NAN);
            kept
        };
        let whole = are_whole(&Vec::from_iter(values.iter().copied().filter(|value| !value.is_nan())));
        let (period, modulus) = shape::choose(&screened(None), whole);
        let kept = screened(Some(period));

        // A change of 1 in whole numbers may be rounding, and so may any that is tiny beside their range.
        let ends = quantiles(kept.iter().copied(), [0.05, 0.5, 0.95]);
        let least =
            if whole { 1.5 } else { (1e-3 * (ends[2] - ends[0])).max(ROUNDING * ends[1].abs()).max(1e-100) };
        let resolution = least * modulus.slope(ends[2]);

        let (mut state, mut features, mut changes, mut errors) =
            (State::new(period), Vec::new(), Vec::new(), Vec::new());
        for value in kept.iter().map(|&value| modulus.apply(value)) {
            let (usual, change) = (state.usual.value(), state.usual.change());
            features.push(state.features(&state.seen, usual, change));
            changes.push(if usual.is_nan() { usual } else { value - state.seen[0] });
            errors.push(value - usual);
            state.push([value; 2], usual);
        }
        let usual = Limit::new(&errors, period, resolution);
        let mut run = Run::default();
        let runs =
            Vec::from_iter(errors.iter().enumerate().map(|(step, error)| run.push(error / usual.at(step))));
        let autoregression =
            autoregression(&features, &changes, |errors| Limit::new(errors, period, resolution))?;
        Ok((Self { period, modulus, autoregression, usual, run: Limit::new(&runs, 1, CLIP / 2.0) }, kept))
    }

    /// Judges the value at this step of the fitted series or after it. One that is `bad` leaves no trace.
    pub fn step(&self, state: &mut State, step: usize, value: f64, bad: bool) -> Result<Surprise> {
        let (value, usual) = (self.modulus.apply(value), state.usual.value());
        let miss = (value - usual) / self.usual.at(step);
        let run = state.run.push(if bad { f64::NAN } else { miss }) / self.run.at(step);
        // A run ends with the first value that is back in line.
        let is_part = run * miss > 0.0 && miss.abs() > CLIP / 3.0;
        let (mut score, mut expected) = (if is_part { miss.abs().max(run.abs()) } else { miss.abs() }, usual);
        let mut mended = value;
        if let Some((readout, limit)) =
            self.autoregression.as_ref().filter(|_| !(usual + state.seen[0]).is_nan())
        {
            let (change, mut forecasts) = (state.usual.change(), [0.0; 2]);
            // After a spike the mended lags forecast better, and after a shift those that were seen.
            for (lags, forecast) in [&state.seen, &state.mended].into_iter().zip(&mut forecasts) {
                readout.apply_one(&state.features(lags, usual, change), std::slice::from_mut(forecast))?;
                *forecast += lags[0];
            }
            let forecast =
                forecasts[usize::from((value - forecasts[1]).abs() < (value - forecasts[0]).abs())];
            let own = (value - forecast).abs() / limit.at(step);
            if own > CLIP {
                mended = forecasts[1];
            }
            if own > score {
                (score, expected) = (own, forecast);
            }
        }
        state.push(if bad { [f64::NAN; 2] } else { [value, mended] }, usual);
        Ok(Surprise { expected: self.modulus.undo(expected), score })
    }
}

/// Ridge regression, fitted once more without the steps that it missed by far and those just after.
fn autoregression(
    features: &[[f64; FEATURES]],
    changes: &[f64],
    limit: impl Fn(&[f64]) -> Limit,
) -> Result<Option<(Readout, Limit)>> {
    let mut steps: Vec<_> = (0..changes.len()).filter(|&step| !changes[step].is_nan()).collect();
    let (used, mut fitted) = (FEATURES.min(steps.len() / STEPS_PER_FEATURE), None);
    let all = DMatrix::from_fn(
        FEATURES,
        features.len(),
        |row, step| if row < used { features[step][row] } else { 0.0 },
    );
    for _ in 0..2 {
        if used == 0 || steps.len() < STEPS_PER_FEATURE / 2 {
            break;
        }
        let targets = DMatrix::from_fn(1, steps.len(), |_, at| changes[steps[at]]);
        let readout = Ridge::default().fit(&all.select_columns(&steps), &targets)?;
        let errors =
            Vec::from_iter(changes.iter().zip(&readout.apply(&all)?).map(|(change, fit)| change - fit));
        let limit = limit(&errors);
        steps
            .retain(|&step| !(step.saturating_sub(2)..=step).any(|near| errors[near].abs() > limit.at(near)));
        fitted = Some((readout, limit));
    }
    Ok(fitted)
}

/// The mean of the latest misses, which shows a departure too slight to see in any one of them.
#[derive(Debug, Clone, Default)]
struct Run([f64; LAGS]);

impl Run {
    fn push(&mut self, miss: f64) -> f64 {
        if miss.is_nan() {
            return miss;
        }
        self.0.rotate_right(1);
        self.0[0] = miss.clamp(-CLIP, CLIP);
        self.0.iter().sum::<f64>() / LAGS as f64
    }
}

/// The past of a channel, after its transform. Lags start with the latest.
#[derive(Debug, Clone)]
pub(super) struct State {
    usual: Usual,
    last_usual: f64,
    seen: [f64; LAGS],
    /// With its forecast in place of each value that was far off.
    mended: [f64; LAGS],
    run: Run,
}

impl State {
    pub fn new(period: usize) -> Self {
        let none = [f64::NAN; LAGS];
        Self {
            usual: Usual::new(period),
            last_usual: f64::NAN,
            seen: none,
            mended: none,
            run: Run::default(),
        }
    }

    /// The most useful come first, as a short series uses only those.
    fn features(&self, lags: &[f64; LAGS], usual: f64, change: f64) -> [f64; FEATURES] {
        let feature = |at: usize| match at {
            0 => usual - lags[0],
            1 => self.last_usual - lags[0],
            2 => change,
            _ => lags[at - 2] - lags[0],
        };
        std::array::from_fn(feature).map(|value| if value.is_nan() { 0.0 } else { value })
    }

    fn push(&mut self, [seen, mended]: [f64; 2], usual: f64) {
        for (lags, value) in [(&mut self.seen, seen), (&mut self.mended, mended)] {
            lags.rotate_right(1);
            lags[0] = value;
        }
        self.usual.push(seen);
        self.last_usual = usual;
    }
}
