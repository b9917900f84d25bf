//! AND and OR in `f64`, by formulas that invert no ill-conditioned matrix.
//!
//! With the parallel sum `P = C·(C + B)⁺·B`, the conjunction is `(I − P)⁻¹·P`. Since `P ≤ I/2`, that inverse has
//! condition number at most 2. `P` comes straight from `C + B` where that is accurate, and otherwise from square
//! roots of `C` and `B` that reveal their ranks.

use echoform_linalg::dense::{
    Cholesky, PivotedCholesky, add_gram, complement, complement_basis, product, symmetric_product, transposed,
};
use nalgebra::{DMatrix, DVector};

use crate::Result;
use crate::conceptor::is_semidefinite;

/// Below this size the square roots cost little, and give exact zeros.
const DIRECT_FROM: usize = 16;

/// A conceptor, with the size up to which its pivots count as 0.
pub(crate) struct Operand {
    matrix: DMatrix<f64>,
    threshold: f64,
    /// The largest diagonal entry.
    scale: f64,
}

impl Operand {
    /// Pivots up to `tolerance` times the largest, or up to `floor`, count as 0.
    pub fn new(matrix: DMatrix<f64>, tolerance: f64, floor: f64) -> Self {
        let scale = matrix.diagonal().max();
        Self { matrix, threshold: (tolerance * scale).max(floor), scale }
    }

    fn root(&self) -> Result<DMatrix<f64>> {
        Ok(PivotedCholesky::new(&self.matrix, self.threshold, self.matrix.nrows())?.factor)
    }

    /// A bound on the norm of what a root of this rank leaves out.
    fn neglected(&self, rank: usize) -> f64 {
        (self.matrix.nrows() - rank) as f64 * self.threshold
    }

    fn plus(&self, other: &Self) -> DMatrix<f64> {
        let sums = self.matrix.as_slice().iter().zip(other.matrix.as_slice()).map(|(a, b)| a + b);
        DMatrix::from_vec(self.matrix.nrows(), self.matrix.ncols(), sums.collect())
    }
}

/// Whether ranks are to be decided even where the result does not need it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Ranks {
    Always,
    WhereNeeded,
}

/// `C ∧ B`. Directions whose squared angle is below `tolerance` count as the same.
pub(crate) fn and(first: Operand, second: Operand, tolerance: f64, ranks: Ranks) -> Result<DMatrix<f64>> {
    let (larger, smaller) = if first.scale >= second.scale { (first, second) } else { (second, first) };
    let size = larger.matrix.nrows();
    let sum = match Cholesky::new(larger.plus(&smaller)).ok() {
        // The limit keeps the error well under the 4·N·ε at which singular values are snapped.
        Some(sum)
            if ranks == Ranks::WhereNeeded
                && size >= DIRECT_FROM
                && is_gain_below((size as f64 / 2.0).min(64.0), &sum, &smaller.matrix)? =>
        {
            drop(larger);
            return and_directly(sum, smaller.matrix);
        }
        sum => sum,
    };
    let roots = [larger.root()?, smaller.root()?];
    let [first, second] = roots.each_ref().map(DMatrix::ncols);
    let is_definite = sum.is_some();
    match (first.min(second), sum) {
        (0, _) => return Ok(DMatrix::zeros(size, size)),
        (rank, Some(sum)) if rank == size => return and_directly(sum, smaller.matrix),
        _ => {}
    }
    // A row that is kept for its rounding noise alone would cost the result a whole direction.
    let threshold = tolerance.max(16.0 * (size + 8) as f64 * f64::EPSILON);
    let margin = threshold * larger.scale + larger.neglected(first) + smaller.neglected(second);
    let rows =
        if first.max(second) == size || (is_definite && is_semidefinite(larger.plus(&smaller), -margin)) {
            (0..size).collect()
        } else {
            independent_rows(&roots, [larger.scale, smaller.scale], threshold)?
        };
    drop((larger, smaller));
    let shared = parallel_sum_root(&roots, &rows)?;
    inverse_congruence(complement(symmetric_product(&shared, transposed(&shared))?), shared)
}

/// `C ∧ B` from `P = C − C·S⁻¹·C`, where `S = C + B` and `C` is the smaller.
///
/// The error is about `ε·‖C‖·‖S⁻¹·C‖²`, whatever the condition of `S` itself. The last factor is large only
/// where the two have weak directions that nearly coincide.
fn and_directly(sum: Cholesky, mut smaller: DMatrix<f64>) -> Result<DMatrix<f64>> {
    let mut whitened = smaller.clone();
    sum.solve_lower(whitened.as_view_mut())?;
    add_gram(smaller.as_view_mut(), -1.0, transposed(&whitened))?;
    // Freed matrices are reused, where new ones would have to be paged in.
    drop((sum, whitened));
    of_parallel_sum(smaller)
}

/// Whether three power iterations put `‖S⁻¹·C‖²` below `limit`.
fn is_gain_below(limit: f64, sum: &Cholesky, conceptor: &DMatrix<f64>) -> Result<bool> {
    let mut probe = DVector::from_fn(conceptor.nrows(), |at, _| ((at * at + 1) as f64).sin()).normalize();
    for _ in 0..3 {
        let mut image = product(conceptor, probe.as_view())?;
        sum.solve(image.as_view_mut())?;
        sum.solve(image.as_view_mut())?;
        let image = product(conceptor, &image)?;
        let gain = image.norm();
        if !(gain.is_normal() && gain < limit) {
            return Ok(false);
        }
        probe.copy_from(&(image / gain));
    }
    Ok(true)
}

/// `(I − P)⁻¹ − I`, from the lower triangle of `P`.
fn of_parallel_sum(parallel: DMatrix<f64>) -> Result<DMatrix<f64>> {
    let mut result = Cholesky::new(complement(parallel.clone()))?.inverse();
    // Subtracting I would wipe out the diagonal of a tiny result. That of the equal P·(I − P)⁻¹ is accurate.
    let size = parallel.nrows();
    let mut diagonal = DVector::zeros(size);
    for at in 0..size {
        let below = at * size + at + 1..(at + 1) * size;
        let (left, right) = (&parallel.as_slice()[below.clone()], &result.as_slice()[below]);
        let mut own = parallel[(at, at)] * result[(at, at)];
        for ((mirrored, left), right) in diagonal.as_mut_slice()[at + 1..].iter_mut().zip(left).zip(right) {
            *mirrored += left * right;
            own += left * right;
        }
        diagonal[at] += own;
    }
    result.set_diagonal(&diagonal);
    Ok(result)
}

/// A largest set of linearly independent rows of `[F, G]`, with each root over the root of its scale.
fn independent_rows(roots: &[DMatrix<f64>; 2], scales: [f64; 2], threshold: f64) -> Result<Vec<usize>> {
    let mut gram = DMatrix::zeros(roots[0].nrows(), roots[0].nrows());
    for (root, scale) in roots.iter().zip(scales) {
        add_gram(gram.as_view_mut(), 1.0, (&(root / scale.sqrt())).into())?;
    }
    // Pivoting on the rows' Gram matrix picks the rows that a pivoted QR would, with level-3 kernels.
    Ok(PivotedCholesky::new(&gram, threshold, roots[0].ncols() + roots[1].ncols())?.pivots)
}

/// `H` with `Hᵀ·H = P`. For `C = F·Fᵀ`, `B = G·Gᵀ` and an orthonormal null basis `[N₁; N₂]` of the independent
/// `rows` of `[F, G]`, it is `(G·N₂)ᵀ`.
fn parallel_sum_root([first, second]: &[DMatrix<f64>; 2], rows: &[usize]) -> Result<DMatrix<f64>> {
    let ((size, split), width) = (first.shape(), first.ncols() + second.ncols());
    let mut joined = Vec::with_capacity(width * rows.len());
    for &row in rows {
        for root in [first, second] {
            joined.extend(root.as_slice().chunks_exact(size).map(|column| column[row]));
        }
    }
    let null = complement_basis(DMatrix::from_vec(width, rows.len(), joined))?;
    Ok(product(transposed(null.rows_range(split..)), transposed(second))?)
}

/// `C ∨ B = C + (I − C)·G·(I − Gᵀ·C·G)⁻¹·Gᵀ·(I − C)` with `B = G·Gᵀ`, for `tr C · tr B < ½`, which bounds the
/// inverse. De Morgan's law would lose such conceptors against the identity.
pub(crate) fn or_of_small(first: DMatrix<f64>, second: &Operand) -> Result<DMatrix<f64>> {
    let root = second.root()?;
    let passed = product(&first, &root)?;
    let inner = symmetric_product(transposed(&root), &passed)?;
    Ok(inverse_congruence(complement(inner), (root - passed).transpose())? + first)
}

/// `Xᵀ·M⁻¹·X` for a positive definite `M`: semidefinite by construction.
fn inverse_congruence(middle: DMatrix<f64>, mut outer: DMatrix<f64>) -> Result<DMatrix<f64>> {
    Cholesky::new(middle)?.solve_lower(outer.as_view_mut())?;
    Ok(symmetric_product(transposed(&outer), &outer)?)
}
