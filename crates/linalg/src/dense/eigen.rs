//! Eigenvalue and singular value decompositions.

use faer::diag::DiagMut;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::evd::{self, ComputeEigenvectors};
use faer::linalg::svd::{self, ComputeSvdVectors};
use faer::{ColMut, Par};
use nalgebra::{DMatrix, DMatrixView, DVector};

use super::{view, view_mut};
use crate::error::{Error, Result, check_finite, check_size};

fn diagonal(values: &mut DVector<f64>) -> DiagMut<'_, f64> {
    ColMut::from_slice_mut(values.as_mut_slice()).as_diagonal_mut()
}

fn wanted(vectors: bool) -> ComputeEigenvectors {
    if vectors { ComputeEigenvectors::Yes } else { ComputeEigenvectors::No }
}

/// The eigenvalues, ascending, and the eigenvectors, as columns, of the symmetric matrix that has this
/// lower triangle.
///
/// # Errors
/// If the matrix is not square or not finite, or the iteration does not converge.
pub fn symmetric_eigen(matrix: DMatrixView<f64>) -> Result<(DVector<f64>, DMatrix<f64>)> {
    let mut vectors = DMatrix::zeros(matrix.nrows(), matrix.ncols());
    Ok((symmetric(matrix, Some(&mut vectors))?, vectors))
}

/// The eigenvalues alone of [`symmetric_eigen`].
///
/// # Errors
/// As [`symmetric_eigen`].
pub fn symmetric_eigenvalues(matrix: DMatrixView<f64>) -> Result<DVector<f64>> {
    symmetric(matrix, None)
}

fn symmetric(matrix: DMatrixView<f64>, vectors: Option<&mut DMatrix<f64>>) -> Result<DVector<f64>> {
    let size = matrix.nrows();
    check_size("the column count", size, matrix.ncols())?;
    check_finite("the matrix", matrix)?;
    let mut values = DVector::zeros(size);
    let scratch =
        evd::self_adjoint_evd_scratch::<f64>(size, wanted(vectors.is_some()), Par::Seq, Default::default());
    let mut buffer = MemBuffer::new(scratch);
    let (stack, vectors) = (MemStack::new(&mut buffer), vectors.map(view_mut));
    evd::self_adjoint_evd(view(matrix), diagonal(&mut values), vectors, Par::Seq, stack, Default::default())
        .map_err(|_| Error::NotConverged("the symmetric eigenvalue iteration"))?;
    Ok(values)
}

/// The largest eigenvalue modulus of a finite, square, non-empty matrix. With `vector`, also the size
/// of the last component of its unit eigenvector, which measures an Arnoldi iteration's residual.
pub fn dominant_eigen(matrix: DMatrixView<f64>, vector: bool) -> Result<(f64, Option<f64>)> {
    let size = matrix.nrows();
    let (mut real, mut imaginary) = (DVector::zeros(size), DVector::zeros(size));
    let mut vectors = vector.then(|| DMatrix::zeros(size, size));
    let scratch = evd::evd_scratch::<f64>(size, wanted(false), wanted(vector), Par::Seq, Default::default());
    evd::evd_real(
        view(matrix),
        diagonal(&mut real),
        diagonal(&mut imaginary),
        None,
        vectors.as_mut().map(view_mut),
        Par::Seq,
        MemStack::new(&mut MemBuffer::new(scratch)),
        Default::default(),
    )
    .map_err(|_| Error::NotConverged("the eigenvalue iteration"))?;

    let (mut radius, mut dominant, mut at) = (0.0, 0..1, 0);
    while at < size {
        // A conjugate pair shares two columns: the real and imaginary parts of its eigenvector.
        let next = size.min(at + if imaginary[at] == 0.0 { 1 } else { 2 });
        let modulus = real[at].hypot(imaginary[at]);
        if !modulus.is_finite() {
            return Err(Error::NotConverged("the eigenvalue iteration"));
        }
        if modulus > radius {
            (radius, dominant) = (modulus, at..next);
        }
        at = next;
    }
    let tail = vectors.map(|vectors| {
        let parts = vectors.columns_range(dominant);
        parts.row(size - 1).norm() / parts.norm()
    });
    Ok((radius, tail))
}

/// `(U, σ, V)` of a finite square matrix, with σ descending.
pub(crate) fn svd(matrix: DMatrixView<f64>) -> Result<(DMatrix<f64>, DVector<f64>, DMatrix<f64>)> {
    let size = matrix.nrows();
    let (mut left, mut values, mut right) =
        (DMatrix::zeros(size, size), DVector::zeros(size), DMatrix::zeros(size, size));
    let full = ComputeSvdVectors::Full;
    let scratch = svd::svd_scratch::<f64>(size, size, full, full, Par::Seq, Default::default());
    svd::svd(
        view(matrix),
        diagonal(&mut values),
        Some(view_mut(&mut left)),
        Some(view_mut(&mut right)),
        Par::Seq,
        MemStack::new(&mut MemBuffer::new(scratch)),
        Default::default(),
    )
    .map_err(|_| Error::NotConverged("the singular value iteration"))?;
    Ok((left, values, right))
}
