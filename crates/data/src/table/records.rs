//! From bytes to records that know their line.

use std::io::{self, BufRead, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::Encoding;
use crate::{Error, Result};

/// The longest record, in bytes.
pub(super) const LONGEST: usize = 1 << 20;
/// The delimiter of a table with one column.
pub(super) const NO_DELIMITER: u8 = 0x1f;

pub(super) type Text<'a> = Box<dyn BufRead + 'a>;

/// UTF-8 in which every line ends in `\n`.
pub(super) fn decode<'a>(bytes: impl Read + 'a, encoding: Option<&'static Encoding>) -> Text<'a> {
    let encoding = encoding.or(Some(encoding_rs::UTF_8));
    let text = DecodeReaderBytesBuilder::new().encoding(encoding).bom_override(true).build(bytes);
    Box::new(BufReader::new(LineEnds { text, last: b'\n' }))
}

/// The `csv` crate reads any line end, but counts only `\n`.
struct LineEnds<R> {
    text: R,
    last: u8,
}

impl<R: Read> Read for LineEnds<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut kept = 0;
        while kept == 0 && !buffer.is_empty() {
            let count = self.text.read(buffer)?;
            if count == 0 {
                buffer[0] = b'\n';
                return Ok(usize::from(!matches!(std::mem::replace(&mut self.last, b'\n'), b'\n' | b'\r')));
            }
            if self.last != b'\r' && memchr::memchr(b'\r', &buffer[..count]).is_none() {
                self.last = buffer[count - 1];
                return Ok(count);
            }
            for at in 0..count {
                let byte = buffer[at];
                buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
                kept += usize::from((self.last, byte) != (b'\r', b'\n'));
                self.last = byte;
            }
        }
        Ok(kept)
    }
}

/// Keeps an unclosed quote from filling the memory.
struct Rationed<R> {
    text: R,
    taken: usize,
}

impl<R: Read> Read for Rationed<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.taken > LONGEST {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.text.read(buffer).inspect(|count| self.taken += count)
    }
}

#[derive(Debug, Clone, Default)]
pub(super) struct Record {
    cells: csv::StringRecord,
    /// Where it starts, from 1.
    pub line: usize,
    /// The line ends inside its cells.
    pub breaks: usize,
}

impl Record {
    /// The trimmed cell, which is empty past the end.
    pub fn cell(&self, column: usize) -> &str {
        let cell = self.cells.get(column).unwrap_or_default();
        // Most cells end in digits, and need no closer look.
        if matches!(cell.as_bytes(), [b'-'..=b'9', .., b'0'..=b'9']) {
            return cell;
        }
        let cell = cell.trim();
        // The parser sees no quote after a space, and no single one.
        match cell.as_bytes() {
            [b'"', .., b'"'] | [b'\'', .., b'\''] => cell[1..cell.len() - 1].trim(),
            _ => cell,
        }
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> {
        (0..self.len()).map(|column| self.cell(column))
    }

    pub fn len(&self) -> usize {
        self.cells.len()
    }

    /// The number of cells up to the last that holds something.
    pub fn width(&self) -> usize {
        (0..self.len()).rfind(|&column| !self.cell(column).is_empty()).map_or(0, |last| last + 1)
    }

    /// A comment or a code fence.
    pub fn is_remark(&self) -> bool {
        let first = self.cell(0);
        first.starts_with("```") || first.starts_with('#') && !super::cell::is_missing(first)
    }

    /// `""`, which is how a lone missing value is told from an empty row.
    pub fn is_quoted_blank(&self) -> bool {
        self.len() == 1 && self.cells[0].is_empty()
    }
}

pub(super) struct Records<R> {
    reader: csv::Reader<Rationed<R>>,
    delimiter: u8,
}

impl<R: Read> Records<R> {
    pub fn new(text: R, delimiter: u8) -> Self {
        let mut builder = csv::ReaderBuilder::new();
        builder.has_headers(false).flexible(true).delimiter(delimiter);
        Self { reader: builder.from_reader(Rationed { text, taken: 0 }), delimiter }
    }

    /// Whether there was another record.
    pub fn read(&mut self, record: &mut Record) -> Result<bool> {
        let before = self.reader.position().line() as usize;
        self.reader.get_mut().taken = 0;
        let found = self.reader.read_record(&mut record.cells).map_err(|error| match error.into_kind() {
            csv::ErrorKind::Io(cause) if cause.kind() == io::ErrorKind::FileTooLarge => too_long(before),
            csv::ErrorKind::Io(cause) => Error::Io(cause),
            other => Error::Line { line: before, reason: format!("{other:?}") },
        })?;
        let after = self.reader.position().line() as usize;
        record.breaks = record.cells.as_slice().bytes().filter(|&byte| byte == b'\n').count();
        record.line = after.saturating_sub(1 + record.breaks).max(before);
        if self.delimiter == b' ' {
            let mut cells = record.cells.iter().filter(|cell| !cell.is_empty()).peekable();
            // The mark of a comment is no cell of its own.
            let marked = cells.next_if_eq(&"#").map(|_| format!("# {}", cells.next().unwrap_or_default()));
            record.cells = marked.as_deref().into_iter().chain(cells).collect();
        }
        Ok(found)
    }
}

pub(super) fn too_long(line: usize) -> Error {
    Error::Line { line, reason: "the row is longer than the limit of 1 MiB; is a quote left open?".into() }
}

/// The first `most` records of `text` that are not blank.
pub(super) fn split(text: &[u8], delimiter: u8, most: usize) -> Result<Vec<Record>> {
    let (mut records, mut record, mut all) = (Records::new(text, delimiter), Record::default(), Vec::new());
    while all.len() < most && records.read(&mut record)? {
        if record.width() > 0 {
            all.push(record.clone());
        }
    }
    Ok(all)
}
