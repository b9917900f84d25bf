use nalgebra::{DMatrixView, DVector};

use super::chunk::check_chunk;
use crate::error::{check_limit, check_size};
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
    /// The values of each channel that were not missing.
    counts: Vec<f64>,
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
        Ok(Self {
            samples: 0,
            counts: vec![0.0; channels],
            mean: DVector::zeros(channels),
            squared_deviations: DVector::zeros(channels),
        })
    }

    /// Adds one sample per column.
    ///
    /// # Errors
    /// If the chunk has the wrong number of rows or is not finite.
    pub fn push<T: Real>(&mut self, chunk: DMatrixView<T>) -> Result<()> {
        check_chunk(self.mean.len(), self.samples, &[chunk])?;
        self.push_with_gaps(chunk)
    }

    /// As [`push`](Self::push), where a value that is not finite is missing from its own channel alone.
    ///
    /// # Errors
    /// If the chunk has the wrong number of rows.
    pub fn push_with_gaps<T: Real>(&mut self, chunk: DMatrixView<T>) -> Result<()> {
        check_size("the number of values per sample", self.counts.len(), chunk.nrows())?;
        let (means, sums) = (self.mean.as_mut_slice(), self.squared_deviations.as_mut_slice());
        for sample in (0..chunk.ncols()).take_while(|_| !chunk.is_empty()).map(|step| chunk.column(step)) {
            let channels = self.counts.iter_mut().zip(&mut *means).zip(&mut *sums);
            for (((count, mean), sum), value) in channels.zip(sample.as_slice()) {
                let known = value.is_finite();
                *count += f64::from(known);
                let value = if known { value.widen() } else { *mean };
                // Half of the deviation cannot overflow.
                let half = value / 2.0 - *mean / 2.0;
                *mean += half * (2.0 / count.max(1.0));
                *sum += 2.0 * half * (value - *mean);
            }
        }
        self.samples += chunk.ncols();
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
        self.squared_deviations.map_with_location(|channel, _, sum| sum / self.counts[channel].max(1.0))
    }
}
