use std::f64::consts::LN_2;

use pulp::{Arch, Simd, WithSimd};

use super::element::Op;
use super::{Line, Vector, dispatch, flatten, flatten_mut};
use crate::Real;

/// `tanh` rounds to 1 from here on, in both precisions.
const SATURATION: f64 = 20.0;

impl<T: Real, S: Simd, const K: usize> Vector<T, S, K> {
    /// The hyperbolic tangent: exactly odd, at most 1 in size, and within 4 ε of the true value.
    ///
    /// With |x| = k·ln(2)/2 + y, s = 2ᵏ and the Padé approximant tanh y ≈ O/E, the addition theorem
    /// gives tanh|x| = (s·(E+O) − (E−O)) / (s·(E+O) + (E−O)), which costs one division.
    #[inline(always)]
    pub fn tanh(self) -> Self {
        self.finish_tanh(self.begin_tanh())
    }

    /// The first half of [`tanh`](Self::tanh): y and s − 1.
    #[inline(always)]
    pub fn begin_tanh(self) -> [Self; 2] {
        let size = self.apply(Op::Xor, self.sign(), self).at_most(T::of(SATURATION));
        let rounder = self.constant(T::ROUNDER);
        let rounded = size.mul_add(self.constant(2.0 / LN_2), rounder);
        // The constant's own error grows with k, but the slope of tanh falls much faster.
        let y = (rounded - rounder).mul_add(self.constant(-LN_2 / 2.0), size);
        [y, rounded.shift_into_exponent() - self.constant(1.0)]
    }

    /// The second half, given the first.
    #[inline(always)]
    pub fn finish_tanh(self, [y, excess]: [Self; 2]) -> Self {
        let (z, one) = (y * y, y.constant(1.0));
        let (odd, even) = if T::PER_LINE == 16 {
            (y * z.mul_add(y.constant(1.0 / 15.0), one), z.mul_add(y.constant(2.0 / 5.0), one))
        } else {
            let odd = z.mul_add(y.constant(1.0 / 495.0), y.constant(4.0 / 33.0));
            let even = z.mul_add(y.constant(1.0 / 10395.0), y.constant(2.0 / 99.0));
            ((y * z).mul_add(odd, y), even.mul_add(z, y.constant(5.0 / 11.0)).mul_add(z, one))
        };
        // Numerator n = (s−1)(E+O) + 2·O has no cancellation at k = 0; the denominator is n + 2(E−O).
        let numerator = excess.mul_add(even + odd, odd + odd);
        (numerator / (even - odd).mul_add(y.constant(2.0), numerator)).apply(Op::Xor, self.sign(), self)
    }

    #[inline(always)]
    fn sign(self) -> Self {
        self.apply(Op::And, self.constant(-0.0), self)
    }
}

/// Replaces each value by its hyperbolic tangent: exactly odd, at most 1 in size, and within 4 ε of the true value.
///
/// ```
/// let mut values = [-0.5_f64, 0.0, 0.5];
/// echoform_linalg::tanh_in_place(&mut values);
/// assert_eq!(values[0], -values[2]);
/// assert!((values[2] - 0.5_f64.tanh()).abs() < 1e-15);
/// ```
pub fn tanh_in_place<T: Real>(values: &mut [T]) {
    dispatch!(Arch::new(), Tanh<T> => (), Tanh(values));
}

struct Tanh<'a, T>(&'a mut [T]);

impl<T: Real> WithSimd for &mut Tanh<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let mut chunks = self.0.chunks_exact_mut(2 * T::PER_LINE);
        for chunk in &mut chunks {
            tanh_chunk(simd, chunk);
        }
        tanh_chunk(simd, chunks.into_remainder());
    }
}

#[inline(always)]
fn tanh_chunk<T: Real, S: Simd>(simd: S, chunk: &mut [T]) {
    let mut lines = [Line::zero(); 2];
    flatten_mut(&mut lines)[..chunk.len()].copy_from_slice(chunk);
    chunk.copy_from_slice(&flatten(&Vector::new(simd, lines).tanh().lines)[..chunk.len()]);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check<T: Real>() {
        let sweep = (0..200_000).map(|i| f64::from(i) * 1.1e-4);
        let sizes: Vec<T> = sweep.chain((-30..30).map(|power| 10f64.powi(power))).map(T::of).collect();
        for (_, arch) in crate::simd::instruction_sets() {
            let mut positive = sizes.clone();
            let mut negative: Vec<T> = sizes.iter().map(|&x| -x).collect();
            let mut special = [f64::INFINITY, f64::NEG_INFINITY, f64::NAN].map(T::of);
            for values in [&mut positive[..], &mut negative, &mut special] {
                dispatch!(arch, Tanh<T> => (), Tanh(values));
            }
            for ((x, plus), minus) in sizes.iter().zip(positive).zip(negative) {
                let truth = x.widen().tanh();
                assert!(
                    (plus.widen() - truth).abs() <= 4.0 * T::EPSILON * truth,
                    "{arch:?}: {x} gave {plus}"
                );
                assert!(plus <= T::one());
                assert_eq!((-plus).widen().to_bits(), minus.widen().to_bits());
            }
            assert_eq!(special[..2], [T::one(), -T::one()]);
            assert!(special[2].widen().is_nan());
        }
    }

    #[test]
    fn is_accurate_bounded_and_exactly_odd_on_every_instruction_set() {
        check::<f32>();
        check::<f64>();
    }
}
