//! Choosing between the blend and the naive forecasts, by their backtest.

use super::backtest::{Backtest, Evaluation};
use super::blend::{Blend, naive};
use super::channel::{Channel, Method, Report};
use super::spread::Spread;
use super::weights::{independent, is_clearly_less};
use super::window::channel;
use crate::stats::{ROUNDING, extent, mean, quantile};

/// One channel's forecasts from all origins by one method.
struct Candidate {
    method: Method,
    forecasts: Vec<Vec<f64>>,
    /// The mean absolute error.
    error: f64,
    /// The logarithm of the error that the choice goes by.
    loss: f64,
}

/// Keeps the best method for each channel.
pub(super) fn select(backtest: &Backtest, evaluations: &[Evaluation]) -> Vec<Channel> {
    let Backtest { series, symmetric, .. } = *backtest;
    let weights = backtest.weigher(evaluations);
    let by_channel: Vec<_> =
        (0..series.nrows()).map(|row| candidates(backtest, evaluations, &weights, row)).collect();
    let choose = |(row, candidates): (usize, &Vec<Candidate>)| {
        let rows = if symmetric { 0..series.nrows() } else { row..row + 1 };
        let loss = |at: usize| rows.clone().map(|row| by_channel[row][at].loss).sum::<f64>();
        let (blend, backtest_steps) = (candidates.len() - 1, series.ncols() - backtest.test_start());
        let naive = (1..blend).fold(0, |best, at| if loss(at) < loss(best) { at } else { best });
        let ratio = ((loss(naive) - loss(blend)) / rows.len() as f64).exp();
        // In a short backtest, a naive forecast often leads by luck.
        let is_clear = is_clearly_less(ratio, 1.0, independent(backtest_steps, backtest.lead))
            || rows.clone().all(|row| by_channel[row][naive].error == 0.0);
        let best = &candidates[if is_clear { naive } else { blend }];
        let (values, season) = (channel(series, row), backtest.subject.structures[row].seasons.main);
        let report = Report {
            method: best.method,
            season,
            backtest_steps,
            backtest_lead: backtest.lead.min(backtest_steps),
            blend_error: candidates[candidates.len() - 1].error,
            last_value_error: candidates[0].error,
            seasonal_naive_error: season.map(|_| candidates[1].error),
        };
        let weights = match best.method {
            Method::Blend => weights(row, values.len()),
            _ => vec![0.0; evaluations.len()],
        };
        // A backtest without an error shows only that the series changes seldom.
        let spread = match (best.method, season) {
            (Method::LastValue, _) if best.error == 0.0 => Spread::of_random_walk(&values, 1),
            (Method::SeasonalNaive, Some(period)) if best.error == 0.0 => {
                Spread::of_random_walk(&values, period)
            }
            _ => Spread::new(&values, &backtest.origins(), &best.forecasts),
        };
        // A symmetry may exchange channels of different sizes.
        let sizes = (!symmetric)
            .then(|| [0.25, 1.0].map(|share| quantile(values.iter().map(|value| value.abs()), share)));
        Channel {
            report,
            seasons: backtest.subject.structures[row].seasons.all.clone(),
            weights,
            non_negative: is_non_negative(backtest, &values),
            spread,
            robust: true,
            sizes,
        }
    };
    by_channel.iter().enumerate().map(choose).collect()
}

/// From the simplest method to the blend.
fn candidates(
    backtest: &Backtest,
    evaluations: &[Evaluation],
    weights: impl Fn(usize, usize) -> Vec<f64>,
    row: usize,
) -> Vec<Candidate> {
    let (values, origins) = (channel(backtest.series, row), backtest.origins());
    let (season, lead) = (backtest.subject.structures[row].seasons.main, backtest.lead);
    let floor = if is_non_negative(backtest, &values) { 0.0 } else { f64::NEG_INFINITY };
    let blended = |(index, &origin): (usize, &usize)| {
        // In the backtest, the weights know only what was known at the origin.
        let weights = weights(row, origin.max(backtest.test_start()));
        let members = evaluations.iter().map(|evaluation| &evaluation.predictions[index]).zip(weights);
        let blend = Blend::new(members, row, &values[..origin], [season.unwrap_or(1), lead], true);
        blend.values.iter().map(|value| value.max(floor)).collect()
    };
    let repeated = |period| origins.iter().map(|&origin| naive(&values[..origin], period, lead)).collect();
    let mut methods: Vec<(_, Vec<_>)> = vec![(Method::LastValue, repeated(1))];
    methods.extend(season.map(|period| (Method::SeasonalNaive, repeated(period))));
    methods.push((Method::Blend, origins.iter().enumerate().map(blended).collect()));
    // A lead that is only rounding does not beat a simpler forecast.
    let rounding = ROUNDING * mean(values.iter().map(|value| value.abs()));
    let candidate = |(rank, (method, forecasts)): (usize, (Method, Vec<Vec<f64>>))| {
        let errors = backtest.errors(&forecasts, row);
        let error = mean(errors.iter().copied());
        let loss =
            if backtest.squared[row] { mean(errors.iter().map(|error| error * error)).sqrt() } else { error };
        Candidate { method, forecasts, error, loss: (loss + rank as f64 * rounding + f64::MIN_POSITIVE).ln() }
    };
    methods.into_iter().enumerate().map(candidate).collect()
}

fn is_non_negative(backtest: &Backtest, values: &[f64]) -> bool {
    !backtest.symmetric && extent(values.iter().copied()).0 >= 0.0
}
