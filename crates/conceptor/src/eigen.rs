//! Eigendecomposition of a nearly semidefinite matrix, in `O(N²·rank)` where the rank is low.

use echoform_linalg::dense::{
    largest_entry, low_rank_factor, mapped, product, range_basis, symmetric_eigen, symmetric_product,
    transposed,
};
use nalgebra::DMatrix;

use crate::Result;

/// The eigenvalues `scale·values`, descending, and their eigenvectors. Any that are left out are 0.
pub(crate) struct Eigen {
    pub axes: DMatrix<f64>,
    pub values: Vec<f64>,
    /// The matrix's largest entry, split off so that nothing overflows or underflows.
    pub scale: f64,
}

impl Eigen {
    /// Eigenvalues below `negligible` times the trace may be left out. `None` is for a matrix of full rank.
    pub fn of(matrix: DMatrix<f64>, negligible: Option<f64>) -> Result<Self> {
        let scale = largest_entry(&matrix);
        if scale == 0.0 {
            return Ok(Self { axes: DMatrix::zeros(matrix.nrows(), 0), values: Vec::new(), scale });
        }
        let matrix = mapped(matrix, |value| value / scale);
        let root = negligible.map(|negligible| low_rank_factor(&matrix, negligible, matrix.nrows() / 2));
        let (values, axes) = match root.transpose()?.flatten() {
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
