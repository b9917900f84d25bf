//! The update rule, written once for single runs and for batches.

use echoform_linalg::Real;
use echoform_linalg::simd::{Line, Simd, Vector, flatten_mut, line_fits_register};
use serde::{Deserialize, Serialize};

use crate::carry::Carry;
use crate::error::{Result, check_count, check_scale, require};

/// Lines that are updated together, to hide the latency of each one's chain of instructions.
pub(crate) const GROUP: usize = 4;
/// Lines whose half-finished updates wait in the first-level cache.
const STRETCH: usize = 16;

/// The nonlinearity `f` of the update rule.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Activation {
    /// `tanh x`, exactly odd.
    #[default]
    Tanh,
    /// `x`.
    Identity,
    /// `max(x, 0)`.
    Relu,
    /// `1 / (1 + e⁻ˣ)`.
    Sigmoid,
}

/// The scalars of the update rule `r ← (1 − leak)·r + leak·f(gain·W·r + W_in·u + b)`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Dynamics {
    /// The factor on the recurrent weights, at least 0.
    pub gain: f64,
    /// Above 0 and at most 1.
    pub leak: f64,
    /// How often the rule is applied to each input.
    pub substeps: usize,
    /// The function `f`.
    pub activation: Activation,
    /// This many leading nodes use `f²` as their activation.
    pub squared_nodes: usize,
}

impl Default for Dynamics {
    /// `r ← tanh(W·r + W_in·u + b)`.
    fn default() -> Self {
        Self { gain: 1.0, leak: 1.0, substeps: 1, activation: Activation::Tanh, squared_nodes: 0 }
    }
}

impl Dynamics {
    pub(crate) fn validate(&self, nodes: usize) -> Result<()> {
        check_scale("gain", self.gain)?;
        require(self.leak > 0.0 && self.leak <= 1.0, "leak", self.leak, "above 0 and at most 1")?;
        require(
            self.squared_nodes <= nodes,
            "squared_nodes",
            self.squared_nodes as f64,
            "at most the node count",
        )?;
        check_count("substeps", self.substeps)
    }
}

/// The rule with its scalars spread over the lanes.
#[derive(Debug, Clone)]
pub(crate) struct Rule<T: Real> {
    gain: Line<T>,
    leak: Line<T>,
    kept: Line<T>,
    activation: Activation,
    /// 1 where `f` is squared and 0 elsewhere, laid out like the state. Empty if it is squared nowhere.
    squared: Vec<Line<T>>,
    /// Each node's own leak, laid out like the state. Empty if they share one.
    leaks: Vec<Line<T>>,
}

impl<T: Real> Rule<T> {
    /// A rule for `lines` lines of state, in which each node takes up `values_per_node` values.
    pub fn new(of_lane: impl Fn(usize) -> Dynamics, lines: usize, values_per_node: usize) -> Self {
        let spread = |scalar: fn(Dynamics) -> f64| {
            let mut line = Line::zero();
            line.iter_mut().enumerate().for_each(|(lane, value)| *value = T::of(scalar(of_lane(lane))));
            line
        };
        let counts: Vec<usize> = (0..T::PER_LINE).map(|lane| of_lane(lane).squared_nodes).collect();
        let mut squared = vec![Line::zero(); if counts.iter().all(|&count| count == 0) { 0 } else { lines }];
        for (at, mask) in flatten_mut(&mut squared).iter_mut().enumerate() {
            *mask = T::of(f64::from(at / values_per_node < counts[at % T::PER_LINE]));
        }
        let activation = of_lane(0).activation;
        Self {
            gain: spread(|d| d.gain),
            leak: spread(|d| d.leak),
            kept: spread(|d| 1.0 - d.leak),
            activation,
            squared,
            leaks: Vec::new(),
        }
    }

    /// With this carry. The caller applies the matrix of a mixed one to the current state.
    pub fn with_carry(mut self, carry: &Carry<T>, lines: usize, values_per_node: usize) -> Self {
        match carry {
            Carry::Leaky | Carry::Mixed(_) => {}
            Carry::Whole => self.kept = Line::splat(T::one()),
            Carry::Leaks(leaks) => {
                self.leaks = vec![Line::zero(); lines];
                for (values, &leak) in flatten_mut(&mut self.leaks).chunks_mut(values_per_node).zip(leaks) {
                    values.fill(T::of(leak));
                }
            }
        }
        self
    }

    /// Whether [`update_groups`](Self::update_groups) applies: to `tanh` with one leak, given registers enough.
    #[inline(always)]
    pub fn overlaps<S: Simd>(&self) -> bool {
        line_fits_register::<S>()
            && self.activation == Activation::Tanh
            && self.squared.is_empty()
            && self.leaks.is_empty()
    }

    /// Writes the whole groups of the `next` state, given those of `W·r` by their first line. The product of one
    /// group, which waits on loads, overlaps the activation of the group before, which does not.
    #[inline(always)]
    pub fn update_groups<S: Simd>(
        &self,
        simd: S,
        product: impl Fn(usize) -> [Line<T>; GROUP],
        drive: &[Line<T>],
        current: &[Line<T>],
        next: &mut [Line<T>],
    ) {
        let next = next.as_chunks_mut().0;
        let (drive, current) = (&drive.as_chunks().0[..next.len()], &current.as_chunks().0[..next.len()]);
        let mut following = [Line::zero(); GROUP];
        for group in 0..next.len() + 1 {
            let recurrent = following;
            if group < next.len() {
                following = product(group * GROUP);
            }
            if let Some(at) = group.checked_sub(1) {
                next[at] = self.next::<S, GROUP, true>(simd, [recurrent, drive[at], current[at]], 0);
            }
        }
    }

    /// Lines `at..at + K` of the next state, given those of `W·r`, of the drive and of the current state.
    /// `PLAIN` spares the tests that [`overlaps`](Self::overlaps) has made.
    #[inline(always)]
    fn next<S: Simd, const K: usize, const PLAIN: bool>(
        &self,
        simd: S,
        [recurrent, drive, current]: [[Line<T>; K]; 3],
        at: usize,
    ) -> [Line<T>; K] {
        let x = self.argument(simd, Vector::new(simd, recurrent), Vector::new(simd, drive));
        let activated = match if PLAIN { Activation::Tanh } else { self.activation } {
            Activation::Tanh => x.tanh(),
            Activation::Identity => x,
            Activation::Relu => x.at_least(x.constant(0.0)),
            Activation::Sigmoid => {
                let half = x.constant(0.5);
                (x * half).tanh().mul_add(half, half)
            }
        };
        self.blend::<S, K, PLAIN>(simd, activated, Vector::new(simd, current), at).lines
    }

    /// Replaces `W·r`, which `buffers.next` holds, by the next state.
    #[inline(always)]
    pub fn update_all<S: Simd>(&self, simd: S, buffers: &mut Buffers<T>) {
        if self.activation == Activation::Tanh && !line_fits_register::<S>() {
            return self.update_in_halves(simd, buffers);
        }
        let Buffers { current, next, drive, .. } = buffers;
        let groups = next.as_chunks_mut().0.iter_mut().zip(drive.as_chunks().0).zip(current.as_chunks().0);
        for (group, ((next, drive), current)) in groups.enumerate() {
            *next = self.next::<S, GROUP, false>(simd, [*next, *drive, *current], group * GROUP);
        }
        self.update_rest(simd, buffers);
    }

    /// The same for the lines after the whole groups.
    #[inline(always)]
    pub fn update_rest<S: Simd>(&self, simd: S, Buffers { current, next, drive, .. }: &mut Buffers<T>) {
        for at in next.len() / GROUP * GROUP..next.len() {
            [next[at]] = self.next::<S, 1, false>(simd, [[next[at]], [drive[at]], [current[at]]], at);
        }
    }

    /// Sixteen registers cannot interleave enough whole `tanh`s to hide their latency. The CPU overlaps the rounds
    /// of two short loops by itself.
    #[inline(always)]
    fn update_in_halves<S: Simd>(&self, simd: S, buffers: &mut Buffers<T>) {
        let Buffers { current, next, drive, halves, .. } = buffers;
        for (first, next) in (0..).step_by(STRETCH).zip(next.chunks_mut(STRETCH)) {
            for ((next, &drive), half) in next.iter_mut().zip(&drive[first..]).zip(halves.iter_mut()) {
                let x = self.argument(simd, Vector::new(simd, [*next]), Vector::new(simd, [drive]));
                let [y, excess] = x.begin_tanh();
                (*next, *half) = (x.lines[0], [y.lines, excess.lines]);
            }
            let lines = next.iter_mut().zip(&current[first..]).zip(halves.iter());
            for (at, ((next, &current), &[y, excess])) in lines.enumerate() {
                let half = [Vector::new(simd, y), Vector::new(simd, excess)];
                let activated = Vector::new(simd, [*next]).finish_tanh(half);
                [*next] = self
                    .blend::<S, 1, false>(simd, activated, Vector::new(simd, [current]), first + at)
                    .lines;
            }
        }
    }

    #[inline(always)]
    fn argument<S: Simd, const K: usize>(
        &self,
        simd: S,
        recurrent: Vector<T, S, K>,
        drive: Vector<T, S, K>,
    ) -> Vector<T, S, K> {
        Vector::new(simd, [self.gain; K]).mul_add(recurrent, drive)
    }

    /// Lines `at..at + K` of the next state, given those of `f(…)` and of the current state.
    #[inline(always)]
    fn blend<S: Simd, const K: usize, const PLAIN: bool>(
        &self,
        simd: S,
        mut activated: Vector<T, S, K>,
        current: Vector<T, S, K>,
        at: usize,
    ) -> Vector<T, S, K> {
        if !PLAIN && !self.squared.is_empty() {
            let mask = Vector::load(simd, &self.squared, at);
            activated = activated * mask.mul_add(activated, mask.constant(1.0) - mask);
        }
        if !PLAIN && !self.leaks.is_empty() {
            let leaks = Vector::load(simd, &self.leaks, at);
            return leaks.mul_add(activated, (leaks.constant(1.0) - leaks) * current);
        }
        Vector::new(simd, [self.leak; K]).mul_add(activated, Vector::new(simd, [self.kept; K]) * current)
    }
}

/// What a substep reads and writes.
#[derive(Debug, Clone)]
pub(crate) struct Buffers<T: Real> {
    pub current: Vec<Line<T>>,
    pub next: Vec<Line<T>>,
    /// `W_in·u + b`, which is constant over the substeps of an input.
    pub drive: Vec<Line<T>>,
    /// Room for the product of a mixed carry.
    pub mixed: Vec<Line<T>>,
    /// A stretch of half-finished `tanh`s.
    halves: Vec<[[Line<T>; 1]; 2]>,
}

impl<T: Real> Buffers<T> {
    pub fn zeros(lines: usize) -> Self {
        let zeros = vec![Line::zero(); lines];
        Self {
            current: zeros.clone(),
            next: zeros.clone(),
            mixed: zeros.clone(),
            drive: zeros,
            halves: vec![[[Line::zero()]; 2]; lines.min(STRETCH)],
        }
    }

    #[inline(always)]
    pub fn swap(&mut self) {
        std::mem::swap(&mut self.current, &mut self.next);
    }
}
