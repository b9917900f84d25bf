//! Averaging features over a part of each symbol's duration.

use std::ops::Range;

use echoform_linalg::simd::{Arch, Line, Simd, Vector, WithSimd, dispatch};
use echoform_linalg::{Real, share_of};
use serde::{Deserialize, Serialize};

use crate::Squared;
use crate::error::{Result, check_size, require};

/// The measurement window: from T₀ to T₀ + ΔT, in units of a symbol's duration T.
///
/// ```
/// use echoform_readout::Window;
///
/// // Of 20 states saved at 0.05, 0.10, … 1, those at 0.35 and 0.40.
/// assert_eq!(Window { start: 0.3, length: 0.12 }.samples(20)?, 6..8);
/// # Ok::<(), echoform_readout::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Window {
    /// T₀, from 0 to 1.
    pub start: f64,
    /// ΔT, above 0.
    pub length: f64,
}

impl Window {
    /// The whole symbol.
    pub const WHOLE: Self = Self { start: 0.0, length: 1.0 };

    /// Which of `saved` evenly spaced states, the last at T, lie after T₀ and up to T₀ + ΔT.
    /// The window is cut off at T, and holds at least one state.
    ///
    /// # Errors
    /// If the window starts outside the symbol or has no length, or `saved` is 0.
    pub fn samples(self, saved: usize) -> Result<Range<usize>> {
        require(
            (0.0..=1.0).contains(&self.start),
            "the window's start",
            self.start,
            "within the symbol, from 0 to 1",
        )?;
        require(
            self.length > 0.0 && self.length.is_finite(),
            "the window's length",
            self.length,
            "finite and above 0",
        )?;
        require(saved > 0, "the number of saved states", 0.0, "at least 1")?;
        let first = share_of(self.start, saved).min(saved - 1);
        Ok(first..share_of(self.start + self.length, saved).max(first + 1))
    }
}

/// Window means for a line of runs at once, each lane with a window and a feature map of its own.
///
/// Nodes are squared before they are averaged.
#[derive(Debug, Clone)]
pub struct LaneWindows<T: Real = f64> {
    /// Per saved state, each lane's weight: 1 / count inside its window, else 0.
    weights: Vec<Line<T>>,
    /// Per node, 1 in the lanes that square it, else 0.
    squared: Vec<Line<T>>,
    means: Vec<Line<T>>,
    span: Range<usize>,
    arch: Arch,
}

impl<T: Real> LaneWindows<T> {
    /// Empty means over `saved` states of `nodes` nodes. `of_lane` gives each lane's settings.
    ///
    /// # Errors
    /// As [`Window::samples`], or if `nodes` or `saved` is above 1,000,000.
    pub fn new(nodes: usize, saved: usize, of_lane: impl Fn(usize) -> (Window, Squared)) -> Result<Self> {
        require(
            nodes.max(saved) <= 1_000_000,
            "the number of nodes or saved states",
            nodes.max(saved) as f64,
            "at most 1,000,000",
        )?;
        let (mut weights, mut squared) = (vec![Line::zero(); saved], vec![Line::zero(); nodes]);
        let (mut first, mut end) = (saved, 0);
        for lane in 0..T::PER_LINE {
            let (window, map) = of_lane(lane);
            let samples = window.samples(saved)?;
            (first, end) = (first.min(samples.start), end.max(samples.end));
            let weight = T::of(1.0 / samples.len() as f64);
            weights[samples].iter_mut().for_each(|line| line[lane] = weight);
            squared[..map.count(nodes)].iter_mut().for_each(|line| line[lane] = T::one());
        }
        Ok(Self { weights, squared, means: vec![Line::zero(); nodes], span: first..end, arch: Arch::new() })
    }

    /// The saved states that some lane's window holds. No others need to be added.
    pub fn span(&self) -> Range<usize> {
        self.span.clone()
    }

    /// Adds saved state number `sample`, given as one line per node.
    ///
    /// # Errors
    /// If the number of nodes is wrong.
    pub fn add(&mut self, sample: usize, states: &[Line<T>]) -> Result<()> {
        check_size("the number of nodes", self.means.len(), states.len())?;
        if let Some(&weight) = self.weights.get(sample) {
            dispatch!(self.arch, Add<T> => (), Add { windows: self, weight, states });
        }
        Ok(())
    }

    /// One line per node.
    pub fn means(&self) -> &[Line<T>] {
        &self.means
    }

    /// Starts on the next symbol.
    pub fn clear(&mut self) {
        self.means.fill(Line::zero());
    }
}

struct Add<'a, T: Real> {
    windows: &'a mut LaneWindows<T>,
    weight: Line<T>,
    states: &'a [Line<T>],
}

impl<T: Real> WithSimd for &mut Add<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let weight = Vector::new(simd, [self.weight]);
        for ((mean, &squared), &state) in
            self.windows.means.iter_mut().zip(&self.windows.squared).zip(self.states)
        {
            let (squared, state) = (Vector::new(simd, [squared]), Vector::new(simd, [state]));
            let feature = state * squared.mul_add(state, state.constant(1.0) - squared);
            [*mean] = weight.mul_add(feature, Vector::new(simd, [*mean])).lines;
        }
    }
}
