//! Running one sequence, with the SIMD lanes spread over the nodes.

use echoform_linalg::simd::{Simd, Vector, WithSimd, dispatch, flatten, flatten_mut};
use echoform_linalg::{Real, Signal, all_finite, first_non_finite};
use nalgebra::{DMatrix, DMatrixView, DMatrixViewMut};

use crate::dynamics::{Buffers, GROUP};
use crate::error::{Error, Result, check_size, require};
use crate::{Carry, Reservoir, State};

/// The most state values that one call returns: 16 GiB in `f64`.
const MAX_RECORDED: usize = 1 << 31;
/// From this many channels on, fetching the input weights costs more than the multiplying.
const WIDE_INPUT: usize = 12;
const STEPS_AHEAD: usize = 24;

impl<T: Real> Reservoir<T> {
    /// Advances `state` by one input, allocating nothing.
    ///
    /// # Errors
    /// As [`run`](Self::run).
    pub fn step(&self, state: &mut State<T>, input: &[T]) -> Result<()> {
        self.drive(
            state,
            DMatrixView::from_slice(input, input.len(), 1),
            self.dynamics().substeps,
            Record::Nothing,
        )
    }

    /// Advances `state` through the columns of `inputs`, recording nothing.
    ///
    /// # Errors
    /// As [`run`](Self::run).
    pub fn advance<'a>(&self, state: &mut State<T>, inputs: impl Into<Signal<'a, T>>) -> Result<()> {
        self.drive(state, inputs.into().columns().view(), self.dynamics().substeps, Record::Nothing)
    }

    /// Advances `state` through the columns of `inputs`, and returns the state after each as a column.
    ///
    /// # Errors
    /// If a size does not fit the reservoir, an input is not finite, the state overflows, or the result
    /// would have more than 2³¹ values. `state` is then left as it was.
    pub fn run<'a>(&self, state: &mut State<T>, inputs: impl Into<Signal<'a, T>>) -> Result<DMatrix<T>> {
        self.run_sampled(state, inputs, self.dynamics().substeps)
    }

    /// As [`run`](Self::run), into a matrix of N rows and one column per input, allocating nothing.
    ///
    /// # Errors
    /// As [`run`](Self::run).
    pub fn run_into<'a>(
        &self,
        state: &mut State<T>,
        inputs: impl Into<Signal<'a, T>>,
        states: DMatrixViewMut<T>,
    ) -> Result<()> {
        let inputs = inputs.into().columns();
        let inputs = inputs.view();
        self.check_record(inputs.ncols(), states.shape())?;
        self.drive(state, inputs, self.dynamics().substeps, Record::States(states))
    }

    /// As [`run_into`](Self::run_into), with the states converted to `f64` as they are written.
    ///
    /// # Errors
    /// As [`run`](Self::run).
    pub fn run_widened(
        &self,
        state: &mut State<T>,
        inputs: DMatrixView<T>,
        states: DMatrixViewMut<f64>,
    ) -> Result<()> {
        self.check_record(inputs.ncols(), states.shape())?;
        self.drive(state, inputs, self.dynamics().substeps, Record::Widened(states))
    }

    fn check_record(&self, steps: usize, (rows, columns): (usize, usize)) -> Result<()> {
        check_size("the state matrix's row count", self.nodes(), rows)?;
        check_size("the state matrix's column count", steps, columns)
    }

    /// As [`run`](Self::run), but returns the state after every `interval` substeps.
    ///
    /// # Errors
    /// As [`run`](Self::run), or if `interval` does not divide the number of substeps.
    pub fn run_sampled<'a>(
        &self,
        state: &mut State<T>,
        inputs: impl Into<Signal<'a, T>>,
        interval: usize,
    ) -> Result<DMatrix<T>> {
        let inputs = inputs.into().columns();
        let (inputs, substeps) = (inputs.view(), self.dynamics().substeps);
        require(substeps.is_multiple_of(interval), "interval", interval as f64, "a divisor of substeps")?;
        let columns = inputs.ncols().saturating_mul(substeps / interval);
        self.check_recordable(columns)?;
        let mut states = DMatrix::zeros(self.nodes(), columns);
        self.drive(state, inputs, interval, Record::States(states.as_view_mut()))?;
        Ok(states)
    }

    pub(crate) fn check_recordable(&self, columns: usize) -> Result<()> {
        let values = columns.saturating_mul(self.nodes());
        require(
            values <= MAX_RECORDED,
            "nodes × steps",
            values as f64,
            "at most 2³¹ in one call; run in chunks",
        )
    }

    /// Checks that `inputs` has one row per input channel and is finite.
    ///
    /// # Errors
    /// With the first fault found.
    pub fn check_inputs(&self, inputs: DMatrixView<T>) -> Result<()> {
        check_size("the number of input channels (rows)", self.inputs(), inputs.nrows())?;
        first_non_finite(inputs).map_or(Ok(()), |(channel, step)| Err(Error::NonFinite { step, channel }))
    }

    fn drive(
        &self,
        state: &mut State<T>,
        inputs: DMatrixView<T>,
        interval: usize,
        record: Record<T>,
    ) -> Result<()> {
        check_size("the state's length", self.nodes(), state.values().len())?;
        self.check_inputs(inputs)?;
        state.backup.copy_from_slice(&state.buffers.current);
        if (Run { reservoir: self, state, inputs, interval, record }).stays_finite() {
            return Ok(());
        }
        // A node that overflows stays non-finite, so only a failed run needs a check of every step.
        state.buffers.current.copy_from_slice(&state.backup);
        let overflows = |&step: &usize| {
            let inputs = inputs.columns(step, 1);
            !Run { reservoir: self, state, inputs, interval, record: Record::Nothing }.stays_finite()
        };
        let step = (0..inputs.ncols()).find(overflows).expect("the run repeats itself");
        state.buffers.current.copy_from_slice(&state.backup);
        Err(Error::Overflow { step })
    }

    #[inline(always)]
    fn substep<S: Simd>(&self, simd: S, buffers: &mut Buffers<T>) {
        let Buffers { current, next, drive, .. } = buffers;
        let (weights, state) = (&*self.recurrent, flatten(current));
        if self.rule.overlaps::<S>() && !weights.is_dense() && !matches!(self.carry(), Carry::Mixed(_)) {
            for at in next.len() / GROUP * GROUP..next.len() {
                [next[at]] = weights.lines_times(simd, at, state);
            }
            self.rule.update_groups(
                simd,
                #[inline(always)]
                |at| weights.lines_times(simd, at, state),
                drive,
                current,
                next,
            );
            self.rule.update_rest(simd, buffers);
            return buffers.swap();
        }
        weights.times_into(simd, state, next);
        if let Carry::Mixed(matrix) = self.carry() {
            matrix.times_into(simd, flatten(&buffers.current), &mut buffers.mixed);
            std::mem::swap(&mut buffers.current, &mut buffers.mixed);
        }
        self.rule.update_all(simd, buffers);
        buffers.swap();
    }
}

/// Where the states of a run go.
enum Record<'a, T> {
    Nothing,
    States(DMatrixViewMut<'a, T>),
    Widened(DMatrixViewMut<'a, f64>),
}

struct Run<'a, 'b, 'c, T: Real> {
    reservoir: &'a Reservoir<T>,
    state: &'a mut State<T>,
    inputs: DMatrixView<'b, T>,
    interval: usize,
    record: Record<'c, T>,
}

impl<T: Real> Run<'_, '_, '_, T> {
    #[inline(always)]
    fn stays_finite(mut self) -> bool {
        dispatch!(self.reservoir.arch, Run<T> => bool, self)
    }
}

impl<T: Real> WithSimd for &mut Run<'_, '_, '_, T> {
    /// Whether the state is finite.
    type Output = bool;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> bool {
        let &mut Run { reservoir, ref mut state, ref inputs, interval, ref mut record } = self;
        let (nodes, steps) = (reservoir.nodes(), inputs.ncols());
        let samples = reservoir.dynamics().substeps / interval;
        let ahead = samples == 1 && inputs.nrows() >= WIDE_INPUT && steps > 1;
        for step in 0..steps {
            let drive = &mut state.buffers.drive;
            match record {
                // Wide input is multiplied for many steps at once, and waits where their states will go.
                Record::States(record) if ahead => {
                    if step.is_multiple_of(STEPS_AHEAD) {
                        let count = STEPS_AHEAD.min(steps - step);
                        (reservoir.input)
                            .multiply_columns(inputs.columns(step, count), record.columns_mut(step, count))
                            .expect("the sizes were checked");
                    }
                    flatten_mut(drive)[..nodes].copy_from_slice(record.column(step).as_slice());
                    for (line, &bias) in drive.iter_mut().zip(&reservoir.bias) {
                        [*line] = (Vector::new(simd, [*line]) + Vector::new(simd, [bias])).lines;
                    }
                }
                _ => {
                    let column = (inputs.nrows() > 0).then(|| inputs.column(step));
                    let input = column.as_ref().map_or(&[][..], |column| column.as_slice());
                    reservoir.input.times_plus(simd, input, &reservoir.bias, drive);
                }
            }
            for sample in 0..samples {
                for _ in 0..interval {
                    reservoir.substep(simd, &mut state.buffers);
                }
                let column = step * samples + sample;
                match record {
                    Record::Nothing => {}
                    Record::States(record) => {
                        record.column_mut(column).as_mut_slice().copy_from_slice(state.values());
                    }
                    Record::Widened(record) => {
                        T::widen_all(state.values(), record.column_mut(column).as_mut_slice())
                    }
                }
            }
        }
        all_finite(state.values())
    }
}

#[cfg(test)]
mod tests {
    use echoform_linalg::simd::instruction_sets;

    use crate::{ReservoirSpec, Topology};

    #[test]
    fn every_instruction_set_agrees_and_keeps_lanes_exact() {
        let inputs = nalgebra::DMatrix::from_fn(2, 30, |channel, step| ((step * (channel + 2)) as f64).sin());
        for topology in [Topology::Bundles(5), Topology::InDegree(3), Topology::Density(1.0)] {
            let mut reservoir = ReservoirSpec::new(45).topology(topology).leak(0.6).build(2).unwrap();
            let best = reservoir.run(&mut reservoir.state(), &inputs).unwrap();
            for (rank, (_, arch)) in instruction_sets().into_iter().enumerate() {
                reservoir = reservoir.on(arch);
                let states = reservoir.run(&mut reservoir.state(), &inputs).unwrap();
                assert!((&states - &best).amax() <= if rank == 0 { 1e-14 } else { 0.0 }, "{arch:?}");
                assert_eq!(reservoir.run_many([&inputs; 5]).unwrap()[4], states, "{arch:?}");
            }
        }
    }
}
