//! The recipe for every echo state model.

use echoform_readout::{Delays, Pooling, Ridge, Separator, Squared};
use echoform_reservoir::{Activation, Bias, Reservoir, ReservoirSpec, Topology, WiringCache, random};
use serde::{Deserialize, Serialize};

use super::{Esn, Scale, Scaling};
use crate::error::{check_size, require};
use crate::symmetry::{Action, Symmetry};
use crate::{Error, Result};

/// One reservoir of a stack.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Layer {
    /// Drawn from this recipe, whose seed is combined with that of the [`EsnSpec`].
    Random(ReservoirSpec),
    /// Your own weights.
    Own(#[serde(with = "super::file::own_reservoir")] Box<Reservoir>),
}

impl From<ReservoirSpec> for Layer {
    fn from(spec: ReservoirSpec) -> Self {
        Self::Random(spec)
    }
}

impl From<Reservoir> for Layer {
    fn from(reservoir: Reservoir) -> Self {
        Self::Own(Box::new(reservoir))
    }
}

/// The recipe for an echo state model. Start from [`Esn::spec`]; each setting has a chainable setter.
///
/// ```
/// use echoform::Esn;
/// use echoform::reservoir::{ReservoirSpec, Topology};
///
/// let deep = Esn::spec(100).topology(Topology::Ring).stack(ReservoirSpec::new(50).leak(0.3)).penalty(1e-8);
/// assert_eq!(deep.layers.len(), 2);
/// ```
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct EsnSpec {
    /// The reservoirs. The first hears the input, each other the one before it, and the readout all of them.
    pub layers: Vec<Layer>,
    /// The share of each reservoir's nodes that the readout sees squared. Default: 0.
    pub squared_fraction: f64,
    /// What the readout sees of the input itself. Default: its present value.
    pub delays: Delays,
    /// How inputs and targets are scaled. Default: to mean 0 and standard deviation 1.
    pub scale: Scale,
    /// How the readout is trained. Default: ridge regression with an automatic penalty.
    pub readout: Separator,
    /// Steps at the start of each training series that only drive the reservoirs. Default: a tenth of the
    /// series, and at most 200. A classifier has none.
    pub washout: Option<usize>,
    /// The standard deviation of noise added to the scaled input and feedback in training. Default: 0.
    pub noise: f64,
    /// Whether a regressor hears its last output, after its inputs. Default: no. A forecaster always does.
    pub feedback: bool,
    /// A closed loop has diverged once an output, scaled, is this many times the largest seen. Default: 5.
    pub divergence: f64,
    /// How a classifier summarises a sequence. Default: the mean and the last step, unless
    /// cross-validation clearly prefers segments.
    pub pooling: Option<Pooling>,
    /// A group with which the model commutes exactly. Default: none.
    pub symmetry: Option<Symmetry>,
    /// The source of all random draws.
    pub seed: u64,
}

impl Default for EsnSpec {
    fn default() -> Self {
        Self {
            layers: vec![ReservoirSpec::default().into()],
            squared_fraction: 0.0,
            delays: Delays::PRESENT,
            scale: Scale::Standard,
            readout: Ridge::default().into(),
            washout: None,
            noise: 0.0,
            feedback: false,
            divergence: 5.0,
            pooling: None,
            symmetry: None,
            seed: 0,
        }
    }
}

impl Esn {
    /// The default recipe with one random reservoir of this many nodes.
    pub fn spec(nodes: usize) -> EsnSpec {
        EsnSpec::new(ReservoirSpec::new(nodes))
    }

    /// The recipe for a next-generation reservoir computer: no reservoir, but the last `taps` inputs and their
    /// products up to `degree`.
    pub fn next_generation(taps: usize, degree: usize) -> EsnSpec {
        EsnSpec { layers: Vec::new(), delays: Delays { taps, stride: 1, degree }, ..EsnSpec::default() }
    }
}

macro_rules! layer_setters {
    ($($field:ident: $type:ty),*) => {$(
        #[doc = concat!("Sets [`ReservoirSpec::", stringify!($field), "()`] in every random layer so far.")]
        #[must_use]
        pub fn $field(self, $field: $type) -> Self {
            self.map_layers(|layer| layer.$field($field))
        }
    )*};
}

impl EsnSpec {
    /// The default recipe around one [`ReservoirSpec`] or one [`Reservoir`] of your own.
    pub fn new(layer: impl Into<Layer>) -> Self {
        Self { layers: vec![layer.into()], ..Self::default() }
    }

    /// Adds a reservoir that hears the last one.
    #[must_use]
    pub fn stack(mut self, layer: impl Into<Layer>) -> Self {
        self.layers.push(layer.into());
        self
    }

    crate::setters!(
        squared_fraction: f64, delays: Delays, scale: Scale, readout: impl Into<Separator>, washout: usize,
        noise: f64, feedback: bool, divergence: f64, pooling: Pooling, symmetry: impl Into<Option<Symmetry>>, seed: u64
    );
    layer_setters!(
        topology: Topology, spectral_radius: f64, leak: f64, input_scale: f64, bias: Bias, activation: Activation
    );

    /// Changes every random layer so far.
    #[must_use]
    pub fn map_layers(mut self, change: impl Fn(ReservoirSpec) -> ReservoirSpec) -> Self {
        for layer in &mut self.layers {
            if let Layer::Random(spec) = layer {
                *spec = change(*spec);
            }
        }
        self
    }

    /// Fixes the readout's penalty.
    #[must_use]
    pub fn penalty(self, penalty: f64) -> Self {
        Self { readout: self.readout.penalty(penalty), ..self }
    }

    /// The untrained pipeline for inputs that are scaled like this.
    ///
    /// # Errors
    /// If a setting is out of range, there are no input channels, or there are not 1 to 32,000 features.
    pub fn build(&self, scaling: Scaling) -> Result<Esn> {
        self.build_with(scaling, &WiringCache::new())
    }

    pub(super) fn build_with(&self, scaling: Scaling, cache: &WiringCache) -> Result<Esn> {
        self.validate()?;
        let mut inputs = scaling.channels();
        let delays = self.delays.build(inputs)?;
        let features = self.layers.iter().fold(delays.features(), |sum, layer| match layer {
            Layer::Random(spec) => sum.saturating_add(spec.nodes),
            Layer::Own(reservoir) => sum.saturating_add(reservoir.nodes()),
        });
        let name = "the number of features (nodes and delayed input rows)";
        require(features <= 32_000, name, features as f64, "at most 32,000")?;
        let mut reservoirs = Vec::new();
        for (depth, layer) in (0..).zip(&self.layers) {
            let seed = if depth == 0 { self.seed } else { random::sub_seed(self.seed, "layer", depth) };
            let reservoir = match layer {
                Layer::Random(spec) => cache.build(&spec.seed(seed.wrapping_add(spec.seed)), inputs)?,
                Layer::Own(reservoir) => Reservoir::clone(reservoir),
            };
            check_size("a reservoir's number of inputs", inputs, reservoir.inputs())?;
            inputs = reservoir.nodes();
            reservoirs.push(reservoir);
        }
        let images = self
            .symmetry
            .as_ref()
            .map_or(Ok(Vec::new()), |symmetry| symmetry.heard(scaling.channels(), self.feedback))?;
        let squared = Squared::fraction(self.squared_fraction)?;
        Esn::new(scaling.commuting_with(&images), reservoirs, squared, delays, None)?.with_images(images)
    }

    /// How each element of the symmetry acts on this many outputs. Empty if there is none.
    pub(super) fn actions_on(&self, outputs: usize) -> Result<Vec<Action>> {
        self.symmetry.as_ref().map_or(Ok(Vec::new()), |symmetry| symmetry.on_outputs(outputs))
    }

    /// Checks the settings that do not depend on the data.
    pub(super) fn validate(&self) -> Result<()> {
        require((0.0..=1e30).contains(&self.noise), "noise", self.noise, "from 0 to 1e30")?;
        let divergence = self.divergence;
        require(
            divergence >= 1.0 && divergence.is_finite(),
            "divergence",
            divergence,
            "finite and at least 1",
        )?;
        Squared::fraction(self.squared_fraction)?;
        self.pooled().parts()?;
        self.random_layers().try_for_each(|layer| layer.validate(1))?;
        Ok(self.readout.validate()?)
    }

    /// The pooling, once none is left to choose.
    pub(super) fn pooled(&self) -> Pooling {
        self.pooling.unwrap_or(Pooling::Both)
    }

    pub(super) fn random_layers(&self) -> impl Iterator<Item = &ReservoirSpec> {
        self.layers.iter().filter_map(|layer| if let Layer::Random(spec) = layer { Some(spec) } else { None })
    }

    pub(super) fn ridge(&self) -> Result<Ridge> {
        match self.readout {
            Separator::Ridge(ridge) => Ok(ridge),
            _ => Err(Error::Unsupported("a margin readout is only for classifiers")),
        }
    }
}
