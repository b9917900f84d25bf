//! Conceptors against each other, and against states.

use std::cell::LazyCell;
use std::cmp::Ordering;

use echoform_linalg::Real;
use echoform_linalg::dense::{TiledSymmetric, product};
use nalgebra::{DMatrix, DMatrixView, DVector};

use crate::{Conceptor, Result, check};

/// States are widened in blocks of this many, so that memory stays flat.
const BLOCK: usize = 512;

impl<T: Real> Conceptor<T> {
    /// Whether `C ≤ B` in the abstraction order: `B − C` is positive semidefinite, to rounding.
    ///
    /// `B` is then the more abstract one. `C ∧ B ≤ C ≤ C ∨ B` always holds.
    ///
    /// # Errors
    /// If the sizes differ.
    pub fn is_at_most(&self, other: &Self) -> Result<bool> {
        self.check_same_size(other)?;
        let margin = check::slack(self.size(), T::EPSILON) * self.magnitude().max(other.magnitude());
        let [own, other] = self.condensed(other)?;
        Ok(TiledSymmetric::new(&(other - own))?.exceeds(-margin.max(f64::MIN_POSITIVE)))
    }

    /// Where `C` stands against `B` in the abstraction order, or `None` if neither is at most the other.
    ///
    /// # Errors
    /// If the sizes differ.
    pub fn abstraction_order(&self, other: &Self) -> Result<Option<Ordering>> {
        Ok(match (self.is_at_most(other)?, other.is_at_most(self)?) {
            (true, true) => Some(Ordering::Equal),
            (true, false) => Some(Ordering::Less),
            (false, true) => Some(Ordering::Greater),
            (false, false) => None,
        })
    }

    /// The similarity `tr(C·B) / (‖C‖·‖B‖)` in the Frobenius norm: 1 for proportional conceptors, and 0 for
    /// orthogonal ranges or a zero conceptor.
    ///
    /// # Errors
    /// If the sizes differ.
    pub fn similarity(&self, other: &Self) -> Result<T> {
        self.check_same_size(other)?;
        // Dividing by the largest entry first keeps the squares of a tiny conceptor from underflowing.
        let unit =
            |matrix: DMatrix<f64>| (matrix.amax() > 0.0).then(|| (&matrix / matrix.amax()).normalize());
        let [own, other] = self.condensed(other)?.map(unit);
        let cosine = own.zip(other).map_or(0.0, |(a, b)| a.dot(&b));
        Ok(T::of(cosine.clamp(0.0, 1.0)))
    }

    /// Two matrices with the order and the inner products of these conceptors, and smaller where both have a span.
    fn condensed(&self, other: &Self) -> Result<[DMatrix<f64>; 2]> {
        let Some((own, other)) = self.spans(other) else { return Ok([self.widened(), other.widened()]) };
        // One more direction stands for all those outside the span.
        Ok(own.joined(other)?.map(|span| {
            let rank = span.core.size();
            let mut matrix = span.core.widened().resize(rank + 1, rank + 1, 0.0);
            matrix[(rank, rank)] = span.rest() * (span.outside() as f64).sqrt();
            matrix
        }))
    }

    /// The soft projection `C·z` of each column `z` of `states`.
    ///
    /// ```
    /// # use echoform_conceptor::Conceptor;
    /// # use echoform_conceptor::nalgebra::{self, dmatrix};
    /// let line = Conceptor::from_states(&dmatrix![1.0; 0.0], 2.0)?;
    /// assert!((line.project(&dmatrix![10.0; 3.0])? - dmatrix![8.0; 0.0]).amax() < 1e-14);
    /// # Ok::<(), echoform_conceptor::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the states have the wrong size or are not finite, or a result overflows.
    pub fn project<'a>(&self, states: impl Into<DMatrixView<'a, T>>) -> Result<DMatrix<T>> {
        let states = check::widen(self.checked_states(states.into())?);
        let projected = match &self.span {
            Some(span) => span.project(states)?,
            None => product(&*self.wide(), &states)?,
        };
        check::narrow_checked("the projection", projected)
    }

    fn checked_states<'a>(&self, states: DMatrixView<'a, T>) -> Result<DMatrixView<'a, T>> {
        check::same_size("the size of the states", self.size(), states.nrows())?;
        check::finite("the states", states).map(|()| states)
    }

    /// The evidence `zᵀ·C·z` that one state `z`, a column, belongs to the conceptor. It is from 0 to `‖z‖²`.
    ///
    /// # Errors
    /// If `z` is not one finite column of size `N`, or the result overflows.
    pub fn evidence<'a>(&self, state: impl Into<DMatrixView<'a, T>>) -> Result<T> {
        let state = state.into();
        check::same_size("the number of columns of one state", 1, state.ncols())?;
        Ok(self.evidence_of_each(state)?[0])
    }

    /// The [`evidence`](Self::evidence) of each column of `states`.
    ///
    /// # Errors
    /// If the states have the wrong size or are not finite, or a result overflows.
    pub fn evidence_of_each<'a>(&self, states: impl Into<DMatrixView<'a, T>>) -> Result<DVector<T>> {
        let states = self.checked_states(states.into())?;
        let (matrix, count) = (LazyCell::new(|| self.wide()), states.ncols());
        let mut evidence = Vec::with_capacity(count);
        for start in (0..count).step_by(BLOCK) {
            let block = check::widen(states.columns(start, BLOCK.min(count - start)));
            if let Some(span) = &self.span {
                evidence.extend(span.evidence(&block)?);
            } else {
                let filtered = product(&**matrix, &block)?;
                evidence.extend(block.column_iter().zip(filtered.column_iter()).map(|(z, cz)| z.dot(&cz)));
            }
        }
        let evidence = check::narrow_checked::<T>("the evidence", DMatrix::from_vec(count, 1, evidence))?;
        Ok(DVector::from_iterator(count, evidence.iter().map(|&value| value.max(T::zero()))))
    }
}
