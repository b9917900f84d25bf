//! A blend of a rough kernel and a smooth one, with one length scale per dimension:
//!
//! `k = ρ·(1 + s + s²/3)·exp(−s) + (1 − ρ)·(1 + s²/48)⁻⁸`, where `s² = Σ w_j·min((x_j − y_j)², 1)` and `w_j = 5/ℓ_j²`.
//!
//! The first is Matérn-5/2. The second is a rational quadratic of the same curvature, under which a smooth
//! objective is known far more precisely from the same trials.
//!
//! The cap leaves numeric coordinates alone, and gives categorical ones the distance of a one-hot
//! code, so the kernel stays positive definite.

use echoform_linalg::simd::Arch;
use friedrich::SRowVector;
use friedrich::kernel::Kernel;
use nalgebra::{DMatrix, Dyn, Storage, U1};

#[derive(Clone, Debug, Default)]
pub struct Blend {
    /// `w_j` for each dimension.
    pub weights: Vec<f64>,
    /// `ρ`.
    pub roughness: f64,
}

impl Blend {
    pub fn new(log_lengths: &[f64], roughness: f64) -> Self {
        Self {
            weights: log_lengths.iter().map(|log_length| 5.0 * (-2.0 * log_length).exp()).collect(),
            roughness,
        }
    }

    /// `ℓ_j` for each dimension.
    pub fn lengths(&self) -> impl Iterator<Item = f64> {
        self.weights.iter().map(|weight| (5.0 / weight).sqrt())
    }

    /// The distance between two points, in length scales.
    pub fn distance(&self, x: &[f64], y: &[f64]) -> f64 {
        (self.s_squared(x, y) / 5.0).sqrt()
    }

    /// `s²` between two points.
    #[inline(always)]
    pub fn s_squared(&self, x: &[f64], y: &[f64]) -> f64 {
        self.weights.iter().zip(x).zip(y).map(|((weight, x), y)| weight * separation(x - y)).sum()
    }

    /// `s²` between `at` and each row of `points`.
    pub fn s_squared_to_rows(&self, at: &[f64], points: &DMatrix<f64>) -> Vec<f64> {
        let mut sums = vec![0.0; points.nrows()];
        let columns = points.as_slice().chunks_exact(points.nrows());
        Arch::new().dispatch(
            #[inline(always)]
            || {
                for ((column, weight), x) in columns.zip(&self.weights).zip(at) {
                    for (sum, y) in sums.iter_mut().zip(column) {
                        *sum += weight * separation(x - y);
                    }
                }
            },
        );
        sums
    }

    /// The kernel at each `s²`.
    pub fn profiles(&self, distances: &[f64]) -> Profile<Vec<f64>> {
        let [mut value, mut slope, mut contrast] = [(); 3].map(|()| vec![0.0; distances.len()]);
        let outputs = value.iter_mut().zip(&mut slope).zip(&mut contrast);
        Arch::new().dispatch(
            #[inline(always)]
            || {
                for (((value, slope), contrast), &distance) in outputs.zip(distances) {
                    Profile { value: *value, slope: *slope, contrast: *contrast } = self.profile(distance);
                }
            },
        );
        Profile { value, slope, contrast }
    }

    #[inline(always)]
    fn profile(&self, distance: f64) -> Profile<f64> {
        // Beyond s = 100 the kernel is below rounding, and products of far smaller values would be subnormal.
        let distance = if distance < 1e4 { distance } else { 1e4 };
        let s = distance.sqrt();
        let ((numerator, denominator), base) = (exp(-s), 1.0 + distance * (1.0 / 48.0));
        // One division serves both kernels.
        let shared = (denominator * base).recip();
        let (decay, inverse) = (numerator * base * shared, denominator * shared);
        let (rough, square) = ((1.0 + s + distance * (1.0 / 3.0)) * decay, inverse * inverse);
        let smooth = (square * square) * (square * square);
        let (own, other) = (self.roughness, 1.0 - self.roughness);
        Profile {
            value: own * rough + other * smooth,
            slope: own * (1.0 / 3.0) * (1.0 + s) * decay + other * (1.0 / 3.0) * smooth * inverse,
            contrast: rough - smooth,
        }
    }
}

/// The kernel and its derivatives, at one distance or at many.
pub struct Profile<T> {
    /// `k`.
    pub value: T,
    /// `−2·dk/ds²`.
    pub slope: T,
    /// `dk/dρ`.
    pub contrast: T,
}

/// The points as the rows of a matrix. There must be at least one.
pub fn rows(points: &[&[f64]]) -> DMatrix<f64> {
    DMatrix::from_fn(points.len(), points[0].len(), |row, j| points[row][j])
}

/// `min(difference², 1)`.
#[inline(always)]
pub fn separation(difference: f64) -> f64 {
    let square = difference * difference;
    if square < 1.0 { square } else { 1.0 }
}

/// `exp(x)` for moderate `x`, as a fraction, with no branch or call, so that it vectorises.
#[inline(always)]
fn exp(x: f64) -> (f64, f64) {
    // Adding 1.5·2⁵² rounds to an integer and leaves it in the low bits.
    const ROUND: f64 = 6_755_399_441_055_744.0;
    let shifted = x * std::f64::consts::LOG2_E + ROUND;
    let r = x - (shifted - ROUND) * std::f64::consts::LN_2;
    // The (5, 5) Padé approximant is good to 1e-15 for |r| ≤ ln(2)/2.
    let square = r * r;
    let even = 30240.0 + square * (3360.0 + square * 30.0);
    let odd = r * (15120.0 + square * (420.0 + square));
    ((even + odd) * f64::from_bits(shifted.to_bits().wrapping_add(1023) << 52), even - odd)
}

/// The parameters are the logarithms of the length scales.
impl Kernel for Blend {
    fn nb_parameters(&self) -> usize {
        self.weights.len()
    }

    #[inline(always)]
    fn kernel<S1: Storage<f64, U1, Dyn>, S2: Storage<f64, U1, Dyn>>(
        &self,
        x: &SRowVector<S1>,
        y: &SRowVector<S2>,
    ) -> f64 {
        let terms =
            self.weights.iter().enumerate().map(|(j, weight)| weight * separation(x[(0, j)] - y[(0, j)]));
        self.profile(terms.sum()).value
    }

    fn gradient<S1: Storage<f64, U1, Dyn>, S2: Storage<f64, U1, Dyn>>(
        &self,
        x: &SRowVector<S1>,
        y: &SRowVector<S2>,
    ) -> Vec<f64> {
        let terms = self.weights.iter().enumerate().map(|(j, weight)| weight * separation(x[j] - y[j]));
        let slope = self.profile(terms.clone().sum()).slope;
        terms.map(|term| slope * term).collect()
    }

    fn get_parameters(&self) -> Vec<f64> {
        self.lengths().map(f64::ln).collect()
    }

    fn set_parameters(&mut self, log_lengths: &[f64]) {
        *self = Self::new(log_lengths, self.roughness);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use nalgebra::RowDVector;

    #[test]
    fn matches_the_textbook_formula() {
        let kernel = Blend::new(&[0.1_f64.ln(), 2.0_f64.ln()], 0.3);
        for step in 0..=1000 {
            let x = f64::from(step) / 1000.0;
            // The second dimension is categorical: choices 0 and 3 are one unit apart.
            let r = (x / 0.1).hypot(1.0 / 2.0);
            let matern = (1.0 + 5.0_f64.sqrt() * r + 5.0 * r * r / 3.0) * (-(5.0_f64.sqrt()) * r).exp();
            let expected = 0.3 * matern + 0.7 * (1.0 + 5.0 * r * r / 48.0).powi(-8);
            let scalar = kernel.kernel(&RowDVector::from_vec(vec![x, 3.0]), &RowDVector::zeros(2));
            assert!((scalar / expected - 1.0).abs() < 3e-14, "{scalar} against {expected}");
            let distances = kernel.s_squared_to_rows(&[x, 3.0], &DMatrix::zeros(37, 2));
            assert_eq!(kernel.profiles(&distances).value, [scalar; 37]);
        }
    }

    #[test]
    fn gradient_matches_finite_differences() {
        let (x, y) = (RowDVector::from_vec(vec![0.2, 0.9]), RowDVector::from_vec(vec![0.5, 0.1]));
        let mut kernel = Blend::new(&[-0.5, 0.3], 0.3);
        let (value, gradient) = (kernel.kernel(&x, &y), kernel.gradient(&x, &y));
        let mut parameters = kernel.get_parameters();
        parameters[1] += 1e-7;
        kernel.set_parameters(&parameters);
        assert!(((kernel.kernel(&x, &y) - value) / 1e-7 - gradient[1]).abs() < 1e-6);
    }
}
