//! The kernels against the formulas of `src/bank/method.md`, computed from a model's file.

use echoform::Classifier;
use nalgebra::{DMatrix, DVector};
use serde_json::Value;

use crate::{in_turn, noise, small, waves};

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().unwrap().iter()
}

fn whole(value: &Value) -> usize {
    value.as_u64().unwrap() as usize
}

fn real(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

fn pooled(model: &Classifier, probes: &Value, sequence: &DMatrix<f64>) -> Vec<f64> {
    // The memories start full of the first value, as after a long run on it. Any other reservoir starts at rest.
    let (esn, length) = (model.esn(), sequence.ncols());
    let (mut run, mut start) = (esn.state(), esn.state().blocks());
    esn.transform_from(&mut run, &sequence.select_columns(&[0; 3000])).unwrap();
    let nodes = esn.reservoirs()[0].nodes();
    start[..nodes].copy_from_slice(&run.blocks()[..nodes]);
    let states = esn.clone().with_rest(&start).unwrap().transform(sequence).unwrap();

    let mut pooled = Vec::from_iter(states.row_iter().flat_map(|node| [node.mean(), node[length - 1]]));
    for probe in items(probes) {
        let end = probe["end"].as_u64().map_or(length, |end| length.min(end as usize));
        let steps = Vec::from_iter((whole(&probe["start"])..end).step_by(whole(&probe["stride"])));
        let is_on = |side: usize, pair: usize, step: usize| {
            let nodes = &probe["nodes"][side];
            let term = |(row, weights): (usize, &Value)| {
                let before =
                    if nodes["change"] == true { states[(row, step.saturating_sub(1))] } else { 0.0 };
                real(&weights[pair]) * (states[(row, step)] - before)
            };
            let projection: f64 =
                (9 * whole(&nodes["memory"])..).zip(items(&nodes["weights"])).map(term).sum();
            projection > real(&nodes["thresholds"][pair])
        };
        for (kind, pair) in (0..6).flat_map(|kind| (0..16).map(move |pair| (kind, pair))) {
            let counts = |&at: &usize| match kind {
                0..4 => [0, 1].map(|side| is_on(side, pair, steps[at])) == [kind < 2, kind % 2 == 0],
                _ => at > 0 && is_on(kind - 4, pair, steps[at]) && !is_on(kind - 4, pair, steps[at - 1]),
            };
            pooled.push(((0..steps.len()).filter(counts).count() as f64 / steps.len().max(1) as f64).sqrt());
        }
    }
    pooled
}

#[test]
fn the_lanes_and_the_stream_count_as_the_formulas_do() {
    for channels in [1, 3] {
        // Long enough for strides, and for several chunks.
        let (labels, sequences) =
            (in_turn(12, 3), Vec::from_iter((0..12).map(|seed| noise(channels, 300, seed))));
        let model = small().nodes(256).fit_classifier(&sequences, &labels).unwrap();
        let file = tempfile::NamedTempFile::new().unwrap();
        model.save(&file).unwrap();
        let file: Value = serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();

        let mut unseen = waves(&in_turn(8, 3), channels, 0.5, 2);
        unseen.extend([noise(channels, 1, 50), noise(channels, 500, 51)]);
        let scores = model.scores(&unseen).unwrap();
        for (sequence, scores) in unseen.iter().zip(scores.column_iter()) {
            let pooled =
                DVector::from(pooled(&model, &file["model"]["bank"]["crossings"]["probes"], sequence));
            let expected = model.readout().weights() * pooled + model.readout().intercept();
            // In `f32` a projection may fall on the other side of its threshold, at the odd step.
            assert!((expected - scores).amax() < 1e-3, "{} steps", sequence.ncols());

            let mut state = model.state();
            sequence.column_iter().for_each(|input| _ = model.step(&mut state, input.as_slice()).unwrap());
            assert_eq!(state.scores(), scores.as_slice());
        }
    }
}
