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

/// `work` on each item, which rayon's threads take in turn. With the longest first, they finish together.
pub(crate) fn in_turn<I: Send>(
    items: impl ExactSizeIterator<Item = I> + Send,
    work: impl Fn(I) + Sync + Send,
) {
    // So few items are not worth waking a thread for.
    if items.len() < 3 { items.for_each(work) } else { items.par_bridge().for_each(work) }
}
