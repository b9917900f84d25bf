//! Drawing a bank's memories and probes, with thresholds from the training data.

use echoform_linalg::Packed;
use echoform_readout::Delays;
use echoform_reservoir::{
    Activation, Bias, Distribution, Dynamics, Legendre, Reservoir, ReservoirSpec, Topology, random,
};
use rand::seq::index;
use rand::{Rng, RngExt};
use rayon::prelude::*;

use super::spec::{Bank, Drawn};
use crate::error::Result;
use crate::esn::spec::EsnSpec;
use crate::input::Series;
use crate::pipeline::crossings::Crossings;
use crate::pipeline::network::Esn;
use crate::pipeline::probe::{Nodes, ORDER, PAIRS, Probe};
use crate::pipeline::scaling::Scaling;

/// The most time scales. Their windows are spaced geometrically, up to the sequences' median length.
const SCALES: usize = 16;
const SHORTEST_WINDOW: f64 = 4.0;
/// A memory changes little within this share of its window, so it is read no more often.
const READS_PER_WINDOW: f64 = 48.0;
/// Thresholds come from at most this many sequences.
const SAMPLED: usize = 32;
/// The states that are drawn for each probe: one for each node's threshold.
const DRAWS: usize = 2 * PAIRS;

/// The pipeline with its recipe, and its pooling. The first half of the probes read whole sequences, and the
/// others each a stretch of steps, which tells where things happen.
pub(super) fn draw(bank: &Bank, scaling: Scaling, sequences: &[Series]) -> Result<(EsnSpec, Esn, Drawn)> {
    let (nodes, channels) = (bank.size(sequences.len())?, scaling.channels());
    let rng = &mut random::stream(bank.seed, "bank");
    let length = crate::stats::quantile(sequences.iter().map(|sequence| sequence.ncols() as f64), 0.5);
    let half = nodes / (4 * PAIRS);
    let (scales, per_scale) = (half.min(SCALES), if channels == 1 { 1 } else { channels.clamp(4, 8) });
    let window = |scale: usize| {
        let place = if scales == 1 { 0.5 } else { scale as f64 / (scales - 1) as f64 };
        SHORTEST_WINDOW * (length / SHORTEST_WINDOW).max(2.0).powf(place)
    };
    let mixes = Vec::from_iter((0..scales * per_scale).map(|_| mix(channels, rng)));
    let mut spec = EsnSpec::new(memories(&mixes, channels, |memory| window(memory / per_scale))?);
    if channels > 1 {
        spec = spec.beside(nonlinear_reservoir(channels));
    }
    let spec = spec.delays(Delays::NONE).symmetry(bank.symmetry.clone()).seed(bank.seed);
    let esn = spec.build(scaling)?;

    let probe = |number: usize| {
        let scale = number % scales;
        let changes = [(number / scales + scale) % 2 == 1, rng.random()];
        let nodes = changes.map(|change| Nodes {
            memory: scale * per_scale + rng.random_range(0..per_scale),
            change,
            weights: Default::default(),
            thresholds: Default::default(),
        });
        let (centre, reach) = (length * rng.random::<f64>(), length / rng.random_range(2.0..5.0_f64).exp2());
        let (start, end) = match number < half {
            true => (0, None),
            false => ((centre - reach) as usize, Some((centre + reach) as usize + 1)),
        };
        Probe { nodes, start, end, stride: ((window(scale) / READS_PER_WINDOW) as usize).max(1) }
    };
    let mut crossings = Crossings { mixes, probes: (0..2 * half).map(probe).collect() };
    let states = draw_states(&esn, &crossings, sequences, rng)?;
    for (probe, states) in crossings.probes.iter_mut().zip(states.chunks_exact(DRAWS)) {
        for (side, nodes) in probe.nodes.iter_mut().enumerate() {
            draw_nodes(nodes, &Vec::from_iter(states.iter().map(|pair| pair[side])), side * PAIRS, rng);
        }
    }
    Ok((spec, esn, Drawn { recipe: bank.clone().nodes(nodes), crossings }))
}

/// One to nine channels, more often few than many, with random weights.
fn mix(channels: usize, rng: &mut impl Rng) -> Vec<(usize, f64)> {
    let count = (channels.min(9) as f64 + 1.0).powf(rng.random()) as usize;
    let chosen = index::sample(rng, channels, count.min(channels));
    let weight = |channel| (channel, if count == 1 { 1.0 } else { Distribution::Normal.sample(rng) });
    chosen.into_iter().map(weight).collect()
}

/// All Legendre memories as one linear reservoir, which is one sparse product a step.
fn memories(
    mixes: &[Vec<(usize, f64)>],
    channels: usize,
    window: impl Fn(usize) -> f64,
) -> Result<Reservoir> {
    let (mut recurrent, mut input, nodes) = (Vec::new(), Vec::new(), ORDER * mixes.len());
    for (memory, mix) in mixes.iter().enumerate() {
        let (transition, gains) = Legendre { order: ORDER, window: window(memory) }.matrices()?;
        let first = ORDER * memory;
        for row in 0..ORDER {
            recurrent
                .extend((0..ORDER).map(|column| (first + row, first + column, transition[(row, column)])));
            input.extend(mix.iter().map(|&(channel, weight)| (first + row, channel, weight * gains[row])));
        }
    }
    Ok(Reservoir::new(
        Packed::from_entries(nodes, nodes, recurrent)?,
        Packed::from_entries(nodes, channels, input)?,
        &vec![0.0; nodes],
        Dynamics { activation: Activation::Identity, ..Dynamics::default() },
    )?)
}

/// A probe sees two mixes of a few channels. This sees all channels at once.
fn nonlinear_reservoir(channels: usize) -> ReservoirSpec {
    ReservoirSpec::new(256)
        .topology(Topology::Ring)
        .leak(0.5)
        .input_distribution(Distribution::Normal)
        .input_scale((channels as f64).sqrt().recip())
        .bias(Bias::Random(0.5))
}

/// For each probe, what its two sides read at [`DRAWS`] random steps of its stretch, in random sequences.
fn draw_states(
    esn: &Esn,
    crossings: &Crossings,
    sequences: &[Series],
    rng: &mut impl Rng,
) -> Result<Vec<[[f64; ORDER]; 2]>> {
    let sampled = index::sample(rng, sequences.len(), SAMPLED.min(sequences.len())).into_vec();
    let mut wanted = vec![Vec::new(); sampled.len()];
    for draw in 0..DRAWS * crossings.probes.len() {
        let (probe, source) = (&crossings.probes[draw / DRAWS], rng.random_range(0..sampled.len()));
        let length = sequences[sampled[source]].ncols();
        let end = probe.end.unwrap_or(length).min(length);
        wanted[source].push((rng.random_range(probe.start.min(end - 1)..end), draw));
    }
    let read = |(&source, mut wanted): (&usize, Vec<(usize, usize)>)| {
        wanted.sort_unstable();
        let (mut run, mut found, mut wanted) = (esn.state(), Vec::new(), wanted.into_iter().peekable());
        let mut before = run.blocks();
        crossings.start(esn, sequences[source].column(0).as_slice(), &mut run, &mut before);
        esn.run(&mut run, sequences[source], |first, features| {
            while let Some((step, draw)) = wanted.next_if(|&(step, _)| step < first + features.ncols()) {
                let (at, copy) = (step - first, draw % esn.copies());
                let earlier = |row: usize| if at > 0 { features[(row, at - 1)] } else { before[row] };
                let state = |nodes: &Nodes| {
                    std::array::from_fn(|node| {
                        let row = copy * esn.width() + ORDER * nodes.memory + node;
                        features[(row, at)] - if nodes.change { earlier(row) } else { 0.0 }
                    })
                };
                found.push((draw, crossings.probes[draw / DRAWS].nodes.each_ref().map(state)));
            }
            before.copy_from_slice(features.column(features.ncols() - 1).as_slice());
            Ok(())
        })?;
        Ok(found)
    };
    let mut found = sampled.par_iter().zip(wanted).map(read).collect::<Result<Vec<_>>>()?.concat();
    found.sort_unstable_by_key(|state| state.0);
    Ok(found.into_iter().map(|state| state.1).collect())
}

/// Random projections of the standardised `states`, with their values at those from `first` on as thresholds.
fn draw_nodes(nodes: &mut Nodes, states: &[[f64; ORDER]], first: usize, rng: &mut impl Rng) {
    let spreads: [f64; ORDER] = std::array::from_fn(|node| {
        let mean = crate::stats::mean(states.iter().map(|state| state[node]));
        crate::stats::mean(states.iter().map(|state| (state[node] - mean).powi(2))).sqrt() + 1e-5
    });
    for (pair, state) in states[first..][..PAIRS].iter().enumerate() {
        // Each leans towards low or high orders, and most ignore the window's mean, to see shape alone.
        let (tilt, sees_mean) = (Distribution::Normal.sample(rng).clamp(-3.0, 3.0), rng.random_bool(0.2));
        let mut projection = 0.0;
        for node in usize::from(!sees_mean)..ORDER {
            let lean = (tilt * (2.0 * node as f64 / (ORDER - 1) as f64 - 1.0)).exp();
            // Whole numbers are short in a file.
            let weight = (64.0 * lean * Distribution::Normal.sample(rng) / spreads[node]).round();
            nodes.weights[node][pair] = weight as f32;
            projection += weight * state[node];
        }
        // Never 0, around which a flat stretch would turn rounding errors into crossings.
        nodes.thresholds[pair] = (((256.0 * projection).floor() + 0.5) / 256.0) as f32;
    }
}
