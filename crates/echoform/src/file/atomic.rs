use std::path::Path;

use crate::{Error, Result};

/// Replaces the file at `path` by `contents` in one step, so that a failure leaves the old file whole. An old
/// file keeps its permissions, and a link to it stays a link.
///
/// # Errors
/// If the folder cannot be written, or `path` is a folder, a device or a pipe.
pub fn write_atomically(path: impl AsRef<Path>, contents: &[u8]) -> Result<()> {
    let path = path.as_ref();
    echoform_bayes::write_atomically(path, contents).map_err(|cause| Error::Io {
        action: "write",
        path: path.into(),
        cause,
    })
}
