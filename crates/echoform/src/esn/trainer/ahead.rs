//! Running the blocks on one thread while the others sum their earlier features.

use crate::error::Result;
use crate::esn::feedback_loop::FeedbackLoop;
use crate::input::{Series, append, series_of};
use crate::pipeline::state::EsnState;

/// With fewer features, a stretch is too little work to hand to another thread.
const FEWEST_FEATURES: usize = 192;
/// As many as the sums take at once.
const STEPS: usize = 256;

/// As [`FeedbackLoop::force`], a stretch ahead of `take`.
pub(super) fn force_ahead(
    network: &FeedbackLoop,
    state: &mut EsnState,
    series: [Series; 2],
    mut disturb: impl FnMut(&mut [f64]) + Send,
    mut take: impl FnMut(usize, Series) -> Result<()> + Send,
) -> Result<()> {
    let (height, length) = (network.esn.features(), series[1].ncols());
    if height < FEWEST_FEATURES || rayon::current_num_threads() == 1 {
        return network.force(state, series, disturb, take);
    }
    let (mut made, mut making) = (Vec::new(), Vec::new());
    for first in (0..length + STEPS).step_by(STEPS) {
        let steps = first.min(length)..(first + STEPS).min(length);
        let stretch = series.each_ref().map(|series| series.columns_range(steps.clone()));
        let record = |_, features: Series| {
            append(&mut making, features);
            Ok(())
        };
        let earlier = first.saturating_sub(STEPS);
        let (taken, run) = rayon::join(
            || take(earlier, series_of(&made, height, made.len() / height)),
            || network.force(state, stretch, &mut disturb, record),
        );
        taken.map_err(|error| error.delayed(earlier))?;
        run.map_err(|error| error.delayed(first))?;
        std::mem::swap(&mut made, &mut making);
        making.clear();
    }
    Ok(())
}
