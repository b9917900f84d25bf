//! Classification by the evidence that each class's conceptors give (Jaeger, 2014, §3.13).

mod dual;
mod embedding;
mod evidence;
mod file;
mod filters;
mod fit;
mod gradient;
mod samples;
mod spec;
mod validation;

use echoform_linalg::try_each;
use embedding::Embedding;
use evidence::Calibration;
pub use evidence::{Evidence, Rule};
use filters::Filters;
pub use fit::CrossValidated;
use nalgebra::{DMatrix, DMatrixView};
use samples::correlation;
pub use spec::{Aperture, VectorSpec};

use crate::{Conceptor, Error, Result, check};

/// Samples are judged this many at a time, whatever the number of threads.
const BLOCK: usize = 128;

/// A map from a vector to a class, with a novelty score. Classes can be added at any time.
///
/// Class `j` has the conceptor `C⁺` of its samples, and `C⁻`, the NOT of the conceptor of all other classes.
/// The evidence `zᵀ·C⁺·z` says that `z` is like the class, and `zᵀ·C⁻·z` that it is unlike the others.
///
/// ```
/// use echoform_conceptor::VectorSpec;
/// use echoform_conceptor::nalgebra::{self, DMatrix, dmatrix};
///
/// let around = |x: f64, y: f64| {
///     DMatrix::from_fn(2, 30, |row, at| [x, y][row] + 0.3 * ((at * at + 7 * row * at) as f64).sin())
/// };
/// let mut model = VectorSpec::default().fit_classes([&around(1.0, 1.0), &around(-1.0, -1.0)])?;
/// assert_eq!(model.predict_many(&dmatrix![-0.9, 1.1; -1.2, 0.8])?, [1, 0]);
/// assert!(model.novelty(&dmatrix![2.0; -2.0])?[0] > 1.0);
///
/// let class = model.add_class(&around(2.0, -2.0))?;
/// assert_eq!(model.predict(&[2.0, -2.0])?, class);
/// # Ok::<(), echoform_conceptor::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct VectorClassifier {
    embedding: Embedding,
    /// Of each class's embedded samples.
    correlations: Vec<DMatrix<f64>>,
    calibration: Calibration,
    held_out_error: Option<f64>,
    /// Follows from the correlations and the calibration.
    filters: Filters,
}

impl PartialEq for VectorClassifier {
    fn eq(&self, other: &Self) -> bool {
        (&self.embedding, &self.correlations, self.calibration, self.held_out_error)
            == (&other.embedding, &other.correlations, other.calibration, other.held_out_error)
    }
}

impl VectorClassifier {
    /// The number of classes.
    pub fn classes(&self) -> usize {
        self.correlations.len()
    }

    /// The number of values in a sample.
    pub fn features(&self) -> usize {
        self.embedding.features
    }

    /// The apertures of the positive and of the negative conceptors.
    pub fn apertures(&self) -> [f64; 2] {
        self.calibration.apertures
    }

    /// The evidence that decides.
    pub fn rule(&self) -> Rule {
        self.calibration.rule
    }

    /// The share of training samples that five-fold cross-validation got wrong, among the classes of the fit.
    /// It is a little optimistic where it also chose the settings, and `None` if no class had two samples.
    pub fn held_out_error(&self) -> Option<f64> {
        self.held_out_error
    }

    /// The positive conceptor of a class. It acts on [embedded](Self::embed) samples.
    ///
    /// # Errors
    /// If there is no such class.
    pub fn conceptor(&self, class: usize) -> Result<Conceptor> {
        check::require(class < self.classes(), "the class", class as f64, "below the number of classes")?;
        Conceptor::from_correlation(&self.correlations[class], self.calibration.apertures[0])
    }

    /// The vectors `z` that the conceptors see: each column after any standardising and whitening.
    ///
    /// # Errors
    /// As [`evidence`](Self::evidence).
    pub fn embed<'a>(&self, samples: impl Into<DMatrixView<'a, f64>>) -> Result<DMatrix<f64>> {
        let samples = samples.into();
        check_samples(self.features(), samples)?;
        self.embedding.apply(samples)
    }

    /// All kinds of evidence, and the novelty, for one sample per column.
    ///
    /// # Errors
    /// If the samples have the wrong width, are not finite, or are so large that the evidence overflows.
    pub fn evidence<'a>(&self, samples: impl Into<DMatrixView<'a, f64>>) -> Result<Evidence> {
        let samples = samples.into();
        check_samples(self.features(), samples)?;
        let values = self.classes() as f64 * samples.ncols() as f64;
        check::require(values <= 2e8, "classes × samples", values, "at most 2e8 in one call")?;
        let block = |&first: &usize| -> Result<_> {
            let block = samples.columns(first, BLOCK.min(samples.ncols() - first));
            self.filters.evidence(&self.embedding.apply(block)?, &self.calibration)
        };
        let firsts = Vec::from_iter((0..samples.ncols()).step_by(BLOCK));
        Ok(Evidence::joined(self.classes(), &try_each(&firsts, block)?))
    }

    /// The class of one sample.
    ///
    /// # Errors
    /// As [`evidence`](Self::evidence).
    pub fn predict(&self, sample: &[f64]) -> Result<usize> {
        Ok(self.predict_many(DMatrixView::from_slice(sample, sample.len(), 1))?[0])
    }

    /// The class of each column.
    ///
    /// # Errors
    /// As [`evidence`](Self::evidence).
    pub fn predict_many<'a>(&self, samples: impl Into<DMatrixView<'a, f64>>) -> Result<Vec<usize>> {
        Ok(self.evidence(samples)?.decide(self.rule()))
    }

    /// The [novelty](Evidence::novelty) of each column: above 1 for a sample that is unlike every class.
    ///
    /// # Errors
    /// As [`evidence`](Self::evidence).
    pub fn novelty<'a>(&self, samples: impl Into<DMatrixView<'a, f64>>) -> Result<Vec<f64>> {
        Ok(self.evidence(samples)?.novelty)
    }

    /// Learns one more class from its samples alone, and returns its label.
    ///
    /// The other classes' positive conceptors stay exactly as they are, and so do the embedding, the apertures
    /// and the rule. Their negative conceptors take in the new class.
    ///
    /// # Errors
    /// If there are no samples, the model would pass its size limit, or as [`evidence`](Self::evidence).
    /// The model is then left as it was.
    pub fn add_class<'a>(&mut self, samples: impl Into<DMatrixView<'a, f64>>) -> Result<usize> {
        let (samples, class) = (samples.into(), self.classes());
        if samples.ncols() == 0 {
            return Err(Error::EmptyClass(class));
        }
        check_model_size(self.features(), class + 1)?;
        let added = correlation(&self.embed(samples)?)?;
        self.correlations.push(added);
        let filters = Filters::new(&self.correlations, &self.calibration);
        self.filters = filters.inspect_err(|_| self.correlations.truncate(class))?;
        Ok(class)
    }
}

fn check_samples(features: usize, samples: DMatrixView<f64>) -> Result<()> {
    check::same_size("the number of features (rows; samples are columns)", features, samples.nrows())?;
    check::finite("the samples", samples)
}

/// A model holds three square matrices per class: 6 GB at this limit.
fn check_model_size(features: usize, classes: usize) -> Result<()> {
    check::require(classes <= 10_000, "the number of classes", classes as f64, "at most 10,000")?;
    let values = classes as f64 * (features as f64).powi(2);
    check::require(values <= 2.5e8, "classes × features²", values, "at most 2.5e8")
}
