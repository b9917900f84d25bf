//! How fast a series moves.

use crate::input::Series;
use crate::stats::mean;

/// The lag, from 1 to a tenth of the steps, at which the autocorrelation falls to one half: a sixth of a sine's
/// period. Of several channels it is the geometric mean. Unlike the size of a step, it is not misled by noise.
pub(crate) fn time_scale(series: Series) -> f64 {
    let longest = (series.ncols() / 10).max(1);
    let of_channel = |values: Vec<f64>| {
        let centre = mean(values.iter().copied());
        let size = values.iter().fold(0.0, |size: f64, value| size.max((value - centre).abs()));
        let variance = mean(values.iter().map(|value| ((value - centre) / size).powi(2)));
        let variogram =
            |lag: usize| mean(values.iter().zip(&values[lag..]).map(|(a, b)| ((a - b) / size).powi(2)));
        let (mut below, mut lag) = ((0.0, 0.0), 1);
        while lag <= longest && variance > 0.0 {
            let level = variogram(lag) / variance;
            if level >= 1.0 {
                return (below.0 + (lag as f64 - below.0) * (1.0 - below.1) / (level - below.1))
                    .max(1.0)
                    .ln();
            }
            (below, lag) = ((lag as f64, level), lag + lag.div_ceil(4));
        }
        // A constant channel has no say.
        if variance > 0.0 { (longest as f64).ln() } else { f64::NAN }
    };
    mean(series.row_iter().map(|row| of_channel(row.iter().copied().collect()))).exp()
}

#[cfg(test)]
mod tests {
    #[test]
    fn it_is_a_sixth_of_a_period() {
        for period in [12.0, 60.0, 500.0] {
            let wave = nalgebra::DMatrix::from_fn(2, 5000, |channel, step| {
                channel as f64 * 1e200 * (std::f64::consts::TAU * step as f64 / period).sin()
            });
            assert!((6.0 * super::time_scale(wave.as_view()) / period - 1.0).abs() < 0.05, "{period}");
        }
    }
}
