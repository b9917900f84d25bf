use echoform_linalg::simd::{Line, flatten, flatten_mut};
use echoform_linalg::{Real, all_finite};

use crate::dynamics::Buffers;
use crate::error::{Result, check_size, require};

/// The node values of a running reservoir, with the scratch space that a step needs.
///
/// Made by [`Reservoir::state`](crate::Reservoir::state).
#[derive(Debug, Clone)]
pub struct State<T: Real = f64> {
    nodes: usize,
    pub(crate) buffers: Buffers<T>,
    /// The values at the start of the running call, restored if it fails.
    pub(crate) backup: Vec<Line<T>>,
}

impl<T: Real> State<T> {
    pub(crate) fn zeros(nodes: usize) -> Self {
        Self { nodes, buffers: Buffers::zeros(nodes.div_ceil(T::PER_LINE)), backup: Line::zeros(nodes) }
    }

    /// One value per node.
    #[inline(always)]
    pub fn values(&self) -> &[T] {
        &flatten(&self.buffers.current)[..self.nodes]
    }

    /// Replaces the values.
    ///
    /// # Errors
    /// If there is not one finite value per node.
    pub fn set(&mut self, values: &[T]) -> Result<()> {
        check_size("the state's length", self.nodes, values.len())?;
        if !all_finite(values) {
            values
                .iter()
                .try_for_each(|value| require(value.is_finite(), "a state value", value.widen(), "finite"))?;
        }
        flatten_mut(&mut self.buffers.current)[..self.nodes].copy_from_slice(values);
        Ok(())
    }

    /// Sets every node to 0.
    pub fn reset(&mut self) {
        self.buffers.current.fill(Line::zero());
    }
}

impl<T: Real> PartialEq for State<T> {
    fn eq(&self, other: &Self) -> bool {
        self.values() == other.values()
    }
}
