//! Finding the isolated bad values of a table, such as a dip, a zero, a spike or a sentinel.
//!
//! Each channel is judged alone, by the k-nearest-neighbour distance with k = 2: how far a value is from the second
//! closest of the four values before it and the four after. It is an outlier if that is several times what the
//! channel otherwise reaches. No distribution is assumed, so white noise, steps and categories pass. So do a shift or
//! a burst of three steps or more, bursts that are common, and events that come back at regular times. A code such
//! as -999, which repeats exactly and far from all other values, is found also in runs.
//!
//! NaN is a gap. Screening looks ahead, so it is a step before a model, and no part of a stream.
//!
//! ```
//! use echoform::nalgebra::DMatrix;
//! use echoform::screen;
//!
//! let mut series = DMatrix::from_fn(1, 200, |_, step| 20.0 + (step as f64 / 5.0).sin());
//! series[150] = -999.0;
//! let outliers = screen::outliers(&series);
//! assert_eq!((outliers.len(), outliers[0].step), (1, 150));
//!
//! screen::set_aside(&outliers, &mut series, 0);
//! assert!(series[150].is_nan());
//! ```
#![doc = include_str!("rules.md")]

mod codes;
mod detector;
mod neighbours;
mod scale;
mod seasonal;

pub use detector::Outlier;
pub(crate) use detector::are_whole;
use nalgebra::{DMatrix, DMatrixView};
use rayon::prelude::*;
pub(crate) use scale::check_sizes;
pub use scale::{check_scale, is_far};
pub use seasonal::seasonal_outliers;

use self::codes::take_codes;
use self::detector::detect;
use self::neighbours::Observed;
use crate::error::check_size;
use crate::{Result, Signal};

/// The steps that are judged together. The last window of a table has up to twice as many.
const WINDOW: usize = 4096;
/// The steps on each side of a window that serve only as neighbours.
const MARGIN: usize = 32;

/// The outliers of a series with one column per step, in the order of steps and then of channels.
pub fn outliers<'a>(series: impl Into<Signal<'a>>) -> Vec<Outlier> {
    let columns = series.into().oriented(None).columns();
    let series = columns.view();
    let mut screen = Screen::new(series.nrows());
    screen.extend(series);
    screen.finish()
}

/// Those of one channel's outliers that are codes for a missing value, as channel 0.
pub(crate) fn codes(values: &[f64]) -> Vec<Outlier> {
    take_codes(&mut Observed::new(values))
}

/// Turns into NaN those of the `outliers`, in the order of steps, that lie in a block which starts at step `first`.
pub fn set_aside(outliers: &[Outlier], block: &mut DMatrix<f64>, first: usize) {
    let skipped = outliers.partition_point(|outlier| outlier.step < first);
    for outlier in &outliers[skipped..] {
        let Some(value) = block.get_mut((outlier.channel, outlier.step - first)) else { break };
        *value = f64::NAN;
    }
}

/// Finds the same [`outliers`] block by block, at flat memory, however the table is cut.
#[derive(Debug, Clone)]
pub struct Screen {
    /// By channel, the values from step `first` on.
    pending: Vec<Vec<f64>>,
    first: usize,
    /// The steps before this one have been judged.
    judged: usize,
    found: Vec<Outlier>,
}

impl Screen {
    /// A screen that has seen nothing.
    pub fn new(channels: usize) -> Self {
        Self { pending: vec![Vec::new(); channels], first: 0, judged: 0, found: Vec::new() }
    }

    /// Takes in the next steps.
    ///
    /// # Errors
    /// If the block has another number of channels.
    pub fn push<'a>(&mut self, block: impl Into<Signal<'a>>) -> Result<()> {
        let columns = block.into().oriented(Some(self.pending.len())).columns();
        let block = columns.view();
        check_size("the number of channels (rows; steps are columns)", self.pending.len(), block.nrows())?;
        self.extend(block);
        Ok(())
    }

    /// The outliers of all that was pushed, in the order of steps and then of channels.
    pub fn finish(mut self) -> Vec<Outlier> {
        self.judge_until(self.end());
        self.found.sort_by_key(|outlier| (outlier.step, outlier.channel));
        self.found
    }

    fn end(&self) -> usize {
        self.first + self.pending.first().map_or(0, Vec::len)
    }

    fn extend(&mut self, block: DMatrixView<f64>) {
        for start in (0..block.ncols()).step_by(WINDOW) {
            let part = block.columns(start, WINDOW.min(block.ncols() - start));
            for (pending, row) in self.pending.iter_mut().zip(part.row_iter()) {
                pending.extend(row.iter());
            }
            // A whole window is held back, so that the last one is never short.
            if self.end() >= self.judged + 2 * WINDOW {
                self.judge_until(self.judged + WINDOW);
                let done = self.judged - MARGIN - self.first;
                self.pending.iter_mut().for_each(|pending| drop(pending.drain(..done)));
                self.first += done;
            }
        }
    }

    fn judge_until(&mut self, end: usize) {
        let (first, steps) = (self.first, self.judged..end);
        let of_channel = |(channel, values): (usize, &Vec<f64>)| {
            let mut observed = Observed::new(&values[..values.len().min(end + MARGIN - first)]);
            let found = take_codes(&mut observed).into_iter().chain(detect(&observed, &observed, None));
            found.map(move |outlier| Outlier { channel, step: first + outlier.step, ..outlier })
        };
        let found = self.pending.par_iter().enumerate().flat_map_iter(of_channel);
        self.found.par_extend(found.filter(|outlier| steps.contains(&outlier.step)));
        self.judged = end;
    }
}
