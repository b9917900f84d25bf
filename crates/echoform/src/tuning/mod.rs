//! Bayesian search over recipes.

pub(crate) mod echo_state;
pub(crate) mod evaluation;
mod layers;
pub(crate) mod search;
mod space;
