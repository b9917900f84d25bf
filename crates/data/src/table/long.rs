//! Many sequences in one table: a row per step, with columns that name its sequence and its class.

use std::io::Read;

use indexmap::{IndexMap, IndexSet};
use nalgebra::DMatrix;

use super::Options;
use super::cell::{Kind, is_among};
use super::fill::{Filler, mending_note};
use super::layout::Layout;
use super::reader::find_clock;
use super::records::Record;
use super::rows::{Rows, check_text};
use crate::{Error, Labelled, Result, Sequences, quote};

/// The most memory that the rows may take, in bytes.
const MAX_BYTES: usize = 1 << 30;
#[rustfmt::skip]
const IDS: [&str; 16] = [
    "sequence", "sequence_id", "seq", "seq_id", "series", "series_id", "case", "case_id", "instance", "instance_id",
    "unique_id", "utterance", "trial", "id", "sample_id", "sample",
];
const LABELS: [&str; 7] = ["label", "class", "class_label", "class_val", "category", "target", "activity"];
const CHANNELS: [&str; 6] = ["channel", "channel_id", "dim", "dim_id", "dimension", "variable"];
const TIMES: [&str; 11] = [
    "time",
    "t",
    "step",
    "timestep",
    "time_step",
    "timestamp",
    "timepoint",
    "date",
    "reading_id",
    "frame",
    "index",
];

/// The roles of a long table's columns, by name or number. Whatever is not given is found by its usual names.
///
/// ```
/// use echoform_data::table::{LongForm, Options};
///
/// let text = "walk,label,x\na,ann,0.5\na,ann,0.7\nb,bob,0.1\n";
/// let read = LongForm::default().id("walk").read(text.as_bytes(), &Options::default())?;
/// assert_eq!((read.set.sequences[0].shape(), read.set.labels), ((1, 2), vec![0, 1]));
/// # Ok::<(), echoform_data::Error>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LongForm {
    /// The column that tells the sequences apart.
    pub id: Option<String>,
    /// The column of classes.
    pub label: Option<String>,
    /// The columns of values. Default: all other columns of numbers.
    pub columns: Vec<String>,
    /// Whether a table with no classes is accepted, as one of a single class with an empty name.
    pub unlabelled: bool,
}

struct Roles {
    id: usize,
    label: Option<usize>,
    time: Option<usize>,
    /// A column that names the channel of each row's single value.
    channel: Option<usize>,
    values: Vec<usize>,
}

/// The rows of one sequence, or of one of its channels.
#[derive(Default)]
struct Strand {
    rows: Vec<(usize, String)>,
    values: Vec<f64>,
}

impl LongForm {
    setters!(id: impl Into<String> => Some(id.into()), label: impl Into<String> => Some(label.into()),
        columns: Vec<String> => columns, unlabelled: bool => unlabelled);

    /// Reads all sequences. Their rows may be interleaved, and each may run from its newest.
    ///
    /// # Errors
    /// As [`Reader::into_table`](super::Reader::into_table), or if a role has no column, a sequence has two
    /// classes or channels of unequal length, or the rows would take more than 1 GiB.
    pub fn read(&self, source: impl Read, options: &Options) -> Result<Sequences> {
        let wanted: Vec<_> = self.id.iter().chain(&self.label).chain(&self.columns).cloned().collect();
        let mut rows = Rows::new(Box::new(source) as Box<dyn Read>, options, &wanted, false)?;
        let roles = self.roles(&rows.sample.layout, options)?;
        let names = roles.values.iter().map(|&column| rows.name(column)).collect::<Result<Vec<_>>>()?;
        let (found, mut channels) = gather(&mut rows, &roles, options)?;
        channels.sort_by(|one, other| natural(one, other));
        if roles.channel.is_some()
            && self.columns.iter().all(|name| channels.contains(name))
            && !self.columns.is_empty()
        {
            channels = self.columns.iter().cloned().collect();
        }
        let time = roles.time.map_or("", |column| &rows.sample.layout.names[column]);
        let mut classes: Vec<_> = found.values().map(|(class, _)| class.clone()).collect();
        classes.sort_by(|one, other| natural(one, other));
        classes.dedup();

        let (mut set, mut mended) = (Labelled { sequences: Vec::new(), labels: Vec::new(), classes }, 0);
        for (id, (class, strands)) in &found {
            let mut parts = Vec::new();
            for channel in &channels {
                let lacking = || {
                    Error::Table(format!("the sequence {} lacks the channel {}", quote(id), quote(channel)))
                };
                parts.push(strands.get(channel).ok_or_else(lacking)?.in_order(
                    time,
                    &names,
                    options,
                    &mut mended,
                )?);
            }
            let steps = parts[0].ncols();
            if steps == 0 || parts.iter().any(|part| part.ncols() != steps) {
                return Err(Error::Table(format!(
                    "the sequence {} has an empty channel, or unequal ones",
                    quote(id)
                )));
            }
            let value = |row: usize, step| parts[row / names.len()][(row % names.len(), step)];
            set.sequences.push(DMatrix::from_fn(parts.len() * names.len(), steps, value));
            set.labels.extend(set.classes.binary_search_by(|name| natural(name, class)));
        }
        let layout = &rows.sample.layout;
        let used = |column: usize| {
            roles.values.contains(&column)
                || [Some(roles.id), roles.label, roles.time, roles.channel].contains(&Some(column))
        };
        let unused = (0..layout.width)
            .filter(|&column| !used(column) && layout.named[column] && self.columns.is_empty());
        let mut notes: Vec<_> =
            unused.map(|column| format!("left out the column {}", quote(&layout.names[column]))).collect();
        notes.extend(rows.notes.into_iter().chain(mending_note(mended, options.fill)));
        let channels = if roles.channel.is_some() { channels.into_iter().collect() } else { names };
        Ok(Sequences { set, ids: found.into_keys().collect(), channels, notes })
    }

    fn roles(&self, layout: &Layout, options: &Options) -> Result<Roles> {
        let find = |given: Option<&String>, usual: &[&str]| match given {
            Some(name) => layout.column(name).map(Some),
            None => Ok(usual
                .iter()
                .find_map(|name| layout.named(name).or_else(|| layout.named(&name.replace('_', " "))))),
        };
        let needed = |usual: &str, option: &str| Error::Table(format!("{}; {option}", layout.absent(usual)));
        let id = find(self.id.as_ref(), &IDS)?
            .ok_or_else(|| needed("id", "--id names the column that tells the sequences apart"))?;
        let label = find(self.label.as_ref(), &LABELS)?;
        if label.is_none() && !self.unlabelled {
            return Err(needed("label", "--label names the column of classes"));
        }
        let dated = layout.kinds.iter().position(|&kind| kind == Kind::Time);
        let time = match options.time.as_ref() {
            Some(name) if name == "none" => None,
            given => find(given, &TIMES)?.or(dated).filter(|&column| column != id),
        };
        let channel = find(None, &CHANNELS)?;
        let is_row_number = |column: usize| {
            layout.header.is_some() && !layout.named[column] || is_among(&layout.names[column], &IDS)
        };
        let free = |&column: &usize| {
            layout.kinds[column] == Kind::Number
                && !is_row_number(column)
                && ![Some(id), label, time, channel].contains(&Some(column))
        };
        let free: Vec<_> = (0..layout.width).filter(free).collect();
        let channel = channel.filter(|_| free.len() == 1);
        let values = match self.columns.is_empty() || channel.is_some() {
            true => free,
            false => self.columns.iter().map(|name| layout.column(name)).collect::<Result<_>>()?,
        };
        if values.is_empty() || values.iter().any(|&column| Some(column) == label) {
            return Err(Error::Table(
                "there must be columns of numbers apart from the classes; give --columns".into(),
            ));
        }
        Ok(Roles { id, label, time, channel, values })
    }
}

/// By sequence, its class and its strands by channel.
type Gathered = IndexMap<String, (String, IndexMap<String, Strand>)>;

/// Also returns the channels, of which there is one with an empty name if no column names them.
fn gather(rows: &mut Rows, roles: &Roles, options: &Options) -> Result<(Gathered, IndexSet<String>)> {
    let (mut found, mut channels) = (Gathered::new(), IndexSet::new());
    let (mut numbers, mut row, mut values) =
        (rows.numbers(options), Record::default(), vec![0.0; roles.values.len()]);
    let mut bytes = 0;
    while rows.read(&mut row)? {
        let at = |column: usize, reason| Error::Cell {
            line: row.line,
            column: quote(&rows.sample.layout.names[column]),
            reason,
        };
        let text = |column: Option<usize>| match column {
            Some(column) if row.cell(column).is_empty() => Err(at(column, "the cell is empty".into())),
            Some(column) => check_text(row.cell(column), row.line, column).map(plain),
            None => Ok(""),
        };
        let (id, class, channel) = (text(Some(roles.id))?, text(roles.label)?, text(roles.channel)?);
        let (known, strands) = found.entry(id.into()).or_insert_with(|| (class.into(), IndexMap::new()));
        if known != class {
            let reason = format!(
                "the sequence {} is of class {} here and {} above; is --id or --label another column?",
                quote(id),
                quote(class),
                quote(known)
            );
            return Err(at(roles.label.unwrap_or(roles.id), reason));
        }
        rows.read_values(&row, &roles.values, &mut numbers, &mut values)?;
        let (strand, label) =
            (strands.entry(channel.into()).or_default(), roles.time.map_or("", |column| row.cell(column)));
        bytes += 16 * values.len()
            + 64
            + label.len()
            + if strand.rows.is_empty() { 512 + id.len() + class.len() } else { 0 };
        if bytes > MAX_BYTES {
            return Err(Error::Line {
                line: row.line,
                reason: "the sequences pass the limit of 1 GiB in memory".into(),
            });
        }
        strand.rows.push((row.line, label.into()));
        strand.values.extend(&values);
        channels.insert(channel.to_string());
    }
    Ok((found, channels))
}

impl Strand {
    /// The values, oldest first and with no gaps.
    fn in_order(
        &self,
        time: &str,
        names: &[String],
        options: &Options,
        mended: &mut u64,
    ) -> Result<DMatrix<f64>> {
        let rows: Vec<_> = self.rows.iter().map(|(line, label)| (*line, label.as_str())).collect();
        let clock =
            if time.is_empty() { None } else { find_clock(&rows[..rows.len().min(1000)], time, options)? };
        let rows =
            rows.iter().zip(self.values.chunks(names.len())).map(|(&(line, label), row)| (line, label, row));
        let values = Filler::new(options.fill, clock, time.into(), names.to_vec()).whole(rows, mended)?;
        if *mended > (MAX_BYTES / 8) as u64 {
            return Err(Error::Table("the filled gaps pass the limit of 1 GiB in memory".into()));
        }
        Ok(values)
    }
}

/// Other tools write the class `1` as `1.0`.
fn plain(name: &str) -> &str {
    name.strip_suffix(".0").filter(|whole| whole.parse::<i64>().is_ok()).unwrap_or(name)
}

/// Numbers by their value, and then the other names.
fn natural(one: &str, other: &str) -> std::cmp::Ordering {
    let value = |name: &str| name.parse().unwrap_or(f64::INFINITY);
    f64::total_cmp(&value(one), &value(other)).then_with(|| one.cmp(other))
}
