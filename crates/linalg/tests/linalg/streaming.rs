use echoform_linalg::{Error, Gram, Moments, NormalEquations, StreamingQr};
use nalgebra::DMatrix;

use crate::random;

fn problem(x: &DMatrix<f64>, y: &DMatrix<f64>, intercept: bool, chunk: usize) -> StreamingQr {
    let mut problem = StreamingQr::new(x.nrows(), y.nrows(), intercept).unwrap();
    for start in (0..x.ncols()).step_by(chunk) {
        let count = chunk.min(x.ncols() - start);
        problem.push(x.columns(start, count), y.columns(start, count)).unwrap();
    }
    problem
}

fn normal(
    x: &DMatrix<f64>,
    y: &DMatrix<f64>,
    intercept: bool,
    penalty: f64,
    chunk: usize,
) -> NormalEquations {
    let mut problem = NormalEquations::new(x.nrows(), y.nrows(), intercept, penalty).unwrap();
    for start in (0..x.ncols()).step_by(chunk) {
        let count = chunk.min(x.ncols() - start);
        problem.push(x.columns(start, count), y.columns(start, count)).unwrap();
    }
    problem
}

fn centred(matrix: &DMatrix<f64>) -> DMatrix<f64> {
    let means = matrix.column_mean();
    matrix.map_with_location(|row, _, value| value - means[row])
}

/// Ridge by nalgebra's SVD of all the samples.
fn by_svd(x: &DMatrix<f64>, y: &DMatrix<f64>, penalty: f64) -> DMatrix<f64> {
    let svd = x.clone().svd(true, true);
    let gains =
        svd.singular_values.map(|value| if value > 1e-13 { value / (value * value + penalty) } else { 0.0 });
    y * svd.v_t.unwrap().transpose() * DMatrix::from_diagonal(&gains) * svd.u.unwrap().transpose()
}

#[test]
fn ridge_matches_an_svd_for_wide_and_tall_data_and_any_chunking() {
    for (seed, (features, samples)) in (0..).zip([(1, 1), (5, 3), (60, 51), (45, 700), (280, 300)]) {
        let (x, y) = (random(features, samples, 1.0, seed), random(2, samples, 1.0, seed + 50));
        let whole = problem(&x, &y, false, samples);
        for penalty in [0.0, 1e-20, 0.5] {
            let weights = whole.solve(penalty).unwrap();
            assert!((&weights - by_svd(&x, &y, penalty)).amax() < 1e-8, "{features}×{samples} at {penalty}");
            assert_eq!(weights, problem(&x, &y, false, 7).solve(penalty).unwrap());
        }
    }
}

#[test]
fn the_intercept_is_not_penalised() {
    let (x, y) = (random(6, 400, 1.0, 1).add_scalar(3.0), random(2, 400, 1.0, 2).add_scalar(-7.0));
    let truth = by_svd(&centred(&x), &centred(&y), 20.0);
    let fit = problem(&x, &y, true, 400);
    let path = fit.path().unwrap();
    for solution in [fit.solve(20.0).unwrap(), path.solve(20.0).unwrap()] {
        assert!((solution.columns(1, 6) - &truth).amax() < 1e-12);
        assert!((solution.column(0) - (y.column_mean() - &truth * x.column_mean())).amax() < 1e-12);
    }
    assert!((path.squared_error(20.0) - (centred(&y) - &truth * centred(&x)).norm_squared()).abs() < 1e-9);
    assert!((path.degrees_of_freedom(0.0) - 7.0).abs() < 1e-12);
}

#[test]
fn collinear_features_predict_as_an_svd_does() {
    let mixing = random(40, 4, 1.0, 1).insert_rows(40, 30, 0.25);
    let (x, unseen) = (&mixing * random(4, 900, 1.0, 2), &mixing * random(4, 50, 1.0, 3));
    let y = random(1, 900, 1.0, 4) + x.rows(0, 1);
    for penalty in [0.0, 1e-30, 1e-16] {
        let weights = problem(&x, &y, false, 100).solve(penalty).unwrap();
        assert!(((weights - by_svd(&x, &y, penalty)) * &unseen).amax() < 1e-9, "at {penalty}");
    }
}

#[test]
fn the_normal_equations_give_way_to_qr_only_where_the_penalty_needs_it() {
    // Singular values over ten decades, about an offset that dwarfs most of them.
    let sizes =
        DMatrix::from_fn(150, 150, |row, column| f64::from(row == column) * 10_f64.powf(row as f64 / -15.0));
    let x = (random(150, 150, 1.0, 1) * sizes * random(150, 900, 1.0, 2)).add_scalar(30.0);
    let y = random(2, 150, 1.0, 3) * &x + random(2, 900, 1.0, 4) * 1e-5;
    for (penalty, by_qr) in [(1.0, 0..1), (1e-6, 0..1), (5e-8, 100..800), (1e-9, 800..900), (1e-14, 900..901)]
    {
        let fit = normal(&x, &y, true, penalty, 900);
        assert!(by_qr.contains(&fit.orthogonal_samples()), "{} at {penalty}", fit.orthogonal_samples());
        let (solution, truth) = (fit.solve().unwrap(), by_svd(&centred(&x), &centred(&y), penalty));
        let weights = solution.columns(1, 150).into_owned();
        let least = (centred(&y) - &truth * centred(&x)).norm_squared() + penalty * truth.norm_squared();
        let error = &weights - &truth;
        let excess = (&error * centred(&x)).norm_squared() + penalty * error.norm_squared();
        assert!(excess < 5e-8 * least, "{} at {penalty}", excess / least);
        assert!((solution.column(0) - (y.column_mean() - weights * x.column_mean())).amax() < 1e-8);
        assert_eq!(solution, normal(&x, &y, true, penalty, 7).solve().unwrap());
    }
}

#[test]
fn a_signal_that_starts_at_rest_or_grows_is_solved_as_by_an_svd() {
    let mixing = random(20, 4, 1.0, 1).insert_rows(20, 5, 0.25);
    let (unseen, noise) = (&mixing * random(4, 50, 1.0, 3), random(1, 900, 1.0, 4));
    for start in [0.0, 1e-9] {
        let mut x = &mixing * random(4, 900, 1.0, 2);
        x.columns_mut(0, 300).scale_mut(start);
        let y = &noise + x.rows(0, 1);
        for penalty in [0.0, 5e-324, 1e-30, 1e-24, 1e-16] {
            let weights = normal(&x, &y, false, penalty, 100).solve().unwrap();
            assert!(((weights - by_svd(&x, &y, penalty)) * &unseen).amax() < 1e-9, "{start} at {penalty}");
        }
    }
}

#[test]
fn gram_and_moments_match_brute_force() {
    let x = random(9, 600, 1.0, 1);
    let (mut gram, mut moments) = (Gram::new(9).unwrap(), Moments::new(9).unwrap());
    for start in (0..600).step_by(50) {
        gram.push(&[x.view((0, start), (4, 50)), x.view((4, start), (5, 50))]).unwrap();
        moments.push(x.columns(start, 50)).unwrap();
    }
    assert!((gram.sum().unwrap() - &x * x.transpose()).amax() < 1e-11);
    assert!((moments.mean() - x.column_mean()).amax() < 1e-14);
    assert!((moments.variance() - x.column_variance()).amax() < 1e-14);
}

#[test]
fn wide_sums_are_right_and_do_not_depend_on_the_threads() {
    let (x, y) = (random(301, 600, 1.0, 1), random(1, 600, 1.0, 2));
    let sums = |threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let mut gram = Gram::new(301).unwrap();
            gram.push(&[x.as_view()]).unwrap();
            let solution = normal(&x, &y, false, 0.5, 600).solve().unwrap();
            (gram.sum().unwrap(), problem(&x, &y, true, 600).factor().unwrap(), solution)
        })
    };
    let alone = sums(1);
    assert!((&alone.0 - &x * x.transpose()).amax() < 1e-11);
    assert!((&alone.2 - by_svd(&x, &y, 0.5)).amax() < 1e-12);
    assert_eq!(alone, sums(3));
}

#[test]
fn a_bad_chunk_is_named_and_changes_nothing() {
    let (mut x, y) = (random(3, 10, 1.0, 1), random(1, 10, 1.0, 2));
    let mut fit = problem(&x, &y, true, 10);
    let before = fit.solve(0.1).unwrap();
    x[(2, 4)] = f64::NAN;
    assert!(matches!(fit.push(x.as_view(), y.as_view()), Err(Error::NonFinite { row: 2, column: 14, .. })));
    assert!(matches!(fit.push(y.as_view(), y.as_view()), Err(Error::Size { expected: 3, found: 1, .. })));
    assert_eq!(fit.solve(0.1).unwrap(), before);
    assert_eq!(fit.solve(-1.0), Err(Error::Penalty(-1.0)));
    assert!(matches!(problem(&(&y * 1e200), &y, false, 10).solve(1.0), Err(Error::Overflow(_))));
}

#[test]
fn empty_problems_have_zero_solutions() {
    assert_eq!(StreamingQr::new(2, 1, true).unwrap().solve(1.0).unwrap(), DMatrix::zeros(1, 3));
    assert_eq!(StreamingQr::new(0, 0, false).unwrap().solve(0.0).unwrap(), DMatrix::zeros(0, 0));
    assert_eq!(Gram::new(0).unwrap().sum().unwrap(), DMatrix::zeros(0, 0));
}
