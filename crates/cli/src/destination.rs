//! Guarding the files that are written.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use same_file::Handle;

use crate::input::{STDIN, has_extension};

/// No output replaces a file of these kinds, which would be data.
const DATA: [&str; 5] = ["csv", "tsv", "ts", "txt", "xlsx"];

/// Accepts the name of a figure.
pub fn svg(name: &str) -> Result<PathBuf, &'static str> {
    has_extension(name.as_ref(), "svg")
        .then(|| name.into())
        .ok_or("a figure is SVG, so its name must end in .svg")
}

/// Refuses, before the work is done, outputs that cannot be written or would replace another file in use.
pub fn check_outputs(outputs: &[Option<&PathBuf>], inputs: &[&Path]) -> Result<()> {
    // Opening a named pipe would take its data.
    let handle = |path: &Path| {
        if path == STDIN {
            Handle::stdin().ok()
        } else {
            path.is_file().then(|| Handle::from_path(path).ok())?
        }
    };
    let in_use: Vec<_> = inputs.iter().filter_map(|input| handle(input)).chain(Handle::stdout()).collect();
    let mut written = Vec::new();
    for path in outputs.iter().flatten() {
        let (name, whole) = (path.display(), path.canonicalize().unwrap_or_else(|_| path.into()));
        let folder = whole.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."));
        ensure!(folder.is_dir(), "cannot write {name}: there is no folder {}", folder.display());
        let names_file = !path.to_string_lossy().ends_with(std::path::is_separator) && *path != STDIN;
        ensure!(
            path.is_file() || !path.exists() && names_file,
            "cannot write {name}: it is not an ordinary file"
        );
        let whole = folder.canonicalize()?.join(whole.file_name().unwrap_or_default());
        ensure!(
            !written.contains(&whole) && handle(path).is_none_or(|file| !in_use.contains(&file)),
            "{name} is also an input or another output; choose another name"
        );
        ensure!(
            !(path.exists() && DATA.iter().any(|kind| has_extension(&whole, kind))),
            "{name} is a file of data, which would be lost; choose another name"
        );
        tempfile::tempfile_in(folder).map_err(|cause| anyhow!("cannot write {name}: {}", cause.kind()))?;
        written.push(whole);
    }
    Ok(())
}
