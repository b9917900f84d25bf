use echoform::esn::{Scale, Scaling};
use echoform::readout::Rls;
use echoform::{Esn, EsnSpec, Learner};

use crate::{product_task, recipes};

pub fn learner(spec: EsnSpec, rls: Rls) -> Learner {
    let identity = |channels| Scaling::identity(channels).unwrap();
    spec.noise(0.0).learner(&identity(2), &identity(1), rls).unwrap()
}

#[test]
fn with_no_forgetting_it_ends_where_ridge_regression_does() {
    let (inputs, targets) = product_task(600);
    let spec = Esn::spec(40).choose(false).scale(Scale::Raw).washout(30).penalty(1e-8);
    let mut online = learner(spec.clone(), Rls::default().penalty(1e-8));
    online.learn_series(&inputs, &targets).unwrap();
    let whole = spec.fit_regressor(&inputs, &targets).unwrap().predict(&inputs).unwrap();
    assert!((online.regressor().unwrap().predict(&inputs).unwrap() - whole).amax() < 1e-8);
}

#[test]
fn a_series_is_learnt_as_its_steps_are_and_a_change_is_followed() {
    let (inputs, mut targets) = product_task(1500);
    targets.columns_mut(500, 1000).neg_mut();
    for spec in recipes().into_iter().chain([Esn::spec(20).feedback(true)]) {
        let mut whole = learner(spec.washout(7), Rls::default().forgetting(0.98));
        let mut stepped = whole.clone();
        let predictions = whole.learn_series(&inputs, &targets).unwrap();
        for step in 0..1500 {
            assert_eq!(
                stepped.learn(inputs.column(step).as_slice(), &[targets[step]]).unwrap(),
                [predictions[step]]
            );
        }
        assert!((predictions - &targets).columns(1400, 100).mean().abs() < 0.2);
        let fixed = whole.regressor().unwrap().step(&mut whole.state().clone(), &[0.1, 0.2]).unwrap()[0];
        assert!((stepped.step(&[0.1, 0.2]).unwrap()[0] - fixed).abs() < 1e-8);
    }
}
