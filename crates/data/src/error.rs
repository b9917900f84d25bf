use std::path::{Path, PathBuf};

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
        /// What is wrong with it.
        reason: String,
    },
    /// A table as a whole is not what is needed.
    #[error("{0}")]
    Table(String),
    /// A table that was read as one series holds several.
    #[error("the table holds several series, told apart by {}", quoted(columns))]
    Panel {
        /// The names of the columns whose values together identify a series.
        columns: Vec<String>,
    },
    /// No line holds a sequence.
    #[error("there are no sequences; a .ts file lists them after a line `@data`")]
    Empty,
    /// A sequence has a class that the other data set lacks.
    #[error("the class {0:?} is not among the training classes")]
    UnknownClass(String),
    /// Any of these, with what would settle it.
    #[error("{}", self.worded(&in_rust))]
    Advised {
        /// What went wrong.
        cause: Box<Error>,
        /// The alternatives.
        remedies: Vec<Remedy>,
    },
    /// Any of these, in a named file.
    #[error("cannot read {}: {cause}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What went wrong.
        cause: Box<Error>,
    },
}

/// A way past an [`Error`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Remedy {
    /// A change to the file.
    Edit(&'static str),
    /// An option to set.
    Set {
        /// The field of [`Options`](crate::table::Options) or [`LongForm`](crate::table::LongForm).
        option: &'static str,
        /// What to set it to, or empty if only the user can know.
        value: String,
        /// When or why to do so, or empty.
        when: &'static str,
    },
}

impl Error {
    /// The error itself, without its file and its remedies.
    pub fn root(&self) -> &Self {
        match self {
            Self::Advised { cause, .. } | Self::File { cause, .. } => cause.root(),
            _ => self,
        }
    }

    /// The message, in which `setting` words each option and its value as a program's own users would give them.
    ///
    /// ```
    /// use echoform_data::table::{Options, Reader};
    ///
    /// let error = Reader::new(&b"PK\0\0"[..], &Options::default(), &[]).unwrap_err();
    /// assert!(error.to_string().ends_with("set `encoding`"));
    /// assert!(error.worded(&|option, _| format!("pass {option}=")).ends_with("pass encoding="));
    /// ```
    pub fn worded(&self, setting: &dyn Fn(&str, &str) -> String) -> String {
        let word = |remedy: &Remedy| match remedy {
            Remedy::Edit(change) => change.to_string(),
            Remedy::Set { option, value, when } => {
                format!("{} {when}", setting(option, value)).trim_end().into()
            }
        };
        match self {
            Self::Advised { cause, remedies } => {
                format!("{cause}; {}", Vec::from_iter(remedies.iter().map(word)).join(", or "))
            }
            Self::File { path, cause } => {
                format!("cannot read {}: {}", path.display(), cause.worded(setting))
            }
            _ => self.to_string(),
        }
    }

    /// A fault whose place is still to be given.
    pub(crate) fn new(reason: impl Into<String>) -> Self {
        Self::Table(reason.into())
    }

    pub(crate) fn on(self, line: usize) -> Self {
        self.placed(|reason| Self::Line { line, reason })
    }

    pub(crate) fn at(self, line: usize, column: &str) -> Self {
        let column = if column.parse::<usize>().is_ok() { column.into() } else { quote(column) };
        self.placed(|reason| Self::Cell { line, column, reason })
    }

    fn placed(self, place: impl FnOnce(String) -> Self) -> Self {
        match self {
            Self::Table(reason) => place(reason),
            Self::Advised { cause, remedies } => {
                Self::Advised { cause: cause.placed(place).into(), remedies }
            }
            other => other,
        }
    }

    pub(crate) fn in_file(self, path: &Path) -> Self {
        Self::File { path: path.into(), cause: self.into() }
    }

    pub(crate) fn or_edit(self, change: &'static str) -> Self {
        self.or(Remedy::Edit(change))
    }

    pub(crate) fn or_set(self, option: &'static str, value: &str, when: &'static str) -> Self {
        self.or(Remedy::Set { option, value: value.into(), when })
    }

    fn or(self, remedy: Remedy) -> Self {
        match self {
            Self::Advised { cause, remedies } => {
                Self::Advised { cause, remedies: [remedies, vec![remedy]].concat() }
            }
            cause => Self::Advised { cause: cause.into(), remedies: vec![remedy] },
        }
    }
}

fn in_rust(option: &str, value: &str) -> String {
    if value.is_empty() { format!("set `{option}`") } else { format!("set `{option}` to {value}") }
}

/// The result of a fallible call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The start of a user's text, for a message.
pub(crate) fn quote(text: &str) -> String {
    format!("{:?}", text.chars().take(40).collect::<String>())
}

/// The first few of a user's names, for a message.
pub(crate) fn quoted(names: &[String]) -> String {
    let shown = names.iter().take(20).map(|name| quote(name));
    Vec::from_iter(shown.chain((names.len() > 20).then(|| "…".into()))).join(", ")
}
