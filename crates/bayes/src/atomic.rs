//! Saving without a moment at which the file is incomplete.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

/// Replaces the file at `path` by `contents` in one step, so that a failure leaves the old file whole. An old
/// file keeps its permissions, and a link to it stays a link. Searches and echoform's models are saved this way.
///
/// # Errors
/// If the folder cannot be written, or `path` is a folder, a device or a pipe.
pub fn write_atomically(path: &Path, contents: &[u8]) -> io::Result<()> {
    let path = &path.canonicalize().unwrap_or_else(|_| path.into());
    let folder = path.parent().unwrap_or(path);
    // Creating the file ourselves gives it ordinary permissions, where tempfile's would be private.
    let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    if let Ok(old) = path.metadata() {
        if !old.is_file() {
            return Err(io::Error::other("it is not an ordinary file"));
        }
        file.as_file().set_permissions(old.permissions())?;
    }
    file.write_all(contents)?;
    file.as_file().sync_all()?;
    file.persist(path).map(drop).map_err(|failure| failure.error)
}
