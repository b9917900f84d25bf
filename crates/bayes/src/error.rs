//! The crate's error type.

use std::path::PathBuf;

/// A value, or this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call was refused.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A dimension's name, range or choices cannot be searched.
    #[error("dimension `{name}` has {found}; it needs {allowed}")]
    Dimension {
        /// The dimension's name.
        name: String,
        /// What was given.
        found: String,
        /// What is allowed.
        allowed: String,
    },
    /// An argument, or a coordinate of a given point, is not allowed.
    #[error("`{name}` is {value}; it must be {allowed}")]
    Parameter {
        /// The argument's or the dimension's name.
        name: String,
        /// What was given.
        value: String,
        /// What is allowed.
        allowed: String,
    },
    /// The space has no dimension of this name.
    #[error("the space has no dimension `{name}`; it has {known:?}")]
    UnknownName {
        /// The name that was asked for.
        name: String,
        /// The space's names.
        known: Vec<String>,
    },
    /// The space has no dimensions.
    #[error("the space has no dimensions; add at least one")]
    EmptySpace,
    /// Every point of a finite space has been asked for.
    #[error("all {points} points of the space have been asked for")]
    Exhausted {
        /// The number of points in the space.
        points: usize,
    },
    /// A result was told twice, or for another optimizer's trial.
    #[error("trial {id} is not pending: it already has a result, or belongs to another optimizer")]
    NotPending {
        /// The trial's number.
        id: usize,
    },
    /// A batched objective returned too few or too many losses.
    #[error("the objective returned {losses} losses for {trials} trials; it must return one for each")]
    BatchLength {
        /// The number of trials in the batch.
        trials: usize,
        /// The number of losses returned.
        losses: usize,
    },
    /// No trial has a finite loss, so there is no best one.
    #[error("none of the {evaluations} evaluations gave a finite loss")]
    NoSuccess {
        /// The number of finished trials.
        evaluations: usize,
    },
    /// The text is not a saved search that this version can continue.
    #[error("not a valid saved search: {reason}")]
    Format {
        /// What is wrong with it.
        reason: String,
    },
    /// A file could not be read or written.
    #[error("cannot {action} {}: {source}", path.display())]
    Io {
        /// `"read"` or `"write"`.
        action: &'static str,
        /// The file.
        path: PathBuf,
        /// The operating system's reason.
        source: std::io::Error,
    },
}

impl Error {
    pub(crate) fn parameter(name: &str, value: impl ToString, allowed: impl ToString) -> Self {
        Self::Parameter { name: name.to_owned(), value: value.to_string(), allowed: allowed.to_string() }
    }
}
