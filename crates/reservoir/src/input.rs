use echoform_linalg::{Real, Signal, first_non_finite};
use nalgebra::{DMatrix, DMatrixView};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, check_count};

/// How a stream of symbols enters a reservoir.
///
/// A tapped delay line presents the last `taps` symbols at once. All taps reach a node with the same
/// weight, so the node sees their sum. With `reset` as well, the state depends on the word's symbols
/// but not on their order, nor on anything before the word.
///
/// ```
/// use echoform_reservoir::InputScheme;
/// use echoform_reservoir::nalgebra::dmatrix;
///
/// let words = InputScheme::parallel(3).words(&dmatrix![1.0, -1.0, 1.0, 1.0, 1.0])?;
/// assert_eq!(words, dmatrix![1.0, 1.0, 3.0]);
/// # Ok::<(), echoform_reservoir::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct InputScheme {
    /// The length of the delay line, at least 1.
    pub taps: usize,
    /// Whether every node returns to 0 before each word.
    pub reset: bool,
}

impl InputScheme {
    /// One symbol at a time, into a reservoir that remembers the earlier ones.
    pub const SERIAL: Self = Self { taps: 1, reset: false };

    /// Whole words of `taps` symbols, each into a reservoir at rest.
    pub const fn parallel(taps: usize) -> Self {
        Self { taps, reset: true }
    }

    /// Checks the number of taps.
    ///
    /// # Errors
    /// If it is 0 or above 1,000,000.
    pub fn validate(&self) -> Result<()> {
        check_count("taps", self.taps)
    }

    /// The reservoir's input for each complete word: column `j` is the sum of columns `j..j + taps`.
    ///
    /// Sums of integers, such as ±1 bits, are exact, so that they do not depend on the order.
    ///
    /// # Errors
    /// As [`validate`](Self::validate), or if a symbol or a sum is not finite.
    pub fn words<'a, T: Real>(&self, symbols: impl Into<Signal<'a, T>>) -> Result<DMatrix<T>> {
        self.validate()?;
        let symbols = symbols.into().columns();
        let symbols = symbols.view();
        let check = |values: DMatrixView<T>, delay: usize| match first_non_finite(values) {
            Some((channel, step)) => Err(Error::NonFinite { step: step + delay, channel }),
            None => Ok(()),
        };
        check(symbols, 0)?;
        let (channels, count) = (symbols.nrows(), (symbols.ncols() + 1).saturating_sub(self.taps));
        let values: Vec<f64> = symbols.iter().map(|value| value.widen()).collect();
        // A running sum would be shorter, but would carry the rounding of one huge symbol into all later words.
        let mut sums = vec![0.0; channels * count];
        for (at, block) in (0..).step_by(1024).zip(sums.chunks_mut(1024)) {
            for tap in 0..self.taps {
                block.iter_mut().zip(&values[at + tap * channels..]).for_each(|(sum, value)| *sum += value);
            }
        }
        let words = DMatrix::from_iterator(channels, count, sums.into_iter().map(T::of));
        check(words.as_view(), self.taps - 1)?;
        Ok(words)
    }
}
