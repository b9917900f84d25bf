//! Objectives that break a plain Gaussian process.

use echoform_bayes::{Optimizer, Outcome, Trial};

use crate::{assert_distinct, assert_refused, bowl, cube, median, numbers};

/// The median squared distance from the bowl's centre after 40 trials in three dimensions. Random
/// search gets about 0.025.
fn miss(objective: impl Fn(&Trial) -> f64) -> f64 {
    median(
        (0..7).map(|seed| bowl(&Optimizer::new(cube(3)).seed(seed).minimize(40, &objective).unwrap().trial)),
    )
}

#[test]
fn a_constant_keeps_the_search_exploring() {
    let mut optimizer = Optimizer::new(cube(2));
    assert_eq!(optimizer.minimize(60, |_| 4.0).unwrap().loss, 4.0);
    assert_distinct(&optimizer);
}

#[test]
fn a_search_with_no_finite_value_says_so() {
    for value in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
        assert_refused(Optimizer::new(cube(2)).minimize(30, |_| value), "none of the 30 evaluations");
    }
}

#[test]
fn any_mix_of_extreme_values_is_survived() {
    let extremes = [0.0, -0.0, 5e-324, 1e-300, 1.0, 1.0 + f64::EPSILON, f64::MAX, f64::MIN, f64::NAN];
    for subset in (1..512).step_by(5) {
        let values: Vec<f64> = (0..9).filter(|bit| subset >> bit & 1 == 1).map(|bit| extremes[bit]).collect();
        let mut optimizer = Optimizer::new(cube(2)).initial_trials(subset % 3);
        let best = optimizer.minimize(12, |trial| values[trial.id() % values.len()]);
        assert_eq!(
            best.ok().map(|best| best.loss),
            values.into_iter().reduce(f64::min).filter(|x| x.is_finite())
        );
        assert_distinct(&optimizer);
    }
}

#[test]
fn duplicate_points_with_different_values_are_noise() {
    let mut optimizer = Optimizer::new(cube(1));
    for repeat in 0..250 {
        optimizer.observe([("x0", 0.8)], 0.25 + 1e-3 * f64::from(repeat % 5)).unwrap();
    }
    assert!(optimizer.minimize(15, bowl).unwrap().loss < 1e-3);
}

#[test]
fn scale_and_offset_do_not_matter() {
    assert!(miss(|trial| 1e-200 * bowl(trial)) < 1e-5);
    assert!(miss(|trial| 1e200 * (bowl(trial) - 1e3)) < 1e-5);
}

#[test]
fn values_may_span_many_orders_of_magnitude() {
    assert!(miss(|trial| (40.0 * bowl(trial)).exp()) < 1e-3);
}

#[test]
fn huge_penalties_leave_the_rest_its_resolution() {
    assert!(miss(|trial| if numbers(trial)[0] > 0.6 { 1e300 } else { bowl(trial) }) < 1e-3);
}

#[test]
fn a_well_in_a_plateau_is_found() {
    assert!(miss(|trial| bowl(trial).min(0.1)) < 1e-3);
}

#[test]
fn a_failing_region_is_avoided() {
    // The slope leads into the half of the square that fails.
    let objective = |trial: &Trial| if numbers(trial)[0] < 0.5 { f64::NAN } else { bowl(trial) };
    let runs: Vec<_> = (0..7)
        .map(|seed| {
            let mut optimizer = Optimizer::new(cube(2)).seed(seed);
            let best = optimizer.minimize(50, objective).unwrap();
            let deep =
                |(trial, outcome): &(&Trial, _)| *outcome == Outcome::Failed && numbers(trial)[0] < 0.4;
            (best.loss, optimizer.trials().skip(10).filter(deep).count() as f64)
        })
        .collect();
    assert!(median(runs.iter().map(|run| run.0)) < 0.045, "the least is 0.04: {runs:?}");
    assert!(median(runs.iter().map(|run| run.1)) <= 6.0, "random search puts 16 there: {runs:?}");
}
