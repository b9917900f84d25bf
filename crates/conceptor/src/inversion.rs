//! The conceptor `C = I − (α²·R + I)⁻¹` of a correlation matrix of high rank. That is as accurate as the way through
//! the axes, at a fraction of its cost.

use echoform_linalg::dense::{
    Cholesky, PivotedCholesky, TiledSymmetric, has_rank_above, mapped, multiply_into, product, range_basis,
    shifted, symmetric_eigen, symmetric_product, transposed,
};
use nalgebra::DMatrix;

use crate::eigen::Eigen;
use crate::spectrum::Precision;
use crate::{Result, Spectrum};

/// The largest `α²·‖R‖` at which a conceptor is formed by inversion. Its error is about `ε` times that.
pub(crate) const INVERTIBLE: f64 = 1e8;

pub(crate) struct Inversion {
    pub conceptor: DMatrix<f64>,
    /// An orthonormal basis of the directions in which `R` is only rounding error. The conceptor blocks them.
    pub null: DMatrix<f64>,
}

impl Inversion {
    /// `None` where the way through the axes is the more accurate or the faster.
    pub fn new(correlation: &DMatrix<f64>, aperture: f64, precision: Precision) -> Result<Option<Self>> {
        let (size, gain, norm) = (correlation.nrows(), aperture * aperture, correlation.norm());
        // Rounding leaves an eigenvalue that should be 0 far below this, whatever the size.
        let floor = (16.0 * f64::EPSILON * norm).max(precision.noise * correlation.trace());
        let is_invertible = (2.0..=INVERTIBLE).contains(&(gain * norm)) && floor.is_normal();
        if !(is_invertible && has_rank_above(correlation, size / 2, floor)) {
            return Ok(None);
        }
        let tiled = TiledSymmetric::new(correlation)?;
        // A search for the null space must not cut off more than an eigendecomposition does.
        let may_search = 3.0 * floor <= size as f64 * f64::EPSILON * norm;
        let null = if tiled.clone().exceeds(floor) {
            DMatrix::zeros(size, 0)
        } else if may_search && let Some(null) = null_space(correlation, floor)? {
            null
        } else {
            return Ok(None);
        };
        let conceptor = tiled.scaled(gain).shifted(1.0).cholesky()?.inverse().complement().matrix();
        Ok(Some(Self { conceptor: projected_off(conceptor, &null)?, null }))
    }

    /// The spectrum of the conceptor that has this null space.
    pub fn spectrum(correlation: DMatrix<f64>, null: &DMatrix<f64>, aperture: f64) -> Result<Spectrum> {
        let mut eigen = Eigen::of(projected_off(correlation, null)?, None)?;
        eigen.values[null.nrows() - null.ncols()..].fill(0.0);
        Ok(Spectrum::above(0.0, eigen, aperture))
    }
}

/// An orthonormal basis of all directions with an eigenvalue up to `floor`, and of none above three times that.
/// `None` if an eigenvalue is below `−floor`, or half of them are near the floor.
///
/// They are the dominant directions of `W = (R / floor + I)⁻¹`, which pivoting finds without an eigendecomposition.
fn null_space(correlation: &DMatrix<f64>, floor: f64) -> Result<Option<DMatrix<f64>>> {
    let (size, unit) = (correlation.nrows(), floor.recip());
    let Ok(factor) = Cholesky::new(shifted(mapped(correlation.clone(), |value| value * unit), 1.0)) else {
        return Ok(None);
    };
    // What this root leaves out has a norm of at most ¼, so each eigenvalue of W from ½ on keeps ¼.
    let root = PivotedCholesky::new(&factor.inverse(), 0.25 / size as f64, size / 2)?.factor;
    if root.ncols() == size / 2 {
        return Ok(None);
    }
    let (values, rotation) = symmetric_eigen(symmetric_product(transposed(&root), &root)?.as_view())?;
    let mut null =
        product(&root, rotation.columns_range(values.as_slice().partition_point(|&value| value < 0.25)..))?;
    // An explicit inverse has its range only to half the digits. One step of inverse iteration restores them.
    factor.solve(null.as_view_mut())?;
    Ok(Some(range_basis(null)?))
}

/// `Π·M·Π` for a symmetric `M` and `Π = I − V·Vᵀ`. It is `M − V·Yᵀ − Y·Vᵀ` with `Y = M·V − V·(Vᵀ·M·V) / 2`.
fn projected_off(mut matrix: DMatrix<f64>, basis: &DMatrix<f64>) -> Result<DMatrix<f64>> {
    if basis.is_empty() {
        return Ok(matrix);
    }
    let mut image = product(&matrix, basis)?;
    let core = product(transposed(basis), &image)?;
    multiply_into(image.as_view_mut(), -0.5, basis.into(), (&core).into())?;
    let all = DMatrix::from_vec(
        basis.nrows(),
        3 * basis.ncols(),
        [basis, &image, basis].map(DMatrix::as_slice).concat(),
    );
    let [left, right] = [0, basis.ncols()].map(|first| all.columns(first, 2 * basis.ncols()));
    let removed = symmetric_product(left, transposed(right))?;
    matrix.as_mut_slice().iter_mut().zip(removed.as_slice()).for_each(|(value, removed)| *value -= removed);
    Ok(matrix)
}
