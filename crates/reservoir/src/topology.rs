//! Which nodes connect to which.

use nalgebra::DMatrix;
use rand::seq::index::sample;
use rand::{Rng, RngExt};
use rand_distr::Binomial;
use serde::{Deserialize, Serialize};

use crate::Distribution;
use crate::error::{Result, check_fraction, check_scale, require};

const MAX_CONNECTIONS: f64 = 1e8;
const MAX_ORTHOGONAL: usize = 4096;
/// The nodes that share their random distances: one SIMD line in `f32`, two in `f64`.
const BUNDLE: usize = 16;

/// The pattern of the recurrent matrix. Random weights follow the spec's `weight_distribution`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Topology {
    /// As [`InDegree`](Self::InDegree), but in each bundle of 16 consecutive nodes, neighbours hear
    /// neighbours. Every weight is still drawn on its own. One load then fetches the sources of many nodes,
    /// which makes a single run about twice as fast.
    Bundles(usize),
    /// Each node hears this many random nodes, itself possibly among them, or all if there are fewer.
    InDegree(usize),
    /// Each connection exists with this probability.
    Density(f64),
    /// One cycle through all nodes, with equal weights.
    Ring,
    /// A chain with equal weights. Its eigenvalues are all 0, so `spectral_radius` sets the weight of a
    /// link: the factor by which a signal changes per step, as in a ring.
    DelayLine,
    /// A ring, plus two-way links between every `jump`-th node and the next such.
    CycleWithJumps {
        /// The distance that a link spans, at least 2.
        jump: usize,
        /// A link's weight, relative to the ring's.
        weight: f64,
    },
    /// A dense random orthogonal matrix, for at most 4,096 nodes.
    Orthogonal,
    /// Each node hears its nearest nodes on a circle, with random weights, and some links are moved at random.
    SmallWorld {
        /// The in-degree, or N if that is less.
        neighbours: usize,
        /// The probability that a link comes from a random node instead.
        rewiring: f64,
    },
}

impl Topology {
    pub(crate) fn validate(self, nodes: usize) -> Result<()> {
        let at_least_one = |name, count: usize| require(count >= 1, name, count as f64, "at least 1");
        let in_degree = match self {
            Self::Bundles(count) | Self::InDegree(count) => {
                at_least_one("the in-degree", count).map(|()| count.min(nodes) as f64)?
            }
            Self::Density(density) => {
                require(density > 0.0 && density <= 1.0, "the density", density, "above 0 and at most 1")?;
                density * nodes as f64
            }
            Self::Ring | Self::DelayLine => 1.0,
            Self::CycleWithJumps { jump, weight } => {
                require(jump >= 2, "jump", jump as f64, "at least 2")?;
                check_scale("the jump weight", weight).map(|()| 2.0)?
            }
            Self::Orthogonal => {
                require(
                    nodes <= MAX_ORTHOGONAL,
                    "nodes",
                    nodes as f64,
                    "at most 4,096 for an orthogonal matrix",
                )?;
                nodes as f64
            }
            Self::SmallWorld { neighbours, rewiring } => {
                at_least_one("neighbours", neighbours)?;
                check_fraction("rewiring", rewiring).map(|()| neighbours.min(nodes) as f64)?
            }
        };
        let connections = in_degree * nodes as f64;
        require(connections <= MAX_CONNECTIONS, "the number of connections", connections, "at most 1e8")
    }

    /// Whether [`draw`](Self::draw) needs no rescaling.
    pub(crate) fn has_unit_gain(self) -> bool {
        matches!(self, Self::Ring | Self::DelayLine | Self::Orthogonal)
    }

    /// The `(target, source, weight)` connections of a valid topology.
    pub(crate) fn draw(
        self,
        nodes: usize,
        weights: Distribution,
        rng: &mut impl Rng,
    ) -> Vec<(usize, usize, f64)> {
        let ring = (0..nodes).map(|source| ((source + 1) % nodes, source, 1.0));
        match self {
            Self::Bundles(count) => {
                let mut distances = Vec::new();
                weighted(nodes, weights, rng, |target, rng| {
                    if target.is_multiple_of(BUNDLE) {
                        distances = sample(rng, nodes, count.min(nodes)).into_vec();
                    }
                    distances.iter().map(|distance| (target + distance) % nodes).collect()
                })
            }
            Self::InDegree(count) => {
                weighted(nodes, weights, rng, |_, rng| sample(rng, nodes, count.min(nodes)).into_vec())
            }
            Self::Density(density) => {
                let in_degree = Binomial::new(nodes as u64, density).expect("the density was validated");
                weighted(nodes, weights, rng, |_, rng| {
                    let count = rng.sample(in_degree) as usize;
                    sample(rng, nodes, count).into_vec()
                })
            }
            Self::Ring => ring.collect(),
            Self::DelayLine => ring.take(nodes - 1).collect(),
            Self::CycleWithJumps { jump, weight } => {
                let links = (0..nodes / jump).map(|hop| (hop * jump, (hop + 1) * jump % nodes));
                ring.chain(links.flat_map(|(a, b)| [(a, b, weight), (b, a, weight)])).collect()
            }
            Self::Orthogonal => {
                // nalgebra makes R's diagonal positive, which makes Q uniform over the orthogonal group.
                let q = DMatrix::from_fn(nodes, nodes, |_, _| Distribution::Normal.sample(rng)).qr().q();
                (0..nodes * nodes).map(|at| (at / nodes, at % nodes, q[at])).collect()
            }
            Self::SmallWorld { neighbours, rewiring } => weighted(nodes, weights, rng, |target, rng| {
                let offset =
                    |rank: usize| if rank.is_multiple_of(2) { rank / 2 + 1 } else { nodes - rank / 2 - 1 };
                let count = neighbours.min(nodes - 1);
                let mut sources: Vec<_> = (0..count).map(|rank| (target + offset(rank)) % nodes).collect();
                sources.extend((neighbours >= nodes).then_some(target));
                for rank in 0..count {
                    let other = rng.random_range(0..nodes);
                    if rng.random_bool(rewiring) && !sources.contains(&other) {
                        sources[rank] = other;
                    }
                }
                sources
            }),
        }
    }
}

/// Gives a random weight to each connection that `sources_of` names for each node.
fn weighted<R: Rng>(
    nodes: usize,
    weights: Distribution,
    rng: &mut R,
    mut sources_of: impl FnMut(usize, &mut R) -> Vec<usize>,
) -> Vec<(usize, usize, f64)> {
    let mut connections = Vec::new();
    for target in 0..nodes {
        connections
            .extend(sources_of(target, rng).into_iter().map(|source| (target, source, weights.sample(rng))));
    }
    connections
}
