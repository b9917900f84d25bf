//! What a cell looks like, before the table's conventions are known.

use super::{Decimal, stamp};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Missing,
    Number,
    /// True or false.
    Flag,
    Time,
    Text,
}

const MISSING: [&str; 22] = [
    "", "na", "n/a", "n.a.", "nan", "-nan", "nat", "<na>", "null", "none", "?", "-", "--", "–", "—", ".",
    "..", "#n/a", "#div/0!", "#value!", "#num!", "#ref!",
];

pub(super) fn is_missing(cell: &str) -> bool {
    is_among(cell, &MISSING)
}

pub(super) fn is_among(cell: &str, words: &[&str]) -> bool {
    words.iter().any(|word| cell.eq_ignore_ascii_case(word))
}

/// True is 1, and false is 0.
pub(super) fn flag(cell: &str) -> Option<f64> {
    ["false", "true"].iter().position(|word| cell.eq_ignore_ascii_case(word)).map(|value| value as f64)
}

/// Other tools write `1` as `1.0`.
pub(super) fn plain(cell: &str) -> &str {
    cell.strip_suffix(".0").filter(|whole| whole.parse::<i64>().is_ok()).unwrap_or(cell)
}

/// With either decimal mark.
pub(super) fn number(cell: &str) -> Option<f64> {
    Decimal::Point.read(cell).or_else(|| Decimal::Comma.read(cell))
}

impl Kind {
    pub fn of(cell: &str) -> Self {
        if is_missing(cell) {
            Self::Missing
        } else if number(cell).is_some() {
            Self::Number
        } else if flag(cell).is_some() {
            Self::Flag
        } else if stamp::looks_like_time(cell) {
            Self::Time
        } else {
            Self::Text
        }
    }

    /// Whether it can be a channel.
    pub fn is_value(self) -> bool {
        matches!(self, Self::Number | Self::Flag)
    }

    /// The kind of a column.
    pub fn of_most<'a>(cells: impl Iterator<Item = &'a str>) -> Self {
        let kinds: Vec<_> = cells.map(Self::of).filter(|&kind| kind != Self::Missing).collect();
        let count = |kind: &Self| kinds.iter().filter(|found| *found == kind).count();
        // The last of equals wins.
        let most = [Self::Text, Self::Flag, Self::Time, Self::Number].into_iter().max_by_key(count);
        most.filter(|_| !kinds.is_empty()).unwrap_or(Self::Missing)
    }
}
