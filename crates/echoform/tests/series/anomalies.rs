use echoform::Signal;
use echoform::series::{Anomalies, Monitor};

use crate::{noise, sales, walk};

fn scores(values: &[f64]) -> Vec<f64> {
    Anomalies::of(Signal::with_gaps(values)).unwrap().scores.as_slice().to_vec()
}

fn streamed(values: &[f64]) -> Vec<f64> {
    let mut monitor = Monitor::default();
    values.iter().map(|&value| monitor.observe(value).unwrap().score).collect()
}

fn flagged(scores: &[f64]) -> Vec<usize> {
    (0..scores.len()).filter(|&step| scores[step] >= 1.0).collect()
}

#[test]
fn ordinary_series_are_left_alone() {
    let bursts =
        noise(3, 1500).iter().map(|&value| if value > 1.4 { (3.0 * value).round() } else { 0.0 }).collect();
    let gapped = sales(4, 24, 1500)
        .iter()
        .enumerate()
        .map(|(step, &value)| if step % 97 < 9 { f64::NAN } else { value })
        .collect();
    for values in
        [noise(1, 1500), walk(2, 1500), sales(3, 24, 1500), bursts, gapped, vec![0.0; 100], vec![2.5; 100]]
    {
        let whole = scores(&values);
        assert!(whole.iter().zip(&values).all(|(score, value)| score.is_nan() == value.is_nan()));
        assert!(
            flagged(&whole).len() <= values.len() / 500
                && flagged(&streamed(&values)).len() <= values.len() / 200
        );
    }
}

#[test]
fn a_spike_is_flagged_alone_wherever_it_stands() {
    let meter = noise(1, 800).iter().map(|noise| 1e9 + 0.01 * noise).collect();
    // Nine standard deviations, which for the sales are 2% each.
    for (clean, factor, size) in [
        (noise(1, 800), 1.0, 9.0),
        (walk(2, 800), 1.0, 9.0),
        (sales(3, 24, 800), 1.18, 0.0),
        (meter, 1.0, 0.09),
    ] {
        for step in [0, 5, 402, 799] {
            let mut values = clean.clone();
            values[step] = factor * values[step] + size;
            assert_eq!(flagged(&scores(&values)), [step]);
            assert!(step < 100 || flagged(&streamed(&values)).ends_with(&[step]));
        }
    }
}

#[test]
fn a_quiet_day_is_flagged_but_not_the_weekends() {
    let load = |(hour, noise): (usize, &f64)| {
        let rests = hour / 24 % 7 > 4 || hour / 24 == 44;
        let peak = (std::f64::consts::PI * (hour % 24) as f64 / 24.0).sin().powi(2);
        (100.0 + peak * if rests { 40.0 } else { 100.0 }) * (1.0 + 0.03 * noise)
    };
    let values: Vec<_> = noise(5, 24 * 70).iter().enumerate().map(load).collect();
    let whole = flagged(&scores(&values));
    assert!(whole.len() >= 8 && whole.iter().all(|hour| hour / 24 == 44), "{whole:?}");
    let later: Vec<_> = flagged(&streamed(&values)).into_iter().filter(|hour| hour / 24 > 28).collect();
    assert!(later.len() >= 8 && later.iter().all(|hour| hour / 24 == 44), "{later:?}");
}

#[test]
fn a_shift_is_flagged_as_it_comes_and_then_becomes_normal() {
    let values: Vec<_> = noise(6, 1000)
        .iter()
        .zip(0..)
        .map(|(noise, step)| noise + if step < 600 { 0.0 } else { 10.0 })
        .collect();
    for found in [flagged(&scores(&values)), flagged(&streamed(&values))] {
        assert!(found[0] == 600 && found[found.len() - 1] < 630, "{found:?}");
    }
}

#[test]
fn a_slight_departure_is_flagged_once_it_lasts() {
    let mut values = sales(8, 48, 2000);
    values[1200..1216].iter_mut().for_each(|value| *value *= 1.05);
    let found = flagged(&scores(&values));
    assert!(found.len() >= 4 && found.iter().all(|step| (1200..1220).contains(step)), "{found:?}");
}

#[test]
fn scores_do_not_depend_on_the_units_and_bad_input_is_refused() {
    let values = sales(7, 12, 300);
    let scaled: Vec<_> = values.iter().map(|value| value * 1e-6).collect();
    assert!(scores(&values).iter().zip(scores(&scaled)).all(|(one, other)| (one - other).abs() < 1e-6));
    assert!(Anomalies::of(&values[..11]).is_err() && Anomalies::of(&[1e200; 20][..]).is_err());
    assert!(Monitor::default().observe(f64::INFINITY).is_err());
}
