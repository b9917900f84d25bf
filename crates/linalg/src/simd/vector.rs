use pulp::Simd;

use super::element::Op;
use super::{Line, unrolled};
use crate::Real;

/// `K` lines held in registers. Arithmetic is lane by lane.
///
/// A `K` above 1 interleaves independent chains of instructions, which hides their latency.
#[derive(Clone, Copy)]
pub struct Vector<T: Real, S: Simd, const K: usize> {
    simd: S,
    /// The values.
    pub lines: [Line<T>; K],
}

impl<T: Real, S: Simd, const K: usize> Vector<T, S, K> {
    /// How many registers hold a line. Their size and alignment divide its own, and any bits are valid for both.
    const REGISTERS: usize = {
        assert!(size_of::<Line<T>>().is_multiple_of(size_of::<T::Register<S>>()));
        size_of::<Line<T>>() / size_of::<T::Register<S>>()
    };

    /// Wraps `K` lines.
    #[inline(always)]
    pub fn new(simd: S, lines: [Line<T>; K]) -> Self {
        Self { simd, lines }
    }

    /// The `K` lines from `lines[at]` on.
    ///
    /// # Panics
    /// If there are fewer.
    #[inline(always)]
    pub fn load(simd: S, lines: &[Line<T>], at: usize) -> Self {
        Self::new(simd, *lines[at..].first_chunk().expect("K lines remain"))
    }

    /// Writes the `K` lines from `lines[at]` on.
    ///
    /// # Panics
    /// If there are fewer.
    #[inline(always)]
    pub fn store(self, lines: &mut [Line<T>], at: usize) {
        *lines[at..].first_chunk_mut().expect("K lines remain") = self.lines;
    }

    /// `value` in every lane.
    #[inline(always)]
    pub fn splat(simd: S, value: T) -> Self {
        let (mut line, register) = (Line::zero(), T::register(simd, value));
        let registers = &raw mut line as *mut T::Register<S>;
        // SAFETY: see `REGISTERS`.
        unrolled!(at in Self::REGISTERS => unsafe { *registers.add(at) = register });
        Self::new(simd, [line; K])
    }

    /// Line `k` has `values[k]` in every lane.
    ///
    /// # Panics
    /// If there are fewer than `K` values.
    #[inline(always)]
    pub fn spread(simd: S, values: &[T]) -> Self {
        let mut lines = [Line::zero(); K];
        unrolled!(k in K => [lines[k]] = Vector::splat(simd, values[k]).lines);
        Self::new(simd, lines)
    }

    /// A constant in every lane, for the same instruction set as `self`.
    #[inline(always)]
    pub fn constant(self, value: f64) -> Self {
        Self::splat(self.simd, T::of(value))
    }

    /// `self·factor + addend`, rounded once where the CPU can.
    #[inline(always)]
    pub fn mul_add(self, factor: Self, addend: Self) -> Self {
        self.apply(Op::MulAdd, factor, addend)
    }

    /// Raises each lane to `floor`. NaN stays NaN.
    #[inline(always)]
    pub fn at_least(self, floor: Self) -> Self {
        self.apply(Op::AtLeast, floor, floor)
    }

    /// Lowers each lane to `ceiling`. NaN stays NaN.
    #[inline(always)]
    pub(super) fn at_most(mut self, ceiling: T) -> Self {
        unrolled!(k in K => T::at_most(&mut self.lines[k].0, ceiling));
        self
    }

    #[inline(always)]
    pub(super) fn shift_into_exponent(mut self) -> Self {
        unrolled!(k in K => T::shift_into_exponent(&mut self.lines[k].0));
        self
    }

    #[inline(always)]
    pub(super) fn apply(mut self, op: Op, second: Self, third: Self) -> Self {
        // Checked casts would take most of the time of a debug build.
        let first = &raw mut self.lines as *mut T::Register<S>;
        let second = &raw const second.lines as *const T::Register<S>;
        let third = &raw const third.lines as *const T::Register<S>;
        unrolled!(at in K * Self::REGISTERS => {
            // SAFETY: see `REGISTERS`.
            unsafe { *first.add(at) = T::apply(self.simd, op, [*first.add(at), *second.add(at), *third.add(at)]) };
        });
        self
    }
}

impl<S: Simd> Vector<f64, S, 1> {
    /// The sum of the lanes, in the same order on every instruction set.
    #[inline(always)]
    pub fn sum(self) -> f64 {
        let [line] = self.lines;
        ((line[0] + line[4]) + (line[2] + line[6])) + ((line[1] + line[5]) + (line[3] + line[7]))
    }
}

macro_rules! impl_operator {
    ($($name:ident $method:ident),*) => {$(
        impl<T: Real, S: Simd, const K: usize> std::ops::$name for Vector<T, S, K> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.apply(Op::$name, other, other)
            }
        }
    )*};
}
impl_operator!(Add add, Sub sub, Mul mul, Div div);
