//! Rows that have been read and checked, kept in a temporary file once they are many.

use std::cell::RefCell;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::Path;

use nalgebra::DMatrix;
use tempfile::SpooledTempFile;

use super::clock::Clock;
use super::layout::no_data;
use super::{Options, Reader};
use crate::{Error, Result};

const IN_MEMORY: usize = 16 << 20;
const BLOCK_BYTES: usize = 1 << 18;
/// Ends each stored label.
const END: char = '\0';

/// Consecutive rows of a [`Table`].
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Block {
    /// Each row's time as the file has it, which is empty if there is no time column.
    pub labels: Vec<String>,
    /// One row per channel and one column per step.
    pub values: DMatrix<f64>,
}

/// Where a block lies in the store.
#[derive(Debug)]
struct Place {
    start: u64,
    rows: usize,
    label_bytes: usize,
}

/// A series of any length, oldest row first, with no gaps. Beyond 16 MiB it lives in a temporary file.
///
/// ```
/// use echoform_data::table::{Fill, Options, Table};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("tide.csv");
/// std::fs::write(&path, "day,tide\n2024-01-01,1\n2024-01-02,2\n2024-01-03,NA\n2024-01-04,6\n")?;
/// let table = Table::read(&path, &Options::default().fill(Fill::Linear))?;
/// assert_eq!(table.values()?.as_slice(), [1.0, 2.0, 4.0, 6.0]);
/// # Ok::<(), echoform_data::Error>(())
/// ```
#[derive(Debug)]
pub struct Table {
    names: Vec<String>,
    time_name: Option<String>,
    clock: Option<Clock>,
    notes: Vec<String>,
    store: RefCell<SpooledTempFile>,
    places: Vec<Place>,
    /// The rows that are not stored yet.
    values: Vec<f64>,
    labels: String,
}

impl Table {
    pub(super) fn new(names: Vec<String>, time_name: Option<String>, clock: Option<Clock>) -> Self {
        let store = RefCell::new(SpooledTempFile::new(IN_MEMORY));
        let (notes, places, values, labels) = Default::default();
        Self { names, time_name, clock, notes, store, places, values, labels }
    }

    pub(super) fn push(&mut self, label: &str, values: &[f64]) -> Result<()> {
        self.values.extend(values);
        self.labels.extend(label.split(END));
        self.labels.push(END);
        if 8 * self.values.len() + self.labels.len() >= BLOCK_BYTES { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<()> {
        let store = self.store.get_mut();
        let (start, rows) = (store.stream_position()?, self.values.len() / self.names.len());
        let parts = [bytemuck::cast_slice(&self.values), self.labels.as_bytes()];
        parts.iter().try_for_each(|part| store.write_all(part)).map_err(|cause| {
            Error::Table(format!(
                "the rows cannot be kept in {}: {cause}; set TMPDIR",
                std::env::temp_dir().display()
            ))
        })?;
        self.places.extend((rows > 0).then_some(Place { start, rows, label_bytes: self.labels.len() }));
        self.values.clear();
        self.labels.clear();
        Ok(())
    }

    pub(super) fn finish(mut self, notes: Vec<String>) -> Result<Self> {
        self.flush()?;
        if self.is_turned() {
            self.places.reverse();
        }
        self.places.first().ok_or_else(no_data)?;
        Ok(Self { notes, ..self })
    }

    fn is_turned(&self) -> bool {
        self.clock.as_ref().is_some_and(|clock| clock.newest_first)
    }

    /// Reads all columns of numbers in a file. A [`Reader`] can choose among them, or read another source.
    ///
    /// # Errors
    /// As [`Reader::new`] and [`Reader::into_table`], with the file's name.
    pub fn read(path: impl AsRef<Path>, options: &Options) -> Result<Self> {
        let read = || {
            let reader = Reader::new(File::open(&path)?, options, &[])?;
            let columns = reader.numeric_columns();
            reader.into_table(&columns)
        };
        read().map_err(|cause| Error::File { path: path.as_ref().into(), cause: Box::new(cause) })
    }

    /// The whole series in memory, with one row per channel and one column per step.
    ///
    /// # Errors
    /// If the temporary file fails.
    pub fn values(&self) -> Result<DMatrix<f64>> {
        Ok(self.tail(self.rows())?.values)
    }

    /// The names of the channels.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The name of the time column, if there is one.
    pub fn time_name(&self) -> Option<&str> {
        self.time_name.as_deref()
    }

    /// What was skipped, turned round or filled in, for the user to see.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The number of rows: at least 1.
    pub fn rows(&self) -> usize {
        self.places.iter().map(|place| place.rows).sum()
    }

    /// All rows, in blocks of about 256 KiB. An item is an error if the temporary file fails.
    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = Result<Block>> {
        self.places.iter().map(|place| {
            let (mut values, mut text) =
                (vec![0.0; place.rows * self.names.len()], vec![0; place.label_bytes]);
            let mut store = self.store.borrow_mut();
            store.seek(SeekFrom::Start(place.start))?;
            store.read_exact(bytemuck::cast_slice_mut(&mut values))?;
            store.read_exact(&mut text)?;
            let mut labels: Vec<_> =
                String::from_utf8_lossy(&text).split_terminator(END).map(String::from).collect();
            if self.is_turned() {
                labels.reverse();
                values = values.rchunks(self.names.len()).flatten().copied().collect();
            }
            Ok(Block { labels, values: DMatrix::from_vec(self.names.len(), place.rows, values) })
        })
    }

    /// The latest `rows` rows, or all if there are fewer.
    ///
    /// # Errors
    /// If the temporary file fails.
    pub fn tail(&self, rows: usize) -> Result<Block> {
        let (rows, mut blocks) = (rows.min(self.rows()), self.blocks());
        let mut tail =
            Block { labels: vec![String::new(); rows], values: DMatrix::zeros(self.names.len(), rows) };
        let mut missing = rows;
        while let Some(mut block) = blocks.next_back().filter(|_| missing > 0).transpose()? {
            let count = missing.min(block.labels.len());
            let first = block.labels.len() - count;
            missing -= count;
            tail.values.columns_mut(missing, count).copy_from(&block.values.columns(first, count));
            tail.labels[missing..][..count].swap_with_slice(&mut block.labels[first..]);
        }
        Ok(tail)
    }

    /// The labels of the next `rows` rows, if the times are understood, regular and stay before the year 10000,
    /// and there are at most ten million.
    pub fn future(&self, rows: usize) -> Option<Vec<String>> {
        let clock = self.clock.as_ref().filter(|_| rows <= 10_000_000)?;
        let newest = clock.style.read(self.tail(1).ok()?.labels.first()?, None)?;
        (1..=rows as i64).map(|steps| clock.later(newest, steps)).collect()
    }
}
