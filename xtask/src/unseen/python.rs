//! Runs the scripts of `benches/suites`.

use std::ffi::OsStr;
use std::io::{Seek, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::OnceLock;

use anyhow::{Context, Result, anyhow};
use serde::de::DeserializeOwned;

use crate::experiment::workspace;
use crate::venv;

const FOLDER: &str = "benches/suites";

/// An environment that is installed when a script first needs it.
#[derive(Default)]
pub struct Python(OnceLock<Result<PathBuf>>);

impl Python {
    pub fn run(&self, name: &str, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Result<()> {
        venv::succeed(self.command(name)?.args(arguments))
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
        let python =
            self.0.get_or_init(|| venv::install("suites")).as_ref().map_err(|error| anyhow!("{error:#}"))?;
        let mut command = venv::command(python);
        // The peer is charged CPU time, which idle BLAS threads would burn.
        command.arg("-B").arg(workspace().join(FOLDER).join(name)).env("OPENBLAS_NUM_THREADS", "1");
        Ok(command)
    }
}
