/// Why a readout could not be trained or applied.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A parameter is outside its range.
    #[error("{name} is {value}, but must be {allowed}")]
    Parameter {
        /// The parameter.
        name: &'static str,
        /// Its value.
        value: f64,
        /// Its range.
        allowed: &'static str,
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
    /// Only orthogonal factors are merged.
    #[error("a fit that sums the normal equations cannot be merged; use the QR solver")]
    NotMergeable,
    /// A value is NaN or infinite.
    #[error("{what} at step {step}, channel {channel} is not finite")]
    NonFinite {
        /// The kind of value.
        what: &'static str,
        /// The column, from 0.
        step: usize,
        /// The row, from 0.
        channel: usize,
    },
    /// There is nothing to train on.
    #[error("a readout needs at least one training sample")]
    NoSamples,
    /// The normal equations are singular to rounding.
    #[error(
        "the features are too collinear for a Cholesky solve at penalty {0}; raise it or use the default solver"
    )]
    IllConditioned(f64),
    /// Only the QR solver can compare penalties.
    #[error("the normal equations of the Cholesky solver serve only one fixed penalty")]
    NeedsFixedPenalty,
    /// A kernel refused its input.
    #[error(transparent)]
    Linalg(#[from] echoform_linalg::Error),
}

/// The result of a fallible call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

pub(crate) fn require(holds: bool, name: &'static str, value: f64, allowed: &'static str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::Parameter { name, value, allowed }) }
}

#[inline]
pub(crate) fn check_size(what: &'static str, expected: usize, found: usize) -> Result<()> {
    if expected == found { Ok(()) } else { Err(Error::Size { what, expected, found }) }
}

/// `values` starts at step `first`.
pub(crate) fn check_finite<T: echoform_linalg::Real>(
    what: &'static str,
    values: nalgebra::DMatrixView<T>,
    first: usize,
) -> Result<()> {
    let fault = echoform_linalg::first_non_finite(values);
    fault.map_or(Ok(()), |(channel, step)| Err(Error::NonFinite { what, step: first + step, channel }))
}
