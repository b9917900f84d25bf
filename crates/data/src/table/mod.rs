//! Tables as people save them.
//!
//! [`Table::read`] takes a whole file. Below it, a [`Reader`] works out the layout from the start of the text. It
//! then either hands over one row at a time, or fills a [`Table`], which holds any number of rows at flat memory.
//! A [`PanelForm`] reads what a forecast needs: one series or many, with the inputs that are known in advance.
//! An error's [remedies](crate::Remedy) name the fields of [`Options`].
//!
//! ```
//! use echoform_data::table::{Options, Reader};
//!
//! let text = "Sales by quarter\n\nquarter;sales\n2024 Q3;1.250,5\n2024 Q2;990\n2024 Q1;875,25\n";
//! let reader = Reader::new(text.as_bytes(), &Options::default(), &[])?;
//! let columns = reader.numeric_columns();
//! let table = reader.into_table(&columns)?;
//! assert_eq!(table.tail(3)?.values.as_slice(), [875.25, 990.0, 1250.5]);
//! assert_eq!(table.future(2).unwrap(), ["2024 Q4", "2025 Q1"]);
//! # Ok::<(), echoform_data::Error>(())
//! ```
#![doc = include_str!("forms.md")]

macro_rules! setters {
    ($($field:ident: $type:ty => $value:expr),*) => {$(
        #[doc = concat!("Sets [`", stringify!($field), "`](#structfield.", stringify!($field), ").")]
        #[must_use]
        pub fn $field(self, $field: $type) -> Self {
            Self { $field: $value, ..self }
        }
    )*};
}

mod cadence;
mod cell;
mod clock;
mod column;
mod delimiter;
mod fill;
mod header;
mod identity;
mod inputs;
mod layout;
mod long;
mod long_roles;
mod number;
mod panel;
mod reader;
mod records;
mod rows;
mod stamp;
mod store;
mod strand;
mod time_columns;
mod week;

pub use cadence::Step;
pub use clock::Times;
pub use encoding_rs::Encoding;
pub use fill::{Fill, Row};
pub use long_roles::LongForm;
pub use number::Decimal;
pub use panel::{Panel, Series};
pub use reader::{PanelForm, Reader};
pub use store::{Block, Table};
pub(crate) use strand::{Mender, Strand};

/// What settles an ambiguous file. Whatever is `None` is worked out from the text.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// What separates the cells. A space stands for any run of spaces.
    pub delimiter: Option<u8>,
    /// The decimal mark.
    pub decimal: Option<Decimal>,
    /// The line of the column names, from 1, or 0 if there are none.
    pub header: Option<usize>,
    /// The encoding of a text with no byte-order mark. Default: UTF-8.
    pub encoding: Option<&'static Encoding>,
    /// The name or number of the time column, several with commas between them, or `none` for rows that are
    /// one series and start with the oldest.
    pub time: Option<String>,
    /// How the times are written, as for `strftime`.
    pub date_format: Option<String>,
    /// What to do about gaps. Without it a series has NaN in their place, and a set of sequences is refused.
    pub fill: Option<Fill>,
    /// More cells that stand for a missing value, such as `-999`.
    pub missing: Vec<String>,
    /// Conditions `COLUMN=VALUE`. The rows that do not meet them all are passed over.
    pub only: Vec<String>,
}

impl Options {
    setters!(delimiter: u8 => Some(delimiter), decimal: Decimal => Some(decimal), header: usize => Some(header),
        encoding: &'static Encoding => Some(encoding), time: impl Into<String> => Some(time.into()),
        date_format: impl Into<String> => Some(date_format.into()), fill: Fill => Some(fill),
        missing: Vec<String> => missing, only: Vec<String> => only);

    /// Whether a cell, which reads as `number`, is one of the user's codes for a missing value.
    pub(crate) fn is_code(&self, cell: &str, number: Option<f64>) -> bool {
        self.missing.iter().any(|code| code == cell || number.is_some() && code.parse().ok() == number)
    }
}

/// Whether more than half of `items` pass.
fn mostly<T>(items: impl IntoIterator<Item = T>, passes: impl FnMut(T) -> bool) -> bool {
    share(items, passes) > 0.5
}

/// The share of `items` that pass, or 0 if there are none.
fn share<T>(items: impl IntoIterator<Item = T>, passes: impl FnMut(T) -> bool) -> f64 {
    let count = |(passed, all), pass| (passed + u32::from(pass), all + 1);
    let (passed, all) = items.into_iter().map(passes).fold((0, 0_u32), count);
    f64::from(passed) / f64::from(all.max(1))
}
