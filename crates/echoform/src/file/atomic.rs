use std::fs::File;
use std::io::Write;
use std::path::Path;

use crate::{Error, Result};

/// Replaces the file at `path` by `contents` in one step, so that a failure leaves the old file whole. An old
/// file keeps its permissions, and a link to it stays a link.
///
/// # Errors
/// If the folder cannot be written, or `path` is a folder, a device or a pipe.
pub fn write_atomically(path: impl AsRef<Path>, contents: &[u8]) -> Result<()> {
    let path = path.as_ref();
    let write = || {
        let path = &path.canonicalize().unwrap_or_else(|_| path.into());
        let folder = path.parent().unwrap_or(path);
        // Creating the file ourselves gives it ordinary permissions, where tempfile's would be private.
        let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
        if let Ok(old) = path.metadata() {
            if !old.is_file() {
                return Err(std::io::Error::other("it is not an ordinary file"));
            }
            file.as_file().set_permissions(old.permissions())?;
        }
        file.write_all(contents)?;
        file.as_file().sync_all()?;
        file.persist(path).map(drop).map_err(|failure| failure.error)
    };
    write().map_err(|cause| Error::Io { action: "write", path: path.into(), cause })
}
