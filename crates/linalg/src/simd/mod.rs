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
mod tanh;
mod vector;

pub(crate) use element::Element;
pub use line::{Line, flatten, flatten_mut};
pub use pulp::{Arch, Simd, WithSimd};
pub use tanh::tanh_in_place;
pub use vector::Vector;

/// Whether a line fits one register, as with AVX-512. A kernel then has room for twice as many sums, and needs them.
#[inline(always)]
pub fn line_fits_register<S: Simd>() -> bool {
    size_of::<S::f64s>() == size_of::<Line<f64>>()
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
