use std::ops::ControlFlow;

use echoform::Esn;
use echoform::bayes::Space;
use echoform::esn::Layer;
use echoform::metrics::{accuracy, rmse};
use echoform::readout::{Margin, Ridge, Separator};
use echoform::reservoir::{Bias, ReservoirSpec, Topology};

use crate::{message, periods, product_task, waves};

#[test]
fn tuning_beats_the_defaults_on_unseen_data_and_its_recipe_refits_the_model() {
    let (inputs, targets) = product_task(900);
    let (spec, known, wanted) =
        (Esn::spec(40).choose(false), inputs.columns(0, 600), targets.columns(0, 600));
    let tuned = spec.tune().budget(32).regressor(known, wanted).unwrap();
    let error = |model: &echoform::Regressor| {
        rmse(model.predict(&inputs).unwrap().columns(600, 300), targets.columns(600, 300)).unwrap()
    };
    assert!(error(&tuned.model) < 0.2 * error(&spec.fit_regressor(known, wanted).unwrap()));
    assert_eq!(tuned.model.spec().fit_regressor(known, wanted).unwrap(), tuned.model);
}

#[test]
fn a_search_over_delays_finds_the_taps_and_the_degree() {
    let (inputs, targets) = product_task(300);
    assert!(Esn::next_generation(1, 2).tune().budget(16).regressor(&inputs, &targets).unwrap().loss < 1e-9);
}

#[test]
fn classifiers_tune_with_either_readout() {
    let ((sequences, labels), (unseen, truth)) = (periods(30, 1), periods(60, 2));
    for readout in [Separator::from(Ridge::default()), Margin::default().into()] {
        let tuned = Esn::spec(15).readout(readout).tune().budget(16).classifier(&sequences, &labels).unwrap();
        assert!(accuracy(&tuned.model.predict_many(&unseen).unwrap(), &truth).unwrap() > 0.9);
    }
}

#[test]
fn a_space_of_your_own_is_searched_watched_and_checked() {
    let (series, spec) = (waves(200), Esn::spec(20));
    let space = |name: &str, high: f64| {
        let mut space = Space::new();
        space.log(name, high / 2.0..=high).map(|_| space).unwrap()
    };
    let mut seen = Vec::new();
    let watch = |progress: echoform::Progress| {
        seen.push(progress.evaluations);
        if progress.evaluations < 8 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    let tuned = spec.tune().space(space("penalty", 1e-3)).watch(watch).forecaster(&series).unwrap();
    assert_eq!((seen, tuned.evaluations), (vec![4, 8], 8));
    assert_eq!(
        tuned.model.spec().readout,
        Ridge::fixed(tuned.trial.get("penalty").unwrap().as_f64().unwrap()).into()
    );

    let custom = spec.tune().budget(2).custom_space(space("x", 1.0), |spec, _| spec.washout(33));
    assert_eq!(custom.forecaster(&series).unwrap().model.spec().washout, Some(33));
    assert!(message(spec.tune().space(space("radius", 1.0)).forecaster(&series)).contains("\"radius\""));
    assert!(message(spec.tune().space(space("leak", 5.0)).forecaster(&series)).starts_with("leak is"));
    assert!(message(spec.tune().budget(0).forecaster(&series)).starts_with("budget is 0"));
}

#[test]
fn deeper_layers_keep_their_differences_from_the_first() {
    let first = ReservoirSpec::new(12).leak(0.5).input_scale(0.25).bias(Bias::Random(1.0));
    let slow =
        first.nodes(6).leak(0.125).input_scale(1.0).bias(Bias::Constant(-0.5)).topology(Topology::Orthogonal);
    let spec = echoform::EsnSpec::new(first).stack(slow).stack(first.leak(1.0));
    assert_eq!(spec.tune().budget(1).forecaster(&waves(200)).unwrap().model.spec().layers, spec.layers);

    let mut space = Space::new();
    for (name, value) in [("leak", 0.75), ("input_scale", 0.5), ("bias_scale", 2.0), ("spectral_radius", 0.3)]
    {
        space.linear(name, value..=value).unwrap();
    }
    space.integer("nodes", 20..=20).unwrap();
    space.categorical("topology", ["ring"]).unwrap();
    let first = first
        .nodes(20)
        .spectral_radius(0.3)
        .input_scale(0.5)
        .bias(Bias::Random(2.0))
        .topology(Topology::Ring);
    let slow = slow.nodes(10).spectral_radius(0.3).leak(0.1875).input_scale(2.0).bias(Bias::Constant(-1.0));
    let tuned = spec.tune().space(space).forecaster(&waves(200)).unwrap();
    assert_eq!(tuned.model.spec().layers, [first.leak(0.75), slow, first.leak(1.0)].map(Layer::from));
}

#[test]
fn extreme_settings_are_refused_or_work() {
    let (series, spec) = (waves(60), Esn::spec(5));
    let counts = [0, 1, 8, usize::MAX];
    for share in [f64::NAN, -1.0, 0.0, 5e-324, 0.5, 0.9, 1.0, f64::INFINITY] {
        for index in 0..64 {
            let [folds, horizon, window] = [1, 4, 16].map(|place| counts[index / place % 4]);
            let tuning = spec.tune().budget(1).validation(share).folds(folds).horizon(horizon).window(window);
            let allowed =
                share > 0.0 && share < 1.0 && (1..=8).contains(&folds) && horizon > 0 && window >= 8;
            match tuning.forecaster(&series) {
                Ok(tuned) => assert!(allowed && tuned.loss.is_finite()),
                Err(error) => assert!(!allowed || window == 8, "{share} {folds} {horizon} {window}: {error}"),
            }
        }
    }
}
