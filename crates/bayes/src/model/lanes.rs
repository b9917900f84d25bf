//! Eight numbers that move together.
//!
//! The compiler turns these loops into the vector instructions that [`vectorized`] finds at run time.
//! The width is fixed and nothing is fused, so every instruction set gives the same bits.

use std::array;
use std::ops::{Add, AddAssign, Mul, Sub};

pub const WIDTH: usize = 8;

#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
pub struct Lanes(pub [f64; WIDTH]);

/// Runs an `#[inline(always)]` closure with the widest instructions that the CPU has.
#[inline(always)]
pub fn vectorized<R>(work: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(work)
}

/// Keeps the compiler from vectorising the enclosing loop across its turns, with gathers, in place of
/// across the lanes. It emits no instruction.
#[inline(always)]
pub fn keep_lanes() {
    std::hint::black_box(());
}

impl Lanes {
    pub const ZERO: Self = Self([0.0; WIDTH]);

    #[inline(always)]
    pub fn splat(value: f64) -> Self {
        Self([value; WIDTH])
    }

    #[inline(always)]
    pub fn from_fn(lane: impl FnMut(usize) -> f64) -> Self {
        Self(array::from_fn(lane))
    }

    /// The lesser of two numbers in each lane. Neither may be NaN.
    #[inline(always)]
    pub fn min(mut self, other: Self) -> Self {
        for lane in 0..WIDTH {
            self.0[lane] = if self.0[lane] < other.0[lane] { self.0[lane] } else { other.0[lane] };
        }
        self
    }

    #[inline(always)]
    pub fn sum(self) -> f64 {
        let [a, b, c, d, e, f, g, h] = self.0;
        ((a + e) + (c + g)) + ((b + f) + (d + h))
    }
}

/// Points, each on its own and also in blocks of eight.
#[derive(Clone)]
pub struct Cloud<'a> {
    pub points: Vec<&'a [f64]>,
    /// Each block dimension by dimension. Spare lanes repeat the last point.
    lanes: Vec<Lanes>,
}

impl<'a> Cloud<'a> {
    pub fn new(points: Vec<&'a [f64]>) -> Self {
        let dimensions = points.first().map_or(0, |point| point.len());
        let mut lanes = Vec::with_capacity(dimensions * points.len().div_ceil(WIDTH));
        for block in points.chunks(WIDTH) {
            lanes.extend((0..dimensions).map(|j| Lanes::from_fn(|lane| block[lane.min(block.len() - 1)][j])));
        }
        Self { points, lanes }
    }

    #[inline(always)]
    pub fn blocks(&self) -> std::slice::Chunks<'_, Lanes> {
        self.lanes.chunks(self.points.first().map_or(1, |point| point.len()))
    }
}

macro_rules! lanewise {
    ($($trait:ident $method:ident),*) => {$(
        impl $trait for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(mut self, other: Self) -> Self {
                for lane in 0..WIDTH {
                    self.0[lane] = self.0[lane].$method(other.0[lane]);
                }
                self
            }
        }

        impl $trait<f64> for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: f64) -> Self {
                self.$method(Self::splat(other))
            }
        }
    )*};
}
lanewise!(Add add, Sub sub, Mul mul);

impl AddAssign for Lanes {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

/// The eight rows of `leftᵀ·right`.
#[inline(always)]
pub fn tile(left: &[Lanes], right: &[Lanes]) -> [Lanes; WIDTH] {
    // Four sums at a time fit the registers of AVX2.
    let ([a, b, c, d], [e, f, g, h]) = (half_tile::<0>(left, right), half_tile::<4>(left, right));
    [a, b, c, d, e, f, g, h]
}

#[inline(always)]
fn half_tile<const FIRST: usize>(left: &[Lanes], right: &[Lanes]) -> [Lanes; 4] {
    let [mut a, mut b, mut c, mut d] = [Lanes::ZERO; 4];
    for (left, &right) in left.iter().zip(right) {
        a += right * left.0[FIRST];
        b += right * left.0[FIRST + 1];
        c += right * left.0[FIRST + 2];
        d += right * left.0[FIRST + 3];
    }
    [a, b, c, d]
}
