use faer::Par;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::triangular_solve::{solve_lower_triangular_in_place, solve_upper_triangular_in_place};
use nalgebra::{DMatrix, DMatrixViewMut};

use super::entries::check_square;
use super::{view, view_mut};
use crate::error::{Error, Result, check_size};

/// The factorisation `A = L·Lᵀ` of a symmetric positive definite matrix.
#[derive(Debug, Clone)]
pub struct Cholesky {
    lower: DMatrix<f64>,
}

impl Cholesky {
    /// Factors `matrix` in its own storage, using only its lower triangle.
    ///
    /// # Errors
    /// If the matrix is not square, not finite, or not positive definite.
    pub fn new(mut matrix: DMatrix<f64>) -> Result<Self> {
        check_square(&matrix)?;
        let mut buffer =
            MemBuffer::new(cholesky_in_place_scratch::<f64>(matrix.nrows(), Par::Seq, Default::default()));
        let stack = MemStack::new(&mut buffer);
        cholesky_in_place(view_mut(&mut matrix), Default::default(), Par::Seq, stack, Default::default())
            .map_err(|_| Error::NotPositiveDefinite)?;
        let size = matrix.nrows();
        (1..size).for_each(|column| matrix.as_mut_slice()[column * size..][..column].fill(0.0));
        Ok(Self { lower: matrix })
    }

    /// The factor `L`.
    pub fn lower(&self) -> &DMatrix<f64> {
        &self.lower
    }

    /// Replaces `B` by `L⁻¹·B`.
    ///
    /// # Errors
    /// If `B` has the wrong row count.
    pub fn solve_lower(&self, right: DMatrixViewMut<f64>) -> Result<()> {
        check_size("the right-hand side's row count", self.lower.nrows(), right.nrows())?;
        solve_lower_triangular_in_place(view(&self.lower), view_mut(right), Par::Seq);
        Ok(())
    }

    /// Replaces `B` by `A⁻¹·B`.
    ///
    /// # Errors
    /// If `B` has the wrong row count.
    pub fn solve(&self, mut right: DMatrixViewMut<f64>) -> Result<()> {
        self.solve_lower(right.as_view_mut())?;
        solve_upper_triangular_in_place(view(&self.lower).transpose(), view_mut(right), Par::Seq);
        Ok(())
    }
}

/// The ridge weights, one row per target, from `gram = Σ x·xᵀ` and `cross = Σ x·yᵀ`. The penalty spares the first
/// `unpenalised` values of `x`.
///
/// # Errors
/// If the shapes disagree, or the penalised matrix is not finite and positive definite.
pub fn solve_ridge(
    mut gram: DMatrix<f64>,
    mut cross: DMatrix<f64>,
    penalty: f64,
    unpenalised: usize,
) -> Result<DMatrix<f64>> {
    (unpenalised..gram.nrows().min(gram.ncols())).for_each(|at| gram[(at, at)] += penalty);
    Cholesky::new(gram)?.solve(cross.as_view_mut())?;
    Ok(cross.transpose())
}
