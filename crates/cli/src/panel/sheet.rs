//! The columns and rows of each kind of answer.

use echoform::series::{Anomalies, Hindcast, Outlook};
use echoform_data::table::{Panel, Series};

/// One cell of a [`Sheet`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Cell<'a> {
    /// Such as a label of the time column.
    Text(&'a str),
    /// A count, or a flag.
    Whole(usize),
    /// NaN is an empty cell.
    Number(f64),
}

/// A table of answers, without the identifiers that stand before its columns.
pub struct Sheet<'a> {
    /// The names of the columns.
    pub header: Vec<String>,
    /// Each row, with the series that it belongs to.
    pub rows: Box<dyn Iterator<Item = (&'a Series, Vec<Cell<'a>>)> + 'a>,
}

impl<'a> Sheet<'a> {
    /// The time where it is regular, each target's forecast, and the ends of its intervals.
    pub fn of_forecasts(panel: &'a Panel, outlooks: &'a [(&'a Series, Outlook)], levels: &[f64]) -> Self {
        let time = panel.time.clone().filter(|_| outlooks.iter().all(|pair| !pair.0.future.is_empty()));
        let (timed, counted) = (time.is_some(), time.is_none() && !panel.ids.is_empty());
        let ends = panel.targets.iter().flat_map(|name| interval_names(name, levels));
        let header =
            time.into_iter().chain(counted.then(|| "ahead".into())).chain(panel.targets.clone()).chain(ends);
        let rows = outlooks.iter().flat_map(move |(series, outlook)| {
            (0..outlook.values.ncols()).map(move |step| {
                let time = timed
                    .then(|| Cell::Text(&series.future[step]))
                    .or(counted.then_some(Cell::Whole(step + 1)));
                let values = (0..panel.targets.len()).map(|row| Cell::Number(outlook.values[(row, step)]));
                let ends = (0..panel.targets.len()).flat_map(|row| interval_ends(outlook, (row, step)));
                (*series, time.into_iter().chain(values).chain(ends).collect())
            })
        });
        Self { header: header.collect(), rows: Box::new(rows) }
    }

    /// The time, that of the last step that the forecast knew, and the steps between. Then for each target the outcome,
    /// the forecast and the ends of its intervals.
    pub fn of_backtests(panel: &'a Panel, hindcasts: &'a [(&'a Series, Hindcast)], levels: &[f64]) -> Self {
        let of_target = |name: &'a String| {
            [name.clone(), format!("{name}_forecast")].into_iter().chain(interval_names(name, levels))
        };
        let times = [panel.time.as_deref().unwrap_or("step"), "origin", "ahead"].map(String::from);
        let header = times.into_iter().chain(panel.targets.iter().flat_map(of_target)).collect();
        let time = |series: &'a Series, step: usize| match panel.time {
            Some(_) => Cell::Text(&series.labels[step]),
            None => Cell::Whole(series.steps - series.labels.len() + step + 1),
        };
        let forecasts = hindcasts.iter().flat_map(|(series, hindcast)| {
            hindcast
                .origins
                .iter()
                .zip(&hindcast.outlooks)
                .map(|(&origin, outlook)| (*series, origin, outlook))
        });
        let rows = forecasts.flat_map(move |(series, origin, outlook)| {
            (0..outlook.values.ncols()).map(move |step| {
                let mut cells =
                    vec![time(series, origin + step), time(series, origin - 1), Cell::Whole(step + 1)];
                for row in 0..panel.targets.len() {
                    cells.extend(
                        [series.values[(row, origin + step)], outlook.values[(row, step)]].map(Cell::Number),
                    );
                    cells.extend(interval_ends(outlook, (row, step)));
                }
                (series, cells)
            })
        });
        Self { header, rows: Box::new(rows) }
    }

    /// The [cells](anomaly_cells) of each row that the file has.
    pub fn of_anomalies(panel: &'a Panel, found: &'a [(&'a Series, Anomalies)], threshold: f64) -> Self {
        let rows = found.iter().flat_map(move |(series, anomalies)| {
            (0..series.lines.len()).filter(|&step| series.lines[step] > 0).map(move |step| {
                let pairs = (0..panel.targets.len())
                    .map(|row| [series.values[(row, step)], anomalies.expected[(row, step)]]);
                let label = panel.time.as_ref().map(|_| series.labels[step].as_str());
                (*series, anomaly_cells(label, pairs, anomalies.score(step), threshold))
            })
        });
        Self { header: anomaly_header(panel), rows: Box::new(rows) }
    }
}

/// The names of the [`anomaly_cells`].
pub fn anomaly_header(panel: &Panel) -> Vec<String> {
    let pairs = panel.targets.iter().flat_map(|name| [name.clone(), format!("{name}_expected")]);
    let own = ["score", "anomaly"].map(|name| {
        match panel.targets.iter().chain(&panel.ids).any(|taken| taken == name) {
            true => format!("{name}_found"),
            false => name.into(),
        }
    });
    panel.time.iter().cloned().chain(pairs).chain(own).collect()
}

/// The time, each value beside what was expected, the row's score and its flag.
pub fn anomaly_cells(
    label: Option<&str>,
    pairs: impl Iterator<Item = [f64; 2]>,
    score: f64,
    threshold: f64,
) -> Vec<Cell<'_>> {
    let numbers = pairs.flatten().chain([score]).map(Cell::Number);
    label
        .map(Cell::Text)
        .into_iter()
        .chain(numbers)
        .chain([Cell::Whole(usize::from(score >= threshold))])
        .collect()
}

/// With several levels, each name ends in its percentage.
fn interval_names(name: &str, levels: &[f64]) -> Vec<String> {
    let suffix = |level: f64| {
        if levels.len() > 1 { format!("_{}", (level * 1e6).round() / 1e4) } else { String::new() }
    };
    levels
        .iter()
        .flat_map(|&level| ["lower", "upper"].map(|end| format!("{name}_{end}{}", suffix(level))))
        .collect()
}

fn interval_ends<'a>(outlook: &Outlook, at: (usize, usize)) -> impl Iterator<Item = Cell<'a>> {
    outlook
        .intervals
        .iter()
        .flat_map(move |interval| [interval.lower[at], interval.upper[at]].map(Cell::Number))
}
