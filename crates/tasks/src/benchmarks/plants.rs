//! Simulation of measured plants from their inputs, with the splits of nonlinearbenchmark.org.

use std::ops::Range;

use nalgebra::DMatrix;

use super::problem::{Measure, Observations, Problem, Test};
use crate::error::{Result, require};

/// The outputs at the start of a test that the model is told, and that are not scored.
const KNOWN: usize = 50;

/// An input and the output at the same step.
type Reading = [f64; 2];

impl Problem {
    /// A plant with one input and one output. Each test is scored by its RMSE, after 50 known outputs.
    ///
    /// # Errors
    /// If there is no test, or one has no more than 50 readings.
    pub fn plant(training: &[Reading], tests: &[&[Reading]]) -> Result<Self> {
        let shortest = tests.iter().map(|test| test.len()).min().unwrap_or(0);
        require(shortest > KNOWN, "the length of a test", shortest as f64, "above 50")?;
        let column =
            |readings: &[Reading], at: usize| DMatrix::from_fn(1, readings.len(), |_, t| readings[t][at]);
        let test = |readings: &&[Reading]| Test {
            given: Observations { inputs: column(readings, 0), outputs: column(&readings[..KNOWN], 1) },
            truth: column(&readings[KNOWN..], 1),
        };
        Ok(Self {
            training: Observations { inputs: column(training, 0), outputs: column(training, 1) },
            tests: tests.iter().map(test).collect(),
            measure: Measure::Rmse,
        })
    }

    /// The Silverbox (Wigren and Schoukens, 2013). Its tests are the multisine, the arrow, and the part of the
    /// arrow within the training range.
    ///
    /// # Errors
    /// If there are fewer than 127,400 readings.
    pub fn silverbox(readings: &[Reading]) -> Result<Self> {
        const TESTS: [Range<usize>; 3] = [105_712..127_400, 100..40_575, 100..32_100];
        let count = readings.len();
        require(count >= TESTS[0].end, "the number of readings", count as f64, "at least 127,400")?;
        Self::plant(&readings[40_650..TESTS[0].start], &TESTS.map(|rows| &readings[rows]))
    }
}
