//! The product with a line of vectors, one in each SIMD lane.

use super::sparse::index_pair;
use super::{Layout, Packed};
use crate::Real;
use crate::simd::{Line, Simd, Vector};

impl<T: Real> Packed<T> {
    /// Rows `row..row + K` of `self·x` for a line of vectors at once, for use inside a kernel.
    ///
    /// Lane `l` of `x[j]` is element `j` of vector `l`. Rows past the last are 0.
    ///
    /// # Panics
    /// If `x` is shorter than a row, or the rows do not lie within one block of `PER_LINE` rows.
    #[inline(always)]
    pub fn rows_times_lanes<S: Simd, const K: usize>(
        &self,
        simd: S,
        row: usize,
        x: &[Line<T>],
    ) -> Vector<T, S, K> {
        let x = &x[..self.columns];
        let (block, first) = (row / T::PER_LINE, row % T::PER_LINE);
        assert!(first + K <= T::PER_LINE, "the rows span two blocks");
        let mut sums = Vector::<T, S, K>::splat(simd, T::zero());
        let block = match &self.layout {
            Layout::Sparse(sparse) => sparse.block(block),
            Layout::Dense(values) => {
                for (weights, &x) in values[block * x.len()..][..x.len()].iter().zip(x) {
                    sums = Vector::spread(simd, &weights[first..first + K])
                        .mul_add(Vector::new(simd, [x; K]), sums);
                }
                return sums;
            }
        };
        for (weights, &start) in block.diagonals.iter().zip(block.starts) {
            let mut sources = sums;
            for k in 0..K {
                // SAFETY: a diagonal lies within `self.columns`, the length of `x`, and `first + k` is one of its lanes.
                sources.lines[k] = unsafe { *x.get_unchecked(start as usize + first + k) };
            }
            sums = Vector::spread(simd, &weights[first..first + K]).mul_add(sources, sums);
        }
        for (weights, columns) in block.scattered.iter().zip(block.columns.chunks_exact(T::PER_LINE)) {
            let mut sources = sums;
            for k in 0..K {
                let pair = columns[first..first + K].get(k - k % 2..k - k % 2 + 2);
                let column = pair.map_or(columns[first + k] as usize, |pair| index_pair(pair)[k % 2]);
                // SAFETY: every stored column is below `self.columns`, the length of `x`.
                sources.lines[k] = unsafe { *x.get_unchecked(column) };
            }
            sums = Vector::spread(simd, &weights[first..first + K]).mul_add(sources, sums);
        }
        sums
    }
}
