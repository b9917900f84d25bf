use std::path::PathBuf;

/// Why a file could not be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The system refused.
    #[error("{0}")]
    Io(#[from] std::io::Error),
    /// A line breaks the format.
    #[error("line {line}: {reason}")]
    Line {
        /// Its number, from 1.
        line: usize,
        /// What is wrong with it.
        reason: String,
    },
    /// A cell of a table is faulty or ambiguous.
    #[error("line {line}, column {column}: {reason}")]
    Cell {
        /// Its line, from 1.
        line: usize,
        /// Its column's name in quotes, or its number from 1.
        column: String,
        /// What is wrong with it, and what settles it.
        reason: String,
    },
    /// A table as a whole is not what is needed.
    #[error("{0}")]
    Table(String),
    /// No line holds a sequence.
    #[error("there are no sequences; a .ts file lists them after a line `@data`")]
    Empty,
    /// A sequence has a class that the other data set lacks.
    #[error("the class {0:?} is not among the training classes")]
    UnknownClass(String),
    /// Any of these, in a named file.
    #[error("cannot read {}: {cause}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What went wrong.
        cause: Box<Error>,
    },
}

/// The result of a fallible call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The start of a user's text, for a message.
pub(crate) fn quote(text: &str) -> String {
    format!("{:?}", text.chars().take(40).collect::<String>())
}
