//! An orthonormal basis of few directions in many dimensions, grown by block Gram-Schmidt with Cholesky QR.
//!
//! Unlike Householder's QR, this is all matrix products, and reveals the rank.

use std::sync::Arc;

use echoform_linalg::all_finite;
use echoform_linalg::dense::{
    Cholesky, PivotedCholesky, multiply_into, product, symmetric_product, transposed,
};
use echoform_linalg::try_each;
use nalgebra::{DMatrix, DMatrixViewMut};
use rayon::prelude::*;

use crate::{Error, Result};

/// What is left of a column counts as rounding below this share of the longest one.
const NEGLIGIBLE: f64 = 1e-12;
/// One round takes the pivots down to this share of its first, which a Gram matrix still resolves well.
const RESOLVED: f64 = 1e-8;
/// Cholesky QR loses orthogonality by `ε` times the squared condition number. Above this, it is done twice.
const WELL_CONDITIONED: f64 = 1e4;
/// Threads take this many rows or columns of a product, and this many rows of a Gram matrix, at a time.
const GROUP: usize = 128;
const ROWS: usize = 1024;

/// The columns `Q`, in blocks that the bases grown from this one share.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Basis {
    pub size: usize,
    pub blocks: Vec<Arc<DMatrix<f64>>>,
}

impl Basis {
    pub fn empty(size: usize) -> Self {
        Self { size, blocks: Vec::new() }
    }

    pub fn rank(&self) -> usize {
        self.blocks.iter().map(|block| block.ncols()).sum()
    }

    pub fn matrix(&self) -> DMatrix<f64> {
        let values = Vec::from_iter(self.blocks.iter().map(|block| block.as_slice())).concat();
        DMatrix::from_vec(self.size, self.rank(), values)
    }

    /// `Qᵀ·vectors`.
    pub fn coordinates(&self, vectors: &DMatrix<f64>) -> Result<DMatrix<f64>> {
        let mut coordinates = DMatrix::zeros(self.rank(), vectors.ncols());
        in_groups(&mut coordinates, |first, mut group| {
            let vectors = vectors.columns(first, group.ncols());
            self.with_offsets().try_for_each(|(top, block)| {
                multiply_into(group.rows_mut(top, block.ncols()), 1.0, transposed(block), vectors.into())
            })
        })?;
        Ok(coordinates)
    }

    /// `Q·coordinates`.
    pub fn vectors(&self, coordinates: &DMatrix<f64>) -> Result<DMatrix<f64>> {
        let mut vectors = DMatrix::zeros(self.size, coordinates.ncols());
        self.add_vectors(&mut vectors, 1.0, coordinates).map(|()| vectors)
    }

    /// `sum += scale·Q·coordinates`.
    pub fn add_vectors(&self, sum: &mut DMatrix<f64>, scale: f64, coordinates: &DMatrix<f64>) -> Result<()> {
        in_groups(sum, |first, mut group| {
            self.with_offsets().try_for_each(|(top, block)| {
                let part = coordinates.view((top, first), (block.ncols(), group.ncols()));
                multiply_into(group.as_view_mut(), scale, block.into(), part.into())
            })
        })
    }

    /// Adds the directions that `columns` need, and gives their coordinates.
    pub fn extend(&mut self, mut columns: DMatrix<f64>) -> Result<DMatrix<f64>> {
        let (count, lengths) = (columns.ncols(), columns.column_iter().map(|column| column.norm_squared()));
        let (longest, total) = lengths.fold((0.0, 0.0), |(most, sum), one| (one.max(most), sum + one));
        let floor = (NEGLIGIBLE * NEGLIGIBLE * longest).max(f64::MIN_POSITIVE / RESOLVED);
        let (mut coordinates, limit) = (DMatrix::zeros(0, count), self.rank() + count);
        loop {
            coordinates = coordinates.resize_vertically(self.rank(), 0.0) + self.remove_from(&mut columns)?;
            let Some(round) = Round::of(&columns, floor, limit - self.rank())? else {
                return Ok(coordinates);
            };
            let is_last = round.mixture.nrows() == count;
            let mut block =
                round.orthonormalise(if is_last { std::mem::take(&mut columns) } else { columns.clone() })?;
            let mut factor = round.factor;
            if total > WELL_CONDITIONED * round.weakest {
                self.remove_from(&mut block)?;
                let Some(again) = Round::of(&block, RESOLVED, count)? else { return Ok(coordinates) };
                (block, factor) = (again.orthonormalise(block)?, product(&factor, &again.factor)?);
            }
            let (top, added) = (self.rank(), block.ncols());
            self.blocks.push(Arc::new(block));
            if is_last {
                coordinates = coordinates.resize_vertically(top + added, 0.0);
                coordinates.rows_mut(top, added).tr_copy_from(&factor);
                return Ok(coordinates);
            }
        }
    }

    /// Takes the part that lies in the span out of `vectors`, and gives its coordinates.
    fn remove_from(&self, vectors: &mut DMatrix<f64>) -> Result<DMatrix<f64>> {
        let coordinates = self.coordinates(vectors)?;
        self.add_vectors(vectors, -1.0, &coordinates).map(|()| coordinates)
    }

    fn with_offsets(&self) -> impl Iterator<Item = (usize, &DMatrix<f64>)> {
        self.blocks
            .iter()
            .scan(0, |top, block| Some((std::mem::replace(top, *top + block.ncols()), &**block)))
    }
}

/// One pivoted Cholesky QR: `columns ≈ Q·factorᵀ`, with `Q = columns·mixtureᵀ`.
struct Round {
    mixture: DMatrix<f64>,
    factor: DMatrix<f64>,
    /// The last pivot.
    weakest: f64,
}

impl Round {
    /// `None` if no column's squared length is above `floor`.
    fn of(columns: &DMatrix<f64>, floor: f64, max_rank: usize) -> Result<Option<Self>> {
        let gram = gram(columns)?;
        let threshold = floor.max(RESOLVED * gram.diagonal().max());
        let PivotedCholesky { factor, pivots, .. } = PivotedCholesky::new(&gram, threshold, max_rank)?;
        let Some(&last) = pivots.last() else { return Ok(None) };
        let (rank, mut inverse) = (pivots.len(), DMatrix::identity(pivots.len(), pivots.len()));
        Cholesky::new(gram.select_columns(&pivots).select_rows(&pivots))?
            .solve_lower(inverse.as_view_mut())?;
        let mut mixture = DMatrix::zeros(rank, columns.ncols());
        pivots.iter().zip(inverse.column_iter()).for_each(|(&at, weights)| mixture.set_column(at, &weights));
        Ok(Some(Self { mixture, weakest: factor[(last, rank - 1)].powi(2), factor }))
    }

    /// `Q`, in the place of the columns.
    fn orthonormalise(&self, mut columns: DMatrix<f64>) -> Result<DMatrix<f64>> {
        self.mix(columns.as_view_mut())?;
        Ok(columns.resize_horizontally(self.mixture.nrows(), 0.0))
    }

    fn mix(&self, mut rows: DMatrixViewMut<f64>) -> Result<()> {
        if rows.nrows() > GROUP {
            let half = rows.nrows() / 2;
            let (upper, lower) = rows.rows_range_pair_mut(..half, half..);
            let (upper, lower) = rayon::join(|| self.mix(upper), || self.mix(lower));
            return upper.and(lower);
        }
        let mixed = product(rows.as_view(), transposed(&self.mixture))?;
        rows.columns_mut(0, mixed.ncols()).copy_from(&mixed);
        Ok(())
    }
}

/// `columnsᵀ·columns`.
fn gram(columns: &DMatrix<f64>) -> Result<DMatrix<f64>> {
    let (size, count) = columns.shape();
    let part = |&top: &usize| {
        let rows = columns.rows(top, ROWS.min(size - top));
        symmetric_product(transposed(rows), rows)
    };
    let mut sum = DMatrix::zeros(count, count);
    // Few parts are held at a time, and they add up in the same order on any number of threads.
    for tops in Vec::from_iter((0..size).step_by(ROWS)).chunks(rayon::current_num_threads()) {
        try_each(tops, part)?.into_iter().for_each(|part| sum += part);
    }
    if all_finite(sum.as_slice()) { Ok(sum) } else { Err(Error::Overflow("the correlation matrix")) }
}

/// Shows `fill` each group of columns with the index of its first.
fn in_groups(
    matrix: &mut DMatrix<f64>,
    fill: impl Fn(usize, DMatrixViewMut<f64>) -> echoform_linalg::Result<()> + Sync,
) -> Result<()> {
    let rows = matrix.nrows().max(1);
    let groups = matrix.as_mut_slice().par_chunks_mut(rows * GROUP).enumerate();
    Ok(groups.try_for_each(|(group, values)| {
        let columns = values.len() / rows;
        fill(group * GROUP, DMatrixViewMut::from_slice(values, rows, columns))
    })?)
}
