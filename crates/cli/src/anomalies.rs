//! `echoform anomalies`.

use std::cell::RefCell;
use std::path::PathBuf;

use anyhow::{Context, Result};
use echoform::series::{self, Monitor};
use echoform_data::table::{Panel, Row, Series};

use crate::answers::Answers;
use crate::chart;
use crate::destination::{check_outputs, svg};
use crate::given::Given;
use crate::input::{Format, Prompting, STDIN, in_file, tell};
use crate::output::{aligned, list, note, short};
use crate::panel::{self, Sheet, anomaly_cells, anomaly_header};
use crate::printer::{Printer, print_sheet};
use crate::task::Source;

/// The events that standard error lists.
const LISTED: usize = 10;
/// Flagged rows that are at most this many steps apart are one event.
const APART: usize = 12;

/// Score each row by how far it is from its one-step forecast, and flag the unusual ones
///
/// Prints CSV: any identifiers, the time, each column beside NAME_expected, the score, and 1 for an anomaly. Standard
/// input is answered line by line, from earlier rows alone.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  echoform anomalies traffic.csv --plot traffic.svg
  tail -n +1 -f sensors.csv | echoform anomalies - --columns pressure")]
pub struct Anomalies {
    #[command(flatten)]
    source: Source,
    /// The score from which a row is flagged
    #[arg(long, value_name = "SCORE", default_value_t = 1.0, value_parser = threshold)]
    threshold: f64,
    /// Draw the series with its flagged rows
    #[arg(long, value_name = "FILE.svg", value_parser = svg)]
    plot: Option<PathBuf>,
    /// Print one JSON object a line in place of CSV
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    format: Format,
}

fn threshold(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|&score| score > 0.0).ok_or("it must be a number above 0")
}

impl Anomalies {
    pub fn run(self, given: &Given) -> Result<()> {
        let file = &self.source.file;
        if file == STDIN {
            given.refuse(&["plot"], "a stream")?;
            return self.stream().map_err(in_file(file));
        }
        check_outputs(None, self.plot.as_ref(), &[file])?;
        let panel = self.format.panel(file, &self.source.form())?;
        let answers = Answers::new(&panel, panel::anomalies(&panel))?;
        note(self.summary(&panel, &answers.found));
        if let Some(path) = &self.plot {
            chart::anomalies(path, &panel, &answers.found, self.threshold)?;
        }
        print_sheet(&panel, Sheet::of_anomalies(&panel, &answers.found, self.threshold), self.json)
    }

    fn summary(&self, panel: &Panel, found: &[(&Series, series::Anomalies)]) -> String {
        let (mut events, mut flagged) = (Vec::new(), 0);
        for (series, anomalies) in found {
            let steps = Vec::from_iter(
                (0..series.lines.len()).filter(|&step| anomalies.score(step) >= self.threshold),
            );
            flagged += steps.len();
            for event in steps.chunk_by(|one, next| next - one <= APART) {
                let place = |step: usize| match panel.time {
                    Some(_) => series.labels[step].clone(),
                    None => format!("line {}", series.lines[step]),
                };
                let score = event.iter().map(|&step| anomalies.score(step)).fold(0.0, f64::max);
                let start = [&series.id[..], &[place(event[0])]].concat().join(" / ");
                events.push((
                    score,
                    vec![start, place(event[event.len() - 1]), event.len().to_string(), short(score)],
                ));
            }
        }
        let rows = found.iter().flat_map(|pair| &pair.0.lines).filter(|&&line| line > 0).count();
        if events.is_empty() {
            return format!("none of the {rows} rows is flagged");
        }
        let title =
            format!("Flagged: {flagged} of the {rows} rows. Events: {}. The strongest:", events.len());
        events.sort_by(|one, other| other.0.total_cmp(&one.0));
        let header = ["from", "to", "rows", "score"].map(String::from).to_vec();
        let rows =
            Vec::from_iter([header].into_iter().chain(events.into_iter().take(LISTED).map(|event| event.1)));
        format!("{title}\n{}", aligned(&rows))
    }

    fn stream(&self) -> Result<()> {
        let (printer, mut monitors) = (RefCell::new(None), Vec::<Vec<Monitor>>::new());
        let start = |panel: Panel| {
            note(format_args!("{}: scores begin once a series has 32 values", list(&panel.targets)));
            printer.replace(Some(Printer::new(&panel.ids, &anomaly_header(&panel), self.json)?));
            anyhow::Ok(panel.time.is_some())
        };
        let take = |timed: &mut bool, series: usize, id: &[String], row: Row| {
            monitors
                .resize_with(monitors.len().max(series + 1), || vec![Monitor::default(); row.values.len()]);
            let observed = |at: usize| if row.filled.contains(&at) { f64::NAN } else { row.values[at] };
            let surprises =
                monitors[series].iter_mut().enumerate().map(|(at, monitor)| monitor.observe(observed(at)));
            let surprises = surprises.collect::<Result<Vec<_>, _>>();
            let surprises = surprises.map_err(|error| anyhow::anyhow!("line {}: {error}", row.line))?;
            if row.line == 0 {
                return Ok(());
            }
            let score = surprises.iter().map(|surprise| surprise.score).fold(f64::NAN, f64::max);
            let pairs = surprises.iter().enumerate().map(|(at, surprise)| [observed(at), surprise.expected]);
            let cells = anomaly_cells(timed.then_some(row.label), pairs, score, self.threshold);
            printer.borrow_mut().as_mut().context("the stream has no header")?.write(id, cells)
        };
        let flush = || printer.borrow_mut().iter_mut().try_for_each(Printer::flush);
        let (_, notes) = self.source.form().stream(Prompting(flush), &self.format.options(), start, take)?;
        tell(&self.source.file, &notes);
        Ok(flush()?)
    }
}
