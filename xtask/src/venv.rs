//! The Python environments of the scripts in `benches`.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::experiment::workspace;

/// Installs the packages that `benches/{name}` pins, and returns their interpreter.
pub fn install(name: &str) -> Result<PathBuf> {
    let folder = workspace().join(format!("target/{name}-venv"));
    let python = folder.join(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" });
    let requirements = workspace().join("benches").join(name).join("requirements.txt");
    if !python.exists() {
        eprintln!("Installing {} in {}", requirements.display(), folder.display());
        succeed(Command::new("python3").args(["-m", "venv"]).arg(&folder))?;
    }
    succeed(
        Command::new(&python).args(["-m", "pip", "install", "--quiet", "--requirement"]).arg(requirements),
    )?;
    Ok(python)
}

/// A run of the interpreter, without the variables that would hold OpenBLAS to a slower kernel than it picks itself.
pub fn command(python: &Path) -> Command {
    let mut command = Command::new(python);
    command.env_remove("OPENBLAS_CORETYPE").env_remove("OPENBLAS_L2_SIZE");
    command
}

pub fn succeed(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(status.success(), "{command:?} failed");
    Ok(())
}
