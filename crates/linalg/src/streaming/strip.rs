//! The part of a Gram matrix that one thread sums.

use std::ops::Range;

use super::chunk::BLOCK;
use crate::simd::{Arch, Line, Simd, Vector, WithSimd, line_fits_register, unrolled};
use crate::tile::{SIDE, Tile, cross_products};

/// The distance between panels. It is odd, to keep them out of each other's cache sets.
pub(super) const PANEL: usize = BLOCK + 1;
/// The panels of a strip, which stay in the second-level cache.
pub(super) const WIDTH: usize = 8;

/// Consecutive columns of the sum, from the diagonal down.
#[derive(Debug, Clone)]
pub(super) struct Strip {
    panels: Range<usize>,
    /// Row by row. The thread that first adds to them allocates them.
    tiles: Vec<Tile>,
}

impl Strip {
    /// The zeroed strips for samples of this many lines.
    pub fn covering(lines: usize) -> Vec<Self> {
        let strip = |first: usize| Self { tiles: Vec::new(), panels: first..lines.min(first + WIDTH) };
        (0..lines).step_by(WIDTH).map(strip).collect()
    }

    /// Adds the products of the first `count` samples.
    pub fn add(&mut self, panels: &[Line<f64>], count: usize) {
        let rows = panels.len() / PANEL - self.panels.start;
        self.tiles.resize(rows * self.panels.len(), [Line::zero(); SIDE]);
        Arch::new().dispatch(Add { strip: self, panels, count });
    }

    /// Writes the lower triangle's part of its `columns`, which have `size` rows.
    pub fn write(&self, columns: &mut [f64], size: usize) {
        for (own, column) in columns.chunks_exact_mut(size).enumerate() {
            let (top, tiles) = (self.panels.start * SIDE, self.tiles[own / SIDE..].iter());
            for (rows, tile) in column[top..].chunks_mut(SIDE).zip(tiles.step_by(self.panels.len())) {
                rows.iter_mut().zip(tile).for_each(|(entry, line)| *entry = line[own % SIDE]);
            }
            column[top..top + own].fill(0.0);
        }
    }
}

struct Add<'a> {
    strip: &'a mut Strip,
    panels: &'a [Line<f64>],
    count: usize,
}

impl WithSimd for Add<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { strip: Strip { panels: own, tiles }, panels, count } = self;
        let panel = |index: usize| &panels[index * PANEL..][..count];
        for (row, tiles) in (own.start..).zip(tiles.chunks_exact_mut(own.len())) {
            let (mut tiles, mut left) = (&mut tiles[..own.len().min(row + 1 - own.start)], own.start);
            while line_fits_register::<S>()
                && let Some(pair) = tiles.split_off_mut(..2)
            {
                add_rows(simd, pair, cross_products(simd, panel(row), [panel(left), panel(left + 1)]));
                left += 2;
            }
            for (left, tile) in (left..).zip(tiles.chunks_mut(1)) {
                add_rows(simd, tile, cross_products(simd, panel(row), [panel(left)]));
            }
        }
    }
}

#[inline(always)]
fn add_rows<S: Simd, const TILES: usize>(simd: S, tiles: &mut [Tile], rows: [Vector<f64, S, TILES>; SIDE]) {
    unrolled!(at in TILES => unrolled!(row in SIDE => {
        [tiles[at][row]] = (Vector::new(simd, [tiles[at][row]]) + Vector::new(simd, [rows[row].lines[at]])).lines;
    }));
}
