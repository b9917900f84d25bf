use nalgebra::{DMatrix, DVector};

use crate::dense::{product, svd, transposed, view};
use crate::error::{Error, Result, check_penalty};
use crate::first_non_finite;

/// A ridge problem in the basis of its singular vectors, where any penalty is cheap to try.
///
/// Made by [`StreamingQr::path`](crate::StreamingQr::path).
#[derive(Debug, Clone)]
pub struct RidgePath {
    /// Descending. Those that rounding alone could produce are set to 0.
    singular_values: DVector<f64>,
    right_vectors: DMatrix<f64>,
    /// The targets along the left singular vectors.
    projections: DMatrix<f64>,
    /// The squared norm of each of their rows.
    energies: Vec<f64>,
    /// The squared error that no choice of weights removes.
    floor: f64,
    /// The means of the features and of the targets, if there is an intercept.
    means: Option<(DVector<f64>, DVector<f64>)>,
}

impl RidgePath {
    /// A direction with no data has the singular value `empty`: the root of any penalty that the factor holds.
    pub(super) fn new(factor: &DMatrix<f64>, offset: usize, features: usize, empty: f64) -> Result<Self> {
        let (inputs, end) = (offset..offset + features, offset + features);
        let (left, mut singular_values, right_vectors) =
            svd(factor.view_range(inputs.clone(), inputs.clone()))?;
        // Rounding is relative to the features before centring.
        let noise = 4.0 * f64::EPSILON * view(factor.columns(offset, features)).norm_l2();
        singular_values.apply(|value| *value = if *value > empty + noise { *value } else { 0.0 });
        let means = (offset == 1).then(|| {
            let root_count = if factor[(0, 0)] == 0.0 { 1.0 } else { factor[(0, 0)] };
            let means = factor.row(0).transpose() / root_count;
            (means.rows_range(inputs.clone()).into_owned(), means.rows_range(end..).into_owned())
        });
        let projections = product(transposed(&left), factor.view_range(inputs, end..))?;
        let floor = factor.view_range(end.., end..).norm_squared();
        let energies = projections.row_iter().map(|row| row.norm_squared()).collect();
        Ok(Self { singular_values, right_vectors, projections, energies, floor, means })
    }

    /// The singular values of the features, centred if there is an intercept, in descending order.
    pub fn singular_values(&self) -> &DVector<f64> {
        &self.singular_values
    }

    /// The share `σ²/(σ² + penalty)` of each direction that the fit keeps.
    fn kept(&self, penalty: f64) -> impl Iterator<Item = f64> {
        self.singular_values
            .iter()
            .map(move |&value| if value > 0.0 { 1.0 / (1.0 + penalty / value / value) } else { 0.0 })
    }

    /// The trace of the hat matrix, intercept included.
    pub fn degrees_of_freedom(&self, penalty: f64) -> f64 {
        self.kept(penalty).sum::<f64>() + f64::from(u8::from(self.means.is_some()))
    }

    /// The squared training error, summed over samples and targets.
    pub fn squared_error(&self, penalty: f64) -> f64 {
        let shrunk = self.kept(penalty).zip(&self.energies);
        self.floor + shrunk.map(|(kept, energy)| (1.0 - kept).powi(2) * energy).sum::<f64>()
    }

    /// The coefficients, laid out as by [`StreamingQr::solve`](crate::StreamingQr::solve).
    ///
    /// # Errors
    /// If the penalty is negative or not finite, or the solution overflows.
    pub fn solve(&self, penalty: f64) -> Result<DMatrix<f64>> {
        check_penalty(penalty)?;
        let mut scaled = self.projections.clone();
        for ((mut row, kept), &value) in
            scaled.row_iter_mut().zip(self.kept(penalty)).zip(&self.singular_values)
        {
            row *= if value > 0.0 { kept / value } else { 0.0 };
        }
        let mut weights = product(transposed(&scaled), transposed(&self.right_vectors))?;
        if let Some((features, targets)) = &self.means {
            let intercept = targets - &weights * features;
            weights = weights.insert_column(0, 0.0);
            weights.set_column(0, &intercept);
        }
        first_non_finite(weights.as_view()).map_or(Ok(weights), |_| Err(Error::Overflow("the solution")))
    }
}
