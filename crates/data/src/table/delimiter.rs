//! Finding what separates the cells.

use super::cell::Kind;
use super::mostly;
use super::records::{NO_DELIMITER, Record, split};
use super::{Decimal, Options};
use crate::{Error, Result, quote};

/// The rows that are looked at.
const ROWS: usize = 200;

/// `expected` is the number of values in a row, if that is known.
pub(super) fn find(text: &[u8], options: &Options, expected: Option<usize>) -> Result<u8> {
    if let Some(delimiter) = options.delimiter {
        return Ok(delimiter);
    }
    if let [b's', b'e', b'p', b'=', delimiter, b'\n', ..] = text {
        return Ok(*delimiter);
    }
    // A comma or a space may be part of a number, so the others go first.
    for delimiter in [b'\t', b';', b'|', b',', b' '] {
        let rows = split(text, delimiter, ROWS)?;
        let is_split = |row: &Record| row.len() > 1 && row.cells().any(|cell| Kind::of(cell) != Kind::Text);
        if mostly(&rows[rows.len() / 2..], is_split) {
            let lone =
                b", ".contains(&delimiter) && is_one_column(text, &rows, delimiter, options, expected)?;
            return Ok(if lone { NO_DELIMITER } else { delimiter });
        }
    }
    let lines = split(text, NO_DELIMITER, ROWS)?;
    if Kind::of_most(lines.iter().map(|line| line.cell(0))) == Kind::Number {
        return Ok(NO_DELIMITER);
    }
    let count = |delimiter: &u8| text.iter().filter(|byte| *byte == delimiter).count();
    Ok([b'\t', b';', b','].into_iter().max_by_key(count).unwrap_or(b','))
}

/// Whether lines such as `12,5` are single numbers.
fn is_one_column(
    text: &[u8],
    rows: &[Record],
    delimiter: u8,
    options: &Options,
    expected: Option<usize>,
) -> Result<bool> {
    let lines = split(text, NO_DELIMITER, ROWS)?;
    let is_number = |line: &Record| Kind::of(line.cell(0)) == Kind::Number;
    let first = lines.iter().position(is_number).unwrap_or(lines.len());
    if lines.len() != rows.len() || super::share(&lines[first..], is_number) < 0.9 {
        return Ok(false);
    }
    let (above, body) = rows.split_at(first);
    let whole = |row: &Record| row.cell(0).parse::<i64>().ok();
    let counts = body.len() > 2
        && mostly(body.windows(2), |pair| {
            whole(&pair[0]).zip(whole(&pair[1])).is_some_and(|(a, b)| a.abs_diff(b) == 1)
        });
    if above.last().is_some_and(|header| header.len() > 1) || counts {
        return Ok(false);
    }
    let padded =
        |row: &Record| row.cell(1).len() > 1 && row.cell(1).starts_with('0') && !row.cell(1).contains('.');
    let ragged = body.iter().any(|row| row.len() != body[0].len() || padded(row));
    if !above.is_empty() || ragged || options.decimal == Some(Decimal::Comma) {
        return Ok(true);
    }
    match expected {
        Some(values) if values > 1 => Ok(false),
        _ if options.decimal.is_some() || delimiter == b' ' || body[0].len() > 2 => Ok(false),
        _ => Err(Error::new(format!("{} may be one number or two", quote(lines[first].cell(0))))
            .at(body[0].line, "1")
            .or_set("decimal", "comma", "for one")
            .or_set("delimiter", "comma", "for two")),
    }
}
