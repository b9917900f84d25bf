//! What one run remembers of its inputs.

use echoform_linalg::simd::Line;
use echoform_reservoir::{Reservoir, State};

use super::Esn;
use super::stack::{LANES, Stack};
use crate::Result;

#[derive(Debug, Clone)]
pub(super) enum Memory {
    /// The lanes are spread over the nodes.
    Single { layers: Vec<State>, history: Vec<f64> },
    /// Each lane runs the copy of one element of a symmetry.
    Copies(Copies),
}

#[derive(Debug, Clone)]
pub(super) struct Copies {
    count: usize,
    stacks: Vec<Stack>,
    input: Vec<Line<f64>>,
    features: Vec<Line<f64>>,
}

impl Memory {
    /// At rest.
    pub fn new(esn: &Esn) -> Self {
        if let count @ 1.. = esn.images.len() {
            let stacks = vec![Stack::new(esn); count.div_ceil(LANES)];
            let [input, features] = [esn.inputs(), esn.width()].map(|count| vec![Line::zero(); count]);
            return Self::Copies(Copies { count, stacks, input, features });
        }
        let layers = esn.reservoirs().iter().map(Reservoir::state).collect();
        let mut memory = Self::Single { layers, history: vec![0.0; esn.delays.history()] };
        memory.restore(&esn.rest).expect("the state of rest is finite");
        memory
    }

    /// Whether this pipeline can go on from it.
    #[inline]
    pub fn fits(&self, esn: &Esn) -> bool {
        match self {
            Self::Single { layers, history } => {
                let sizes = layers.iter().map(|layer| layer.values().len());
                esn.images.is_empty()
                    && history.len() == esn.delays.history()
                    && sizes.eq(esn.reservoirs().iter().map(Reservoir::nodes))
            }
            Self::Copies(Copies { count, stacks, input, .. }) => {
                (*count, input.len()) == (esn.images.len(), esn.inputs()) && stacks[0].runs(esn)
            }
        }
    }

    /// Appends the nodes of each reservoir and then the past inputs, for one copy after another.
    #[inline]
    pub fn store(&self, values: &mut Vec<f64>) {
        match self {
            Self::Single { layers, history } => {
                layers.iter().for_each(|layer| values.extend_from_slice(layer.values()));
                values.extend_from_slice(history);
            }
            Self::Copies(Copies { count, stacks, .. }) => {
                for copy in 0..*count {
                    stacks[copy / LANES].memory().for_each(|line| values.push(line[copy % LANES]));
                }
            }
        }
    }

    /// Reads back what [`store`](Self::store) wrote, and returns the values after it.
    pub fn restore<'a>(&mut self, mut values: &'a [f64]) -> Result<&'a [f64]> {
        let mut take = |count: usize| values.split_off(..count).expect("the length was checked");
        match self {
            Self::Single { layers, history } => {
                layers.iter_mut().try_for_each(|layer| layer.set(take(layer.values().len())))?;
                let past = take(history.len());
                history.copy_from_slice(past);
            }
            Self::Copies(Copies { count, stacks, .. }) => {
                for copy in 0..*count {
                    stacks[copy / LANES].memory_mut().for_each(|line| line[copy % LANES] = take(1)[0]);
                }
            }
        }
        Ok(values)
    }
}

impl Copies {
    /// Gives each copy its image of the scaled `input`, and writes the features of one copy after another.
    pub fn step(&mut self, esn: &Esn, input: &[f64], features: &mut [f64]) -> Result<()> {
        let groups = esn.images.chunks(LANES).zip(features.chunks_mut(LANES * esn.width()));
        for (stack, (images, features)) in self.stacks.iter_mut().zip(groups) {
            for (channel, line) in self.input.iter_mut().enumerate() {
                line.iter_mut()
                    .zip(images)
                    .for_each(|(value, action)| *value = action.image(channel, |source| input[source]));
            }
            stack.step(esn, &self.input, &mut self.features)?;
            for (lane, features) in features.chunks_exact_mut(esn.width()).enumerate() {
                features.iter_mut().zip(&self.features).for_each(|(feature, line)| *feature = line[lane]);
            }
        }
        Ok(())
    }
}
