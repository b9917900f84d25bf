use std::sync::Arc;

use echoform_linalg::{Packed, Real, share_of};
use nalgebra::DMatrix;
use rand::RngExt;
use serde::{Deserialize, Serialize};

use crate::error::{Result, check_count, check_fraction, check_scale, require};
use crate::{Activation, Distribution, Dynamics, Reservoir, Topology, Variant, random};

/// The vector `b` of the update rule.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Bias {
    /// This value for every node. At 0, a `tanh` reservoir is exactly odd in its input.
    Constant(f64),
    /// Drawn like the input weights, with this scale.
    Random(f64),
}

/// Declares the spec's fields, each with a default and a chainable setter of the same name.
macro_rules! spec {
    ($($(#[$doc:meta])* $field:ident: $type:ty = $default:expr,)*) => {
        /// The recipe for a random [`Reservoir`]. The same spec always gives the same weights, and a change
        /// of scale, density or radius only rescales or masks them.
        ///
        /// ```
        /// use echoform_reservoir::{ReservoirSpec, Topology};
        ///
        /// let spec = ReservoirSpec::new(100).topology(Topology::Ring).leak(0.3).seed(7);
        /// assert_eq!(spec.build(2)?.inputs(), 2);
        /// assert!(spec.leak(2.5).build(2).is_err());
        /// # Ok::<(), echoform_reservoir::Error>(())
        /// ```
        #[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        #[non_exhaustive]
        pub struct ReservoirSpec {
            $($(#[$doc])* #[doc = concat!("\n\nDefault: `", stringify!($default), "`.")] pub $field: $type,)*
        }

        impl Default for ReservoirSpec {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }

        impl ReservoirSpec {
            $($(#[$doc])* #[must_use] pub fn $field(self, $field: $type) -> Self {
                Self { $field, ..self }
            })*
        }
    };
}

spec! {
    /// The number of nodes, from 1 to 1,000,000.
    nodes: usize = 100,
    /// The pattern of the recurrent matrix.
    topology: Topology = Topology::Bundles(10),
    /// How recurrent weights are drawn.
    weight_distribution: Distribution = Distribution::Normal,
    /// The largest eigenvalue modulus of the recurrent matrix.
    spectral_radius: f64 = 0.9,
    /// The share of the state that a substep replaces: above 0 and at most 1.
    leak: f64 = 1.0,
    /// How often the update rule is applied to each input.
    substeps: usize = 1,
    /// The nonlinearity.
    activation: Activation = Activation::Tanh,
    /// The share η_f of leading nodes whose activation is squared, as in tanh².
    squared_activation: f64 = 0.0,
    /// How input weights and a random bias are drawn.
    input_distribution: Distribution = Distribution::Uniform,
    /// The factor on the input weights. For normal weights it is the root of their variance.
    input_scale: f64 = 0.1,
    /// The probability that an input weight is not 0.
    input_density: f64 = 1.0,
    /// The bias.
    bias: Bias = Bias::Random(1.0),
    /// The kind of network.
    variant: Variant = Variant::Leaky,
    /// The source of all random draws.
    seed: u64 = 0,
}

impl ReservoirSpec {
    /// The default spec with this many nodes.
    pub fn new(nodes: usize) -> Self {
        Self::default().nodes(nodes)
    }

    /// Sets leak and substeps to integrate `ṙ = −γ·r + γ·f(…)` by Euler's method, in `substeps` steps
    /// per input. The decay `rate` γ is per input, and at most `substeps`.
    #[must_use]
    pub fn euler(self, rate: f64, substeps: usize) -> Self {
        self.leak(rate / substeps as f64).substeps(substeps)
    }

    /// Checks every parameter for a reservoir with `inputs` channels, without drawing it.
    ///
    /// # Errors
    /// With the first parameter that is out of range.
    pub fn validate(&self, inputs: usize) -> Result<()> {
        check_count("nodes", self.nodes)?;
        let weights = self.nodes as f64 * inputs as f64;
        require(weights <= 1e8, "nodes × inputs", weights, "at most 1e8")?;
        self.topology.validate(self.nodes)?;
        self.variant.validate(self.nodes)?;
        check_scale("spectral_radius", self.spectral_radius)?;
        check_scale("input_scale", self.input_scale)?;
        check_fraction("input_density", self.input_density)?;
        check_fraction("squared_activation", self.squared_activation)?;
        match self.bias {
            Bias::Constant(value) => require(value.abs() <= 1e30, "bias", value, "from −1e30 to 1e30")?,
            Bias::Random(scale) => check_scale("the bias scale", scale)?,
        }
        self.dynamics().validate(self.nodes)
    }

    fn dynamics(&self) -> Dynamics {
        Dynamics {
            gain: self.spectral_radius,
            leak: self.leak,
            substeps: self.substeps,
            activation: self.activation,
            squared_nodes: share_of(self.squared_activation, self.nodes),
        }
    }

    /// Completes a reservoir around its recurrent matrix of unit radius.
    pub(crate) fn around<T: Real>(&self, recurrent: Arc<Packed<T>>, inputs: usize) -> Result<Reservoir<T>> {
        let mut rng = random::stream(self.seed, "input");
        let input = DMatrix::from_fn(self.nodes, inputs, |_, _| {
            // Both are always drawn, so that a higher density only adds weights.
            let (weight, rank) = (self.input_distribution.sample(&mut rng), rng.random::<f64>());
            T::of(if rank < self.input_density { self.input_scale * weight } else { 0.0 })
        });
        let mut rng = random::stream(self.seed, "bias");
        let bias: Vec<T> = (0..self.nodes)
            .map(|_| match self.bias {
                Bias::Constant(value) => T::of(value),
                Bias::Random(scale) => T::of(scale * self.input_distribution.sample(&mut rng)),
            })
            .collect();
        self.variant
            .of(Reservoir::new(recurrent, Packed::from_dense(&input)?, &bias, self.dynamics())?, self.seed)
    }
}
