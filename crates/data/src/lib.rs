//! Readers of time-series files: [tables](table) as people save them, and the `.ts` format.
//!
//! ```
//! use echoform_data::Labelled;
//!
//! let set = Labelled::parse_ts("@classLabel true up down\n@data\n3,2,1:down\n1,2:up\n")?;
//! assert_eq!((set.sequences[0].shape(), set.labels), ((1, 3), vec![1, 0]));
//! # Ok::<(), echoform_data::Error>(())
//! ```

mod error;
mod sequences;
pub mod table;
mod ts;

pub use error::{Error, Remedy, Result};
use error::{quote, quoted};
pub use nalgebra;
pub use sequences::{Labelled, Sequences};
