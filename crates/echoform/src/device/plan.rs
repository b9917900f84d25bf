//! All that a step of a model does before its readout, with every weight in the order in which it is summed.

use std::ops::Range;

use echoform_linalg::{Packed, Real};
use echoform_readout::{DelayMap, Pooling};
use echoform_reservoir::{Carry, Dynamics, Reservoir};

use crate::error::{Error, Result};
use crate::pipeline::block::{Kind, Placed};
use crate::pipeline::network::Esn;
use crate::pipeline::precision::Precision;
use crate::pipeline::probe::{FEATURES, Probe};
use crate::pipeline::scaling::Scaling;
use crate::symmetry::action::Action;

/// The rows of input that an exported model keeps for its self-test.
pub const SELF_TEST_STEPS: usize = 4;

/// A model without its readout's weights. `docs/reference/model-files.md` explains the parts.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Plan {
    /// The arithmetic.
    pub precision: Precision,
    /// Of the channels that the blocks read: the inputs, then any feedback.
    pub scaling: Scaling,
    /// With a symmetry, how each copy's input follows from the real one.
    pub images: Vec<Action>,
    /// The blocks of one copy.
    pub blocks: Vec<Block>,
    /// Their states at the start of a run.
    pub rest: Vec<f64>,
    /// What becomes of the features.
    pub task: Task,
    /// The number of outputs.
    pub outputs: usize,
}

/// A block in its place.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Block {
    /// What it computes.
    pub body: Body,
    /// The first of the earlier features that it reads, or `None` for the scaled input.
    pub source: Option<usize>,
    /// Its own features.
    pub features: Range<usize>,
    /// Its part of the state.
    pub state: Range<usize>,
    /// The readout sees this many leading features squared.
    pub squared: usize,
    /// And all of them multiplied by this.
    pub gain: f64,
}

/// The kinds of block that need no code of the user's.
#[derive(Debug, Clone, PartialEq)]
pub enum Body {
    /// A reservoir or a linear memory.
    Nodes(Box<Nodes>),
    /// Delays and their products.
    Delays(DelayMap),
}

/// A reservoir.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Nodes {
    /// `W`, unless the gain is 0.
    pub recurrent: Option<Matrix>,
    /// `W_in`.
    pub input: Matrix,
    /// `b`.
    pub bias: Vec<f64>,
    /// The scalars of the update rule.
    pub dynamics: Dynamics,
    /// Its first term.
    pub kept: Kept,
}

/// What an update keeps of the old state.
#[derive(Debug, Clone, PartialEq)]
pub enum Kept {
    /// This share of each node.
    Share(f64),
    /// 1 less each node's own leak.
    Leaks(Vec<f64>),
    /// This share of the product with a matrix.
    Mixed(f64, Matrix),
}

/// A matrix, row by row.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Matrix {
    /// The length of a whole row.
    pub columns: usize,
    /// The non-zero `(column, weight)` terms of each row.
    pub rows: Vec<Vec<(usize, f64)>>,
}

/// What a model makes of its features.
#[derive(Debug, Clone, PartialEq)]
pub enum Task {
    /// An output for each step.
    Regress {
        /// The outputs before the first step, if they are fed back. Otherwise empty.
        fed_back: Vec<f64>,
        /// Where each output saturates, if any does.
        limits: Vec<[f64; 2]>,
    },
    /// The next value of its input.
    Forecast {
        /// Where each output saturates, and then the training range beyond which these limits move with the input.
        /// It may be empty.
        limits: Vec<[f64; 4]>,
    },
    /// Scores for the sequence so far.
    Pool {
        /// Whether the readout sees the features' mean.
        mean: bool,
        /// Whether it sees their last values, after any mean.
        last: bool,
    },
    /// Scores for the sequence so far, by a bank's threshold crossings.
    Bank {
        /// The mix of channels that each memory holds.
        mixes: Matrix,
        /// The threshold nodes.
        probes: Vec<Probe>,
    },
    /// Scores for each word of a stream.
    Stream {
        /// The symbols in a word.
        taps: usize,
        /// Whether each word starts from rest.
        reset: bool,
        /// The substeps between saved states.
        interval: usize,
        /// The saved states that are averaged.
        window: Range<usize>,
    },
}

impl Plan {
    pub(crate) fn new(esn: &Esn, task: Task, outputs: usize) -> Result<Self> {
        let mut end = 0;
        let block = |placed: &Placed| {
            let body = match (&placed.kind, &placed.single) {
                (_, Some(single)) => Body::Nodes(Nodes::new(single).into()),
                (Kind::Reservoir(reservoir), _) => Body::Nodes(Nodes::new(reservoir).into()),
                (Kind::Delays(map), _) => Body::Delays(map.clone()),
                _ => {
                    return Err(refusal(
                        "a model with a block of your own, an imperfect model or a lattice",
                        "only reservoirs, linear memories and delays have C",
                    ));
                }
            };
            let state = end..end + placed.kind.sizes()[2];
            end = state.end;
            let (source, features) =
                (placed.source.as_ref().map(|source| source.start), placed.features.clone());
            Ok(Block { body, source, features, state, squared: placed.squared, gain: placed.gain })
        };
        Ok(Self {
            precision: esn.precision(),
            scaling: esn.scaling().clone(),
            images: esn.images.clone(),
            blocks: esn.blocks.iter().map(block).collect::<Result<_>>()?,
            rest: esn.rest.clone(),
            task,
            outputs,
        })
    }

    /// The number of values that a step is given.
    pub fn inputs(&self) -> usize {
        self.scaling.channels()
            - if let Task::Regress { fed_back, .. } = &self.task { fed_back.len() } else { 0 }
    }

    /// How many copies of the blocks run: the order of the symmetry, or 1.
    pub fn copies(&self) -> usize {
        self.images.len().max(1)
    }

    /// The number of features of one copy.
    pub fn width(&self) -> usize {
        self.blocks.last().map_or(0, |last| last.features.end)
    }

    /// The number of values that the readout sees.
    pub fn readout_features(&self) -> usize {
        self.copies()
            * match &self.task {
                Task::Pool { mean: true, last: true } => 2 * self.width(),
                Task::Bank { probes, .. } => 2 * self.width() + FEATURES * probes.len(),
                _ => self.width(),
            }
    }

    /// Whether each readout weight takes two values of the plan's precision, as a stream classifier's does in single
    /// precision, since it stays `f64`.
    pub fn splits_weights(&self) -> bool {
        self.precision == Precision::F32 && matches!(self.task, Task::Stream { .. })
    }

    /// The bytes of a column index or a row length in the sparse matrices.
    pub fn index_bytes(&self) -> usize {
        match self.matrices().filter(|matrix| !matrix.is_dense()).map(|matrix| matrix.columns).max() {
            None | Some(..0x100) => 1,
            Some(..0x1_0000) => 2,
            _ => 4,
        }
    }

    pub(super) fn matrices(&self) -> impl Iterator<Item = &Matrix> {
        let mixes = if let Task::Bank { mixes, .. } = &self.task { Some(mixes) } else { None };
        let nodes = self.blocks.iter().filter_map(|block| match &block.body {
            Body::Nodes(nodes) => Some(nodes.matrices()),
            Body::Delays(_) => None,
        });
        nodes.flatten().chain(mixes)
    }
}

impl Task {
    pub(crate) fn pooling(pooling: Pooling) -> Result<Self> {
        match pooling {
            Pooling::Last => Ok(Self::Pool { mean: false, last: true }),
            Pooling::Mean | Pooling::Segments(1) => Ok(Self::Pool { mean: true, last: false }),
            Pooling::Both => Ok(Self::Pool { mean: true, last: true }),
            _ => Err(refusal(
                "a classifier that pools by segments",
                "they move with the sequence's length; fit it with a limit on its bytes, or with another pooling",
            )),
        }
    }
}

impl Nodes {
    pub(super) fn new<T: Real>(reservoir: &Reservoir<T>) -> Self {
        let dynamics = reservoir.dynamics();
        Self {
            recurrent: (dynamics.gain != 0.0).then(|| Matrix::new(reservoir.recurrent_weights())),
            input: Matrix::new(reservoir.input_weights()),
            bias: reservoir.bias().iter().map(|bias| bias.widen()).collect(),
            dynamics,
            kept: match reservoir.carry() {
                Carry::Leaky => Kept::Share(1.0 - dynamics.leak),
                Carry::Whole => Kept::Share(1.0),
                Carry::Leaks(leaks) => Kept::Leaks(leaks.clone()),
                Carry::Mixed(matrix) => Kept::Mixed(1.0 - dynamics.leak, Matrix::new(matrix)),
            },
        }
    }

    pub(super) fn matrices(&self) -> impl Iterator<Item = &Matrix> {
        let mixing = if let Kept::Mixed(_, matrix) = &self.kept { Some(matrix) } else { None };
        self.recurrent.iter().chain([&self.input]).chain(mixing)
    }
}

impl Matrix {
    fn new<T: Real>(matrix: &Packed<T>) -> Self {
        let row =
            |row| matrix.terms(row).into_iter().map(|(column, weight)| (column, weight.widen())).collect();
        Self { columns: matrix.columns(), rows: (0..matrix.rows()).map(row).collect() }
    }

    /// Whether every row has all columns in order, so that it needs no indices.
    pub fn is_dense(&self) -> bool {
        self.rows.iter().all(|row| row.iter().map(|term| term.0).eq(0..self.columns))
    }

    /// The number of terms.
    pub fn terms(&self) -> usize {
        self.rows.iter().map(Vec::len).sum()
    }
}

pub(super) fn refusal(what: impl Into<String>, why: &'static str) -> Error {
    Error::NotExportable { what: what.into(), why }
}
