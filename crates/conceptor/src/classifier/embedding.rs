//! The map from a sample to the vector that the conceptors see.

use echoform_linalg::dense::{Cholesky, add_gram, mapped, product, shifted};
use echoform_linalg::try_each;
use nalgebra::{DMatrix, DMatrixView};
use serde::{Deserialize, Serialize};

use crate::{Error, Result, check};

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Embedding {
    pub features: usize,
    pub standard: Option<Standard>,
    pub whitening: Option<DMatrix<f64>>,
}

/// Each feature becomes `(x − offset) / scale`, and the constant `√features` is appended.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Standard {
    pub offset: Vec<f64>,
    pub scale: Vec<f64>,
}

impl Embedding {
    /// The length of an embedded sample.
    pub fn size(&self) -> usize {
        self.features + usize::from(self.standard.is_some())
    }

    pub fn apply(&self, samples: DMatrixView<f64>) -> Result<DMatrix<f64>> {
        let samples = self.standard.as_ref().map_or_else(|| check::widen(samples), |map| map.apply(samples));
        let samples = match &self.whitening {
            Some(whitening) => product(whitening, &samples)?,
            None => samples,
        };
        check::narrow_checked("a sample", samples)
    }
}

impl Standard {
    pub fn learn(classes: &[DMatrix<f64>]) -> Self {
        let samples = || classes.iter().flat_map(|class| class.as_slice().chunks_exact(class.nrows()));
        let (features, count) = (classes[0].nrows(), samples().count() as f64);
        let fold = |step: &dyn Fn(usize, f64, f64) -> f64| {
            let mut totals = vec![0.0; features];
            for sample in samples() {
                (0..features).for_each(|at| totals[at] = step(at, totals[at], sample[at]));
            }
            totals
        };
        // In units of each feature's largest value, no square overflows or underflows.
        let unit = fold(&|_, largest, value| largest.max(value.abs()));
        let unit: Vec<f64> = unit.into_iter().map(|unit| if unit.is_normal() { unit } else { 1.0 }).collect();
        let mean = fold(&|at, sum, value| sum + value / unit[at] / count);
        let variance = fold(&|at, sum, value| sum + (value / unit[at] - mean[at]).powi(2) / count);
        // The rounding noise of a constant feature must not be blown up into a signal.
        let noise = f64::EPSILON * (count + 4.0);
        let spread = |at: usize| Some(variance[at].sqrt()).filter(|&spread| spread > noise).unwrap_or(1.0);
        Self {
            offset: (0..features).map(|at| mean[at].clamp(-1.0, 1.0) * unit[at]).collect(),
            scale: (0..features).map(|at| spread(at).min(1.0) * unit[at]).collect(),
        }
    }

    pub fn apply(&self, samples: DMatrixView<f64>) -> DMatrix<f64> {
        let features = self.scale.len();
        // A conceptor cannot tell z from −z or 2·z. The constant makes them differ in direction.
        let constant = (features as f64).sqrt();
        DMatrix::from_fn(features + 1, samples.ncols(), |row, column| match row < features {
            true => samples[(row, column)] / self.scale[row] - self.offset[row] / self.scale[row],
            false => constant,
        })
    }
}

/// The map `L⁻¹`, or none.
#[derive(Debug)]
pub(super) struct Whitening(Option<Cholesky>);

impl Whitening {
    /// The map, if one is `wanted`, and each class after it. The samples come from a space of `size` dimensions.
    pub fn learn(wanted: bool, classes: &[DMatrix<f64>], size: usize) -> Result<(Self, Vec<DMatrix<f64>>)> {
        let whitening = Self(if wanted { scatter_factor(classes, size)? } else { None });
        try_each(classes, |class| whitening.apply(class.clone())).map(|classes| (whitening, classes))
    }

    pub fn apply(&self, mut samples: DMatrix<f64>) -> Result<DMatrix<f64>> {
        if let Some(factor) = &self.0 {
            factor.solve_lower(samples.as_view_mut())?;
        }
        Ok(samples)
    }

    pub fn matrix(&self) -> Result<Option<DMatrix<f64>>> {
        let size = self.0.as_ref().map(|factor| factor.lower().nrows());
        size.map(|size| self.apply(DMatrix::identity(size, size))).transpose()
    }
}

/// `L` with `L·Lᵀ = W / w + I`, where `W` is the scatter within the classes, and `w` its mean eigenvalue in a
/// space of `size` dimensions. `None` if no class varies.
fn scatter_factor(classes: &[DMatrix<f64>], size: usize) -> Result<Option<Cholesky>> {
    let rows = classes[0].nrows();
    let (mut scatter, mut total) = (DMatrix::zeros(rows, rows), 0.0);
    for class in classes {
        let (mut centred, mean) = (class.clone(), class.column_mean());
        centred.column_iter_mut().for_each(|mut sample| sample -= &mean);
        add_gram(scatter.as_view_mut(), 1.0, (&centred).into())?;
        total += class.norm_squared();
    }
    let within = scatter.trace();
    if !total.is_finite() {
        return Err(Error::Overflow("the correlation matrix"));
    }
    if !within.is_normal() || within < 1e-20 * total {
        return Ok(None);
    }
    Ok(Some(Cholesky::new(shifted(mapped(scatter, |value| value / within * size as f64), 1.0))?))
}
