//! Guarding the files that are written.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use echoform::file::header;
use same_file::Handle;

use crate::input::{STDIN, check_size, has_extension};

/// A name with one of these endings is that of a table, and never of a model.
const DATA: [&str; 5] = ["csv", "tsv", "ts", "txt", "xlsx"];

/// Accepts the name of a figure.
pub fn svg(name: &str) -> Result<PathBuf, &'static str> {
    has_extension(name.as_ref(), "svg")
        .then(|| name.into())
        .ok_or("a figure is SVG, so its name must end in .svg")
}

/// Refuses, before the work is done, outputs that cannot be written or would replace another file in use. The `other`
/// output is a figure or a header, whose name tells its kind. A `model` may have any name, so it replaces only a model.
pub fn check_outputs(model: Option<&PathBuf>, other: Option<&PathBuf>, inputs: &[&Path]) -> Result<()> {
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
    for path in model.into_iter().chain(other) {
        let (name, whole) = (path.display(), path.canonicalize().unwrap_or_else(|_| path.into()));
        let folder = whole.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."));
        ensure!(folder.is_dir(), "cannot write {name}: there is no folder {}", folder.display());
        let names_file = !path.to_string_lossy().ends_with(std::path::is_separator) && path != STDIN;
        ensure!(
            path.is_file() || !path.exists() && names_file,
            "cannot write {name}: it is not an ordinary file"
        );
        let whole = folder.canonicalize()?.join(whole.file_name().unwrap_or_default());
        ensure!(
            !written.contains(&whole) && handle(path).is_none_or(|file| !in_use.contains(&file)),
            "{name} is also an input or another output; choose another name"
        );
        let is_data = DATA.iter().any(|kind| has_extension(&whole, kind));
        ensure!(
            !is_data,
            "{name} is the name of a table; a model is JSON, and `> {name}` keeps the printed results"
        );
        let is_lost = || {
            path.metadata().is_ok_and(|file| file.len() > 0)
                && (check_size(path).is_err() || header(path).is_err())
        };
        ensure!(
            model != Some(path) || !is_lost(),
            "{name} holds no model of this version, and would be lost; remove it, or choose another name"
        );
        tempfile::tempfile_in(folder).map_err(|cause| anyhow!("cannot write {name}: {}", cause.kind()))?;
        written.push(whole);
    }
    Ok(())
}
