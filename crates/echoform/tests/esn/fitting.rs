use echoform::esn::{Scale, Scaling};
use echoform::readout::{Ridge, Solver};
use echoform::reservoir::{Bias, Dynamics, Reservoir};
use echoform::{Error, Esn, EsnSpec};
use nalgebra::{DMatrix, dmatrix};

use crate::{noise, product_task, recipes, waves};

fn chunks(series: &DMatrix<f64>, size: usize) -> impl Iterator<Item = DMatrix<f64>> {
    (0..series.ncols()).step_by(size).map(move |at| series.columns(at, size.min(series.ncols() - at)).into())
}

#[test]
fn a_chunked_fit_equals_the_whole_one() {
    for (steps, size) in [(120, 1), (4500, 777)] {
        let ((inputs, targets), series) = (product_task(steps), waves(steps));
        let scaling = |spec: &EsnSpec, series| Scaling::learn(spec.scale, series).unwrap();
        for spec in recipes() {
            let whole = spec.fit_regressor(&inputs, &targets).unwrap();
            let pairs = || chunks(&inputs, size).zip(chunks(&targets, size));
            assert_eq!(spec.fit_regressor_chunks(|| pairs().map(Ok::<_, Error>)).unwrap(), whole);

            let spec = spec.readout(Ridge::default().solver(Solver::Qr));
            let mut trainer =
                spec.regressor_trainer(&scaling(&spec, &inputs), &scaling(&spec, &targets)).unwrap();
            pairs().for_each(|(inputs, targets)| trainer.push(&inputs, &targets).unwrap());
            assert_eq!(trainer.finish().unwrap(), spec.fit_regressor(&inputs, &targets).unwrap());

            let whole = spec.fit_forecaster(&series).unwrap();
            assert_eq!(
                spec.fit_forecaster_chunks(|| chunks(&series, size).map(Ok::<_, Error>)).unwrap(),
                whole
            );
            let mut trainer = spec.forecaster_trainer(&scaling(&spec, &series)).unwrap();
            chunks(&series, size).for_each(|chunk| trainer.push(&chunk).unwrap());
            assert_eq!(trainer.finish().unwrap(), whole);
        }
    }
}

#[test]
fn collinear_states_at_a_tiny_penalty_predict_as_an_svd_solve_does() {
    let (series, penalty) = (waves(900), 1e-16_f64);
    let (inputs, targets) = (series.rows(0, 1), series.rows(0, 1).map(|value| (2.0 * value).sin()));
    let spec = Esn::spec(120).scale(Scale::Raw).readout(Ridge::fixed(penalty).intercept(false)).washout(100);
    let model = spec.fit_regressor(inputs.columns(0, 700), targets.columns(0, 700)).unwrap();

    let features = model.esn().transform(inputs).unwrap();
    let svd = features.columns(100, 600).into_owned().svd(true, true);
    assert!(svd.singular_values.min() < 1e-10 * svd.singular_values.max());
    let shrink = DMatrix::from_diagonal(&svd.singular_values.map(|value| value / (value * value + penalty)));
    let weights =
        targets.columns(100, 600) * svd.v_t.unwrap().transpose() * shrink * svd.u.unwrap().transpose();
    assert!((model.predict(inputs).unwrap() - weights * features).columns(700, 200).amax() < 1e-6);
}

#[test]
fn the_solvers_agree_at_a_safe_penalty() {
    let (inputs, targets) = product_task(500);
    let fit = |solver| {
        Esn::spec(40)
            .choose(false)
            .readout(Ridge::fixed(0.1).solver(solver))
            .fit_regressor(&inputs, &targets)
            .unwrap()
    };
    assert_eq!(fit(Solver::Auto).readout(), fit(Solver::Cholesky).readout());
    assert!(
        (fit(Solver::Auto).predict(&inputs).unwrap() - fit(Solver::Qr).predict(&inputs).unwrap()).amax()
            < 1e-11
    );
}

#[test]
fn units_of_measurement_do_not_matter() {
    let (inputs, targets) = product_task(400);
    let predict = |factor: f64, shift: f64| {
        let convert = |series: &DMatrix<f64>| series.add_scalar(shift) * factor;
        let model =
            Esn::spec(60).spectral_radius(0.2).fit_regressor(&convert(&inputs), &convert(&targets)).unwrap();
        (model.predict(&convert(&inputs)).unwrap() / factor).add_scalar(-shift).columns(40, 360).into_owned()
    };
    assert!((predict(1.0, 0.0) - predict(1e-9, 1e4)).amax() < 1e-6);
    for factor in [1.0, 1e-200, 1e200] {
        assert!((predict(factor, 0.0) - targets.columns(40, 360)).amax() < 0.05, "{factor}");
    }
}

#[test]
fn a_constant_channel_is_harmless() {
    let series = waves(400).insert_row(2, 0.1).insert_row(0, 0.0);
    let history = series.columns(0, 350);
    let future = Esn::spec(200).fit_forecaster(history).unwrap().forecast(history, 50).unwrap();
    let errors = future - series.columns(350, 50);
    assert_eq!((errors.row(0).amax(), errors.row(3).amax()), (0.0, 0.0));
    assert!(errors.row(1).amax() < 1e-3 && errors.row(2).amax() < 40.0 * 1e-3, "{}", errors.amax());
    let flat = DMatrix::from_element(1, 50, 7.5);
    assert_eq!(Esn::spec(10).fit_forecaster(&flat).unwrap().forecast(&flat, 2).unwrap(), dmatrix![7.5, 7.5]);
}

#[test]
fn separate_series_start_from_rest() {
    // Each target is the input before it, or 0 at the start of a series: only separate runs can fit that.
    let delay = dmatrix![0.0, 0.0; 1.0, 0.0];
    let linear = Dynamics { activation: echoform::reservoir::Activation::Identity, ..Dynamics::default() };
    let own = Reservoir::from_matrices(&delay, &dmatrix![1.0; 0.0], &[0.0; 2], linear).unwrap();
    let inputs: Vec<_> = (0..20).map(|seed| noise(1, 5, seed)).collect();
    let targets: Vec<_> =
        inputs.iter().map(|inputs| inputs.clone().remove_column(4).insert_column(0, 0.0)).collect();
    let model = EsnSpec::new(own).scale(Scale::Raw).fit_regressor_many(inputs.iter().zip(&targets)).unwrap();
    assert!((model.predict(&dmatrix![3.0, 4.0, 5.0]).unwrap() - dmatrix![0.0, 3.0, 4.0]).amax() < 1e-12);
}

#[test]
fn with_no_bias_shift_or_intercept_the_model_is_exactly_odd() {
    let (inputs, targets) = product_task(300);
    let spec = Esn::spec(30).bias(Bias::Constant(0.0)).scale(Scale::Uncentred);
    let model = spec.readout(Ridge::default().intercept(false)).fit_regressor(&inputs, &targets).unwrap();
    assert_eq!(model.predict(&-&inputs).unwrap(), -model.predict(&inputs).unwrap());
}

#[test]
fn the_warm_up_covers_the_transient() {
    let (inputs, targets) = product_task(2500);
    let model = Esn::spec(80).choose(false).leak(0.5).fit_regressor(&inputs, &targets).unwrap();
    let late = model.predict(inputs.columns(1000, 500)).unwrap();
    let differences = late - model.predict(&inputs).unwrap().columns(1000, 500);
    assert!((2..100).contains(&model.warm_up()), "{}", model.warm_up());
    assert!(differences.amax() > 0.05 && differences.columns_range(model.warm_up()..).amax() < 0.005);
}
