//! Closed-loop forecasts of held-out steps.

use std::ops::Range;

use nalgebra::DMatrix;

use super::closed_loop::Stepper;
use super::fields::{Fields, Part};
use super::local::{LocalPipeline, Readouts};
use crate::error::Result;
use crate::input::{Series, series_of};
use crate::interrupt;
use crate::validation::held_out::loss;
use crate::validation::rolling_origins;
use crate::validation::series::HORIZON;
use crate::validation::time_scale::time_scale;

/// The most sites that are forecast. Those around them are taken from the data.
const WINDOW: usize = 1024;
/// They move at least this share as much as the liveliest such window.
const LIVELY: f64 = 0.25;
/// Forecasts are repeated from more origins until they have about this many sites together.
const SITES: usize = 512;
const MOST_ORIGINS: usize = 8;
const LONGEST_HORIZON: usize = 100;
/// The sites and the steps from which the time scale is measured.
const GAUGES: [usize; 2] = [16, 10_000];

pub(super) struct Validation<'a> {
    fields: &'a Fields<'a>,
    /// Each with the step at which its forecast begins.
    starts: Vec<(Series<'a>, usize)>,
    horizon: usize,
    sites: Vec<usize>,
    /// The scale of each value of these sites.
    spreads: Vec<f64>,
    pub edges: bool,
    pub time_scale: f64,
    pub held_out: usize,
}

impl<'a> Validation<'a> {
    /// Without `edges`, it forecasts only the middle half between them.
    pub fn new(fields: &'a Fields<'a>, edges: bool) -> Self {
        let series = fields.series;
        let longest = series.iter().max_by_key(|one| one.ncols()).expect("there is a series");
        let gauges = Vec::from_iter((0..longest.nrows()).step_by(longest.nrows().div_ceil(GAUGES[0]) | 1));
        let latest = longest.columns_range(longest.ncols().saturating_sub(GAUGES[1])..);
        let time_scale = time_scale(latest.select_rows(&gauges).as_view());
        let held_out = |one: &Series| Part::HeldOut.steps(one.ncols(), 0);
        let horizon = ((HORIZON * time_scale) as usize).min(LONGEST_HORIZON).min(held_out(longest).len());

        let origins = |&one: &Series<'a>| {
            let steps = held_out(&one);
            let origins =
                rolling_origins(steps.start..(steps.end + 1).saturating_sub(horizon), MOST_ORIGINS, 1);
            origins.into_iter().flatten().map(move |origin| (one, origin))
        };
        let all = Vec::from_iter(series.iter().flat_map(origins));
        let sites = window(fields, edges, &all, horizon);
        let count = SITES.div_ceil(sites.len()).min(MOST_ORIGINS).min(all.len());
        Self {
            starts: (0..count).map(|index| all[index * all.len() / count]).collect(),
            spreads: fields.scaling.scale().repeat(sites.len()),
            held_out: series.iter().map(|one| held_out(one).len()).sum(),
            fields,
            horizon,
            edges,
            sites,
            time_scale,
        }
    }

    /// The most frames that a model may read.
    pub fn most_taps(&self) -> usize {
        self.starts.iter().map(|start| start.1 / 2).min().unwrap_or(1)
    }

    /// The loss of a model's forecasts.
    pub fn loss(&self, pipeline: &LocalPipeline, readouts: &Readouts) -> Result<f64> {
        let mut stepper = Stepper::new(pipeline, readouts, self.fields.grid, self.sites.len())?;
        self.loss_of(pipeline.stencil.taps, |past, next| stepper.step(past, Some(&self.sites), next))
    }

    /// The losses of forecasting the last frame, and the mean.
    pub fn naive_losses(&self) -> Result<[f64; 2]> {
        let of = |value: &dyn Fn(Series, usize) -> f64| {
            self.loss_of(1, |past, next| {
                next.iter_mut().zip(self.rows()).for_each(|(next, row)| *next = value(past, row));
                Ok(())
            })
        };
        let means = self.fields.scaling.offset();
        Ok([of(&|past, row| past[(row, 0)])?, of(&|_, row| means[row % means.len()])?])
    }

    /// Where in a frame the values of the forecast sites lie.
    fn rows(&self) -> impl Iterator<Item = usize> {
        let channels = self.fields.grid.channels;
        self.sites.iter().flat_map(move |site| site * channels..(site + 1) * channels)
    }

    fn loss_of(&self, taps: usize, mut step: impl FnMut(Series, &mut [f64]) -> Result<()>) -> Result<f64> {
        let mut runs = Vec::new();
        for &(series, origin) in &self.starts {
            interrupt::check()?;
            let (values, mut next) = (series.nrows(), vec![0.0; self.spreads.len()]);
            let mut past = Vec::from_iter(series.columns(origin - taps, taps).iter().copied());
            let mut errors = DMatrix::from_element(next.len(), self.horizon, f64::INFINITY);
            for (ahead, mut errors) in errors.column_iter_mut().enumerate() {
                step(series_of(&past, values, taps), &mut next)?;
                if !next.iter().zip(&self.spreads).all(|(value, spread)| (value / spread).abs() < 1e30) {
                    break;
                }
                past.copy_within(values.., 0);
                let newest = &mut past[(taps - 1) * values..];
                newest.copy_from_slice(series.column(origin + ahead).as_slice());
                for ((row, &value), error) in self.rows().zip(&next).zip(&mut errors) {
                    *error = value - std::mem::replace(&mut newest[row], value);
                }
            }
            runs.push(errors);
        }
        Ok(loss(&runs, &self.spreads, true))
    }
}

/// The sites that are forecast: the first window of them that moves about as much as any in the `horizon` steps from
/// these `starts`. All models forecast a quiet part of a field alike.
fn window(fields: &Fields, edges: bool, starts: &[(Series, usize)], horizon: usize) -> Vec<usize> {
    let Fields { grid, scaling, .. } = fields;
    let mut motion = vec![0.0; grid.sites()];
    for &(series, origin) in starts {
        for step in origin..origin + horizon {
            for (row, change) in (series.column(step) - series.column(step - 1)).iter().enumerate() {
                motion[row / grid.channels] += change.abs() / scaling.scale()[row % grid.channels];
            }
        }
    }
    let side = (WINDOW as f64).powf(1.0 / grid.axes as f64).round() as usize;
    let [rows, columns] = grid.shape.map(|all| {
        let margin = if grid.periodic || edges { 0 } else { all.div_ceil(4).min((all - 1) / 2) };
        let (end, side) = (all - margin, side.min(all - 2 * margin));
        Vec::from_iter((margin..end).step_by(side).map(|first| first.min(end - side)..end.min(first + side)))
    });
    let sites = |rows: &Range<usize>, columns: &Range<usize>| {
        Vec::from_iter(
            rows.clone().flat_map(|row| columns.clone().map(move |column| row * grid.shape[1] + column)),
        )
    };
    let mut windows =
        Vec::from_iter(rows.iter().flat_map(|rows| columns.iter().map(|columns| sites(rows, columns))));
    let moves = |sites: &Vec<usize>| sites.iter().map(|&site| motion[site]).sum::<f64>();
    let least = LIVELY * windows.iter().map(moves).fold(0.0, f64::max);
    windows.swap_remove(windows.iter().position(|sites| moves(sites) >= least).unwrap_or(0))
}
