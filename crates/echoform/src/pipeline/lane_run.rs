//! The blocks' states in eight runs at once. Each lane gives the same bits as that run alone.

use echoform_linalg::simd::{Line, flatten, flatten_mut};
use echoform_reservoir::Batch;

use super::block::{Block, Kind, Placed};
use crate::error::Result;

pub(super) const LANES: usize = 8;

#[derive(Debug, Clone)]
pub(super) struct LaneRun {
    states: Vec<BlockState>,
    /// Room for one lane of a user's block.
    scratch: Vec<f64>,
}

#[derive(Debug, Clone)]
enum BlockState {
    Nodes(Box<Batch>),
    Values(Vec<Line<f64>>),
}

impl LaneRun {
    /// With every value at 0.
    pub fn new(blocks: &[Placed]) -> Self {
        let state = |block: &Placed| match &block.kind {
            Kind::Reservoir(reservoir) => {
                BlockState::Nodes(Batch::new(&[&**reservoir]).expect("one reservoir is a valid batch").into())
            }
            kind => BlockState::Values(vec![Line::zero(); kind.sizes()[2]]),
        };
        let own = blocks.iter().filter(|block| matches!(block.kind, Kind::Own { .. }));
        let room = own.map(|block| block.kind.sizes().iter().sum()).max().unwrap_or(0);
        Self { states: blocks.iter().map(state).collect(), scratch: vec![0.0; room] }
    }

    /// Whether it holds these blocks' weights, as it must, since it runs them itself.
    pub fn fits(&self, blocks: &[Placed]) -> bool {
        let fits = |(block, state): (&Placed, &BlockState)| match (&block.kind, state) {
            (Kind::Reservoir(reservoir), BlockState::Nodes(batch)) => **reservoir == *batch.reservoir(),
            (Kind::Delays(map), BlockState::Values(values)) => map.history() == values.len(),
            (kind @ Kind::Own { .. }, BlockState::Values(values)) => {
                kind.sizes()[2] == values.len() && kind.sizes().iter().sum::<usize>() <= self.scratch.len()
            }
            _ => false,
        };
        blocks.len() == self.states.len() && blocks.iter().zip(&self.states).all(fits)
    }

    /// The values of one block after another.
    pub fn values(&self) -> impl Iterator<Item = &Line<f64>> {
        self.states.iter().flat_map(|state| match state {
            BlockState::Nodes(batch) => batch.states(),
            BlockState::Values(values) => values,
        })
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Line<f64>> {
        self.states.iter_mut().flat_map(|state| match state {
            BlockState::Nodes(batch) => batch.states_mut(),
            BlockState::Values(values) => values,
        })
    }

    /// Takes in the scaled `input`, and writes the features.
    #[inline]
    pub fn step(&mut self, blocks: &[Placed], input: &[Line<f64>], features: &mut [Line<f64>]) -> Result<()> {
        for (block, state) in blocks.iter().zip(&mut self.states) {
            let (input, own) = block.connect(input, features);
            match (&block.kind, state) {
                (_, BlockState::Nodes(batch)) => {
                    batch.step(input)?;
                    own.copy_from_slice(batch.states());
                }
                (Kind::Delays(map), BlockState::Values(values)) => {
                    map.step::<LANES>(flatten_mut(values), flatten(input), flatten_mut(own))?;
                }
                (Kind::Own { block, .. }, BlockState::Values(values)) => {
                    step_each_lane(&*block.0, values, input, own, &mut self.scratch);
                }
                _ => unreachable!("the state fits"),
            }
        }
        blocks.iter().for_each(|block| block.finish::<LANES>(flatten_mut(features)));
        Ok(())
    }
}

fn step_each_lane(
    block: &dyn Block,
    state: &mut [Line<f64>],
    input: &[Line<f64>],
    features: &mut [Line<f64>],
    scratch: &mut [f64],
) {
    for lane in 0..LANES {
        scratch.iter_mut().zip(input.iter().chain(&*state)).for_each(|(value, line)| *value = line[lane]);
        let (own_input, results) = scratch.split_at_mut(input.len());
        let (own_state, own_features) = results.split_at_mut(state.len());
        block.step(own_state, own_input, &mut own_features[..features.len()]);
        state.iter_mut().chain(&mut *features).zip(results).for_each(|(line, value)| line[lane] = *value);
    }
}
