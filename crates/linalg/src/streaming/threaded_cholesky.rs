//! A Cholesky factorisation on rayon's threads. Its tiles have a fixed size, so its bits do not depend on their number.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::linalg::triangular_solve::solve_lower_triangular_in_place;
use faer::prelude::{Reborrow, ReborrowMut};
use faer::{Accum, MatMut, Par};
use nalgebra::DMatrix;

use crate::dense::view_mut;
use crate::error::{Error, Result};
use crate::threads::in_turn;

const TILE: usize = 128;

/// Replaces the first `columns` of a lower triangle by those of its Cholesky factor. The others are left as scratch.
pub(super) fn eliminate(lower: &mut DMatrix<f64>, columns: usize) -> Result<()> {
    let mut buffer = MemBuffer::new(cholesky_in_place_scratch::<f64>(TILE, Par::Seq, Default::default()));
    let mut rest = view_mut(lower).subcols_mut(0, columns);
    while rest.ncols() > 0 {
        let width = TILE.min(rest.ncols());
        let (mut corner, _, mut panel, trailing) = rest.split_at_mut(width, width);
        let stack = MemStack::new(&mut buffer);
        cholesky_in_place(corner.rb_mut(), Default::default(), Par::Seq, stack, Default::default())
            .map_err(|_| Error::NotPositiveDefinite)?;
        in_turn(tiles(panel.rb_mut().transpose_mut()), |(_, rows)| {
            solve_lower_triangular_in_place(corner.rb(), rows, Par::Seq)
        });
        rest = trailing;
        in_turn(tiles(rest.rb_mut()), |(first, tile)| {
            let width = tile.ncols();
            let (square, below) = tile.split_at_row_mut(first).1.split_at_row_mut(width);
            let (own, others) = panel.rb().split_at_row(first).1.split_at_row(width);
            let (half, full) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
            triangular::matmul(square, half, Accum::Add, own, full, own.transpose(), full, -1.0, Par::Seq);
            matmul(below, Accum::Add, others, own.transpose(), -1.0, Par::Seq);
        });
    }
    Ok(())
}

/// The columns in tiles, each with the number of its first.
fn tiles(matrix: MatMut<'_, f64>) -> impl ExactSizeIterator<Item = (usize, MatMut<'_, f64>)> {
    let (mut rest, mut tiles) = (matrix, Vec::new());
    while rest.ncols() > 0 {
        let width = TILE.min(rest.ncols());
        let (tile, later) = rest.split_at_col_mut(width);
        tiles.push((tiles.len() * TILE, tile));
        rest = later;
    }
    tiles.into_iter()
}
