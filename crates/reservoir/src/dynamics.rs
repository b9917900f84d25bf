//! The update rule, written once for single runs and for batches.

use echoform_linalg::Real;
use echoform_linalg::simd::{Line, Simd, Vector, flatten_mut};
use serde::{Deserialize, Serialize};

use crate::error::{Result, check_count, check_scale, require};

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
        }
    }

    /// Writes lines `at..at + K` of the next state, given those of `W·r` as `recurrent`.
    #[inline(always)]
    pub fn update<S: Simd, const K: usize>(
        &self,
        simd: S,
        recurrent: Vector<T, S, K>,
        at: usize,
        buffers: &mut Buffers<T>,
    ) {
        let x = Vector::new(simd, [self.gain; K]).mul_add(recurrent, Vector::load(simd, &buffers.drive, at));
        let half = x.constant(0.5);
        let mut activated = match self.activation {
            Activation::Tanh => x.tanh(),
            Activation::Identity => x,
            Activation::Relu => x.at_least(x.constant(0.0)),
            Activation::Sigmoid => (x * half).tanh().mul_add(half, half),
        };
        if !self.squared.is_empty() {
            let mask = Vector::load(simd, &self.squared, at);
            activated = activated * mask.mul_add(activated, x.constant(1.0) - mask);
        }
        let kept = Vector::new(simd, [self.kept; K]) * Vector::load(simd, &buffers.current, at);
        Vector::new(simd, [self.leak; K]).mul_add(activated, kept).store(&mut buffers.next, at);
    }
}

/// What a substep reads and writes.
#[derive(Debug, Clone)]
pub(crate) struct Buffers<T: Real> {
    pub current: Vec<Line<T>>,
    pub next: Vec<Line<T>>,
    /// `W_in·u + b`, which is constant over the substeps of an input.
    pub drive: Vec<Line<T>>,
}

impl<T: Real> Buffers<T> {
    pub fn zeros(lines: usize) -> Self {
        let zeros = vec![Line::zero(); lines];
        Self { current: zeros.clone(), next: zeros.clone(), drive: zeros }
    }

    #[inline(always)]
    pub fn swap(&mut self) {
        std::mem::swap(&mut self.current, &mut self.next);
    }
}
