//! Choosing what a recipe leaves unset, from the data.

pub(crate) mod candidates;
pub(crate) mod report;
pub(crate) mod search;
