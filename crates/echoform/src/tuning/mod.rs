//! Bayesian search over recipes.

pub(crate) mod echo_state;
mod layers;
pub(crate) mod search;
mod space;
