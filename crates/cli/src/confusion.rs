//! The report of `classify`: an accuracy and a confusion matrix.

use std::path::Path;

use anyhow::{Result, ensure};
use echoform::metrics;
use echoform_data::Labelled;
use serde_json::json;

use crate::chart;
use crate::output::{aligned, list, note, print, print_json};

pub const MAX_CLASSES: usize = 1000;

pub fn report(
    predicted: &[usize],
    Labelled { labels, classes, .. }: &Labelled,
    cross_validated: bool,
    plot: Option<&Path>,
    json: bool,
) -> Result<()> {
    let accuracy = metrics::accuracy(predicted, labels)?;
    let counts = metrics::confusion(predicted, labels, classes.len())?;
    let (right, total) = (counts.trace(), labels.len());
    let measure = if cross_validated { "Cross-validated accuracy" } else { "Accuracy" };
    let title = format!("{measure}: {:.2}% ({right} of {total})", 100.0 * accuracy);
    plot.map_or(Ok(()), |path| chart::confusion(path, &title, classes, &counts))?;
    let rows: Vec<Vec<_>> = counts.row_iter().map(|row| row.iter().copied().collect()).collect();
    if json {
        return print_json(&json!({
            "accuracy": accuracy, "correct": right, "total": total, "cross_validated": cross_validated,
            "classes": classes, "confusion": rows,
        }));
    }
    let mut table = vec![[&["true \\ predicted".into()], &classes[..]].concat()];
    let line = |(class, row): (&String, &Vec<usize>)| {
        [class.clone()].into_iter().chain(row.iter().map(usize::to_string)).collect()
    };
    table.extend(classes.iter().zip(&rows).map(line));
    print(format_args!("{title}\n\nConfusion matrix:\n{}", aligned(&table)))
}

/// Numbers a test set's labels by the training `classes`. No model can name a class that is not among them.
pub fn with_new_classes_last(test: Labelled, classes: &[String]) -> Result<Labelled> {
    let is_new = |&(label, name): &(usize, &String)| !classes.contains(name) && test.labels.contains(&label);
    let new: Vec<_> = test.classes.iter().enumerate().filter(is_new).map(|(_, name)| name.clone()).collect();
    ensure!(new != [""], "the test set has no classes; to label it, give --save and run `echoform predict`");
    ensure!(
        new.len() <= MAX_CLASSES && test.labels.iter().any(|&label| classes.contains(&test.classes[label])),
        "the test set's classes ({}) are not among the training classes ({})",
        list(&new),
        list(classes)
    );
    if !new.is_empty() {
        note(format_args!("not among the training classes, so counted as wrong: {}", list(&new)));
    }
    Ok(test.with_classes(&[classes, &new].concat())?)
}
