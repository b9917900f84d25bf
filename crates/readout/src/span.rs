//! Fewer samples than features: a penalised readout's weights lie in the samples' span.

use echoform_linalg::dense::{product, transposed};
use echoform_linalg::first_non_finite;
use nalgebra::DMatrix;

use crate::{Readout, Result};

/// An orthonormal basis of that span, one vector per column.
#[derive(Debug, Clone)]
pub(crate) struct Span(DMatrix<f64>);

impl Span {
    /// The span, and each sample's coordinates in it.
    pub fn of(features: DMatrix<f64>) -> Result<(Self, DMatrix<f64>)> {
        let (basis, coordinates) = features.qr().unpack();
        match first_non_finite(coordinates.as_view()) {
            None => Ok((Self(basis), coordinates)),
            Some(_) => Err(echoform_linalg::Error::Overflow("the features' norm").into()),
        }
    }

    /// Turns a readout of the coordinates into one of the features.
    pub fn expand(&self, readout: &Readout) -> Result<Readout> {
        Readout::new(&product(&readout.weights(), transposed(&self.0))?, readout.intercept().clone())
    }
}
