//! Eigendecomposition of a nearly semidefinite matrix, in `O(N²·rank)` where the rank is low.

use echoform_linalg::dense::{
    largest_entry, low_rank_factor, mapped, product, range_basis, symmetric_eigen, symmetric_product,
    transposed,
};
use nalgebra::DMatrix;

use crate::Result;

/// The eigenvalues `scale·values`, descending, and their eigenvectors. Any that are left out are 0.
pub(crate) struct Principal {
    pub axes: DMatrix<f64>,
    pub values: Vec<f64>,
    /// The matrix's largest entry, split off so that nothing overflows or underflows.
    pub scale: f64,
}

impl Principal {
    /// Eigenvalues below `negligible` times the trace may be left out.
    pub fn of(matrix: DMatrix<f64>, negligible: f64) -> Result<Self> {
        Self::decompose(matrix, |matrix| Ok(low_rank_factor(matrix, negligible, matrix.nrows() / 2)?))
    }

    pub fn of_full_rank(matrix: DMatrix<f64>) -> Result<Self> {
        Self::decompose(matrix, |_| Ok(None))
    }

    fn decompose(
        matrix: DMatrix<f64>,
        root: impl FnOnce(&DMatrix<f64>) -> Result<Option<DMatrix<f64>>>,
    ) -> Result<Self> {
        let scale = largest_entry(&matrix);
        if scale == 0.0 {
            return Ok(Self { axes: DMatrix::zeros(matrix.nrows(), 0), values: Vec::new(), scale });
        }
        let matrix = mapped(matrix, |value| value / scale);
        let (values, axes) = match root(&matrix)? {
            Some(factor) => {
                let basis = range_basis(factor.clone())?;
                let small = product(transposed(&basis), &factor)?;
                let (values, rotation) =
                    symmetric_eigen(symmetric_product(&small, transposed(&small))?.as_view())?;
                (values, product(&basis, &rotation)?)
            }
            None => symmetric_eigen(matrix.as_view())?,
        };
        let descending = Vec::from_iter(axes.as_slice().rchunks(axes.nrows())).concat();
        Ok(Self {
            axes: DMatrix::from_vec(axes.nrows(), values.len(), descending),
            values: values.iter().rev().copied().collect(),
            scale,
        })
    }

    pub fn largest(&self) -> f64 {
        self.values.first().copied().unwrap_or(0.0)
    }

    pub fn smallest(&self) -> f64 {
        self.values.last().copied().unwrap_or(0.0)
    }
}
