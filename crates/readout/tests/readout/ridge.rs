use echoform_linalg::simd::Line;
use echoform_readout::{Error, Readout, Ridge, Solver, class_targets, decide};
use nalgebra::{DMatrix, DVector, dmatrix};

use crate::random;

#[test]
fn both_solvers_match_the_closed_form() {
    let (x, y) = (random(19, 300, 1), random(2, 300, 2));
    let truth =
        &y * x.transpose() * (&x * x.transpose() + DMatrix::identity(19, 19) * 0.3).try_inverse().unwrap();
    for solver in [Solver::Qr, Solver::Cholesky] {
        let readout = Ridge::fixed(0.3).intercept(false).solver(solver).fit(&x, &y).unwrap();
        assert!((readout.weights() - &truth).amax() < 1e-13);
        assert!((readout.apply(&x).unwrap() - &truth * &x).amax() < 1e-13);
        let shifted = Ridge::fixed(1e3).solver(solver).fit(&x, &y.add_scalar(5.0)).unwrap();
        assert!((shifted.apply(&x).unwrap().column_mean() - y.column_mean().add_scalar(5.0)).amax() < 1e-12);
    }
}

#[test]
fn few_or_many_outputs_are_the_same_bits_alone_in_a_series_and_in_lanes() {
    for outputs in [3, 16, 41] {
        let (weights, x) = (random(outputs, 29, 1), random(29, 8, 2));
        let readout = Readout::new(&weights, DVector::repeat(outputs, 0.5)).unwrap();
        let readout = readout.rescaled(&vec![2.0; outputs], &vec![1.0; outputs]).unwrap();
        let series = readout.apply(&x).unwrap();
        assert!((&series - (&weights * &x * 2.0).add_scalar(2.0)).amax() < 1e-13);

        let (mut lines, mut alone) = (vec![Line::zero(); outputs], vec![0.0; outputs]);
        readout.apply_lanes(&Line::pack(x.transpose().as_slice()), &mut lines).unwrap();
        for (step, expected) in series.column_iter().enumerate() {
            readout.apply_one(x.column(step).as_slice(), &mut alone).unwrap();
            assert_eq!(alone, expected.as_slice());
            assert!(lines.iter().map(|line| line[step]).eq(alone.iter().copied()));
        }
        let fault = Error::NonFinite { what: "the feature", step: 0, channel: 0 };
        assert_eq!(readout.apply_one(&[f64::NAN; 29], &mut alone), Err(fault));
    }
}

#[test]
fn the_automatic_penalty_follows_the_noise() {
    let (x, weights, unseen) = (random(50, 70, 1), random(1, 50, 2), random(50, 500, 3));
    let error = |ridge: Ridge, noise: f64| {
        let readout = ridge.fit(&x, &(&weights * &x + random(1, 70, 4) * noise)).unwrap();
        (readout.apply(&unseen).unwrap() - &weights * &unseen).norm()
    };
    assert!(error(Ridge::default(), 0.0) < 1e-10);
    assert!(error(Ridge::default(), 5.0) < 0.7 * error(Ridge::fixed(0.0), 5.0));
}

#[test]
fn two_outputs_decide_by_the_larger() {
    let (x, labels) = (dmatrix![-2.0, 1.0, -0.5, 3.0], [0, 1, 0, 1]);
    let readout = Ridge::fixed(1e-9).intercept(false).fit(&x, &class_targets(&labels, 2).unwrap()).unwrap();
    let decided: Vec<_> =
        readout.apply(&x).unwrap().column_iter().map(|outputs| decide(outputs.as_slice())).collect();
    assert_eq!(decided, labels);
    assert!(class_targets::<f64>(&[2], 2).is_err());
}

#[test]
fn bad_input_is_named() {
    let (mut x, y) = (random(3, 10, 1), random(1, 10, 2));
    let readout = Ridge::default().fit(&x, &y).unwrap();
    assert!(Ridge::fixed(-1.0).fit(&x, &y).unwrap_err().to_string().starts_with("the ridge penalty is -1"));
    assert_eq!(Ridge::default().fit(&random(3, 0, 1), &random(1, 0, 1)), Err(Error::NoSamples));
    x[(2, 6)] = f64::NAN;
    let fault = Error::NonFinite { what: "the feature", step: 6, channel: 2 };
    assert_eq!(Ridge::default().fit(&x, &y).unwrap_err(), fault);
    assert_eq!(readout.apply(&x).unwrap_err(), fault);
}

#[test]
fn few_samples_of_many_features_give_the_dual_solution() {
    // 75 samples are the most that are kept of 600 features. The sums of 30,000 would take 7 GB.
    for (features, samples) in [(30_000, 20), (600, 75), (600, 76)] {
        let x = DMatrix::from_fn(features, samples, |row, step| {
            ((row * row + 7 * row * step + step) as f64).sin()
        });
        let y = DMatrix::from_fn(2, samples, |row, step| ((row + step * step) as f64).cos());
        let ridge = Ridge::fixed(50.0).intercept(false);
        let dual = &y * (x.tr_mul(&x) + DMatrix::identity(samples, samples) * 50.0).try_inverse().unwrap();
        let mut trainer = ridge.trainer(features, 2).unwrap();
        (0..samples).for_each(|step| trainer.push(x.columns(step, 1), y.columns(step, 1)).unwrap());
        for readout in [ridge.fit(&x, &y), trainer.solve(), trainer.family().unwrap().solve(50.0)] {
            assert!((readout.unwrap().weights() - &dual * x.transpose()).amax() < 1e-12);
        }
        let exact = Ridge::fixed(0.0).fit(&x, &y).unwrap();
        assert!((exact.apply(&x).unwrap() - &y).amax() < 1e-9);
    }
}

#[test]
fn merged_summaries_give_the_fit_on_all_samples() {
    // With 520 features, a part of up to 65 samples is kept as it is, and a larger one as its factor.
    for (features, sizes) in [(7, [3, 0, 400]), (520, [20, 30, 300]), (520, [20, 300, 30])] {
        let (x, y) = (random(features, sizes.iter().sum(), 1), random(2, sizes.iter().sum(), 2));
        let (ridge, mut first) = (Ridge::fixed(0.3), 0);
        let mut merged = ridge.trainer(features, 2).unwrap();
        for size in sizes {
            let mut part = ridge.trainer(features, 2).unwrap();
            part.push(x.columns(first, size), y.columns(first, size)).unwrap();
            merged.merge(&part.summary().unwrap()).unwrap();
            first += size;
        }
        let (readout, whole) = (merged.solve().unwrap(), ridge.solver(Solver::Cholesky).fit(&x, &y).unwrap());
        assert_eq!(merged.samples(), x.ncols());
        assert!((readout.weights() - whole.weights()).amax() < 1e-11);
        assert!((readout.intercept() - whole.intercept()).amax() < 1e-11);
        assert!(ridge.trainer(features, 3).unwrap().merge(&merged.summary().unwrap()).is_err());
    }
}
