use faer::Par;
use faer::linalg::triangular_solve::solve_upper_triangular_in_place;
use nalgebra::{DMatrix, DMatrixView};

use super::RidgePath;
use super::chunk::{BLOCK, MAX_WIDTH, check_chunk};
use super::householder::Rows;
use crate::dense::{view, view_mut};
use crate::error::{Error, Result, check_limit, check_penalty, check_size};
use crate::{Real, first_non_finite};

/// A whole number of lines, and an odd one, so that a full block has no padding.
const BLOCK_ROWS: usize = BLOCK + 8;
/// A penalty whose root is below this share of the data's norm cannot mask rounding noise.
const SMALLEST_ROOT: f64 = 256.0 * f64::EPSILON;

/// Ridge regression from a stream, as accurate as an SVD of all the samples.
///
/// It minimises `Σ‖y − W·x − c‖² + penalty·‖W‖²`, keeping only the triangular factor of `[1, x, y]`.
/// No Gram matrix is formed, so the condition number is never squared.
///
/// ```
/// use echoform_linalg::nalgebra::dmatrix;
///
/// let mut problem = echoform_linalg::StreamingQr::new(1, 1, true)?;
/// problem.push(dmatrix![0.0, 1.0, 2.0].as_view(), dmatrix![1.0, 3.0, 5.0].as_view())?;
/// assert!((problem.solve(0.0)? - dmatrix![1.0, 2.0]).norm() < 1e-14);
/// # Ok::<(), echoform_linalg::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct StreamingQr {
    /// 1 with an intercept, else 0: the number of columns before the features.
    offset: usize,
    features: usize,
    /// The samples that were pushed, and those that came in other problems' factors.
    samples: usize,
    merged: usize,
    factor: DMatrix<f64>,
    pending: Rows,
}

impl StreamingQr {
    /// An empty problem. The `intercept` c is not penalised; without it, c = 0.
    ///
    /// # Errors
    /// If there are more than 32,768 features and targets together.
    pub fn new(features: usize, targets: usize, intercept: bool) -> Result<Self> {
        check_limit("the number of features and targets", MAX_WIDTH, features.saturating_add(targets))?;
        let offset = usize::from(intercept);
        let width = offset + features + targets;
        Ok(Self {
            offset,
            features,
            samples: 0,
            merged: 0,
            factor: DMatrix::zeros(width, width),
            pending: Rows::zeros(0, width),
        })
    }

    /// Adds one sample per column.
    ///
    /// # Errors
    /// If the shapes are wrong or a value is not finite.
    pub fn push<T: Real>(&mut self, features: DMatrixView<T>, targets: DMatrixView<T>) -> Result<()> {
        check_size("the number of features", self.features, features.nrows())?;
        let count = check_chunk(self.factor.ncols() - self.offset, self.samples, &[features, targets])?;
        let needed = BLOCK_ROWS.min(self.samples + count);
        if needed > self.pending.capacity() {
            self.pending = self.pending.resized(needed);
        }
        let stride = self.pending.capacity();
        for sample in 0..count {
            let mut slots = self.pending.values().chunks_exact_mut(stride);
            let row = self.samples % BLOCK_ROWS;
            slots.by_ref().take(self.offset).for_each(|column| column[row] = 1.0);
            for part in [features, targets].iter().filter(|part| !part.is_empty()) {
                for (value, column) in part.column(sample).as_slice().iter().zip(&mut slots) {
                    column[row] = value.widen();
                }
            }
            self.samples += 1;
            if self.samples.is_multiple_of(BLOCK_ROWS) {
                self.pending.fold_into(&mut self.factor, 0);
            }
        }
        Ok(())
    }

    /// Adds the `samples` of another problem of this shape, of which only its [`factor`](Self::factor) is needed.
    ///
    /// # Errors
    /// If the factor has another size or is not finite.
    pub fn merge(&mut self, factor: DMatrixView<f64>, samples: usize) -> Result<()> {
        let width = self.factor.ncols();
        check_size("the factor's number of columns", width, check_chunk(width, 0, &[factor])?)?;
        for first in (0..width).step_by(BLOCK_ROWS) {
            let count = BLOCK_ROWS.min(width - first);
            let mut rows = Rows::zeros(count, width);
            let stride = rows.capacity();
            for (column, slots) in rows.values().chunks_exact_mut(stride).enumerate().skip(first) {
                slots[..count].copy_from_slice(&factor.column(column).as_slice()[first..first + count]);
            }
            rows.fold_into(&mut self.factor, first);
        }
        self.merged = self.merged.saturating_add(samples);
        Ok(())
    }

    /// The number of samples so far.
    pub fn samples(&self) -> usize {
        self.samples.saturating_add(self.merged)
    }

    /// The upper triangular `R` with `RᵀR = Σ z·zᵀ`, where `z` is `[1, x, y]`, or `[x, y]` with no intercept.
    ///
    /// # Errors
    /// If it has overflowed.
    pub fn factor(&self) -> Result<DMatrix<f64>> {
        let mut factor = self.factor.clone();
        self.pending.resized(self.samples % BLOCK_ROWS).fold_into(&mut factor, 0);
        first_non_finite(factor.as_view())
            .map_or(Ok(factor), |_| Err(Error::Overflow("the least-squares factor")))
    }

    /// The coefficients `[c, W]`, or `W` with no intercept: one row per target.
    ///
    /// Where the penalty is too small to matter, this is the least-squares solution of smallest norm.
    ///
    /// # Errors
    /// If the penalty is negative or not finite, or the data overflow.
    pub fn solve(&self, penalty: f64) -> Result<DMatrix<f64>> {
        check_penalty(penalty)?;
        let (root, unknowns, width) = (penalty.sqrt(), self.offset + self.features, self.factor.ncols());
        let mut factor = self.factor()?;
        if self.samples() == 0 || root <= SMALLEST_ROOT * factor.columns(self.offset, self.features).norm() {
            return RidgePath::new(&factor, self.offset, self.features)?.solve(penalty);
        }
        // The penalty is a further sample √penalty·eⱼ for each feature j. These tiny rows must come after
        // the data, or rounding in the data would swamp them.
        for first in (self.offset..unknowns).step_by(BLOCK_ROWS) {
            let count = BLOCK_ROWS.min(unknowns - first);
            let mut rows = Rows::zeros(count, width);
            let stride = rows.capacity();
            (0..count).for_each(|row| rows.values()[(first + row) * stride + row] = root);
            rows.fold_into(&mut factor, first);
        }
        let mut solution = factor.view_range(..unknowns, unknowns..).into_owned();
        solve_upper_triangular_in_place(
            view(factor.view_range(..unknowns, ..unknowns)),
            view_mut(&mut solution),
            Par::Seq,
        );
        first_non_finite(solution.as_view())
            .map_or(Ok(solution.transpose()), |_| Err(Error::Overflow("the solution")))
    }

    /// The solutions for all penalties at once, from one SVD.
    ///
    /// # Errors
    /// If the data overflow, or the SVD does not converge.
    pub fn path(&self) -> Result<RidgePath> {
        RidgePath::new(&self.factor()?, self.offset, self.features)
    }
}
