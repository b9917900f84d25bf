//! Finding a period, and the profile that repeats with it.

use crate::stats::mean;

const LONGEST: usize = 1000;
/// The periods of calendars and clocks need less evidence than any other, and the commonest need least.
pub(super) const COMMONEST: [usize; 3] = [4, 7, 12];
const USUAL: [usize; 10] = [5, 24, 48, 52, 96, 144, 168, 288, 336, 365];

/// The period, from 2 to 1,000 steps, of a pattern that repeats at least twice, whatever the trend.
///
/// Each period is scored by an analysis of variance between its phases: of the differences, which suits a
/// wandering level, and of the distances from a moving average, which suits a smooth season in noise. The best
/// score counts if chance would rarely give it. Positive values are judged by their logarithms. A period of
/// 12 is not reduced to 6 or 3, since monthly data often have a strong half-year or quarter, and such a part
/// gives way to the whole if that explains more. NaN is a gap.
///
/// ```
/// use echoform::series::find_season;
///
/// let days: Vec<_> = (0..60).map(|day| f64::from(day) + if day % 7 < 2 { 9.0 } else { 0.0 }).collect();
/// assert_eq!((find_season(&days), find_season(&[3.0; 60])), (Some(7), None));
/// ```
pub fn find_season(values: &[f64]) -> Option<usize> {
    let (least, most) = values
        .iter()
        .fold((f64::MAX, 0.0), |(least, most): (f64, f64), value| (least.min(*value), most.max(value.abs())));
    // The logarithm of a value near 0 would drown the rest.
    let logged = least > 1e-3 * most;
    let values: Vec<_> =
        values.iter().map(|value| if logged { (value / most).ln() } else { value / most }).collect();
    let longest = (values.len().saturating_sub(1) / 2).min(LONGEST);
    let differences: Vec<_> = values.windows(2).map(|pair| pair[1] - pair[0]).collect();
    let (clipped, bridged) = (clipped(&differences), bridged(&values));
    // The evidence for a period, beyond what one of its divisors explains.
    let score = |period: usize, divisor: usize| {
        let bar = match period {
            // A half-year seldom comes without its year, so that need only predict better.
            12 if divisor == 6 => (1.0, 0.0),
            _ if COMMONEST.contains(&period) => (3.0, 0.0),
            _ if USUAL.contains(&period) => (6.0, 0.0),
            // Any oscillation resembles itself at some long lag, so a few cycles must match closely.
            _ => ((500.0 * longest as f64).ln(), (3.0 * period as f64 / values.len() as f64).min(0.9)),
        };
        let views = [&differences, &clipped, &detrended(&values, &bridged, period)];
        views.map(|view| evidence(view, [period, divisor], bar)).into_iter().fold(f64::NEG_INFINITY, f64::max)
    };
    let scores = (2..=longest).rev().map(|period| (period, score(period, 1)));
    let best = scores.filter(|pair| pair.1 > 0.0).max_by(|one, other| one.1.total_cmp(&other.1))?.0;
    let reduced = |period: usize| {
        let is_part = |part: &usize| {
            period.is_multiple_of(*part) && (COMMONEST.contains(part) || !COMMONEST.contains(&period))
        };
        (2..period)
            .filter(is_part)
            .find(|&part| score(part, 1) > 0.0 && score(period, part) <= 0.0)
            .unwrap_or(period)
    };
    // A strong harmonic outscores its own year, week or day, which has more means to pay for.
    let best = reduced(best);
    let wholes = COMMONEST.into_iter().chain(USUAL).filter(|&whole| {
        whole > best && whole <= longest && whole % best == 0 && (!is_usual(best) || (best, whole) == (4, 12))
    });
    let gains = wholes.map(|whole| (whole, score(whole, best))).filter(|pair| pair.1 > 0.0);
    Some(gains.max_by(|one, other| one.1.total_cmp(&other.1)).map_or(best, |pair| reduced(pair.0)))
}

fn is_usual(period: usize) -> bool {
    COMMONEST.contains(&period) || USUAL.contains(&period)
}

/// With the outer twentieths pulled in, so that a few jumps cannot hide a season.
fn clipped(values: &[f64]) -> Vec<f64> {
    let mut sorted: Vec<_> = values.iter().copied().filter(|value| !value.is_nan()).collect();
    sorted.sort_by(f64::total_cmp);
    let inner = &sorted[sorted.len() / 20..sorted.len() - sorted.len() / 20];
    let Some((&low, &high)) = inner.first().zip(inner.last()) else { return sorted };
    values.iter().map(|value| value.clamp(low, high)).collect()
}

/// By how much the gain in likelihood from one mean per phase of `period`, over that of `divisor`, passes what
/// chance gives with probability `exp(−surprise)`. It must explain at least the share `strength` of the variance.
fn evidence(values: &[f64], [period, divisor]: [usize; 2], (surprise, strength): (f64, f64)) -> f64 {
    let (means, centres) = (phase_means(values, period), phase_means(values, divisor));
    let (mut total, mut left, mut lagged, mut last, mut count) = (0.0, 0.0, 0.0, 0.0, 0.0);
    for ((value, mean), centre) in values.iter().zip(means.iter().cycle()).zip(centres.iter().cycle()) {
        if value.is_nan() {
            continue;
        }
        count += 1.0;
        total += (value - centre).powi(2);
        left += (value - mean).powi(2);
        lagged += (value - mean) * last;
        last = value - mean;
    }
    let groups = (period - divisor) as f64;
    let spare = count - period as f64;
    // What is below this is rounding.
    let floor = 1e-24 * count;
    if total <= floor
        || spare < (groups / 2.0).max(3.0)
        || left / spare > (1.0 - strength) * total / (spare + groups)
    {
        return f64::NEG_INFINITY;
    }
    // Neighbours that depend on each other count as fewer samples.
    let correlation = (lagged / (left + floor)).clamp(-0.5, 0.999);
    let share = (1.0 - correlation.powi(2)) / (1.0 + correlation.powi(2));
    let freedom = (share * groups).max(groups.min(2.0));
    // With few cycles, each mean fits much of its own noise.
    let samples = share * groups / (groups / spare).ln_1p();
    let gain = samples * (total / (left + floor)).ln();
    gain - freedom - 2.0 * (freedom * surprise).sqrt() - 2.0 * surprise
}

/// NaN for a phase that has no value.
fn phase_means(values: &[f64], period: usize) -> Vec<f64> {
    let (mut sums, mut counts) = (vec![0.0; period], vec![0.0; period]);
    for cycle in values.chunks(period) {
        for ((sum, count), &value) in sums.iter_mut().zip(&mut counts).zip(cycle) {
            *sum += if value.is_nan() { 0.0 } else { value };
            *count += f64::from(!value.is_nan());
        }
    }
    sums.iter().zip(counts).map(|(sum, count)| sum / count).collect()
}

/// With straight lines across the gaps, and level ones to the ends.
fn bridged(values: &[f64]) -> Vec<f64> {
    let (mut bridged, mut last) = (values.to_vec(), None::<usize>);
    for (step, &value) in values.iter().enumerate().filter(|pair| !pair.1.is_nan()) {
        for (gap, slot) in bridged[..step].iter_mut().enumerate().skip(last.map_or(0, |last| last + 1)) {
            let share = |last: usize| (step - gap) as f64 / (step - last) as f64;
            *slot = last.map_or(value, |last| value + share(last) * (values[last] - value));
        }
        last = Some(step);
    }
    bridged[last.unwrap_or(0)..].fill(last.map_or(0.0, |last| values[last]));
    bridged
}

/// The distances from the centred moving average of the [`bridged`] values, from step `period / 2` to as far before
/// the end.
fn detrended(values: &[f64], bridged: &[f64], period: usize) -> Vec<f64> {
    let half = period / 2;
    let mut sum: f64 = bridged.iter().take(2 * half).sum();
    let distance = |(window, value): (&[f64], &f64)| {
        sum += window[2 * half];
        let ends = if period.is_multiple_of(2) { (window[0] + window[2 * half]) / 2.0 } else { 0.0 };
        let distance = value - (sum - ends) / period as f64;
        sum -= window[0];
        distance
    };
    bridged.windows(2 * half + 1).zip(&values[half..]).map(distance).collect()
}

/// What each phase adds to the trend, with mean 0.
pub(super) fn profile(values: &[f64], period: usize) -> Vec<f64> {
    let slope =
        mean(values.iter().zip(values.iter().skip(period)).map(|(one, next)| next - one)) / period as f64;
    let level: Vec<_> = values.iter().enumerate().map(|(step, value)| value - slope * step as f64).collect();
    let around_line = centred(bridged(&phase_means(&level, period)));
    if values.len() < 2 * period {
        return around_line;
    }
    let mut means = phase_means(&detrended(values, &bridged(values), period), period);
    means.rotate_right(period / 2);
    centred(
        means
            .into_iter()
            .zip(around_line)
            .map(|(mean, other)| if mean.is_nan() { other } else { mean })
            .collect(),
    )
}

fn centred(values: Vec<f64>) -> Vec<f64> {
    let centre = mean(values.iter().copied());
    values.iter().map(|value| value - centre).collect()
}
