//! Every way of running a model gives the same bits.

use std::process::Command;

use echoform::Esn;
use nalgebra::DMatrix;

use crate::{noise, periods, product_task, recipes, waves};

#[test]
fn whole_chunked_stepped_and_batched_runs_agree() {
    let (inputs, targets) = product_task(900);
    // Some are longer than a block of the lanes.
    let sequences: Vec<_> = (0..19).map(|seed| noise(2, seed * 37 % 400, seed as u64)).collect();
    let padded: Vec<_> = sequences.iter().map(|sequence| sequence.clone().insert_row(2, 9.0)).collect();
    for spec in recipes().into_iter().flat_map(|spec| [spec.clone().feedback(true).penalty(1.0), spec]) {
        let model = spec.fit_regressor(&inputs, &targets).unwrap();
        let (whole, mut state) = (model.predict(&inputs).unwrap(), model.state());
        assert_eq!(model.run(&mut state, inputs.columns(0, 501)).unwrap(), whole.columns(0, 501));
        for step in 501..900 {
            assert_eq!(model.step(&mut state, inputs.column(step).as_slice()).unwrap(), [whole[step]]);
        }
        let alone: Vec<_> = sequences.iter().map(|sequence| model.predict(sequence).unwrap()).collect();
        assert_eq!(model.predict_many(&sequences).unwrap(), alone);
        assert_eq!(model.predict_many(padded.iter().map(|padded| padded.rows(0, 2))).unwrap(), alone);
        assert!(model.predict_many(sequences.iter().rev()).unwrap().iter().eq(alone.iter().rev()));
    }
}

#[test]
fn single_batched_backtested_and_streamed_forecasts_agree() {
    let series = waves(700);
    for spec in recipes() {
        let model = spec.fit_forecaster(series.columns(0, 500)).unwrap();
        let origins = || (500..=700).step_by(20);
        let histories = || origins().map(|origin| series.columns(0, origin));
        let alone: Vec<_> = histories().map(|history| model.forecast(history, 15).unwrap()).collect();
        let unwrap = |all: Vec<echoform::Result<_>>| {
            all.into_iter().map(Result::unwrap).collect::<Vec<DMatrix<f64>>>()
        };
        assert_eq!(unwrap(model.forecast_many(histories(), 15).unwrap()), alone);
        assert_eq!(unwrap(model.backtest(&series, origins(), 15).unwrap()), alone);

        let mut state = model.state();
        model.observe(&mut state, series.columns(0, 499)).unwrap();
        assert_eq!(
            model.step(&mut state, series.column(499).as_slice()).unwrap(),
            alone[0].column(0).as_slice()
        );
        assert_eq!(model.step_missing(&mut state).unwrap(), alone[0].column(1).as_slice());
    }
}

#[test]
fn a_fit_that_shares_the_threads_gives_the_bits_of_one() {
    let (inputs, mut targets) = product_task(2300);
    targets[700] = f64::NAN;
    for penalty in [1e-3, 1e-14] {
        let spec = Esn::spec(200).choose(false).noise(1e-3).penalty(penalty);
        let on = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| spec.fit_regressor(&inputs, echoform::Signal::with_gaps(&targets)).unwrap())
        };
        assert_eq!(on(1), on(3));
    }
}

/// The output of a tuned forecaster and a tuned classifier.
fn fingerprint() -> String {
    let (series, (sequences, labels)) = (waves(300), periods(30, 1));
    let spec = Esn::spec(25).seed(9).noise(1e-4);
    let forecaster = spec.tune().budget(20).horizon(10).forecaster(&series).unwrap().model;
    let classifier = spec.tune().budget(8).classifier(&sequences, &labels).unwrap().model;
    let (future, scores) =
        (forecaster.forecast(&series, 3).unwrap(), classifier.scores(&sequences[..2]).unwrap());
    format!("{:?}{:?}", future.as_slice(), scores.as_slice())
}

#[test]
fn a_seed_gives_the_same_bits_in_any_process_and_on_any_threads() {
    const CHILD: &str = "ECHOFORM_PRINT_FINGERPRINT";
    let own = fingerprint();
    if std::env::var_os(CHILD).is_some() {
        return println!("{own}");
    }
    for threads in ["1", "3"] {
        let child = Command::new(std::env::current_exe().unwrap())
            .args(["the_same_bits_in_any_process", "--nocapture"])
            .envs([(CHILD, "1"), ("RAYON_NUM_THREADS", threads)])
            .output();
        assert!(String::from_utf8(child.unwrap().stdout).unwrap().contains(&own), "{threads} threads");
    }
}
