//! Pattern loading: the signals, settings and scores of Jaeger, *Controlling Recurrent Neural Networks by
//! Conceptors* (2014), arXiv:1403.3369.
//!
//! ```
//! use echoform_tasks::patterns::Settings;
//!
//! let memory = Settings::Default.load_standard_patterns(1)?;
//! let errors = Settings::Default.standard_recall(&memory, 1)?;
//! assert!(errors.iter().all(|&error| error < 0.02));
//! # Ok::<(), echoform_tasks::Error>(())
//! ```
#![doc = include_str!("protocols.md")]

mod adaptive;
mod attractor;
mod cues;
mod incremental;
mod periodic;
mod settings;
mod shapes;

pub use adaptive::{Course, DAMAGE_LIMIT, Family, MORPH_STEPS, Pair};
pub use attractor::{Attractor, attractor_distances};
pub use cues::{CUE_STEPS, CueTask, Disturbance, Recaller};
pub use echoform::memory::recall_error;
pub use incremental::{Filling, incremental_patterns};
pub use periodic::{Pattern, RECALL_LIMIT, mean_period, standard_patterns};
pub use settings::Settings;
pub use shapes::{SHAPE_LIMIT, Shape};
