//! Runs the scripts of `benches/suites`.

use std::ffi::OsStr;
use std::io::{Seek, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::OnceLock;

use anyhow::{Context, Result, anyhow, ensure};
use serde::de::DeserializeOwned;

use crate::experiment::workspace;

const FOLDER: &str = "benches/suites";

/// An environment that is installed when a script first needs it.
#[derive(Default)]
pub struct Python(OnceLock<Result<PathBuf>>);

impl Python {
    pub fn run(&self, name: &str, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Result<()> {
        succeed(self.command(name)?.args(arguments))
    }

    /// Runs a script that reads one JSON value and prints another.
    pub fn ask<R: DeserializeOwned>(&self, name: &str, request: &serde_json::Value) -> Result<R> {
        let mut input = tempfile::tempfile()?;
        input.write_all(request.to_string().as_bytes())?;
        input.rewind()?;
        let output = self.command(name)?.stdin(input).stderr(Stdio::inherit()).output()?;
        serde_json::from_slice(&output.stdout).with_context(|| format!("{name} failed; see above"))
    }

    fn command(&self, name: &str) -> Result<Command> {
        let python = self.0.get_or_init(install).as_ref().map_err(|error| anyhow!("{error:#}"))?;
        let mut command = Command::new(python);
        // The peer is charged CPU time, which idle BLAS threads would burn.
        command.arg("-B").arg(workspace().join(FOLDER).join(name)).env("OPENBLAS_NUM_THREADS", "1");
        // These would hold OpenBLAS to a slower kernel than it picks itself.
        command.env_remove("OPENBLAS_CORETYPE").env_remove("OPENBLAS_L2_SIZE");
        Ok(command)
    }
}

/// Installs the pinned packages, and returns their interpreter.
fn install() -> Result<PathBuf> {
    let folder = workspace().join("target/suites-venv");
    let python = folder.join(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" });
    if !python.exists() {
        eprintln!("Installing dysts and the peer in {}", folder.display());
        succeed(Command::new("python3").args(["-m", "venv"]).arg(&folder))?;
    }
    let requirements = workspace().join(FOLDER).join("requirements.txt");
    succeed(
        Command::new(&python).args(["-m", "pip", "install", "--quiet", "--requirement"]).arg(requirements),
    )?;
    Ok(python)
}

fn succeed(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(status.success(), "{command:?} failed");
    Ok(())
}
