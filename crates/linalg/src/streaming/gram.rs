use nalgebra::{DMatrix, DMatrixView};

use super::chunk::{BLOCK, MAX_WIDTH, check_chunk, stack};
use super::strip::{PANEL, Strip, WIDTH};
use crate::error::{Error, Result, check_limit};
use crate::simd::{Line, flatten_mut};
use crate::threads::in_turn;
use crate::{Real, all_finite};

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
            stack(parts, sample, flatten_mut(&mut stacked));
            self.slots().zip(&stacked).for_each(|(slot, &line)| *slot = line);
            self.keep_sample();
        }
        Ok(())
    }

    /// Where the lines of the next sample go.
    #[inline(always)]
    pub(super) fn slots(&mut self) -> impl Iterator<Item = &mut Line<f64>> {
        let at = self.samples % BLOCK;
        self.panels.as_chunks_mut::<PANEL>().0.iter_mut().map(move |panel| &mut panel[at])
    }

    /// Counts the sample in the [slots](Self::slots).
    #[inline(always)]
    pub(super) fn keep_sample(&mut self) {
        self.samples += 1;
        if self.samples.is_multiple_of(BLOCK) {
            self.add_block();
        }
    }

    fn add_block(&mut self) {
        in_turn(self.strips.iter_mut(), |strip| strip.add(&self.panels, BLOCK));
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
        let mut sum = self.lower()?;
        sum.fill_upper_triangle_with_lower_triangle();
        Ok(sum)
    }

    /// The lower triangle of the sum.
    pub(super) fn lower(&self) -> Result<DMatrix<f64>> {
        let mut sum = DMatrix::zeros(self.width, self.width);
        let columns = sum.as_mut_slice().chunks_mut((WIDTH * f64::PER_LINE * self.width).max(1));
        in_turn(columns.zip(&self.strips), |(columns, strip)| {
            let mut strip = strip.clone();
            strip.add(&self.panels, self.samples % BLOCK);
            strip.write(columns, self.width);
        });
        // No entry exceeds the largest on the diagonal.
        if all_finite(sum.diagonal().as_slice()) { Ok(sum) } else { Err(Error::Overflow("the Gram matrix")) }
    }
}
