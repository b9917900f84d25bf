//! The kernel of the Gram matrix. Samples arrive in the layout that it reads, so nothing is packed twice.

use std::ops::Range;

use nalgebra::DMatrix;

use super::chunk::BLOCK;
use crate::simd::{Arch, Line, Simd, Vector, WithSimd, line_fits_register};

/// The distance between panels. It is odd, to keep them out of each other's cache sets.
pub(super) const PANEL: usize = BLOCK + 1;
/// The panels of a strip, which stay in the second-level cache.
const HEIGHT: usize = 16;
const LANES: usize = 8;

/// Eight columns of eight rows.
type Tile = [Line<f64>; LANES];

/// Consecutive rows of the sum, from the first column up to the diagonal.
#[derive(Debug, Clone)]
pub(super) struct Strip {
    panels: Range<usize>,
    /// Column by column.
    tiles: Vec<Tile>,
}

impl Strip {
    /// The zeroed strips for samples of this many lines.
    pub fn covering(lines: usize) -> Vec<Self> {
        let strip = |first: usize| {
            let panels = first..lines.min(first + HEIGHT);
            Self { tiles: vec![[Line::zero(); LANES]; panels.len() * panels.end], panels }
        };
        (0..lines).step_by(HEIGHT).map(strip).collect()
    }

    /// Adds the products of the first `count` samples.
    pub fn add(&mut self, panels: &[Line<f64>], count: usize) {
        Arch::new().dispatch(Add { strip: self, panels, count });
    }

    /// Writes its entries and their mirror images.
    pub fn write(&self, sum: &mut DMatrix<f64>) {
        let size = sum.nrows();
        let sum = sum.as_mut_slice();
        for (left, tiles) in (0..).step_by(LANES).zip(self.tiles.chunks_exact(self.panels.len())) {
            for (top, tile) in self.panels.clone().map(|panel| panel * LANES).zip(tiles) {
                for (column, line) in (left..size).zip(tile).take_while(|_| left <= top) {
                    for (row, &value) in (top..size).zip(line.iter()) {
                        (sum[column * size + row], sum[row * size + column]) = (value, value);
                    }
                }
            }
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
        for (left, tiles) in tiles.chunks_exact_mut(own.len()).enumerate() {
            let first = left.max(own.start);
            let (tiles, mut top) = (&mut tiles[first - own.start..], first);
            if !line_fits_register::<S>() {
                for (top, tile) in (first..).zip(tiles) {
                    add_tiles::<S, 1, 4>(simd, [panel(top)], panel(left), 0, std::array::from_mut(tile));
                    add_tiles::<S, 1, 4>(simd, [panel(top)], panel(left), 4, std::array::from_mut(tile));
                }
                continue;
            }
            let (pairs, rest) = tiles.as_chunks_mut();
            for pair in pairs {
                add_tiles::<S, 2, LANES>(simd, [panel(top), panel(top + 1)], panel(left), 0, pair);
                top += 2;
            }
            if let [tile] = rest {
                add_tiles::<S, 1, LANES>(simd, [panel(top)], panel(left), 0, std::array::from_mut(tile));
            }
        }
    }
}

/// Adds to the columns `first..first + COLUMNS` of tiles that stand one above another.
#[inline(always)]
fn add_tiles<S: Simd, const TILES: usize, const COLUMNS: usize>(
    simd: S,
    rows: [&[Line<f64>]; TILES],
    columns: &[Line<f64>],
    first: usize,
    tiles: &mut [Tile; TILES],
) {
    let mut sums = [Vector::<f64, S, TILES>::splat(simd, 0.0); COLUMNS];
    for (sample, factors) in columns.iter().enumerate() {
        let mut values = sums[0];
        #[expect(
            clippy::needless_range_loop,
            reason = "plain indices unroll, and keep the lines in registers"
        )]
        for tile in 0..TILES {
            values.lines[tile] = rows[tile][sample];
        }
        for column in 0..COLUMNS {
            sums[column] = values.mul_add(Vector::splat(simd, factors[first + column]), sums[column]);
        }
    }
    for (at, tile) in tiles.iter_mut().enumerate() {
        for (line, sum) in tile[first..][..COLUMNS].iter_mut().zip(&sums) {
            [*line] = (Vector::new(simd, [*line]) + Vector::new(simd, [sum.lines[at]])).lines;
        }
    }
}
