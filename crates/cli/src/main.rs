//! The `echoform` command.

fn main() -> std::process::ExitCode {
    echoform_cli::run(std::env::args_os()).into()
}
