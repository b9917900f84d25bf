//! `reproduce-vowels`: the conceptor classifier on the Japanese Vowels, or another problem of the UEA/UCR archive.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use echoform::evidence::{SequenceClassifier, SequenceSpec};
use echoform_data::Labelled;
use echoform_plot::{BLACK, Corner, Figure, Panel, Series};
use echoform_tasks::patterns::Settings;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::trials::{Trial, measure_trials, numbered};
use crate::experiment::{Experiment, Reservoirs, Run};
use crate::read;
use crate::statistics::{mean, quantile};

const ROWS: &str = "vowels.jsonl";
/// Each variant's name, its key in the summary, and Jaeger's mean errors on the vowels.
const VARIANTS: [(&str, &str, &str); 4] = [
    ("published, basic", "basic", "4.9"),
    ("published, refined", "refined", "3.4"),
    ("default", "default", ""),
    ("default, one class added later", "added_later", ""),
];

/// The flags of `reproduce-vowels`.
#[derive(Debug, clap::Args)]
pub struct Vowels {
    /// The folder with JapaneseVowels_TRAIN.ts and JapaneseVowels_TEST.ts, from the UEA/UCR archive
    #[arg(long, value_name = "DIR")]
    data: PathBuf,
    /// The problem's name in those files' names
    #[arg(long, default_value = "JapaneseVowels")]
    problem: String,
    #[command(flatten)]
    reservoirs: Reservoirs<50, 5>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Row {
    /// A position in `VARIANTS`.
    variant: usize,
    reservoir: u32,
    /// The share of the training set that cross-validation got wrong.
    held_out_error: Option<f64>,
    test_errors: usize,
    test_size: usize,
    /// Of the test sequences of known classes, and of the class that was yet to be added.
    novelty: [Vec<f64>; 2],
}

fn classify(trial: Trial, train: &Labelled, test: &Labelled) -> Result<Vec<Row>> {
    let Trial { settings, reservoir, seed } = trial;
    let row = |variant, model: &SequenceClassifier, truth: &[usize]| -> Result<Row> {
        let found = model.predict_many(&test.sequences)?;
        let test_errors = found.iter().zip(truth).filter(|(found, truth)| found != truth).count();
        let (held_out_error, test_size) = (model.vectors().held_out_error(), truth.len());
        Ok(Row { variant, reservoir, held_out_error, test_errors, test_size, novelty: Default::default() })
    };
    let whole = |variant, spec: &SequenceSpec| {
        row(variant, &spec.fit(&train.sequences, &train.labels)?, &test.labels)
    };
    if settings == Settings::Published {
        let refined = SequenceSpec::published().seed(seed);
        let basic = refined.clone().vectors(refined.vectors.refined(false));
        return Ok(vec![whole(0, &basic)?, whole(1, &refined)?]);
    }

    // The labels are rotated, so that each class in turn is the last, which is added later.
    let (spec, last) = (SequenceSpec::default().seed(seed), train.classes.len() - 1);
    let rotated = |set: &Labelled| {
        Vec::from_iter(set.labels.iter().map(|label| (label + reservoir as usize) % (last + 1)))
    };
    let (late, early): (Vec<_>, Vec<_>) =
        train.sequences.iter().zip(rotated(train)).partition(|pair| pair.1 == last);
    let (sequences, labels): (Vec<_>, Vec<_>) = early.into_iter().unzip();
    let (mut model, truth, mut novelty) =
        (spec.fit(sequences, &labels)?, rotated(test), [Vec::new(), Vec::new()]);
    for (score, &label) in model.novelty(&test.sequences)?.into_iter().zip(&truth) {
        novelty[usize::from(label == last)].push(score);
    }
    model.add_class(late.into_iter().map(|pair| pair.0))?;
    Ok(vec![whole(2, &spec)?, Row { novelty, held_out_error: None, ..row(3, &model, &truth)? }])
}

impl Experiment for Vowels {
    const NAME: &str = "vowels";

    fn measure(&self, run: &Run) -> Result<()> {
        let [train, test] = read::archive(&self.data, &self.problem)?;
        ensure!(train.classes.len() >= 2, "the problem has one class, but needs at least two");
        measure_trials(run, ROWS, self.reservoirs.count(run), |trial| classify(trial, &train, &test))
    }

    fn report(&self, run: &Run) -> Result<()> {
        let rows: Vec<Row> = run.read_rows(ROWS)?;
        let size = rows.first().context("there are no rows")?.test_size;
        let (mut summary, mut errors) =
            (json!({}), Panel::new("Test errors", "reservoirs, best first", format!("errors of {size}")));
        println!(
            "| Classifier | Held-out training error | Mean errors of {size} | Range | Jaeger |\n|---|--:|--:|--:|--:|"
        );
        for (variant, (name, key, reported)) in VARIANTS.into_iter().enumerate() {
            let group = || rows.iter().filter(move |row| row.variant == variant);
            let mut counts = Vec::from_iter(group().map(|row| row.test_errors as f64));
            counts.sort_by(f64::total_cmp);
            let (test, held_out) = (mean(&counts), mean(group().filter_map(|row| row.held_out_error)));
            let [least, most] = [0.0, 1.0].map(|level| quantile(&counts, level));
            let shown = if held_out.is_nan() { String::new() } else { format!("{:.2}%", 100.0 * held_out) };
            let reported = if self.problem == "JapaneseVowels" { reported } else { "" };
            println!("| {name} | {shown} | {test:.2} | {least} to {most} | {reported} |");
            summary[key] =
                json!({ "mean_errors": test, "held_out_error": held_out, "reservoirs": counts.len() });
            errors = errors.with(Series::line(numbered(&counts)).label(name));
        }
        summary["mean_errors"] = summary["refined"]["mean_errors"].clone();
        let novelty = report_novelty(&rows, &mut summary);
        run.write_figure(
            "vowels.svg",
            &Figure::row([errors.legend(Corner::UpperLeft).width(1.3), novelty.width(1.3)]),
        )?;
        run.write_summary(&summary)
    }
}

fn report_novelty(rows: &[Row], summary: &mut Value) -> Panel {
    let scores = |side: usize| rows.iter().flat_map(move |row| row.novelty[side].iter().copied());
    let [known, unseen] = [0, 1].map(|side| mean(scores(side).map(|score| f64::from(score > 1.0))));
    println!(
        "\nNovelty is above 1 for {:.1}% of an unseen class, and {:.1}% of the known ones.",
        100.0 * unseen,
        100.0 * known
    );
    summary["novel_share"] = json!({ "known": known, "unseen": unseen });
    let curve =
        |side| (1..50).map(move |at| (2.0 * f64::from(at), quantile(scores(side), f64::from(at) / 50.0)));
    Panel::new("Novelty", "percentile of test sequences", "novelty")
        .with(Series::line(curve(0)).label("known classes"))
        .with(Series::line(curve(1)).label("unseen class"))
        .with(Series::dashed([(0.0, 1.0), (100.0, 1.0)]).colour(BLACK))
        .log_y()
        .legend(Corner::UpperLeft)
}
