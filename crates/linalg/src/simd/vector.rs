use bytemuck::{cast_slice, cast_slice_mut};
use pulp::Simd;

use super::element::Op;
use super::{Line, flatten_mut};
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
        let mut line = [Line::zero()];
        cast_slice_mut::<_, T::Register<S>>(&mut line).fill(T::register(simd, value));
        Self::new(simd, [line[0]; K])
    }

    /// Line `k` has `values[k]` in every lane.
    ///
    /// # Panics
    /// If there are fewer than `K` values.
    #[inline(always)]
    pub fn spread(simd: S, values: &[T]) -> Self {
        let (values, mut lines) = (&values[..K], [Line::zero(); K]);
        for k in 0..K {
            [lines[k]] = Vector::splat(simd, values[k]).lines;
        }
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
        // This form compiles to one instruction, where pulp's comparison and selection take two.
        for value in flatten_mut(&mut self.lines) {
            *value = if ceiling < *value { ceiling } else { *value };
        }
        self
    }

    #[inline(always)]
    pub(super) fn shift_into_exponent(mut self) -> Self {
        T::shift_into_exponent(flatten_mut(&mut self.lines));
        self
    }

    #[inline(always)]
    pub(super) fn apply(mut self, op: Op, second: Self, third: Self) -> Self {
        let first = cast_slice_mut::<_, T::Register<S>>(&mut self.lines);
        let (second, third) = (cast_slice(&second.lines), cast_slice(&third.lines));
        for i in 0..first.len() {
            first[i] = T::apply(self.simd, op, [first[i], second[i], third[i]]);
        }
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
