//! The blocks' states in one run, with the SIMD lanes spread over the nodes.

use echoform_reservoir::State;
use nalgebra::DMatrixViewMut;

use super::block::{Kind, Placed};
use crate::error::Result;
use crate::input::Series;

#[derive(Debug, Clone)]
pub(super) struct SingleRun(Vec<BlockState>);

#[derive(Debug, Clone)]
enum BlockState {
    Nodes(State),
    Values(Vec<f64>),
}

impl SingleRun {
    /// With every value at 0.
    pub fn new(blocks: &[Placed]) -> Self {
        let state = |block: &Placed| match &block.kind {
            Kind::Reservoir(reservoir) => BlockState::Nodes(reservoir.state()),
            kind => BlockState::Values(vec![0.0; kind.sizes()[2]]),
        };
        Self(blocks.iter().map(state).collect())
    }

    #[inline]
    pub fn fits(&self, blocks: &[Placed]) -> bool {
        let fits = |(block, state): (&Placed, &BlockState)| match (&block.kind, state) {
            (Kind::Reservoir(reservoir), BlockState::Nodes(nodes)) => {
                reservoir.nodes() == nodes.values().len()
            }
            (Kind::Reservoir(_), _) | (_, BlockState::Nodes(_)) => false,
            (kind, BlockState::Values(values)) => kind.sizes()[2] == values.len(),
        };
        blocks.len() == self.0.len() && blocks.iter().zip(&self.0).all(fits)
    }

    #[inline]
    pub fn store(&self, values: &mut Vec<f64>) {
        for state in &self.0 {
            values.extend_from_slice(match state {
                BlockState::Nodes(nodes) => nodes.values(),
                BlockState::Values(own) => own,
            });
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
                BlockState::Values(own) => {
                    let saved = take(own.len());
                    own.copy_from_slice(saved);
                }
            }
        }
    }

    /// Writes the `features` of consecutive scaled `inputs`, one block after another. It allocates nothing.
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
                (kind, BlockState::Values(values)) => {
                    for step in 0..steps {
                        let input = inputs.column(step);
                        let (input, own) = block.connect(input.as_slice(), &mut features[step * height..]);
                        match kind {
                            Kind::Delays(map) => map.step::<1>(values, input, own)?,
                            Kind::Own { block, .. } => block.0.step(values, input, own),
                            Kind::Reservoir(_) => unreachable!("the state fits"),
                        }
                    }
                }
                _ => unreachable!("the state fits"),
            }
        }
        for block in blocks.iter().filter(|block| block.squared > 0 || block.gain != 1.0) {
            (0..steps).for_each(|step| block.finish::<1>(&mut features[step * height..]));
        }
        Ok(())
    }
}
