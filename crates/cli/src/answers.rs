//! Telling of the series of a table that have no answer.

use anyhow::{Result, anyhow};
use echoform::Error;
use echoform_data::table::{Panel, Series};
use serde_json::{Map, Value, json};

use crate::familiar::with_name;
use crate::input::with_flags;
use crate::output::note;

/// The most series whose failure is told.
const TOLD: usize = 20;

/// The series that have an answer, and why the others have none.
pub struct Answers<'a, T> {
    pub found: Vec<(&'a Series, T)>,
    failures: Vec<(&'a [String], String)>,
}

impl<'a, T> Answers<'a, T> {
    /// Tells of the failures. It is an error if there is nothing else.
    pub fn new(panel: &'a Panel, results: Vec<echoform::Result<T>>) -> Result<Self> {
        let unread = panel.failures.iter().map(|(id, error)| (&id[..], with_flags(error)));
        let (mut found, mut failures) = (Vec::new(), Vec::from_iter(unread));
        for (series, result) in panel.series.iter().zip(results) {
            match result {
                Ok(answer) => found.push((series, answer)),
                Err(error) => {
                    failures.push((&series.id, in_table(error, &panel.targets, series).to_string()))
                }
            }
        }
        if found.is_empty() && panel.ids.is_empty() {
            return Err(anyhow!(failures.swap_remove(0).1));
        }
        for (id, reason) in failures.iter().take(TOLD) {
            note(format_args!("{}: left out: {reason}", id.join(" / ")));
        }
        let (failed, all) = (failures.len(), failures.len() + found.len());
        anyhow::ensure!(failed < all, "none of the {all} series could be used");
        if failed > 0 {
            note(format_args!("{failed} of the {all} series are left out"));
        }
        Ok(Self { found, failures })
    }

    pub fn failures(&self, panel: &Panel) -> Value {
        self.failures
            .iter()
            .map(|(id, reason)| json!({ "id": id_json(&panel.ids, id), "reason": reason }))
            .collect()
    }
}

/// Names the line and the column in place of the step and the channel.
fn in_table(error: Error, names: &[String], series: &Series) -> anyhow::Error {
    match error {
        Error::OutsideWarp { step, channel, value } => anyhow!(
            "line {}, column {:?}: {value} is outside the model's logarithm or root; run `echoform forecast` on this file, or if it is a code for no value, give --missing={value}",
            series.lines[step],
            names[channel]
        ),
        other => with_name(other, names),
    }
}

pub fn id_json(names: &[String], id: &[String]) -> Map<String, Value> {
    names.iter().cloned().zip(id.iter().map(|cell| json!(cell))).collect()
}
