//! What a fit chooses, with its limits and priors.

use std::iter;

use super::kernel::Blend;
use crate::{Error, Result};

/// The least noise variance, as a share of the signal's. It is just above the rounding of a kernel matrix, since
/// it limits how precisely a smooth objective's minimum is found.
const NOISE_FLOOR: f64 = 1e-13;

/// The hyperparameters that are no length scales.
const OTHERS: usize = 4;

/// The degrees of freedom and the scale of the prior on a log length scale's offset from the mean one.
const FREEDOM: f64 = 3.0;
const SPREAD: f64 = 0.5;

/// The limits and the normal prior of one hyperparameter's logarithm.
#[derive(Clone, Copy)]
pub struct Marginal {
    low: f64,
    high: f64,
    mean: f64,
    deviation: f64,
    /// The size of a step that changes the likelihood about as much as a unit step in a length scale.
    pub stride: f64,
}

/// The priors of each length scale, the roughness, the noise and the two shifts.
pub fn marginals(dimensions: usize) -> impl Iterator<Item = Marginal> {
    // Distances in the unit cube grow with the root of its dimension.
    let typical = (0.33 * (dimensions as f64).sqrt()).ln();
    let length = Marginal { low: -6.0, high: 5.0, mean: typical, deviation: 1.1, stride: 1.0 };
    let roughness = Marginal { low: -24.0, high: 8.0, mean: 0.0, deviation: 8.0, stride: 3.0 };
    let noise = Marginal { low: -34.0, high: 2.0, mean: -9.0, deviation: 4.0, stride: 4.0 };
    let shift = Marginal { low: -7.0, high: 16.0, mean: 1.5, deviation: 1.8, stride: 2.0 };
    let top_shift = Marginal { low: -6.0, high: 16.0, mean: 0.5, deviation: 2.0, stride: 2.0 };
    iter::repeat_n(length, dimensions).chain([roughness, noise, shift, top_shift])
}

/// `−ln` of the prior, up to a constant, and its gradient.
///
/// Beside each value's own normal prior, a Student's t ties the length scales to their mean. A few
/// trials then give similar scales, and its heavy tail lets more trials set an idle dimension aside.
pub fn prior(values: &[f64]) -> (f64, Vec<f64>) {
    let dimensions = values.len() - OTHERS;
    let common = values[..dimensions].iter().sum::<f64>() / dimensions as f64;
    let (mut cost, mut gradient) = (0.0, Vec::with_capacity(values.len()));
    for (value, marginal) in values.iter().zip(marginals(dimensions)) {
        let surprise = (value - marginal.mean) / marginal.deviation;
        cost += 0.5 * surprise * surprise;
        gradient.push(surprise / marginal.deviation);
    }
    let width = FREEDOM * SPREAD * SPREAD;
    let mut total = 0.0;
    for (slope, value) in gradient.iter_mut().zip(&values[..dimensions]) {
        let offset = value - common;
        cost += 0.5 * (FREEDOM + 1.0) * (offset * offset / width).ln_1p();
        let pull = (FREEDOM + 1.0) * offset / (width + offset * offset);
        *slope += pull;
        total += pull;
    }
    gradient[..dimensions].iter_mut().for_each(|slope| *slope -= total / dimensions as f64);
    (cost, gradient)
}

/// The logarithms of the length scales, of the odds `ρ/(1 − ρ)` of the roughness, of the noise variance
/// and of the warp's two shifts.
#[derive(Clone, Debug)]
pub struct Hyperparameters(Vec<f64>);

impl Hyperparameters {
    /// Where a fit with no history starts. The noise starts high, since the likelihood is flat in a
    /// noise that is too low.
    pub fn initial(dimensions: usize) -> Self {
        let mut values: Vec<f64> = marginals(dimensions).map(|marginal| marginal.mean).collect();
        values[dimensions + 1] = -5.0;
        Self(values)
    }

    pub fn clamped(values: &[f64]) -> Self {
        let limits = values.iter().zip(marginals(values.len() - OTHERS));
        Self(limits.map(|(value, marginal)| value.clamp(marginal.low, marginal.high)).collect())
    }

    /// Checks values from a file.
    pub fn checked(
        dimensions: usize,
        mut values: Vec<f64>,
        log_roughness: f64,
        log_noise: f64,
        log_shifts: [f64; 2],
    ) -> Result<Self> {
        if values.len() != dimensions {
            let found = format!("{} long", values.len());
            return Err(Error::parameter("log_lengths", found, format!("{dimensions} long")));
        }
        values.extend([log_roughness, log_noise, log_shifts[0], log_shifts[1]]);
        let names = iter::repeat_n("log_lengths", dimensions).chain([
            "log_roughness",
            "log_noise",
            "log_shifts",
            "log_shifts",
        ]);
        for ((name, value), Marginal { low, high, .. }) in names.zip(&values).zip(marginals(dimensions)) {
            if !(low..=high).contains(value) {
                return Err(Error::parameter(name, value, format!("in {low}..={high}")));
            }
        }
        Ok(Self(values))
    }

    pub fn values(&self) -> &[f64] {
        &self.0
    }

    pub fn log_lengths(&self) -> &[f64] {
        &self.0[..self.0.len() - OTHERS]
    }

    pub fn log_roughness(&self) -> f64 {
        self.0[self.0.len() - OTHERS]
    }

    pub fn log_noise(&self) -> f64 {
        self.0[self.0.len() - 3]
    }

    pub fn log_shifts(&self) -> [f64; 2] {
        [self.0[self.0.len() - 2], self.0[self.0.len() - 1]]
    }

    pub fn kernel(&self) -> Blend {
        Blend::new(self.log_lengths(), (1.0 + (-self.log_roughness()).exp()).recip())
    }

    /// The noise variance as a share of the signal's.
    pub fn noise(&self) -> f64 {
        NOISE_FLOOR + self.log_noise().exp()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_priors_gradient_matches_finite_differences() {
        let values = [-2.0, 0.3, 1.5, 0.7, -4.0, 0.2, -3.0];
        let (cost, gradient) = prior(&values);
        for (index, slope) in gradient.iter().enumerate() {
            let mut moved = values;
            moved[index] += 1e-7;
            assert!(((prior(&moved).0 - cost) / 1e-7 - slope).abs() < 1e-5);
        }
    }
}
