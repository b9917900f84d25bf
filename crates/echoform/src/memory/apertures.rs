use std::collections::{BTreeMap, HashMap};

use echoform_conceptor::check_aperture;
use serde::{Deserialize, Serialize};

use super::patterns::named;
use crate::{Error, Result};

/// The apertures of named signals. A number, or an array or map of `(name, aperture)`, converts into it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Apertures {
    /// One for all.
    Shared(f64),
    /// One for each name.
    ByName(BTreeMap<String, f64>),
}

impl Apertures {
    pub(super) fn of(&self, name: &str) -> Result<f64> {
        let aperture = match self {
            Self::Shared(aperture) => *aperture,
            Self::ByName(apertures) => {
                *apertures.get(name).ok_or_else(|| Error::MissingAperture(name.into()))?
            }
        };
        check_aperture("the aperture", aperture).map_err(|cause| named(name)(cause.into()))?;
        Ok(aperture)
    }
}

impl From<f64> for Apertures {
    fn from(aperture: f64) -> Self {
        Self::Shared(aperture)
    }
}

impl<S: Into<String>> FromIterator<(S, f64)> for Apertures {
    fn from_iter<I: IntoIterator<Item = (S, f64)>>(pairs: I) -> Self {
        Self::ByName(pairs.into_iter().map(|(name, aperture)| (name.into(), aperture)).collect())
    }
}

impl<S: Into<String>, const N: usize> From<[(S, f64); N]> for Apertures {
    fn from(pairs: [(S, f64); N]) -> Self {
        pairs.into_iter().collect()
    }
}

impl<S: Into<String>> From<HashMap<S, f64>> for Apertures {
    fn from(pairs: HashMap<S, f64>) -> Self {
        pairs.into_iter().collect()
    }
}
