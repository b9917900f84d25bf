//! The table of accuracies and times, and the plot of one against the other.

use std::collections::HashMap;

use anyhow::Result;
use echoform_plot::{Corner, Figure, Panel, Series, palette};
use serde_json::json;

use crate::experiment::Run;
use crate::timing::duration;

/// An accuracy, and the CPU seconds if it was measured here.
type Score = (f64, Option<f64>);

#[derive(Default)]
pub struct Table<'a> {
    sets: Vec<&'a str>,
    methods: Vec<&'a str>,
    scores: HashMap<(&'a str, &'a str), Score>,
}

impl<'a> Table<'a> {
    pub fn new(scores: impl Iterator<Item = (&'a str, &'a str, Score)>) -> Self {
        let mut table = Self::default();
        for (set, method, score) in scores {
            for (names, name) in [(&mut table.sets, set), (&mut table.methods, method)] {
                if !names.contains(&name) {
                    names.push(name);
                }
            }
            table.scores.insert((set, method), score);
        }
        table
    }

    /// The sets on which every method has a score.
    fn common(&self) -> Vec<&'a str> {
        let is_common =
            |&set: &&str| self.methods.iter().all(|&method| self.scores.contains_key(&(set, method)));
        self.sets.iter().copied().filter(is_common).collect()
    }

    /// The mean accuracy and the geometric mean of the times on the common sets.
    fn mean(&self, method: &'a str) -> Score {
        let scores = Vec::from_iter(self.common().into_iter().map(|set| self.scores[&(set, method)]));
        let logs: Option<f64> = scores.iter().map(|score| score.1.map(f64::ln)).sum();
        let count = scores.len() as f64;
        (scores.iter().map(|score| score.0).sum::<f64>() / count, logs.map(|sum| (sum / count).exp()))
    }
}

pub fn write(run: &Run, table: &Table) -> Result<()> {
    let cell = |&(accuracy, seconds): &Score| {
        format!(
            "{accuracy:.4}{}",
            seconds.map_or(String::new(), |seconds| format!(" in {}", duration(seconds)))
        )
    };
    println!("| Set | {} |\n|---|{}", table.methods.join(" | "), "--:|".repeat(table.methods.len()));
    for &set in &table.sets {
        let cells =
            table.methods.iter().map(|&method| table.scores.get(&(set, method)).map_or(String::new(), cell));
        println!("| {set} | {} |", Vec::from_iter(cells).join(" | "));
    }
    let (means, count) =
        (Vec::from_iter(table.methods.iter().map(|method| table.mean(method))), table.common().len());
    println!("| Mean of {count} | {} |", Vec::from_iter(means.iter().map(cell)).join(" | "));

    let methods = || table.methods.iter().zip(&means);
    let rows =
        methods().map(|(method, mean)| json!({ "method": method, "accuracy": mean.0, "seconds": mean.1 }));
    run.write_summary(&json!({ "sets": count, "methods": Vec::from_iter(rows) }))?;
    let timed = methods().filter_map(|(method, &(accuracy, seconds))| Some((method, (seconds?, accuracy))));
    let points = timed
        .enumerate()
        .map(|(number, (&method, point))| Series::points([point]).label(method).colour(palette(number)));
    let panel = Panel::new(
        format!("{count} sets"),
        "CPU seconds to fit and predict, geometric mean",
        "mean accuracy",
    );
    run.write_figure(
        "archive.svg",
        &Figure::row([panel.log_x().width(1.6).legend(Corner::LowerRight).with_all(points)]),
    )
}
