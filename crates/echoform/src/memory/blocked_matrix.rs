//! A matrix that is multiplied step after step, and may be too large for the cache.

use echoform_reservoir::Packed;
use nalgebra::DMatrix;

use super::convert;
use crate::{Error, Real, Result};

/// A block takes about this many bytes: a fraction of a level-2 cache.
const BLOCK_BYTES: usize = 128 << 10;

/// Blocks of rows that are visited forwards and backwards in turn. A product thus starts with the blocks that
/// the last one left in the cache, where a fixed order would find none. The order changes no bit.
#[derive(Debug, Clone)]
pub(super) struct BlockedMatrix<T: Real> {
    /// Each with its first row. `None` is the identity.
    blocks: Option<Vec<(usize, Packed<T>)>>,
    /// The result of the last multiplication.
    pub product: DMatrix<T>,
}

impl<T: Real> BlockedMatrix<T> {
    /// `matrix`, or else the identity on `nodes` values, for products with `columns` vectors at a time.
    pub fn new(matrix: Option<&DMatrix<f64>>, nodes: usize, columns: usize) -> Result<Self> {
        let product = DMatrix::zeros(matrix.map_or(nodes, DMatrix::nrows), columns);
        let Some(matrix) = matrix.map(convert) else { return Ok(Self { blocks: None, product }) };
        // The kernel takes four lines of rows at a time.
        let height =
            (BLOCK_BYTES / size_of::<T>() / matrix.ncols().max(1)).max(1).next_multiple_of(4 * T::PER_LINE);
        let block = |top: usize| {
            let rows = Packed::from_dense(matrix.rows(top, height.min(matrix.nrows() - top)));
            Ok((top, rows.map_err(|_| Error::Unbounded { step: 0 })?))
        };
        Ok(Self {
            blocks: Some((0..matrix.nrows()).step_by(height).map(block).collect::<Result<_>>()?),
            product,
        })
    }

    pub fn multiply(&mut self, vectors: &DMatrix<T>) -> &mut DMatrix<T> {
        let Some(blocks) = &mut self.blocks else {
            self.product.copy_from_slice(vectors.as_slice());
            return &mut self.product;
        };
        blocks.reverse();
        for (top, block) in blocks {
            let rows = self.product.rows_mut(*top, block.rows());
            block.multiply_columns(vectors.as_view(), rows).expect("a run's matrices fit together");
        }
        &mut self.product
    }
}
