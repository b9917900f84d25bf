//! What a model gains from its system's symmetry.

use echoform::Esn;
use echoform::bayes::Space;
use echoform::esn::Scale;
use echoform::reservoir::Bias;
use echoform::symmetry::{Action, Symmetry};
use serde::{Deserialize, Serialize};

use super::scores::valid_time;
use super::{Method, regression, until_divergence};
use crate::Result;
use crate::systems::{Flow, Lorenz63, Lorenz96};

/// The ways in which a reservoir can meet a sign symmetry.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Variant {
    /// No bias and no centring, so that the features are odd in all inputs together.
    Odd,
    /// The same, with half of the nodes squared.
    Squared,
    /// An ordinary biased reservoir, which knows nothing of the symmetry.
    Plain,
    /// The same, run on every image of the input and made exactly equivariant.
    Equivariant,
}

impl Variant {
    /// This variant, tuned on `budget` candidates. The biased ones search the default space, and the others
    /// its spectral radius, leak and input scale.
    pub fn method(self, nodes: usize, symmetry: &Symmetry, budget: usize) -> Method {
        let spec = Esn::spec(nodes).choose(false);
        let squared_fraction = match self {
            Self::Plain => return Method::tuned(spec, budget),
            Self::Equivariant => return Method::tuned(spec.symmetry(symmetry.clone()), budget),
            Self::Odd => 0.0,
            Self::Squared => 0.5,
        };
        let mut space = Space::new();
        (space.linear("spectral_radius", 0.01..=1.4))
            .and(space.log("leak", 0.02..=1.0))
            .and(space.log("input_scale", 0.0003..=3.0))
            .expect("the ranges are valid");
        let spec = spec.bias(Bias::Constant(0.0)).scale(Scale::Uncentred).squared_fraction(squared_fraction);
        Method::tuned(spec, budget).space(space)
    }
}

impl Lorenz63 {
    /// The flip (x, y, z) → (−x, −y, z).
    pub fn symmetry() -> Symmetry {
        Action::flip(3, [0, 1])
            .and_then(|flip| Symmetry::of_series([flip]))
            .expect("a flip generates a group")
    }

    /// The same flip, for a map from (x, y) to z.
    pub fn inference_symmetry() -> Symmetry {
        let group = || Symmetry::new([(Action::flip(2, [0, 1])?, Action::identity(1)?)]);
        group().expect("a flip generates a group")
    }
}

impl Lorenz96 {
    /// The rotations of the ring.
    ///
    /// # Errors
    /// If there are more than 256 sites.
    pub fn symmetry(&self) -> Result<Symmetry> {
        Ok(Symmetry::of_series([Action::shift(self.sites, 1)?])?)
    }
}

/// The NRMSE of Lorenz-63's z inferred from x and y, on the 5,000 steps after 5,000 of training.
///
/// # Errors
/// If the model cannot be made.
pub fn lorenz_inference(method: &Method, seed: u64) -> Result<f64> {
    let series = Lorenz63::default().series(10_000, seed)?;
    regression(method, series.rows(0, 2), series.rows(2, 1), 5000, seed)
}

/// The times for which 16 forecasts of Lorenz-96, after `training` steps, stay within 0.4 standard deviations.
///
/// They are in the system's own time units, and at most 20.
///
/// # Errors
/// If the system or the model cannot be made.
pub fn lorenz96_valid_times(
    system: Lorenz96,
    training: usize,
    method: &Method,
    seed: u64,
) -> Result<Vec<f64>> {
    let (starts, history, horizon) = (16, 200, 400);
    let series = system.series(training.saturating_add(starts * history + horizon), seed)?;
    let (model, spread) =
        (method.forecaster(series.columns(0, training), seed)?, vec![series.variance().sqrt(); system.sites]);
    let origins = (1..=starts).map(|start| training + start * history);
    let histories = origins.clone().map(|origin| series.columns(origin - history, history));
    let time = |(forecast, origin)| {
        valid_time(forecast, series.columns(origin, horizon), &spread, Lorenz96::SAMPLING.interval)
    };
    until_divergence(&model, histories, horizon)?.iter().zip(origins).map(time).collect()
}
