//! Judging a model on data that it was not trained on: series from rolling origins, and classes in folds.

pub(crate) mod closed_loop;
pub(crate) mod folds;
mod origins;
pub(crate) mod series;
pub(crate) mod strata;

pub(crate) use origins::{rolling_origins, try_each};
