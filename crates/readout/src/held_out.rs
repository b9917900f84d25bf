//! Exact cross-validation of ridge regression, for samples that fit in memory.

use echoform_linalg::dense::{Cholesky, add_gram, product, symmetric_eigen, transposed};
use echoform_linalg::{Columns, Signal};
use nalgebra::{DMatrix, DMatrixView, DVector};

use crate::Readout;
use crate::error::{Error, Result, check_finite, check_size, require};

/// The smallest penalty, as a share of the largest eigenvalue. The Gram matrix is safe above it.
const SMALLEST: f64 = 1e-10;

/// What a ridge readout predicts for samples that were left out of its training, with no refitting.
///
/// One eigendecomposition of the smaller Gram matrix serves every penalty and every fold, so this suits
/// classifiers, which often have fewer samples than features.
///
/// ```
/// use echoform_readout::HeldOut;
/// use echoform_readout::nalgebra::{self, dmatrix};
///
/// let (features, targets) = (dmatrix![0.0, 1.0, 2.0, 3.0], dmatrix![0.0, 1.0, 2.0, 9.0]);
/// let problem = HeldOut::new(&features, &targets, true)?;
/// assert!((problem.predict(1e-6, &[3])?[0] - 3.0).abs() < 1e-5);
/// # Ok::<(), echoform_readout::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct HeldOut<'a> {
    features: Columns<'a>,
    targets: Columns<'a>,
    intercept: bool,
    eigenvalues: DVector<f64>,
    /// The singular vectors over the samples, one per row.
    basis: DMatrix<f64>,
    /// The centred targets along them.
    projections: DMatrix<f64>,
}

impl<'a> HeldOut<'a> {
    /// Factors the problem of one sample per column.
    ///
    /// # Errors
    /// If there are no samples, their counts differ, a value is not finite, or both features and samples
    /// number more than 32,768.
    pub fn new(
        features: impl Into<Signal<'a>>,
        targets: impl Into<Signal<'a>>,
        intercept: bool,
    ) -> Result<Self> {
        let given = (features.into().columns(), targets.into().columns());
        let (features, targets) = (given.0.view(), given.1.view());
        let (width, samples) = features.shape();
        check_size("the number of target columns", samples, targets.ncols())?;
        check_finite("the feature", features, 0)?;
        check_finite("the target", targets, 0)?;
        let side = width.min(samples);
        require(side <= 1 << 15, "the number of features", width as f64, "at most 32,768")?;
        if samples == 0 {
            return Err(Error::NoSamples);
        }
        let centred = centre(features, intercept);
        let mut gram = DMatrix::zeros(side, side);
        add_gram(
            gram.as_view_mut(),
            1.0,
            if samples <= width { transposed(&centred) } else { (&centred).into() },
        )?;
        let (values, vectors) = symmetric_eigen(gram.as_view())?;
        let noise = 1e-4 * SMALLEST * values.iter().next_back().unwrap_or(&0.0);
        let first = values.iter().take_while(|&&value| value <= noise).count();
        let (eigenvalues, vectors) =
            (values.rows_range(first..).into_owned(), vectors.columns_range(first..));
        let basis = if samples <= width {
            vectors.transpose()
        } else {
            scale_rows(
                product(transposed(vectors), &centred)?,
                &eigenvalues.map(|value| value.sqrt().recip()),
            )
        };
        let projections = product(&basis, transposed(&centre(targets, intercept)))?;
        Ok(Self { features: given.0, targets: given.1, intercept, eigenvalues, basis, projections })
    }

    /// The penalty, among half decades, with the least squared error when each sample in turn is left out.
    ///
    /// # Errors
    /// If the sums overflow.
    pub fn best_penalty(&self) -> Result<f64> {
        let (squares, centred) =
            (self.basis.map(|value| value * value), centre(self.targets.view(), self.intercept));
        self.minimise(|penalty| {
            let kept = self.kept(penalty)?;
            let residuals = self.residuals(&kept, &self.basis, &centred)?;
            let leverages = squares.tr_mul(&kept).add_scalar(self.mean_leverage());
            let errors = residuals.column_iter().zip(&leverages);
            Ok(errors.map(|(residual, own)| residual.norm_squared() / (1.0 - own).powi(2)).sum())
        })
    }

    /// As [`best_penalty`](Self::best_penalty), but each `size` consecutive samples are left out together,
    /// as they must be if they stem from one observation.
    ///
    /// # Errors
    /// If the sums overflow.
    pub fn best_penalty_in_groups(&self, size: usize) -> Result<f64> {
        let samples = Vec::from_iter(0..self.targets.view().ncols());
        if size <= 1 || size >= samples.len() {
            return self.best_penalty();
        }
        self.minimise(|penalty| {
            let error = |group: &[usize]| {
                Ok((self.predict(penalty, group)? - self.targets.view().select_columns(group)).norm_squared())
            };
            samples.chunks(size).map(error).sum()
        })
    }

    fn minimise(&self, error_at: impl Fn(f64) -> Result<f64>) -> Result<f64> {
        let mut best = (f64::INFINITY, self.largest());
        for step in -2..=20 {
            let penalty = self.largest() * 10f64.powf(-f64::from(step) / 2.0);
            let error = error_at(penalty)?;
            if error < best.0 {
                best = (error, penalty);
            }
        }
        Ok(best.1)
    }

    /// The least penalty that it takes: 1e-10 of the Gram matrix's largest eigenvalue.
    pub fn smallest_penalty(&self) -> f64 {
        SMALLEST * self.largest()
    }

    /// The outputs for the samples in `fold`, of the readout trained on all the others.
    ///
    /// # Errors
    /// If the penalty is below 1e-10 of the Gram matrix's largest eigenvalue, or `fold` does not name some
    /// but not all of the samples, once each.
    pub fn predict(&self, penalty: f64, fold: &[usize]) -> Result<DMatrix<f64>> {
        let (samples, mut sorted) = (self.targets.view().ncols(), fold.to_vec());
        sorted.sort_unstable();
        let valid = sorted.is_sorted_by(|a, b| a < b) && sorted.last().is_some_and(|&last| last < samples);
        let allowed = "that of some but not all samples, once each";
        require(valid && fold.len() < samples, "the fold's size", fold.len() as f64, allowed)?;

        let (kept, basis, targets) =
            (self.kept(penalty)?, self.basis.select_columns(fold), self.targets.view().select_columns(fold));
        let mean = mean(self.targets.view(), self.intercept);
        let centred = DMatrix::from_fn(targets.nrows(), fold.len(), |row, at| targets[(row, at)] - mean[row]);
        // The held-out residuals are (I − H)⁻¹ times the fitted ones, with H the fold's block of the hat matrix.
        let hat =
            product(transposed(&basis), &scale_rows(basis.clone(), &kept))?.add_scalar(self.mean_leverage());
        let mut residuals = self.residuals(&kept, &basis, &centred)?.transpose();
        Cholesky::new(DMatrix::identity(fold.len(), fold.len()) - hat)?.solve(residuals.as_view_mut())?;
        Ok(targets - residuals.transpose())
    }

    /// The readout trained on all samples.
    ///
    /// # Errors
    /// If the penalty is too small, as for [`predict`](Self::predict).
    pub fn solve(&self, penalty: f64) -> Result<Readout> {
        let scaled =
            scale_rows(self.projections.clone(), &self.kept(penalty)?.component_div(&self.eigenvalues));
        let mixtures = product(transposed(&scaled), &self.basis)?;
        let weights = product(&mixtures, transposed(&centre(self.features.view(), self.intercept)))?;
        let intercept =
            mean(self.targets.view(), self.intercept) - &weights * mean(self.features.view(), self.intercept);
        Readout::new(&weights, intercept)
    }

    fn largest(&self) -> f64 {
        self.eigenvalues.iter().next_back().copied().unwrap_or(1.0)
    }

    fn mean_leverage(&self) -> f64 {
        f64::from(u8::from(self.intercept)) / self.targets.view().ncols() as f64
    }

    /// The share of each direction that the fit keeps.
    fn kept(&self, penalty: f64) -> Result<DVector<f64>> {
        let allowed = "finite and at least 1e-10 of the largest eigenvalue";
        let safe = penalty.is_finite() && penalty >= 0.99 * self.smallest_penalty();
        require(safe, "the ridge penalty", penalty, allowed)?;
        Ok(self.eigenvalues.map(|value| value / (value + penalty)))
    }

    fn residuals(
        &self,
        kept: &DVector<f64>,
        basis: &DMatrix<f64>,
        centred: &DMatrix<f64>,
    ) -> Result<DMatrix<f64>> {
        Ok(centred - product(transposed(&scale_rows(self.projections.clone(), kept)), basis)?)
    }
}

fn mean(samples: DMatrixView<f64>, intercept: bool) -> DVector<f64> {
    if intercept { samples.column_mean() } else { DVector::zeros(samples.nrows()) }
}

fn centre(samples: DMatrixView<f64>, intercept: bool) -> DMatrix<f64> {
    let (mean, mut centred) = (mean(samples, intercept), samples.into_owned());
    centred.column_iter_mut().for_each(|mut sample| sample -= &mean);
    centred
}

fn scale_rows(mut matrix: DMatrix<f64>, factors: &DVector<f64>) -> DMatrix<f64> {
    matrix.column_iter_mut().for_each(|mut column| column.component_mul_assign(factors));
    matrix
}
