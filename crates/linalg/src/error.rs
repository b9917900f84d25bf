/// Why a kernel or factorisation refused its input.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Two sizes that must agree do not.
    #[error("{what} is {found}, but must be {expected}")]
    Size {
        /// The size in question.
        what: &'static str,
        /// The size needed.
        expected: usize,
        /// The size given.
        found: usize,
    },
    /// A size is past what is supported.
    #[error("{what} is {found}, but the limit is {limit}")]
    TooLarge {
        /// The size in question.
        what: &'static str,
        /// The largest size supported.
        limit: usize,
        /// The size given.
        found: usize,
    },
    /// A sparse entry lies outside its matrix.
    #[error("entry ({row}, {column}) lies outside a {rows}×{columns} matrix")]
    OutOfBounds {
        /// The entry's row.
        row: usize,
        /// The entry's column.
        column: usize,
        /// The matrix's row count.
        rows: usize,
        /// The matrix's column count.
        columns: usize,
    },
    /// A matrix holds NaN or an infinity.
    #[error("entry ({row}, {column}) of {what} is not finite")]
    NonFinite {
        /// The matrix in question.
        what: &'static str,
        /// The entry's row.
        row: usize,
        /// The entry's column.
        column: usize,
    },
    /// Finite input gave a result outside the floating-point range.
    #[error("{0} overflowed; scale the data down")]
    Overflow(&'static str),
    /// A ridge penalty is negative or not finite.
    #[error("the ridge penalty is {0}, but must be finite and at least 0")]
    Penalty(f64),
    /// A Cholesky factorisation met a pivot that is not positive.
    #[error("the matrix is not positive definite")]
    NotPositiveDefinite,
    /// An iteration reached its cap.
    #[error("{0} did not converge")]
    NotConverged(&'static str),
}

/// The result of a fallible call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

#[inline]
pub(crate) fn check_size(what: &'static str, expected: usize, found: usize) -> Result<()> {
    if expected == found { Ok(()) } else { Err(Error::Size { what, expected, found }) }
}

pub(crate) fn check_limit(what: &'static str, limit: usize, found: usize) -> Result<()> {
    if found <= limit { Ok(()) } else { Err(Error::TooLarge { what, limit, found }) }
}

pub(crate) fn check_finite<T: crate::Real>(what: &'static str, m: nalgebra::DMatrixView<T>) -> Result<()> {
    crate::first_non_finite(m).map_or(Ok(()), |(row, column)| Err(Error::NonFinite { what, row, column }))
}

pub(crate) fn check_penalty(penalty: f64) -> Result<()> {
    if penalty.is_finite() && penalty >= 0.0 { Ok(()) } else { Err(Error::Penalty(penalty)) }
}
