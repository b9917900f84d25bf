//! Ways to run work that change none of its results.

use rayon::prelude::*;

use crate::simd::{Arch, Simd, WithSimd};

/// Runs `work`, which must be `#[inline(always)]`, compiled for the best instruction set that the CPU has.
#[inline(always)]
pub fn vectorised<R>(work: impl FnMut() -> R) -> R {
    // pulp takes a closure too, but through a call that is not always inlined.
    struct Work<F>(F);

    impl<R, F: FnMut() -> R> WithSimd for Work<F> {
        type Output = R;

        #[inline(always)]
        fn with_simd<S: Simd>(mut self, _: S) -> R {
            (self.0)()
        }
    }
    Arch::new().dispatch(Work(work))
}

/// `work` on each item, on rayon's threads. The first error in their order wins, whichever thread met it.
///
/// # Errors
/// As `work`.
pub fn try_each<I: Sync, R: Send, E: Send>(
    items: &[I],
    work: impl Fn(&I) -> Result<R, E> + Sync + Send,
) -> Result<Vec<R>, E> {
    items.par_iter().map(work).collect::<Vec<_>>().into_iter().collect()
}
