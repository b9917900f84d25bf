//! The register operations of each scalar type, under one set of names.

use bytemuck::Pod;
use pulp::Simd;

use super::unrolled;

/// Unnameable outside the crate, which seals [`Real`](crate::Real).
pub trait Element: Pod {
    type Lanes: Pod + Send + Sync;
    type Register<S: Simd>: Pod;
    /// Adding this to a small value rounds it to an integer and leaves, in the lowest bits of the sum,
    /// the biased exponent of two to that power.
    const ROUNDER: f64;
    const ZEROS: Self::Lanes;

    fn values(lanes: &Self::Lanes) -> &[Self];
    fn values_mut(lanes: &mut Self::Lanes) -> &mut [Self];
    fn register<S: Simd>(simd: S, value: Self) -> Self::Register<S>;
    fn apply<S: Simd>(simd: S, op: Op, operands: [Self::Register<S>; 3]) -> Self::Register<S>;
    /// Lowers each value to `ceiling`. NaN stays NaN.
    fn at_most(lanes: &mut Self::Lanes, ceiling: Self);
    /// Moves the lowest bits of each value into its exponent field.
    fn shift_into_exponent(lanes: &mut Self::Lanes);
}

/// An operation on up to three registers `a`, `b` and `c`.
#[derive(Clone, Copy)]
pub enum Op {
    Add,
    Sub,
    Mul,
    Div,
    MulAdd,
    Xor,
    And,
    /// `b` if `a < b`, else `a`: a NaN in `a` survives.
    AtLeast,
}

macro_rules! impl_element {
    ($float:ident, $bits:ty, $lanes:literal, $register:ident, $splat:ident, $add:ident, $sub:ident, $mul:ident,
     $div:ident, $mul_add:ident, $xor:ident, $and:ident, $less:ident, $select:ident) => {
        impl Element for $float {
            type Lanes = [$float; $lanes];
            type Register<S: Simd> = S::$register;
            const ROUNDER: f64 =
                (3u64 << ($float::MANTISSA_DIGITS - 2)) as f64 + ($float::MAX_EXP - 1) as f64;
            const ZEROS: Self::Lanes = [0.0; $lanes];

            #[inline(always)]
            fn values(lanes: &Self::Lanes) -> &[Self] {
                lanes
            }

            #[inline(always)]
            fn values_mut(lanes: &mut Self::Lanes) -> &mut [Self] {
                lanes
            }

            #[inline(always)]
            fn register<S: Simd>(simd: S, value: Self) -> S::$register {
                simd.$splat(value)
            }

            #[inline(always)]
            fn apply<S: Simd>(simd: S, op: Op, [a, b, c]: [S::$register; 3]) -> S::$register {
                match op {
                    Op::Add => simd.$add(a, b),
                    Op::Sub => simd.$sub(a, b),
                    Op::Mul => simd.$mul(a, b),
                    Op::Div => simd.$div(a, b),
                    Op::MulAdd => simd.$mul_add(a, b, c),
                    Op::Xor => simd.$xor(a, b),
                    Op::And => simd.$and(a, b),
                    Op::AtLeast => simd.$select(simd.$less(a, b), b, a),
                }
            }

            #[inline(always)]
            fn at_most(lanes: &mut Self::Lanes, ceiling: Self) {
                // This form compiles to one instruction, where pulp's comparison and selection take two.
                unrolled!(at in $lanes => lanes[at] = if ceiling < lanes[at] { ceiling } else { lanes[at] });
            }

            #[inline(always)]
            fn shift_into_exponent(lanes: &mut Self::Lanes) {
                let bits: &mut [$bits; $lanes] = bytemuck::cast_mut(lanes);
                unrolled!(at in $lanes => bits[at] <<= $float::MANTISSA_DIGITS - 1);
            }
        }
    };
}

impl_element! {
    f32, u32, 16, f32s, splat_f32s, add_f32s, sub_f32s, mul_f32s,
    div_f32s, mul_add_e_f32s, xor_f32s, and_f32s, less_than_f32s, select_f32s
}
impl_element! {
    f64, u64, 8, f64s, splat_f64s, add_f64s, sub_f64s, mul_f64s,
    div_f64s, mul_add_e_f64s, xor_f64s, and_f64s, less_than_f64s, select_f64s
}
