//! The blocks that make features, and their places in a pipeline.

use std::any::Any;
use std::fmt::Debug;
use std::ops::Range;
use std::sync::Arc;

use echoform_linalg::simd::vectorised;
use echoform_readout::DelayMap;
use echoform_reservoir::{Activation, Reservoir};

use super::precision::Precision;
use crate::error::Result;

/// Why a [`Block`] could not take its step.
pub type BlockError = Box<dyn std::error::Error + Send + Sync>;

/// The relative step of a central difference: the cube root of the precision.
const DIFFERENCE: f64 = 6e-6;

/// A block of your own: anything with a state and a step, such as a physical model or a new kind of cell.
///
/// Add it to a recipe with [`Layer::block`](crate::esn::Layer::block). Every model, with its symmetry, batches and
/// tuning, then works with it, but cannot be saved. A block in the first stage reads the scaled input.
///
/// ```
/// use echoform::EsnSpec;
/// use echoform::esn::{Block, Layer, Scaling};
///
/// #[derive(Debug)]
/// struct RunningSum;
///
/// impl Block for RunningSum {
///     fn features(&self, inputs: usize) -> usize {
///         inputs
///     }
///     fn state_size(&self, inputs: usize) -> usize {
///         inputs
///     }
///     fn step(&self, state: &mut [f64], input: &[f64], features: &mut [f64]) {
///         state.iter_mut().zip(input).for_each(|(sum, value)| *sum += value);
///         features.copy_from_slice(state);
///     }
/// }
///
/// let esn = EsnSpec::new(Layer::block(RunningSum)).build(Scaling::identity(1)?)?;
/// assert_eq!(esn.transform(&[1.0, 2.0, 3.0])?[(0, 2)], 6.0);
/// # Ok::<(), echoform::Error>(())
/// ```
pub trait Block: Any + Debug + Send + Sync {
    /// How many features it makes of this many input channels.
    fn features(&self, inputs: usize) -> usize;

    /// How many values it keeps between steps. They start at 0.
    fn state_size(&self, _inputs: usize) -> usize {
        0
    }

    /// Takes in one input, updates `state` and writes every feature. It must keep nothing elsewhere, and must
    /// not panic on any value: a closed loop that diverges can give it NaN.
    fn step(&self, state: &mut [f64], input: &[f64], features: &mut [f64]);

    /// As [`step`](Self::step), for a block that can fail. A single run calls this one. Runs in lanes call `step`,
    /// which should then write NaN.
    ///
    /// # Errors
    /// The call that ran it returns them as [`Error::Block`](crate::Error::Block).
    fn try_step(&self, state: &mut [f64], input: &[f64], features: &mut [f64]) -> Result<(), BlockError> {
        self.step(state, input, features);
        Ok(())
    }

    /// The derivative of the step from `state` on `input`, along `d_state` and `d_input`. It replaces `d_state`, and
    /// writes `d_features`. Default: a central difference, which suits values of a size near 1.
    fn tangent(
        &self,
        state: &[f64],
        input: &[f64],
        d_state: &mut [f64],
        d_input: &[f64],
        d_features: &mut [f64],
    ) {
        let largest = |one: &[f64], other: &[f64]| {
            one.iter().chain(other).fold(0.0, |size, value| value.abs().max(size))
        };
        let step = DIFFERENCE * largest(state, input).max(1.0) / largest(d_state, d_input).max(1e-200);
        let [ahead, behind] = [step, -step].map(|step| {
            let moved = |from: &[f64], along: &[f64]| {
                Vec::from_iter(from.iter().zip(along).map(|(x, d)| x + step * d))
            };
            let (mut state, mut features) = (moved(state, d_state), vec![0.0; d_features.len()]);
            self.step(&mut state, &moved(input, d_input), &mut features);
            state.into_iter().chain(features)
        });
        for (derivative, (ahead, behind)) in d_state.iter_mut().chain(d_features).zip(ahead.zip(behind)) {
            *derivative = (ahead - behind) / (2.0 * step);
        }
    }
}

/// A [`Block`] in a recipe or a pipeline. It equals only its own clones.
#[derive(Debug, Clone)]
pub struct SharedBlock(pub Arc<dyn Block>);

impl PartialEq for SharedBlock {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Kind {
    Reservoir(Box<Reservoir>),
    Delays(DelayMap),
    Own { block: SharedBlock, inputs: usize },
}

impl Kind {
    /// The block, if it is one of our own that goes through the [`Block`] trait, and of this type.
    pub fn own<B: Block>(&self) -> Option<&B> {
        let Self::Own { block, .. } = self else { return None };
        (&*block.0 as &dyn Any).downcast_ref()
    }

    /// The numbers of input channels, of features, and of values in the state.
    pub fn sizes(&self) -> [usize; 3] {
        match self {
            Self::Reservoir(reservoir) => [reservoir.inputs(), reservoir.nodes(), reservoir.nodes()],
            Self::Delays(map) => [map.channels(), map.features(), map.history()],
            &Self::Own { ref block, inputs } => {
                [inputs, block.0.features(inputs), block.0.state_size(inputs)]
            }
        }
    }
}

/// A block, with what it reads and where its features go.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Placed {
    pub kind: Kind,
    /// Earlier features, before they are squared or amplified; or `None` for the scaled input.
    pub source: Option<Range<usize>>,
    pub features: Range<usize>,
    /// The readout sees this many leading features squared.
    pub squared: usize,
    /// And all of them multiplied by this, which divides their penalty by its square.
    pub gain: f64,
    pub precision: Precision,
    /// What runs in place of a reservoir, in single precision. The one in `kind` then has the same weights.
    pub single: Option<Box<Reservoir<f32>>>,
}

impl Placed {
    pub fn new(
        kind: Kind,
        source: Option<Range<usize>>,
        features: Range<usize>,
        squared: usize,
        gain: f64,
    ) -> Self {
        Self { kind, source, features, squared, gain, precision: Precision::F64, single: None }
    }

    pub fn into_single(mut self) -> Result<Self> {
        if let Kind::Reservoir(reservoir) = &mut self.kind {
            let single = reservoir.cast::<f32>()?;
            (**reservoir, self.single) = (single.cast()?, Some(single.into()));
        }
        Ok(Self { precision: Precision::F32, gain: Precision::F32.round(self.gain), ..self })
    }

    /// What it reads, and its own part of one step's `features`.
    #[inline]
    pub fn connect<'a, V>(&self, input: &'a [V], features: &'a mut [V]) -> (&'a [V], &'a mut [V]) {
        let (earlier, own) = features[..self.features.end].split_at_mut(self.features.start);
        (self.source.clone().map_or(input, |source| &earlier[source]), own)
    }

    /// Squares and amplifies its part of one step's `features`, of `LANES` interleaved runs.
    #[inline(always)]
    fn finish<const LANES: usize>(&self, features: &mut [f64]) {
        let own = &mut features[self.features.start * LANES..self.features.end * LANES];
        let &Self { squared, gain, precision, .. } = self;
        for value in &mut own[..squared * LANES] {
            *value = precision.round(*value * *value);
        }
        if gain != 1.0 {
            for value in own {
                *value = precision.round(*value * gain);
            }
        }
    }

    pub fn is_linear(&self) -> bool {
        match &self.kind {
            Kind::Reservoir(reservoir) => {
                let dynamics = reservoir.dynamics();
                dynamics.activation == Activation::Identity && dynamics.squared_nodes + self.squared == 0
            }
            Kind::Delays(map) => map.delays().degree == 1,
            Kind::Own { .. } => false,
        }
    }
}

/// [Finishes](Placed::finish) every block in the `features` of consecutive steps.
#[inline]
pub(super) fn finish_all<const LANES: usize>(blocks: &[Placed], features: &mut [f64]) {
    let height = blocks[blocks.len() - 1].features.end * LANES;
    for block in blocks.iter().filter(|block| block.squared > 0 || block.gain != 1.0) {
        vectorised(
            #[inline(always)]
            || {
                for step in features.chunks_exact_mut(height) {
                    block.finish::<LANES>(step);
                }
            },
        );
    }
}
