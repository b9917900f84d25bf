/// Why a reservoir could not be built or run.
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
    /// An input is NaN or infinite. The state is left as it was.
    #[error("the input at step {step}, channel {channel} is not finite")]
    NonFinite {
        /// The column, from 0.
        step: usize,
        /// The row, from 0.
        channel: usize,
    },
    /// The state overflowed. It is left as it was before the call.
    #[error("the state overflowed at step {step}; lower the spectral radius or the input scale")]
    Overflow {
        /// The input column, from 0.
        step: usize,
    },
    /// One of several sequences failed.
    #[error("sequence {index}: {cause}")]
    Sequence {
        /// Its position, from 0.
        index: usize,
        /// What went wrong.
        cause: Box<Error>,
    },
    /// No factor gives the recurrent matrix the requested spectral radius.
    #[error(
        "the recurrent matrix has a spectral radius of (nearly) 0 and cannot be rescaled; it needs a cycle"
    )]
    Nilpotent,
    /// The candidates of a batch differ in something that lanes share.
    #[error(
        "the candidates of a batch must share recurrent weights, carry, activation, substeps and input width"
    )]
    MixedBatch,
    /// Intrinsic plasticity is not defined for this reservoir.
    #[error(
        "intrinsic plasticity needs tanh or the sigmoid, with a leak of 1, one substep and no squared nodes"
    )]
    NotPlastic,
    /// A kernel refused its input.
    #[error(transparent)]
    Linalg(#[from] echoform_linalg::Error),
}

/// The result of a fallible call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

pub(crate) fn require(holds: bool, name: &'static str, value: f64, allowed: &'static str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::Parameter { name, value, allowed }) }
}

/// The bound keeps a scale finite in `f32` as well.
pub(crate) fn check_scale(name: &'static str, value: f64) -> Result<()> {
    require((0.0..=1e30).contains(&value), name, value, "from 0 to 1e30")
}

pub(crate) fn check_fraction(name: &'static str, value: f64) -> Result<()> {
    require((0.0..=1.0).contains(&value), name, value, "from 0 to 1")
}

pub(crate) fn check_count(name: &'static str, value: usize) -> Result<()> {
    require((1..=1_000_000).contains(&value), name, value as f64, "from 1 to 1,000,000")
}

#[inline]
pub(crate) fn check_size(what: &'static str, expected: usize, found: usize) -> Result<()> {
    if expected == found { Ok(()) } else { Err(Error::Size { what, expected, found }) }
}
