//! Fitting a [`VectorClassifier`].

use nalgebra::{DMatrix, DMatrixView};

use super::embedding::{Embedding, Standard, Whitening};
use super::evidence::Calibration;
use super::filters::Filters;
use super::samples::{correlations, energy};
use super::{Aperture, VectorClassifier, VectorSpec, check_model_size, check_samples, gradient, validation};
use crate::{Error, Result, check, check_aperture};

impl VectorSpec {
    /// Trains on one sample per column, with one label each. The classes run from 0 to the highest label.
    ///
    /// # Errors
    /// If there is not one label per sample, or as [`fit_classes`](Self::fit_classes).
    pub fn fit<'a>(
        &self,
        samples: impl Into<DMatrixView<'a, f64>>,
        labels: &[usize],
    ) -> Result<VectorClassifier> {
        self.cross_validate(samples, labels)?.finish()
    }

    /// The first half of [`fit`](Self::fit), for callers that compare many fits and keep one.
    ///
    /// # Errors
    /// As [`fit`](Self::fit).
    pub fn cross_validate<'a>(
        &self,
        samples: impl Into<DMatrixView<'a, f64>>,
        labels: &[usize],
    ) -> Result<CrossValidated> {
        let samples = samples.into();
        check::same_size("the number of labels", samples.ncols(), labels.len())?;
        check::finite("the samples", samples)?;
        let classes = labels.iter().max().map_or(0, |highest| highest.saturating_add(1));
        check_model_size(samples.nrows(), classes)?;
        let mut members = vec![Vec::new(); classes];
        labels.iter().enumerate().for_each(|(at, &label)| members[label].push(at));
        self.choose_settings(members.iter().map(|members| samples.select_columns(members)).collect())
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
        self.choose_settings(classes.into_iter().map(|class| class.into().into_owned()).collect())?.finish()
    }

    fn choose_settings(&self, mut classes: Vec<DMatrix<f64>>) -> Result<CrossValidated> {
        let features = self.validate(&classes)?;
        let standard = self.standardise.then(|| Standard::learn(&classes));
        if let Some(standard) = &standard {
            classes.iter_mut().for_each(|class| *class = standard.apply(class.as_view()));
        }
        let (whitening, embedded) = Whitening::learn(self.whiten, &classes, classes[0].nrows())?;
        let energy = energy(&embedded);
        if !energy.is_finite() {
            return Err(Error::Overflow("the correlation matrix"));
        }
        let (name, allowed) =
            ("the samples' mean squared length", "from 1e-200 to 1e200, unless they are standardised");
        check::require((1e-200..=1e200).contains(&energy), name, energy, allowed)?;

        let candidates = match self.aperture {
            Aperture::CrossValidated => {
                (2..=10).map(|power| [2_f64.powi(power) / energy.sqrt(); 2]).collect()
            }
            Aperture::NormGradient => vec![gradient::apertures(&correlations(&embedded)?, energy)?],
            Aperture::Fixed(aperture) => vec![[aperture; 2]],
        };
        let (calibration, held_out_error) = validation::calibrate(self, &classes, &candidates, energy)?;
        Ok(CrossValidated { features, standard, whitening, embedded, calibration, held_out_error })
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
}

/// A fit whose settings are chosen, and whose conceptors are yet to be formed. Made by [`VectorSpec::cross_validate`].
#[derive(Debug)]
pub struct CrossValidated {
    features: usize,
    standard: Option<Standard>,
    whitening: Whitening,
    embedded: Vec<DMatrix<f64>>,
    calibration: Calibration,
    held_out_error: Option<f64>,
}

impl CrossValidated {
    /// The [held-out error](VectorClassifier::held_out_error) of the classifier.
    pub fn held_out_error(&self) -> Option<f64> {
        self.held_out_error
    }

    /// Forms the conceptors.
    ///
    /// # Errors
    /// If a correlation matrix overflows.
    pub fn finish(self) -> Result<VectorClassifier> {
        let Self { features, standard, whitening, embedded, calibration, held_out_error } = self;
        let (embedding, correlations) =
            (Embedding { features, standard, whitening: whitening.matrix()? }, correlations(&embedded)?);
        let filters = Filters::new(&correlations, &calibration)?;
        Ok(VectorClassifier { embedding, correlations, calibration, held_out_error, filters })
    }
}
