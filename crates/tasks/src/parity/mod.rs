//! The parity task of Barbosa et al., *Symmetry-Aware Reservoir Computing* (2021).
//!
//! ```
//! use echoform_tasks::Parity;
//!
//! let task = Parity::new(7)?;
//! let classifier = task.symmetric().nodes(4).seed(1).tune()?;
//! assert_eq!(task.check_every_word(&classifier)?.errors, 0);
//! # Ok::<(), echoform_tasks::Error>(())
//! ```
#![doc = include_str!("protocols.md")]

mod check;
mod protocol;
mod task;

pub use check::WordCheck;
pub use protocol::{Protocol, Training};
pub use task::Parity;
