//! What `forecast` says of a model, a history and a forecast.

use echoform::file::Model;
use echoform::screen::Outlier;
use echoform::series::{Outlook, SeriesModel};
use echoform_data::table::Series;
use serde_json::{Value, json};

use crate::output::{aligned, note, short};

/// The most bad values, and the most series with cautions, that are named.
const NAMED: usize = 10;

/// Names the first few values that were set aside, each given with its line.
pub fn tell_outliers(outliers: impl Iterator<Item = (usize, Outlier)>, count: usize, names: &[String]) {
    for (line, Outlier { channel, value, expected, .. }) in outliers.take(NAMED) {
        let (name, expected) = (&names[channel], short(expected));
        note(format_args!(
            "line {line}, column {name:?}: {value} is set aside, as about {expected} was expected"
        ));
    }
    if count > NAMED {
        note(format_args!("{} more values are set aside", count - NAMED));
    }
    if count > 0 {
        note("if what was set aside is real, use --trust-all");
    }
}

/// Tells what to know before relying on these forecasts.
pub fn tell_cautions(found: &[(&Series, Outlook)], cautions: &[Vec<String>], names: &[String]) {
    let outliers = found.iter().flat_map(|(series, outlook)| {
        outlook.outliers.iter().map(|&outlier| (series.lines[outlier.step], outlier))
    });
    tell_outliers(outliers.clone(), outliers.count(), names);
    cautions.iter().take(NAMED).flatten().for_each(note);
    if cautions.len() > NAMED {
        note(format_args!("{} more series have such cautions", cautions.len() - NAMED));
    }
}

/// For each column, what was chosen and how it did.
pub fn facts(model: &SeriesModel, names: &[String]) -> Vec<Value> {
    let of_column = |(row, (report, name))| {
        let mut facts = json!(report);
        (facts["name"], facts["seasons"], facts["verdict"]) =
            (json!(name), json!(model.seasons(row)), json!(model.verdict(row)));
        facts["blend"] = model
            .parts(row)
            .iter()
            .map(|part| json!({ "weight": part.weight, "part": part.to_string() }))
            .collect();
        facts
    };
    model.reports().into_iter().zip(names).enumerate().map(of_column).collect()
}

/// The backtest, and in one sentence for each column what won it.
pub fn account(model: &Model, names: &[String]) -> String {
    let model = match model {
        Model::Series(model) => model,
        Model::Collection(collection) => return format!("{}: {}.", names.join(", "), collection.verdict()),
        _ => return String::new(),
    };
    let reports = model.reports();
    let (steps, lead) = (reports[0].backtest_steps, reports[0].backtest_lead);
    let mut rows = vec![["", "seasons", "model", "last value", "seasonal naive"].map(String::from).to_vec()];
    for (row, (report, name)) in reports.iter().zip(names).enumerate() {
        let seasons = Vec::from_iter(
            model.seasons(row).iter().map(|period| ((period * 100.0).round() / 100.0).to_string()),
        );
        let seasons = if seasons.is_empty() { "none".into() } else { seasons.join(", ") };
        let seasonal = report.seasonal_naive_error.map_or("-".into(), short);
        rows.push(vec![
            name.clone(),
            seasons,
            short(report.blend_error),
            short(report.last_value_error),
            seasonal,
        ]);
    }
    let title = format!("Mean absolute error in a backtest on the last {steps} steps, up to {lead} ahead:");
    let failures = model.failures().first().map(|first| {
        format!("{} candidates failed, and have no part; the first: {first}", model.failures().len())
    });
    let verdicts = names.iter().enumerate().map(|(row, name)| format!("{name}: {}.", model.verdict(row)));
    Vec::from_iter([title, aligned(&rows)].into_iter().chain(failures).chain(verdicts)).join("\n")
}
