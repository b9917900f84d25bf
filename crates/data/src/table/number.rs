//! Numbers as spreadsheets and accountants write them.

use super::Options;
use super::cell::{flag, is_missing};
use crate::{Error, Result, quote};

/// The mark before a number's fraction. The other one may group its thousands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Decimal {
    /// `1,234.5`
    Point,
    /// `1.234,5`
    Comma,
}

const SYMBOLS: [char; 8] = ['$', '€', '£', '¥', '₹', '%', ' ', '\u{a0}'];
const SPACERS: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];

impl Decimal {
    pub(super) fn read(self, cell: &str) -> Option<f64> {
        let plain = self == Self::Point || !cell.contains('.');
        cell.parse()
            .ok()
            .filter(|_| plain)
            .or_else(|| self.read_comma(cell))
            .or_else(|| self.read_dressed(cell))
    }

    /// A short cut for the usual form with a decimal comma.
    fn read_comma(self, cell: &str) -> Option<f64> {
        (self == Self::Comma && !cell.contains('.')).then(|| cell.replace(',', ".").parse().ok())?
    }

    fn read_dressed(self, cell: &str) -> Option<f64> {
        let (mark, grouper) = if self == Self::Point { ('.', ',') } else { (',', '.') };
        let narrow = |letter: char| {
            if ('！'..='～').contains(&letter) {
                (u32::from(letter) - 0xfee0) as u8 as char
            } else {
                letter
            }
        };
        let cell: String = cell.chars().map(narrow).collect();
        let cell = cell.trim_matches(SYMBOLS);
        let negated = (cell.strip_prefix(['-', '−', '–']).or_else(|| cell.strip_suffix('-')))
            .or_else(|| cell.strip_prefix('(')?.strip_suffix(')'));
        let size = negated.or_else(|| cell.strip_prefix('+')).unwrap_or(cell).trim_matches(SYMBOLS);
        let (whole, rest) = size.split_at(size.find([mark, 'e', 'E']).unwrap_or(size.len()));
        let groups: Vec<_> = whole.split(|letter| letter == grouper || SPACERS.contains(&letter)).collect();
        let grouped = match groups[..] {
            // Indian grouping has pairs in the middle.
            [first, ref middle @ .., last] => {
                (1..=3).contains(&first.len())
                    && !first.starts_with('0')
                    && last.len() == 3
                    && (middle.iter().all(|group| group.len() == 3)
                        || whole.contains(',') && middle.iter().all(|group| group.len() == 2))
            }
            _ => true,
        };
        let digits = groups.concat();
        if !grouped || rest.contains(grouper) || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let size: f64 = (digits + &rest.replace(mark, ".")).parse().ok()?;
        Some(if negated.is_some() { -size } else { size })
    }

    /// The mark, if only one of them makes a number of this cell.
    fn shown_by(cell: &str) -> Option<Self> {
        match (Self::Point.read(cell), Self::Comma.read(cell)) {
            (Some(_), None) => Some(Self::Point),
            (None, Some(_)) => Some(Self::Comma),
            _ => None,
        }
    }
}

/// Reads the numbers of one table, which all have the same mark.
pub(super) struct Numbers {
    decimal: Option<Decimal>,
    /// Whether `1.234` is taken at face value while nothing has shown the mark.
    trusts_points: bool,
    options: Options,
}

impl Numbers {
    pub fn new<'a, Cells: Iterator<Item = &'a str> + Clone>(
        options: &Options,
        delimiter: u8,
        mut columns: impl Iterator<Item = Cells> + Clone,
    ) -> Self {
        let is_marked = |cell: &str| cell.contains(['.', ',']);
        let marked = columns.clone().flatten().filter(|cell| is_marked(cell));
        let shown: Vec<_> = marked.clone().filter_map(Decimal::shown_by).take(99).collect();
        let commas = super::mostly(&shown, |&mark| mark == Decimal::Comma);
        let shown = shown.first().map(|_| if commas { Decimal::Comma } else { Decimal::Point });
        // 998 beside 1,002 suggests that the mark groups thousands.
        let is_hundreds = |cell: &str| cell.len() == 3 && cell.parse::<u16>().is_ok();
        let hundreds = shown.is_none() && columns.clone().flatten().any(is_hundreds);
        let grouped = delimiter == b',' && hundreds && marked.clone().any(|cell| cell.contains(','));
        let trusts_points = match delimiter {
            b',' => {
                !(hundreds && columns.any(|mut cells| cells.clone().any(is_hundreds) && cells.any(is_marked)))
            }
            _ => delimiter != b';' && !hundreds,
        };
        let decimal = options.decimal.or(shown).or(grouped.then_some(Decimal::Point));
        Self { decimal, trusts_points, options: options.clone() }
    }

    /// A finite number, or NaN if the cell is marked as missing.
    #[inline]
    pub fn read(&mut self, cell: &str) -> Result<f64> {
        let number = match self.decimal {
            Some(decimal) => decimal.read(cell),
            None => self.read_undecided(cell)?,
        };
        match number {
            _ if self.options.is_code(cell, number) => Ok(f64::NAN),
            Some(number) if number.is_finite() => Ok(number),
            _ if is_missing(cell) => Ok(f64::NAN),
            _ => flag(cell).ok_or_else(|| no_number(cell, number)),
        }
    }

    fn read_undecided(&mut self, cell: &str) -> Result<Option<f64>> {
        if !cell.contains(['.', ',']) {
            return Ok(Decimal::Point.read(cell));
        }
        if let (Some(point), Some(comma)) = (Decimal::Point.read(cell), Decimal::Comma.read(cell))
            && (!self.trusts_points || cell.contains(','))
        {
            return Err(Error::new(format!("{} may be {point} or {comma}", quote(cell)))
                .or_set("decimal", "point", "for the first")
                .or_set("decimal", "comma", "for the second"));
        }
        self.decimal = Decimal::shown_by(cell).or((!is_missing(cell)).then_some(Decimal::Point));
        Ok(self.decimal.and_then(|decimal| decimal.read(cell)))
    }
}

fn no_number(cell: &str, number: Option<f64>) -> Error {
    let fault = |what| Error::new(format!("{} {what}", quote(cell))).or_edit("correct it");
    if number.is_none() && Decimal::shown_by(cell).is_some() {
        return fault("has another decimal mark than the rest of the table").or_set("decimal", "", "");
    }
    fault(if number.is_some() { "is not a finite number" } else { "is not a number" })
        .or_set("missing", &quote(cell), "to step over it")
        .or_set("header", "", "if this line names the columns")
}
