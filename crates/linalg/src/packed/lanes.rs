//! The product with a line of vectors, one in each SIMD lane.

use super::sparse::{Sparse, index_pair};
use super::{Layout, Packed};
use crate::Real;
use crate::simd::{Line, Simd, Vector, unrolled};

/// A matrix times a line of vectors, whose rows are formed on demand. Made by [`Packed::times_lanes`].
#[derive(Clone, Copy)]
pub struct LaneProduct<'a, T: Real, S> {
    simd: S,
    /// Empty if the matrix is sparse.
    dense: &'a [Line<T>],
    sparse: Option<&'a Sparse<T>>,
    /// As long as a row.
    x: &'a [Line<T>],
}

impl<T: Real> Packed<T> {
    /// `self·x` for a line of vectors at once, for use inside a kernel. Lane `l` of `x[j]` is element `j` of vector `l`.
    ///
    /// # Panics
    /// If `x` is shorter than a row.
    #[inline(always)]
    pub fn times_lanes<'a, S: Simd>(&'a self, simd: S, x: &'a [Line<T>]) -> LaneProduct<'a, T, S> {
        let (dense, sparse) = match &self.layout {
            Layout::Dense(values) => (&values[..], None),
            Layout::Sparse(sparse) => (&[][..], Some(sparse)),
        };
        LaneProduct { simd, dense, sparse, x: &x[..self.columns] }
    }
}

impl<T: Real, S: Simd> LaneProduct<'_, T, S> {
    /// Rows `row..row + K`, for an even `K`. Rows past the last are 0.
    ///
    /// # Panics
    /// If they do not lie within one block of `PER_LINE` rows.
    #[inline(always)]
    pub fn rows<const K: usize>(self, row: usize) -> Vector<T, S, K> {
        const { assert!(K.is_multiple_of(2)) };
        let Self { simd, x, .. } = self;
        let (block, first) = (row / T::PER_LINE, row % T::PER_LINE);
        assert!(first + K <= T::PER_LINE, "the rows span two blocks");
        let mut sums = Vector::<T, S, K>::splat(simd, T::zero());
        let Some(sparse) = self.sparse else {
            for (weights, &x) in self.dense[block * x.len()..][..x.len()].iter().zip(x) {
                sums =
                    Vector::spread(simd, &weights[first..first + K]).mul_add(Vector::new(simd, [x; K]), sums);
            }
            return sums;
        };
        let block = sparse.block(block);
        for (weights, &start) in block.diagonals.iter().zip(block.starts) {
            let mut sources = sums;
            // SAFETY: a diagonal lies within a row, and `first + k` is one of its lanes.
            unrolled!(k in K => sources.lines[k] = unsafe { *x.as_ptr().add(start as usize + first + k) });
            sums = Vector::spread(simd, &weights[first..first + K]).mul_add(sources, sums);
        }
        for (weights, columns) in block.scattered.iter().zip(block.columns.chunks_exact(T::PER_LINE)) {
            let (mut sources, columns) = (sums, &columns[first..first + K]);
            unrolled!(k in K => {
                let column = index_pair(&columns[k - k % 2..][..2])[k % 2];
                // SAFETY: every stored column lies within a row.
                sources.lines[k] = unsafe { *x.as_ptr().add(column) };
            });
            sums = Vector::spread(simd, &weights[first..first + K]).mul_add(sources, sums);
        }
        sums
    }
}
