//! The blocks' states in one run, with the SIMD lanes spread over the nodes.

use echoform_linalg::contiguous;
use echoform_reservoir::State;
use nalgebra::{DMatrixView, DMatrixViewMut};

use super::block::{Kind, Placed, finish_all};
use crate::error::{Error, Result};
use crate::input::Series;

#[derive(Debug, Clone)]
pub(super) struct SingleRun(Vec<BlockState>);

#[derive(Debug, Clone)]
enum BlockState {
    Nodes(State),
    /// With room to convert inputs or nodes.
    SingleNodes(State<f32>, Vec<f32>),
    Values(Vec<f64>),
}

impl SingleRun {
    /// With every value at 0.
    pub fn new(blocks: &[Placed]) -> Self {
        let state = |block: &Placed| match (&block.kind, &block.single) {
            (_, Some(single)) => {
                BlockState::SingleNodes(single.state(), vec![0.0; single.nodes().max(single.inputs())])
            }
            (Kind::Reservoir(reservoir), _) => BlockState::Nodes(reservoir.state()),
            (kind, _) => BlockState::Values(vec![0.0; kind.sizes()[2]]),
        };
        Self(blocks.iter().map(state).collect())
    }

    #[inline]
    pub fn fits(&self, blocks: &[Placed]) -> bool {
        let fits = |(block, state): (&Placed, &BlockState)| match (&block.kind, state) {
            (Kind::Reservoir(reservoir), BlockState::Nodes(nodes)) => {
                block.single.is_none() && reservoir.nodes() == nodes.values().len()
            }
            (Kind::Reservoir(reservoir), BlockState::SingleNodes(nodes, _)) => {
                block.single.is_some() && reservoir.nodes() == nodes.values().len()
            }
            (Kind::Reservoir(_), _) => false,
            (kind, BlockState::Values(values)) => kind.sizes()[2] == values.len(),
            _ => false,
        };
        blocks.len() == self.0.len() && blocks.iter().zip(&self.0).all(fits)
    }

    #[inline]
    pub fn store(&self, values: &mut Vec<f64>) {
        for state in &self.0 {
            match state {
                BlockState::Nodes(nodes) => values.extend_from_slice(nodes.values()),
                BlockState::SingleNodes(nodes, _) => {
                    values.extend(nodes.values().iter().map(|&value| f64::from(value)));
                }
                BlockState::Values(own) => values.extend_from_slice(own),
            }
        }
    }

    /// Reads back what [`store`](Self::store) wrote, which must be finite and of the right length.
    pub fn restore(&mut self, mut values: &[f64]) {
        let mut take = |count: usize| values.split_off(..count).expect("the length was checked");
        for state in &mut self.0 {
            match state {
                BlockState::Nodes(nodes) => {
                    nodes.set(take(nodes.values().len())).expect("the values were checked")
                }
                BlockState::SingleNodes(nodes, room) => {
                    room.clear();
                    let within = |&value: &f64| (value as f32).clamp(f32::MIN, f32::MAX);
                    room.extend(take(nodes.values().len()).iter().map(within));
                    nodes.set(room).expect("the values were checked")
                }
                BlockState::Values(own) => {
                    let saved = take(own.len());
                    own.copy_from_slice(saved);
                }
            }
        }
    }

    /// Writes the `features` of consecutive scaled `inputs`, one block after another. One step allocates nothing.
    #[inline]
    pub fn run(&mut self, blocks: &[Placed], inputs: Series, features: &mut [f64]) -> Result<()> {
        let (steps, height) = (inputs.ncols(), blocks[blocks.len() - 1].features.end);
        for (block, state) in blocks.iter().zip(&mut self.0) {
            match (&block.kind, state) {
                (Kind::Reservoir(reservoir), BlockState::Nodes(nodes)) => {
                    let (mut all, own) =
                        (DMatrixViewMut::from_slice(features, height, steps), block.features.clone());
                    match block.source.clone() {
                        None => reservoir.run_into(nodes, inputs, all.rows_range_mut(own))?,
                        Some(source) => {
                            let (source, own) = all.rows_range_pair_mut(source, own);
                            reservoir.run_into(nodes, &source, own)?;
                        }
                    }
                }
                (_, BlockState::SingleNodes(nodes, room)) => {
                    let single = block.single.as_ref().expect("the state fits");
                    room.clear();
                    match (block.source.clone(), contiguous(inputs)) {
                        (None, Some(inputs)) => room.extend(inputs.iter().map(|&value| value as f32)),
                        (None, None) => room.extend(inputs.iter().map(|&value| value as f32)),
                        (Some(source), _) => features.chunks_exact(height).for_each(|step| {
                            room.extend(step[source.clone()].iter().map(|&value| value as f32));
                        }),
                    }
                    single.run_widened(
                        nodes,
                        DMatrixView::from_slice(room, single.inputs(), steps),
                        DMatrixViewMut::from_slice(features, height, steps)
                            .rows_range_mut(block.features.clone()),
                    )?;
                }
                (Kind::Delays(_), _) if block.features.is_empty() => {}
                (kind, BlockState::Values(values)) => {
                    let precision = block.precision;
                    for step in 0..steps {
                        let input = inputs.column(step);
                        let (input, own) = block.connect(input.as_slice(), &mut features[step * height..]);
                        match kind {
                            Kind::Delays(map) => precision.step_delays::<1>(map, values, input, own)?,
                            Kind::Own { block, .. } => {
                                block.0.try_step(values, input, own).map_err(Error::Block)?;
                                precision.round_all(own);
                            }
                            Kind::Reservoir(_) => unreachable!("the state fits"),
                        }
                    }
                }
                _ => unreachable!("the state fits"),
            }
        }
        finish_all::<1>(blocks, features);
        Ok(())
    }
}
