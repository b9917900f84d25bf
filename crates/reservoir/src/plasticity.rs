//! Adapting a reservoir to its input without targets.

use echoform_linalg::{Packed, Signal};
use serde::{Deserialize, Serialize};

use crate::carry::Carry;
use crate::dynamics::{Activation, Dynamics};
use crate::error::{Error, Result, require};
use crate::reservoir::Reservoir;
use crate::update::UpdateRule;

/// Intrinsic plasticity (Schrauwen et al., 2008): each node learns a gain and a bias that bring its values
/// towards a normal distribution under `tanh`, or an exponential one under the sigmoid.
///
/// ```
/// use echoform_reservoir::{IntrinsicPlasticity, ReservoirSpec};
///
/// let inputs: Vec<f64> = (0..500).map(|step| f64::from(step * step).sin()).collect();
/// let plasticity = IntrinsicPlasticity { deviation: 0.2, ..Default::default() };
/// let adapted = plasticity.adapt(&ReservoirSpec::new(30).build(1)?, &inputs)?;
/// assert_eq!(adapted.nodes(), 30);
/// # Ok::<(), echoform_reservoir::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct IntrinsicPlasticity {
    /// The mean to aim for, which under the sigmoid must be above 0. Default: 0.
    pub mean: f64,
    /// The standard deviation to aim for under `tanh`. Default: 0.2.
    pub deviation: f64,
    /// The learning rate. Default: 5e-4.
    pub rate: f64,
    /// The passes over the inputs, from 1 to 10,000. Default: 1.
    pub epochs: usize,
}

impl Default for IntrinsicPlasticity {
    fn default() -> Self {
        Self { mean: 0.0, deviation: 0.2, rate: 5e-4, epochs: 1 }
    }
}

impl IntrinsicPlasticity {
    /// The reservoir with what it learnt from `inputs`, starting at state 0, folded into its weights.
    ///
    /// # Errors
    /// If a setting is out of range, the inputs do not fit or are not finite, the learning overflows, or the
    /// reservoir has a leak, substeps, squared nodes or another activation.
    pub fn adapt<'a>(&self, reservoir: &Reservoir, inputs: impl Into<Signal<'a>>) -> Result<Reservoir> {
        let inputs = inputs.into().columns();
        let (dynamics, nodes) = (reservoir.dynamics(), reservoir.nodes());
        self.validate(reservoir)?;
        reservoir.check_inputs(inputs.view())?;
        let rule = UpdateRule::new(Dynamics { gain: 1.0, ..dynamics }, &vec![0.0; nodes])?;
        let (mut state, mut gains) = (rule.state(), vec![1.0; nodes]);
        let [mut shifts, mut sums, mut drive, mut arguments] = [(); 4].map(|()| vec![0.0; nodes]);
        for step in (0..self.epochs).flat_map(|_| 0..inputs.view().ncols()) {
            reservoir.recurrent_weights().multiply(state.values(), &mut sums)?;
            reservoir.input_weights().multiply(inputs.view().column(step).as_slice(), &mut drive)?;
            for node in 0..nodes {
                sums[node] = dynamics.gain * sums[node] + drive[node] + reservoir.bias()[node];
                arguments[node] = gains[node] * sums[node] + shifts[node];
            }
            rule.apply(&mut state, &arguments)?;
            for (node, &value) in state.values().iter().enumerate() {
                let gradient = self.gradient(dynamics.activation, value);
                gains[node] += self.rate * (gains[node].recip() + gradient * sums[node]);
                shifts[node] += self.rate * gradient;
            }
            if !echoform_linalg::all_finite(&gains) {
                return Err(Error::Overflow { step });
            }
        }
        let scaled = |weights: &Packed| {
            let entries = weights.entries().map(|(row, column, weight)| (row, column, gains[row] * weight));
            Packed::from_entries(nodes, weights.columns(), entries)
        };
        let bias = Vec::from_iter((0..nodes).map(|node| gains[node] * reservoir.bias()[node] + shifts[node]));
        Reservoir::new(
            scaled(reservoir.recurrent_weights())?,
            scaled(reservoir.input_weights())?,
            &bias,
            dynamics,
        )
    }

    /// Minus the derivative, by a node's bias, of the Kullback-Leibler divergence from the target distribution.
    fn gradient(&self, activation: Activation, value: f64) -> f64 {
        let (mean, variance) = (self.mean, self.deviation.powi(2));
        match activation {
            Activation::Tanh => -2.0 * value - (value - mean) * (1.0 - value * value) / variance,
            _ => 1.0 - 2.0 * value - value * (1.0 - value) / mean,
        }
    }

    fn validate(&self, reservoir: &Reservoir) -> Result<()> {
        let (&Self { mean, deviation, rate, epochs }, dynamics) = (self, reservoir.dynamics());
        let lowest = match dynamics.activation {
            Activation::Tanh => -1.0,
            Activation::Sigmoid => 0.0,
            _ => return Err(Error::NotPlastic),
        };
        let plain = Dynamics { gain: dynamics.gain, activation: dynamics.activation, ..Dynamics::default() };
        if dynamics != plain || *reservoir.carry() != Carry::Leaky {
            return Err(Error::NotPlastic);
        }
        require(mean > lowest && mean < 1.0, "mean", mean, "inside the activation's range")?;
        require(deviation > 0.0 && deviation <= 1.0, "deviation", deviation, "above 0 and at most 1")?;
        require(rate > 0.0 && rate <= 1.0, "rate", rate, "above 0 and at most 1")?;
        require((1..=10_000).contains(&epochs), "epochs", epochs as f64, "from 1 to 10,000")
    }
}
