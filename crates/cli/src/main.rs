//! The `echoform` command. It holds arguments, files and printing; the algorithms are in the libraries.

mod chart;
mod classify;
mod destination;
mod familiar;
mod fit;
mod forecast;
mod given;
mod input;
mod inspect;
mod output;
mod predict;
mod screened;
mod search;
mod stepper;
mod symmetry;

use std::io::ErrorKind;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::given::Given;

/// Reservoir computing on your own files: forecasts, regressions and classifications.
///
/// Results go to standard output, and progress and notes to standard error.
#[derive(Parser)]
#[command(name = "echoform", version, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Threads to use. The result does not depend on it [default: all cores]
    #[arg(long, global = true, value_name = "N", value_parser = search::count(1024), help_heading = "Options")]
    threads: Option<usize>,
}

const EXAMPLES: &str = "Examples:
  echoform forecast sales.csv --horizon 12
  echoform fit plant.csv --target power --out power.json
  echoform predict power.json today.csv
  echoform classify Vowels_TRAIN.ts Vowels_TEST.ts
  echoform inspect power.json";

#[derive(Subcommand)]
enum Command {
    Forecast(forecast::Forecast),
    Fit(fit::Fit),
    Predict(predict::Predict),
    Classify(classify::Classify),
    Inspect(inspect::Inspect),
}

fn run() -> Result<()> {
    let matches = Arguments::command().try_get_matches()?;
    let (Arguments { command, threads }, given) =
        (Arguments::from_arg_matches(&matches)?, Given::new(&matches));
    rayon::ThreadPoolBuilder::new().num_threads(threads.unwrap_or(0)).build_global()?;
    match command {
        Command::Forecast(command) => command.run(),
        Command::Fit(command) => command.run(),
        Command::Predict(command) => command.run(&given),
        Command::Classify(command) => command.run(&given),
        Command::Inspect(command) => command.run(&given),
    }
}

fn main() -> ExitCode {
    match run().map_err(anyhow::Error::downcast::<clap::Error>) {
        Err(Ok(usage)) => usage.exit(),
        Err(Err(error)) if !is_closed_pipe(&error) => {
            output::note(format_args!("error: {}", input::worded(&error)));
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let cause = match error.downcast_ref() {
        Some(echoform_data::Error::Io(cause)) => Some(cause),
        _ => error.downcast_ref::<std::io::Error>(),
    };
    cause.is_some_and(|cause| cause.kind() == ErrorKind::BrokenPipe)
}
