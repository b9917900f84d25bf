//! A linear or logarithmic axis, with the ticks given or chosen.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};
use plotters::coord::types::RangedCoordf64;

use crate::text::{number, printable};
use crate::{Error, Result};

/// Beyond this, the length of an axis overflows.
pub(crate) const LARGEST: f64 = 1e300;

#[derive(Debug, Clone)]
pub(crate) struct AxisSpec {
    pub label: String,
    pub log: bool,
    pub range: Option<(f64, f64)>,
    pub ticks: Option<Vec<(f64, String)>>,
}

impl AxisSpec {
    pub fn new(label: String) -> Self {
        Self { label, log: false, range: None, ticks: None }
    }

    /// The coordinate along the axis; not finite for a value that it cannot show.
    pub fn position(&self, value: f64) -> f64 {
        if self.log { value.log10() } else { value }
    }

    pub fn validate(&self) -> Result<()> {
        let Some((low, high)) = self.range else { return Ok(()) };
        let shown = |end: f64| self.position(end).abs() <= LARGEST;
        if shown(low) && shown(high) && is_resolved(self.position(low), self.position(high)) {
            return Ok(());
        }
        let allowed = "within ±1e300, above 0 on a log axis, and clearly below the upper end";
        Err(Error::Parameter {
            name: "an end of an axis",
            value: if shown(high) { low } else { high },
            allowed,
        })
    }

    /// The axis that shows these positions.
    pub fn fit(&self, positions: impl Iterator<Item = f64>) -> Axis {
        let (low, high) = self
            .range
            .map_or_else(|| padded(positions), |(low, high)| (self.position(low), self.position(high)));
        let ticks = match &self.ticks {
            Some(ticks) => ticks.iter().map(|(value, text)| (self.position(*value), text.clone())).collect(),
            None if self.log => log_ticks(low, high),
            None => RangedCoordf64::from(low..high)
                .key_points(8)
                .into_iter()
                .map(|at| (at, number(at, high - low)))
                .collect(),
        };
        Axis { range: low..high, ticks }
    }
}

/// Whether ticks fit between the two. plotters would look for them without end.
fn is_resolved(low: f64, high: f64) -> bool {
    high - low > (1e-9 * low.abs().max(high.abs())).max(1.0 / LARGEST)
}

fn padded(positions: impl Iterator<Item = f64>) -> (f64, f64) {
    let (low, high) = positions.fold((f64::MAX, f64::MIN), |(low, high), at| (low.min(at), high.max(at)));
    if low > high {
        return (0.0, 1.0);
    }
    let size = low.abs().max(high.abs());
    let margin = if is_resolved(low, high) { 0.04 * (high - low) } else { (0.1 * size).max(0.5) };
    (low - margin, high + margin)
}

fn log_ticks(low: f64, high: f64) -> Vec<(f64, String)> {
    let mantissas: &[f64] = if high - low < 2.5 { &[1.0, 2.0, 5.0] } else { &[1.0] };
    let stride = ((high - low) / 8.0).ceil().max(1.0) as i32;
    let powers = (low.floor() as i32..=high.ceil() as i32).filter(|power| power % stride == 0);
    let values = powers.flat_map(|power| mantissas.iter().map(move |mantissa| mantissa * 10f64.powi(power)));
    values
        .map(|value| (value.log10(), number(value, value)))
        .filter(|(at, _)| (low..=high).contains(at))
        .collect()
}

pub(crate) struct Axis {
    range: Range<f64>,
    ticks: Vec<(f64, String)>,
}

impl Ranged for Axis {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, position: &f64, pixels: (i32, i32)) -> i32 {
        RangedCoordf64::from(self.range()).map(position, pixels)
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        let shown = self
            .ticks
            .iter()
            .map(|tick| tick.0)
            .filter(|at| (self.range.start..=self.range.end).contains(at));
        if hint.weight().allow_light_points() { Vec::new() } else { shown.collect() }
    }

    fn range(&self) -> Range<f64> {
        self.range.clone()
    }
}

impl ValueFormatter<f64> for Axis {
    fn format_ext(&self, position: &f64) -> String {
        self.ticks.iter().find(|tick| tick.0 == *position).map(|tick| printable(&tick.1)).unwrap_or_default()
    }
}
