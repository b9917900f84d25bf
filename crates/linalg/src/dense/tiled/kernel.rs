//! The work on each tile. Every entry is summed from left to right, on any instruction set.

use super::{SIDE, Shape, Tile, Tiled};
use crate::simd::{Arch, Simd, Vector, WithSimd, line_fits_register};
use crate::tile::cross_products;

/// The panels that are worked on together. Their sums fill 24 of AVX-512's 32 registers, and they stay in the
/// second-level cache while the other operand passes once.
pub(super) const BAND: usize = 3;

/// `HEIGHT` tiles, one above another, column by column.
pub(super) type Stack<S, const HEIGHT: usize> = [Vector<f64, S, HEIGHT>; SIDE];

/// Computes the tiles of a matrix. It may rely on those to the left, and on the panels above up to their diagonal.
pub(super) trait Kernel {
    fn target(&self) -> &Tiled;

    /// Computes `HEIGHT` tiles from `panel` down. Only a single one can be on a lower triangle's diagonal.
    /// `None` ends the work.
    fn compute<S: Simd, const HEIGHT: usize>(&mut self, simd: S, panel: usize, across: usize) -> Option<()>;
}

/// Whether the kernel came to the end.
pub(super) fn run(kernel: impl Kernel) -> bool {
    Arch::new().dispatch(Walk(kernel)).is_some()
}

pub(super) struct Walk<K>(pub K);

impl<K: Kernel> WithSimd for Walk<K> {
    type Output = Option<()>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Option<()> {
        let Self(mut kernel) = self;
        let panels = kernel.target().panels();
        for top in (0..panels).step_by(BAND) {
            let (band, mut shared) = (top..panels.min(top + BAND), kernel.target().span(top));
            if kernel.target().shape == Shape::Lower {
                shared.end = top;
            }
            for across in shared.clone() {
                if line_fits_register::<S>() && band.len() == BAND {
                    kernel.compute::<S, BAND>(simd, top, across)?;
                    continue;
                }
                for panel in band.clone() {
                    kernel.compute::<S, 1>(simd, panel, across)?;
                }
            }
            for panel in band {
                for across in shared.end..kernel.target().span(panel).end {
                    kernel.compute::<S, 1>(simd, panel, across)?;
                }
            }
        }
        Some(())
    }
}

/// `sum += scale·left·rightᵀ`, on the tiles that `sum` stores.
pub(super) struct AddProduct<'a> {
    pub sum: &'a mut Tiled,
    pub scale: f64,
    pub left: &'a Tiled,
    pub right: &'a Tiled,
}

impl Kernel for AddProduct<'_> {
    #[inline(always)]
    fn target(&self) -> &Tiled {
        self.sum
    }

    #[inline(always)]
    fn compute<S: Simd, const HEIGHT: usize>(&mut self, simd: S, panel: usize, across: usize) -> Option<()> {
        let mut stack =
            products::<S, HEIGHT>(simd, (self.left, panel), (self.right, across), self.left.columns);
        let before = load(simd, self.sum, panel, across);
        for column in 0..SIDE {
            stack[column] = stack[column].mul_add(Vector::splat(simd, self.scale), before[column]);
        }
        store(stack, self.sum, panel, across);
        Some(())
    }
}

/// Replaces `X` by `X·L⁻ᵀ`. With no `factor`, `X` is a lower triangle that becomes its own: that is Cholesky's method.
///
/// A factor's diagonal holds the reciprocals of that of `L`, and what lies above it is never read.
pub(super) struct Divide<'a> {
    pub matrix: &'a mut Tiled,
    pub factor: Option<&'a Tiled>,
}

impl Kernel for Divide<'_> {
    #[inline(always)]
    fn target(&self) -> &Tiled {
        self.matrix
    }

    #[inline(always)]
    fn compute<S: Simd, const HEIGHT: usize>(&mut self, simd: S, panel: usize, across: usize) -> Option<()> {
        let factor = self.factor.unwrap_or(self.matrix);
        // The residual is kept negated, so that each term is one multiply-add.
        let mut stack = products::<S, HEIGHT>(simd, (self.matrix, panel), (factor, across), across * SIDE);
        let before = load(simd, self.matrix, panel, across);
        for column in 0..SIDE {
            stack[column] = stack[column] - before[column];
        }
        if HEIGHT == 1 && self.factor.is_none() && panel == across {
            let size = self.matrix.rows - panel * SIDE;
            return factor_diagonal(simd, stack, size, self.matrix.tile_mut(panel, across));
        }
        let diagonal = factor.tile(across, across);
        for column in 0..SIDE {
            for earlier in 0..SIDE {
                if earlier < column {
                    let weight = Vector::splat(simd, diagonal[earlier][column]);
                    stack[column] = stack[earlier].mul_add(weight, stack[column]);
                }
            }
            stack[column] = stack[column] * Vector::splat(simd, -diagonal[column][column]);
        }
        store(stack, self.matrix, panel, across);
        Some(())
    }
}

/// Factors the first `size` columns of a tile, given their negation. `None` if a pivot is not positive and finite.
#[inline(always)]
fn factor_diagonal<S: Simd, const HEIGHT: usize>(
    simd: S,
    mut negated: Stack<S, HEIGHT>,
    size: usize,
    factor: &mut Tile,
) -> Option<()> {
    for column in 0..SIDE.min(size) {
        let pivot = -negated[column].lines[0][column];
        if !(pivot > 0.0 && pivot.is_finite()) {
            return None;
        }
        let reciprocal = pivot.sqrt().recip();
        let scaled = negated[column] * Vector::splat(simd, -reciprocal);
        factor[column] = scaled.lines[0];
        for later in column + 1..SIDE {
            negated[later] = scaled.mul_add(Vector::splat(simd, factor[column][later]), negated[later]);
        }
        factor[column][column] = reciprocal;
    }
    Some(())
}

/// `HEIGHT` panels of `left` times the transpose of one of `right`, over the columns before `end` that both store.
#[inline(always)]
fn products<S: Simd, const HEIGHT: usize>(
    simd: S,
    (left, top): (&Tiled, usize),
    (right, panel): (&Tiled, usize),
    end: usize,
) -> Stack<S, HEIGHT> {
    let first = left.span(top).start.max(right.span(panel).start);
    let factors = right.lines(panel, first, end - first * SIDE);
    cross_products(simd, factors, left.band(top, first, factors.len()))
}

#[inline(always)]
fn load<S: Simd, const HEIGHT: usize>(
    simd: S,
    matrix: &Tiled,
    top: usize,
    across: usize,
) -> Stack<S, HEIGHT> {
    let mut stack = [Vector::splat(simd, 0.0); SIDE];
    for row in 0..HEIGHT {
        let tile = matrix.tile(top + row, across);
        for column in 0..SIDE {
            stack[column].lines[row] = tile[column];
        }
    }
    stack
}

#[inline(always)]
fn store<S: Simd, const HEIGHT: usize>(
    stack: Stack<S, HEIGHT>,
    matrix: &mut Tiled,
    top: usize,
    across: usize,
) {
    for row in 0..HEIGHT {
        let tile = matrix.tile_mut(top + row, across);
        for column in 0..SIDE {
            tile[column] = stack[column].lines[row];
        }
    }
}
