//! Regrets on standard functions.

use echoform_bayes::{Error, Optimizer, Trial};

use crate::cube;
use crate::objectives::HARTMANN;

#[test]
fn a_long_search_leaves_the_second_minimum() {
    let evaluate =
        |trials: &[Trial]| Ok::<_, Error>(trials.iter().map(|trial| HARTMANN.regret(trial)).collect());
    let mut trapped = 0;
    for seed in 100..110 {
        let mut optimizer = Optimizer::new(cube(6)).seed(seed).target(0.01);
        trapped += usize::from(optimizer.minimize_batched(96, 8, evaluate).unwrap().loss > 0.1);
        assert!(optimizer.minimize_batched(904, 8, evaluate).unwrap().loss <= 0.01);
    }
    assert!(trapped > 0, "no search was trapped, so none had to leave");
}
