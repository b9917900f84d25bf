//! Many sequences in one table: a row per step, with columns that name its sequence and its class.

use std::io::Read;

use indexmap::{IndexMap, IndexSet};
use nalgebra::DMatrix;

use super::Options;
use super::cell::plain;
use super::long_roles::{LongForm, Roles};
use super::records::Record;
use super::rows::{Rows, check_text};
use super::strand::{Mender, Strand};
use crate::{Error, Labelled, Result, Sequences, quote, quoted};

/// The most memory that the rows may take, in bytes.
const MAX_BYTES: usize = 1 << 30;

/// By sequence, its class and its strands by channel.
type Gathered = IndexMap<String, (String, IndexMap<String, Strand>)>;

impl LongForm {
    /// Reads all sequences. Their rows may be interleaved, and in any order if they have times. A table with no
    /// header and no identifier holds one sequence a row, after its class.
    ///
    /// # Errors
    /// As [`Reader::into_table`](super::Reader::into_table), or if a role has no column, a sequence has two
    /// classes, a gap or channels of unequal length, or the rows would take more than 1 GiB.
    pub fn read(&self, source: impl Read, options: &Options) -> Result<Sequences> {
        let wanted: Vec<_> = self.id.iter().chain(&self.label).chain(&self.columns).cloned().collect();
        let mut rows = Rows::new(Box::new(source) as Box<dyn Read>, options, &wanted, false)?;
        let roles = self.roles(&rows.sample, options)?;
        let names = match roles.in_rows {
            true => vec!["values".into()],
            false => roles.values.iter().map(|&column| rows.name(column)).collect::<Result<Vec<_>>>()?,
        };
        let (found, mut channels) = gather(&mut rows, &roles, options)?;
        channels.sort_by(|one, other| natural(one, other));
        if roles.channel.is_some() && !self.columns.is_empty() {
            channels = self.columns.iter().cloned().collect();
        }
        let layout = &rows.sample.layout;
        let mut mender = Mender::new(options);
        (mender.time, mender.ordinal) = (roles.time.name(layout), roles.counted);
        let mut set = assemble(&found, &channels, &names, &mut mender)?;

        let mut channels = if roles.channel.is_some() { channels.into_iter().collect() } else { names };
        let used = [
            &roles.id,
            &roles.values,
            &roles.time.columns(),
            roles.label.as_slice(),
            roles.channel.as_slice(),
        ]
        .concat();
        let mut notes = Vec::new();
        if roles.in_rows {
            channels.clear();
            notes.push("there is no header, so each row is taken as a class and a whole sequence".into());
        } else if self.columns.is_empty() {
            let unused: Vec<_> =
                (0..layout.width).filter(|at| !used.contains(at) && layout.named[*at]).collect();
            let left_out = [
                ("text or counters", layout.names_of(&unused)),
                ("constant within each sequence", remove_constants(&mut set.sequences, &mut channels)),
            ];
            let told = left_out.iter().filter(|(_, names)| !names.is_empty());
            notes.extend(told.map(|(why, names)| format!("left out, as {why}: {}", quoted(names))));
        }
        notes.extend(rows.notes.into_iter().chain(mender.notes()));
        Ok(Sequences { set, targets: Vec::new(), ids: found.into_keys().collect(), channels, notes })
    }
}

/// Also returns the channels, of which there is one with an empty name if no column names them.
fn gather(rows: &mut Rows, roles: &Roles, options: &Options) -> Result<(Gathered, IndexSet<String>)> {
    let (mut found, mut channels) = (Gathered::new(), IndexSet::new());
    let (mut numbers, mut row, mut values) =
        (rows.numbers(options, &[]), Record::default(), vec![0.0; roles.values.len()]);
    let (mut bytes, mut previous) = (0, 0);
    while rows.read(&mut row)? {
        let names = &rows.sample.layout.names;
        let text = |column: Option<usize>| match column {
            Some(column) if row.cell(column).is_empty() => {
                Err(Error::new("the cell is empty").at(row.line, &names[column]))
            }
            Some(column) => check_text(row.cell(column), row.line, column).map(plain),
            None => Ok(""),
        };
        let id = match &roles.id[..] {
            [] => (if roles.in_rows { found.len() + 1 } else { 1 }).to_string(),
            columns => {
                columns.iter().map(|&column| text(Some(column))).collect::<Result<Vec<_>>>()?.join("/")
            }
        };
        let (class, channel) = (text(roles.label)?, text(roles.channel)?);
        let merged = |fault| {
            Error::new(format!("the sequence {} {fault}", quote(&id))).or_set(
                "id",
                "",
                "with all the columns that tell sequences apart",
            )
        };
        let (known, strands) = found.entry(id.clone()).or_insert_with(|| (class.into(), IndexMap::new()));
        if let Some(label) = roles.label.filter(|_| known != class) {
            let error = merged(format!("is of class {} here and {} above", quote(class), quote(known)));
            return Err(error.at(row.line, &names[label]).or_set("label", "", ""));
        }
        let strand = strands.entry(channel.into()).or_default();
        // Interleaved sequences take turns. One that comes back after a long run is likely another.
        if let [.., (early, _), _, _, (last, _)] = strand.rows[..]
            && (last != previous
                && last == early + 3
                && roles.time.parts.is_empty()
                && options.time.is_none())
        {
            let error = merged(format!("ended on line {last}, and comes back here")).on(row.line);
            return Err(error.or_set("time", "none", "if its rows do belong together"));
        }
        rows.read_values(&row, &roles.values, &mut numbers, &mut values)?;
        let mut label = String::new();
        roles.time.write_label(&row, &mut label);
        // Shorter rows are padded.
        let length =
            values.iter().rposition(|value| !roles.in_rows || !value.is_nan()).map_or(1, |last| last + 1);
        let steps = if roles.in_rows { length } else { 1 };
        bytes += 16 * length
            + 48 * steps
            + label.len()
            + if strand.rows.is_empty() { 512 + id.len() + class.len() } else { 0 };
        if bytes > MAX_BYTES {
            return Err(Error::new("the sequences pass the limit of 1 GiB in memory").on(row.line));
        }
        strand.rows.extend(std::iter::repeat_n((row.line, label), steps));
        strand.values.extend(&values[..length]);
        channels.insert(channel.to_string());
        previous = row.line;
    }
    Ok((found, channels))
}

/// Stacks each sequence's strands, which have columns with these `names`.
fn assemble(
    found: &Gathered,
    channels: &IndexSet<String>,
    names: &[String],
    mender: &mut Mender,
) -> Result<Labelled> {
    let mut classes: Vec<_> = found.values().map(|(class, _)| class.clone()).collect();
    classes.sort_by(|one, other| natural(one, other));
    classes.dedup();
    let mut set = Labelled { sequences: Vec::new(), labels: Vec::new(), classes };
    for (id, (class, strands)) in found {
        let fault = |what: String| Error::new(format!("the sequence {} {what}", quote(id)));
        let part = |channel: &String| {
            let strand =
                strands.get(channel).ok_or_else(|| fault(format!("lacks the channel {}", quote(channel))))?;
            mender.mend(strand, names)
        };
        let parts = channels.iter().map(part).collect::<Result<Vec<_>>>()?;
        let steps = parts[0].ncols();
        if steps == 0 || parts.iter().any(|part| part.ncols() != steps) {
            return Err(fault("has an empty channel, or unequal ones".into()));
        }
        let value = |row: usize, step| parts[row / names.len()][(row % names.len(), step)];
        set.sequences.push(DMatrix::from_fn(parts.len() * names.len(), steps, value));
        set.labels.extend(set.classes.binary_search_by(|name| natural(name, class)));
    }
    Ok(set)
}

/// Takes out the channels that describe a whole sequence, such as its subject or a code for its class, unless
/// all do. Returns their names.
fn remove_constants(sequences: &mut [DMatrix<f64>], channels: &mut Vec<String>) -> Vec<String> {
    let varies =
        |&row: &usize| sequences.iter().any(|one| one.row(row).iter().any(|&value| value != one[(row, 0)]));
    let (kept, constant): (Vec<_>, Vec<_>) = (0..channels.len()).partition(varies);
    if kept.is_empty() || constant.is_empty() {
        return Vec::new();
    }
    sequences.iter_mut().for_each(|sequence| *sequence = sequence.select_rows(&kept));
    let [kept, constant] =
        [kept, constant].map(|rows| Vec::from_iter(rows.iter().map(|&row| channels[row].clone())));
    *channels = kept;
    constant
}

/// Numbers by their value, and then the other names.
fn natural(one: &str, other: &str) -> std::cmp::Ordering {
    let value = |name: &str| name.parse().unwrap_or(f64::INFINITY);
    f64::total_cmp(&value(one), &value(other)).then_with(|| one.cmp(other))
}
