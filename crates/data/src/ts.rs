//! The `.ts` format: `@key value` lines, then `@data`, then one `channel:channel:class` line per sequence.

use std::collections::HashMap;

use indexmap::IndexSet;
use nalgebra::DMatrix;

use crate::table::{ADVICE, Fill, Filler, mending_note};
use crate::{Error, Labelled, Result, Sequences, quote};

const MAX_CLASSES: usize = 10_000;

/// A result whose error still lacks its line number.
type Parsed<T> = Result<T, String>;

#[derive(Default)]
struct Header {
    classes: IndexSet<String>,
    /// The class that each loose spelling stands for, or `None` if it could be several.
    spellings: HashMap<String, Option<usize>>,
    channels: Option<usize>,
    length: Option<usize>,
    unequal: bool,
    gapless: bool,
    complete: bool,
}

pub(crate) fn parse(text: &str, fill: Option<Fill>) -> Result<Sequences> {
    let mut header = Header::default();
    let (mut sequences, mut labels, mut mended) = (Vec::new(), Vec::new(), 0);
    let lines = text.lines().flat_map(|line| line.trim_end_matches('\r').split('\r'));
    for (index, line) in lines.map(str::trim).enumerate() {
        let at_line = |reason| Error::Line { line: index + 1, reason };
        if line.is_empty() || line.starts_with(['#', '%']) {
            continue;
        }
        if header.complete {
            let (sequence, label) = header.sequence(line).map_err(at_line)?;
            sequences.push(without_gaps(sequence, fill, &mut mended).map_err(at_line)?);
            labels.push(label);
        } else {
            header.read(line).map_err(at_line)?;
        }
    }
    if sequences.is_empty() {
        return Err(Error::Empty);
    }
    Ok(Sequences {
        ids: (1..=labels.len()).map(|number| number.to_string()).collect(),
        set: Labelled { sequences, labels, classes: header.classes.into_iter().collect() },
        channels: Vec::new(),
        notes: mending_note(mended, fill).into_iter().collect(),
    })
}

impl Header {
    fn read(&mut self, line: &str) -> Parsed<()> {
        let mut words = line.split_whitespace();
        let (key, value) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
        let flag = || {
            let parsed = value.to_lowercase().parse::<bool>();
            parsed.map_err(|_| format!("{key} must be true or false, not {}", quote(value)))
        };
        let count = || value.parse().map_err(|_| format!("{key} must be a count, not {}", quote(value)));
        match key.to_lowercase().as_str() {
            "@timestamps" if flag()? => return Err("time stamps are not supported".into()),
            "@targetlabel" if flag()? => return Err("the file has regression targets, not classes".into()),
            "@univariate" if flag()? => self.channels = Some(1),
            "@dimension" | "@dimensions" => self.channels = Some(count()?),
            "@equallength" => self.unequal = !flag()?,
            "@missing" => self.gapless = !flag()?,
            "@serieslength" if !self.unequal => self.length = Some(count()?),
            "@classlabel" if flag()? => words.try_for_each(|name| self.declare(name))?,
            "@data" if self.classes.is_empty() => {
                return Err("no line `@classLabel true NAME NAME ...` comes before `@data`".into());
            }
            "@data" if !value.is_empty() => return Err("`@data` must stand alone on its line".into()),
            "@data" => self.complete = true,
            other if other.starts_with('@') => {}
            _ => return Err(format!("{} comes before `@data`; a comment starts with #", quote(line))),
        }
        Ok(())
    }

    fn declare(&mut self, name: &str) -> Parsed<()> {
        // Two names in another encoding could otherwise be read as one.
        if name.contains(char::REPLACEMENT_CHARACTER) {
            return Err(format!(
                "the class {} is not valid text; save the file as UTF-8, or give --encoding",
                quote(name)
            ));
        }
        if self.classes.insert(name.into()) {
            let label = Some(self.classes.len() - 1);
            self.spellings.entry(loosely(name)).and_modify(|known| *known = None).or_insert(label);
        }
        if self.classes.len() > MAX_CLASSES {
            Err("there are more than 10,000 classes".into())
        } else {
            Ok(())
        }
    }

    /// With NaN for a missing value.
    fn sequence(&mut self, line: &str) -> Parsed<(DMatrix<f64>, usize)> {
        let (values, class) = line.rsplit_once(':').ok_or("the line does not end in `:CLASS`")?;
        let label = self.label(class.trim())?;
        let channels: Vec<Vec<f64>> = values
            .split(':')
            .map(|channel| channel.split(',').map(value).collect())
            .collect::<Parsed<_>>()?;
        let expected = *self.channels.get_or_insert(channels.len());
        if channels.len() != expected {
            return Err(format!("there are {} channels, but should be {expected}", channels.len()));
        }
        let padded = self.unequal || self.gapless;
        let length = |values: &Vec<f64>| match padded {
            true => values.iter().rposition(|value| !value.is_nan()).map_or(1, |at| at + 1),
            false => values.len(),
        };
        let steps = channels.iter().map(length).max().unwrap_or(0);
        let declared = self.length.filter(|_| !self.unequal);
        for (channel, found) in (1..).zip(channels.iter().map(Vec::len)) {
            if let Some(length) = declared.filter(|&length| length != found && length != steps) {
                return Err(format!("channel {channel} has {found} values, but @seriesLength is {length}"));
            }
            if found < steps {
                return Err(format!("channel {channel} has {found} values, but another has {steps}"));
            }
        }
        Ok((DMatrix::from_fn(expected, steps, |row, step| channels[row][step]), label))
    }

    fn label(&self, name: &str) -> Parsed<usize> {
        (self.classes.get_index_of(name))
            .or_else(|| *self.spellings.get(&loosely(name))?)
            .ok_or_else(|| format!("the class {} is not listed after @classLabel", quote(name)))
    }
}

/// Other tools write the classes in lower case, or `1` as `1.0`, in only one of the two places.
fn loosely(name: &str) -> String {
    name.parse::<f64>().map_or_else(|_| name.to_lowercase(), |number| format!("{:e}", number + 0.0))
}

fn without_gaps(sequence: DMatrix<f64>, fill: Option<Fill>, mended: &mut u64) -> Parsed<DMatrix<f64>> {
    let Some(gap) = sequence.iter().position(|value| value.is_nan()) else { return Ok(sequence) };
    let (channel, step) = sequence.vector_to_matrix_index(gap);
    if fill.is_none() {
        let at_end = sequence.as_slice()[gap..].iter().all(|value| value.is_nan());
        let padding =
            if at_end && step > 0 { ", or if it is padding write `@equalLength false`" } else { "" };
        return Err(format!("value {} of channel {} is missing; {ADVICE}{padding}", step + 1, channel + 1));
    }
    let names = (1..=sequence.nrows()).map(|number| format!("channel {number}")).collect();
    let rows = sequence.as_slice().chunks(sequence.nrows()).map(|values| (0, "", values));
    match Filler::new(fill, None, String::new(), names).whole(rows, mended) {
        Ok(filled) if filled.ncols() > 0 => Ok(filled),
        Ok(_) => Err("every step has a missing value".into()),
        Err(Error::Cell { reason, .. }) => Err(reason),
        Err(other) => Err(other.to_string()),
    }
}

/// NaN if the value is marked as missing.
fn value(text: &str) -> Parsed<f64> {
    match (text.trim(), text.trim().parse::<f64>()) {
        ("" | "?", _) => Ok(f64::NAN),
        (_, Ok(number)) if !number.is_infinite() => Ok(number),
        (text, _) => Err(format!("{} is not a finite number", quote(text))),
    }
}
