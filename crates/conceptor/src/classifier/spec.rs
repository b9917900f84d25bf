use echoform_linalg::dense::Cholesky;
use nalgebra::{DMatrix, DMatrixView};
use serde::{Deserialize, Serialize};

use super::embedding::{Embedding, Standard, whitened, whitening};
use super::evidence::Calibration;
use super::filters::Filters;
use super::validation::{self, Choice};
use super::{
    Rule, VectorClassifier, check_model_size, check_samples, correlations, energy, gradient, in_parallel,
};
use crate::{Error, Result, check, check_aperture};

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

/// The recipe for a [`VectorClassifier`], which has an example.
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

    /// Trains on one sample per column, with one label each. The classes run from 0 to the highest label.
    ///
    /// # Errors
    /// If there is not one label per sample, or as [`fit_classes`](Self::fit_classes).
    pub fn fit<'a>(
        &self,
        samples: impl Into<DMatrixView<'a, f64>>,
        labels: &[usize],
    ) -> Result<VectorClassifier> {
        self.plan(samples.into(), labels)?.finish()
    }

    /// The first half of [`fit`](Self::fit), for callers that compare many fits and keep one.
    #[doc(hidden)]
    pub fn plan(&self, samples: DMatrixView<f64>, labels: &[usize]) -> Result<Plan> {
        check::same_size("the number of labels", samples.ncols(), labels.len())?;
        check::finite("the samples", samples)?;
        let classes = labels.iter().max().map_or(0, |highest| highest.saturating_add(1));
        check_model_size(samples.nrows(), classes)?;
        let mut members = vec![Vec::new(); classes];
        labels.iter().enumerate().for_each(|(at, &label)| members[label].push(at));
        self.cross_validate(members.iter().map(|members| samples.select_columns(members)).collect())
    }

    /// Trains on one matrix of samples per class. A single class gives a detector of novelty.
    ///
    /// # Errors
    /// If there is no class or no feature; a class is empty; the widths differ; a value is not finite or
    /// overflows; all samples are 0; a fixed aperture is not finite and positive; or there are more than 10,000
    /// classes, or more than 2.5e8 for classes × features².
    pub fn fit_classes<'a>(
        &self,
        classes: impl IntoIterator<Item = impl Into<DMatrixView<'a, f64>>>,
    ) -> Result<VectorClassifier> {
        self.cross_validate(classes.into_iter().map(|class| class.into().into_owned()).collect())?.finish()
    }

    fn cross_validate(&self, mut classes: Vec<DMatrix<f64>>) -> Result<Plan> {
        let features = self.validate(&classes)?;
        let standard = self.standardise.then(|| Standard::learn(&classes));
        if let Some(standard) = &standard {
            classes.iter_mut().for_each(|class| *class = standard.apply(class.as_view()));
        }
        let size = classes[0].nrows();
        let (whitening, embedded) = self.whitened(&classes, size)?;
        let energy = energy(&embedded);
        if !energy.is_finite() {
            return Err(Error::Overflow("the correlation matrix"));
        }
        let allowed = "from 1e-200 to 1e200, unless they are standardised";
        check::require(
            (1e-200..=1e200).contains(&energy),
            "the samples' mean squared length",
            energy,
            allowed,
        )?;

        let candidates = match self.aperture {
            Aperture::CrossValidated => {
                (2..=10).map(|power| [2_f64.powi(power) / energy.sqrt(); 2]).collect()
            }
            Aperture::NormGradient => vec![gradient::apertures(&correlations(&embedded)?, energy)?],
            Aperture::Fixed(aperture) => vec![[aperture; 2]],
        };
        let Choice { apertures, rule, error, novelty_unit } =
            validation::choose(self, &classes, &candidates)?;
        // With nothing held out, a sample is novel if a tenth of a typical one's length is unexplained.
        let novelty_unit = novelty_unit.unwrap_or(energy / 100.0).max(energy * f64::EPSILON);
        let calibration =
            Calibration { apertures, sample_weight: self.sample_weight(&classes), rule, novelty_unit };
        Ok(Plan { features, standard, whitening, embedded, calibration, held_out_error: error })
    }

    /// Returns the number of features.
    fn validate(&self, classes: &[DMatrix<f64>]) -> Result<usize> {
        if let Aperture::Fixed(aperture) = self.aperture {
            check_aperture("the aperture", aperture)?;
        }
        if let Some(class) = classes.iter().position(|class| class.ncols() == 0) {
            return Err(Error::EmptyClass(class));
        }
        let features =
            classes.first().filter(|class| !class.is_empty()).ok_or(Error::Empty("the samples"))?.nrows();
        check_model_size(features, classes.len())?;
        classes.iter().try_for_each(|class| check_samples(features, class.as_view()))?;
        Ok(features)
    }

    /// The whitening, and each class after it. The samples come from a space of `size` dimensions.
    pub(super) fn whitened(
        &self,
        classes: &[DMatrix<f64>],
        size: usize,
    ) -> Result<(Option<Cholesky>, Vec<DMatrix<f64>>)> {
        let whitening = if self.whiten { whitening(classes, size)? } else { None };
        let classes = in_parallel(classes, |class| whitened(whitening.as_ref(), class.clone()))?;
        Ok((whitening, classes))
    }

    pub(super) fn sample_weight(&self, classes: &[DMatrix<f64>]) -> f64 {
        let mean_size = classes.iter().map(DMatrix::ncols).sum::<usize>() as f64 / classes.len() as f64;
        if self.refined { (mean_size + 1.0).recip() } else { 0.0 }
    }
}

/// A fit whose settings are chosen, and whose conceptors are yet to be formed.
#[doc(hidden)]
#[derive(Debug)]
pub struct Plan {
    features: usize,
    standard: Option<Standard>,
    whitening: Option<Cholesky>,
    embedded: Vec<DMatrix<f64>>,
    calibration: Calibration,
    pub held_out_error: Option<f64>,
}

impl Plan {
    pub fn finish(self) -> Result<VectorClassifier> {
        let Self { features, standard, whitening, embedded, calibration, held_out_error } = self;
        let (size, correlations) = (embedded[0].nrows(), correlations(&embedded)?);
        let matrix = |factor| whitened(Some(factor), DMatrix::identity(size, size));
        Ok(VectorClassifier {
            filters: Filters::new(&correlations, &calibration)?,
            embedding: Embedding {
                features,
                standard,
                whitening: whitening.as_ref().map(matrix).transpose()?,
            },
            correlations,
            calibration,
            held_out_error,
        })
    }
}
