//! Running many sequences or candidates at once, one in each SIMD lane.

use echoform_linalg::simd::{Line, Simd, Vector, WithSimd, dispatch, flatten, line_fits_register};
use echoform_linalg::{Packed, Real};

use crate::dynamics::{Buffers, GROUP, Rule};
use crate::error::{Error, Result, check_size, require};
use crate::{Carry, Reservoir};

/// [`Real::PER_LINE`] runs that advance together: 16 in `f32`, 8 in `f64`.
///
/// State and input are stored `[node][lane]`, so a connection costs one multiply-add for all lanes. Each
/// lane gives the same bits as the same run alone, and never affects another. This is the low-level
/// kernel: it passes non-finite values on, where [`Reservoir::run_many`] reports them.
///
/// ```
/// use echoform_reservoir::{Batch, Line, ReservoirSpec};
///
/// let slow = ReservoirSpec::new(20).leak(0.1).build(1)?;
/// let fast = ReservoirSpec::new(20).leak(0.9).build(1)?;
/// let mut batch = Batch::new(&[&slow, &fast])?;
/// batch.step(&[Line::splat(0.5)])?;
///
/// let mut alone = fast.state();
/// fast.step(&mut alone, &[0.5])?;
/// assert!(batch.states().iter().map(|line| &line[1]).eq(alone.values()));
/// # Ok::<(), echoform_reservoir::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Batch<T: Real = f64> {
    first: Reservoir<T>,
    rule: Rule<T>,
    /// If the lanes differ, the input weights as `[channel][node]`, with the bias as a last channel.
    own_inputs: Option<Vec<Line<T>>>,
    buffers: Buffers<T>,
}

impl<T: Real> Batch<T> {
    /// A batch at state 0 whose lane `l` runs `candidates[l]`; spare lanes repeat the last.
    /// One candidate therefore fills all lanes, to run many sequences.
    ///
    /// # Errors
    /// If there are no candidates or more than the lanes, or they differ in recurrent weights, carry,
    /// activation, substeps or input width.
    pub fn new(candidates: &[&Reservoir<T>]) -> Result<Self> {
        let count = candidates.len();
        require(
            (1..=T::PER_LINE).contains(&count),
            "the candidate count",
            count as f64,
            "1 to 8 (f64) or 16 (f32)",
        )?;
        let first = candidates[0];
        if !candidates.iter().all(|candidate| candidate.batches_with(first)) {
            return Err(Error::MixedBatch);
        }
        let of_lane = |lane: usize| candidates[lane.min(count - 1)];
        let lines = first.nodes().next_multiple_of(GROUP);
        let own_inputs = (count > 1).then(|| {
            let mut weights = vec![Line::zero(); lines * (first.inputs() + 1)];
            for (lane, candidate) in (0..T::PER_LINE).map(of_lane).enumerate() {
                let bias = (0..).zip(candidate.bias()).map(|(node, &value)| (node, first.inputs(), value));
                for (node, channel, value) in candidate.input.entries().chain(bias) {
                    weights[channel * lines + node][lane] = value;
                }
            }
            weights
        });
        let rule = Rule::new(|lane| of_lane(lane).dynamics(), lines, T::PER_LINE);
        let rule = rule.with_carry(first.carry(), lines, T::PER_LINE);
        Ok(Self { first: first.clone(), rule, own_inputs, buffers: Buffers::zeros(lines) })
    }

    /// Advances every lane by one input, given as one line per channel.
    ///
    /// # Errors
    /// If the number of channels is wrong.
    pub fn step(&mut self, input: &[Line<T>]) -> Result<()> {
        self.set_input(input)?;
        self.substeps(self.first.dynamics().substeps);
        Ok(())
    }

    /// Sets the input that the following [`substeps`](Self::substeps) see, as one line per channel.
    ///
    /// # Errors
    /// If the number of channels is wrong.
    pub fn set_input(&mut self, input: &[Line<T>]) -> Result<()> {
        check_size("the number of input channels", self.first.inputs(), input.len())?;
        dispatch!(self.first.arch, SetInput<T> => (), SetInput { batch: self, input });
        Ok(())
    }

    /// Applies the update rule `count` times.
    pub fn substeps(&mut self, count: usize) {
        dispatch!(self.first.arch, Substeps<T> => (), Substeps { batch: self, count });
    }

    /// The first lane's reservoir.
    pub fn reservoir(&self) -> &Reservoir<T> {
        &self.first
    }

    /// One line per node.
    pub fn states(&self) -> &[Line<T>] {
        &self.buffers.current[..self.first.nodes()]
    }

    /// One line per node, to start lanes from states of your choice.
    pub fn states_mut(&mut self) -> &mut [Line<T>] {
        &mut self.buffers.current[..self.first.nodes()]
    }

    /// The node values of one lane.
    ///
    /// # Panics
    /// If `lane` is not below [`Real::PER_LINE`].
    pub fn lane(&self, lane: usize) -> impl ExactSizeIterator<Item = T> {
        self.states().iter().map(move |line| line[lane])
    }

    /// Sets every node of every lane to 0.
    pub fn reset(&mut self) {
        self.buffers.current.fill(Line::zero());
    }

    /// Sets `W_in·u + b` for `K` nodes, from weights that the lanes share.
    #[inline(always)]
    fn drive<S: Simd, const K: usize>(&mut self, simd: S, input: &[Line<T>], node: usize) {
        let bias = Vector::<T, S, K>::spread(simd, &flatten(&self.first.bias)[node..]);
        (self.first.input.times_lanes(simd, input).rows(node) + bias).store(&mut self.buffers.drive, node);
    }
}

impl<T: Real> Reservoir<T> {
    /// Whether the two can share a [`Batch`].
    pub fn batches_with(&self, other: &Self) -> bool {
        let shared = |reservoir: &Self| {
            let dynamics = reservoir.dynamics();
            (reservoir.inputs(), dynamics.substeps, dynamics.activation)
        };
        shared(self) == shared(other)
            && self.carry() == other.carry()
            && crate::reservoir::same(&self.recurrent, &other.recurrent)
    }
}

struct SetInput<'a, T: Real> {
    batch: &'a mut Batch<T>,
    input: &'a [Line<T>],
}

impl<T: Real> WithSimd for &mut SetInput<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let (batch, input) = (&mut *self.batch, self.input);
        let (lines, mut at) = (batch.buffers.drive.len(), 0);
        while at < lines {
            if let Some(weights) = &batch.own_inputs {
                let mut sums = Vector::<T, S, GROUP>::splat(simd, T::zero());
                for (channel, &value) in input.iter().enumerate() {
                    let weights = Vector::load(simd, weights, channel * lines + at);
                    sums = weights.mul_add(Vector::new(simd, [value; GROUP]), sums);
                }
                (sums + Vector::load(simd, weights, input.len() * lines + at))
                    .store(&mut batch.buffers.drive, at);
            } else if line_fits_register::<S>() && at + 2 * GROUP <= lines {
                batch.drive::<S, { 2 * GROUP }>(simd, input, at);
                at += GROUP;
            } else {
                batch.drive::<S, GROUP>(simd, input, at);
            }
            at += GROUP;
        }
    }
}

struct Substeps<'a, T: Real> {
    batch: &'a mut Batch<T>,
    count: usize,
}

impl<T: Real> WithSimd for &mut Substeps<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Batch { first, rule, buffers, .. } = self.batch;
        let weights = &*first.recurrent;
        let mixing = if let Carry::Mixed(matrix) = first.carry() { Some(&**matrix) } else { None };
        if rule.overlaps::<S>() && mixing.is_none() {
            let (mut current, mut next) = (&mut buffers.current[..], &mut buffers.next[..]);
            for _ in 0..self.count {
                let product = weights.times_lanes(simd, current);
                rule.update_groups(
                    simd,
                    #[inline(always)]
                    |row| product.rows(row).lines,
                    &buffers.drive,
                    current,
                    next,
                );
                (current, next) = (next, current);
            }
            if self.count % 2 == 1 {
                buffers.swap();
            }
            return;
        }
        for _ in 0..self.count {
            times_lanes(simd, weights, &buffers.current, &mut buffers.next);
            if let Some(matrix) = mixing {
                times_lanes(simd, matrix, &buffers.current, &mut buffers.mixed);
                std::mem::swap(&mut buffers.current, &mut buffers.mixed);
            }
            rule.update_all(simd, buffers);
            buffers.swap();
        }
    }
}

#[inline(always)]
fn times_lanes<T: Real, S: Simd>(simd: S, matrix: &Packed<T>, states: &[Line<T>], sums: &mut [Line<T>]) {
    let product = matrix.times_lanes(simd, states);
    for (group, sums) in sums.as_chunks_mut().0.iter_mut().enumerate() {
        *sums = product.rows::<GROUP>(group * GROUP).lines;
    }
}
