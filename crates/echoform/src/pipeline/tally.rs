//! What pooling by crossings keeps of runs in progress. Its size does not depend on their length.

use std::ops::Range;

use echoform_linalg::simd::{Arch, Simd, WithSimd};

use super::probe::{Chunk, Counts, FEATURES, PAIRS, Probe};

const COUNTS: usize = size_of::<Counts>() / size_of::<f64>();

/// The sizes of a pooling, and of the pipeline under it.
#[derive(Clone, Copy)]
pub(crate) struct Layout<'a> {
    pub probes: &'a [Probe],
    pub copies: usize,
    /// The features of one copy, and how many of them, at their start, are the memories' nodes.
    pub width: usize,
    pub nodes: usize,
}

impl Layout<'_> {
    /// The pooled features of one copy: the mean and the last value of each feature, and then the probes'.
    pub fn pooled(self) -> usize {
        2 * self.width + FEATURES * self.probes.len()
    }

    /// The length of [`Tally::totals`] for one run.
    pub fn totals(self) -> usize {
        self.copies * (2 * self.width + COUNTS * self.probes.len())
    }

    /// The length of [`Tally::recent`] for one step of one run.
    pub fn recent(self) -> usize {
        self.copies * 2 * self.nodes
    }
}

/// `LANES` runs. Their values are interleaved, and start at 0.
pub(super) struct Tally<'a, const LANES: usize> {
    pub layout: Layout<'a>,
    /// Each feature's sum; each feature's latest value; and the counts of each copy's probes.
    pub totals: &'a mut [f64],
    /// For each step that is not yet counted, and each copy: the memories' states, and then their changes.
    pub recent: &'a mut [f32],
    pub lengths: [usize; LANES],
}

impl<const LANES: usize> Tally<'_, LANES> {
    fn parts(
        totals: &mut [f64],
        features: usize,
    ) -> (&mut [[f64; LANES]], &mut [[f64; LANES]], &mut [Counts]) {
        let (lines, counts) = totals.split_at_mut(2 * features * LANES);
        let (sums, latest) = lines.as_chunks_mut().0.split_at_mut(features);
        (sums, latest, counts.as_chunks_mut::<PAIRS>().0.as_chunks_mut().0)
    }

    /// Takes in the `features` of a step, which is number `at` of those not yet counted.
    pub fn push(&mut self, step: usize, at: usize, features: &[f64]) {
        let Layout { copies, width, nodes, .. } = self.layout;
        let (sums, latest, _) = Self::parts(self.totals, copies * width);
        let (features, running) = (features.as_chunks::<LANES>().0, self.lengths.map(|length| step < length));
        let recent = &mut self.recent.as_chunks_mut::<LANES>().0[at * self.layout.recent()..];
        Arch::new().dispatch(
            #[inline(always)]
            || {
                if step == 0 {
                    latest.copy_from_slice(features);
                }
                for (copy, rows) in recent.chunks_exact_mut(2 * nodes).take(copies).enumerate() {
                    let (states, changes) = rows.as_flattened_mut().split_at_mut(nodes * LANES);
                    let values = features[copy * width..].as_flattened();
                    let values = values.iter().zip(latest[copy * width..].as_flattened());
                    for ((state, change), (&now, &before)) in states.iter_mut().zip(changes).zip(values) {
                        (*state, *change) = (now as f32, (now - before) as f32);
                    }
                }
                if running == [true; LANES] {
                    latest.copy_from_slice(features);
                    for (sum, now) in sums.as_flattened_mut().iter_mut().zip(features.as_flattened()) {
                        *sum += now;
                    }
                    return;
                }
                for ((sum, latest), now) in sums.iter_mut().zip(latest).zip(features) {
                    for lane in (0..LANES).filter(|&lane| running[lane]) {
                        (sum[lane], latest[lane]) = (sum[lane] + now[lane], now[lane]);
                    }
                }
            },
        );
    }

    /// Counts the `steps` that were pushed since the last call.
    pub fn count(&mut self, steps: Range<usize>) {
        Arch::new().dispatch(Count(self, steps));
    }

    /// Writes the pooled features of one run, copy after copy.
    pub fn pool(&mut self, lane: usize, pooled: &mut [f64]) {
        let (layout @ Layout { probes, copies, width, .. }, length) = (self.layout, self.lengths[lane]);
        let (sums, latest, counts) = Self::parts(self.totals, copies * width);
        Arch::new().dispatch(
            #[inline(always)]
            || {
                for (copy, pooled) in pooled.chunks_exact_mut(layout.pooled()).enumerate() {
                    let (means, shares) = pooled.split_at_mut(2 * width);
                    for (pair, at) in means.as_chunks_mut().0.iter_mut().zip(copy * width..) {
                        *pair = [sums[at][lane] / length as f64, latest[at][lane]];
                    }
                    let counts = counts[copy * probes.len() * LANES..].chunks_exact(LANES);
                    for ((probe, counts), shares) in
                        probes.iter().zip(counts).zip(shares.chunks_exact_mut(FEATURES))
                    {
                        probe.features(&counts[lane], length, shares.as_chunks_mut().0);
                    }
                }
            },
        );
    }
}

struct Count<'a, 'b, const LANES: usize>(&'a mut Tally<'b, LANES>, Range<usize>);

impl<const LANES: usize> WithSimd for Count<'_, '_, LANES> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self(Tally { layout, totals, recent, lengths }, steps) = self;
        let counts = Tally::<LANES>::parts(totals, layout.copies * layout.width).2;
        for (copy, counts) in counts.chunks_exact_mut(layout.probes.len() * LANES).enumerate() {
            let chunk = Chunk {
                rows: recent.as_chunks().0,
                height: layout.recent(),
                states: 2 * copy * layout.nodes,
                changes: (2 * copy + 1) * layout.nodes,
                steps: steps.clone(),
                lengths: *lengths,
            };
            for (probe, counts) in layout.probes.iter().zip(counts.chunks_exact_mut(LANES)) {
                probe.count(simd, &chunk, counts);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::array::from_fn;

    use echoform_linalg::simd::instruction_sets;

    use super::super::probe::{Nodes, ORDER};
    use super::*;

    #[test]
    fn every_instruction_set_counts_alike() {
        // Small whole numbers, whose sums do not round.
        let whole = |at: usize| (at * at % 13) as f32 - 6.0;
        let nodes = [false, true].map(|change| Nodes {
            memory: 0,
            change,
            weights: from_fn(|node| from_fn(|pair| whole(5 * node + pair))),
            thresholds: from_fn(whole),
        });
        let probes = [Probe { nodes, start: 1, end: Some(18), stride: 2 }];
        let layout = Layout { probes: &probes, copies: 1, width: ORDER, nodes: ORDER };
        let totals = instruction_sets().into_iter().map(|(_, arch)| {
            let mut totals = vec![0.0; 2 * layout.totals()];
            let recent = &mut Vec::from_iter((0..2 * 20 * layout.recent()).map(whole));
            arch.dispatch(Count(&mut Tally { layout, totals: &mut totals, recent, lengths: [20, 9] }, 0..20));
            totals
        });
        let totals = Vec::from_iter(totals);
        assert!(totals[0].iter().any(|&count| count > 2.0) && totals.iter().all(|own| *own == totals[0]));
    }
}
