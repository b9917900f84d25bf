//! The Gaussian-process model of the objective.

mod effort;
mod failures;
mod fit;
mod hyperparameters;
mod kernel;
mod likelihood;
mod posterior;
mod subset;
mod surface;
mod surrogate;
mod warp;

pub use hyperparameters::Hyperparameters;
pub use posterior::Posterior;
pub use surface::Surface;
pub use surrogate::{Fit, Model, Observation};

#[cfg(test)]
mod tests {
    use nalgebra::{DMatrix, DVector};
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::Outcome;

    fn fitted<'a>(points: &'a [Vec<f64>], values: &[f64]) -> Model<'a> {
        let observe = |(point, &value): (&'a Vec<f64>, _)| Observation {
            coordinates: point,
            outcome: Outcome::Loss(value),
        };
        Model::fit(&points.iter().zip(values).map(observe).collect::<Vec<_>>(), None, 1).unwrap()
    }

    #[test]
    fn the_fit_finds_the_idle_dimension_and_the_noise() {
        let (points, mut values) = sample(80);
        let clean = fitted(&points, &values).fit.hyperparameters;
        assert!(clean.log_lengths().is_sorted() && clean.log_lengths()[2] > clean.log_lengths()[0] + 3.0);
        values.iter_mut().step_by(2).for_each(|value| *value += 0.3);
        let noisy = fitted(&points, &values).fit.hyperparameters;
        assert!(clean.noise() < 1e-5 && noisy.noise() > 1e-3, "{clean:?} and {noisy:?}");
    }

    #[test]
    fn the_posterior_matches_the_textbook() {
        let (points, values) = sample(12);
        let model = fitted(&points, &values);
        let k = |x: &[f64], y: &[f64]| {
            let s = model.surface.kernel.s_squared(x, y).sqrt();
            let roughness = model.surface.kernel.roughness;
            roughness * (1.0 + s + s * s / 3.0) * (-s).exp()
                + (1.0 - roughness) * (1.0 + s * s / 48.0).powi(-8)
        };
        let noise = DMatrix::identity(12, 12) * model.fit.hyperparameters.noise();
        let inverse =
            (DMatrix::from_fn(12, 12, |a, b| k(&points[a], &points[b])) + noise).try_inverse().unwrap();
        let (at, other) = ([0.4, 0.9, 0.1], [0.5, 0.7, 0.3]);
        let cross = |at: &[f64]| DVector::from_fn(12, |a, _| k(&points[a], at));
        let expected = |x: &[f64], y: &[f64]| k(x, y) - cross(x).dot(&(&inverse * cross(y)));

        let posterior = Posterior::new(&model, &[]);
        let (mean, variance) = posterior.predict(&[&at])[0];
        assert!((mean - cross(&at).dot(&(&inverse * &model.targets))).abs() < 1e-9);
        assert!((variance - expected(&at, &at)).abs() < 1e-9);
        let many = [&at[..], &other, &points[3]];
        let covariance = DMatrix::from_fn(3, 3, |a, b| expected(many[a], many[b]));
        assert!((posterior.covariance(&many) - covariance).amax() < 1e-9);

        let believed = Posterior::new(&model, &[other.to_vec()]).predict(&[&at])[0];
        let told = expected(&at, &other).powi(2) / (expected(&other, &other) + posterior.noise);
        assert!((believed.0 - mean).abs() < 1e-9 && (believed.1 - (variance - told)).abs() < 1e-9);
    }

    #[test]
    fn descent_reaches_the_minimum_and_holds_a_choice() {
        let (points, values) = sample(80);
        let at = fitted(&points, &values).surface.descend(vec![0.6, 0.5, 0.5], &[0.5, 1.0, 0.0], 0.3, 40);
        assert!((at[0] - std::f64::consts::FRAC_PI_4).abs() < 0.01 && at[1] < 0.03 && at[2] == 0.5, "{at:?}");
    }

    /// Random points in three dimensions, and a positive function of the first two.
    pub fn sample(size: usize) -> (Vec<Vec<f64>>, Vec<f64>) {
        let mut rng = rand_pcg::Pcg64::seed_from_u64(1);
        let points: Vec<Vec<f64>> = (0..size).map(|_| (0..3).map(|_| rng.random()).collect()).collect();
        let values = points.iter().map(|x| 1.0 + (6.0 * x[0]).sin() + x[1] * x[1]).collect();
        (points, values)
    }
}
