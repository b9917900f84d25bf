//! From a sequence to its vector, at flat memory.

use echoform_readout::Pooling;
use echoform_reservoir::{Distribution, Reservoir, random};
use nalgebra::{DMatrix, DMatrixView, DVector};
use rayon::prelude::*;

use super::Encoding;
use crate::Result;
use crate::error::{check_finite, in_sequence, require};
use crate::esn::Scaling;
use crate::memory::drive;

/// A sequence is scaled this many steps at a time.
const BLOCK: usize = 4096;

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Encoder {
    pub encoding: Encoding,
    pub scaling: Scaling,
    pub reservoir: Reservoir,
    pub start: Vec<f64>,
}

impl Encoder {
    pub fn new(encoding: Encoding, scaling: Scaling, seed: u64) -> Result<Self> {
        encoding.validate()?;
        let seed = encoding.reservoir.seed.wrapping_add(seed);
        let reservoir = encoding.reservoir.seed(seed).build(scaling.channels())?;
        let mut rng = random::stream(seed, "start");
        let draw = |_| if encoding.random_start { Distribution::Normal.sample(&mut rng) } else { 0.0 };
        Ok(Self { start: (0..reservoir.nodes()).map(draw).collect(), encoding, scaling, reservoir })
    }

    /// The length of a sequence's vector.
    pub fn features(&self) -> usize {
        let inputs = if self.encoding.inputs { self.reservoir.inputs() } else { 0 };
        self.encoding.parts * (self.reservoir.nodes() + inputs)
    }

    /// One column per sequence. The sequences have been checked.
    pub fn encode(&self, sequences: &[DMatrixView<f64>]) -> Result<DMatrix<f64>> {
        let values = self.features() as f64 * sequences.len() as f64;
        require(values <= 1e9, "features × sequences", values, "at most 1e9 in one call")?;
        let mut samples = DMatrix::zeros(self.features(), sequences.len());
        let columns = samples.as_mut_slice().par_chunks_mut(self.features()).zip(sequences).enumerate();
        let encode =
            |(index, (sample, &sequence))| self.encode_one(sequence, sample).map_err(in_sequence(index));
        columns.map(encode).find_first(Result::is_err).unwrap_or(Ok(())).map(|()| samples)
    }

    fn encode_one(&self, sequence: DMatrixView<f64>, sample: &mut [f64]) -> Result<()> {
        let Encoding { parts, degree, .. } = self.encoding;
        let smooth = degree.map(|degree| polynomial_points(sequence, degree, parts));
        let sequence = smooth.as_ref().map_or(sequence, |smooth| smooth.as_view());
        let (mut state, width) = (self.start.clone(), self.features() / parts);
        // The ranges of a sequence with fewer steps than parts overlap.
        let ranges = Vec::from_iter(Pooling::Segments(parts).ranges(sequence.ncols()));
        for start in (0..sequence.ncols()).step_by(BLOCK) {
            let inputs = self.scaling.scaled(sequence.columns(start, BLOCK.min(sequence.ncols() - start)));
            check_finite("the scaled input", inputs.as_view(), start)?;
            [_, state] = drive(&self.reservoir, Some(&state), inputs.as_view(), 0, |first, states| {
                let begin = start + first;
                for (steps, mean) in ranges.iter().zip(sample.chunks_mut(width)) {
                    let (share, (of_states, of_inputs)) =
                        ((steps.len() as f64).recip(), mean.split_at_mut(self.start.len()));
                    for step in steps.start.max(begin)..steps.end.min(begin + states.ncols()) {
                        add_share(of_states, share, states.column(step - begin).as_slice());
                        add_share(of_inputs, share, inputs.column(step - start).as_slice());
                    }
                }
                Ok(())
            })?;
        }
        Ok(())
    }
}

fn add_share(sums: &mut [f64], share: f64, values: &[f64]) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += share * value);
}

/// Each channel's least-squares polynomial at `points` even times from the first step to the last, or at the
/// middle for one point. A short sequence gets the highest degree that it determines.
fn polynomial_points(sequence: DMatrixView<f64>, degree: usize, points: usize) -> DMatrix<f64> {
    let times = |count: usize| {
        DVector::from_fn(count, |at, _| ((2 * at + 1) as f64 - count as f64) / (count - 1).max(1) as f64)
    };
    let steps = sequence.ncols();
    let times = [times(steps), times(points)];
    // On a symmetric grid, orthonormal polynomials obey βₖ₊₁·pₖ₊₁ = t·pₖ − βₖ·pₖ₋₁. Each is held at both sets of times.
    let mut current = times.each_ref().map(|times| times.map(|_| (steps as f64).sqrt().recip()));
    let (mut previous, mut beta) = (current.clone(), 0.0);
    let mut smooth = DMatrix::zeros(sequence.nrows(), points);
    for _ in 0..=degree.min(steps - 1) {
        smooth.ger(1.0, &(sequence * &current[0]), &current[1], 1.0);
        let next = [0, 1].map(|set| times[set].component_mul(&current[set]) - &previous[set] * beta);
        beta = next[0].norm();
        previous = std::mem::replace(&mut current, next.map(|next| next / beta));
    }
    smooth
}
