//! Gradient descent on the fitted surface `Σ α_i·k(x, x_i)`, which supplies promising candidates.
//!
//! friedrich gives no gradients, and a prediction costs it `O(n²)` where a step here costs `O(n)`.

use nalgebra::{DMatrix, DVector};

use super::kernel::Blend;

pub struct Surface {
    pub kernel: Blend,
    /// The finished trials, one in each row.
    pub points: DMatrix<f64>,
    /// `α`.
    pub weights: DVector<f64>,
}

impl Surface {
    /// The distance to the nearest finished trial, in length scales, and at most 1.
    pub fn gap(&self, at: &[f64]) -> f64 {
        (self.kernel.s_squared_to_rows(at, &self.points).into_iter().fold(5.0, f64::min) / 5.0).sqrt()
    }

    /// Takes `steps` projected gradient steps of Barzilai–Borwein length, each at most `longest` in units of the
    /// dimensions' `scales`. A dimension of scale 0 is held.
    pub fn descend(&self, mut at: Vec<f64>, scales: &[f64], longest: f64, steps: usize) -> Vec<f64> {
        let (mut height, mut gradient) = self.evaluate(&at);
        let mut rate = f64::INFINITY;
        let moving = || (0..scales.len()).filter(|&j| scales[j] > 0.0);
        for _ in 0..steps {
            // A push against a bound moves nothing, so it does not count towards the step's length.
            let free = moving().filter(|&j| at[j] != if gradient[j] > 0.0 { 0.0 } else { 1.0 });
            let norm = free.map(|j| (gradient[j] * scales[j]).powi(2)).sum::<f64>().sqrt();
            rate = rate.min(longest / (norm + 1e-30));
            let mut next = at.clone();
            moving()
                .for_each(|j| next[j] = (at[j] - rate * gradient[j] * scales[j] * scales[j]).clamp(0.0, 1.0));
            if next == at {
                break;
            }
            let (next_height, next_gradient) = self.evaluate(&next);
            if next_height >= height {
                rate *= 0.3;
                continue;
            }
            let length: f64 = moving().map(|j| ((next[j] - at[j]) / scales[j]).powi(2)).sum();
            let curvature: f64 = moving().map(|j| (next[j] - at[j]) * (next_gradient[j] - gradient[j])).sum();
            rate = if curvature > 0.0 { length / curvature } else { f64::INFINITY };
            (at, height, gradient) = (next, next_height, next_gradient);
        }
        at
    }

    /// The height and the gradient.
    fn evaluate(&self, at: &[f64]) -> (f64, Vec<f64>) {
        let profile = self.kernel.profiles(&self.kernel.s_squared_to_rows(at, &self.points));
        let (values, mut slopes) = (DVector::from(profile.value), DVector::from(profile.slope));
        slopes.component_mul_assign(&self.weights);
        let (total, columns) = (slopes.sum(), self.points.column_iter().zip(at).zip(&self.kernel.weights));
        let gradient = columns.map(|((column, x), weight)| weight * (column.dot(&slopes) - x * total));
        (values.dot(&self.weights), gradient.collect())
    }
}
