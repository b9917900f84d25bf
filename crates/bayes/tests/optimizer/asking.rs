//! Ask and tell, batches and given points.

use echoform_bayes::{Error, MAX_BATCH, Optimizer, Outcome, Value};

use crate::{Mixed, assert_distinct, assert_refused, bowl, bowls, cube, history, median, numbers};

#[test]
fn the_seed_decides_the_trials() {
    let run = |seed| {
        let mut optimizer = Optimizer::new(cube(3)).seed(seed);
        optimizer.minimize(20, bowl).unwrap();
        history(&optimizer)
    };
    assert_eq!(run(1), run(1));
    assert_ne!(run(1)[0], run(2)[0]);
}

#[test]
fn the_order_of_telling_does_not_matter() {
    let run = |reverse: bool| {
        let mut optimizer = Optimizer::new(cube(3));
        for _ in 0..3 {
            let mut trials = optimizer.ask_batch(8).unwrap();
            if reverse {
                trials.reverse();
            }
            trials.iter().for_each(|trial| optimizer.tell(trial, bowl(trial)).unwrap());
        }
        history(&optimizer)
    };
    assert_eq!(run(false), run(true));
}

#[test]
fn a_trial_is_told_once_and_only_to_its_optimizer() {
    let mut optimizer = Optimizer::new(cube(2));
    let trial = optimizer.ask().unwrap();
    let foreign = Optimizer::new(cube(2)).seed(9).ask().unwrap();
    assert_refused(optimizer.tell(&foreign, 1.0), "trial 0 is not pending");
    optimizer.tell_failed(&trial).unwrap();
    assert_refused(optimizer.tell(&trial, 1.0), "trial 0 is not pending");
    assert_eq!(history(&optimizer), [(trial, Outcome::Failed)]);
    assert_refused(optimizer.ask_batch(0), "`batch` is 0");
    assert_refused(optimizer.ask_batch(MAX_BATCH + 1), "from 1 to 4096");
}

#[test]
fn trials_in_flight_keep_apart() {
    let waves = |trial: &_| numbers(trial).iter().map(|x| (9.0 * x).sin()).sum();
    let mut together = Optimizer::new(cube(3));
    together.minimize(12, waves).unwrap();
    let mut singly = together.clone();
    for trials in [together.ask_batch(8).unwrap(), (0..8).map(|_| singly.ask().unwrap()).collect()] {
        let points: Vec<_> = trials.iter().map(numbers).collect();
        for (index, a) in points.iter().enumerate() {
            for b in &points[..index] {
                assert!(a.iter().zip(b).any(|(a, b)| (a - b).abs() > 0.01), "{a:?} and {b:?}");
            }
        }
    }
}

#[test]
fn batches_find_a_narrow_optimum_on_the_boundary() {
    let loss = |x: Vec<f64>| {
        let distance = (1.0 - x[0]) + x[1] + x[2..].iter().map(|x| 3.0 * (x - 0.6).powi(2)).sum::<f64>();
        let error_rate = 0.5 * (1.0 - (-2.0 * distance).exp());
        (50.0 * error_rate).floor() / 50.0 + 0.1 * error_rate
    };
    let values = (0..9).map(|seed| {
        let evaluate = |trials: &[_]| Ok::<_, Error>(trials.iter().map(numbers).map(loss).collect());
        Optimizer::new(cube(6)).seed(seed).minimize_batched(96, 16, evaluate).unwrap().loss
    });
    // The lowest step covers about a ten-millionth of the cube.
    assert!(median(values) < 0.02);
}

#[test]
fn a_long_search_in_large_batches_keeps_improving() {
    let gains = (0..5).map(|seed| {
        let mut optimizer = Optimizer::new(cube(8)).seed(seed);
        let mut run = |budget| optimizer.minimize_batched(budget, 100, bowls).unwrap().loss;
        let (early, late) = (run(200), run(800));
        assert!(late < 1e-8, "{early} and then {late}");
        assert_distinct(&optimizer);
        late / early
    });
    // A lucky start leaves little to gain above the floor that rounding sets, so one seed cannot tell.
    assert!(median(gains) < 0.1);
}

#[test]
fn given_points_come_first_exactly_and_once() {
    let mixed = Mixed::new();
    let point = |radius: f64| {
        [
            ("shape", "line".into()),
            ("nodes", 12.into()),
            ("ridge", 1e-6.into()),
            ("radius", Value::Real(radius)),
        ]
    };
    let mut optimizer = mixed.optimizer(0);
    optimizer.observe(point(0.5), 0.16).unwrap();
    for radius in [0.5, 0.9, 0.9, 0.7] {
        optimizer.enqueue(point(radius)).unwrap();
    }
    let trials = optimizer.ask_batch(3).unwrap();
    assert_eq!(trials[0].to_string(), "radius = 0.9, ridge = 1e-6, nodes = 12, shape = \"line\"");
    assert_eq!(trials[1][mixed.radius], 0.7);
    assert_eq!((optimizer.evaluations(), optimizer.pending().count()), (1, 3));
    assert_distinct(&optimizer);

    assert_refused(optimizer.enqueue(point(2.5)), "`radius` is 2.5; it must be a number in 0.1..=2.0");
    assert_refused(optimizer.observe(point(f64::NAN), 1.0), "`radius` is NaN");
    assert_refused(optimizer.enqueue([("nodes", 1.5)]), "an integer in -5..=20");
    assert_refused(optimizer.enqueue([("shape", "cube")]), "one of [\"ring\"");
    assert_refused(optimizer.enqueue([("radius", 1.0)]), "`ridge` is missing");
    assert_refused(optimizer.enqueue([("radius", 1.0), ("radius", 1.1)]), "given twice");
}
