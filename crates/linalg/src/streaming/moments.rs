use nalgebra::{DMatrixView, DVector};

use super::chunk::check_chunk;
use crate::error::check_limit;
use crate::{Real, Result};

/// The mean and variance of each channel of a stream, by Welford's update.
///
/// ```
/// use echoform_linalg::nalgebra::dmatrix;
///
/// let mut moments = echoform_linalg::Moments::new(1)?;
/// moments.push(dmatrix![1e9, 1e9 + 2.0].as_view())?;
/// assert_eq!((moments.mean()[0], moments.variance()[0]), (1e9 + 1.0, 1.0));
/// # Ok::<(), echoform_linalg::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Moments {
    samples: usize,
    mean: DVector<f64>,
    squared_deviations: DVector<f64>,
}

impl Moments {
    /// An empty accumulator.
    ///
    /// # Errors
    /// If there are more than 1,000,000 channels.
    pub fn new(channels: usize) -> Result<Self> {
        check_limit("the number of channels (rows)", 1_000_000, channels)?;
        Ok(Self { samples: 0, mean: DVector::zeros(channels), squared_deviations: DVector::zeros(channels) })
    }

    /// Adds one sample per column.
    ///
    /// # Errors
    /// If the chunk has the wrong number of rows or is not finite.
    pub fn push<T: Real>(&mut self, chunk: DMatrixView<T>) -> Result<()> {
        check_chunk(self.mean.len(), self.samples, &[chunk])?;
        for sample in chunk.column_iter() {
            self.samples += 1;
            for ((value, mean), sum) in sample.iter().zip(&mut self.mean).zip(&mut self.squared_deviations) {
                // Half of the deviation cannot overflow.
                let half = value.widen() / 2.0 - *mean / 2.0;
                *mean += half / (self.samples as f64 / 2.0);
                *sum += 2.0 * half * (value.widen() - *mean);
            }
        }
        Ok(())
    }

    /// The number of samples so far.
    pub fn samples(&self) -> usize {
        self.samples
    }

    /// Each channel's mean; 0 before the first sample.
    pub fn mean(&self) -> &DVector<f64> {
        &self.mean
    }

    /// Each channel's mean squared deviation from its mean; 0 before the first sample, and infinite if it overflows.
    pub fn variance(&self) -> DVector<f64> {
        &self.squared_deviations / self.samples.max(1) as f64
    }
}
