//! What keeps a kernel fast in a debug build.

use std::any::Any;

/// Repeats a statement for each index below a count.
///
/// Plain indices unroll and keep lines in registers. Unlike a range, this also makes no calls without optimisation.
#[doc(hidden)]
#[macro_export]
macro_rules! simd_unrolled {
    ($index:ident in $count:expr => $body:expr) => {{
        let mut $index = 0;
        while $index < $count {
            $body;
            $index += 1;
        }
    }};
}

/// Runs a kernel that is generic over [`Real`](crate::Real): `dispatch!(arch, Kernel<T> => Output, kernel)`, where
/// `&mut Kernel<T>` implements [`WithSimd`](crate::simd::WithSimd). A copy of its fields would stall a short call.
///
/// Both precisions are compiled with the crate that has this line. A plain call would be compiled with the crate of
/// its user, once more for each such crate, and without optimisation in a debug build.
#[doc(hidden)]
#[macro_export]
macro_rules! simd_dispatch {
    ($arch:expr, $name:ident<$scalar:ty> => $output:ty, $kernel:expr) => {{
        type Entry<T> = fn($crate::simd::Arch, &mut $name<T>) -> $output;
        static SINGLE: Entry<f32> = |arch, kernel| arch.dispatch(kernel);
        static DOUBLE: Entry<f64> = |arch, kernel| arch.dispatch(kernel);
        $crate::simd::of_type::<Entry<$scalar>>(&SINGLE, &DOUBLE)($arch, &mut $kernel)
    }};
}

#[doc(hidden)]
#[inline(always)]
pub fn of_type<E: Copy + 'static>(single: &'static dyn Any, double: &'static dyn Any) -> E {
    *double.downcast_ref().or(single.downcast_ref()).expect("the scalar is f32 or f64")
}
