//! Many sequences through the lanes and the threads.

use std::cmp::Reverse;

use echoform_linalg::simd::Line;
use echoform_linalg::{Columns, Real, Signal, all_finite};
use nalgebra::{DMatrix, DMatrixView};
use rayon::prelude::*;

use crate::error::{Error, Result};
use crate::{Batch, Reservoir};

impl<T: Real> Reservoir<T> {
    /// Runs each sequence from state 0, and returns the same bits as [`run`](Self::run) would for each.
    ///
    /// The sequences may differ in length. They share the SIMD lanes and rayon's threads.
    ///
    /// # Errors
    /// As [`run`](Self::run), with the position of the sequence.
    pub fn run_many<'a>(
        &self,
        sequences: impl IntoIterator<Item = impl Into<Signal<'a, T>>>,
    ) -> Result<Vec<DMatrix<T>>> {
        let sequences: Vec<_> = sequences.into_iter().map(|sequence| sequence.into().columns()).collect();
        let sequences: Vec<_> = sequences.iter().map(Columns::view).collect();
        for (index, &sequence) in sequences.iter().enumerate() {
            self.check_inputs(sequence).map_err(|cause| in_sequence(index, cause))?;
        }
        self.check_recordable(
            sequences.iter().fold(0, |total, sequence| sequence.ncols().saturating_add(total)),
        )?;

        // Sequences of like length share a batch, so that few lanes idle.
        let mut order: Vec<usize> = (0..sequences.len()).collect();
        order.sort_by_key(|&index| Reverse(sequences[index].ncols()));
        let groups: Vec<_> =
            order.par_chunks(T::PER_LINE).map(|group| self.run_group(&sequences, group)).collect();
        let mut results = vec![DMatrix::zeros(0, 0); sequences.len()];
        for (group, states) in order.chunks(T::PER_LINE).zip(groups) {
            group.iter().zip(states?).for_each(|(&index, states)| results[index] = states);
        }
        Ok(results)
    }

    /// Runs `group`, the indices of some sequences in order of falling length, in one batch.
    fn run_group(&self, sequences: &[DMatrixView<T>], group: &[usize]) -> Result<Vec<DMatrix<T>>> {
        let members: Vec<_> = group.iter().map(|&index| sequences[index]).collect();
        let mut records: Vec<_> =
            members.iter().map(|member| Vec::with_capacity(self.nodes() * member.ncols())).collect();
        let mut batch = Batch::new(&[self])?;
        let mut input = vec![Line::zero(); self.inputs()];
        for step in 0..members[0].ncols() {
            let running = members.partition_point(|member| step < member.ncols());
            for (lane, member) in members[..running].iter().enumerate() {
                input.iter_mut().enumerate().for_each(|(channel, line)| line[lane] = member[(channel, step)]);
            }
            batch.step(&input)?;
            for (lane, record) in records[..running].iter_mut().enumerate() {
                record.extend(batch.lane(lane));
                if !all_finite(&record[step * self.nodes()..]) {
                    return Err(in_sequence(group[lane], Error::Overflow { step }));
                }
            }
        }
        let shaped = records.into_iter().zip(members);
        Ok(shaped.map(|(record, member)| DMatrix::from_vec(self.nodes(), member.ncols(), record)).collect())
    }
}

fn in_sequence(index: usize, cause: Error) -> Error {
    Error::Sequence { index, cause: Box::new(cause) }
}
