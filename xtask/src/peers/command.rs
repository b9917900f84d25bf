//! The `echoform` command beside a ReservoirPy script, each from the start of its process to its end.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use echoform_tasks::systems::{Flow, Lorenz63};
use serde_json::{Value, json};

use super::bench::{Bench, Case};
use crate::experiment::workspace;

/// Nodes and rows.
const SIZES: &[(usize, usize)] = &[(100, 1000), (100, 200_000), (333, 20_000)];

/// Infers Lorenz-63's z from x and y: from a CSV file to a saved model, and from both to CSV.
pub(super) fn command(bench: &mut Bench) -> Result<()> {
    let (program, folder) = (build()?, tempfile::tempdir()?);
    for &(nodes, rows) in &SIZES[..if bench.quick { 1 } else { SIZES.len() }] {
        let mut text = String::from("t,x,y,z\n");
        for (step, point) in Lorenz63::default().series(rows, bench.seed)?.column_iter().enumerate() {
            writeln!(text, "{step},{:.6},{:.6},{:.6}", point[0], point[1], point[2])?;
        }
        std::fs::write(folder.path().join("data.csv"), text)?;
        // The script tunes nothing, so the command gets the least budget.
        let fit = format!("fit data.csv --target z --out model.json --budget 1 --nodes {nodes}");
        for (verb, line) in [("fit", fit.as_str()), ("predict", "predict model.json data.csv")] {
            let case = Case { nodes, label: format!("`{verb}`, {rows} rows") };
            let arguments = json!({ "verb": verb, "folder": folder.path(), "nodes": nodes });
            bench.compare(case, ("command", "command"), arguments, || run(&program, folder.path(), line))?;
        }
    }
    Ok(())
}

fn run(program: &Path, folder: &Path, line: &str) -> Result<()> {
    let mut command = Command::new(program);
    command.args(line.split(' ')).args(["--threads", "1"]).current_dir(folder).stdout(Stdio::null());
    let output = command.output()?;
    ensure!(output.status.success(), "echoform {line}: {}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}

/// Builds the command, and returns its path.
fn build() -> Result<PathBuf> {
    let flags =
        ["build", "--release", "--package", "echoform-cli", "--message-format=json-render-diagnostics"];
    let output =
        Command::new(env!("CARGO")).args(flags).current_dir(workspace()).stderr(Stdio::inherit()).output()?;
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>();
    let program = messages.flatten().find_map(|message| message["executable"].as_str().map(PathBuf::from));
    program.context("the echoform command did not build")
}
