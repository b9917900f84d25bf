//! One interface to the readouts that classify.

use echoform_linalg::{Real, Signal};
use nalgebra::DMatrixView;
use serde::{Deserialize, Serialize};

use crate::error::{Result, check_finite, check_size};
use crate::{Margin, Readout, Ridge, RidgeTrainer, class_targets};

/// How a classifier's readout, with one output per class, is trained.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Separator {
    /// Regression on [`class_targets`], at flat memory.
    Ridge(Ridge),
    /// The widest margin. It keeps all samples until it solves.
    Margin(Margin),
}

impl From<Ridge> for Separator {
    fn from(ridge: Ridge) -> Self {
        Self::Ridge(ridge)
    }
}

impl From<Margin> for Separator {
    fn from(margin: Margin) -> Self {
        Self::Margin(margin)
    }
}

impl Separator {
    /// Sets whether the readout has an intercept.
    #[must_use]
    pub fn intercept(self, intercept: bool) -> Self {
        match self {
            Self::Ridge(ridge) => ridge.intercept(intercept).into(),
            Self::Margin(margin) => margin.intercept(intercept).into(),
        }
    }

    /// Fixes the penalty.
    #[must_use]
    pub fn penalty(self, penalty: f64) -> Self {
        match self {
            Self::Ridge(ridge) => ridge.penalty(penalty).into(),
            Self::Margin(margin) => margin.penalty(penalty).into(),
        }
    }

    /// Checks the recipe.
    ///
    /// # Errors
    /// As [`Ridge::validate`] or [`Margin::validate`].
    pub fn validate(&self) -> Result<()> {
        match self {
            Self::Ridge(ridge) => ridge.validate(),
            Self::Margin(margin) => margin.validate(),
        }
    }

    /// Starts a fit that takes its samples in chunks.
    ///
    /// # Errors
    /// As [`Ridge::trainer`] or [`Margin::validate`], or with more than 10,000 classes.
    pub fn trainer(&self, features: usize, classes: usize) -> Result<SeparatorTrainer> {
        class_targets::<f64>(&[], classes)?;
        let samples = match *self {
            Self::Ridge(ridge) => Samples::Summed(ridge.trainer(features, classes)?),
            Self::Margin(margin) => {
                margin.validate().map(|()| Samples::Kept(margin, Vec::new(), Vec::new()))?
            }
        };
        Ok(SeparatorTrainer { features, classes, samples })
    }
}

/// A [`Separator`]'s fit in progress.
#[derive(Debug, Clone)]
pub struct SeparatorTrainer {
    features: usize,
    classes: usize,
    samples: Samples,
}

#[derive(Debug, Clone)]
enum Samples {
    Summed(RidgeTrainer),
    Kept(Margin, Vec<f64>, Vec<usize>),
}

impl SeparatorTrainer {
    /// Adds one sample per column.
    ///
    /// # Errors
    /// If a size is wrong, a feature is not finite, or a label is no class. Nothing is added then.
    pub fn push<'a, T: Real>(&mut self, features: impl Into<Signal<'a, T>>, labels: &[usize]) -> Result<()> {
        let features = features.into().columns();
        let (features, targets) = (features.view(), class_targets::<T>(labels, self.classes)?);
        check_size("the number of labels", features.ncols(), labels.len())?;
        match &mut self.samples {
            Samples::Summed(trainer) => trainer.push(features, &targets)?,
            Samples::Kept(_, values, known) => {
                check_size("the number of features (rows)", self.features, features.nrows())?;
                check_finite("the feature", features, known.len())?;
                values.extend(features.iter().map(|value| value.widen()));
                known.extend(labels);
            }
        }
        Ok(())
    }

    /// The readout for the samples so far.
    ///
    /// # Errors
    /// As [`RidgeTrainer::solve`] or [`Margin::fit`].
    pub fn solve(&self) -> Result<Readout> {
        match &self.samples {
            Samples::Summed(trainer) => trainer.solve(),
            Samples::Kept(margin, values, labels) => {
                margin.fit(DMatrixView::from_slice(values, self.features, labels.len()), labels, self.classes)
            }
        }
    }
}
