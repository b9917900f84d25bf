//! Published reservoirs that differ from the leaky one only in their matrices and their carry.

use std::sync::Arc;

use echoform_linalg::{Packed, Real};
use serde::{Deserialize, Serialize};

use crate::carry::Carry;
use crate::dynamics::Dynamics;
use crate::error::{Result, check_scale};
use crate::random::{self, Distribution};
use crate::reservoir::Reservoir;
use crate::topology::Topology;

/// Which network a [`ReservoirSpec`](crate::ReservoirSpec) draws.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Variant {
    /// The leaky echo state network.
    #[default]
    Leaky,
    /// The same, with leaks that fall geometrically from `leak` in the first node to `leak / spread` in the last.
    SpreadLeaks {
        /// At least 1.
        spread: f64,
    },
    /// The edge of stability network of Ceni and Gallicchio (2023), `r ← (1 − β)·O·r + β·f(…)`, with a random
    /// orthogonal `O` and the proximity β as `leak`. A small β gives a long memory.
    Es2n,
    /// The Euler state network of Gallicchio (2022), `r ← r + ε·f((W − Wᵀ − γ·I)·r + W_in·u + b)`, with the step ε
    /// as `leak`. It neither forgets nor amplifies its past, which suits the classification of long sequences.
    EulerState {
        /// γ, a small number that keeps the steps stable.
        diffusion: f64,
    },
}

impl Variant {
    pub(crate) fn validate(self, nodes: usize) -> Result<()> {
        match self {
            Self::Leaky => Ok(()),
            Self::SpreadLeaks { spread } => {
                crate::error::require((1.0..=1e30).contains(&spread), "spread", spread, "from 1 to 1e30")
            }
            Self::Es2n => Topology::Orthogonal.validate(nodes),
            Self::EulerState { diffusion } => check_scale("diffusion", diffusion),
        }
    }

    /// This variant of a leaky reservoir.
    pub(crate) fn of<T: Real>(self, leaky: Reservoir<T>, seed: u64) -> Result<Reservoir<T>> {
        let (nodes, leak) = (leaky.nodes(), leaky.dynamics().leak);
        match self {
            Self::Leaky => Ok(leaky),
            Self::SpreadLeaks { spread } => {
                let of_node = |node: usize| leak * spread.powf(-(node as f64) / (nodes - 1).max(1) as f64);
                leaky.with_carry(Carry::Leaks((0..nodes).map(of_node).collect()))
            }
            Self::Es2n => {
                let drawn = Topology::Orthogonal.draw(
                    nodes,
                    Distribution::Normal,
                    &mut random::stream(seed, "carry"),
                );
                let entries = drawn.into_iter().map(|(row, column, weight)| (row, column, T::of(weight)));
                leaky.with_carry(Carry::Mixed(Arc::new(Packed::from_entries(nodes, nodes, entries)?)))
            }
            Self::EulerState { diffusion } => leaky.into_euler_state(diffusion),
        }
    }
}

impl<T: Real> Reservoir<T> {
    /// The [Euler state network](Variant::EulerState) whose `W` is this reservoir's `gain·W`.
    ///
    /// # Errors
    /// If `diffusion` is negative or not finite.
    pub fn into_euler_state(self, diffusion: f64) -> Result<Self> {
        check_scale("diffusion", diffusion)?;
        let (nodes, gain) = (self.nodes(), T::of(self.dynamics().gain));
        let antisymmetric = (self.recurrent_weights().entries())
            .flat_map(|(row, column, weight)| [(row, column, gain * weight), (column, row, -gain * weight)]);
        let damping = (0..nodes).map(|node| (node, node, T::of(-diffusion)));
        let recurrent = Packed::from_entries(nodes, nodes, antisymmetric.chain(damping))?;
        let dynamics = Dynamics { gain: 1.0, ..self.dynamics() };
        Self::new(recurrent, self.input_weights().clone(), self.bias(), dynamics)?.with_carry(Carry::Whole)
    }
}
