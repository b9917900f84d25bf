//! The Boolean operations.

use echoform_linalg::Real;
use echoform_linalg::dense::complement;

use crate::check::require;
use crate::conceptor::LazySpectrum;
use crate::conjunction::{self, Operand, Ranks};
use crate::{Conceptor, Result};

impl<T: Real> Conceptor<T> {
    /// The negation `¬C = I − C`: it admits what `C` suppresses.
    #[doc(alias = "conceptor_not")]
    #[must_use]
    pub fn not(&self) -> Self {
        if let Some(span) = &self.span {
            return Self::from_span(span.with_core(span.core.not(), !span.is_open));
        }
        let mut negation = Self::from_valid(complement(self.widened()), 1.0);
        if let Some(spectrum) = self.source() {
            negation.spectrum = LazySpectrum::Source(spectrum.negated());
        }
        negation
    }

    /// The conjunction `C ∧ B`: it admits what both admit.
    ///
    /// At full rank this is `(C⁻¹ + B⁻¹ − I)⁻¹`. Otherwise it is the limit of that, and its range is the
    /// intersection of the two ranges. `C ∧ C` is narrower than `C`, unless `C` is a projector.
    ///
    /// ```
    /// # use echoform_conceptor::Conceptor;
    /// # use echoform_conceptor::nalgebra::{self, dmatrix};
    /// let both = Conceptor::from_matrix(&dmatrix![1.0, 0.0; 0.0, 0.5])?;
    /// let first = Conceptor::from_matrix(&dmatrix![0.25, 0.0; 0.0, 0.0])?;
    /// assert!((both.and(&first)?.matrix() - first.matrix()).amax() < 1e-15);
    /// # Ok::<(), echoform_conceptor::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the sizes differ.
    #[doc(alias = "conceptor_and")]
    pub fn and(&self, other: &Self) -> Result<Self> {
        self.conjunction(other, self.default_tolerance(), Ranks::WhereNeeded)
    }

    /// As [`and`](Self::and), with a relative rank tolerance in place of `N·ε`.
    ///
    /// A direction counts as absent from a conceptor if its weight is below about `tolerance` times the
    /// largest, and two directions count as the same if their angle is below about `√tolerance`.
    ///
    /// # Errors
    /// If the sizes differ, or `tolerance` is not in `[0, 1)`.
    pub fn and_with_tolerance(&self, other: &Self, tolerance: f64) -> Result<Self> {
        require((0.0..1.0).contains(&tolerance), "the rank tolerance", tolerance, "at least 0 and below 1")?;
        self.conjunction(other, tolerance, Ranks::Always)
    }

    /// The disjunction `C ∨ B = ¬(¬C ∧ ¬B)`: it admits what either admits.
    ///
    /// For two conceptors of one aperture, it is the conceptor of the sum of their correlation matrices.
    ///
    /// # Errors
    /// If the sizes differ.
    #[doc(alias = "conceptor_or")]
    pub fn or(&self, other: &Self) -> Result<Self> {
        self.check_same_size(other)?;
        if let Some((own, other)) = self.spans(other) {
            return own.combine(other, true, Conceptor::or).map(Self::from_span);
        }
        let tolerance = self.default_tolerance();
        let (trace, other_trace) = (self.trace(), other.trace());
        if trace * other_trace < 0.5 {
            let (larger, smaller) = if trace >= other_trace { (self, other) } else { (other, self) };
            // No rank is decided here, so the factor keeps all that f64 resolves.
            let result = conjunction::or_of_small(&larger.wide(), &smaller.operand(f64::EPSILON))?;
            return Ok(Self::from_valid(result.matrix(), self.error_scale.max(other.error_scale)));
        }
        let [first, second] = [self, other].map(|conceptor| Operand::negated(conceptor.wide(), tolerance));
        let neither = conjunction::and(first, second, tolerance, Ranks::WhereNeeded)?;
        Ok(Self::from_valid(neither.complement().matrix(), 1.0))
    }

    /// The difference `C ∧ ¬B`: it admits what `C` admits and `B` does not.
    ///
    /// # Errors
    /// If the sizes differ.
    pub fn difference(&self, other: &Self) -> Result<Self> {
        if other.span.is_some() {
            return self.and(&other.not());
        }
        // Unlike `not`, this needs no spectrum.
        self.and(&Self::from_valid(complement(other.widened()), 1.0))
    }

    fn conjunction(&self, other: &Self, tolerance: f64, ranks: Ranks) -> Result<Self> {
        self.check_same_size(other)?;
        if let Some((own, other)) = self.spans(other) {
            let of_cores = |own: &Conceptor, other: &Conceptor| own.conjunction(other, tolerance, ranks);
            return own.combine(other, false, of_cores).map(Self::from_span);
        }
        let result = conjunction::and(self.operand(tolerance), other.operand(tolerance), tolerance, ranks)?;
        Ok(Self::from_valid(result.matrix(), self.magnitude().min(other.magnitude())))
    }

    fn default_tolerance(&self) -> f64 {
        self.size() as f64 * T::EPSILON
    }

    fn operand(&self, tolerance: f64) -> Operand<'_> {
        let floor = tolerance.min(self.default_tolerance()) * self.error_scale;
        Operand::new(self.wide(), tolerance, floor, self.magnitude())
    }
}
