//! Judging a model on data that it was not trained on.

mod origins;

pub(crate) use origins::{rolling_origins, try_each};
