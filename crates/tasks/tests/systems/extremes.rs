use echoform::Esn;
use echoform_tasks::benchmarks::{LorenzForecast, Method, lorenz96_valid_times};
use echoform_tasks::parity::Training;
use echoform_tasks::systems::{Flow, Henon, Lorenz63, Lorenz96, MackeyGlass, Narma, Rossler, Sampling};
use echoform_tasks::{Parity, Result};
use nalgebra::DMatrix;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

fn real(usual: f64) -> impl Strategy<Value = f64> {
    let extremes = &[0.0, 1.0, -1.0, 5e-324, 1e200, f64::MAX, f64::MIN, f64::INFINITY, f64::NAN];
    prop_oneof![3 => Just(usual), 1 => select(&extremes[..])]
}

fn count(usual: usize) -> impl Strategy<Value = usize> {
    prop_oneof![3 => Just(usual), 1 => select(&[0, 1, 2, 1 << 40, usize::MAX][..])]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_system_gives_an_error_or_finite_values(
        (a, b, start, interval) in (real(0.2), real(5.0), real(0.5), real(0.1)),
        (size, substeps, samples) in (count(4), count(2), count(20)),
        exponent in select(&[10, 0, -1, i32::MIN, i32::MAX][..]),
    ) {
        let (sampling, delayed) = (Sampling { interval, substeps }, MackeyGlass { delay: b, beta: a, gamma: 0.1, exponent });
        let outcomes: [Result<DMatrix<f64>>; 9] = [
            Lorenz63 { sigma: b, rho: a, beta: 1.0 }.trajectory(&[start; 3], sampling, samples),
            Rossler { a, b: 0.2, c: b }.series(samples, 0),
            Lorenz96 { sites: size, forcing: b }.series(samples, 0),
            Lorenz96 { sites: size, forcing: b }.trajectory(&[start; 4], sampling, samples),
            delayed.trajectory(start, sampling, samples),
            delayed.series(samples, 0),
            Henon { a, b }.trajectory([start; 2], samples),
            Henon { a, b: start }.series(samples, 0),
            Narma { order: size, coefficients: [a, 0.05, start, 0.1] }.series(samples, 0).map(|pair| pair.1),
        ];
        for series in outcomes.iter().flatten() {
            prop_assert!(series.ncols() == samples && series.iter().all(|value| value.is_finite()));
        }
    }

    #[test]
    fn a_protocol_gives_an_error_or_a_score(
        (order, nodes, words, starts) in (count(3), count(3), count(2), count(1)),
        (budget, squared, noise) in (0..3_usize, real(0.5), real(0.0)),
    ) {
        if let Ok(task) = Parity::new(order) {
            for training in [Training::Random(words), Training::Rising(words)] {
                let protocol = task.symmetric().nodes(nodes).budget(budget).training(training).squared_fraction(squared);
                let rate = protocol.tune().and_then(|model| protocol.error_rate(&model));
                prop_assert!(rate.iter().all(|rate| (0.0..=1.0).contains(rate)));
            }
        }
        let (method, training) = (Method::untuned(Esn::spec(nodes)), words.saturating_mul(10));
        let times = [
            LorenzForecast::default().training(training).starts(starts).noise(noise).valid_times(&method, 0),
            lorenz96_valid_times(Lorenz96 { sites: order, forcing: noise }, training, &method, 0),
        ];
        prop_assert!(times.iter().flatten().flatten().all(|time| time.is_finite()));
    }
}
