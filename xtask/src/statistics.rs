//! Summaries of repeated measurements.

use std::borrow::Borrow;

/// The mean; NaN of nothing.
pub fn mean(values: impl IntoIterator<Item: Borrow<f64>>) -> f64 {
    let values = nalgebra::DVector::from_vec(values.into_iter().map(|value| *value.borrow()).collect());
    if values.is_empty() { f64::NAN } else { values.mean() }
}

/// The quantile at `level` from 0 to 1, interpolated linearly; NaN of nothing.
pub fn quantile(values: impl IntoIterator<Item: Borrow<f64>>, level: f64) -> f64 {
    let mut values: Vec<f64> = values.into_iter().map(|value| *value.borrow()).collect();
    values.sort_by(f64::total_cmp);
    let rank = level * values.len().saturating_sub(1) as f64;
    match (values.get(rank.floor() as usize), values.get(rank.ceil() as usize)) {
        (Some(&low), Some(&high)) if low < high => low + rank.fract() * (high - low),
        (low, _) => low.copied().unwrap_or(f64::NAN),
    }
}

/// The median; NaN of nothing.
pub fn median(values: impl IntoIterator<Item: Borrow<f64>>) -> f64 {
    quantile(values, 0.5)
}

/// A least-squares straight line.
#[derive(Debug, Clone, Copy, serde::Serialize)]
pub struct LineFit {
    /// The change in y per unit of x.
    pub slope: f64,
    /// The value at x = 0.
    pub intercept: f64,
    /// The coefficient of determination; 1 if y is constant.
    pub r2: f64,
}

impl LineFit {
    /// The line through `(x, y)` points, if they have two different x.
    pub fn new(points: &[(f64, f64)]) -> Option<Self> {
        let (x_mean, y_mean) = (mean(points.iter().map(|p| p.0)), mean(points.iter().map(|p| p.1)));
        let moment = |a: i32, b: i32| {
            points.iter().map(|(x, y)| (x - x_mean).powi(a) * (y - y_mean).powi(b)).sum::<f64>()
        };
        let (xx, xy, yy) = (moment(2, 0), moment(1, 1), moment(0, 2));
        let r2 = if yy > 0.0 { xy * xy / (xx * yy) } else { 1.0 };
        (xx > 0.0).then(|| Self { slope: xy / xx, intercept: y_mean - xy / xx * x_mean, r2 })
    }

    /// The line's value at `x`.
    pub fn at(&self, x: f64) -> f64 {
        self.intercept + self.slope * x
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn summaries_match_worked_examples() {
        assert_eq!((median([4.0, 1.0, 2.0, 9.0]), quantile([1.0, 5.0], 0.25)), (3.0, 2.0));
        let fit = LineFit::new(&[(0.0, 0.0), (1.0, 2.0), (2.0, 1.0)]).unwrap();
        assert_eq!((fit.slope, fit.intercept, fit.r2), (0.5, 0.5, 0.25));
        assert!(LineFit::new(&[(1.0, 1.0)]).is_none());
    }
}
