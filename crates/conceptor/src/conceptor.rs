use std::any::Any;
use std::borrow::Cow;
use std::panic::UnwindSafe;
use std::sync::{Arc, LazyLock, OnceLock};

use echoform_linalg::Real;
use echoform_linalg::dense::{TiledSymmetric, largest_entry};
use nalgebra::{DMatrix, DMatrixView, DVector};

use crate::basis::Basis;
use crate::eigen::Eigen;
use crate::inversion::Inversion;
use crate::spectrum::Precision;
use crate::{Error, Result, Spectrum, check, check_aperture};

const CONVERGES: &str = "shifted QR converges on a finite symmetric matrix of norm near 1";
const FITS: &str = "a core has the size of its basis";

/// A symmetric matrix with eigenvalues in `[0, 1]`: a soft projection onto the directions that some states use.
///
/// Every constructor checks that, so the methods need not. Two conceptors are equal if their matrices are, or,
/// where both are kept [in a span](Self::from_states), their bases and the matrices on those.
///
/// ```
/// use echoform_conceptor::nalgebra;
/// use echoform_conceptor::Conceptor;
/// use echoform_conceptor::nalgebra::dmatrix;
///
/// let correlation = dmatrix![1.0, 0.0; 0.0, 0.0];
/// let conceptor = Conceptor::from_correlation(&correlation, 2.0)?;
/// assert_eq!(conceptor.singular_values().as_slice(), [0.8, 0.0]);
/// assert!((conceptor.quota() - 0.4_f64).abs() < 1e-15);
/// # Ok::<(), echoform_conceptor::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Conceptor<T: Real = f64> {
    /// Set from the start, unless there is a span.
    matrix: OnceLock<DMatrix<T>>,
    pub(crate) span: Option<Arc<Span>>,
    /// The norm that rounding errors are relative to, where that is above the matrix's own: 1 after `I − C`.
    pub(crate) error_scale: f64,
    pub(crate) spectrum: LazySpectrum,
}

/// `C = Q·core·Qᵀ + rest·(I − Q·Qᵀ)`, for a basis `Q` of fewer than `N` directions.
#[derive(Debug, PartialEq)]
pub(crate) struct Span {
    pub basis: Basis,
    pub core: Conceptor,
    /// Whether the rest is 1, and not 0.
    pub is_open: bool,
}

/// What is known of a conceptor's spectrum.
#[derive(Debug, Clone)]
pub(crate) enum LazySpectrum {
    /// The matrix was made from it, so it resolves values that the matrix has rounded to 0 or 1.
    Source(Spectrum),
    /// As `Source`, but computed from the correlation matrix when first needed.
    Deferred(Arc<LazyLock<Spectrum, Box<dyn FnOnce() -> Spectrum + Send + UnwindSafe>>>),
    /// It is computed from the matrix or the span when first needed.
    Derived(OnceLock<Spectrum>),
}

impl<T: Real> PartialEq for Conceptor<T> {
    fn eq(&self, other: &Self) -> bool {
        match (&self.span, &other.span) {
            (Some(own), Some(other)) => own == other,
            _ => self.size() == other.size() && self.matrix() == other.matrix(),
        }
    }
}

impl<T: Real> Conceptor<T> {
    /// The conceptor `C = R·(R + α⁻²·I)⁻¹` of a correlation matrix `R` at aperture `α`.
    ///
    /// Eigenvalues of `R` that are within its rounding error count as 0, so no aperture raises the rank.
    ///
    /// # Errors
    /// If the aperture is not finite and positive, or `R` is empty, not square, not finite, or further from
    /// symmetric and positive semidefinite than rounding explains.
    #[doc(alias = "conceptor_matrix")]
    pub fn from_correlation<'a>(correlation: impl Into<DMatrixView<'a, T>>, aperture: f64) -> Result<Self> {
        check_aperture("the aperture", aperture)?;
        let matrix = check::symmetric("the correlation matrix", correlation.into(), 0.0)?;
        Self::of_correlation(matrix, aperture, Precision { epsilon: T::EPSILON, noise: 4.0 * T::EPSILON })
    }

    pub(crate) fn of_correlation(matrix: DMatrix<f64>, aperture: f64, precision: Precision) -> Result<Self> {
        let Some(Inversion { conceptor, null }) = Inversion::new(&matrix, aperture, precision)? else {
            return Self::from_spectrum(Spectrum::of_correlation(matrix, aperture, precision)?);
        };
        let spectrum = move || Inversion::spectrum(matrix, &null, aperture).expect(CONVERGES);
        let spectrum = LazySpectrum::Deferred(Arc::new(LazyLock::new(Box::new(spectrum))));
        Ok(Self { spectrum, ..Self::from_valid(conceptor, 1.0) })
    }

    /// Takes a matrix that is a conceptor already. Small errors in its symmetry and spectrum are repaired.
    ///
    /// # Errors
    /// If the matrix is empty, not square or not finite, or is asymmetric or has an eigenvalue outside
    /// `[0, 1]` by more than `max(√ε / 4, 4·N·ε)`.
    pub fn from_matrix<'a>(matrix: impl Into<DMatrixView<'a, T>>) -> Result<Self> {
        let matrix = check::symmetric("the conceptor", matrix.into(), 1.0)?;
        match repaired_spectrum(&matrix, T::EPSILON)? {
            Some(spectrum) => Self::from_spectrum(spectrum),
            None => Ok(Self::from_valid(matrix, 0.0)),
        }
    }

    pub(crate) fn from_valid(matrix: DMatrix<f64>, error_scale: f64) -> Self {
        let spectrum = LazySpectrum::Derived(OnceLock::new());
        Self { matrix: check::narrow(matrix).into(), span: None, error_scale, spectrum }
    }

    pub(crate) fn from_spectrum(spectrum: Spectrum) -> Result<Self> {
        let (matrix, error_scale) = spectrum.matrix()?;
        Ok(Self { spectrum: LazySpectrum::Source(spectrum), ..Self::from_valid(matrix, error_scale) })
    }

    pub(crate) fn from_span(span: Span) -> Self {
        let (error_scale, spectrum) = (span.error_scale(), LazySpectrum::Derived(OnceLock::new()));
        Self { matrix: OnceLock::new(), span: Some(Arc::new(span)), error_scale, spectrum }
    }

    /// The matrix `C`, exactly symmetric. A conceptor that is kept [in a span](Self::from_states) forms its `N²` values
    /// at the first call.
    pub fn matrix(&self) -> &DMatrix<T> {
        self.matrix.get_or_init(|| {
            let span = self.span.as_ref().expect("a conceptor has a matrix or a span");
            check::narrow(span.matrix_on(&span.basis.matrix()).expect(FITS))
        })
    }

    /// The number of rows and columns, `N`.
    pub fn size(&self) -> usize {
        self.span.as_ref().map_or_else(|| self.matrix().nrows(), |span| span.basis.size)
    }

    /// The principal axes with their singular values. They are computed at most once.
    pub fn spectrum(&self) -> &Spectrum {
        match &self.spectrum {
            LazySpectrum::Source(spectrum) => spectrum,
            LazySpectrum::Deferred(spectrum) => spectrum,
            LazySpectrum::Derived(cache) => cache.get_or_init(|| {
                if let Some(span) = &self.span {
                    return span.spectrum().expect(FITS);
                }
                let eigen = Eigen::of(self.widened(), Some(T::EPSILON)).expect(CONVERGES);
                Spectrum::of_conceptor(eigen, T::EPSILON, self.error_scale)
            }),
        }
    }

    /// The spectrum, if it says more than the matrix does.
    pub(crate) fn source(&self) -> Option<&Spectrum> {
        (!matches!(self.spectrum, LazySpectrum::Derived(_))).then(|| self.spectrum())
    }

    /// All `N` singular values, which are also the eigenvalues: descending, and within `[0, 1]`.
    #[doc(alias = "conceptor_singular_values")]
    pub fn singular_values(&self) -> DVector<T> {
        let (mut values, rest): (Vec<f64>, _) = match &self.span {
            Some(span) => (span.core.singular_values().data.into(), span.rest()),
            None => (self.spectrum().values().collect(), self.spectrum().rest()),
        };
        values.resize(self.size(), rest);
        values.sort_by(|a, b| b.total_cmp(a));
        DVector::from_iterator(self.size(), values.into_iter().map(T::of))
    }

    /// The mean singular value `tr(C) / N`: the share of state space that the conceptor leaves open.
    pub fn quota(&self) -> T {
        T::of((self.trace() / self.size() as f64).clamp(0.0, 1.0))
    }

    pub(crate) fn trace(&self) -> f64 {
        match &self.span {
            Some(span) => span.core.trace() + span.rest() * span.outside() as f64,
            None => self.matrix().as_slice().iter().step_by(self.size() + 1).map(|value| value.widen()).sum(),
        }
    }

    /// The norm that rounding errors are relative to.
    pub(crate) fn magnitude(&self) -> f64 {
        self.trace().min(1.0).max(self.error_scale)
    }

    pub(crate) fn widened(&self) -> DMatrix<f64> {
        check::widen(self.matrix().as_view())
    }

    /// As `widened`, with no copy of a matrix that is in `f64` already.
    pub(crate) fn wide(&self) -> Cow<'_, DMatrix<f64>> {
        (self.matrix() as &dyn Any).downcast_ref().map_or_else(|| Cow::Owned(self.widened()), Cow::Borrowed)
    }

    /// The spans of two conceptors of one size, if both have one and a basis of both leaves a rest.
    pub(crate) fn spans<'a>(&'a self, other: &'a Self) -> Option<(&'a Span, &'a Span)> {
        let spans = self.span.as_deref().zip(other.span.as_deref());
        spans.filter(|(own, other)| own.outside() > other.core.size())
    }

    pub(crate) fn check_same_size(&self, other: &Self) -> Result<()> {
        check::same_size("the size of the second conceptor", self.size(), other.size())
    }
}

/// `None` if a symmetric matrix is a conceptor to rounding, or its clamped spectrum if it nearly is.
pub(crate) fn repaired_spectrum(matrix: &DMatrix<f64>, epsilon: f64) -> Result<Option<Spectrum>> {
    let size = matrix.nrows();
    let rounding = check::rounding(size, epsilon);
    let norm = (largest_entry(matrix) * size as f64).min(1.0);
    // Two Cholesky factorisations cost a tenth of an eigendecomposition.
    let tiled = TiledSymmetric::new(matrix)?;
    if tiled.clone().exceeds(-rounding * norm) && tiled.complement().exceeds(-rounding) {
        return Ok(None);
    }
    let eigen = Eigen::of(matrix.clone(), Some(epsilon))?;
    let slack = check::slack(size, epsilon);
    for value in [eigen.smallest() * eigen.scale, eigen.largest() * eigen.scale] {
        if !(-slack..=1.0 + slack).contains(&value) {
            return Err(Error::Eigenvalue { what: "the conceptor", value, allowed: "from 0 to 1" });
        }
    }
    Ok(Some(Spectrum::of_conceptor(eigen, epsilon, 1.0)))
}
