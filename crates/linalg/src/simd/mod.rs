//! Portable SIMD with run-time dispatch.
//!
//! Data lives in 64-byte [`Line`]s. A kernel implements [`WithSimd`], computes on [`Vector`]s, and is
//! compiled once for each instruction set; [`Arch`] picks the best that the CPU has. Every function
//! that a kernel calls must be `#[inline(always)]`, or it loses the instruction set.
//!
//! AVX2, AVX-512 and NEON give the same bits. The fallback has no fused multiply-add, and differs
//! from them by rounding.

mod element;
mod line;
mod macros;
mod tanh;
mod vector;

pub(crate) use element::Element;
pub use line::{Line, flatten, flatten_mut};
#[doc(hidden)]
pub use macros::of_type;
pub use pulp::{Arch, Simd, WithSimd};
pub use tanh::tanh_in_place;
pub use vector::Vector;

#[doc(inline)]
pub use crate::{simd_dispatch as dispatch, simd_unrolled as unrolled};

/// Whether a line fits one register, as with AVX-512. A kernel then has room for twice as many sums, and needs them.
#[inline(always)]
pub fn line_fits_register<S: Simd>() -> bool {
    size_of::<S::f64s>() == size_of::<Line<f64>>()
}

/// Runs plain loops on the best instruction set. `work` must be marked `#[inline(always)]`.
///
/// The bound makes it `FnOnce` alone: any other closure is called through a shim, which lacks the instruction set.
#[inline(always)]
pub fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    // pulp takes a closure too, but through a call that is not always inlined.
    struct Work<F>(F);

    impl<R, F: FnOnce() -> R> WithSimd for Work<F> {
        type Output = R;

        #[inline(always)]
        fn with_simd<S: Simd>(self, _: S) -> R {
            (self.0)()
        }
    }
    Arch::new().dispatch(Work(work))
}

/// Every instruction set that this CPU can run, with its name, so that they can be compared. The fallback is first.
pub fn instruction_sets() -> Vec<(&'static str, Arch)> {
    #[cfg(target_arch = "x86_64")]
    let vector = [
        ("AVX2", pulp::x86::V3::try_new().map(Arch::V3)),
        ("AVX-512", pulp::x86::V4::try_new().map(Arch::V4)),
    ];
    #[cfg(not(target_arch = "x86_64"))]
    let vector = [("the vector unit", Some(Arch::new()))];
    let present = vector.into_iter().filter_map(|(name, arch)| Some((name, arch?)));
    std::iter::once(("the fallback", Arch::Scalar)).chain(present).collect()
}
