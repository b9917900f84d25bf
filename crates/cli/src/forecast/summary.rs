//! What `forecast` says of a model, a history and a forecast.

use anyhow::anyhow;
use echoform::Error;
use echoform::screen::Outlier;
use echoform::series::{Method, Outlook, Part, SeriesModel, Warp};
use echoform_data::table::Block;
use serde_json::{Value, json};

use crate::familiar::with_name;
use crate::output::{aligned, note, short};

/// Names the first few values that were set aside, by the line that holds each step.
pub fn tell_outliers(outliers: &[Outlier], names: &[String], line_of: impl Fn(usize) -> usize) {
    const NAMED: usize = 10;
    for &Outlier { channel, step, value, expected, .. } in outliers.iter().take(NAMED) {
        let (line, name, expected) = (line_of(step), &names[channel], short(expected));
        note(format_args!(
            "line {line}, column {name:?}: {value} is set aside, as about {expected} was expected"
        ));
    }
    if outliers.len() > NAMED {
        note(format_args!("{} more values are set aside", outliers.len() - NAMED));
    }
    if !outliers.is_empty() {
        note("if what was set aside is real, use --trust-all");
    }
}

/// Names the line and the column in place of the step and the channel.
pub fn in_table(error: Error, names: &[String], history: &Block) -> anyhow::Error {
    match error {
        Error::OutsideWarp { step, channel, value } => anyhow!(
            "line {}, column {:?}: {value} is outside the model's logarithm or root; run `echoform forecast` on this file, or if it is a code for no value, give --missing={value}",
            history.lines[step],
            names[channel]
        ),
        other => with_name(other, names),
    }
}

/// What to know before relying on a forecast.
pub fn cautions(model: &SeriesModel, outlook: &Outlook, names: &[String], history: &Block) -> Vec<String> {
    let (report, horizon, mut cautions) = (model.reports()[0], outlook.values.ncols(), Vec::new());
    if report.is_short_for(horizon) {
        cautions.push(format!(
            "caution: the backtest is too short to vouch for this forecast and its intervals: it has {} steps, and looks {} of the {horizon} ahead",
            report.backtest_steps, report.backtest_lead.min(horizon)
        ));
    }
    let begins = |row| history.values.row(row).iter().position(|value| !value.is_nan()).unwrap_or(0);
    if let Some(late) = (0..names.len()).max_by_key(|&row| begins(row))
        && (0..names.len()).any(|row| begins(row) < begins(late))
    {
        cautions.push(format!(
            "{} begins on line {}, so no column's earlier rows are used; choose --columns to use them",
            names[late],
            history.lines[begins(late)]
        ));
    }
    if outlook.diverged > 0 {
        cautions.push(format!("{} of the reservoirs diverged, and were left out", outlook.diverged));
    }
    for (row, name) in names.iter().enumerate() {
        let last = history.values.row(row).iter().rposition(|value| !value.is_nan());
        if outlook.outliers.iter().any(|outlier| (outlier.channel, Some(outlier.step)) == (row, last)) {
            cautions.push(format!(
                "{name}: the last value is set aside, but the intervals also cover its being real"
            ));
        }
        if outlook.dropped[row] > 0.0 {
            let share = 100.0 * outlook.dropped[row];
            cautions
                .push(format!("{name}: {share:.0}% of the model left the plausible range, and was dropped"));
        }
        if outlook.floored[row] {
            cautions.push(format!("{name}: the forecast stops at 0, since no value so far is negative"));
        }
    }
    cautions
}

fn described(part: &Part) -> String {
    let transform = match part.warp {
        Warp::Log => " (log)",
        Warp::Root => " (root)",
        _ => "",
    };
    let reservoirs = part.reservoirs.first().map_or(String::new(), |first| {
        format!("{} reservoirs of {} nodes on ", part.reservoirs.len(), first.esn().nodes())
    });
    format!("{reservoirs}{}{transform}", part.treatment)
}

/// For each column, what was chosen and how it did.
pub fn facts(model: &SeriesModel, names: &[String]) -> Vec<Value> {
    let of_column = |(row, (report, name))| {
        let mut facts = json!(report);
        facts["name"] = json!(name);
        facts["blend"] = model
            .parts(row)
            .iter()
            .map(|part| json!({ "weight": part.weight, "part": described(part) }))
            .collect();
        facts
    };
    model.reports().into_iter().zip(names).enumerate().map(of_column).collect()
}

/// The backtest and its outcome, in words.
pub fn account(model: &SeriesModel, names: &[String]) -> String {
    let reports = model.reports();
    let (steps, lead) = (reports[0].backtest_steps, reports[0].backtest_lead);
    let mut rows = vec![["", "season", "model", "last value", "seasonal naive"].map(String::from).to_vec()];
    let mut verdicts = Vec::new();
    for (row, (report, name)) in reports.iter().zip(names).enumerate() {
        let season = report.season.map_or("none".into(), |period| period.to_string());
        let seasonal = report.seasonal_naive_error.map_or("-".into(), short);
        rows.push(vec![
            name.clone(),
            season,
            short(report.blend_error),
            short(report.last_value_error),
            seasonal,
        ]);
        let parts = model.parts(row);
        let heaviest: Vec<_> = parts
            .iter()
            .take(3)
            .map(|part| format!("{:.0}% {}", 100.0 * part.weight, described(part)))
            .collect();
        let more = if parts.len() > 3 { format!(" and {} more", parts.len() - 3) } else { String::new() };
        verdicts.push(match report.method {
            Method::Blend => {
                let naive = report.last_value_error.min(report.seasonal_naive_error.unwrap_or(f64::MAX));
                let measure =
                    if report.blend_error > naive { " by squared error, or over all columns" } else { "" };
                format!("{name}: the model wins the backtest{measure}. It is {}{more}", heaviest.join(", "))
            }
            naive => format!("{name}: the {naive} forecast wins the backtest, so that is the one given"),
        });
    }
    let title = format!("Mean absolute error in a backtest on the last {steps} steps, up to {lead} ahead:");
    [title, aligned(&rows), verdicts.join("\n")].join("\n")
}
