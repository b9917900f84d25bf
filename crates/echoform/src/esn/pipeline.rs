//! The feature pipeline that all models share, for one run at a time.

use echoform_linalg::first_non_finite;
use echoform_readout::{DelayMap, Delays, MAX_COPIES, Squared};
use echoform_reservoir::Reservoir;
use nalgebra::{DMatrix, DMatrixView, DMatrixViewMut};

use super::memory::Memory;
use super::{Scaling, Series, check_series, copy_step, series_of, zeros};
use crate::error::{check_size, require};
use crate::symmetry::Action;
use crate::{Error, Result};

/// Features are made in blocks of about this many values, which stay in the cache.
const BLOCK_VALUES: usize = 1 << 14;
/// Steps of average input after which the reservoirs count as at rest.
const SETTLING: usize = 64;

/// An untrained echo state network: scaling, then stacked reservoirs and delays, then the feature map.
///
/// The features of a step are the nodes of each reservoir, some of them [squared](Squared), and then the
/// [delayed inputs and their products](Delays). A run starts at rest: where a scaled input of 0 leaves the nodes.
/// With a [symmetry](crate::symmetry), those features follow once for each element's image of the input.
///
/// ```
/// use echoform::nalgebra;
/// use echoform::Esn;
/// use echoform::esn::Scaling;
/// use echoform::nalgebra::dmatrix;
///
/// let esn = Esn::spec(20).build(Scaling::identity(1)?)?;
/// assert_eq!(esn.transform(&dmatrix![0.5, -0.2, 0.1])?.shape(), (21, 3));
/// # Ok::<(), echoform::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Esn {
    scaling: Scaling,
    reservoirs: Vec<Reservoir>,
    pub(super) squared: Squared,
    pub(super) delays: DelayMap,
    /// With a symmetry, how each copy's input follows from the real one. Otherwise empty.
    pub(super) images: Vec<Action>,
    /// One copy's [`Memory`] as [`Memory::store`] writes it.
    pub(super) rest: Vec<f64>,
    nodes: usize,
}

impl Esn {
    /// Joins the parts, and finds the state of rest unless it is given.
    pub(super) fn new(
        scaling: Scaling,
        reservoirs: Vec<Reservoir>,
        squared: Squared,
        delays: DelayMap,
        rest: Option<Vec<f64>>,
    ) -> Result<Self> {
        require(scaling.channels() > 0, "the number of input channels (rows)", 0.0, "at least 1")?;
        let mut inputs = scaling.channels();
        for reservoir in &reservoirs {
            check_size("a reservoir's number of inputs", inputs, reservoir.inputs())?;
            inputs = reservoir.nodes();
        }
        let nodes = reservoirs.iter().map(Reservoir::nodes).sum::<usize>();
        require(nodes + delays.features() > 0, "the number of features", 0.0, "at least 1")?;
        let mut esn = Self {
            scaling,
            reservoirs,
            squared,
            rest: vec![0.0; nodes + delays.history()],
            delays,
            nodes,
            images: Vec::new(),
        };
        if let Some(rest) = rest.or_else(|| esn.settle()) {
            check_size("the length of the state of rest", esn.rest.len(), rest.len())?;
            esn.rest = rest;
        }
        Ok(esn)
    }

    /// `None` if an unbounded reservoir runs away instead.
    fn settle(&self) -> Option<Vec<f64>> {
        let (mut memory, mut rest) = (Memory::new(self), Vec::new());
        let average = |_, input: &mut [f64]| input.copy_from_slice(self.scaling.offset());
        self.drive(&mut memory, SETTLING, average, |_, _| Ok(())).ok()?;
        memory.store(&mut rest);
        rest.iter().all(|value| value.abs() < 1e6).then_some(rest)
    }

    /// The number of input channels, those of any feedback included.
    pub fn inputs(&self) -> usize {
        self.scaling.channels()
    }

    /// Runs one copy on each of these images of the input. The scaling must commute with them.
    pub(super) fn with_images(self, images: Vec<Action>) -> Result<Self> {
        require(images.len() <= MAX_COPIES, "the number of copies", images.len() as f64, "at most 256")?;
        images.iter().try_for_each(|image| {
            check_size("an action's number of channels", self.inputs(), image.channels())
        })?;
        Ok(Self { images, ..self })
    }

    /// How many copies run side by side: the order of the symmetry, or 1.
    pub fn copies(&self) -> usize {
        self.images.len().max(1)
    }

    /// The number of features of a step, those of all copies.
    pub fn features(&self) -> usize {
        self.copies() * self.width()
    }

    /// The number of features of one copy.
    pub(super) fn width(&self) -> usize {
        self.nodes + self.delays.features()
    }

    /// The number of nodes in all reservoirs.
    pub fn nodes(&self) -> usize {
        self.nodes
    }

    /// The scaling of the inputs.
    pub fn scaling(&self) -> &Scaling {
        &self.scaling
    }

    /// The reservoirs, from the input on.
    pub fn reservoirs(&self) -> &[Reservoir] {
        &self.reservoirs
    }

    /// What the features hold of the input itself.
    pub fn delays(&self) -> Delays {
        self.delays.delays()
    }

    /// The features of each step of a run from rest, for a readout of your own.
    ///
    /// # Errors
    /// If the inputs have the wrong number of rows or are not finite, a feature overflows, or the result
    /// would have more than 2³⁰ values.
    pub fn transform<'a>(&self, inputs: impl Into<DMatrixView<'a, f64>>) -> Result<DMatrix<f64>> {
        let inputs = inputs.into();
        check_series("the input", self.inputs(), inputs, 0)?;
        let mut all = zeros(self.features(), inputs.ncols())?;
        let read = |step, input: &mut [f64]| copy_step(inputs, step, input);
        self.drive(&mut Memory::new(self), inputs.ncols(), read, |first, features| {
            all.columns_mut(first, features.ncols()).copy_from(&features);
            check_series("the feature", self.features(), features, first)
        })?;
        Ok(all)
    }

    /// Runs `steps` steps, whose unscaled inputs `read` writes. `take` gets each block of features with the
    /// number of its first step. A failure leaves `memory` part of the way.
    pub(super) fn drive(
        &self,
        memory: &mut Memory,
        steps: usize,
        mut read: impl FnMut(usize, &mut [f64]),
        mut take: impl FnMut(usize, Series) -> Result<()>,
    ) -> Result<()> {
        let (width, height) = (self.inputs(), self.features());
        let block = (BLOCK_VALUES / height.max(width)).max(8).next_multiple_of(8).min(steps.max(1));
        let (mut inputs, mut features) = (vec![0.0; width * block], vec![0.0; height * block]);
        for first in (0..steps).step_by(block) {
            let count = block.min(steps - first);
            let (inputs, features) = (&mut inputs[..width * count], &mut features[..height * count]);
            (first..).zip(inputs.chunks_exact_mut(width)).for_each(|(step, input)| read(step, input));
            self.encode(memory, inputs, features).map_err(|error| error.delayed(first))?;
            take(first, series_of(features, height, count)).map_err(|error| error.delayed(first))?;
        }
        Ok(())
    }

    /// Scales consecutive `inputs` in place, and writes their consecutive features. It allocates nothing.
    pub(super) fn encode(&self, memory: &mut Memory, inputs: &mut [f64], features: &mut [f64]) -> Result<()> {
        let (width, height) = (self.inputs(), self.features());
        let steps = if inputs.len() == width { 1 } else { inputs.len() / width };
        (0..steps).for_each(|step| self.scaling.apply(&mut inputs[step * width..][..width]));

        let (layers, history) = match memory {
            Memory::Single { layers, history } => (layers, history),
            Memory::Copies(copies) => {
                let mut steps = inputs.chunks_exact(width).zip(features.chunks_exact_mut(height)).enumerate();
                return steps.try_for_each(|(step, (input, features))| {
                    copies.step(self, input, features)?;
                    let fault = first_non_finite(series_of(features, height, 1));
                    fault.map_or(Ok(()), |_| Err(echoform_reservoir::Error::Overflow { step }.into()))
                });
            }
        };
        let (mut matrix, mut at) = (DMatrixViewMut::from_slice(features, height, steps), 0);
        for (reservoir, state) in self.reservoirs.iter().zip(layers) {
            let rows = at..at + reservoir.nodes();
            if at == 0 {
                reservoir.run_into(state, series_of(inputs, width, steps), matrix.rows_range_mut(rows))?;
            } else {
                let (below, own) = matrix.rows_range_pair_mut(at - reservoir.inputs()..at, rows);
                reservoir.run_into(state, &below, own)?;
            }
            at += reservoir.nodes();
        }
        for step in 0..steps {
            let (input, features) =
                (&inputs[step * width..][..width], &mut features[step * height..][..height]);
            self.finish::<1>(history, input, features)?;
        }
        Ok(())
    }

    /// Completes one step's `features`, which begin with the nodes, for `LANES` interleaved runs.
    #[inline]
    pub(super) fn finish<const LANES: usize>(
        &self,
        history: &mut [f64],
        input: &[f64],
        mut features: &mut [f64],
    ) -> Result<()> {
        for reservoir in &self.reservoirs {
            let (nodes, rest) = features.split_at_mut(reservoir.nodes() * LANES);
            nodes[..self.squared.count(reservoir.nodes()) * LANES].iter_mut().for_each(|node| *node *= *node);
            features = rest;
        }
        Ok(self.delays.step::<LANES>(history, input, features)?)
    }
}

impl Error {
    /// Counts the step of a layer's error, which saw only a block, from the start of the whole call.
    pub(super) fn delayed(mut self, first: usize) -> Self {
        use {echoform_readout as readout, echoform_reservoir as reservoir};
        if let Self::Reservoir(
            reservoir::Error::Overflow { step } | reservoir::Error::NonFinite { step, .. },
        )
        | Self::Readout(readout::Error::NonFinite { step, .. }) = &mut self
        {
            *step += first;
        }
        self
    }
}
