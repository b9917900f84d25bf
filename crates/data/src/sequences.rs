//! Sets of whole sequences, as a classifier takes them.

use std::collections::HashMap;
use std::path::Path;

use nalgebra::DMatrix;

use crate::table::Options;
use crate::{Error, Result, ts};

/// Sequences with one class each.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Labelled {
    /// One row per channel and one column per step. Lengths may differ.
    pub sequences: Vec<DMatrix<f64>>,
    /// Each sequence's position in `classes`.
    pub labels: Vec<usize>,
    /// The names of the classes.
    pub classes: Vec<String>,
}

/// A [`Labelled`] set, with what else its file says.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Sequences {
    /// In the order of their first rows. A table's classes are sorted, and a `.ts` file's are as declared.
    pub set: Labelled,
    /// Each sequence's regression target, from a `.ts` file that says `@targetLabel true`. Otherwise empty.
    pub targets: Vec<f64>,
    /// The name of each sequence. A `.ts` file's are numbered from 1.
    pub ids: Vec<String>,
    /// The name of each channel. A `.ts` file has none, and nor has a table with one sequence a row.
    pub channels: Vec<String>,
    /// What was skipped or filled in, for the user to see.
    pub notes: Vec<String>,
}

impl Sequences {
    /// As [`Labelled::read_ts`], with the `encoding`, `fill`, `missing` and `date_format` of `options`. A file that
    /// says `@classLabel false`, or has targets, has a single class with an empty name.
    ///
    /// # Errors
    /// As [`Labelled::read_ts`], except for the gaps that are filled.
    pub fn read_ts(path: impl AsRef<Path>, options: &Options) -> Result<Self> {
        Self::read_ts_file(path.as_ref(), options, true)
    }

    fn read_ts_file(path: &Path, options: &Options, unlabelled: bool) -> Result<Self> {
        let encoding = options.encoding.unwrap_or(encoding_rs::UTF_8);
        let read = || Self::parse_ts(&encoding.decode(&std::fs::read(path)?).0, options, unlabelled);
        read().map_err(|cause| cause.in_file(path))
    }

    fn parse_ts(text: &str, options: &Options, unlabelled: bool) -> Result<Self> {
        let ts::Contents { sequences, labels, classes, targets, notes } =
            ts::parse(text, options, unlabelled)?;
        let ids = (1..=labels.len()).map(|number| number.to_string()).collect();
        Ok(Self { set: Labelled { sequences, labels, classes }, targets, ids, channels: Vec::new(), notes })
    }
}

impl Labelled {
    /// Reads a classification problem in the `.ts` format of the UEA/UCR archive.
    ///
    /// The text is UTF-8, or UTF-16 with a byte-order mark.
    ///
    /// # Errors
    /// If the file cannot be read, or as [`parse_ts`](Self::parse_ts).
    pub fn read_ts(path: impl AsRef<Path>) -> Result<Self> {
        Ok(Sequences::read_ts_file(path.as_ref(), &Options::default(), false)?.set)
    }

    /// Parses the text of a `.ts` file. Missing values at the end of a sequence are padding, and are cut off, only
    /// if the header says `@equalLength false` or `@missing false`.
    ///
    /// # Errors
    /// Naming the line, if it has no classes, a gap, a value that is no finite number, an undeclared class or
    /// more than 10,000 classes, or disagrees with the header or the other lines.
    pub fn parse_ts(text: &str) -> Result<Self> {
        Ok(Sequences::parse_ts(text, &Options::default(), false)?.set)
    }

    /// Numbers the labels by `classes`, so that a test set agrees with its training set.
    ///
    /// # Errors
    /// If a sequence's class is not among them.
    pub fn with_classes(self, classes: &[String]) -> Result<Self> {
        let numbers: HashMap<_, _> =
            classes.iter().enumerate().rev().map(|(at, name)| (name.as_str(), at)).collect();
        let renumber = |&label: &usize| {
            let name = self.classes.get(label).map_or("", String::as_str);
            numbers.get(name).copied().ok_or_else(|| Error::UnknownClass(name.into()))
        };
        let labels = self.labels.iter().map(renumber).collect::<Result<_>>()?;
        Ok(Self { sequences: self.sequences, labels, classes: classes.to_vec() })
    }

    /// About `count` of the sequences, or all if there are fewer: evenly spaced ones of each class, in proportion,
    /// and at least its first.
    #[must_use]
    pub fn thinned(&self, count: usize) -> Self {
        let (stride, mut seen) = (self.labels.len().div_ceil(count.max(1)), HashMap::new());
        let is_kept = |&(_, &label): &(_, &usize)| {
            seen.entry(label).and_modify(|place| *place += 1).or_insert(0_usize).is_multiple_of(stride)
        };
        let kept = self.sequences.iter().zip(&self.labels).filter(is_kept);
        let (sequences, labels) = kept.map(|(sequence, &label)| (sequence.clone(), label)).unzip();
        Self { sequences, labels, classes: self.classes.clone() }
    }
}
