//! Feature maps and linear readouts, for states from any reservoir, simulated or measured.
//!
//! ```
//! use echoform_readout::Ridge;
//! use echoform_readout::nalgebra::{self, dmatrix};
//!
//! // One column per time step.
//! let states = dmatrix![0.0, 1.0, 2.0, 3.0; 1.0, 0.0, 1.0, 0.0];
//! let targets = dmatrix![0.0, 3.0, 4.0, 7.0];
//! let readout = Ridge::fixed(1e-12).fit(&states, &targets)?;
//! assert!((readout.apply(&states)? - targets).norm() < 1e-9);
//! # Ok::<(), echoform_readout::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Regress, at once or from chunks | [`Ridge`] |
//! | Learn sample by sample | [`Rls`], or [`Lms`] |
//! | Classify | [`Margin`], or [`Ridge`] on [`class_targets`]; then [`decide`] |
//! | Cross-validate without refitting | [`HeldOut`] |
//! | Make features | [`Delays`], [`Squared`], [`Pooling`] |

mod classes;
mod delays;
mod error;
mod family;
mod features;
mod held_out;
mod lms;
mod margin;
mod pooling;
mod product;
mod readout;
mod ridge;
mod rls;
mod separator;
mod span;
mod trainer;
mod window;

pub use classes::{class_targets, decide};
pub use delays::{DelayMap, Delays};
pub use echoform_linalg::{Real, Signal};
pub use error::{Error, Result};
pub use family::RidgeFamily;
pub use features::Squared;
pub use held_out::HeldOut;
pub use lms::{Lms, LmsLearner};
pub use margin::Margin;
pub use nalgebra;
pub use pooling::Pooling;
pub use product::MAX_TERMS;
pub use readout::Readout;
pub use ridge::{Penalty, Ridge, Solver};
pub use rls::{Rls, RlsLearner, RlsSnapshot};
pub use separator::{Separator, SeparatorTrainer};
pub use trainer::{RidgeSummary, RidgeTrainer};
pub use window::{LaneWindows, Window};
