//! The paper's smaller experiments: Figure 2 and the supplement.

mod fig2;
mod supplement;
mod training_length;

use echoform::reservoir::random::sub_seed;
use echoform_plot::{BLACK, Rgb, Series};
pub use fig2::Fig2;
pub use supplement::Supplement;

use crate::experiment::Run;
use crate::progress::in_parallel;
use crate::statistics::quantile;

/// Runs `job` for each case and each of `reservoirs` seeds, in parallel, and keeps their order.
fn for_each_reservoir<C: Copy + Send, R: Send>(
    run: &Run,
    label: &str,
    cases: impl IntoIterator<Item = C>,
    reservoirs: u64,
    job: impl Fn(C, u64) -> anyhow::Result<R> + Sync,
) -> anyhow::Result<Vec<R>> {
    let jobs = cases.into_iter().flat_map(|case| (0..reservoirs).map(move |index| (case, index)));
    in_parallel(label, jobs, |(case, index)| job(case, sub_seed(run.seed, label, index) >> 11))
}

/// A box between the quartiles at `x`, with the median, and whiskers to the extremes.
fn box_plot(x: f64, half_width: f64, values: &[f64], colour: Rgb) -> [Series; 3] {
    let [least, lower, median, upper, most] =
        [0.0, 0.25, 0.5, 0.75, 1.0].map(|level| quantile(values, level));
    [
        Series::line([(x, least), (x, most)]).colour(colour),
        Series::rectangles([[(x - half_width, lower), (x + half_width, upper)]]).colour(colour),
        Series::line([(x - half_width, median), (x + half_width, median)]).colour(if lower < upper {
            BLACK
        } else {
            colour
        }),
    ]
}
