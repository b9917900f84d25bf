use std::ops::Range;

use faer::linalg::triangular_solve::solve_upper_triangular_in_place;
use faer::{MatRef, Par};
use nalgebra::{DMatrix, DMatrixView};

use super::RidgePath;
use super::chunk::{BLOCK, MAX_WIDTH, check_chunk, stack};
use super::householder::Triangle;
use crate::dense::{view, view_mut};
use crate::error::{Error, Result, check_limit, check_penalty, check_size};
use crate::simd::{Line, flatten_mut};
use crate::{Real, first_non_finite};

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
    samples: usize,
    triangle: Triangle,
}

impl StreamingQr {
    /// An empty problem. The `intercept` c is not penalised; without it, c = 0.
    ///
    /// # Errors
    /// If there are more than 32,768 features and targets together.
    pub fn new(features: usize, targets: usize, intercept: bool) -> Result<Self> {
        check_limit("the number of features and targets", MAX_WIDTH, features.saturating_add(targets))?;
        let offset = usize::from(intercept);
        Ok(Self { offset, features, samples: 0, triangle: Triangle::zeros(offset + features + targets) })
    }

    /// Adds one sample per column.
    ///
    /// # Errors
    /// If the shapes are wrong or a value is not finite.
    pub fn push<T: Real>(&mut self, features: DMatrixView<T>, targets: DMatrixView<T>) -> Result<()> {
        check_size("the number of features", self.features, features.nrows())?;
        let (parts, width) = ([features, targets], self.triangle.width());
        let count = check_chunk(width - self.offset, self.samples, &parts)?;
        self.triangle.reserve(count.min(BLOCK - self.triangle.waiting()));
        let mut row = Line::zeros(width);
        flatten_mut(&mut row)[..self.offset].fill(1.0);
        for sample in 0..count {
            stack(&parts, sample, &mut flatten_mut(&mut row)[self.offset..]);
            self.triangle.push(&row);
            if self.triangle.waiting() == BLOCK {
                self.triangle.fold(0);
            }
        }
        self.samples = self.samples.saturating_add(count);
        Ok(())
    }

    /// Adds the `samples` of another problem of this shape, of which only its [`factor`](Self::factor) is needed.
    ///
    /// # Errors
    /// If the factor has another size or is not finite.
    pub fn merge(&mut self, factor: DMatrixView<f64>, samples: usize) -> Result<()> {
        let width = self.triangle.width();
        check_size("the factor's number of columns", width, check_chunk(width, 0, &[factor])?)?;
        fold_triangle(&mut self.triangle, 0..width, |row, column| factor[(row, column)]);
        self.samples = self.samples.saturating_add(samples);
        Ok(())
    }

    /// The number of samples so far.
    pub fn samples(&self) -> usize {
        self.samples
    }

    /// The upper triangular `R` with `RᵀR = Σ z·zᵀ`, where `z` is `[1, x, y]`, or `[x, y]` with no intercept.
    ///
    /// # Errors
    /// If it has overflowed.
    pub fn factor(&self) -> Result<DMatrix<f64>> {
        self.factor_with(0..0, |_, _| 0.0)
    }

    /// The factor, with these `rows` of an upper triangular matrix as further samples.
    fn factor_with(&self, rows: Range<usize>, entry: impl Fn(usize, usize) -> f64) -> Result<DMatrix<f64>> {
        let mut triangle = self.triangle.clone();
        fold_triangle(&mut triangle, rows, entry);
        let factor = triangle.to_matrix();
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
        // The penalty is a further sample √penalty·eⱼ for each feature j.
        let (root, rows) = (penalty.sqrt(), self.offset..self.offset + self.features);
        self.solve_with(rows, |row, column| if row == column { root } else { 0.0 }, penalty)
    }

    /// As [`solve`](Self::solve), given `rows` of an upper triangular matrix that hold the penalty and any further
    /// samples. They come after the data, whose rounding would swamp such tiny rows.
    pub(super) fn solve_with(
        &self,
        rows: Range<usize>,
        entry: impl Fn(usize, usize) -> f64,
        penalty: f64,
    ) -> Result<DMatrix<f64>> {
        let factor = self.factor_with(rows, entry)?;
        let norm = view(factor.columns(self.offset, self.features)).norm_l2();
        if self.samples == 0 || penalty.sqrt() <= SMALLEST_ROOT * norm {
            return RidgePath::new(&factor, self.offset, self.features, penalty.sqrt())?.solve(0.0);
        }
        let unknowns = self.offset + self.features;
        let right = factor.view_range(..unknowns, unknowns..).into_owned();
        back_substitute(view(factor.view_range(..unknowns, ..unknowns)), right)
    }

    /// The solutions for all penalties at once, from one SVD.
    ///
    /// # Errors
    /// If the data overflow, or the SVD does not converge.
    pub fn path(&self) -> Result<RidgePath> {
        RidgePath::new(&self.factor()?, self.offset, self.features, 0.0)
    }
}

/// The coefficients `(upper⁻¹·right)ᵀ`.
pub(super) fn back_substitute(upper: MatRef<f64>, mut right: DMatrix<f64>) -> Result<DMatrix<f64>> {
    solve_upper_triangular_in_place(upper, view_mut(&mut right), Par::Seq);
    first_non_finite(right.as_view()).map_or(Ok(right.transpose()), |_| Err(Error::Overflow("the solution")))
}

/// Folds in the waiting rows, and then these `rows` of an upper triangular matrix.
fn fold_triangle(triangle: &mut Triangle, rows: Range<usize>, entry: impl Fn(usize, usize) -> f64) {
    triangle.fold(0);
    let (width, mut lines) = (triangle.width(), Line::zeros(triangle.width()));
    for first in rows.clone().step_by(BLOCK) {
        for row in first..rows.end.min(first + BLOCK) {
            let (zeros, entries) = flatten_mut(&mut lines)[..width].split_at_mut(row);
            zeros.fill(0.0);
            (row..).zip(entries).for_each(|(column, slot)| *slot = entry(row, column));
            triangle.push(&lines);
        }
        triangle.fold(first);
    }
}
