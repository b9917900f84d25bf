//! AND and OR in `f64`, by formulas that invert no ill-conditioned matrix.
//!
//! With the parallel sum `P = C·(C + B)⁺·B`, the conjunction is `(I − P)⁻¹·P`. Since `P ≤ I/2`, that inverse has
//! condition number at most 2. `P` comes straight from `C + B` where that is accurate, and otherwise from square
//! roots of `C` and `B` that reveal their ranks.

use std::borrow::Cow;

use echoform_linalg::dense::{
    PivotedCholesky, Tiled, TiledCholesky, TiledSymmetric, add_gram, complement, complement_basis, mapped,
    product, symmetric_product, transposed,
};
use nalgebra::DMatrix;

use crate::Result;

/// Below this size the square roots cost little, and give exact zeros.
const DIRECT_FROM: usize = 16;
/// The random vectors from which a norm is estimated.
const PROBES: usize = 8;

/// A conceptor or its negation, with the size up to which its pivots count as 0.
pub(crate) struct Operand<'a> {
    matrix: Cow<'a, DMatrix<f64>>,
    is_negated: bool,
    threshold: f64,
    /// The largest diagonal entry.
    scale: f64,
    /// The norm that rounding errors in a conjunction with it are judged against.
    magnitude: f64,
}

impl<'a> Operand<'a> {
    /// Pivots up to `tolerance` times the largest, or up to `floor`, count as 0.
    pub fn new(matrix: Cow<'a, DMatrix<f64>>, tolerance: f64, floor: f64, magnitude: f64) -> Self {
        let scale = diagonal(&matrix).fold(f64::MIN, f64::max);
        Self { matrix, is_negated: false, threshold: (tolerance * scale).max(floor), scale, magnitude }
    }

    /// `I − matrix`, whose pivots up to `threshold` count as 0.
    pub fn negated(matrix: Cow<'a, DMatrix<f64>>, threshold: f64) -> Self {
        let scale = 1.0 - diagonal(&matrix).fold(f64::MAX, f64::min);
        Self { matrix, is_negated: true, threshold, scale, magnitude: 1.0 }
    }

    fn size(&self) -> usize {
        self.matrix.nrows()
    }

    fn tiled(&self) -> Result<TiledSymmetric> {
        let tiled = TiledSymmetric::new(&self.matrix)?;
        Ok(if self.is_negated { tiled.complement() } else { tiled })
    }

    fn root(&self) -> Result<DMatrix<f64>> {
        let negation = self.is_negated.then(|| complement(DMatrix::clone(&self.matrix)));
        Ok(PivotedCholesky::new(negation.as_ref().unwrap_or(&self.matrix), self.threshold, self.size())?
            .factor)
    }

    /// A bound on the norm of what a root of this rank leaves out.
    fn neglected(&self, rank: usize) -> f64 {
        (self.size() - rank) as f64 * self.threshold
    }
}

fn diagonal(matrix: &DMatrix<f64>) -> impl Iterator<Item = f64> {
    matrix.as_slice().iter().step_by(matrix.nrows() + 1).copied()
}

/// Whether ranks are to be decided even where the result does not need it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Ranks {
    Always,
    WhereNeeded,
}

/// `C ∧ B`. Directions whose squared angle is below `tolerance` count as the same.
pub(crate) fn and(first: Operand, second: Operand, tolerance: f64, ranks: Ranks) -> Result<TiledSymmetric> {
    let (larger, smaller) = if first.scale >= second.scale { (first, second) } else { (second, first) };
    let size = larger.size();
    let mut may_be_definite = true;
    if ranks == Ranks::WhereNeeded && size >= DIRECT_FROM {
        match Direct::new(&larger, &smaller)? {
            Some(direct) if direct.keeps_zeros(&larger, &smaller, tolerance)? => return direct.conjunction(),
            direct => may_be_definite = direct.is_some(),
        }
    }
    let roots = [larger.root()?, smaller.root()?];
    let [first, second] = roots.each_ref().map(DMatrix::ncols);
    if first.min(second) == 0 {
        return Ok(TiledSymmetric::new(&DMatrix::zeros(size, size))?);
    }
    if first.min(second) == size
        && let Some(direct) = Direct::new(&larger, &smaller)?
    {
        return direct.conjunction();
    }
    // A row that is kept for its rounding noise alone would cost the result a whole direction.
    let threshold = tolerance.max(16.0 * (size + 8) as f64 * f64::EPSILON);
    let margin = threshold * larger.scale + larger.neglected(first) + smaller.neglected(second);
    let rows = if first.max(second) == size
        || (may_be_definite && larger.tiled()?.plus(&smaller.tiled()?)?.exceeds(margin))
    {
        (0..size).collect()
    } else {
        independent_rows(&roots, [larger.scale, smaller.scale], threshold)?
    };
    let shared = Tiled::new(&parallel_sum_root(&roots, &rows)?);
    inverse_congruence(shared.transposed().gram().complement(), shared)
}

/// `P = C − C·S⁻¹·C`, where `S = C + B` and `C` is the smaller.
///
/// Its error along `x` is about `ε·‖S‖·‖S⁻¹·C·x‖²`, whatever the condition of `S` itself. The last factor, the gain, is
/// large only where the two have weak directions that nearly coincide.
struct Direct {
    sum: TiledCholesky,
    /// `C·L⁻ᵀ`, for `S = L·Lᵀ`.
    whitened: Tiled,
    parallel: TiledSymmetric,
}

impl Direct {
    /// `None` if the sum is singular.
    fn new(larger: &Operand, smaller: &Operand) -> Result<Option<Self>> {
        let smaller = smaller.tiled()?;
        let Ok(sum) = larger.tiled()?.plus(&smaller)?.cholesky() else { return Ok(None) };
        let whitened = sum.whiten(smaller.whole())?;
        Ok(Some(Self { sum, parallel: smaller.plus_gram(-1.0, &whitened)?, whitened }))
    }

    /// Whether rounding cannot raise the rank. Along each direction, the gain must either leave the error well under
    /// the level at which singular values are snapped to 0, or `P` must stand clear of all the error that it can make.
    fn keeps_zeros(&self, larger: &Operand, smaller: &Operand, tolerance: f64) -> Result<bool> {
        let (size, noise) = (smaller.size(), larger.threshold.max(smaller.threshold));
        // What is noise in one operand may be far above that level, if the other is far smaller.
        let share = (tolerance * larger.magnitude.min(smaller.magnitude) / noise).min(1.0);
        let limit = share * (size + 8) as f64 / 2.0;
        let images = self.sum.whiten(probes(size))?;
        // The gain says nothing where `S` itself is only noise.
        if gain(&images) * noise > 1.0 {
            return Ok(false);
        }
        let images = images.times_transposed(&self.whitened)?;
        if gain(&images) < limit {
            return Ok(true);
        }
        // Whitening by this divides the gain along x by 1 + xᵀ·P·x / (limit·noise).
        let filter = self.parallel.clone().scaled((limit * noise).recip()).shifted(1.0);
        let Ok(filter) = filter.cholesky() else { return Ok(false) };
        Ok(gain(&filter.whiten(images)?) < limit)
    }

    fn conjunction(self) -> Result<TiledSymmetric> {
        // Freed matrices are reused, where new ones would have to be paged in.
        drop((self.sum, self.whitened));
        Ok(self.parallel.geometric_series()?)
    }
}

/// Rows of uncorrelated values with variance 1, from the fractional parts of `n²` over the golden ratio.
fn probes(size: usize) -> Tiled {
    let unit = 3_f64.sqrt() / f64::from(i32::MAX);
    let value = |n: u32| f64::from(n.wrapping_mul(n).wrapping_mul(0x9E37_79B9).cast_signed()) * unit;
    Tiled::new(&DMatrix::from_vec(PROBES, size, (1..(PROBES * size + 1) as u32).map(value).collect()))
}

/// An estimate of `√Σσ⁴`, which bounds the squared norm of a matrix, from its `images` of the probes. It is the root
/// mean square of the inner product of two.
fn gain(images: &Tiled) -> f64 {
    let mut products = images.gram().matrix();
    products.fill_diagonal(0.0);
    products.norm() / ((PROBES * (PROBES - 1)) as f64).sqrt()
}

/// A largest set of linearly independent rows of `[F, G]`, with each root over the root of its scale.
fn independent_rows(roots: &[DMatrix<f64>; 2], scales: [f64; 2], threshold: f64) -> Result<Vec<usize>> {
    let mut gram = DMatrix::zeros(roots[0].nrows(), roots[0].nrows());
    for (root, scale) in roots.iter().zip(scales) {
        let unit = scale.sqrt().recip();
        add_gram(gram.as_view_mut(), 1.0, (&mapped(root.clone(), |value| value * unit)).into())?;
    }
    // Pivoting on the rows' Gram matrix picks the rows that a pivoted QR would, with level-3 kernels.
    Ok(PivotedCholesky::new(&gram, threshold, roots[0].ncols() + roots[1].ncols())?.pivots)
}

/// `H` with `H·Hᵀ = P`. For `C = F·Fᵀ`, `B = G·Gᵀ` and an orthonormal null basis `[N₁; N₂]` of the independent
/// `rows` of `[F, G]`, it is `G·N₂`.
fn parallel_sum_root([first, second]: &[DMatrix<f64>; 2], rows: &[usize]) -> Result<DMatrix<f64>> {
    let ((size, split), width) = (first.shape(), first.ncols() + second.ncols());
    let mut joined = Vec::with_capacity(width * rows.len());
    for &row in rows {
        for root in [first, second] {
            joined.extend(root.as_slice().chunks_exact(size).map(|column| column[row]));
        }
    }
    let null = complement_basis(DMatrix::from_vec(width, rows.len(), joined))?;
    Ok(product(second, null.rows_range(split..))?)
}

/// `C ∨ B = C + (I − C)·G·(I − Gᵀ·C·G)⁻¹·Gᵀ·(I − C)` with `B = G·Gᵀ`, for `tr C · tr B < ½`, which bounds the
/// inverse. De Morgan's law would lose such conceptors against the identity.
pub(crate) fn or_of_small(first: &DMatrix<f64>, second: &Operand) -> Result<TiledSymmetric> {
    let root = second.root()?;
    let passed = product(first, &root)?;
    let inner = TiledSymmetric::new(&symmetric_product(transposed(&root), &passed)?)?;
    Ok(inverse_congruence(inner.complement(), Tiled::new(&(root - passed)))?
        .plus(&TiledSymmetric::new(first)?)?)
}

/// `X·M⁻¹·Xᵀ` for a positive definite `M`: semidefinite by construction.
pub(crate) fn inverse_congruence(middle: TiledSymmetric, outer: Tiled) -> Result<TiledSymmetric> {
    Ok(middle.cholesky()?.whiten(outer)?.gram())
}
