//! The printed tables and `summary.json`.

use echoform::Esn;
use serde_json::{Value, json};

use super::models::NODES;
use super::rows::{Fit, Group, Model, Suite};
use crate::statistics::{mean, quantile};

/// One line per system, with medians over its seeds and the recipe of the first.
pub fn print_systems(group: &Group) {
    println!("\n{}: {} (stable runs)", group.name, group.suite.measure());
    let headings: String = group.models().map(|model| format!("{:>16}", model.name())).collect();
    println!("{:24}{headings}  fit, s  chosen", "");
    for system in group.systems() {
        let cells: String = group.models().map(|model| format!("{:>16}", cell(&system, model))).collect();
        let fit = system.of(Model::Echoform).find_map(|row| row.fit.as_ref());
        let (seconds, chosen) = (system.seconds(Model::Echoform), fit.map(chosen).unwrap_or_default());
        println!("{:24}{cells}{seconds:8.2}  {chosen}", system.name);
    }
}

pub fn print_summary(groups: &[Group]) {
    let models =
        || Model::ALL.into_iter().filter(|&model| groups.iter().any(|group| group.stable(model).1 > 0));
    let line = |label: String, cell: &dyn Fn(Model) -> String, last: String| {
        println!("| {label} | {} | {last} |", models().map(cell).collect::<Vec<_>>().join(" | "));
    };
    println!();
    line("Median (stable runs)".into(), &Model::name, "Our fit, s".into());
    line("---".into(), &|_| "--:".into(), "--:".into());
    let medians = |label: String, group: &Group| {
        line(label, &|model| cell(group, model), format!("{:.2}", group.seconds(Model::Echoform)));
    };
    for group in groups {
        let measure = group.suite.measure();
        if group.suite.is_sample() {
            medians(format!("{}, {measure}", group.name), group);
        } else {
            group.systems().iter().for_each(|one| medians(format!("{}: {}", group.name, one.name), one));
        }
        if group.suite == Suite::Gilpin {
            line(
                format!("{}, mean {measure}", group.name),
                &|model| figure(mean(group.scores(model))),
                "".into(),
            );
        }
    }
}

/// By table and model, or by table, system and model where the systems are no sample.
pub fn summary(groups: &[Group]) -> Value {
    let table = |group: &Group| match group.suite.is_sample() {
        true => statistics(group),
        false => group.systems().iter().map(|system| (system.name, statistics(system))).collect(),
    };
    groups.iter().map(|group| (group.name, table(group))).collect()
}

fn statistics(group: &Group) -> Value {
    let of = |model| {
        let ((stable, runs), scores) = (group.stable(model), || group.scores(model));
        json!({
            "median": group.median(model), "mean": mean(scores()),
            "least": quantile(scores(), 0.0), "most": quantile(scores(), 1.0),
            "stable": stable, "runs": runs, "seconds": group.seconds(model),
        })
    };
    group.models().map(|model| (model.name(), of(model))).collect()
}

fn cell(group: &Group, model: Model) -> String {
    let (median, (stable, runs)) = (figure(group.median(model)), group.stable(model));
    if model == Model::Published { median } else { format!("{median} ({stable}/{runs})") }
}

pub fn figure(value: f64) -> String {
    match value {
        _ if value.is_nan() => String::new(),
        0.0 => "0".into(),
        1e4.. | ..0.01 => format!("{value:.1e}"),
        10.0.. => format!("{value:.1}"),
        _ => format!("{value:.2}"),
    }
}

/// Where a recipe differs from the one that was asked for.
fn chosen(fit: &Fit) -> String {
    let mut changes = Vec::new();
    differences("", &fit.recipe, &json!(Esn::spec(NODES)), &mut changes);
    fit.refusal.as_ref().map_or_else(|| changes.join(" "), |refusal| format!("refused: {refusal}"))
}

fn differences(name: &str, value: &Value, asked: &Value, changes: &mut Vec<String>) {
    match value {
        _ if value == asked || name == "seed" => {}
        Value::Object(fields) => {
            fields.iter().for_each(|(key, field)| differences(key, field, &asked[key], changes));
        }
        Value::Array(items) if !items.is_empty() => {
            items.iter().enumerate().for_each(|(at, item)| differences(name, item, &asked[at], changes));
        }
        Value::Number(number) if number.is_f64() => {
            changes.extend(number.as_f64().map(|number| format!("{name}={}", figure(number))));
        }
        _ => changes.push(format!("{name}={value}")),
    }
}
