use echoform_linalg::RidgePath;

use crate::span::Span;
use crate::{Readout, Result};

/// The ridge readouts of one set of samples, among which any penalty is cheap to try. Made by
/// [`RidgeTrainer::family`](crate::RidgeTrainer::family).
#[derive(Debug, Clone)]
pub struct RidgeFamily {
    pub(crate) path: RidgePath,
    pub(crate) samples: usize,
    pub(crate) intercept: bool,
    /// The basis in which `path` sees the features, if not their own.
    pub(crate) span: Option<Span>,
}

impl RidgeFamily {
    /// The readout of this penalty.
    ///
    /// # Errors
    /// If the penalty is negative or not finite, or the weights overflow.
    pub fn solve(&self, penalty: f64) -> Result<Readout> {
        let readout = Readout::from_coefficients(&self.path.solve(penalty)?, self.intercept)?;
        match &self.span {
            Some(span) => span.expand(&readout),
            None => Ok(readout),
        }
    }

    /// The penalty that shrinks even the strongest direction to 1%.
    pub fn largest_penalty(&self) -> f64 {
        self.path.singular_values().iter().next().map_or(0.0, |value| 100.0 * value * value)
    }

    /// The penalty, among half decades, that minimises `squared error / (samples − degrees of freedom)²`.
    pub fn cross_validated_penalty(&self) -> f64 {
        let scored = (0..=64).filter_map(|step| {
            let penalty = self.largest_penalty() * 10f64.powf(-f64::from(step) / 2.0);
            let spare = self.samples as f64 - self.path.degrees_of_freedom(penalty);
            // A fit that all but interpolates has no residual left to judge it by.
            (spare >= 1.0).then(|| (penalty, self.path.squared_error(penalty) / spare.powi(2)))
        });
        scored.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(self.largest_penalty(), |best| best.0)
    }
}
