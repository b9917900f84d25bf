/// Why a conceptor, a library or a classifier refused its input.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A number is outside its range.
    #[error("{name} is {value}, but must be {allowed}")]
    Parameter {
        /// The parameter in question.
        name: &'static str,
        /// The value given.
        value: f64,
        /// What is allowed.
        allowed: &'static str,
    },
    /// Something that needs at least one element has none.
    #[error("{0} must not be empty")]
    Empty(&'static str),
    /// A matrix is not square.
    #[error("{what} is {rows}×{columns}, but must be square")]
    NotSquare {
        /// The matrix in question.
        what: &'static str,
        /// Its row count.
        rows: usize,
        /// Its column count.
        columns: usize,
    },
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
    /// A matrix differs from its transpose by more than rounding explains.
    #[error("{what} must be symmetric, but entry ({row}, {column}) and its mirror image differ by {gap:e}")]
    NotSymmetric {
        /// The matrix in question.
        what: &'static str,
        /// The entry's row.
        row: usize,
        /// The entry's column.
        column: usize,
        /// The size of the difference.
        gap: f64,
    },
    /// A matrix has an eigenvalue outside its range, by more than rounding explains.
    #[error("{what} has the eigenvalue {value:e}, but all must be {allowed}")]
    Eigenvalue {
        /// The matrix in question.
        what: &'static str,
        /// The eigenvalue.
        value: f64,
        /// What is allowed.
        allowed: &'static str,
    },
    /// Finite input gave a result outside the floating-point range.
    #[error("{0} overflowed; scale the input down")]
    Overflow(&'static str),
    /// No conceptor has this name.
    #[error("no conceptor is called {0:?}")]
    UnknownName(String),
    /// A name is in use already, or is given twice.
    #[error("the name {0:?} is used twice, but names must be distinct")]
    DuplicateName(String),
    /// The active conceptor was asked for, but none is set.
    #[error("no conceptor is active; choose one with `set_active`")]
    NoActiveConceptor,
    /// A class has nothing to learn from.
    #[error("class {0} has no samples, but every class from 0 to the highest label needs one")]
    EmptyClass(usize),
    /// The parts of a saved conceptor contradict each other.
    #[error("the saved conceptor is damaged: {0}")]
    Damaged(&'static str),
    /// A factorisation failed, or a size is past its limit.
    #[error(transparent)]
    Linalg(#[from] echoform_linalg::Error),
}

/// The result of a fallible call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;
