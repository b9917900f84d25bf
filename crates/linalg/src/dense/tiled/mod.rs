//! Matrices in tiles of 8 × 8, for chains of factorisations, solves and rank updates.
//!
//! A general library packs both operands anew for each product, and cuts a solve into many small ones. Up to a few
//! hundred rows that is most of its time. Here a matrix is packed once, and each step of a chain reads it as it is.

mod columns;
mod kernel;
mod storage;
mod symmetric;
#[cfg(test)]
mod tests;

use std::ops::Range;

use nalgebra::DMatrix;

use self::kernel::{AddProduct, BAND, run};
use self::storage::Storage;
pub use self::symmetric::{TiledCholesky, TiledSymmetric};
use crate::error::{Result, check_size};
use crate::simd::{Line, unrolled, vectorised};
use crate::tile::{SIDE, Tile};

/// Which tiles are stored.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Shape {
    Full,
    /// Those up to the diagonal.
    Lower,
    /// Those from the diagonal of their [`BAND`] on. The others are 0.
    Upper,
}

impl Shape {
    /// The number of tiles above a panel, which is a row of tiles, in a matrix that is `width` tiles wide.
    #[inline(always)]
    fn above(self, panel: usize, width: usize) -> usize {
        let top = panel - panel % BAND;
        match self {
            Self::Full => panel * width,
            Self::Lower => panel * (panel + 1) / 2,
            Self::Upper => panel * width - top * top.saturating_sub(BAND) / 2 - top * (panel - top),
        }
    }
}

/// A matrix that is packed for repeated products, or for work with a [`TiledSymmetric`] or its factor.
#[derive(Debug, Clone)]
pub struct Tiled {
    rows: usize,
    columns: usize,
    shape: Shape,
    /// Panel by panel, padded with zeros. A tile has one line for each column.
    tiles: Storage,
}

impl Tiled {
    /// Packs `matrix`.
    pub fn new(matrix: &DMatrix<f64>) -> Self {
        Self::part_of(matrix, matrix.shape(), Shape::Full)
    }

    /// The transpose.
    #[must_use]
    pub fn transposed(&self) -> Self {
        let mut result = Self::zeros(self.columns, self.rows, Shape::Full);
        self.for_each_tile(
            #[inline(always)]
            |tile, panel, across| transpose(tile, result.tile_mut(across, panel)),
        );
        result
    }

    /// `self·otherᵀ`.
    ///
    /// # Errors
    /// If the column counts differ.
    pub fn times_transposed(&self, other: &Self) -> Result<Self> {
        check_size("the right factor's column count", self.columns, other.columns)?;
        let mut product = Self::zeros(self.rows, other.rows, Shape::Full);
        run(AddProduct { sum: &mut product, scale: 1.0, left: self, right: other });
        Ok(product)
    }

    /// `self·selfᵀ`.
    pub fn gram(&self) -> TiledSymmetric {
        let mut gram = Self::zeros(self.rows, self.rows, Shape::Lower);
        run(AddProduct { sum: &mut gram, scale: 1.0, left: self, right: self });
        TiledSymmetric(gram)
    }

    fn zeros(rows: usize, columns: usize, shape: Shape) -> Self {
        let tiles = Storage::zeros(shape.above(rows.div_ceil(SIDE), columns.div_ceil(SIDE)));
        Self { rows, columns, shape, tiles }
    }

    /// The leading rows and columns of `matrix`.
    fn part_of(matrix: &DMatrix<f64>, (rows, columns): (usize, usize), shape: Shape) -> Self {
        let (stride, values) = (matrix.nrows(), &matrix.as_slice()[..matrix.nrows() * columns]);
        let (mut tiled, panels) = (Self::zeros(rows, columns, shape), rows.div_ceil(SIDE));
        vectorised(
            #[inline(always)]
            || {
                for (across, strip) in values.chunks((SIDE * stride).max(1)).enumerate() {
                    for panel in if shape == Shape::Lower { across } else { 0 }..panels {
                        for (at, line) in (0..strip.len()).step_by(stride).zip(tiled.tile_mut(panel, across))
                        {
                            copy_line(&strip[at + panel * SIDE..at + rows], line);
                        }
                    }
                }
            },
        );
        tiled
    }

    /// Shows each stored tile to `visit`, with its panel and its place in that.
    #[inline(always)]
    fn for_each_tile(&self, mut visit: impl FnMut(&Tile, usize, usize)) {
        vectorised(
            #[inline(always)]
            || {
                for panel in 0..self.panels() {
                    for across in self.span(panel) {
                        visit(self.tile(panel, across), panel, across);
                    }
                }
            },
        );
    }

    #[inline(always)]
    fn panels(&self) -> usize {
        self.rows.div_ceil(SIDE)
    }

    /// The positions of the tiles that a panel stores.
    #[inline(always)]
    fn span(&self, panel: usize) -> Range<usize> {
        match self.shape {
            Shape::Full => 0..self.columns.div_ceil(SIDE),
            Shape::Lower => 0..panel + 1,
            Shape::Upper => panel - panel % BAND..self.columns.div_ceil(SIDE),
        }
    }

    #[inline(always)]
    fn index(&self, panel: usize, across: usize) -> usize {
        self.shape.above(panel, self.columns.div_ceil(SIDE)) + across - self.span(panel).start
    }

    #[inline(always)]
    fn tile(&self, panel: usize, across: usize) -> &Tile {
        &self.tiles[self.index(panel, across)]
    }

    #[inline(always)]
    fn tile_mut(&mut self, panel: usize, across: usize) -> &mut Tile {
        let index = self.index(panel, across);
        &mut self.tiles[index]
    }

    /// `count` columns of a panel, from the tile at `across` on.
    #[inline(always)]
    fn lines(&self, panel: usize, across: usize, count: usize) -> &[Line<f64>] {
        &self.tiles[self.index(panel, across)..].as_flattened()[..count]
    }

    /// Those [`lines`](Self::lines) of `HEIGHT` panels from `top` down.
    #[inline(always)]
    fn band<const HEIGHT: usize>(&self, top: usize, across: usize, count: usize) -> [&[Line<f64>]; HEIGHT] {
        let mut panels = [&[][..]; HEIGHT];
        unrolled!(row in HEIGHT => panels[row] = self.lines(top + row, across, count));
        panels
    }

    /// The entry at `(at, at)`.
    #[inline(always)]
    fn diagonal_mut(&mut self, at: usize) -> &mut f64 {
        &mut self.tile_mut(at / SIDE, at / SIDE)[at % SIDE][at % SIDE]
    }
}

#[inline(always)]
fn transpose(tile: &Tile, into: &mut Tile) {
    for (column, line) in into.iter_mut().enumerate() {
        for (value, source) in line.iter_mut().zip(tile) {
            *value = source[column];
        }
    }
}

/// Copies the first values of `from`, up to a line of them.
#[inline(always)]
fn copy_line(from: &[f64], into: &mut [f64]) {
    let count = from.len().min(into.len());
    if count >= SIDE {
        into[..SIDE].copy_from_slice(&from[..SIDE]);
        return;
    }
    // A loop of fixed length becomes one masked move, where any other becomes a call.
    for at in 0..SIDE {
        if at < count {
            into[at] = from[at];
        }
    }
}
