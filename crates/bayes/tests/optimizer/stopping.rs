//! How the `minimize` methods end.

use echoform_bayes::{Optimizer, Stop};

use crate::{assert_refused, bowl, bowls, cube, history};

#[test]
fn the_last_batch_is_cut_to_the_budget() {
    let mut sizes = Vec::new();
    let best = Optimizer::new(cube(2)).minimize_batched(21, 8, |trials| {
        sizes.push(trials.len());
        bowls(trials)
    });
    let best = best.unwrap();
    assert_eq!((sizes, best.evaluations, best.stop), (vec![8, 8, 5], 21, Stop::Budget));
    assert_eq!(best.loss, bowl(&best.trial));
}

#[test]
fn the_target_ends_the_search_at_once() {
    let mut optimizer = Optimizer::new(cube(2)).target(1e-3);
    let best = optimizer.minimize(usize::MAX, bowl).unwrap();
    assert!(best.loss <= 1e-3);
    assert_eq!((best.stop, best.trial.id() + 1), (Stop::Target, best.evaluations));
    assert_eq!(optimizer.minimize(10, bowl).unwrap(), best);
    assert_refused(Optimizer::new(cube(2)).target(f64::NAN).minimize(5, bowl), "`target` is NaN");
}

#[test]
fn a_batch_that_fails_is_evaluated_by_the_next_call() {
    let mut whole = Optimizer::new(cube(2));
    whole.minimize_batched(16, 4, bowls).unwrap();

    let mut broken = Optimizer::new(cube(2));
    let failure = broken.minimize_batched(16, 4, |trials| -> Result<_, Box<dyn std::error::Error>> {
        if trials[0].id() == 8 { Err("the disk is full".into()) } else { Ok(bowls(trials)?) }
    });
    assert_eq!(failure.unwrap_err().to_string(), "the disk is full");
    assert_refused(broken.minimize_batched(8, 4, |_| Ok(vec![1.0])), "1 losses for 4 trials");
    broken.minimize_batched(8, 4, bowls).unwrap();
    assert_eq!(history(&broken), history(&whole));
}
