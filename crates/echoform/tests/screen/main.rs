//! Finding bad values.

use echoform::Error;
use echoform::nalgebra::DMatrix;
use echoform::reservoir::{Distribution, random};
use echoform::screen::{Screen, check_scale, outliers, seasonal_outliers, set_aside};

fn noise(seed: u64, steps: usize) -> Vec<f64> {
    let mut rng = random::stream(seed, "test");
    (0..steps).map(|_| Distribution::Normal.sample(&mut rng)).collect()
}

fn column(seed: u64, steps: usize, value: impl Fn(usize, f64) -> f64) -> Vec<f64> {
    noise(seed, steps).into_iter().enumerate().map(|(step, noise)| value(step, noise)).collect()
}

fn flagged(values: &[f64]) -> Vec<usize> {
    outliers(&DMatrix::from_row_slice(1, values.len(), values)).iter().map(|outlier| outlier.step).collect()
}

#[test]
fn one_or_two_bad_values_are_found_wherever_they_are() {
    for (seed, steps) in (0..).zip([30, 200, 9000]) {
        let levels = noise(seed + 10, steps);
        let kinds = [
            column(seed, steps, |_, noise| 50.0 + noise),
            column(seed, steps, |step, noise| 50.0 + 9.0 * (step as f64 / 9.0).sin() + 0.3 * noise),
            column(seed, steps, |step, _| 50.0 + 2.0 * levels[step / 15]),
        ];
        let places = [vec![0], vec![steps - 1], vec![steps - 2, steps - 1], vec![11, 12], vec![3, steps - 3]];
        for (clean, places) in kinds.iter().flat_map(|clean| places.iter().map(move |places| (clean, places)))
        {
            for bad in [0.0, -999.0, 500.0] {
                let mut values = clean.clone();
                places.iter().for_each(|&step| values[step] = bad);
                assert_eq!(&flagged(&values), places, "{bad} in {steps} steps");
            }
        }
    }
}

#[test]
fn a_code_is_found_each_time_and_across_gaps() {
    let mut values = column(1, 1000, |step, noise| if step % 10 == 2 { f64::NAN } else { noise });
    let places = [31, 98, 240, 333, 517, 590, 803, 871, 999];
    places.iter().for_each(|&step| values[step] = -999.0);
    assert_eq!(flagged(&values), places);
}

#[test]
fn a_code_is_found_in_runs_but_a_shutdown_a_cap_and_a_monthly_sum_are_data() {
    let clean = column(5, 200, |_, noise| 50.0 + 5.0 * noise);
    let with = |code: f64, places: &[usize]| {
        Vec::from_iter((0..200).map(|step| if places.contains(&step) { code } else { clean[step] }))
    };
    for places in [vec![70, 71, 72], Vec::from_iter((0..9).chain(90..150).chain(195..200))] {
        for code in [-9999.0, -99.99, -1.0, 999.9, 65_535.0] {
            let values = with(code, &places);
            assert_eq!(flagged(&values), places, "{code}");
            let found = seasonal_outliers(&values, Some(7));
            assert!(
                found.len() == places.len() && found.iter().all(|one| (one.expected - 50.0).abs() < 20.0)
            );
        }
        for real in [0.0, 120.0] {
            assert_eq!(flagged(&with(real, &places)), [0; 0], "{real}");
        }
    }
    assert_eq!(flagged(&with(5000.0, &[10, 41, 71, 102, 132, 163, 194])), [0; 0]);
}

#[test]
fn a_regular_price_is_no_code_however_far_from_the_offers() {
    for (regular, offer, spread) in [(9.99, 7.5, 0.2), (50.0, 40.0, 0.1), (20.0, 26.0, 0.1)] {
        let is_offer = |step: usize| (step / 5).pow(2) % 23 < 4;
        let prices =
            column(9, 300, |step, noise| if is_offer(step) { offer + spread * noise } else { regular });
        assert_eq!(flagged(&prices), [0; 0], "{regular}");
    }
}

#[test]
fn a_large_offset_hides_no_bad_value() {
    let mut values = column(9, 300, |_, noise| 1e9 + 0.01 * noise);
    values[170] += 0.5;
    assert_eq!(flagged(&values), [170]);
    assert!(seasonal_outliers(&values, None).iter().map(|outlier| outlier.step).eq([170]));
}

#[test]
fn a_spike_takes_its_lesser_step_along_and_hides_no_third_value() {
    let mut values = column(6, 300, |step, noise| 20.0 * (step as f64 / 9.0).sin() + noise);
    (values[127], values[128]) = (39.0, 33.5);
    assert_eq!(flagged(&values), [127, 128]);

    let mut values = column(7, 60, |_, noise| 100.0 + noise);
    (values[10], values[33], values[57]) = (300.0, 5000.0, 4000.0);
    assert!(seasonal_outliers(&values, None).iter().map(|outlier| outlier.step).eq([10, 33, 57]));
}

#[test]
fn a_history_in_other_units_is_refused() {
    for (middle, ranges) in [(0.0, [[-40.0, 40.0]]), (100.0, [[60.0, 140.0]])] {
        let history = |factor: f64, offset: f64| {
            column(8, 99, |_, noise| factor * (middle + 3.0 + 9.0 * noise) + offset)
        };
        assert!(
            check_scale(&history(1.0, 0.0), &ranges).is_ok()
                && check_scale(&history(0.7, 0.0), &ranges).is_ok()
        );
        for other in [history(0.01, 0.0), history(1000.0, 0.0), history(1.0, 273.0)] {
            assert!(matches!(check_scale(&other, &ranges), Err(Error::OtherScale { channel: 0, .. })));
        }
    }
}

#[test]
fn noise_steps_categories_bursts_shifts_and_events_are_data() {
    for seed in 0..10 {
        let (other, chaos) = (noise(seed + 100, 1100), |x: &f64| Some(3.9 * x * (1.0 - x)));
        let event =
            |steps, cycle| column(seed, steps, |step, noise| noise + 40.0 * f64::from(step % cycle == 9));
        let kinds = [
            ("noise", noise(seed, 1000)),
            ("steps", column(seed, 1000, |step, _| other[step / 37])),
            ("categories", column(seed, 1000, |_, noise| noise.abs().floor())),
            ("rare flag", column(seed, 1000, |step, _| f64::from(step == 400))),
            ("intermittent", column(seed, 1000, |step, noise| f64::from(noise > 1.5) * other[step].exp())),
            ("chaos", std::iter::successors(Some(0.1 + seed as f64 / 20.0), chaos).take(1000).collect()),
            ("late shift", column(seed, 100, |step, noise| noise + 50.0 * f64::from(step >= 97))),
            ("burst", column(seed, 100, |step, noise| noise + 50.0 * f64::from((40..43).contains(&step)))),
            ("two Decembers", event(30, 12)),
            ("two years of weeks", event(110, 52)),
            ("two years of days", event(700, 365)),
            ("every 500 steps", event(1100, 500)),
        ];
        for (kind, values) in kinds {
            assert_eq!(flagged(&values), [0; 0], "{kind}, seed {seed}");
        }
    }
}

#[test]
fn a_yearly_event_does_not_hide_a_bad_value() {
    let mut values = column(2, 1500, |step, noise| 30.0 + noise + 90.0 * f64::from(step % 365 == 200));
    values[700] = 0.0;
    assert_eq!(flagged(&values), [700]);
}

#[test]
fn an_event_that_varies_in_size_is_data_under_a_season() {
    for (period, year) in [(12, 12), (52, 52), (7, 365)] {
        let value = |step: usize, noise: f64| {
            let event = if step % year == 5 { [3.0, 2.8, 4.5][step / year] } else { 1.0 };
            (100.0 + noise)
                * (1.0 + 0.3 * (std::f64::consts::TAU * step as f64 / period as f64).sin())
                * event
        };
        let mut values = column(4, 3 * year, value);
        assert_eq!(seasonal_outliers(&values, Some(period)), []);
        values[2 * year + 10] *= 0.1;
        let found: Vec<_> =
            seasonal_outliers(&values, Some(period)).iter().map(|outlier| outlier.step).collect();
        assert_eq!(found, [2 * year + 10]);
    }
}

#[test]
fn blocks_of_any_size_give_the_same_outliers() {
    let mut table = DMatrix::from_vec(2, 20_000, noise(3, 40_000));
    let places = [(1, 0), (0, 4095), (1, 4095), (0, 4096), (1, 8192), (0, 12_287), (1, 19_999)];
    places.iter().for_each(|&at| table[at] = 80.0);
    let whole = outliers(&table);
    assert_eq!(whole.iter().map(|outlier| (outlier.channel, outlier.step)).collect::<Vec<_>>(), places);
    assert!(whole.iter().all(|outlier| outlier.value == 80.0 && outlier.expected.abs() < 2.0));
    for size in [1, 1000, 5000] {
        let mut screen = Screen::new(2);
        (0..20_000).step_by(size).for_each(|first| screen.push(table.columns(first, size)).unwrap());
        assert_eq!(screen.finish(), whole);
    }
    let mut block = table.columns(4096, 5000).into_owned();
    set_aside(&whole, &mut block, 4096);
    assert_eq!(
        block.iter().enumerate().filter(|pair| pair.1.is_nan()).map(|pair| pair.0).collect::<Vec<_>>(),
        [0, 8193]
    );
    assert!(Screen::new(3).push(&table).is_err());
}

#[test]
fn degenerate_tables_have_no_outliers() {
    for (channels, steps, value) in
        [(0, 9, 0.0), (2, 0, 0.0), (1, 3, 1.0), (1, 50, f64::NAN), (1, 50, f64::MAX)]
    {
        assert_eq!(outliers(&DMatrix::from_element(channels, steps, value)), []);
    }
}
