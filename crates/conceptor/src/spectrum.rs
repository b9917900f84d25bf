use std::sync::Arc;

use echoform_linalg::dense::{complement, complement_basis, symmetric_product, transposed};
use nalgebra::DMatrix;

use crate::aperture::{Level, check_factor};
use crate::principal::Principal;
use crate::{Error, Result, check};

/// A conceptor as principal axes and singular values: `C = U·diag(s)·Uᵀ + rest·(I − U·Uᵀ)`.
///
/// Each `s` is kept together with `1 − s`, so both are accurate however close to 0 they are. Changing the
/// aperture costs `O(N)` and shares the axes.
///
/// ```
/// use echoform_conceptor::nalgebra;
/// use echoform_conceptor::nalgebra::dmatrix;
/// let correlation = dmatrix![1.0, 0.0; 0.0, 0.0];
/// let conceptor = echoform_conceptor::Conceptor::from_correlation(&correlation, 1.0)?;
/// let wide = conceptor.spectrum().adapted(1e10)?;
/// assert!(wide.complements().any(|complement| (complement / 1e-20 - 1.0).abs() < 1e-12));
/// # Ok::<(), echoform_conceptor::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Spectrum {
    pub(crate) axes: Arc<DMatrix<f64>>,
    pub(crate) levels: Vec<Level>,
    pub(crate) rest_is_open: bool,
}

/// How well a correlation matrix is known.
#[derive(Clone, Copy)]
pub(crate) struct Precision {
    /// That of its entries.
    pub epsilon: f64,
    /// Eigenvalues up to this share of the trace count as 0.
    pub noise: f64,
}

impl Spectrum {
    pub(crate) fn of_correlation(matrix: DMatrix<f64>, aperture: f64, precision: Precision) -> Result<Self> {
        let Precision { epsilon, noise } = precision;
        let size = matrix.nrows();
        let principal = Principal::of(matrix, noise)?;
        let (largest, smallest) = (principal.largest(), principal.smallest());
        if smallest < -check::slack(size, epsilon) * largest {
            let value = smallest * principal.scale;
            return Err(Error::Eigenvalue { what: "the correlation matrix", value, allowed: "at least 0" });
        }
        let trace: f64 = principal.values.iter().sum();
        // A negative eigenvalue is noise, so it shows how large the positive noise may be.
        let floor = (size.max(8) as f64 * f64::EPSILON * largest).max(noise * trace).max(-2.0 * smallest);
        Ok(Self::above(floor, principal, aperture))
    }

    /// Of a correlation matrix whose eigenvalues up to `floor`, in the units of `principal`, count as 0.
    pub(crate) fn above(floor: f64, principal: Principal, aperture: f64) -> Self {
        let level = |&value: &f64| match value > floor {
            true => Level::of_gain(value.sqrt() * principal.scale.sqrt() * aperture),
            false => Level::CLOSED,
        };
        let levels = principal.values.iter().map(level).collect();
        Self { axes: Arc::new(principal.axes), levels, rest_is_open: false }
    }

    /// Values within rounding of 0 or 1 become exactly that. Rounding near 0 is relative to the largest
    /// value, or to `error_scale` if that is larger.
    pub(crate) fn of_conceptor(principal: Principal, epsilon: f64, error_scale: f64) -> Self {
        let rounding = check::rounding(principal.axes.nrows(), epsilon);
        let (largest, smallest) =
            (principal.largest() * principal.scale, principal.smallest() * principal.scale);
        let floor = (rounding * largest.max(error_scale)).max(-2.0 * smallest);
        let ceiling = 1.0 - rounding.max(2.0 * (largest - 1.0));
        let level = |value: &f64| match value * principal.scale {
            value if value <= floor => Level::CLOSED,
            value if value >= ceiling => Level::OPEN,
            value => Level::new(value),
        };
        let levels = principal.values.iter().map(level).collect();
        Self { axes: Arc::new(principal.axes), levels, rest_is_open: false }
    }

    /// The orthonormal axes `U`, as columns. A conceptor of low rank lists fewer than `N`.
    pub fn axes(&self) -> &DMatrix<f64> {
        &self.axes
    }

    /// The singular value `s` along each axis.
    pub fn values(&self) -> impl ExactSizeIterator<Item = f64> + '_ {
        self.levels.iter().map(|level| level.passed)
    }

    /// `1 − s` along each axis.
    pub fn complements(&self) -> impl ExactSizeIterator<Item = f64> + '_ {
        self.levels.iter().map(|level| level.blocked)
    }

    /// The singular value, 0 or 1, of all directions orthogonal to the axes.
    pub fn rest(&self) -> f64 {
        f64::from(u8::from(self.rest_is_open))
    }

    /// The spectrum with its aperture multiplied by `factor`, which may be 0 or infinite.
    ///
    /// # Errors
    /// If `factor` is negative or NaN.
    pub fn adapted(&self, factor: f64) -> Result<Self> {
        check_factor("the aperture factor", factor)?;
        let levels = self.levels.iter().map(|level| level.adapted(factor)).collect();
        Ok(Self { axes: self.axes.clone(), levels, rest_is_open: self.rest_is_open })
    }

    /// The same conceptor with every direction that it admits among the axes, so that `C = U·diag(s)·Uᵀ`.
    ///
    /// # Errors
    /// If the factorisation that completes the axes fails.
    #[doc(hidden)]
    pub fn with_closed_rest(&self) -> Result<Self> {
        let (size, mut spectrum) = (self.axes.nrows(), Self { rest_is_open: false, ..self.clone() });
        if self.rest_is_open {
            let rest = complement_basis(self.axes().clone())?;
            spectrum.axes =
                Arc::new(DMatrix::from_vec(size, size, [self.axes.as_slice(), rest.as_slice()].concat()));
            spectrum.levels.resize(size, Level::OPEN);
        }
        Ok(spectrum)
    }

    pub(crate) fn negated(&self) -> Self {
        let levels = self.levels.iter().map(|level| level.negated()).collect();
        Self { axes: self.axes.clone(), levels, rest_is_open: !self.rest_is_open }
    }

    /// The matrix, and its error scale: 1 if it was formed as `I − …`, and otherwise 0.
    pub(crate) fn matrix(&self) -> Result<(DMatrix<f64>, f64)> {
        let size = self.axes.nrows();
        // With a full basis, the smaller of C and I − C gives the smaller error, and I exactly.
        let negate = match self.levels.len() == size {
            true => self.values().sum::<f64>() > self.complements().sum(),
            false => self.rest_is_open,
        };
        let mut factor = Vec::with_capacity(self.axes.len());
        for (axis, level) in self.axes.column_iter().zip(&self.levels) {
            let weight = if negate { level.blocked } else { level.passed }.sqrt();
            if weight > 0.0 {
                factor.extend(axis.as_slice().iter().map(|value| value * weight));
            }
        }
        let factor = DMatrix::from_vec(size, factor.len() / size, factor);
        let square = symmetric_product(&factor, transposed(&factor))?;
        Ok(if negate { (complement(square), 1.0) } else { (square, 0.0) })
    }
}
