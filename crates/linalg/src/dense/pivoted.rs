//! The rank-revealing Cholesky factorisation.

use std::borrow::Cow;

use nalgebra::DMatrix;

use super::entries::check_square;
use super::{TiledSymmetric, add_gram, multiply_into, transposed};
use crate::Real;
use crate::error::Result;
use crate::simd::{Arch, Line, Simd, Vector, WithSimd, flatten, flatten_mut};

/// Columns are eliminated in panels of this many, so that a level-3 kernel does most of the work.
const PANEL: usize = 64;
/// Lines of a column that are updated together, to hide the latency of each.
const TOGETHER: usize = 4;

/// The rank-revealing factorisation `A ≈ F·Fᵀ` of a positive semidefinite matrix.
///
/// faer has one too, but its threshold is fixed, and it refuses a diagonal entry that rounding made negative.
///
/// ```
/// use echoform_linalg::dense::PivotedCholesky;
/// use echoform_linalg::nalgebra::dmatrix;
///
/// let root = PivotedCholesky::new(&dmatrix![1.0, 2.0; 2.0, 4.0], 1e-12, 2)?;
/// assert_eq!(root.factor, dmatrix![1.0; 2.0]);
/// assert_eq!(root.pivots, [1]);
/// # Ok::<(), echoform_linalg::Error>(())
/// ```
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct PivotedCholesky {
    /// `F`, with its rows in the order of `A`'s.
    pub factor: DMatrix<f64>,
    /// The row that was the pivot of each column. These rows are linearly independent.
    pub pivots: Vec<usize>,
}

impl PivotedCholesky {
    /// Factors the lower triangle of `matrix`, largest pivot first, until no pivot is above `threshold`
    /// or the factor has `max_rank` columns. Definiteness is not checked.
    ///
    /// # Errors
    /// If the matrix is not square or not finite.
    pub fn new(matrix: &DMatrix<f64>, threshold: f64, max_rank: usize) -> Result<Self> {
        check_square(matrix)?;
        Self::of_checked(matrix, threshold, max_rank)
    }

    fn of_checked(matrix: &DMatrix<f64>, threshold: f64, max_rank: usize) -> Result<Self> {
        let (size, max_rank) = (matrix.nrows(), max_rank.min(matrix.nrows()));
        let mut rest = Rest {
            rows: (0..size).collect(),
            diagonal: (0..size).map(|at| matrix[(at, at)]).collect(),
            lower: Cow::Borrowed(matrix),
        };
        let (mut factor, mut pivots) = (Vec::with_capacity(size * max_rank), Vec::new());
        loop {
            let (width, threshold) = (PANEL.min(max_rank - pivots.len()), threshold.max(0.0));
            let panel = Arch::new().dispatch(Eliminate { rest: &mut rest, width, threshold });
            for (column, &pivot) in panel.columns().zip(&panel.pivots) {
                let start = factor.len();
                factor.resize(start + size, 0.0);
                rest.rows.iter().zip(column).for_each(|(&row, &value)| factor[start + row] = value);
                pivots.push(rest.rows[pivot]);
            }
            if panel.pivots.len() < width || pivots.len() == max_rank {
                return Ok(Self { factor: DMatrix::from_vec(size, pivots.len(), factor), pivots });
            }
            rest = rest.after(&panel)?;
        }
    }

    /// The number of columns of the factor.
    pub fn rank(&self) -> usize {
        self.pivots.len()
    }
}

/// The Schur complement on the rows that were no pivot of an earlier panel.
struct Rest<'a> {
    rows: Vec<usize>,
    /// Unlike `lower`, it follows each column. It is −∞ at a pivot.
    diagonal: Vec<f64>,
    lower: Cow<'a, DMatrix<f64>>,
}

/// Columns of the factor on the rows of a [`Rest`]. No rows are swapped, so every access is contiguous.
struct Panel {
    lines: Vec<Line<f64>>,
    /// Lines per column.
    height: usize,
    pivots: Vec<usize>,
}

impl Panel {
    fn columns(&self) -> impl Iterator<Item = &[f64]> {
        self.lines.chunks_exact(self.height).map(flatten)
    }
}

impl Rest<'_> {
    fn after(&self, panel: &Panel) -> Result<Self> {
        let kept = Vec::from_iter((0..self.rows.len()).filter(|at| !panel.pivots.contains(at)));
        let (mut lower, mut factor) = (Vec::with_capacity(kept.len().pow(2)), Vec::new());
        for (done, &at) in kept.iter().enumerate() {
            let column = self.lower.column(at);
            lower.resize(lower.len() + done, 0.0);
            lower.extend(gather(column.as_slice(), &kept[done..]));
        }
        panel.columns().for_each(|column| factor.extend(gather(column, &kept)));
        let mut lower = DMatrix::from_vec(kept.len(), kept.len(), lower);
        add_gram(lower.as_view_mut(), -1.0, (&DMatrix::from_vec(kept.len(), PANEL, factor)).into())?;
        Ok(Self {
            rows: gather(&self.rows, &kept).collect(),
            diagonal: gather(&self.diagonal, &kept).collect(),
            lower: Cow::Owned(lower),
        })
    }
}

fn gather<V: Copy>(values: &[V], places: &[usize]) -> impl Iterator<Item = V> {
    places.iter().map(|&at| values[at])
}

/// Finds up to `width` columns of the factor.
struct Eliminate<'a, 'b> {
    rest: &'a mut Rest<'b>,
    width: usize,
    threshold: f64,
}

impl WithSimd for Eliminate<'_, '_> {
    type Output = Panel;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Panel {
        let Self { rest: Rest { diagonal, lower, .. }, width, threshold } = self;
        let (size, lower) = (diagonal.len(), lower.as_slice());
        let height = size.div_ceil(f64::PER_LINE).max(1).next_multiple_of(TOGETHER);
        let (mut lines, mut pivots) = (Vec::with_capacity(height * width), Vec::with_capacity(width));
        for done in 0..width {
            let (mut pivot, mut largest) = (size, threshold);
            for (at, &value) in diagonal.iter().enumerate() {
                if value > largest {
                    (pivot, largest) = (at, value);
                }
            }
            if pivot == size {
                break;
            }
            lines.resize(lines.len() + height, Line::zero());
            let (earlier, column) = lines.split_at_mut(done * height);
            let values = &mut flatten_mut(column)[..size];
            for (at, value) in values[..pivot].iter_mut().enumerate() {
                *value = lower[at * size + pivot];
            }
            values[pivot..].copy_from_slice(&lower[pivot * size..][pivot..size]);
            for at in (0..height).step_by(TOGETHER) {
                let mut sum = Vector::<f64, S, TOGETHER>::load(simd, column, at);
                for other in earlier.chunks_exact(height) {
                    sum = Vector::load(simd, other, at)
                        .mul_add(Vector::splat(simd, -flatten(other)[pivot]), sum);
                }
                sum.store(column, at);
            }

            let (values, root) = (flatten_mut(column), largest.sqrt());
            let inverse = root.recip();
            for (value, left) in values.iter_mut().zip(diagonal.iter_mut()) {
                // The bound holds for any semidefinite matrix, and keeps a pivot of pure noise harmless.
                *value =
                    if *left == f64::NEG_INFINITY { 0.0 } else { (*value * inverse).max(-root).min(root) };
                *left -= *value * *value;
            }
            (values[pivot], diagonal[pivot]) = (root, f64::NEG_INFINITY);
            pivots.push(pivot);
        }
        Panel { lines, height, pivots }
    }
}

/// Whether a leading block shows that more than `rank` eigenvalues of a symmetric matrix are above `floor`. That is
/// far cheaper than pivoting, but `false` says nothing.
pub fn has_rank_above(matrix: &DMatrix<f64>, rank: usize, floor: f64) -> bool {
    rank < matrix.nrows().min(matrix.ncols()) && TiledSymmetric::leading(matrix, rank + 1).exceeds(floor)
}

/// `F` with from 1 to `max_rank` columns and `F·Fᵀ = matrix`, if there is one. The Frobenius norm of the
/// difference is at most `negligible` times the trace, or else `N·ε` times the matrix's norm.
///
/// # Errors
/// If the matrix is not square or not finite.
pub fn low_rank_factor(
    matrix: &DMatrix<f64>,
    negligible: f64,
    max_rank: usize,
) -> Result<Option<DMatrix<f64>>> {
    let size = matrix.nrows() as f64;
    check_square(matrix)?;
    let allowed = (size * f64::EPSILON * matrix.norm()).max(negligible * matrix.trace());
    if !allowed.is_normal() || has_rank_above(matrix, max_rank, allowed / size) {
        return Ok(None);
    }
    let factor = PivotedCholesky::of_checked(matrix, allowed / size, max_rank.saturating_add(1))?.factor;
    if !(1..=max_rank).contains(&factor.ncols()) {
        return Ok(None);
    }
    // The pivots say nothing about asymmetry or negative eigenvalues, but the residual does.
    let mut residual = matrix.clone();
    multiply_into(residual.as_view_mut(), -1.0, (&factor).into(), transposed(&factor))?;
    Ok((residual.norm() <= allowed).then_some(factor))
}
