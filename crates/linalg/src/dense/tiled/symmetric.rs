use nalgebra::DMatrix;

use super::kernel::{AddProduct, Divide, run};
use super::{SIDE, Shape, Tiled, copy_line, transpose};
use crate::error::{Error, Result, check_size};
use crate::simd::Line;
use crate::simd::vectorised;

/// A symmetric matrix, of which half is stored.
///
/// ```
/// use echoform_linalg::dense::TiledSymmetric;
/// use echoform_linalg::nalgebra::dmatrix;
///
/// let matrix = TiledSymmetric::new(&dmatrix![1.0, 1.0; 1.0, 0.0])?.shifted(1.0);
/// let inverse = matrix.cholesky()?.inverse().matrix();
/// assert!((inverse - dmatrix![1.0, -1.0; -1.0, 2.0]).amax() < 1e-14);
/// # Ok::<(), echoform_linalg::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct TiledSymmetric(pub(super) Tiled);

impl TiledSymmetric {
    /// Packs a matrix. Its symmetry is not checked.
    ///
    /// # Errors
    /// If it is not square.
    pub fn new(matrix: &DMatrix<f64>) -> Result<Self> {
        check_size("the column count", matrix.nrows(), matrix.ncols())?;
        Ok(Self::leading(matrix, matrix.nrows()))
    }

    pub(crate) fn leading(matrix: &DMatrix<f64>, size: usize) -> Self {
        Self(Tiled::part_of(matrix, (size, size), Shape::Lower))
    }

    /// `scale·self`.
    #[must_use]
    pub fn scaled(mut self, scale: f64) -> Self {
        // Adding 0 leaves no −0 to be printed.
        vectorised(
            #[inline(always)]
            || self.0.tiles.values_mut().iter_mut().for_each(|value| *value = scale * *value + 0.0),
        );
        self
    }

    /// `self + shift·I`.
    #[must_use]
    pub fn shifted(mut self, shift: f64) -> Self {
        (0..self.0.rows).for_each(|at| *self.0.diagonal_mut(at) += shift);
        self
    }

    /// `I − self`.
    #[must_use]
    pub fn complement(self) -> Self {
        self.scaled(-1.0).shifted(1.0)
    }

    /// `self + other`.
    ///
    /// # Errors
    /// If the sizes differ.
    pub fn plus(mut self, other: &Self) -> Result<Self> {
        check_size("the second matrix's size", self.0.rows, other.0.rows)?;
        let terms = other.0.tiles.values();
        vectorised(
            #[inline(always)]
            || self.0.tiles.values_mut().iter_mut().zip(terms).for_each(|(sum, term)| *sum += term),
        );
        Ok(self)
    }

    /// `self + scale·X·Xᵀ`.
    ///
    /// # Errors
    /// If `X` has another row count.
    pub fn plus_gram(mut self, scale: f64, x: &Tiled) -> Result<Self> {
        check_size("the Gram matrix's row count", x.rows, self.0.rows)?;
        run(AddProduct { sum: &mut self.0, scale, left: x, right: x });
        Ok(self)
    }

    /// The Cholesky factorisation, in the same storage.
    ///
    /// # Errors
    /// If the matrix is not finite and positive definite.
    pub fn cholesky(mut self) -> Result<TiledCholesky> {
        let is_definite = run(Divide { matrix: &mut self.0, factor: None });
        if is_definite { Ok(TiledCholesky(self.0)) } else { Err(Error::NotPositiveDefinite) }
    }

    /// Whether every eigenvalue is above `floor`, at a small share of the cost of finding them.
    pub fn exceeds(self, floor: f64) -> bool {
        self.shifted(-floor).cholesky().is_ok()
    }

    /// `(I − self)⁻¹ − I`, which keeps its relative accuracy however small the matrix is.
    ///
    /// # Errors
    /// If an eigenvalue is not below 1.
    pub fn geometric_series(self) -> Result<Self> {
        let Self(mut series) = self.clone().complement().cholesky()?.inverse();
        // Subtracting I would wipe out a tiny diagonal. That of the equal `self·(I − self)⁻¹` is accurate.
        let mut sums = vec![[[0.0; SIDE]; SIDE]; series.panels()];
        let mut diagonal = vec![[0.0; SIDE]; series.panels()];
        self.0.for_each_tile(
            #[inline(always)]
            |tile, panel, across| {
                let (mut of_rows, mut of_columns) = (diagonal[panel], sums[across]);
                for ((left, right), of_column) in
                    tile.iter().zip(series.tile(panel, across)).zip(&mut of_columns)
                {
                    for row in 0..SIDE {
                        of_rows[row] += left[row] * right[row];
                        of_column[row] += left[row] * right[row];
                    }
                }
                diagonal[panel] = of_rows;
                // The columns of a tile below the diagonal are the rows of its mirror image.
                if across < panel {
                    sums[across] = of_columns;
                }
            },
        );
        for (at, (own, mirrored)) in diagonal.as_flattened().iter().zip(sums.as_flattened()).enumerate() {
            *series.diagonal_mut(at) = own + mirrored.iter().sum::<f64>();
        }
        Ok(Self(series))
    }

    /// All the entries, unpacked.
    pub fn matrix(&self) -> DMatrix<f64> {
        let (size, mut mirrored) = (self.0.rows, [Line::zero(); SIDE]);
        let mut values = vec![0.0; size * size];
        self.0.for_each_tile(
            #[inline(always)]
            |tile, panel, across| {
                transpose(tile, &mut mirrored);
                for (tile, top, left) in
                    [(tile, panel * SIDE, across * SIDE), (&mirrored, across * SIDE, panel * SIDE)]
                {
                    for (column, line) in (left..size).zip(tile) {
                        copy_line(line, &mut values[column * size..][top..size]);
                    }
                }
            },
        );
        DMatrix::from_vec(size, size, values)
    }

    /// Both halves.
    pub fn whole(&self) -> Tiled {
        let mut whole = Tiled::zeros(self.0.rows, self.0.rows, Shape::Full);
        self.0.for_each_tile(
            #[inline(always)]
            |tile, panel, across| {
                transpose(tile, whole.tile_mut(across, panel));
                *whole.tile_mut(panel, across) = *tile;
            },
        );
        whole
    }
}

/// The factorisation `A = L·Lᵀ` of a [`TiledSymmetric`].
#[derive(Debug, Clone)]
pub struct TiledCholesky(Tiled);

impl TiledCholesky {
    /// `X·L⁻ᵀ`, whose [Gram matrix](Tiled::gram) is `X·A⁻¹·Xᵀ`.
    ///
    /// # Errors
    /// If `X` has the wrong column count.
    pub fn whiten(&self, mut x: Tiled) -> Result<Tiled> {
        check_size("the column count", self.0.rows, x.columns)?;
        run(Divide { matrix: &mut x, factor: Some(&self.0) });
        Ok(x)
    }

    /// `A⁻¹`, in the same storage.
    pub fn inverse(self) -> TiledSymmetric {
        let Self(mut storage) = self;
        let mut root = Tiled::zeros(storage.rows, storage.rows, Shape::Upper);
        (0..root.rows).for_each(|at| *root.diagonal_mut(at) = 1.0);
        run(Divide { matrix: &mut root, factor: Some(&storage) });
        storage.tiles.values_mut().fill(0.0);
        run(AddProduct { sum: &mut storage, scale: 1.0, left: &root, right: &root });
        TiledSymmetric(storage)
    }
}
