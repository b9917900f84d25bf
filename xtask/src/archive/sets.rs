//! Finding and reading the archive's files.

use std::collections::HashMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use echoform_data::table::{Fill, LongForm, Options};
use echoform_data::{Labelled, Sequences};

pub struct Set {
    pub name: String,
    pub train: PathBuf,
    test: PathBuf,
}

/// The `wanted` sets, or all, by name.
pub fn find(folder: &Path, wanted: &[String], quick: bool) -> Result<Vec<Set>> {
    let entries =
        |folder: &Path| fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>();
    let mut paths = entries(folder).with_context(|| format!("cannot read {}", folder.display()))?;
    for inner in paths.clone().iter().filter(|path| path.is_dir()) {
        paths.extend(entries(inner)?);
    }
    let set = |train: PathBuf| {
        let (name, ending) = train.file_name()?.to_str()?.rsplit_once("_TRAIN.")?;
        let (name, test) = (name.to_owned(), train.with_file_name(format!("{name}_TEST.{ending}")));
        let is_kept = matches!(ending, "ts" | "tsv") && (wanted.is_empty() || wanted.contains(&name));
        is_kept.then_some(Set { name, train, test })
    };
    let mut sets: Vec<_> = paths.into_iter().filter_map(set).collect();
    sets.sort_by(|one, other| (&one.name, &one.train).cmp(&(&other.name, &other.train)));
    sets.dedup_by(|later, kept| later.name == kept.name);
    for name in wanted {
        ensure!(sets.iter().any(|set| set.name == *name), "{} has no set {name}", folder.display());
    }
    ensure!(!sets.is_empty(), "{} has no file NAME_TRAIN.ts or NAME_TRAIN.tsv", folder.display());
    if quick {
        sets.sort_by_key(|set| fs::metadata(&set.train).map_or(u64::MAX, |file| file.len()));
        sets.truncate(3);
    }
    Ok(sets)
}

impl Set {
    /// The training cases, at most `per_class` of each class, and the test cases.
    pub fn read(&self, per_class: Option<usize>) -> Result<[Labelled; 2]> {
        let mut options = Options::default();
        options.fill = Some(Fill::Previous);
        let read = |path: &PathBuf| match path.extension().is_some_and(|ending| ending == "ts") {
            true => anyhow::Ok(Sequences::read_ts(path, &options)?.set),
            false => Ok(LongForm::default().read(File::open(path)?, &options)?.set),
        };
        let (mut train, mut seen) = (read(&self.train)?, HashMap::new());
        let is_kept = |(_, label): &(_, usize)| {
            *seen.entry(*label).and_modify(|count| *count += 1).or_insert(1)
                <= per_class.unwrap_or(usize::MAX)
        };
        (train.sequences, train.labels) =
            train.sequences.into_iter().zip(train.labels).filter(is_kept).unzip();
        let test = read(&self.test)?.with_classes(&train.classes)?;
        Ok([train, test])
    }
}

/// The set, the method and the accuracy of each cell that holds a number.
pub fn published(path: &Path) -> Result<Vec<(String, String, f64)>> {
    let mut reader = csv::Reader::from_path(path)?;
    let (header, mut cells) = (reader.headers()?.clone(), Vec::new());
    let names = header.iter().position(|name| name == "set").context("there is no column `set`")?;
    for record in reader.records() {
        let record = record?;
        let cell =
            |(method, text): (&str, &str)| Some((record[names].into(), method.into(), text.parse().ok()?));
        cells.extend(header.iter().zip(&record).filter_map(cell));
    }
    Ok(cells)
}
