//! Tables as people save them. `docs/reading-files.md` lists the forms that are understood.
//!
//! [`Table::read`] takes a whole file. Below it, a [`Reader`] works out the layout from the start of the text. It then either hands over one row at a time, or
//! fills a [`Table`], which holds any number of rows at flat memory. Errors name the options of the `echoform`
//! command, which are the fields of [`Options`].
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
mod delimiter;
mod fill;
mod layout;
mod long;
mod number;
mod reader;
mod records;
mod roles;
mod rows;
mod stamp;
mod store;

pub use encoding_rs::Encoding;
pub use fill::Fill;
pub(crate) use fill::{ADVICE, Filler, mending_note};
pub use long::LongForm;
pub use number::Decimal;
pub use reader::Reader;
pub use store::{Block, Table};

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
    /// The name or number of the time column, or `none`.
    pub time: Option<String>,
    /// How the times are written, as for `strftime`.
    pub date_format: Option<String>,
    /// What to do about gaps. Without it they are errors.
    pub fill: Option<Fill>,
}

impl Options {
    setters!(delimiter: u8 => Some(delimiter), decimal: Decimal => Some(decimal), header: usize => Some(header),
        encoding: &'static Encoding => Some(encoding), time: impl Into<String> => Some(time.into()),
        date_format: impl Into<String> => Some(date_format.into()), fill: Fill => Some(fill));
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
