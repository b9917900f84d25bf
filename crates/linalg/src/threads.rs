use rayon::prelude::*;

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
