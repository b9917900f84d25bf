//! The generators against their equations, and the benchmark protocols.

mod benchmarks;
mod discovery;
mod extremes;
mod generators;
mod problems;
