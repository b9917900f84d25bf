//! The figures of `--plot`.

use std::path::Path;

use anyhow::Result;
use echoform::nalgebra::DMatrix;
use echoform::series::{Anomalies, Hindcast, Outlook, WINDOW};
use echoform_data::table::{self, Table, Times};
use echoform_plot::{BLACK, Corner, Figure, GREY, Panel, Series, WHITE, date_ticks, palette, ramp};

use crate::output::short;

/// Only the first channels and series are drawn, one above the other.
const PANELS: usize = 8;

pub fn save(path: &Path, figure: &Figure) -> Result<()> {
    Ok(echoform::file::write_atomically(path, figure.to_svg()?.as_bytes())?)
}

fn stacked(panels: impl Iterator<Item = Panel>) -> Figure {
    Figure::grid(1, panels.take(PANELS))
}

/// Where the steps of a figure lie along its axis.
struct Timeline {
    panel: Panel,
    /// The first step that is drawn.
    first: usize,
    /// The times, if they are plain numbers.
    numbers: Option<Vec<f64>>,
}

impl Timeline {
    /// The `labels` are those of the steps from the `first` on.
    fn new(title: &str, time: Option<&str>, first: usize, labels: &[String], times: Option<Times>) -> Self {
        let panel = Panel::new(title, time.unwrap_or("step"), "").width(2.0).legend(Corner::UpperLeft);
        let stride = labels.len().div_ceil((60 / labels[0].len().max(1)).clamp(2, 7));
        let spaced = labels.iter().enumerate().skip(stride / 2).step_by(stride);
        let (panel, numbers) = match times {
            Some(Times::Dates(times)) => (panel.x_ticks(date_ticks(&times)), None),
            Some(Times::Numbers(numbers)) => (panel, Some(numbers)),
            None if time.is_some() => {
                (panel.x_ticks(spaced.map(|(at, label)| (at as f64, label.clone()))), None)
            }
            None => (panel, None),
        };
        Self { panel, first, numbers }
    }

    /// For one target of a series, from its `first` step to so many `ahead` of its last.
    fn of(panel: &table::Panel, series: &table::Series, row: usize, first: usize, ahead: usize) -> Self {
        let title = [&series.id[..], &panel.targets[row..=row]].concat().join(" / ");
        let labels = [&series.labels[first..], &series.future[..ahead.min(series.future.len())]].concat();
        let times = panel.times(&labels).filter(|_| series.future.len() >= ahead);
        Self::new(&title, panel.time.as_deref(), first, &labels, times)
    }

    /// The points of a row whose first value is that of step `start`.
    fn points<'a>(
        &'a self,
        values: &'a DMatrix<f64>,
        row: usize,
        start: usize,
    ) -> impl Iterator<Item = (f64, f64)> {
        let drawn =
            (self.first.saturating_sub(start)..values.ncols()).filter(move |&at| !values[(row, at)].is_nan());
        drawn.map(move |at| (self.place(start + at), values[(row, at)]))
    }

    fn place(&self, step: usize) -> f64 {
        self.numbers.as_ref().map_or((step - self.first) as f64, |numbers| numbers[step - self.first])
    }

    /// A forecast from step `origin` in its bands, which start at the point `from`. The key shows it if it is `named`.
    fn outlook(
        &self,
        outlook: &Outlook,
        row: usize,
        origin: usize,
        from: Option<(f64, f64)>,
        named: bool,
    ) -> Vec<Series> {
        let name = |series: Series, label: String| if named { series.label(label) } else { series };
        let line = Series::line(from.into_iter().chain(self.points(&outlook.values, row, origin)))
            .colour(palette(0));
        let mut intervals: Vec<_> = outlook.intervals.iter().collect();
        intervals.sort_by(|one, other| one.level.total_cmp(&other.level));
        let bands = intervals.iter().enumerate().rev().map(|(outward, interval)| {
            let ends =
                self.points(&interval.lower, row, origin).zip(self.points(&interval.upper, row, origin));
            let spans = from
                .map(|(x, y)| (x, y, y))
                .into_iter()
                .chain(ends.map(|(low, high)| (low.0, low.1, high.1)));
            let colour = [palette(0), palette(5), GREY][outward.min(2)];
            name(Series::band(spans).colour(colour), format!("{}% interval", short(100.0 * interval.level)))
        });
        bands.chain([name(line, "forecast".into())]).collect()
    }
}

/// Each answer with its series, once for each target.
fn targets<'a, T>(
    panel: &table::Panel,
    found: &'a [(&'a table::Series, T)],
) -> impl Iterator<Item = (&'a table::Series, &'a T, usize)> {
    let rows = panel.targets.len();
    found.iter().flat_map(move |(series, answer)| (0..rows).map(move |row| (*series, answer, row)))
}

pub fn forecast(path: &Path, panel: &table::Panel, found: &[(&table::Series, Outlook)]) -> Result<()> {
    let draw = |(series, outlook, row): (&table::Series, &Outlook, usize)| {
        let (now, horizon) = (series.labels.len(), outlook.values.ncols());
        let line = Timeline::of(panel, series, row, now.saturating_sub((4 * horizon).max(150)), horizon);
        let past: Vec<_> = line.points(&series.values, row, 0).collect();
        let future = line.outlook(outlook, row, now, past.last().copied(), true);
        line.panel.with(Series::line(past).colour(BLACK).label("history")).with_all(future)
    };
    save(path, &stacked(targets(panel, found).map(draw)))
}

pub fn backtest(path: &Path, panel: &table::Panel, found: &[(&table::Series, Hindcast)]) -> Result<()> {
    let draw = |(series, hindcast, row): (&table::Series, &Hindcast, usize)| {
        let (origins, horizon) = (&hindcast.origins, hindcast.outlooks[0].values.ncols());
        let line = Timeline::of(panel, series, row, origins[0].saturating_sub((2 * horizon).max(20)), 0);
        // Forecasts that overlap would hide each other.
        let apart = origins.get(1).map_or(1, |second| horizon.div_ceil(second - origins[0]));
        let forecasts =
            origins.iter().zip(&hindcast.outlooks).step_by(apart).flat_map(|(&origin, outlook)| {
                let last = (line.place(origin - 1), series.values[(row, origin - 1)]);
                line.outlook(outlook, row, origin, Some(last), origin == origins[0])
            });
        let outcome = Series::line(line.points(&series.values, row, 0)).colour(BLACK).label("outcome");
        line.panel.clone().with(outcome).with_all(forecasts)
    };
    save(path, &stacked(targets(panel, found).map(draw)))
}

pub fn anomalies(
    path: &Path,
    panel: &table::Panel,
    found: &[(&table::Series, Anomalies)],
    threshold: f64,
) -> Result<()> {
    let draw = |(series, anomalies, row): (&table::Series, &Anomalies, usize)| {
        let line = Timeline::of(panel, series, row, series.labels.len().saturating_sub(WINDOW), 0);
        let flagged = series
            .values
            .zip_map(&anomalies.scores, |value, score| if score >= threshold { value } else { f64::NAN });
        line.panel.clone().with_all([
            Series::line(line.points(&series.values, row, 0)).colour(GREY).label("data"),
            Series::points(line.points(&flagged, row, 0)).colour(palette(1)).label("anomaly"),
        ])
    };
    save(path, &stacked(targets(panel, found).map(draw)))
}

/// The targets are the columns of the table after so many `inputs`.
pub fn fit(
    path: &Path,
    table: &Table,
    inputs: usize,
    labels: &[String],
    [truth, fitted]: [&DMatrix<f64>; 2],
) -> Result<()> {
    let draw = |(row, name): (usize, &String)| {
        let line = Timeline::new(name, table.time_name(), 0, labels, table.times(labels));
        line.panel.clone().with_all([
            Series::line(line.points(truth, row, 0)).colour(BLACK).label("data"),
            Series::dashed(line.points(fitted, row, 0)).colour(palette(1)).label("model"),
        ])
    };
    save(path, &stacked(table.names()[inputs..].iter().enumerate().map(draw)))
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
    save(path, &Figure::row([panel.with_all(filled.flat_map(cell)).width(1.1), key]))
}
