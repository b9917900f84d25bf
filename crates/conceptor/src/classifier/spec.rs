use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

use super::Rule;

/// How a classifier's apertures are chosen.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Aperture {
    /// The one with the fewest errors in five-fold cross-validation, of nine from 4 to 1,024 over the length
    /// of a typical sample.
    #[default]
    CrossValidated,
    /// Jaeger's rule: where `‖C‖²` grows fastest with `log α`, averaged over the classes. It is found apart
    /// for the positive and the negative conceptors, up to 1,024 over the length of a typical sample.
    NormGradient,
    /// This one, for embedded samples.
    Fixed(f64),
}

/// The recipe for a [`VectorClassifier`](super::VectorClassifier), which has an example.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct VectorSpec {
    /// Default: cross-validated.
    pub aperture: Aperture,
    /// Default: `None`, for the rule with the fewest errors in cross-validation.
    pub rule: Option<Rule>,
    /// Whether a sample joins each correlation before it is judged, with the weight of one training sample
    /// in a class of mean size. This keeps one far-off class from flattening the evidence. Default: yes.
    pub refined: bool,
    /// Whether each feature is brought to mean 0 and variance 1, and a constant is appended. Without it, units
    /// matter, and `z` and `−z` get the same class. Default: yes.
    pub standardise: bool,
    /// Whether directions are damped in which samples vary much within their classes. Default: yes.
    pub whiten: bool,
}

impl Default for VectorSpec {
    fn default() -> Self {
        Self {
            aperture: Aperture::CrossValidated,
            rule: None,
            refined: true,
            standardise: true,
            whiten: true,
        }
    }
}

impl VectorSpec {
    /// Jaeger's refined classifier: raw vectors, apertures by the norm gradient, and combined evidence.
    pub fn published() -> Self {
        Self::default().aperture(Aperture::NormGradient).rule(Rule::Combined).standardise(false).whiten(false)
    }

    /// Sets how the apertures are chosen.
    #[must_use]
    pub fn aperture(self, aperture: Aperture) -> Self {
        Self { aperture, ..self }
    }

    /// Fixes the evidence that decides.
    #[must_use]
    pub fn rule(self, rule: Rule) -> Self {
        Self { rule: Some(rule), ..self }
    }

    /// Sets whether the evidence is [refined](field@Self::refined).
    #[must_use]
    pub fn refined(self, refined: bool) -> Self {
        Self { refined, ..self }
    }

    /// Sets whether features are [standardised](field@Self::standardise).
    #[must_use]
    pub fn standardise(self, standardise: bool) -> Self {
        Self { standardise, ..self }
    }

    /// Sets whether samples are [whitened](field@Self::whiten).
    #[must_use]
    pub fn whiten(self, whiten: bool) -> Self {
        Self { whiten, ..self }
    }

    /// The weight of a sample in a correlation that it joins.
    pub(super) fn sample_weight(&self, classes: &[DMatrix<f64>]) -> f64 {
        let mean_size = classes.iter().map(DMatrix::ncols).sum::<usize>() as f64 / classes.len() as f64;
        if self.refined { (mean_size + 1.0).recip() } else { 0.0 }
    }
}
