//! Evidence from one Cholesky factor per conceptor.

use echoform_linalg::dense::{Cholesky, mapped, shifted};
use echoform_linalg::try_each;
use nalgebra::DMatrix;

use super::evidence::{Blocked, Calibration, Evidence};
use crate::{Error, Result};

/// The correlation of all classes but one, each counted alike.
pub(super) struct Others {
    total: DMatrix<f64>,
    count: f64,
}

impl Others {
    pub fn new(correlations: &[DMatrix<f64>]) -> Self {
        let mut total = correlations[0].clone();
        for one in &correlations[1..] {
            total.as_mut_slice().iter_mut().zip(one.as_slice()).for_each(|(total, value)| *total += value);
        }
        Self { total, count: (correlations.len() - 1).max(1) as f64 }
    }

    pub fn without(&self, own: &DMatrix<f64>) -> DMatrix<f64> {
        let values =
            self.total.as_slice().iter().zip(own.as_slice()).map(|(all, own)| (all - own) / self.count);
        DMatrix::from_vec(own.nrows(), own.ncols(), values.collect())
    }
}

/// For each class, the conceptor of its own samples and that of the other classes.
#[derive(Debug, Clone)]
pub(super) struct Filters(Vec<[Factored; 2]>);

/// A conceptor `C`, as the Cholesky factor of `(I − C)⁻¹`.
#[derive(Debug, Clone)]
struct Factored {
    /// Of `(1 − w)·R / ridge + I`.
    factor: Cholesky,
    ridge: f64,
}

impl Factored {
    /// `scale` is the trace that rounding errors in `correlation` are relative to.
    fn new(correlation: DMatrix<f64>, scale: f64, aperture: f64, weight: f64) -> Result<Self> {
        // No aperture may let rounding noise pass for a direction.
        let rounding = 8.0 * correlation.nrows() as f64 * f64::EPSILON * scale;
        let ridge = aperture.powi(-2).max(rounding).max(f64::MIN_POSITIVE);
        let gain = (1.0 - weight) / ridge;
        Ok(Self { factor: Cholesky::new(shifted(mapped(correlation, |value| gain * value), 1.0))?, ridge })
    }

    fn blocked(&self, samples: &DMatrix<f64>) -> Result<Blocked> {
        let mut solved = samples.clone();
        self.factor.solve_lower(solved.as_view_mut())?;
        let amounts = solved.column_iter().map(|column| column.norm_squared()).collect();
        Ok(Blocked { amounts, ridge: self.ridge })
    }
}

impl Filters {
    pub fn new(correlations: &[DMatrix<f64>], calibration: &Calibration) -> Result<Self> {
        let Calibration { apertures: [positive, negative], sample_weight, .. } = *calibration;
        let others = Others::new(correlations);
        let scale = others.total.trace() / others.count;
        if !scale.is_finite() {
            return Err(Error::Overflow("the correlation matrix"));
        }
        let pair = |own: &DMatrix<f64>| -> Result<_> {
            Ok([
                Factored::new(own.clone(), own.trace(), positive, sample_weight)?,
                Factored::new(others.without(own), scale, negative, sample_weight)?,
            ])
        };
        Ok(Self(try_each(correlations, pair)?))
    }

    /// Of embedded samples.
    pub fn evidence(&self, samples: &DMatrix<f64>, calibration: &Calibration) -> Result<Evidence> {
        let pair = |[own, others]: &[Factored; 2]| Ok([own.blocked(samples)?, others.blocked(samples)?]);
        Evidence::new(&self.0.iter().map(pair).collect::<Result<Vec<_>>>()?, calibration)
    }
}
