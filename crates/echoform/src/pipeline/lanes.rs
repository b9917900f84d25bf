//! The pipeline for eight runs at once. Each lane gives the same bits as that run alone.

use std::cmp::Reverse;
use std::ops::Range;

use echoform_linalg::contiguous;
use echoform_linalg::simd::Line;
use rayon::prelude::*;

use super::lane_run::{LANES, LaneRun};
use super::network::Esn;
use crate::error::Result;
use crate::input::Series;

/// Inputs and outputs change layout in chunks of about this many lines. Lane by lane within a step, each line
/// would wait for its eight stores.
const CHUNK_LINES: usize = 256;

/// The steps in a chunk of `channels` lines each.
pub(super) fn chunk_steps(channels: usize) -> usize {
    CHUNK_LINES.div_ceil(channels)
}

/// Eight runs of one [`Esn`], with one line per value. Non-finite values pass through, within their lane.
pub(super) struct Lanes<'a> {
    pub esn: &'a Esn,
    /// One for each copy.
    runs: Vec<LaneRun>,
    /// The scaled inputs of a chunk of steps.
    inputs: Vec<Line<f64>>,
    /// One copy's image of an input.
    image: Vec<Line<f64>>,
    pub features: Vec<Line<f64>>,
}

impl<'a> Lanes<'a> {
    fn new(esn: &'a Esn) -> Self {
        Self {
            esn,
            runs: vec![LaneRun::new(&esn.blocks); esn.copies()],
            inputs: Vec::new(),
            image: Vec::new(),
            features: vec![Line::zero(); esn.features()],
        }
    }

    /// Puts every lane at rest.
    pub fn reset(&mut self) {
        let rest = self.esn.rest.iter().cycle();
        self.states().zip(rest).for_each(|(line, &value)| *line = Line::splat(value));
    }

    /// In the order in which a run's states are stored.
    pub fn states(&mut self) -> impl Iterator<Item = &mut Line<f64>> {
        self.runs.iter_mut().flat_map(LaneRun::values_mut)
    }

    /// Takes a chunk of `steps` from one sequence for each lane. Whatever a sequence lacks is 0.
    pub fn load<'s>(&mut self, sequences: impl Iterator<Item = Series<'s>>, steps: Range<usize>) {
        let channels = self.esn.inputs();
        self.inputs.clear();
        self.inputs.resize(steps.len() * channels, Line::zero());
        for (lane, sequence) in sequences.enumerate().filter(|(_, sequence)| !sequence.is_empty()) {
            let copy = |lines: &mut [Line<f64>], values: &[f64]| {
                lines.iter_mut().zip(values).for_each(|(line, &value)| line[lane] = value);
            };
            if let Some(values) = contiguous(sequence).filter(|_| sequence.nrows() == channels) {
                copy(&mut self.inputs, values.get(steps.start * channels..).unwrap_or_default());
                continue;
            }
            for (step, lines) in (steps.start..sequence.ncols()).zip(self.inputs.chunks_exact_mut(channels)) {
                copy(lines, sequence.column(step).as_slice());
            }
        }
        self.esn.scaling().apply_lanes(&mut self.inputs);
    }

    /// Replaces one unscaled input of step `at` of the chunk.
    #[inline]
    pub fn feed(&mut self, at: usize, channel: usize, lane: usize, value: f64) {
        self.inputs[at * self.esn.inputs() + channel][lane] = self.esn.scaling().of(channel, value);
    }

    /// Turns step `at` of the chunk into `features`.
    #[inline]
    pub fn step(&mut self, at: usize) -> Result<()> {
        let Self { esn, runs, inputs, image, features } = self;
        let input = &inputs[at * esn.inputs()..][..esn.inputs()];
        if esn.images.is_empty() {
            return runs[0].step(&esn.blocks, input, features);
        }
        image.resize(input.len(), Line::zero());
        for ((run, action), features) in
            runs.iter_mut().zip(&esn.images).zip(features.chunks_exact_mut(esn.width()))
        {
            for (channel, line) in image.iter_mut().enumerate() {
                (0..LANES).for_each(|lane| line[lane] = action.image(channel, |source| input[source][lane]));
            }
            run.step(&esn.blocks, image, features)?;
        }
        Ok(())
    }
}

/// Hands `work` the items in groups that fill the lanes, on rayon's threads, and returns its results in the
/// items' order. Items of like length share a group, the longest first, so that few lanes idle. The lanes
/// hold what an earlier group left in them.
pub(super) fn in_groups<I: Sync, R: Send>(
    esn: &Esn,
    items: &[I],
    length: impl Fn(&I) -> usize,
    work: impl Fn(&mut Lanes, &[&I]) -> Result<Vec<R>> + Sync,
) -> Result<Vec<R>> {
    let mut order: Vec<usize> = (0..items.len()).collect();
    order.sort_by_key(|&index| Reverse(length(&items[index])));
    let group = |lanes: &mut Lanes, group: &[usize]| {
        work(lanes, &group.iter().map(|&index| &items[index]).collect::<Vec<_>>())
    };
    let groups: Vec<_> = order.par_chunks(LANES).map_init(|| Lanes::new(esn), group).collect();
    let results = groups.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten();
    let mut results: Vec<_> = order.into_iter().zip(results).collect();
    results.sort_by_key(|result| result.0);
    Ok(results.into_iter().map(|result| result.1).collect())
}
