use echoform_linalg::simd::Line;
use echoform_reservoir::{Activation, Batch, Bias, Error, Real, ReservoirSpec, Topology, WiringCache};
use nalgebra::{DMatrix, DVector};

use crate::signal;

/// Sizes on both sides of every block boundary, in the sparse and the dense layout.
fn specs() -> impl Iterator<Item = ReservoirSpec> {
    let activations = [Activation::Tanh, Activation::Identity, Activation::Relu, Activation::Sigmoid];
    (0..).zip([1, 3, 8, 17, 33, 70, 100, 131]).flat_map(move |(seed, nodes)| {
        let spec =
            ReservoirSpec::new(nodes).seed(seed).leak(0.7).substeps(1 + nodes % 3).spectral_radius(0.5);
        let spec = spec.activation(activations[seed as usize % 4]);
        [
            spec.topology(Topology::Density(0.9)),
            spec.squared_activation(0.4).activation(Activation::Tanh),
            spec,
        ]
    })
}

#[test]
fn a_run_follows_the_update_rule() {
    for spec in specs() {
        let (reservoir, inputs) = (spec.build(3).unwrap(), signal(3, 20, 1));
        let states = reservoir.run(&mut reservoir.state(), &inputs).unwrap();
        let recurrent = reservoir.recurrent_weights().to_dense() * spec.spectral_radius;
        let mut r = DVector::zeros(spec.nodes);
        for (u, found) in inputs.column_iter().zip(states.column_iter()) {
            for _ in 0..spec.substeps {
                let x = &recurrent * &r
                    + reservoir.input_weights().to_dense() * u
                    + DVector::from_row_slice(reservoir.bias());
                let activated = x.map_with_location(|node, _, x: f64| {
                    let value = match spec.activation {
                        Activation::Tanh => x.tanh(),
                        Activation::Identity => x,
                        Activation::Relu => x.max(0.0),
                        Activation::Sigmoid => 1.0 / (1.0 + (-x).exp()),
                        other => unreachable!("{other:?} is not tested"),
                    };
                    if (node + 1) as f64 <= spec.squared_activation * spec.nodes as f64 {
                        value * value
                    } else {
                        value
                    }
                });
                r = r * (1.0 - spec.leak) + activated * spec.leak;
            }
            assert!((found - &r).amax() < 1e-13, "{spec:?}");
        }
    }
}

fn check_sequences<T: Real>(spec: ReservoirSpec) {
    let reservoir = spec.build_as::<T>(2).unwrap();
    let sequences: Vec<DMatrix<T>> = (0..19).map(|seed| signal(2, (seed * 7 % 11) as usize, seed)).collect();
    for (sequence, batched) in sequences.iter().zip(reservoir.run_many(&sequences).unwrap()) {
        assert_eq!(reservoir.run(&mut reservoir.state(), sequence).unwrap(), batched, "{spec:?}");
        let mut state = reservoir.state();
        for (input, expected) in sequence.column_iter().zip(batched.column_iter()) {
            reservoir.step(&mut state, input.as_slice()).unwrap();
            assert_eq!(state.values(), expected.as_slice());
        }
    }
}

#[test]
fn batched_whole_and_stepped_runs_give_the_same_bits() {
    for spec in specs() {
        check_sequences::<f32>(spec);
        check_sequences::<f64>(spec);
    }
}

fn check_candidates<T: Real>(spec: ReservoirSpec) {
    let cache = WiringCache::<T>::new();
    let vary = |x: f64| {
        spec.leak(x)
            .spectral_radius(x / 2.0)
            .input_density(1.1 - x)
            .input_scale(x)
            .bias(Bias::Random(x))
            .squared_activation(x * spec.squared_activation)
    };
    let specs: Vec<_> = (0..7).map(|lane| vary(0.2 + 0.1 * f64::from(lane))).collect();
    let candidates: Vec<_> = specs.iter().map(|spec| cache.build(spec, 2).unwrap()).collect();
    let mut batch = Batch::new(&candidates.iter().collect::<Vec<_>>()).unwrap();
    let inputs = signal::<T>(2, 12, 5);
    for input in inputs.column_iter() {
        batch.step(&[Line::splat(input[0]), Line::splat(input[1])]).unwrap();
    }
    for (lane, spec) in specs.iter().enumerate() {
        let alone = spec.build_as::<T>(2).unwrap();
        let mut state = alone.state();
        alone.advance(&mut state, &inputs).unwrap();
        assert_eq!(batch.lane(lane).collect::<Vec<_>>(), state.values(), "{spec:?}");
    }
}

#[test]
fn a_candidate_in_a_lane_gives_the_same_bits_as_alone() {
    for spec in specs() {
        check_candidates::<f32>(spec);
        check_candidates::<f64>(spec);
    }
    let [a, b] = [1, 2].map(|seed| ReservoirSpec::new(5).seed(seed).build(1).unwrap());
    assert_eq!(Batch::new(&[&a, &b]).unwrap_err(), Error::MixedBatch);
}

#[test]
fn without_bias_the_state_is_exactly_odd_in_the_input() {
    for seed in 0..20 {
        let spec =
            ReservoirSpec::new(37).seed(seed).bias(Bias::Constant(0.0)).spectral_radius(9.0).euler(15.0, 100);
        let (reservoir, inputs) = (spec.build(2).unwrap(), signal(2, 10, seed));
        let run = |inputs: &DMatrix<f64>| reservoir.run(&mut reservoir.state(), inputs).unwrap();
        assert_eq!(run(&-&inputs), -run(&inputs));
    }
}

#[test]
fn a_failed_call_names_its_step_and_leaves_the_state() {
    let reservoir =
        ReservoirSpec::new(10).activation(Activation::Identity).spectral_radius(1e10).build(2).unwrap();
    let (mut state, mut inputs) = (reservoir.state(), signal(2, 100, 1));
    reservoir.step(&mut state, &[1.0, 2.0]).unwrap();
    let before = state.clone();
    assert!(matches!(reservoir.run(&mut state, &inputs), Err(Error::Overflow { step: 25..35 })));
    assert!(
        reservoir
            .run_many([&signal(2, 3, 0), &inputs])
            .unwrap_err()
            .to_string()
            .starts_with("sequence 1: the state")
    );
    inputs[(1, 7)] = f64::NAN;
    assert_eq!(reservoir.run(&mut state, &inputs), Err(Error::NonFinite { step: 7, channel: 1 }));
    assert!(matches!(reservoir.step(&mut state, &[1.0]), Err(Error::Size { expected: 2, found: 1, .. })));
    assert!(state.set(&[f64::NAN; 10]).is_err());
    assert_eq!(state, before);
}

#[test]
fn a_reservoir_with_no_input_runs_freely() {
    let reservoir = ReservoirSpec::new(10).build(0).unwrap();
    let mut state = reservoir.state();
    reservoir.step(&mut state, &[]).unwrap();
    let states = reservoir.run(&mut reservoir.state(), &DMatrix::zeros(0, 3)).unwrap();
    assert_eq!(states.column(0).as_slice(), state.values());
    assert!((state.values()[0] - reservoir.bias()[0].tanh()).abs() < 1e-15);
}
