//! The scores of problems, on predictions whose scores are known.

use std::f64::consts::TAU;

use echoform_tasks::benchmarks::{FlowForecast, Problem};
use nalgebra::DMatrix;

/// A circle of radius 3, with about 30 points a turn.
fn circle() -> DMatrix<f64> {
    DMatrix::from_fn(2, 22_000, |row, step| 3.0 * (step as f64 * 0.21 + row as f64 * TAU / 4.0).sin())
}

fn score(problem: &Problem, change: impl Fn(&DMatrix<f64>) -> DMatrix<f64>) -> (f64, bool) {
    let predictions: Vec<_> = problem.tests().iter().map(|test| change(&test.truth)).collect();
    let score = problem.judge(&predictions).unwrap()[0];
    ((score.value * 1e6).round() / 1e6, score.stable)
}

#[test]
fn valid_time_ends_at_the_threshold_or_the_divergence() {
    let problem = FlowForecast::FULL.problem(&circle(), 30.0, 1.5, 0).unwrap();
    let deviation = 3.0 / 2f64.sqrt();
    let drift = |_, step: usize, value: f64| value + deviation * if step < 60 { 0.39 } else { 0.41 };
    assert_eq!(score(&problem, |truth| truth.map_with_location(drift)).0, 3.0);
    assert_eq!(score(&problem, |truth| truth.columns(0, 40).into_owned()), (2.0, false));
    assert_eq!(score(&problem, |_| DMatrix::zeros(2, 0)), (0.0, false));
    assert!(problem.judge(&[]).is_err());
}

#[test]
fn the_attractor_needs_both_the_spread_and_the_place() {
    let problem = FlowForecast::FULL.problem(&circle(), 30.0, 1.5, 0).unwrap();
    // The radius is √2 standard deviations, so these lie 0.14 and 0.28 from the circle.
    assert!(score(&problem, |truth| truth * -1.1).1);
    assert!(!score(&problem, |truth| truth * 1.2).1);
    assert!(!score(&problem, |truth| truth.map_with_location(|row, _, _| truth[(row, 0)])).1);
}

#[test]
fn a_model_sees_only_what_the_setting_allows() {
    let (truth, setting) = (circle(), FlowForecast { training: 512, first_only: true, noise: 0.01 });
    let problem = setting.problem(&truth, 30.0, 1.5, 0).unwrap();
    let noise = &problem.training.outputs - truth.view((0, 0), (1, 512));
    assert!((noise.variance().sqrt() / truth.variance().sqrt() - 0.01).abs() < 1e-3);
    assert_eq!(problem.tests()[0].truth.view((0, 0), (1, 9)), truth.view((0, 5500), (1, 9)));
}

#[test]
fn smape_matches_a_worked_example() {
    let problem = Problem::gilpin(&DMatrix::from_element(2, 1200, -1.0)).unwrap();
    assert_eq!(score(&problem, |truth| truth * 3.0), (100.0, true));
    assert_eq!(score(&problem, |truth| truth.columns(0, 199).into_owned()), (200.0, false));
}

#[test]
fn the_linear_baseline_identifies_a_linear_plant() {
    let mut output = 0.0;
    let reading = |step: u32| {
        let input = f64::from(step * step).sin();
        output = 0.9 * output + input + 1.0;
        [input, output]
    };
    let readings: Vec<_> = (0..900).map(reading).collect();
    let problem = Problem::plant(&readings[..600], &[&readings[600..]]).unwrap();
    assert!(problem.judge(&problem.linear().unwrap()).unwrap()[0].value < 1e-6);
    assert_eq!(score(&problem, |truth| truth.add_scalar(0.25)), (0.25, true));
    assert_eq!(score(&problem, |truth| truth.columns(0, 9).into_owned()), (f64::INFINITY, false));
}
