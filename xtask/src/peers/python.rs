//! The process that times the peers.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result};

use crate::experiment::workspace;
use crate::venv;

const THREAD_LIMITS: [&str; 6] = [
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "RAYON_NUM_THREADS",
    "PJRT_NPROC",
];

pub(super) struct Worker {
    process: Child,
    replies: BufReader<ChildStdout>,
    /// The interpreter, until our own package has been installed for it.
    without_package: Option<PathBuf>,
}

impl Worker {
    pub fn start() -> Result<Self> {
        let python = venv::install("peers")?;
        let mut process = venv::command(&python)
            .arg(workspace().join("benches/peers/worker.py"))
            .envs(THREAD_LIMITS.map(|name| (name, "1")))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let replies = BufReader::new(process.stdout.take().context("the worker has no output")?);
        Ok(Self { process, replies, without_package: Some(python) })
    }

    /// Builds our own package from this checkout, once in a run.
    pub fn install_package(&mut self) -> Result<()> {
        let Some(python) = self.without_package.take() else { return Ok(()) };
        let flags = ["-m", "pip", "install", "--quiet", "--force-reinstall", "--no-deps"];
        venv::succeed(Command::new(python).args(flags).arg(workspace().join("crates/python")))
    }

    /// Each peer's seconds.
    pub fn ask(&mut self, request: &serde_json::Value) -> Result<BTreeMap<String, f64>> {
        self.process
            .stdin
            .as_mut()
            .context("the worker has no input")?
            .write_all(format!("{request}\n").as_bytes())?;
        let mut reply = String::new();
        self.replies.read_line(&mut reply)?;
        serde_json::from_str(&reply)
            .with_context(|| format!("the peers failed in {}; see above", request["function"]))
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        let _ = self.process.wait();
    }
}
