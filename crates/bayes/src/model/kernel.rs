//! A blend of a rough kernel and a smooth one, with one length scale per dimension:
//!
//! `k = ρ·(1 + s + s²/3)·exp(−s) + (1 − ρ)·(1 + s²/48)⁻⁸`, where `s² = Σ w_j·min((x_j − y_j)², 1)` and `w_j = 5/ℓ_j²`.
//!
//! The first is Matérn-5/2. The second is a rational quadratic of the same curvature, under which a smooth
//! objective is known far more precisely from the same trials.
//!
//! The cap leaves numeric coordinates alone, and gives categorical ones the distance of a one-hot
//! code, so the kernel stays positive definite.

use friedrich::SRowVector;
use friedrich::kernel::Kernel;
use nalgebra::{Dyn, Storage, U1};

use super::lanes::{Lanes, WIDTH, keep_lanes};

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

    /// `s²` between one point and a block of points, given dimension by dimension.
    #[inline(always)]
    pub fn against(&self, point: &[f64], block: &[Lanes]) -> Lanes {
        let mut distance = Lanes::ZERO;
        for ((&weight, &x), &others) in self.weights.iter().zip(point).zip(block) {
            distance += separations(others - x) * weight;
        }
        distance
    }

    /// Writes `s²` between each point and a block of points.
    #[inline(always)]
    pub fn distances(&self, points: &[&[f64]], block: &[Lanes], rows: &mut [Lanes]) {
        for (row, point) in rows.iter_mut().zip(points) {
            *row = self.against(point, block);
        }
    }

    /// Writes `k` between each point and a block of points.
    #[inline(always)]
    pub fn covariances(&self, points: &[&[f64]], block: &[Lanes], rows: &mut [Lanes]) {
        // Two short loops overlap more of their turns than one long one.
        self.distances(points, block, rows);
        for row in &mut rows[..points.len()] {
            *row = self.profiles(*row).value;
        }
    }

    /// The kernel at each `s²`.
    #[inline(always)]
    pub fn profiles(&self, distances: Lanes) -> Profile<Lanes> {
        let (mut value, mut slope, mut contrast) = (Lanes::ZERO, Lanes::ZERO, Lanes::ZERO);
        for lane in 0..WIDTH {
            let one = self.profile(distances.0[lane]);
            (value.0[lane], slope.0[lane], contrast.0[lane]) = (one.value, one.slope, one.contrast);
        }
        keep_lanes();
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

/// The kernel at one distance.
pub struct Profile<T> {
    /// `k`.
    pub value: T,
    /// `−2·dk/ds²`.
    pub slope: T,
    /// `dk/dρ`.
    pub contrast: T,
}

#[inline(always)]
fn separation(difference: f64) -> f64 {
    let square = difference * difference;
    if square < 1.0 { square } else { 1.0 }
}

/// `min(difference², 1)` in each lane.
#[inline(always)]
pub fn separations(differences: Lanes) -> Lanes {
    (differences * differences).min(Lanes::splat(1.0))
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
            assert_eq!(
                kernel.profiles(kernel.against(&[x, 3.0], &[Lanes::ZERO; 2])).value.0,
                [scalar; WIDTH]
            );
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
