//! The peers' Python environment, and the process that times them.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::experiment::workspace;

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
}

impl Worker {
    pub fn start() -> Result<Self> {
        let mut process = Command::new(environment()?)
            .arg(workspace().join("benches/peers/worker.py"))
            .envs(THREAD_LIMITS.map(|name| (name, "1")))
            // These would hold OpenBLAS to a slower kernel than it picks itself.
            .env_remove("OPENBLAS_CORETYPE")
            .env_remove("OPENBLAS_L2_SIZE")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let replies = BufReader::new(process.stdout.take().context("the worker has no output")?);
        Ok(Self { process, replies })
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

/// Installs the pinned peers, and returns their interpreter.
fn environment() -> Result<PathBuf> {
    let folder = workspace().join("target/peers-venv");
    let python = folder.join(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" });
    if !python.exists() {
        eprintln!("Installing the peers in {}", folder.display());
        succeed(Command::new("python3").args(["-m", "venv"]).arg(&folder))?;
    }
    let requirements = workspace().join("benches/peers/requirements.txt");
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
