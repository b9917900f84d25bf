//! Every public call on extreme sizes and values: an error or a finite result, and never a panic.

use echoform_reservoir::{Activation, Bias, Dynamics, InputScheme, Real, Reservoir, ReservoirSpec, Topology};
use nalgebra::DMatrix;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

fn value() -> impl Strategy<Value = f64> {
    let extreme =
        select(&[0.0, -1.0, 1e-300, 1e30, 1e300, f64::MAX, f64::NAN, f64::INFINITY, f64::NEG_INFINITY]);
    prop_oneof![6 => select(&[1.0, 0.5]), 1 => extreme]
}

fn size() -> impl Strategy<Value = usize> {
    prop_oneof![8 => select(&[1, 2, 3, 17]), 1 => select(&[0, 1 << 40, usize::MAX])]
}

fn matrix() -> impl Strategy<Value = DMatrix<f64>> {
    (0..3usize, 0..4usize, prop::collection::vec(value(), 6)).prop_map(|(rows, columns, values)| {
        DMatrix::from_column_slice(rows, columns, &values[..rows * columns])
    })
}

fn activation() -> impl Strategy<Value = Activation> {
    select(&[Activation::Tanh, Activation::Identity, Activation::Relu, Activation::Sigmoid])
}

fn topology() -> impl Strategy<Value = Topology> {
    (size(), value()).prop_flat_map(|(count, share)| {
        select(vec![
            Topology::Bundles(count),
            Topology::InDegree(count),
            Topology::Density(share),
            Topology::Ring,
            Topology::DelayLine,
            Topology::CycleWithJumps { jump: count, weight: share },
            Topology::Orthogonal,
            Topology::SmallWorld { neighbours: count, rewiring: share },
        ])
    })
}

/// A run alone and in the lanes agree, and are finite or refused. A refusal changes nothing.
fn check<T: Real>(reservoir: &Reservoir<T>, inputs: &DMatrix<f64>, interval: usize) {
    let (inputs, mut state) = (inputs.map(T::of), reservoir.state());
    let alone = reservoir.run(&mut state, &inputs).ok();
    assert_eq!(alone, reservoir.run_many([&inputs]).ok().and_then(|mut runs| runs.pop()));
    assert!(alone.is_some() || state == reservoir.state());
    let sampled = reservoir.run_sampled(&mut state, &inputs, interval).ok();
    assert!(alone.iter().chain(&sampled).flatten().all(|value| value.is_finite()));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn specs(counts in [size(), size(), size(), size()], values in prop::array::uniform6(value()), topology in topology(), activation in activation(), inputs in matrix()) {
        let ([nodes, substeps, channels, interval], [radius, leak, squared, scale, density, bias]) = (counts, values);
        let spec = ReservoirSpec::new(nodes).topology(topology).substeps(substeps).activation(activation);
        let spec = spec.spectral_radius(radius).leak(leak).squared_activation(squared).input_scale(scale).input_density(density);
        if let Ok(reservoir) = spec.bias(Bias::Random(bias)).build(channels) {
            check(&reservoir, &inputs, interval);
        }
        if let Ok(reservoir) = spec.bias(Bias::Constant(bias)).build_as::<f32>(inputs.nrows()) {
            check(&reservoir, &inputs, interval);
        }
    }

    #[test]
    fn own_matrices(matrices in [matrix(), matrix()], values in prop::array::uniform4(value()), counts in [size(), size()], activation in activation()) {
        let ([weights, inputs], [gain, leak, bias, radius], [substeps, squared]) = (matrices, values, counts);
        let dynamics = Dynamics { gain, leak, substeps, activation, squared_nodes: squared.saturating_sub(2) };
        if let Ok(reservoir) = Reservoir::from_matrices(&weights, &weights, &vec![bias; weights.nrows()], dynamics) {
            check(&reservoir, &inputs, 1);
            reservoir.with_spectral_radius(radius).iter().for_each(|reservoir| check(reservoir, &inputs, 1));
        }
    }

    #[test]
    fn words(taps in size(), symbols in matrix()) {
        prop_assert!(InputScheme::parallel(taps).words(&symbols).iter().flatten().all(|sum| sum.is_finite()));
    }
}
