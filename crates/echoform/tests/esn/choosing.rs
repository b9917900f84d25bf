//! What a fit chooses by itself, and searches that go on from there.

use echoform::esn::LongRun;
use echoform::metrics::rmse;
use echoform::readout::Delays;
use echoform::{Error, ErrorKind, Esn, Forecaster};
use nalgebra::{DMatrix, Vector3};

use crate::{message, noise, product_task, waves};

/// Lorenz-63, by the classical Runge-Kutta method in steps of 0.01.
fn lorenz(substeps: usize, steps: usize) -> DMatrix<f64> {
    let rate = |p: Vector3<f64>| {
        Vector3::new(10.0 * (p.y - p.x), p.x * (28.0 - p.z) - p.y, p.x * p.y - p.z * 8.0 / 3.0)
    };
    let step = |&p: &Vector3<f64>| {
        let first = rate(p);
        let second = rate(p + first * 0.005);
        let third = rate(p + second * 0.005);
        Some(p + (first + (second + third) * 2.0 + rate(p + third * 0.01)) * (0.01 / 6.0))
    };
    let points = std::iter::successors(Some(Vector3::new(1.0, 2.0, 20.0)), step).skip(1000).step_by(substeps);
    DMatrix::from_iterator(3, steps, points.take(steps).flat_map(|point| [point.x, point.y, point.z]))
}

/// A plant that rings, with a cubic spring.
fn plant(steps: usize, cubic: f64) -> (DMatrix<f64>, DMatrix<f64>) {
    let (inputs, mut outputs) = (noise(1, steps, 3), DMatrix::zeros(1, steps));
    for step in 2..steps {
        let last: f64 = outputs[step - 1];
        outputs[step] = 1.8 * last - 0.97 * outputs[step - 2] - cubic * last.powi(3) + 0.2 * inputs[step];
    }
    (inputs, outputs)
}

#[test]
fn a_flow_is_followed_at_any_sampling_interval() {
    for substeps in [1, 10] {
        // Five Lyapunov times.
        let (series, horizon) = (lorenz(substeps, 3600), 550 / substeps);
        let history = series.columns(0, 3000);
        let model = Esn::spec(300).fit_forecaster(history).unwrap();
        let error = (model.forecast(history, horizon).unwrap() - series.columns(3000, horizon)).amax();
        let report = model.report().unwrap();
        assert!(error < 1.0 && report.long_run == Some(LongRun::Sustained), "{error}: {report}");
        assert!(
            report.loss < 0.01 * report.linear_loss && report.linear_loss < report.naive_loss,
            "{report}"
        );
        assert_eq!(model.spec().fit_forecaster(history).unwrap(), model);
    }
}

#[test]
fn a_plant_gets_feedback_and_runs_from_rest() {
    for cubic in [0.0, 0.01] {
        let (inputs, outputs) = plant(4000, cubic);
        let model = Esn::spec(100).fit_regressor(inputs.columns(0, 3000), outputs.columns(0, 3000)).unwrap();
        let predicted = model.predict(inputs.columns(3000, 1000)).unwrap();
        let error = rmse(predicted.columns(500, 500), outputs.columns(3500, 500)).unwrap();
        assert!(model.spec().feedback && error < 0.01, "{cubic}: {error}");
    }
}

#[test]
fn a_random_series_gets_no_more_than_ridge_on_lags_and_noise_is_refused() {
    let mut series = noise(1, 3000, 8);
    let refusal = Esn::spec(50).fit_forecaster(&series).unwrap_err();
    assert!(matches!(refusal, Error::NotLearnt { .. }) && refusal.kind() == ErrorKind::NotLearnt);
    assert!(Esn::spec(50).choose(false).fit_forecaster(&series).unwrap().report().is_none());

    (1..3000).for_each(|step| series[step] += 0.9 * series[step - 1]);
    let model = Esn::spec(50).fit_forecaster(&series).unwrap();
    assert_eq!(model.report().unwrap().long_run, Some(LongRun::Settles));
    assert!((model.forecast(&series, 1).unwrap()[0] - 0.9 * series[2999]).abs() < 0.15);
}

#[test]
fn what_the_user_sets_is_kept_even_at_its_default() {
    let (inputs, outputs) = plant(1000, 0.01);
    let spec =
        Esn::spec(30).spectral_radius(0.9).feedback(false).delays(Delays::PRESENT).squared_fraction(0.0);
    let model =
        spec.map_layers(|layer| layer.leak(0.77)).penalty(1e-5).fit_regressor(&inputs, &outputs).unwrap();
    let (chosen, dynamics) = (model.spec(), model.esn().reservoirs()[0].dynamics());
    assert_eq!((dynamics.gain, dynamics.leak, chosen.feedback), (0.9, 0.77, false));
    assert_eq!((chosen.delays, chosen.squared_fraction), (Delays::PRESENT, 0.0));
    assert_eq!(chosen.readout, Esn::spec(1).penalty(1e-5).readout);
    assert!(model.report().unwrap().candidates > 1 && !chosen.choose);
}

#[test]
fn chunks_choose_as_the_whole_does_and_the_report_is_saved() {
    let series = waves(23_000) + 1e-3 * noise(2, 23_000, 1);
    let chunks = || (0..23).map(|chunk| Ok::<_, Error>(series.columns(1000 * chunk, 1000).into_owned()));
    let (whole, chunked) = (
        Esn::spec(20).fit_forecaster(&series).unwrap(),
        Esn::spec(20).fit_forecaster_chunks(chunks).unwrap(),
    );
    assert_eq!((&chunked, chunked.report()), (&whole, whole.report()));
    let folder = tempfile::tempdir().unwrap();
    whole.save(folder.path().join("model.json")).unwrap();
    assert_eq!(Forecaster::load(folder.path().join("model.json")).unwrap().report(), whole.report());
}

#[test]
fn several_series_are_validated_together() {
    let series = lorenz(5, 3000);
    let parts = Vec::from_iter((0..20).map(|part| series.columns(140 * part, 120)));
    let tuned = Esn::spec(100).tune().budget(4).forecaster_many(parts.clone()).unwrap().model;
    for model in [Esn::spec(100).fit_forecaster_many(parts).unwrap(), tuned] {
        let future = model.forecast(series.columns(2800, 100), 20).unwrap();
        assert!((future - series.columns(2900, 20)).amax() < 0.5, "{}", model.report().unwrap());
    }
}

#[test]
fn a_search_resumes_and_runs_elsewhere_with_the_same_result() {
    let ((inputs, targets), spec) = (product_task(400), Esn::spec(20).leak(0.9));
    let whole = spec.tune().budget(12).regressor(&inputs, &targets).unwrap();

    let folder = tempfile::tempdir().unwrap();
    let saving = |budget| spec.tune().budget(budget).checkpoint(folder.path().join("search.json"));
    saving(8).regressor(&inputs, &targets).unwrap();
    let mut batches = 0;
    let count = |progress: echoform::Progress| {
        batches += usize::from(progress.evaluations > 0);
        std::ops::ControlFlow::Continue(())
    };
    let resumed = saving(12).watch(count).regressor(&inputs, &targets).unwrap();
    assert_eq!((&resumed.model, resumed.evaluations, batches), (&whole.model, 12, 1));
    assert!(
        message(saving(16).regressor(&inputs, inputs.rows(0, 1))).contains("another recipe, space or data")
    );

    let worker = |text: String| {
        let judged = spec.tune().judge_on_series(
            &[(Some((&inputs).into()), (&targets).into())],
            &serde_json::from_str(&text).unwrap(),
        );
        judged.map(|judged| serde_json::from_str(&serde_json::to_string(&judged).unwrap()).unwrap())
    };
    let remote = spec.tune().budget(12).evaluate_with(|batch| {
        Ok(batch.iter().map(|candidate| worker(serde_json::to_string(candidate).unwrap())).collect())
    });
    assert_eq!(remote.regressor(&inputs, &targets).unwrap().model, whole.model);
}

#[test]
fn a_watch_sees_the_choice_and_can_end_a_search_there() {
    let ((inputs, targets), spec) = (product_task(400), Esn::spec(20));
    let mut losses = Vec::new();
    let record = |progress: echoform::Progress| {
        losses.push(progress.best_loss.unwrap());
        std::ops::ControlFlow::Continue(())
    };
    let whole = spec.tune().budget(8).watch(record).regressor(&inputs, &targets).unwrap();
    assert!(losses.is_sorted_by(|earlier, later| later <= earlier), "{losses:?}");

    let stopped =
        spec.tune().watch(|_| std::ops::ControlFlow::Break(())).regressor(&inputs, &targets).unwrap();
    assert_eq!((stopped.evaluations, stopped.loss), (0, losses[0]));
    let candidates = |tuned: &echoform::Tuned<echoform::Regressor>| tuned.model.report().unwrap().candidates;
    assert!(candidates(&stopped) < candidates(&whole) - 8);
}
