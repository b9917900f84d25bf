//! Telling the row of names from the titles above it, the units below it and the data.

use super::cell::{Kind, is_among};
use super::records::Record;
use super::stamp::YEARS;
use crate::{Error, Result, quote};

#[rustfmt::skip]
const UNITS: [&str; 36] = [
    "s", "ms", "sec", "seconds", "min", "mn", "h", "hr", "dy", "mo", "m", "cm", "mm", "km", "g", "kg", "v", "mv", "uv",
    "w", "kw", "kwh", "mw", "mwh", "pa", "hpa", "mmhg", "hz", "deg", "degc", "degt", "eur", "usd", "unit", "units", "-",
];

pub(super) fn no_data() -> Error {
    Error::new("there are no rows of numbers")
}

/// The positions of the header on this line and of the first row of data.
pub(super) fn on_line(rows: &[Record], line: usize) -> Result<(Option<usize>, usize)> {
    let absent = || Error::new(format!("the header is to be on line {line}, but no row starts there"));
    let at = rows.iter().position(|row| row.line == line).ok_or_else(absent)?;
    let is_words = |row: &&Record| {
        row.len() > 1 && !has_values(row) && row.cells().any(|cell| Kind::of(cell) == Kind::Text)
    };
    Ok((Some(at), at + 1 + rows[at + 1..].iter().take_while(is_words).count()))
}

fn has_values(row: &Record) -> bool {
    row.cells().any(|cell| !matches!(Kind::of(cell), Kind::Text | Kind::Missing))
}

/// The positions of the header and of the first row of data.
pub(super) fn find(rows: &[Record], wanted: &[String]) -> Result<(Option<usize>, usize)> {
    let valued: Vec<_> = rows.iter().filter(|row| !row.is_remark() && has_values(row)).collect();
    let lower = &valued[valued.len() / 2..];
    let width = lower.iter().map(|row| row.width()).max().ok_or_else(no_data)?;
    // The columns of numbers and times, as the lower rows have them.
    let typed: Vec<_> = (0..width)
        .map(|column| (column, Kind::of_most(lower.iter().map(|row| row.cell(column)))))
        .filter(|(_, kind)| !matches!(kind, Kind::Text | Kind::Missing))
        .collect();
    let fits =
        |row: &Record| typed.iter().filter(|&&(column, kind)| Kind::of(row.cell(column)) == kind).count();
    let best = rows.iter().map(fits).max().unwrap_or(0);
    let clean = rows.iter().position(|row| fits(row) == best && !row.is_remark()).ok_or_else(no_data)?;
    let &(first, _) = typed.first().ok_or_else(no_data)?;
    if is_numbered_header(&rows[clean], rows.get(clean + 1)) {
        return Ok((Some(clean), clean + 1));
    }

    let is_text = |row: &Record, column| Kind::of(row.cell(column)) == Kind::Text;
    let is_full = |row: &Record| {
        typed.iter().filter(|&&(column, _)| row.cell(column).is_empty()).count()
            <= usize::from(typed.len() > 1)
            && (width == 1 || row.width() > 1 || rows[clean].width() == 2 && !row.cell(0).contains(' '))
            && (!row.is_remark() || row.width() == width)
            && !row.cell(0).starts_with("```")
            && !row.cell(0).starts_with("sep=")
    };
    let is_names = |row: &Record| {
        let worded = typed
            .iter()
            .any(|&(column, _)| !matches!(Kind::of(row.cell(column)), Kind::Number | Kind::Missing))
            || width > 1 && row.width() == 1 && is_text(row, 0);
        // Names can be numbers, as in `date,2023,2024`.
        is_full(row) && (fits(row) == 0 && worded || is_numbered_header(row, Some(&rows[clean])))
    };
    let has_wanted = |row: &Record| {
        let has = |name: &String| row.cells().any(|cell| cell.to_lowercase() == name.to_lowercase());
        wanted.iter().any(|name| Kind::of(name) == Kind::Text && has(name))
    };
    let above = &rows[..clean];
    let Some(last) = above.iter().rposition(is_names).or_else(|| {
        above.iter().rposition(|row| {
            is_full(row) && is_text(row, first) && row.cell(first).starts_with(char::is_alphabetic)
        })
    }) else {
        // With no header, the data start at the first row that is not all text.
        let is_title = |row: &Record| {
            row.is_remark() || fits(row) == 0 && row.cells().any(|cell| Kind::of(cell) == Kind::Text)
        };
        return Ok((None, above.iter().take_while(|row| is_title(row)).count()));
    };
    // pandas writes the name of its index on a line of its own, below names of several levels.
    let is_index_name = |row: &Record| row.len() > 1 && row.width() == 1 && first == 0 && is_text(row, 0);
    let is_subheader = |row: &&Record| fits(row) == 0 && (is_units(row) || is_index_name(row));
    let start = last + 1 + above[last + 1..].iter().take_while(is_subheader).count();
    let mut header = last;
    while header > 0 && is_names(&rows[header - 1]) && !has_wanted(&rows[header]) {
        let (upper, row) = (&rows[header - 1], &rows[header]);
        let adjacent = upper.line + upper.breaks + 1 == row.line && upper.is_remark() == row.is_remark();
        let name = row.cell(first);
        if typed.len() == 1
            && adjacent
            && name.contains(|letter: char| letter.is_ascii_digit())
            && !is_units(row)
        {
            return Err(Error::new(format!("{} is either a name or a faulty number", quote(name)))
                .at(row.line, &(first + 1).to_string())
                .or_set("header", &row.line.to_string(), "")
                .or_edit("correct it"));
        }
        // Names differ, where units and other remarks on the columns repeat.
        let repeats = typed.windows(2).any(|pair| row.cell(pair[0].0) == row.cell(pair[1].0));
        if !(has_wanted(upper) || adjacent && upper.width() >= row.width() && (is_units(row) || repeats)) {
            break;
        }
        header -= 1;
    }
    Ok((Some(header), start))
}

/// pandas names columns 0, 1, 2 …, after an empty name for its index if it writes that. Statistical offices
/// name them by years.
fn is_numbered_header(row: &Record, next: Option<&Record>) -> bool {
    let indexed = row.cell(0).is_empty();
    let counts =
        row.cells().skip(usize::from(indexed)).zip(0..).all(|(cell, number)| cell.parse() == Ok(number));
    let fractions = next.is_some_and(|next| next.cells().all(|cell| cell.contains('.')));
    let names =
        row.cells().take(row.width()).skip_while(|cell| matches!(Kind::of(cell), Kind::Text | Kind::Missing));
    let years: Vec<_> = names.map(|cell| cell.parse().ok().filter(|year| YEARS.contains(year))).collect();
    let follows =
        |pair: &[Option<i16>]| pair[0].zip(pair[1]).is_some_and(|(one, next)| one.abs_diff(next) == 1);
    counts && row.len() > 1 && (indexed || fractions) || years.len() > 2 && years.windows(2).all(follows)
}

fn is_units(row: &Record) -> bool {
    let is_unit = |cell: &str| {
        cell.starts_with(['(', '[', '°', '%', '$', '€'])
            || cell.len() <= 6 && cell.contains('/')
            || is_among(cell, &UNITS)
    };
    let filled = || row.cells().filter(|cell| !cell.is_empty());
    // A lone dash is a missing value.
    (row.width() > 1 || Kind::of(row.cell(0)) == Kind::Text) && super::mostly(filled(), is_unit)
}
