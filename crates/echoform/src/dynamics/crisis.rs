//! Following an attractor along a parameter, up to where it changes suddenly (Grebogi, Ott and Yorke, 1983).

use serde::Serialize;

use crate::error::Result;
use crate::screen::is_far;
use crate::stats::ROUNDING;

/// A change by this share of a channel's range is sudden.
const SUDDEN: f64 = 0.25;
/// A run that ends within this share of every channel's range is at rest.
const STILL: f64 = 0.02;
/// A crisis is bracketed to this share of its distance from the middle of the training range.
const PRECISION: f64 = 0.005;

/// What becomes of the runs at one value of a parameter.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Fate {
    /// They keep moving.
    Moves,
    /// One at least comes to rest.
    Rests,
    /// One at least leaves the region that the attractor has had, and with it all that the model knows.
    Escapes,
}

/// Where one run went: each channel's least and greatest value, overall and near its end.
#[derive(Debug, Clone)]
pub(super) struct Extent {
    /// `None` if it diverged.
    pub whole: Option<Vec<[f64; 2]>>,
    pub end: Vec<[f64; 2]>,
}

/// The ranges of the training data, and of the attractors that follow from them without a jump.
#[derive(Debug, Clone)]
pub(super) struct Continuation {
    /// For each channel that is not constant in the data.
    region: Vec<(usize, [f64; 2])>,
    /// The last value at which the attractor held, and whether it was large there.
    value: f64,
    large: bool,
    centre: f64,
    pub crisis: Option<f64>,
}

impl Continuation {
    /// From the `runs` at one end of the training range.
    pub fn new(ranges: &[[f64; 2]], centre: f64, value: f64, runs: &[Extent]) -> Self {
        let region =
            ranges.iter().copied().enumerate().filter(|(_, [low, high])| high - low > ROUNDING * high.abs());
        let mut start = Self { region: region.collect(), value, large: false, centre, crisis: None };
        start.large = runs.iter().any(|run| start.size(run) > SUDDEN);
        start
    }

    pub fn holds(&self, run: &Extent) -> bool {
        let Some(whole) = &run.whole else { return false };
        self.region.iter().all(|&(channel, [low, high])| {
            let [least, greatest] = whole[channel];
            (low - least).max(greatest - high) <= SUDDEN * (high - low)
        })
    }

    /// Whether the attractor has stayed near the `ranges` of the data. Far from them, a model fails of itself.
    pub fn is_supported(&self, ranges: &[[f64; 2]]) -> bool {
        self.region.iter().all(|&(channel, ends)| !ends.iter().any(|&end| is_far(end, ranges[channel])))
    }

    pub fn fate(&self, runs: &[Extent]) -> Fate {
        if !runs.iter().all(|run| self.holds(run)) {
            Fate::Escapes
        } else if runs.iter().any(|run| self.size(run) < STILL) {
            Fate::Rests
        } else {
            Fate::Moves
        }
    }

    /// Goes on to the `runs` at `value`. Bisection tells a jump from a change that is only large for the step.
    pub fn extend(
        &mut self,
        value: f64,
        runs: &[Extent],
        run_at: impl Fn(f64) -> Result<Vec<Extent>>,
    ) -> Result<()> {
        let mut ahead = vec![(value, runs.to_vec())];
        while let Some((next, runs)) = ahead.pop().filter(|_| self.crisis.is_none()) {
            let (fate, middle) = (self.fate(&runs), self.value.midpoint(next));
            if fate == Fate::Moves || (fate == Fate::Rests && !self.large) {
                (self.value, self.large) = (next, runs.iter().any(|run| self.size(run) > SUDDEN));
                for whole in runs.iter().flat_map(|run| &run.whole) {
                    for (channel, [low, high]) in &mut self.region {
                        (*low, *high) = (low.min(whole[*channel][0]), high.max(whole[*channel][1]));
                    }
                }
            } else if (next - self.value).abs() <= PRECISION * (next - self.centre).abs()
                || [self.value, next].contains(&middle)
            {
                self.crisis = Some(middle);
            } else {
                ahead.extend([(next, runs), (middle, run_at(middle)?)]);
            }
        }
        Ok(())
    }

    /// The largest share of a channel's range that a run still covers at its end.
    fn size(&self, run: &Extent) -> f64 {
        let share = |&(channel, [low, high]): &(usize, [f64; 2])| {
            (run.end[channel][1] - run.end[channel][0]) / (high - low)
        };
        self.region.iter().map(share).fold(0.0, f64::max)
    }
}
