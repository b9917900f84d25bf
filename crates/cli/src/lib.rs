//! The `echoform` command. It holds arguments, files and printing; the algorithms are in the libraries.

mod anomalies;
mod answers;
mod backtest;
mod chart;
mod classify;
mod confusion;
mod destination;
mod dynamics;
mod export;
mod familiar;
mod field;
mod fit;
mod forecast;
mod given;
mod input;
mod inspect;
mod output;
pub mod panel;
mod predict;
mod printer;
mod score;
mod screened;
mod search;
mod stepper;
mod symmetry;
mod task;

use std::ffi::OsString;
use std::io::ErrorKind;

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
  echoform backtest sales.csv --horizon 12
  echoform anomalies traffic.csv
  echoform fit plant.csv --target power --out power.json
  echoform predict power.json today.csv
  echoform classify Vowels_TRAIN.ts Vowels_TEST.ts
  echoform dynamics lorenz.csv --dt 0.02
  echoform bifurcation chain.csv --parameter K
  echoform export power.json --out power.h
  echoform inspect power.json";

#[derive(Subcommand)]
enum Command {
    Forecast(forecast::Forecast),
    Backtest(backtest::Backtest),
    Anomalies(anomalies::Anomalies),
    Fit(fit::Fit),
    Predict(predict::Predict),
    Classify(classify::Classify),
    Dynamics(dynamics::Dynamics),
    Bifurcation(dynamics::Bifurcation),
    Export(export::Export),
    Inspect(inspect::Inspect),
}

/// Runs the command on this process's standard streams, and returns its exit status. The first argument is the
/// program's name. It never exits the process, and may be called again.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    match dispatch(arguments).map_err(anyhow::Error::downcast::<clap::Error>) {
        Err(Ok(usage)) => {
            let _ = usage.print();
            usage.exit_code() as u8
        }
        Err(Err(error)) if !is_closed_pipe(&error) => {
            output::note(format_args!("error: {}", input::worded(&error)));
            1
        }
        _ => 0,
    }
}

fn dispatch(arguments: impl IntoIterator<Item = OsString>) -> Result<()> {
    let matches = Arguments::command().try_get_matches_from(arguments)?;
    let (Arguments { command, threads }, given) =
        (Arguments::from_arg_matches(&matches)?, Given::new(&matches));
    rayon::ThreadPoolBuilder::new().num_threads(threads.unwrap_or(0)).build()?.install(|| match command {
        Command::Forecast(command) => command.run(&given),
        Command::Backtest(command) => command.run(),
        Command::Anomalies(command) => command.run(&given),
        Command::Fit(command) => command.run(),
        Command::Predict(command) => command.run(&given),
        Command::Classify(command) => command.run(&given),
        Command::Dynamics(command) => command.run(&given),
        Command::Bifurcation(command) => command.run(),
        Command::Export(command) => command.run(),
        Command::Inspect(command) => command.run(&given),
    })
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let cause = match error.downcast_ref() {
        Some(echoform_data::Error::Io(cause)) => Some(cause),
        _ => error.downcast_ref::<std::io::Error>(),
    };
    cause.is_some_and(|cause| cause.kind() == ErrorKind::BrokenPipe)
}
