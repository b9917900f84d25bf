//! The statistics of a long run, beside those of the data.

use std::f64::consts::PI;
use std::fmt;

use echoform_linalg::Signal;
use nalgebra::DVector;
use serde::Serialize;

use crate::error::{Result, check_length};
use crate::input::{Series, checked, checked_with_gaps};
use crate::pipeline::scaling::{Scale, Scaling};
use crate::stats::{mean, percentiles};
use crate::validation::long_run::{Climate, LongRun};
use crate::validation::time_scale::time_scale;

/// The longest lag, in time scales: about five periods.
const LAGS: f64 = 30.0;
const SHORTEST: usize = 100;

/// The default length of a run whose statistics are compared: 50,000 steps, or as many as 2²⁴ values hold.
pub(crate) fn long_run_steps(channels: usize) -> usize {
    ((1 << 24) / channels.max(1)).min(50_000)
}

/// What a long series of each channel looks like.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Statistics {
    /// Its mean.
    pub mean: f64,
    /// Its standard deviation.
    pub deviation: f64,
    /// Its percentiles 0 to 100.
    pub percentiles: Vec<f64>,
    /// At the lags 0, 1, … It is 0 for a constant.
    pub autocorrelation: Vec<f64>,
    /// The share of the variance at each of as many frequencies, evenly spaced from 0 to half a cycle per step. It is
    /// Blackman and Tukey's estimate, under Parzen's window.
    pub power: Vec<f64>,
}

impl Statistics {
    fn of_channels(series: Series, lags: usize) -> Result<Vec<Self>> {
        let of_channel = |channel: usize| {
            // Standard scores keep the squares of any data within range.
            let (values, scaling) = (series.row(channel), standard(series, channel)?);
            let scores = values.transpose().map(|value| scaling.of(0, value));
            let known = scores.map(|score| if score.is_nan() { 0.0 } else { score });
            let (present, steps) = (scores.map(|score| f64::from(!score.is_nan())), scores.len());
            let products = |of: &DVector<f64>, lag: usize| of.rows_range(lag..).dot(&of.rows(0, steps - lag));
            // The pairs without a gap stand for all, or gaps would pass for white noise.
            let covariance = |lag: usize| {
                products(&known, lag) * ((steps - lag) as f64 / products(&present, lag).max(1.0))
            };
            let variance = mean(scores.iter().map(|score| score * score));
            // A constant channel is not standardised, and what is left of it is rounding.
            let total = if variance > 1e-20 { covariance(0) } else { f64::INFINITY };
            let autocorrelation = Vec::from_iter((0..=lags).map(|lag| covariance(lag) / total));
            Ok(Self {
                mean: scaling.offset()[0],
                deviation: variance.sqrt() * scaling.scale()[0],
                percentiles: percentiles(values.iter().copied()),
                power: power(&autocorrelation),
                autocorrelation,
            })
        };
        (0..series.nrows()).map(of_channel).collect()
    }
}

/// The scaling of one channel alone. Among many with gaps, there may be no step at which all are known.
fn standard(series: Series, channel: usize) -> Result<Scaling> {
    Scaling::of_all(Scale::Standard, &[series.rows(channel, 1)])
}

fn power(autocorrelation: &[f64]) -> Vec<f64> {
    let lags = autocorrelation.len() - 1;
    let parzen = |x: f64| if x < 0.5 { 1.0 - 6.0 * x * x * (1.0 - x) } else { 2.0 * (1.0 - x).powi(3) };
    // The two ends of either axis have no mirror image.
    let images = |index: usize| if index.is_multiple_of(lags) { 1.0 } else { 2.0 };
    let at = |frequency: usize| {
        let terms = autocorrelation.iter().enumerate().map(|(lag, correlation)| {
            let share = lag as f64 / lags as f64;
            images(lag) * parzen(share) * correlation * (PI * share * frequency as f64).cos()
        });
        (images(frequency) * terms.sum::<f64>() / (2 * lags) as f64).max(0.0)
    };
    (0..=lags).map(at).collect()
}

/// A run's statistics beside the data's. Each list has one entry for each channel.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The data's.
    pub data: Vec<Statistics>,
    /// The run's.
    pub run: Vec<Statistics>,
    /// The Wasserstein distance between their distributions, in the data's standard deviations.
    pub distribution_distance: Vec<f64>,
    /// The share of the power that lies at other frequencies than in the data, from 0 to 1.
    pub spectral_distance: Vec<f64>,
    /// The verdict of the test by which a fit chooses its model.
    pub long_run: LongRun,
}

impl Comparison {
    /// Compares any two series of the same channels. The data may have [gaps](Signal::with_gaps).
    ///
    /// # Errors
    /// If their channels differ, a value is not finite, or one has fewer than 100 steps.
    pub fn new<'a, 'b>(data: impl Into<Signal<'a>>, run: impl Into<Signal<'b>>) -> Result<Self> {
        let data = checked_with_gaps("the value", data, None)?;
        let run = checked("the run's value", run, Some(data.view().nrows()))?;
        let (data, run): (Series, Series) = (data.view(), run.view());
        check_length("the data", SHORTEST, data.ncols())?;
        check_length("the run", SHORTEST, run.ncols())?;
        let time_scale = time_scale(data);
        let lags = ((LAGS * time_scale) as usize).min(data.ncols().min(run.ncols()) / 4).min(2000);
        let long_run = Climate::new(data, time_scale)?.judge_run(run);
        let scalings =
            (0..data.nrows()).map(|channel| standard(data, channel)).collect::<Result<Vec<_>>>()?;
        let (data, run) = (Statistics::of_channels(data, lags)?, Statistics::of_channels(run, lags)?);

        let gaps = |one: &[f64], other: &[f64]| {
            (DVector::from_column_slice(one) - DVector::from_column_slice(other)).abs()
        };
        let pairs = || data.iter().zip(&run);
        let distribution_distance = (pairs().zip(scalings))
            // The extremes depend on the length.
            .map(|((data, run), scaling)| {
                gaps(&data.percentiles[1..100], &run.percentiles[1..100]).mean() / scaling.scale()[0]
            })
            .collect();
        let spectral_distance =
            pairs().map(|(data, run)| gaps(&data.power, &run.power).sum() / 2.0).collect();
        Ok(Self { data, run, distribution_distance, spectral_distance, long_run })
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (channel, (data, run)) in self.data.iter().zip(&self.run).enumerate() {
            writeln!(
                formatter,
                "Channel {channel}: {:.4e} ± {:.3e} in the run, {:.4e} ± {:.3e} in the data; the distributions are {:.3} deviations apart, and {:.1}% of the power is at other frequencies.",
                run.mean,
                run.deviation,
                data.mean,
                data.deviation,
                self.distribution_distance[channel],
                100.0 * self.spectral_distance[channel],
            )?;
        }
        self.long_run.fmt(formatter)
    }
}
