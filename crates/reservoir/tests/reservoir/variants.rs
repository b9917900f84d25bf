//! The published variants against ReservoirPy, or against their equations.

use echoform_reservoir::{
    Activation, Carry, Dynamics, Error, IntrinsicPlasticity, Legendre, Packed, Reservoir, ReservoirSpec,
    Variant,
};
use nalgebra::{DMatrix, DVector};

use crate::signal;

const NODES: usize = 11;

/// A matrix of the reference file, which lists them row by row.
fn reference(key: &str, rows: usize) -> DMatrix<f64> {
    let all: serde_json::Value = serde_json::from_str(include_str!("variants.json")).unwrap();
    let values: Vec<f64> = serde_json::from_value(all[key].clone()).unwrap();
    DMatrix::from_row_slice(rows, values.len() / rows, &values)
}

fn shared(dynamics: Dynamics) -> Reservoir {
    let [recurrent, input, bias] = ["recurrent", "input", "bias"].map(|key| reference(key, NODES));
    Reservoir::from_matrices(&recurrent, &input, bias.as_slice(), dynamics).unwrap()
}

fn inputs() -> DMatrix<f64> {
    reference("inputs", 40).transpose()
}

fn last_state(reservoir: &Reservoir) -> DVector<f64> {
    reservoir.run(&mut reservoir.state(), &inputs()).unwrap().column(39).into()
}

/// The last state under `r ← update(r, W_in·u + b)`.
fn by_hand(update: impl Fn(DVector<f64>, DVector<f64>) -> DVector<f64>) -> DVector<f64> {
    let drive = |input: DVector<f64>| reference("input", NODES) * input + reference("bias", NODES);
    inputs().column_iter().fold(DVector::zeros(NODES), |state, input| update(state, drive(input.into())))
}

#[test]
fn es2n_matches_reservoirpy() {
    let carry = Carry::Mixed(Packed::from_dense(&reference("orthogonal", NODES)).unwrap().into());
    let reservoir = shared(Dynamics { leak: 0.3, ..Dynamics::default() }).with_carry(carry).unwrap();
    assert!((last_state(&reservoir) - reference("es2n", NODES)).amax() < 1e-13);
}

#[test]
fn intrinsic_plasticity_matches_reservoirpy() {
    let cases = [(Activation::Tanh, 0.1, "plastic_tanh"), (Activation::Sigmoid, 0.3, "plastic_sigmoid")];
    for (activation, mean, key) in cases {
        let plasticity = IntrinsicPlasticity { mean, deviation: 0.4, rate: 0.01, epochs: 2 };
        let adapted =
            plasticity.adapt(&shared(Dynamics { activation, ..Dynamics::default() }), &inputs()).unwrap();
        assert!((last_state(&adapted) - reference(key, NODES)).amax() < 1e-12, "{key}");
    }
    let leaky = shared(Dynamics { leak: 0.5, ..Dynamics::default() });
    assert_eq!(IntrinsicPlasticity::default().adapt(&leaky, &inputs()), Err(Error::NotPlastic));
}

#[test]
fn the_euler_state_network_follows_its_equation() {
    let reservoir =
        shared(Dynamics { leak: 0.1, gain: 0.7, ..Dynamics::default() }).into_euler_state(0.01).unwrap();
    let weights = reference("recurrent", NODES) * 0.7;
    let matrix = &weights - weights.transpose() - DMatrix::<f64>::identity(NODES, NODES) * 0.01;
    let expected = by_hand(|state, drive| &state + (&matrix * &state + drive).map(f64::tanh) * 0.1);
    assert!((last_state(&reservoir) - expected).amax() < 1e-13);
}

#[test]
fn each_node_has_its_leak_and_each_channel_its_scale() {
    let leaks = DVector::from_fn(NODES, |node, _| 1.0 / (node + 1) as f64);
    let reservoir = shared(Dynamics::default()).with_carry(Carry::Leaks(leaks.as_slice().into())).unwrap();
    let expected = by_hand(|state, drive| {
        &state
            + ((reference("recurrent", NODES) * &state + drive).map(f64::tanh) - &state).component_mul(&leaks)
    });
    assert!((last_state(&reservoir) - expected).amax() < 1e-13);

    let scaled = reservoir.clone().with_input_scales(&[2.0, 0.0]).unwrap();
    let louder = inputs().map_with_location(|channel, _, value| [2.0, 0.0][channel] * value);
    assert!(
        (reservoir.run(&mut reservoir.state(), &louder).unwrap().column(39) - last_state(&scaled)).amax()
            < 1e-14
    );
    assert!(reservoir.with_carry(Carry::Leaks(vec![1.5; NODES])).is_err());
}

#[test]
fn every_variant_gives_the_same_bits_in_lanes() {
    let sequences: Vec<DMatrix<f64>> = (0..10).map(|seed| signal(2, 20 + seed, seed as u64)).collect();
    for variant in
        [Variant::SpreadLeaks { spread: 30.0 }, Variant::Es2n, Variant::EulerState { diffusion: 0.01 }]
    {
        let reservoir = ReservoirSpec::new(21).leak(0.2).substeps(2).variant(variant).build(2).unwrap();
        let alone = sequences.iter().map(|inputs| reservoir.run(&mut reservoir.state(), inputs).unwrap());
        assert!(alone.eq(reservoir.run_many(&sequences).unwrap()), "{variant:?}");
    }
}

#[test]
fn a_legendre_memory_holds_its_window() {
    let (memory, wave) =
        (Legendre { order: 12, window: 50.0 }.build(2).unwrap(), |time: f64| (time / 15.0).sin());
    let inputs = DMatrix::from_fn(2, 400, |channel, step| (channel + 1) as f64 * wave(step as f64));
    let states = memory.run(&mut memory.state(), &inputs).unwrap();
    for delay in [5.0, 20.0, 45.0] {
        // Bonnet's recursion. A held input lies half a step back on average.
        let (x, mut polynomials, mut recalled) = (2.0 * (delay + 0.5) / 50.0 - 1.0, (0.0, 1.0), 0.0);
        for (order, coefficient) in (0..).map(f64::from).zip(states.column(399).rows(12, 12).iter()) {
            recalled += coefficient * polynomials.1;
            let next = ((2.0 * order + 1.0) * x * polynomials.1 - order * polynomials.0) / (order + 1.0);
            polynomials = (polynomials.1, next);
        }
        assert!((recalled - 2.0 * wave(399.0 - delay)).abs() < 0.01, "{delay}: {recalled}");
    }
}
