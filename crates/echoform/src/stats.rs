//! Summaries of values in which NaN is a gap.

/// A difference below this share of a value's size is rounding.
pub(crate) const ROUNDING: f64 = 1e-12;

/// 0 if there are no values.
pub(crate) fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let observed = values.into_iter().filter(|value| !value.is_nan());
    let (sum, count) = observed.fold((0.0, 0_usize), |(sum, count), value| (sum + value, count + 1));
    sum / count.max(1) as f64
}

/// The least and the greatest value.
pub(crate) fn extent(values: impl IntoIterator<Item = f64>) -> (f64, f64) {
    values
        .into_iter()
        .fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), value| (low.min(value), high.max(value)))
}

/// The mean of the two values nearest to this `share` of the way up, or NaN if there are none.
pub(crate) fn quantile(values: impl IntoIterator<Item = f64>, share: f64) -> f64 {
    quantiles(values, [share])[0]
}

/// The [`quantile`] of each share.
pub(crate) fn quantiles(
    values: impl IntoIterator<Item = f64>,
    shares: impl IntoIterator<Item = f64>,
) -> Vec<f64> {
    let mut sorted: Vec<_> = values.into_iter().filter(|value| !value.is_nan()).collect();
    sorted.sort_unstable_by(f64::total_cmp);
    let at = |share: f64| {
        let Some(last) = sorted.len().checked_sub(1) else { return f64::NAN };
        let place = share * last as f64;
        sorted[place.floor() as usize].midpoint(sorted[place.ceil() as usize])
    };
    shares.into_iter().map(at).collect()
}

/// The [`quantile`] of each percentage from 0 to 100.
pub(crate) fn percentiles(values: impl IntoIterator<Item = f64>) -> Vec<f64> {
    quantiles(values, (0..=100).map(|at| f64::from(at) / 100.0))
}

/// Whether at least a quarter of the values are 0, as in sparse demand or rain.
pub(crate) fn is_intermittent(values: &[f64]) -> bool {
    let count = |counts: fn(&&f64) -> bool| values.iter().filter(counts).count();
    4 * count(|&&value| value == 0.0) >= count(|value| !value.is_nan())
}

/// The upper of the middle values, which it reorders. There must be some, and no gap.
pub(crate) fn median(values: &mut [f64]) -> f64 {
    *values.select_nth_unstable_by(values.len() / 2, f64::total_cmp).1
}
