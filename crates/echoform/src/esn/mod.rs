//! Echo state models: regression, closed-loop forecasting, sequence classification and online learning.
//!
//! All of them read their input through one pipeline, an [`Esn`], and differ in what they do with its
//! features. One recipe, an [`EsnSpec`], fits or [tunes](EsnSpec::tune) any of them. Its [layers](Layer) hold
//! reservoirs, linear memories, delays and [blocks of your own](Block).
//!
//! | Job | Fit | Model |
//! |---|---|---|
//! | Series to series | [`EsnSpec::fit_regressor`] | [`Regressor`] |
//! | Continue a series | [`EsnSpec::fit_forecaster`] | [`Forecaster`] |
//! | Continue a series whose inputs or parameters are known | [`EsnSpec::fit_driven`] | [`DrivenForecaster`] |
//! | Label whole sequences | [`EsnSpec::fit_classifier`] | [`Classifier`] |
//! | Series to series, learning as it goes | [`EsnSpec::learner`] | [`Learner`] |
//!
//! ```
//! use echoform::Esn;
//! use echoform::nalgebra::DMatrix;
//!
//! let series = DMatrix::from_fn(1, 700, |_, step| (step as f64 / 5.0).sin() + (step as f64 / 13.0).cos());
//! let train = series.columns(0, 500);
//! let model = Esn::spec(300).seed(7).fit_forecaster(train)?;
//! let future = model.forecast(train, 200)?;
//! assert!((future - series.columns(500, 200)).amax() < 1e-6);
//! # Ok::<(), echoform::Error>(())
//! ```
#![doc = include_str!("selection.md")]

pub(crate) mod calibration;
pub(crate) mod classifier;
mod classifier_file;
pub(crate) mod driven;
mod driven_file;
pub(crate) mod examples;
pub(crate) mod feedback_loop;
mod file;
mod fit;
pub(crate) mod forecaster;
pub(crate) mod gaps;
mod hybrid;
pub(crate) mod known;
mod learner;
mod one_pass;
mod online;
pub(crate) mod regressor;
mod ring;
pub(crate) mod separation;
pub(crate) mod spec;
pub(crate) mod tied;
pub(crate) mod trainer;
pub(crate) mod training_data;
pub(crate) mod unset;
pub(crate) mod warm_up;

pub use classifier::{Classifier, ClassifierState};
pub use driven::{Conditions, DrivenForecaster};
pub(crate) use file::ForecasterFile;
pub use forecaster::Forecaster;
pub use learner::Learner;
pub use one_pass::{ForecasterTrainer, RegressorTrainer};
pub use online::Online;
pub use regressor::Regressor;
pub use spec::EsnSpec;
pub use trainer::shard::Shard;

pub use crate::pipeline::block::{Block, BlockError, SharedBlock};
pub use crate::pipeline::hybrid::ImperfectModel;
pub use crate::pipeline::layer::Layer;
pub use crate::pipeline::network::Esn;
pub use crate::pipeline::precision::Precision;
pub use crate::pipeline::scaling::{Scale, Scaling};
pub use crate::pipeline::state::EsnState;
pub use crate::selection::report::FitReport;
pub use crate::tuning::echo_state::EsnTuning;
pub use crate::tuning::evaluation::Candidate;
pub use crate::validation::long_run::LongRun;
pub use crate::validation::series::Judgement;
