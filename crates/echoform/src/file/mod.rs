//! Model files: versioned JSON that holds the weights themselves. `docs/reference/model-files.md` has the format.
//!
//! Every model has `save` and `load`. [`NamedModel`] reads and writes a [`Model`] of any kind with the names of
//! its columns, at a path or through any reader or writer.
#![doc = include_str!("kinds.md")]

mod atomic;
mod checksum;
mod envelope;
mod migration;
mod model;
mod names;
pub(crate) mod parts;

pub use atomic::write_atomically;
pub use envelope::{Header, header};
pub(crate) use envelope::{Stored, load, save, save_and_load};
pub use model::{Model, NamedModel};
pub use names::Names;
pub(crate) use parts::{MatrixFile, ReadoutFile, ReservoirFile};
