//! A matrix that is multiplied step after step, and may be too large for the cache.

use echoform_linalg::dense::Tiled;
use echoform_reservoir::Packed;
use nalgebra::DMatrix;

use super::precision::convert_view;
use crate::{Error, Real, Result};

/// A block takes about this many bytes: a fraction of a level-2 cache.
const BLOCK_BYTES: usize = 128 << 10;
const FIT: &str = "a run's matrices fit together";

#[derive(Debug, Clone)]
pub(super) struct BlockedMatrix<T: Real> {
    layout: Layout<T>,
    /// The result of the last multiplication.
    pub product: DMatrix<T>,
}

#[derive(Debug, Clone)]
enum Layout<T: Real> {
    Identity,
    /// Blocks of rows, each with its first, that are visited forwards and backwards in turn. A product thus starts
    /// with the blocks that the last one left in the cache, where a fixed order would find none. The order changes no bit.
    Rows(Vec<(usize, Packed<T>)>),
    /// For several vectors of `f64` at a time, the multiplications take longer than the reading.
    Whole(Tiled),
}

impl<T: Real> BlockedMatrix<T> {
    /// `matrix`, or else the identity on `nodes` values, for products with `columns` vectors at a time.
    pub fn new(matrix: Option<&DMatrix<f64>>, nodes: usize, columns: usize) -> Result<Self> {
        let layout = match matrix {
            None => Layout::Identity,
            Some(matrix) if columns > 1 && T::NAME == f64::NAME => Layout::Whole(Tiled::new(matrix)),
            Some(matrix) => Layout::Rows(blocks(matrix).map_err(|_| Error::Unbounded { step: 0 })?),
        };
        Ok(Self { layout, product: DMatrix::zeros(matrix.map_or(nodes, DMatrix::nrows), columns) })
    }

    pub fn multiply(&mut self, vectors: &DMatrix<T>) -> &mut DMatrix<T> {
        match &mut self.layout {
            Layout::Identity => self.product.copy_from_slice(vectors.as_slice()),
            Layout::Rows(blocks) => {
                blocks.reverse();
                for (top, block) in blocks {
                    let rows = self.product.rows_mut(*top, block.rows());
                    block.multiply_columns(vectors.as_view(), rows).expect(FIT);
                }
            }
            Layout::Whole(matrix) => {
                let (vectors, product) =
                    T::if_f64(vectors.as_view(), self.product.as_mut_slice()).expect(FIT);
                matrix.multiply_columns(vectors, product).expect(FIT);
            }
        }
        &mut self.product
    }
}

fn blocks<T: Real>(matrix: &DMatrix<f64>) -> echoform_linalg::Result<Vec<(usize, Packed<T>)>> {
    // The kernel takes four lines of rows at a time.
    let height =
        (BLOCK_BYTES / size_of::<T>() / matrix.ncols().max(1)).max(1).next_multiple_of(4 * T::PER_LINE);
    let block = |top: usize| {
        Ok((
            top,
            Packed::from_dense(&convert_view::<_, T>(matrix.rows(top, height.min(matrix.nrows() - top))))?,
        ))
    };
    (0..matrix.nrows()).step_by(height).map(block).collect()
}
