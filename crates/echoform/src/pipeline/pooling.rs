//! One pooled sample per sequence, through the lanes.

use std::ops::Range;

use echoform_linalg::simd::{Line, flatten, flatten_mut, vectorised};
use echoform_readout::Pooling;
use nalgebra::DMatrix;

use super::lane_run::LANES;
use super::lanes::{Lanes, chunk_steps, in_groups};
use super::network::Esn;
use crate::error::{Result, check_finite, in_sequence};
use crate::input::{Series, check_room};

impl Esn {
    /// One column per sequence, each run from rest. The sequences are checked, and none is empty.
    pub(crate) fn pooled(&self, pooling: Pooling, sequences: &[Series]) -> Result<DMatrix<f64>> {
        let height = pooling.parts()? * self.features();
        check_room(height, sequences.len())?;
        let samples =
            in_groups(self, sequences, Series::ncols, |lanes, group| pool_group(lanes, pooling, group))?;
        let mut samples = DMatrix::from_vec(height, sequences.len(), samples.concat());
        for index in 0..sequences.len() {
            check_finite("the pooled feature", samples.columns(index, 1), 0).map_err(in_sequence(index))?;
        }
        self.precision().round_all(samples.as_mut_slice());
        Ok(samples)
    }
}

fn pool_group(lanes: &mut Lanes, pooling: Pooling, group: &[&Series]) -> Result<Vec<Vec<f64>>> {
    lanes.reset();
    let mut sums = vec![vec![Line::<f64>::zero(); lanes.esn.features()]; lanes.parts.len()];
    let mut parts: Vec<_> =
        group.iter().map(|sequence| pooling.ranges(sequence.ncols()).peekable()).collect();
    let mut samples = vec![Vec::new(); group.len()];
    let (steps, chunk) = (group[0].ncols(), chunk_steps(lanes.esn.inputs()));
    for step in 0..steps {
        if step.is_multiple_of(chunk) {
            lanes.load(group.iter().map(|&&sequence| sequence), step..steps.min(step + chunk));
        }
        lanes.step(step % chunk)?;
        for (sums, part) in sums.iter_mut().zip(&lanes.parts) {
            vectorised(
                #[inline(always)]
                || {
                    for (sum, feature) in flatten_mut(sums).iter_mut().zip(flatten(&part.features)) {
                        *sum += feature;
                    }
                },
            );
        }
        for (lane, (parts, sample)) in parts.iter_mut().zip(&mut samples).enumerate() {
            let (features, sums, lane) =
                (&lanes.parts[lane / LANES].features, &mut sums[lane / LANES], lane % LANES);
            let ends_here = |part: &Range<usize>| part.end == step + 1;
            let before = sample.len();
            while let Some(part) = parts.next_if(ends_here) {
                let source = if part.len() == 1 { features } else { &*sums };
                sample.extend(source.iter().map(|line| line[lane] / part.len() as f64));
            }
            if sample.len() > before {
                sums.iter_mut().for_each(|sum| sum[lane] = 0.0);
            }
        }
    }
    Ok(samples)
}
