//! Refusing the options that the work at hand would not read.

use clap::error::ErrorKind;
use clap::parser::ValueSource;
use clap::{ArgMatches, Error};

/// The options that only a table has a use for.
pub const TABLE_OPTIONS: [&str; 7] = ["delimiter", "decimal", "header", "time", "only", "id", "label"];

/// The options that the user typed.
pub struct Given(Vec<String>);

impl Given {
    pub fn new(matches: &ArgMatches) -> Self {
        let typed = matches.subcommand().into_iter().flat_map(|(_, command)| {
            command.ids().filter(|id| command.value_source(id.as_str()) == Some(ValueSource::CommandLine))
        });
        Self(typed.map(ToString::to_string).collect())
    }

    pub fn has(&self, option: &str) -> bool {
        self.0.iter().any(|given| given == option)
    }

    /// A fault of the arguments, if any of these options was given although it means nothing to `subject`.
    pub fn refuse(&self, options: &[&str], subject: &str) -> Result<(), Error> {
        match self.0.iter().find(|given| options.contains(&given.as_str())) {
            Some(option) => Err(Error::raw(
                ErrorKind::ArgumentConflict,
                format!("{} has no effect on {subject}\n", flag(option)),
            )),
            None => Ok(()),
        }
    }
}

/// The flag of the field with this name.
pub fn flag(field: &str) -> String {
    format!("--{}", field.replace('_', "-"))
}
