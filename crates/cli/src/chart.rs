//! The figures of `--plot`.

use std::path::Path;

use anyhow::Result;
use echoform::nalgebra::DMatrix;
use echoform::series::Outlook;
use echoform_data::table::Block;
use echoform_plot::{BLACK, Corner, Figure, Panel, Series, WHITE, palette, ramp};

/// Only the first channels are drawn, one above the other.
const PANELS: usize = 8;

fn save(path: &Path, panels: impl Iterator<Item = Panel>) -> Result<()> {
    Ok(echoform::file::write_atomically(path, Figure::grid(1, panels.take(PANELS)).to_svg()?.as_bytes())?)
}

fn points(values: &DMatrix<f64>, row: usize, first: usize) -> impl Iterator<Item = (f64, f64)> {
    (0..values.ncols())
        .map(move |step| ((first + step) as f64, values[(row, step)]))
        .filter(|point| !point.1.is_nan())
}

/// A wide panel whose steps have these labels, where they are not empty.
fn over_time(name: &str, time: Option<&str>, labels: &[String]) -> Panel {
    let panel = Panel::new(name, time.unwrap_or("step"), "").width(2.0).legend(Corner::UpperLeft);
    let stride = labels.len().div_ceil((60 / labels[0].len().max(1)).clamp(2, 7));
    let ticks = labels
        .iter()
        .enumerate()
        .skip(stride / 2)
        .step_by(stride)
        .map(|(step, label)| (step as f64, label.clone()));
    if time.is_some() { panel.x_ticks(ticks) } else { panel }
}

pub fn forecast(
    path: &Path,
    names: &[String],
    time: Option<&str>,
    past: &Block,
    future: &[String],
    outlook: &Outlook,
) -> Result<()> {
    let (labels, now) = ([&past.labels, future].concat(), past.labels.len());
    let panel = |(row, name): (usize, &String)| {
        let ends = points(&outlook.lower, row, now).zip(points(&outlook.upper, row, now));
        let last = points(&past.values, row, 0).last();
        let spans = last
            .map(|(step, value)| (step, value, value))
            .into_iter()
            .chain(ends.map(|(low, high)| (low.0, low.1, high.1)));
        over_time(name, time, &labels).with_all([
            Series::line(points(&past.values, row, 0)).colour(BLACK).label("history"),
            Series::band(spans).colour(palette(0)),
            Series::line(last.into_iter().chain(points(&outlook.values, row, now)))
                .colour(palette(0))
                .label("forecast"),
        ])
    };
    save(path, names.iter().enumerate().map(panel))
}

pub fn fit(
    path: &Path,
    names: &[String],
    time: Option<&str>,
    labels: &[String],
    [truth, fitted]: [&DMatrix<f64>; 2],
) -> Result<()> {
    let panel = |(row, name): (usize, &String)| {
        over_time(name, time, labels).with_all([
            Series::line(points(truth, row, 0)).colour(BLACK).label("data"),
            Series::dashed(points(fitted, row, 0)).colour(palette(1)).label("model"),
        ])
    };
    save(path, names.iter().enumerate().map(panel))
}

/// Each cell shows its count where there is room, and its colour is its share of its row.
pub fn confusion(path: &Path, title: &str, classes: &[String], counts: &DMatrix<usize>) -> Result<()> {
    let size = classes.len();
    // The root makes a single error visible.
    let colour = |share: f64| ramp(share.sqrt());
    let font = (1200 / (size * counts.max().to_string().len().max(3))).min(32) as u32;
    let cell = |(row, column): (usize, usize)| {
        let (x, y, count) = (column as f64, (size - 1 - row) as f64, counts[(row, column)]);
        let share = count as f64 / counts.row(row).sum() as f64;
        let text =
            Series::text((x, y), count.to_string(), font).colour(if share < 0.3 { WHITE } else { BLACK });
        let square = Series::rectangles([[(x - 0.5, y - 0.5), (x + 0.5, y + 0.5)]]).colour(colour(share));
        [square].into_iter().chain((font >= 6).then_some(text))
    };
    let filled =
        (0..size).flat_map(|row| (0..size).map(move |column| (row, column))).filter(|&at| counts[at] > 0);
    let ticks = || {
        classes.iter().enumerate().step_by(size.div_ceil(20)).map(|(at, class)| (at as f64, class.clone()))
    };
    let end = size as f64 - 0.5;
    let panel = Panel::new(title, "predicted", "true").x_range(-0.5, end).y_range(-0.5, end).x_ticks(ticks());
    let panel = panel.y_ticks(ticks().map(|(at, class)| (end - 0.5 - at, class)));
    let shade = |percent: i32| {
        let low = f64::from(percent);
        Series::rectangles([[(0.0, low), (1.0, low + 1.0)]]).colour(colour((low + 0.5) / 100.0))
    };
    let key = Panel::new(" ", "", "% of the true class").x_range(0.0, 1.0).y_range(0.0, 100.0).width(0.25);
    let key = key.x_ticks([(0.0, String::new())]).with_all((0..100).map(shade));
    let figure = Figure::row([panel.with_all(filled.flat_map(cell)).width(1.1), key]);
    Ok(echoform::file::write_atomically(path, figure.to_svg()?.as_bytes())?)
}
