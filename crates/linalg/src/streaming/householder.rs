//! Folds a block of rows into a triangular factor: the QR factorisation of `[R; B]`.
//!
//! A general QR would spend most of its work on the zeros of `R`, and faer's also discards columns
//! that are dependent to within 16·rows·ε, which is where a small ridge penalty does its work.

use std::ops::Range;

use faer::linalg::matmul::matmul;
use faer::linalg::triangular_solve::solve_lower_triangular_in_place;
use faer::prelude::Reborrow;
use faer::{Accum, Mat, MatMut, MatRef, Par};
use nalgebra::DMatrix;
use rayon::prelude::*;

use crate::Real;
use crate::simd::{Arch, Line, Simd, Vector, WithSimd, flatten_mut};

/// Reflectors are applied to the remaining columns in panels of these widths, the narrow within the wide.
const PANELS: [usize; 2] = [32, 8];
/// The columns that one thread reflects at a time. They stay in the second-level cache for both products.
const SLAB: usize = 128;
/// Up to this many values, a block stays in the first-level cache and panels gain nothing.
const UNBLOCKED_UP_TO: usize = 6000;
/// A column with a smaller squared norm counts as zero, because underflow would spoil its reflector.
const NEGLIGIBLE: f64 = 1e-280;

/// Rows waiting to be folded in, stored by column. Unused rows are zero.
#[derive(Debug, Clone)]
pub(super) struct Rows {
    lines: Vec<Line<f64>>,
    /// Lines per column.
    height: usize,
}

impl Rows {
    pub fn zeros(rows: usize, columns: usize) -> Self {
        // An odd stride keeps the values of a row out of each other's cache sets.
        let height = rows.div_ceil(f64::PER_LINE) | 1;
        Self { lines: vec![Line::zero(); height * columns], height }
    }

    pub fn capacity(&self) -> usize {
        self.height * f64::PER_LINE
    }

    /// A copy with room for `rows` rows, which must cover those in use.
    pub fn resized(&self, rows: usize) -> Self {
        let mut resized = Self::zeros(rows, self.lines.len() / self.height);
        let kept = self.height.min(resized.height);
        for (to, from) in resized.lines.chunks_mut(resized.height).zip(self.lines.chunks(self.height)) {
            to[..kept].copy_from_slice(&from[..kept]);
        }
        resized
    }

    /// Entry `(row, column)` is at `column·capacity() + row`.
    pub fn values(&mut self) -> &mut [f64] {
        flatten_mut(&mut self.lines)
    }

    /// Updates `factor` so that its Gram matrix gains that of these rows, and zeroes the rows.
    /// Columns before `first` must be zero.
    pub fn fold_into(&mut self, factor: &mut DMatrix<f64>, first: usize) {
        let columns = factor.ncols();
        let panels = if self.capacity() * columns <= UNBLOCKED_UP_TO { &[][..] } else { &PANELS };
        self.reduce(factor, first..columns, panels, &mut vec![0.0; columns]);
        self.lines.fill(Line::zero());
    }

    /// Eliminates `columns`, leaving reflector `j` = `I − [eⱼ; vⱼ][eⱼ; vⱼ]ᵀ / halves[j]` with `vⱼ` in column `j`.
    fn reduce(
        &mut self,
        factor: &mut DMatrix<f64>,
        columns: Range<usize>,
        panels: &[usize],
        halves: &mut [f64],
    ) {
        let Some((&width, narrower)) = panels.split_first() else {
            return Arch::new().dispatch(Unblocked { rows: self, factor, columns, halves });
        };
        for start in columns.clone().step_by(width) {
            let end = columns.end.min(start + width);
            self.reduce(factor, start..end, narrower, halves);
            if end < columns.end {
                self.reflect(factor, start..end, columns.end - end, halves);
            }
        }
    }

    /// Applies a panel's reflectors to the `count` columns after it, as one block (the UT transform).
    fn reflect(&mut self, factor: &mut DMatrix<f64>, panel: Range<usize>, count: usize, halves: &[f64]) {
        let (width, capacity) = (panel.len(), self.capacity());
        let values = &mut self.values()[panel.start * capacity..(panel.end + count) * capacity];
        let (reflectors, rest) = values.split_at_mut(width * capacity);
        let reflectors = MatRef::from_column_major_slice(reflectors, capacity, width);
        // A copy of Vᵀ gives the product contiguous columns, which its kernel needs.
        let transposed = reflectors.transpose().to_owned();
        let mut coupling = Mat::zeros(width, width);
        matmul(&mut coupling, Accum::Replace, &transposed, reflectors, 1.0, Par::Seq);
        (0..width).for_each(|j| coupling[(j, j)] = halves[panel.start + j]);

        let size = factor.nrows();
        let tops = factor.as_mut_slice()[panel.end * size..][..count * size].par_chunks_mut(SLAB * size);
        rest.par_chunks_mut(SLAB * capacity).zip(tops).for_each(|(rest, top)| {
            let count = rest.len() / capacity;
            let rest = MatMut::from_column_major_slice_mut(rest, capacity, count);
            let mut top =
                MatMut::from_column_major_slice_mut(top, size, count).subrows_mut(panel.start, width);
            let mut weights = top.to_owned();
            matmul(&mut weights, Accum::Add, &transposed, rest.rb(), 1.0, Par::Seq);
            solve_lower_triangular_in_place(coupling.as_ref(), weights.as_mut(), Par::Seq);
            top -= &weights;
            matmul(rest, Accum::Add, reflectors, &weights, -1.0, Par::Seq);
        });
    }
}

struct Unblocked<'a> {
    rows: &'a mut Rows,
    factor: &'a mut DMatrix<f64>,
    columns: Range<usize>,
    halves: &'a mut [f64],
}

impl WithSimd for Unblocked<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { rows: Rows { lines, height }, factor, columns, halves } = self;
        for j in columns.clone() {
            let (reflector, rest) = lines[j * *height..columns.end * *height].split_at_mut(*height);
            let (head, tail) = (factor[(j, j)], dot(simd, reflector, reflector));
            if tail < NEGLIGIBLE {
                // With v = 0 the reflector only flips the sign of row j.
                reflector.fill(Line::zero());
                (factor[(j, j)], halves[j]) = (-head, 0.5);
            } else {
                let norm = (head * head + tail).sqrt().copysign(head);
                let scale = Vector::splat(simd, 1.0 / (head + norm));
                for line in reflector.iter_mut() {
                    [*line] = (Vector::new(simd, [*line]) * scale).lines;
                }
                (factor[(j, j)], halves[j]) = (-norm, norm / (head + norm));
            }
            let inverse = 1.0 / halves[j];
            for (offset, column) in rest.chunks_exact_mut(*height).enumerate() {
                let top = &mut factor[(j, j + 1 + offset)];
                let weight = (*top + dot(simd, reflector, column)) * inverse;
                *top -= weight;
                let weight = Vector::splat(simd, -weight);
                for (line, &along) in column.iter_mut().zip(&*reflector) {
                    [*line] = weight.mul_add(Vector::new(simd, [along]), Vector::new(simd, [*line])).lines;
                }
            }
        }
    }
}

/// The dot product of two columns of the same odd number of lines.
#[inline(always)]
fn dot<S: Simd>(simd: S, left: &[Line<f64>], right: &[Line<f64>]) -> f64 {
    let first = Vector::new(simd, [left[0]]) * Vector::new(simd, [right[0]]);
    let mut sums = Vector::new(simd, [first.lines[0], Line::zero()]);
    for (&left, &right) in left[1..].as_chunks::<2>().0.iter().zip(right[1..].as_chunks().0) {
        sums = Vector::new(simd, left).mul_add(Vector::new(simd, right), sums);
    }
    (Vector::new(simd, [sums.lines[0]]) + Vector::new(simd, [sums.lines[1]])).sum()
}
