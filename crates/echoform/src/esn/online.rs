//! One interface to the readouts that learn sample by sample.

use echoform_readout::{Lms, LmsLearner, Readout, Result, Rls, RlsLearner};

use crate::input::Series;

/// How a [`Learner`](super::Learner) learns. Each rule converts into it.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Online {
    /// Recursive least squares.
    Rls(Rls),
    /// Least mean squares.
    Lms(Lms),
}

impl From<Rls> for Online {
    fn from(rls: Rls) -> Self {
        Self::Rls(rls)
    }
}

impl From<Lms> for Online {
    fn from(lms: Lms) -> Self {
        Self::Lms(lms)
    }
}

#[derive(Debug, Clone)]
pub(super) enum OnlineReadout {
    Rls(Box<RlsLearner>),
    Lms(LmsLearner),
}

impl OnlineReadout {
    pub fn new(rule: Online, features: usize, targets: usize) -> Result<Self> {
        match rule {
            Online::Rls(rls) => rls.learner(features, targets).map(|learner| Self::Rls(learner.into())),
            Online::Lms(lms) => lms.learner(features, targets).map(Self::Lms),
        }
    }

    /// Predicts each sample, and then learns from it.
    pub fn learn(&mut self, features: Series, targets: Series, predictions: &mut [f64]) -> Result<()> {
        match self {
            Self::Rls(rls) => rls.learn_series(features, targets, predictions),
            Self::Lms(lms) => {
                predictions.chunks_exact_mut(targets.nrows()).enumerate().try_for_each(|(step, own)| {
                    lms.learn(features.column(step).as_slice(), targets.column(step).as_slice(), own)
                })
            }
        }
    }

    pub fn predict(&mut self, features: &[f64], predictions: &mut [f64]) -> Result<()> {
        match self {
            Self::Rls(rls) => rls.predict(features, predictions),
            Self::Lms(lms) => lms.predict(features, predictions),
        }
    }

    pub fn readout(&self) -> Result<Readout> {
        match self {
            Self::Rls(rls) => rls.readout(),
            Self::Lms(lms) => lms.readout(),
        }
    }
}
