use echoform_readout::{Readout, decide};
use nalgebra::DMatrixView;

use crate::error::require;
use crate::{Real, Result};

/// How well a classifier did on a labelled stream.
///
/// A sample's margin is half the lead of its class's output over the best other: 1 for a perfect fit to
/// the ±1 targets, and negative for a mistake.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Assessment {
    /// The number of labelled words.
    pub samples: usize,
    /// How many of them were given another class.
    pub errors: usize,
    /// The smallest margin.
    pub margin: f64,
    /// The sum of `max(0, 1 − margin)²`.
    shortfall: f64,
}

impl Assessment {
    pub(super) const EMPTY: Self = Self { samples: 0, errors: 0, margin: f64::INFINITY, shortfall: 0.0 };

    /// The share of errors.
    pub fn error_rate(&self) -> f64 {
        self.errors as f64 / self.samples as f64
    }

    /// What tuning minimises: the error rate, which is a staircase, plus a smooth term.
    ///
    /// That term is the mean of `max(0, 1 − margin)²`. With no errors it is divided by the number of samples,
    /// so that a classifier without errors beats any with one.
    pub fn loss(&self) -> f64 {
        let samples = self.samples as f64;
        self.error_rate() + self.shortfall / samples / if self.errors == 0 { samples } else { 1.0 }
    }

    /// Adds the decision of `readout` on each column of `features`.
    pub(super) fn add<T: Real>(
        &mut self,
        readout: &Readout,
        features: DMatrixView<T>,
        labels: &[usize],
    ) -> Result<()> {
        let outputs = readout.apply(features)?;
        for (outputs, &label) in outputs.as_slice().chunks_exact(outputs.nrows()).zip(labels) {
            require(label < outputs.len(), "a label", label as f64, "one of the classes trained on")?;
            let others = outputs.iter().enumerate().filter(|&(class, _)| class != label);
            let margin = (outputs[label].widen()
                - others.map(|(_, output)| output.widen()).fold(f64::MIN, f64::max))
                / 2.0;
            self.samples += 1;
            self.errors += usize::from(decide(outputs) != label);
            self.margin = self.margin.min(margin);
            self.shortfall += (1.0 - margin).max(0.0).powi(2);
        }
        Ok(())
    }
}
