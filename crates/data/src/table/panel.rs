//! Tables that hold several series: one after another, interleaved, or each in a row.

use std::collections::HashSet;

use super::cell::{Kind, is_among, number};
use super::counter::{ROWS, are_whole, numbers};
use super::layout::Layout;
use super::records::Record;
use super::stamp::{YEARS, has_year, name_number};
use super::{mostly, share};
use crate::Error;

/// The most columns that are tried as identifiers.
const CANDIDATES: usize = 12;
/// Fewer values in a row are no series.
pub(super) const SHORTEST: usize = 8;

/// The last words of the names of things that each have a series of their own.
#[rustfmt::skip]
const ENTITIES: [&str; 27] = [
    "series", "unique", "store", "shop", "branch", "item", "sku", "site", "station", "machine", "device", "sensor", "probe",
    "meter", "subject", "patient", "customer", "ticker", "symbol", "country", "region", "city", "location", "host",
    "metric", "variable", "engine",
];
/// These may also name the stretches of one series.
const STRETCHES: [&str; 8] = ["id", "product", "unit", "trial", "run", "experiment", "episode", "trajectory"];

/// The number of different rows, if only these columns are looked at.
pub(super) fn distinct(body: &[Record], columns: &[usize]) -> usize {
    let key = |row| Vec::from_iter(columns.iter().map(|&column| Record::cell(row, column)));
    body.iter().map(key).collect::<HashSet<_>>().len()
}

/// The fewest columns that tell apart the rows on which the `known` ones repeat, or none.
pub(super) fn identifiers(layout: &Layout, body: &[Record], known: &[usize]) -> Vec<usize> {
    let times = distinct(body, known);
    if body.len() - times < SHORTEST.min(body.len().div_ceil(5)) {
        return Vec::new();
    }
    let is_number = |column: usize| layout.kinds[column] == Kind::Number;
    let is_code = |&column: &usize| {
        !known.contains(&column)
            && (!is_number(column) || are_whole(&numbers(body.iter().take(ROWS), column)))
    };
    let counted = (0..layout.width)
        .filter(is_code)
        .map(|column| (is_number(column), distinct(body, &[column]), column));
    let mut candidates: Vec<_> =
        counted.filter(|&(_, count, _)| count > 1 && 2 * count <= body.len()).collect();
    candidates.sort_unstable();
    let mut key: Vec<_> = candidates.iter().take(CANDIDATES).map(|candidate| candidate.2).collect();
    let suffice = |key: &[usize]| distinct(body, &[known, key].concat()) == body.len();
    if !suffice(&key) {
        return Vec::new();
    }
    for at in (0..key.len()).rev() {
        if suffice(&[&key[..at], &key[at + 1..]].concat()) {
            key.remove(at);
        }
    }
    key.sort_unstable();
    // Whole measurements also tell rows apart, but leave most pairs of series and time empty.
    let is_measured =
        |&column: &usize| is_number(column) && !is_id(layout, column) && !is_in_blocks(body, column);
    let by_chance = key.iter().any(is_measured) && distinct(body, &key) * times > 2 * body.len();
    if by_chance { Vec::new() } else { key }
}

/// The first column that divides rows whose times, if they are `timed`, do not repeat.
///
/// Any names do that stand in blocks or take turns. Beside times those are mostly a status or a shift, so there they
/// must be called like an entity, or the measurements must jump from each block to the next.
pub(super) fn divider(layout: &Layout, body: &[Record], taken: &[usize], timed: bool) -> Option<usize> {
    let is_text = |column: usize| layout.kinds[column] == Kind::Text;
    let is_names = |&column: &usize| is_text(column) || is_id(layout, column);
    (0..layout.width).filter(|column| is_names(column) && !taken.contains(column)).find(|&column| {
        let (cells, count) =
            (Vec::from_iter(body.iter().map(|row| row.cell(column))), distinct(body, &[column]));
        let takes_turns = cells.iter().zip(&cells[count..]).all(|(one, other)| one == other);
        let divides = || match (is_entity(layout, column), is_text(column)) {
            (true, true) => true,
            (true, false) => is_in_blocks(body, column) || takes_turns,
            _ if timed => is_text(column) && is_in_blocks(body, column) && jumps(layout, body, column),
            _ => is_in_blocks(body, column) || takes_turns,
        };
        let is_code = || is_text(column) || are_whole(&numbers(body, column));
        count > 1 && 3 * count <= body.len() && !cells.contains(&"") && is_code() && divides()
    })
}

/// Whether most columns of numbers change twice as much wherever this column does as they ever do elsewhere.
fn jumps(layout: &Layout, body: &[Record], names: usize) -> bool {
    let verdicts =
        (0..layout.width).filter(|&column| layout.kinds[column] == Kind::Number).filter_map(|column| {
            let (mut within, mut between) = (Vec::new(), f64::INFINITY);
            for pair in body.windows(2) {
                let change = number(pair[0].cell(column)).zip(number(pair[1].cell(column)));
                match change.map(|(one, next)| (next - one).abs()) {
                    Some(change) if pair[0].cell(names) != pair[1].cell(names) => {
                        between = between.min(change)
                    }
                    change => within.extend(change),
                }
            }
            let varies = within.iter().any(|&change| change != within[0]) && between.is_finite();
            varies.then(|| within.iter().all(|change| 2.0 * change < between))
        });
    mostly(verdicts, |jumps| jumps)
}

/// As `store`, `store_id` and `StoreName` are.
fn is_entity(layout: &Layout, column: usize) -> bool {
    let mut words = layout.words(column).into_iter();
    let last = words.rfind(|word| !is_among(word, &["id", "name", "code", "no", "nbr", "number"]));
    last.is_some_and(|last| is_among(last, &ENTITIES))
}

pub(super) fn is_id(layout: &Layout, column: usize) -> bool {
    is_entity(layout, column) || layout.ends_in(column, &STRETCHES)
}

/// Whether the rows of each value stand together.
fn is_in_blocks(body: &[Record], column: usize) -> bool {
    body.chunk_by(|one, next| one.cell(column) == next.cell(column)).count() == distinct(body, &[column])
}

/// The refusal of a table whose series these columns tell apart. `row` belongs to one of them.
pub(super) fn several_series(layout: &Layout, row: &Record, columns: &[usize]) -> Error {
    let conditions = columns
        .iter()
        .map(|&column| format!("{:?}", format!("{}={}", layout.names[column], row.cell(column))));
    Error::Panel { columns: layout.names_of(columns) }.or_set(
        "only",
        &Vec::from_iter(conditions).join(","),
        "for one of them",
    )
}

/// The refusal of a table with no times down its rows, if they seem to run across its columns. If something has
/// `counted` the rows, only dates in the header show that.
pub(super) fn series_in_rows(
    layout: &Layout,
    body: &[Record],
    labelled: bool,
    counted: bool,
) -> Option<Error> {
    let columns: Vec<_> = (0..layout.width)
        .filter(|&column| layout.kinds[column] == Kind::Number && !is_id(layout, column))
        .collect();
    let names = || columns.iter().map(|&column| layout.names[column].as_str());
    let is_date = |name: &str| {
        Kind::of(name) == Kind::Time
            || has_year(name)
            || name_number(name).is_some()
            || name.parse().is_ok_and(|year| YEARS.contains(&year))
    };
    let dated = names().filter(|name| is_date(name)).count() > 2;
    // So are the names of a table with no header.
    let numbered = columns.len() >= SHORTEST
        && share(names(), |name| name.contains(|letter: char| letter.is_ascii_digit())) > 0.8;
    let named_rows = labelled && mostly(body, |row| !row.cell(0).is_empty());
    (dated || numbered && !counted && (named_rows || columns.len() > body.len())).then(|| {
        let [first, last] =
            [columns[0], columns[columns.len() - 1]].map(|column| crate::quote(&layout.names[column]));
        Error::new(format!("the series lie in rows, with their steps in the columns {first} to {last}"))
            .or_edit("transpose the table, so that each series is a column")
    })
}
