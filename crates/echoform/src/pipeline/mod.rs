//! The one pipeline: scaling, stages of feature blocks, and pooling; for one run, or for many in SIMD lanes.

pub(crate) mod block;
pub(crate) mod crossings;
pub(crate) mod file;
pub(crate) mod hybrid;
pub(crate) mod jobs;
mod lane_run;
pub(crate) mod lanes;
pub(crate) mod layer;
pub(crate) mod network;
mod pooling;
pub(crate) mod precision;
pub(crate) mod probe;
pub(crate) mod scaling;
mod single_run;
pub(crate) mod state;
mod tally;
pub(crate) mod tangent;
