use echoform_readout::{Ridge, Rls};
use nalgebra::DMatrix;

use crate::random;

#[test]
fn each_prediction_is_that_of_ridge_regression_on_the_samples_before_it() {
    for (features, intercept) in [(1, true), (7, true), (8, false), (21, true)] {
        let (x, y) = (random(features, 50, 1), random(3, 50, 2));
        let mut online = Rls::default().penalty(0.3).intercept(intercept).learner(features, 3).unwrap();
        let mut predictions = DMatrix::zeros(3, 50);
        online.learn_series(&x, &y, predictions.as_mut_slice()).unwrap();
        let ridge = |steps| {
            Ridge::fixed(0.3).intercept(intercept).fit(x.columns(0, steps), y.columns(0, steps)).unwrap()
        };
        for step in 1..50 {
            assert!(
                (ridge(step).apply(x.columns(step, 1)).unwrap() - predictions.column(step)).amax() < 1e-12
            );
        }
        assert!((online.readout().unwrap().weights() - ridge(50).weights()).amax() < 1e-12);
    }
}

#[test]
fn forgetting_weights_each_sample_by_its_age() {
    let (x, y) = (random(10, 200, 1), random(1, 200, 2));
    let mut online = Rls::default().forgetting(0.95).penalty(1e-14).intercept(false).learner(10, 1).unwrap();
    online.learn_series(&x, &y, &mut [0.0; 200]).unwrap();
    let aged = |values: &DMatrix<f64>| {
        values.map_with_location(|_, step, value| value * 0.95_f64.sqrt().powi(199 - step as i32))
    };
    let truth = Ridge::fixed(0.0).intercept(false).fit(&aged(&x), &aged(&y)).unwrap();
    assert!((online.readout().unwrap().weights() - truth.weights()).amax() < 1e-11);
}

#[test]
fn ten_million_steps_on_collinear_and_silent_features_stay_stable() {
    // Two features repeat one another and one is 0, so the textbook covariance would overflow in 70,000 steps.
    let mut x = random(5, 1000, 1);
    x.set_row(1, &(x.row(0) * 2.0));
    x.row_mut(4).fill(0.0);
    let y = DMatrix::from_fn(1, 1000, |_, step| 1.0 + x[(0, step)] - x[(2, step)]);
    let (mut online, mut predictions) = (Rls::default().forgetting(0.99).learner(5, 1).unwrap(), y.clone());
    for round in 0..10_000 {
        online.learn_series(&x, &y, predictions.as_mut_slice()).unwrap();
        assert!(round == 0 || (&predictions - &y).amax() < 1e-6);
    }
    assert!(online.readout().unwrap().weights().amax() < 1.001);
    // The silent feature can still be learnt when it wakes.
    let x = random(5, 1000, 3);
    online.learn_series(&x, x.rows(4, 1), predictions.as_mut_slice()).unwrap();
    assert!((predictions[999] - x[(4, 999)]).abs() < 1e-3);
}

#[test]
fn parameters_are_checked() {
    assert!(
        Rls::default()
            .forgetting(1.5)
            .learner(2, 1)
            .unwrap_err()
            .to_string()
            .starts_with("forgetting is 1.5")
    );
    assert!(
        Rls::default().penalty(0.0).learner(2, 1).unwrap_err().to_string().starts_with("the penalty is 0")
    );
    assert!(Rls::default().learner(usize::MAX, 1).is_err());
}

#[test]
fn a_damaged_snapshot_gives_no_infinite_prediction() {
    let mut snapshot = Rls::default().learner(1, 1).unwrap().snapshot();
    snapshot.rows = vec![vec![1e200, 0.0], vec![1e200]];
    let mut online = Rls::default().resume(1, 1, &snapshot).unwrap();
    assert!(online.learn(&[1.0], &[1.0], &mut [0.0]).is_err());
}

#[test]
fn least_mean_squares_matches_reservoirpy_and_refuses_a_rate_that_diverges() {
    let mut online = echoform_readout::Lms::new(0.05).learner(3, 2).unwrap();
    for time in (0..50).map(f64::from) {
        let features = [1.0, 2.0, 3.0].map(|rate| (rate * time).sin());
        online.learn(&features, &[time.cos(), features[0] - features[2] + 1.0], &mut [0.0; 2]).unwrap();
    }
    assert!(
        online
            .learn(&[10.0; 3], &[0.0; 2], &mut [0.0; 2])
            .unwrap_err()
            .to_string()
            .starts_with("rate is 0.05")
    );
    // From ReservoirPy 0.4.3's LMS.
    let weights = nalgebra::dmatrix![
        -0.024130771869994815, -0.005283320006530449, 0.026247442625618476;
        0.7527496520680556, 0.01652432673940725, -0.7107184125569752
    ];
    let readout = online.readout().unwrap();
    assert!((readout.weights() - weights).amax() < 1e-14);
    assert!(
        (readout.intercept() - nalgebra::dvector![-0.03574887957064761, 0.9186580216382629]).amax() < 1e-14
    );
}
