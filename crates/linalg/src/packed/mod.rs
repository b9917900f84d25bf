//! A matrix laid out for repeated products with vectors.

mod lanes;
mod product;
mod sparse;
mod storage;

use nalgebra::{DMatrix, DMatrixView};

pub use self::lanes::LaneProduct;
use self::sparse::Sparse;
use self::storage::{MAX_VALUES, zero_lines};
use crate::Real;
use crate::error::{Error, Result, check_finite, check_limit};
use crate::simd::Line;

/// From this share of non-zero entries on, the dense kernel is the faster one.
const DENSE_FROM: f64 = 0.3;

/// A sparse or dense matrix, packed for fast products with one vector or with a line of vectors.
///
/// Every kernel sums a row in the same order, which follows from the entries alone, so all give the same bits.
/// A sparse matrix is about twice as fast where consecutive rows read consecutive columns.
///
/// ```
/// use echoform_linalg::Packed;
///
/// let matrix = Packed::from_entries(2, 3, [(0, 2, 2.0), (1, 0, -1.0)])?;
/// let mut product = [0.0; 2];
/// matrix.multiply(&[1.0, 2.0, 3.0], &mut product)?;
/// assert_eq!(product, [6.0, -1.0]);
/// # Ok::<(), echoform_linalg::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Packed<T: Real = f64> {
    rows: usize,
    columns: usize,
    layout: Layout<T>,
}

/// Rows are grouped in blocks of `T::PER_LINE`, and a line holds one entry of each row of a block.
#[derive(Debug, Clone, PartialEq)]
enum Layout<T: Real> {
    /// Each block has one line per column.
    Dense(Vec<Line<T>>),
    Sparse(Sparse<T>),
}

impl<T: Real> Packed<T> {
    /// Packs `(row, column, value)` entries given in any order. Entries at one position add up.
    ///
    /// # Errors
    /// If an entry is outside the matrix or not finite, or the matrix needs more than 2²⁹ values.
    pub fn from_entries(
        rows: usize,
        columns: usize,
        entries: impl IntoIterator<Item = (usize, usize, T)>,
    ) -> Result<Self> {
        check_limit("the row count", MAX_VALUES, rows)?;
        check_limit("the column count", MAX_VALUES, columns)?;
        let mut entries: Vec<_> = entries.into_iter().collect();
        entries.sort_by_key(|&(row, column, _)| (row, column));
        entries.dedup_by(|later, kept| {
            let same = (later.0, later.1) == (kept.0, kept.1);
            if same {
                kept.2 += later.2;
            }
            same
        });
        for &(row, column, value) in &entries {
            if row >= rows || column >= columns {
                return Err(Error::OutOfBounds { row, column, rows, columns });
            }
            if !value.is_finite() {
                return Err(Error::NonFinite { what: "the matrix", row, column });
            }
        }
        entries.retain(|entry| !entry.2.is_zero());

        if entries.len() as f64 >= DENSE_FROM * rows as f64 * columns as f64 {
            let mut lines = zero_lines(rows.div_ceil(T::PER_LINE).saturating_mul(columns))?;
            for (row, column, value) in entries {
                lines[row / T::PER_LINE * columns + column][row % T::PER_LINE] = value;
            }
            return Ok(Self { rows, columns, layout: Layout::Dense(lines) });
        }
        Ok(Self { rows, columns, layout: Layout::Sparse(Sparse::new(rows, columns, &entries)?) })
    }

    /// Packs a matrix, in the sparse layout if most of it is zero.
    ///
    /// # Errors
    /// As [`from_entries`](Self::from_entries).
    pub fn from_dense<'a>(matrix: impl Into<DMatrixView<'a, T>>) -> Result<Self> {
        let matrix = matrix.into();
        check_finite("the matrix", matrix)?;
        let (rows, columns) = matrix.shape();
        let filled = matrix.iter().filter(|value| !value.is_zero()).count();
        if matrix.is_empty() || (filled as f64) < DENSE_FROM * matrix.len() as f64 {
            let entries = matrix.iter().enumerate().filter(|(_, value)| !value.is_zero());
            return Self::from_entries(
                rows,
                columns,
                entries.map(|(at, &value)| (at % rows, at / rows, value)),
            );
        }
        let mut lines = zero_lines(rows.div_ceil(T::PER_LINE).saturating_mul(columns))?;
        for (column, values) in matrix.column_iter().enumerate() {
            for (block, values) in values.as_slice().chunks(T::PER_LINE).enumerate() {
                lines[block * columns + column][..values.len()].copy_from_slice(values);
            }
        }
        Ok(Self { rows, columns, layout: Layout::Dense(lines) })
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// Whether every entry is stored, so that a product reads every element of its vector.
    pub fn is_dense(&self) -> bool {
        matches!(self.layout, Layout::Dense(_))
    }

    /// The non-zero `(row, column, value)` entries, row by row.
    pub fn entries(&self) -> impl Iterator<Item = (usize, usize, T)> + '_ {
        (0..self.rows).flat_map(move |row| {
            let mut terms = self.terms(row);
            terms.sort_by_key(|term| term.0);
            terms.into_iter().map(move |(column, value)| (row, column, value))
        })
    }

    /// The non-zero `(column, value)` entries of a row, in the order in which every product sums them.
    ///
    /// # Panics
    /// If there is no such row.
    pub fn terms(&self, row: usize) -> Vec<(usize, T)> {
        assert!(row < self.rows, "the row lies within the matrix");
        let mut terms: Vec<_> = match &self.layout {
            Layout::Sparse(sparse) => sparse.row(row).collect(),
            Layout::Dense(values) => {
                let lines = values[row / T::PER_LINE * self.columns..][..self.columns].iter();
                lines.map(|line| line[row % T::PER_LINE]).enumerate().collect()
            }
        };
        terms.retain(|term| !term.1.is_zero());
        terms
    }

    /// The matrix with its zeros written out.
    pub fn to_dense(&self) -> DMatrix<T> {
        let mut matrix = DMatrix::zeros(self.rows, self.columns);
        self.entries().for_each(|(row, column, value)| matrix[(row, column)] = value);
        matrix
    }
}
