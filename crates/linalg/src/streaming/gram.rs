use nalgebra::{DMatrix, DMatrixView};
use rayon::prelude::*;

use super::chunk::{BLOCK, MAX_WIDTH, check_chunk};
use super::strip::{PANEL, Strip};
use crate::Real;
use crate::error::{Error, Result, check_limit};
use crate::simd::{Line, flatten_mut};

/// The sum `Σ x·xᵀ` over a stream of samples.
///
/// ```
/// use echoform_linalg::nalgebra::dmatrix;
///
/// let mut gram = echoform_linalg::Gram::new(2)?;
/// gram.push(&[dmatrix![1.0, 2.0; 0.0, 1.0].as_view()])?;
/// assert_eq!(gram.sum()?, dmatrix![5.0, 2.0; 2.0, 1.0]);
/// # Ok::<(), echoform_linalg::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Gram {
    width: usize,
    samples: usize,
    strips: Vec<Strip>,
    /// The samples since the last whole block. Line `i` of each sample is in panel `i`.
    panels: Vec<Line<f64>>,
}

impl Gram {
    /// An empty sum over samples of `width` values.
    ///
    /// # Errors
    /// If `width` is above 32,768.
    pub fn new(width: usize) -> Result<Self> {
        check_limit("the number of values per sample", MAX_WIDTH, width)?;
        let lines = width.div_ceil(f64::PER_LINE);
        Ok(Self {
            width,
            samples: 0,
            strips: Strip::covering(lines),
            panels: vec![Line::zero(); lines * PANEL],
        })
    }

    /// Adds one sample per column. A sample is the columns of all `parts`, stacked.
    ///
    /// # Errors
    /// If the parts have the wrong shape or are not finite.
    pub fn push<T: Real>(&mut self, parts: &[DMatrixView<T>]) -> Result<()> {
        let mut stacked = Line::zeros(self.width);
        for sample in 0..check_chunk(self.width, self.samples, parts)? {
            let mut at = 0;
            for part in parts.iter().filter(|part| !part.is_empty()) {
                let slots = flatten_mut(&mut stacked)[at..].iter_mut();
                slots.zip(part.column(sample).as_slice()).for_each(|(slot, value)| *slot = value.widen());
                at += part.nrows();
            }
            for (panel, &line) in self.panels.chunks_exact_mut(PANEL).zip(&stacked) {
                panel[self.samples % BLOCK] = line;
            }
            self.samples += 1;
            if self.samples.is_multiple_of(BLOCK) {
                // The longest strips go first, so that the threads finish together.
                self.strips
                    .par_iter_mut()
                    .rev()
                    .with_max_len(1)
                    .for_each(|strip| strip.add(&self.panels, BLOCK));
            }
        }
        Ok(())
    }

    /// The number of samples so far.
    pub fn samples(&self) -> usize {
        self.samples
    }

    /// The sum so far, exactly symmetric.
    ///
    /// # Errors
    /// If it has overflowed.
    pub fn sum(&self) -> Result<DMatrix<f64>> {
        let mut sum = DMatrix::zeros(self.width, self.width);
        for mut strip in self.strips.iter().cloned() {
            strip.add(&self.panels, self.samples % BLOCK);
            strip.write(&mut sum);
        }
        crate::first_non_finite(sum.as_view()).map_or(Ok(sum), |_| Err(Error::Overflow("the Gram matrix")))
    }
}
