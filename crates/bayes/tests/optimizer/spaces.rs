//! Dimensions, handles and finite spaces.

use echoform_bayes::{MAX_DIMENSIONS, Optimizer, Space, Stop, Value};
use proptest::prelude::*;

use crate::{Mixed, assert_distinct, assert_refused, bowl, bowls, cube, median};

#[test]
#[allow(clippy::reversed_empty_ranges)]
fn bad_dimensions_are_named_and_leave_the_space_alone() {
    let mut space = cube(1);
    assert_refused(space.linear("a", 2.0..=1.0), "`a` has the range 2.0..=1.0");
    assert_refused(space.linear("a", f64::NAN..=1.0), "NaN");
    assert_refused(space.linear("a", f64::MIN..=f64::MAX), "finite width");
    assert_refused(space.log("b", 0.0..=1.0), "0 < low");
    assert_refused(space.log("b", 1.0..=f64::INFINITY), "inf");
    assert_refused(space.integer("c", 3..=2), "3..=2");
    assert_refused(space.integer("c", i64::MIN..=i64::MAX), "1e14");
    assert_refused(space.categorical("d", [""; 0]), "no choices");
    assert_refused(space.categorical("d", ["p", "q", "p"]), "\"p\" twice");
    assert_refused(space.integer("x0", 0..=1), "a name of its own");
    assert_eq!(space, cube(1));
    assert_refused(cube(MAX_DIMENSIONS).linear("more", 0.0..=1.0), "at most 256");
    assert_refused(Optimizer::new(Space::new()).minimize(5, bowl), "no dimensions");
}

#[test]
fn names_and_handles_read_the_same_values() {
    let mixed = Mixed::new();
    let trial = mixed.optimizer(0).ask().unwrap();
    assert_eq!(trial.get("ridge").unwrap(), Value::Real(trial[mixed.ridge]));
    assert_eq!(trial.get("nodes").unwrap(), Value::Integer(trial[mixed.nodes]));
    assert_eq!(trial.get("shape").unwrap().as_str(), Some(trial.label(mixed.shape)));
    assert_eq!(mixed.space.param("radius").ok(), Some(mixed.radius));
    assert_refused(trial.get("leak"), "no dimension `leak`");
    assert_refused(mixed.space.param::<f64>("nodes"), "must be read as i64");
    assert_eq!(trial.read(cube(1).param::<f64>("x0").unwrap()), None);
}

#[test]
fn a_mixed_space_is_solved() {
    let mixed = Mixed::new();
    let values =
        (0..7).map(|seed| mixed.optimizer(seed).minimize(60, |trial| mixed.loss(trial)).unwrap().loss);
    // A wrong integer costs 0.01, and a wrong choice more.
    assert!(median(values) < 0.005);
}

#[test]
fn a_log_dimension_is_sampled_by_decade() {
    let mixed = Mixed::new();
    let trials = mixed.optimizer(0).initial_trials(8).ask_batch(8).unwrap();
    let mut decades: Vec<_> = trials.iter().map(|trial| trial[mixed.ridge].log10().floor() as i32).collect();
    decades.sort_unstable();
    assert_eq!(decades, [-9, -8, -7, -6, -5, -4, -3, -2]);
}

#[test]
fn extreme_ranges_stay_in_bounds() {
    let mut space = Space::new();
    let wide = space.linear("wide", -8e307..=8e307).unwrap();
    let deep = space.log("deep", 5e-324..=f64::MAX).unwrap();
    let many = space.integer("many", -100_000_000_000_000..=100_000_000_000_000).unwrap();
    let best = Optimizer::new(space).minimize(30, |trial| {
        assert!(trial[wide].abs() <= 8e307 && trial[deep] > 0.0 && trial[deep].is_finite());
        trial[wide] / 8e307 - trial[many] as f64 / 1e14
    });
    let best = best.unwrap();
    assert_eq!((best[wide], best[many]), (-8e307, 100_000_000_000_000));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24,
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_finite_space_is_visited_once_and_then_ends(
        integers in 1..7_i64, choices in 1..4_usize, floats in 1..4_u32, batch in 1..20_usize, seed: u64,
    ) {
        let mut space = Space::new();
        space.integer("n", -2..=integers - 3).unwrap();
        space.categorical("c", (0..choices).map(|choice| choice.to_string())).unwrap();
        space.linear("x", 1.0..=1.0 + f64::from(floats - 1) * f64::EPSILON).unwrap();
        let points = integers as usize * choices * floats as usize;

        let mut optimizer = Optimizer::new(space).seed(seed);
        let best = optimizer.minimize_batched(1000, batch, bowls);
        let best = best.unwrap();
        prop_assert_eq!((best.stop, best.evaluations), (Stop::Exhausted, points));
        assert_distinct(&optimizer);
        assert_refused(optimizer.ask(), &format!("all {points} points"));
    }
}
