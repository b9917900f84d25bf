//! One copy of the pipeline for eight runs at once. Each lane gives the same bits as that run alone.

use echoform_linalg::simd::{Line, flatten, flatten_mut};
use echoform_reservoir::Batch;

use super::Esn;
use crate::Result;

pub(super) const LANES: usize = 8;

#[derive(Debug, Clone)]
pub(super) struct Stack {
    batches: Vec<Batch>,
    history: Vec<Line<f64>>,
}

impl Stack {
    /// With every lane at rest.
    pub fn new(esn: &Esn) -> Self {
        let batch = |reservoir| Batch::new(&[reservoir]).expect("one reservoir is a valid batch");
        let mut stack = Self {
            batches: esn.reservoirs().iter().map(batch).collect(),
            history: vec![Line::zero(); esn.delays.history()],
        };
        stack.reset(esn);
        stack
    }

    /// Puts every lane at rest.
    pub fn reset(&mut self, esn: &Esn) {
        self.memory_mut().zip(&esn.rest).for_each(|(line, &value)| *line = Line::splat(value));
    }

    /// The nodes of each reservoir, then the past inputs.
    pub fn memory(&self) -> impl Iterator<Item = &Line<f64>> {
        self.batches.iter().flat_map(Batch::states).chain(&self.history)
    }

    pub fn memory_mut(&mut self) -> impl Iterator<Item = &mut Line<f64>> {
        self.batches.iter_mut().flat_map(Batch::states_mut).chain(&mut self.history)
    }

    /// Whether it holds this pipeline's weights, as it must, since it runs them itself.
    pub fn runs(&self, esn: &Esn) -> bool {
        self.history.len() == esn.delays.history()
            && self.batches.iter().map(Batch::reservoir).eq(esn.reservoirs())
    }

    /// Takes in the scaled `input`, and writes the features.
    #[inline]
    pub fn step(&mut self, esn: &Esn, input: &[Line<f64>], features: &mut [Line<f64>]) -> Result<()> {
        let (mut heard, mut at) = (input, 0);
        for batch in &mut self.batches {
            batch.step(heard)?;
            heard = batch.states();
            features[at..][..heard.len()].copy_from_slice(heard);
            at += heard.len();
        }
        esn.finish::<LANES>(flatten_mut(&mut self.history), flatten(input), flatten_mut(features))
    }
}
