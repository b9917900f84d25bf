//! The tables and the figure of `bench-peers`.

use std::collections::{BTreeMap, BTreeSet};

use echoform_plot::{BLACK, Figure, Panel, Series};

use super::bench::Row;
use crate::timing::duration;

fn by_job(rows: &[Row]) -> impl Iterator<Item = &[Row]> {
    rows.chunk_by(|a, b| a.job == b.job)
}

/// Two digits, which is all that a timing holds.
fn ratio(speedup: f64) -> String {
    format!("{speedup:.*}×", (1.0 - speedup.log10().floor()).max(0.0) as usize)
}

/// A Markdown table with a line for each row.
pub(super) fn every_case(rows: &[Row]) -> String {
    let lines = rows.iter().map(|Row { job, nodes, case, seconds, peer, peer_seconds, speedup, .. }| {
        let (ours, theirs) = (duration(*seconds), duration(*peer_seconds));
        format!("| `{job}` | {nodes} | {case} | {ours} | {peer} | {theirs} | {} |\n", ratio(*speedup))
    });
    let header =
        "| Job | N | Case | echoform | Fastest peer | Its time | Speedup |\n|---|--:|---|--:|---|--:|--:|\n";
    lines.fold(header.to_owned(), |table, line| table + &line)
}

/// The manual's table: each job's least and greatest speedup, and the case that gives the least.
pub(super) fn ranges(rows: &[Row]) -> String {
    let lines = by_job(rows).map(|rows| {
        let mut sorted = Vec::from_iter(rows);
        sorted.sort_by(|a, b| a.speedup.total_cmp(&b.speedup));
        let (Row { job, nodes, case, speedup, .. }, greatest) = (sorted[0], sorted[sorted.len() - 1].speedup);
        let mut range = vec![ratio(*speedup), ratio(greatest)];
        range.dedup();
        // A peer's name may end in the form that it took, in brackets.
        let peers = BTreeSet::from_iter(rows.iter().filter_map(|row| row.peer.split(" (").next()));
        let (range, peers) = (range.join(" to "), Vec::from_iter(peers).join(", "));
        format!("| `{job}` | {range} | {peers} | N = {nodes}, {case} |\n")
    });
    let header = "| Job | Speedup | Fastest peers | Least at |\n|---|--:|---|---|\n";
    lines.fold(header.to_owned(), |table, line| table + &line)
}

/// The panel that shows a job.
fn family(job: &str) -> &'static str {
    match job {
        "run" | "step" | "forecast" | "batch" => "Running",
        "build" | "fit_cholesky" | "fit_default" | "rls" => "Fitting",
        "and" | "or" | "generate" | "load_patterns" | "aperture_sweep" => "Conceptors",
        _ if job.starts_with("python") || job == "command" => "Python and the command",
        _ if job.starts_with("threads") => "Two threads over one",
        _ => "Searches and parity",
    }
}

pub(super) fn figure(rows: &[Row]) -> Figure {
    let mut families = BTreeMap::<_, Vec<_>>::new();
    by_job(rows).for_each(|rows| families.entry(family(&rows[0].job)).or_default().push(rows));
    let panels = families.into_iter().map(|(title, jobs)| {
        let points = |rows: &[Row]| {
            Series::points(rows.iter().map(|row| (row.nodes as f64, row.speedup))).label(&rows[0].job)
        };
        let greatest = jobs.iter().copied().flatten().map(|row| row.speedup).fold(1.0, f64::max);
        // The upper part is left to the legend.
        Panel::new(title, "N", "speedup")
            .with_all(jobs.into_iter().map(points))
            .with(Series::dashed([(4.0, 1.0), (4000.0, 1.0)]).colour(BLACK))
            .log_x()
            .log_y()
            .y_range(0.4, 3.0 * greatest.powf(1.6))
    });
    Figure::grid(3, panels)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_names_its_worst_case_even_if_that_is_a_loss() {
        let row = |job: &str, nodes, peer: &str, speedup| Row {
            job: job.into(),
            nodes,
            case: "short".into(),
            seconds: 1.0,
            peer: peer.into(),
            peer_seconds: speedup,
            speedup,
            peers: Default::default(),
        };
        let rows = [
            row("fit", 7, "B (x)", 12.4),
            row("fit", 99, "A", 0.672),
            row("fit", 9, "B (y)", 3.0),
            row("run", 5, "A", 2.26),
        ];
        let table = ranges(&rows);
        let expected =
            ["| `fit` | 0.67× to 12× | A, B | N = 99, short |", "| `run` | 2.3× | A | N = 5, short |"];
        assert_eq!(Vec::from_iter(table.lines().skip(2)), expected);
    }
}
