//! Products with the SIMD lanes spread over the rows.

use nalgebra::{DMatrixView, DMatrixViewMut};

use super::sparse::{Block, index_pair};
use super::{Layout, Packed};
use crate::Real;
use crate::error::{Result, check_size};
use crate::simd::{Arch, Line, Simd, Vector, WithSimd, dispatch, unrolled};

/// Blocks of a dense matrix whose sums are interleaved, to hide the latency of each.
const BLOCKS: usize = 4;
/// Vectors that share one pass over a dense matrix. Their sums fill twelve of AVX2's sixteen registers.
const VECTORS: usize = 6;

impl<T: Real> Packed<T> {
    /// Writes `self·x` to `product`, allocating nothing.
    ///
    /// # Errors
    /// If a length does not match the matrix.
    pub fn multiply(&self, x: &[T], product: &mut [T]) -> Result<()> {
        let rows = product.len();
        self.multiply_columns(
            DMatrixView::from_slice(x, x.len(), 1),
            DMatrixViewMut::from_slice(product, rows, 1),
        )
    }

    /// The same bits as [`multiply`](Self::multiply) for each column of `x`, in fewer passes over the matrix.
    ///
    /// # Errors
    /// If a size does not match.
    pub fn multiply_columns(&self, x: DMatrixView<T>, mut product: DMatrixViewMut<T>) -> Result<()> {
        check_size("the vector's length", self.columns, x.nrows())?;
        check_size("the product's length", self.rows, product.nrows())?;
        check_size("the product's column count", x.ncols(), product.ncols())?;
        if x.is_empty() || product.is_empty() {
            product.fill(T::zero());
        } else {
            dispatch!(Arch::new(), Multiply<T> => (), Multiply { matrix: self, x, product });
        }
        Ok(())
    }

    /// Writes `self·x` to the lines of `product`, for use inside a kernel. Rows past the last are 0.
    ///
    /// # Panics
    /// If `x` is shorter than a row, or `product` than a column.
    #[inline(always)]
    pub fn times_into<S: Simd>(&self, simd: S, x: &[T], product: &mut [Line<T>]) {
        self.times(simd, x, product);
    }

    /// As [`times_into`](Self::times_into), with `addend` added to the finished sums.
    #[inline(always)]
    pub fn times_plus<S: Simd>(&self, simd: S, x: &[T], addend: &[Line<T>], result: &mut [Line<T>]) {
        self.times(simd, x, &mut Shifted { simd, addend, result });
    }

    /// Lines `first..first + K` of `self·x`, for use inside a kernel. Rows past the last are 0.
    ///
    /// # Panics
    /// If `x` is shorter than a row, or the product has fewer lines.
    #[inline(always)]
    pub fn lines_times<S: Simd, const K: usize>(&self, simd: S, first: usize, x: &[T]) -> [Line<T>; K] {
        let (x, mut lines) = (&x[..self.columns], [Line::zero(); K]);
        match &self.layout {
            Layout::Dense(values) => lines = dense_blocks(simd, &values[first * x.len()..], 1, x),
            Layout::Sparse(sparse) => {
                // SAFETY: `x` was cut to the length of a row.
                unrolled!(k in K => lines[k] = unsafe { sparse_block(simd, sparse.block(first + k), x) })
            }
        }
        lines
    }

    #[inline(always)]
    fn times<S: Simd>(&self, simd: S, x: &[T], product: &mut (impl Blocks<T> + ?Sized)) {
        let (x, blocks) = (&x[..self.columns], self.rows.div_ceil(T::PER_LINE));
        let values = match &self.layout {
            Layout::Dense(values) => values,
            Layout::Sparse(sparse) => {
                for block in 0..blocks {
                    // SAFETY: `x` was cut to the length of a row.
                    product.set(block, [unsafe { sparse_block(simd, sparse.block(block), x) }]);
                }
                return;
            }
        };
        // A last block alone would take as long as a whole group, so it joins the one before.
        let last = if blocks % BLOCKS == 1 { blocks.min(BLOCKS + 1) } else { blocks % BLOCKS };
        // Each block of a group follows one of the group before, so the prefetcher sees a few long streams.
        let groups = (blocks - last) / BLOCKS;
        for group in 0..groups {
            let lines = dense_blocks::<T, S, BLOCKS>(simd, &values[group * x.len()..], groups, x);
            unrolled!(k in BLOCKS => product.set(group + k * groups, [lines[k]]));
        }
        let block = blocks - last;
        let values = &values[block * x.len()..];
        match last {
            0 => {}
            1 => product.set(block, dense_blocks::<T, S, 1>(simd, values, 1, x)),
            2 => product.set(block, dense_blocks::<T, S, 2>(simd, values, 1, x)),
            3 => product.set(block, dense_blocks::<T, S, 3>(simd, values, 1, x)),
            _ => product.set(block, dense_blocks::<T, S, { BLOCKS + 1 }>(simd, values, 1, x)),
        }
    }
}

/// # Safety
/// `x` must be as long as a row of the block's matrix.
#[inline(always)]
unsafe fn sparse_block<T: Real, S: Simd>(simd: S, block: Block<T>, x: &[T]) -> Line<T> {
    let mut sum = Vector::<T, S, 1>::splat(simd, T::zero());
    for (&weights, &start) in block.diagonals.iter().zip(block.starts) {
        // SAFETY: a diagonal lies within a row.
        let sources = unsafe { x.get_unchecked(start as usize..start as usize + T::PER_LINE) };
        let sources = bytemuck::pod_read_unaligned(bytemuck::cast_slice(sources));
        sum = Vector::new(simd, [weights]).mul_add(Vector::new(simd, [sources]), sum);
    }
    for (&weights, columns) in block.scattered.iter().zip(block.columns.chunks_exact(T::PER_LINE)) {
        let mut sources = Line::zero();
        let lanes = &mut *sources;
        unrolled!(lane in T::PER_LINE => {
            let column = index_pair(&columns[lane - lane % 2..][..2])[lane % 2];
            // SAFETY: every stored column lies within a row.
            lanes[lane] = unsafe { *x.as_ptr().add(column) };
        });
        sum = Vector::new(simd, [weights]).mul_add(Vector::new(simd, [sources]), sum);
    }
    sum.lines[0]
}

/// The first block and every `stride`-th after it, `K` in all.
#[inline(always)]
fn dense_blocks<T: Real, S: Simd, const K: usize>(
    simd: S,
    values: &[Line<T>],
    stride: usize,
    x: &[T],
) -> [Line<T>; K] {
    let values = &values[..((K - 1) * stride + 1) * x.len()];
    let mut sums = Vector::<T, S, K>::splat(simd, T::zero());
    for (column, &element) in x.iter().enumerate() {
        let mut weights = sums;
        // SAFETY: `values` was cut to end with the last block, `k < K` and `column < x.len()`.
        unrolled!(k in K => weights.lines[k] = unsafe { *values.as_ptr().add(k * stride * x.len() + column) });
        sums = weights.mul_add(Vector::splat(simd, element), sums);
    }
    sums.lines
}

/// Where the blocks of a product go.
trait Blocks<T: Real> {
    fn set<const K: usize>(&mut self, first: usize, lines: [Line<T>; K]);
}

impl<T: Real> Blocks<T> for [Line<T>] {
    #[inline(always)]
    fn set<const K: usize>(&mut self, first: usize, lines: [Line<T>; K]) {
        self[first..first + K].copy_from_slice(&lines);
    }
}

struct Shifted<'a, T: Real, S> {
    simd: S,
    addend: &'a [Line<T>],
    result: &'a mut [Line<T>],
}

impl<T: Real, S: Simd> Blocks<T> for Shifted<'_, T, S> {
    #[inline(always)]
    fn set<const K: usize>(&mut self, first: usize, lines: [Line<T>; K]) {
        (Vector::new(self.simd, lines) + Vector::load(self.simd, self.addend, first))
            .store(self.result, first);
    }
}

/// A vector that may end within its last block.
struct Unpadded<'a, T>(&'a mut [T]);

impl<T: Real> Blocks<T> for Unpadded<'_, T> {
    #[inline(always)]
    fn set<const K: usize>(&mut self, first: usize, lines: [Line<T>; K]) {
        unrolled!(k in K => {
            let (rest, line) = (&mut self.0[(first + k) * T::PER_LINE..], lines[k]);
            match rest.get_mut(..T::PER_LINE) {
                Some(whole) => whole.copy_from_slice(&line),
                None => rest.copy_from_slice(&{ line }[..rest.len()]),
            }
        });
    }
}

struct Multiply<'a, 'b, 'c, T: Real> {
    matrix: &'a Packed<T>,
    x: DMatrixView<'b, T>,
    product: DMatrixViewMut<'c, T>,
}

impl<T: Real> WithSimd for &mut Multiply<'_, '_, '_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let &mut Multiply { matrix, ref x, ref mut product } = self;
        let (values, tiled) = match &matrix.layout {
            Layout::Dense(values) if x.ncols() >= VECTORS => (&values[..], x.ncols() - x.ncols() % VECTORS),
            _ => (&[][..], 0),
        };
        // A block of weights stays in the first-level cache while all vectors pass.
        for (block, weights) in values.chunks_exact(matrix.columns).enumerate() {
            for first in (0..tiled).step_by(VECTORS) {
                let columns: [_; VECTORS] = std::array::from_fn(|k| x.column(first + k));
                let columns = columns.each_ref().map(|column| &column.as_slice()[..weights.len()]);
                let mut sums = Vector::<T, S, VECTORS>::splat(simd, T::zero());
                for (at, &weights) in weights.iter().enumerate() {
                    let mut elements = sums;
                    unrolled!(k in VECTORS => {
                        // SAFETY: each column was cut to the length of `weights`.
                        let element = unsafe { *columns[k].get_unchecked(at) };
                        [elements.lines[k]] = Vector::splat(simd, element).lines;
                    });
                    sums = Vector::new(simd, [weights; VECTORS]).mul_add(elements, sums);
                }
                for k in 0..VECTORS {
                    Unpadded(product.column_mut(first + k).as_mut_slice()).set(block, [sums.lines[k]]);
                }
            }
        }
        for at in tiled..x.ncols() {
            matrix.times(simd, x.column(at).as_slice(), &mut Unpadded(product.column_mut(at).as_mut_slice()));
        }
    }
}
