//! The blocks' states in many runs at once. Each lane gives the same bits as that run alone.

use std::hint::black_box;

use echoform_linalg::Real;
use echoform_linalg::simd::{Line, flatten, flatten_mut, vectorised};
use echoform_reservoir::Batch;

use super::block::{Block, Kind, Placed, finish_all};
use super::precision::Precision;
use crate::error::Result;

/// The runs of a *part*: as many as a line of inputs or features holds.
pub(crate) const LANES: usize = 8;

/// The scaled input of a part, and where its features go.
pub(super) type Part<'a> = (&'a [Line<f64>], &'a mut [Line<f64>]);

/// How many parts advance together. A line of an `f32` reservoir holds two.
pub(super) fn parts(precision: Precision) -> usize {
    size_of::<f64>() / precision.bytes()
}

#[derive(Debug, Clone)]
pub(super) struct LaneRun {
    states: Vec<BlockState>,
    /// Room for one lane of a user's block.
    scratch: Vec<f64>,
}

#[derive(Debug, Clone)]
enum BlockState {
    Nodes(Box<Batch>),
    /// With room for the input.
    SingleNodes(Box<Batch<f32>>, Vec<Line<f32>>),
    /// Those of each part.
    Values(Vec<Vec<Line<f64>>>),
}

impl LaneRun {
    /// With every value at 0.
    pub fn new(blocks: &[Placed]) -> Self {
        let valid = "one reservoir is a valid batch";
        let state = |block: &Placed| match (&block.kind, &block.single) {
            (_, Some(single)) => BlockState::SingleNodes(
                Batch::new(&[&**single]).expect(valid).into(),
                vec![Line::zero(); single.inputs()],
            ),
            (Kind::Reservoir(reservoir), _) => {
                BlockState::Nodes(Batch::new(&[&**reservoir]).expect(valid).into())
            }
            (kind, _) => {
                BlockState::Values(vec![vec![Line::zero(); kind.sizes()[2]]; parts(block.precision)])
            }
        };
        let own = blocks.iter().filter(|block| matches!(block.kind, Kind::Own { .. }));
        let room = own.map(|block| block.kind.sizes().iter().sum()).max().unwrap_or(0);
        Self { states: blocks.iter().map(state).collect(), scratch: vec![0.0; room] }
    }

    /// Whether it holds these blocks' weights, as it must, since it runs them itself.
    pub fn fits(&self, blocks: &[Placed]) -> bool {
        let fits = |(block, state): (&Placed, &BlockState)| match (&block.kind, state) {
            (Kind::Reservoir(reservoir), BlockState::Nodes(batch)) => {
                block.single.is_none() && **reservoir == *batch.reservoir()
            }
            (_, BlockState::SingleNodes(batch, _)) => block.single.as_deref() == Some(batch.reservoir()),
            (Kind::Delays(map), BlockState::Values(values)) => map.history() == values[0].len(),
            (kind @ Kind::Own { .. }, BlockState::Values(values)) => {
                kind.sizes()[2] == values[0].len() && kind.sizes().iter().sum::<usize>() <= self.scratch.len()
            }
            _ => false,
        };
        blocks.len() == self.states.len() && blocks.iter().zip(&self.states).all(fits)
    }

    /// Appends one lane's values, of one block after another.
    pub fn store(&self, lane: usize, values: &mut Vec<f64>) {
        for state in &self.states {
            match state {
                BlockState::Nodes(batch) => values.extend(batch.lane(lane)),
                BlockState::SingleNodes(batch, _) => values.extend(batch.lane(lane).map(f64::from)),
                BlockState::Values(own) => {
                    values.extend(own[lane / LANES].iter().map(|line| line[lane % LANES]))
                }
            }
        }
    }

    /// Reads back what [`store`](Self::store) wrote, and returns the values that are left.
    pub fn restore<'a>(&mut self, lane: usize, values: &'a [f64]) -> &'a [f64] {
        fn fill<'a, T: Real>(lines: &mut [Line<T>], lane: usize, values: &'a [f64]) -> &'a [f64] {
            lines.iter_mut().zip(values).for_each(|(line, &value)| line[lane] = T::of(value));
            &values[lines.len()..]
        }
        self.states.iter_mut().fold(values, |values, state| match state {
            BlockState::Nodes(batch) => fill(batch.states_mut(), lane, values),
            BlockState::SingleNodes(batch, _) => fill(batch.states_mut(), lane, values),
            BlockState::Values(own) => fill(&mut own[lane / LANES], lane % LANES, values),
        })
    }

    /// Takes in the input of the first `parts`, and writes their features.
    #[inline]
    pub fn step(&mut self, blocks: &[Placed], parts: &mut [Part]) -> Result<()> {
        for (block, state) in blocks.iter().zip(&mut self.states) {
            match state {
                BlockState::Nodes(batch) => {
                    let (input, own) = block.connect(parts[0].0, parts[0].1);
                    batch.step(input)?;
                    own.copy_from_slice(batch.states());
                }
                BlockState::SingleNodes(batch, room) => step_single(block, batch, room, parts)?,
                BlockState::Values(values) => {
                    for ((input, features), values) in parts.iter_mut().zip(values) {
                        let ((input, own), precision) = (block.connect(input, features), block.precision);
                        match &block.kind {
                            Kind::Delays(map) => precision.step_delays::<LANES>(
                                map,
                                flatten_mut(values),
                                flatten(input),
                                flatten_mut(own),
                            )?,
                            Kind::Own { block, .. } => {
                                step_each_lane(&*block.0, values, input, own, &mut self.scratch);
                                precision.round_all(flatten_mut(own));
                            }
                            Kind::Reservoir(_) => unreachable!("the state fits"),
                        }
                    }
                }
            }
        }
        parts.iter_mut().for_each(|part| finish_all::<LANES>(blocks, flatten_mut(part.1)));
        Ok(())
    }
}

fn step_single(
    block: &Placed,
    batch: &mut Batch<f32>,
    room: &mut [Line<f32>],
    parts: &mut [Part],
) -> Result<()> {
    vectorised(
        #[inline(always)]
        || {
            for (part, (input, features)) in parts.iter_mut().enumerate() {
                for (single, &line) in room.iter_mut().zip(block.connect(input, features).0) {
                    let half = &mut single[part * LANES..][..LANES];
                    for lane in 0..LANES {
                        half[lane] = line[lane] as f32;
                    }
                    black_box(());
                }
            }
            batch.step(room)?;
            for (part, (input, features)) in parts.iter_mut().enumerate() {
                for (line, single) in block.connect(input, features).1.iter_mut().zip(batch.states()) {
                    // A copy cannot overlap the features, so this vectorises.
                    let half = single.as_chunks::<LANES>().0[part];
                    for lane in 0..LANES {
                        line[lane] = half[lane].into();
                    }
                    // Without a barrier the loop is vectorised across the nodes, by gathers and scatters.
                    black_box(());
                }
            }
            Ok(())
        },
    )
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
