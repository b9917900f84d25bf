//! The `.ts` format: `@key value` lines, then `@data`, then one `channel:channel:class` line per sequence.

use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};
use nalgebra::DMatrix;

use crate::table::{Mender, Options, Strand};
use crate::{Error, Result, quote};

const MAX_CLASSES: usize = 10_000;

/// A result whose error still lacks its line number.
type Parsed<T> = Result<T, String>;

#[derive(Default)]
pub(crate) struct Contents {
    pub sequences: Vec<DMatrix<f64>>,
    pub labels: Vec<usize>,
    pub classes: Vec<String>,
    pub targets: Vec<f64>,
    pub notes: Vec<String>,
}

#[derive(Default)]
struct Header {
    classes: IndexSet<String>,
    /// The class that each loose spelling stands for, or `None` if it could be several.
    spellings: HashMap<String, Option<usize>>,
    channels: Option<usize>,
    length: Option<usize>,
    unequal: bool,
    gapless: bool,
    stamped: bool,
    unlabelled: bool,
    targeted: bool,
    complete: bool,
}

/// `unlabelled` says whether a file may have no classes.
pub(crate) fn parse(text: &str, options: &Options, unlabelled: bool) -> Result<Contents> {
    let (mut header, mut contents, mut mender) =
        (Header::default(), Contents::default(), Mender::new(options));
    let lines = text.lines().flat_map(|line| line.trim_end_matches('\r').split('\r'));
    for (line, text) in (1..).zip(lines.map(str::trim)) {
        let at_line = |reason| Error::Line { line, reason };
        if text.is_empty() || text.starts_with(['#', '%']) {
            continue;
        }
        if !header.complete {
            header.read(text, unlabelled).map_err(|error| error.on(line))?;
            mender.time = header.stamped.then(|| "time stamp".into());
            continue;
        }
        let (text, target) = header.split_target(text).map_err(at_line)?;
        contents.targets.extend(target);
        let (values, label) = header.split_class(text).map_err(at_line)?;
        let (sequence, stamps) = match header.stamped {
            true => stamped(values, options),
            false => header.plain(values, options).map(|sequence| (sequence, Vec::new())),
        }
        .map_err(at_line)?;
        let (found, expected) = (sequence.nrows(), *header.channels.get_or_insert(sequence.nrows()));
        if found != expected {
            return Err(at_line(format!("there are {found} channels, but should be {expected}")));
        }
        contents.sequences.push(mended(sequence, stamps, line, &mut mender).map_err(|error| error.on(line))?);
        contents.labels.push(label);
    }
    contents.sequences.first().ok_or(Error::Empty)?;
    let classes =
        if header.classes.is_empty() { vec![String::new()] } else { header.classes.into_iter().collect() };
    Ok(Contents { classes, notes: mender.notes().collect(), ..contents })
}

impl Header {
    fn read(&mut self, line: &str, may_be_unlabelled: bool) -> Result<()> {
        let mut words = line.split_whitespace();
        let (key, value) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
        let must_be = |what| Error::new(format!("{key} must be {what}, not {}", quote(value)));
        let flag = || value.to_lowercase().parse::<bool>().map_err(|_| must_be("true or false"));
        let count = || value.parse().map_err(|_| must_be("a count"));
        match key.to_lowercase().as_str() {
            "@timestamps" => self.stamped = flag()?,
            "@targetlabel" if may_be_unlabelled => self.targeted = flag()?,
            "@targetlabel" if flag()? => {
                return Err(Error::new("the file has regression targets, not classes"));
            }
            "@univariate" if flag()? => self.channels = Some(1),
            "@dimension" | "@dimensions" => self.channels = Some(count()?),
            "@equallength" => self.unequal = !flag()?,
            "@missing" => self.gapless = !flag()?,
            "@serieslength" if !self.unequal => self.length = Some(count()?),
            "@classlabel" if flag()? => words.try_for_each(|name| self.declare(name))?,
            "@classlabel" => self.unlabelled = may_be_unlabelled,
            "@data" if self.targeted && !self.classes.is_empty() => {
                return Err(Error::new("the file declares both classes and regression targets"));
            }
            "@data" if self.classes.is_empty() && !self.unlabelled && !self.targeted => {
                return Err(Error::new("no line `@classLabel true NAME NAME ...` comes before `@data`"));
            }
            "@data" if !value.is_empty() => return Err(Error::new("`@data` must stand alone on its line")),
            "@data" => self.complete = true,
            other if other.starts_with('@') => {}
            _ => {
                return Err(Error::new(format!(
                    "{} comes before `@data`; a comment starts with #",
                    quote(line)
                )));
            }
        }
        Ok(())
    }

    fn declare(&mut self, name: &str) -> Result<()> {
        // Two names in another encoding could otherwise be read as one.
        if name.contains(char::REPLACEMENT_CHARACTER) {
            let error = Error::new(format!("the class {} is not valid text", quote(name)));
            return Err(error.or_edit("save the file as UTF-8").or_set("encoding", "", ""));
        }
        if self.classes.insert(name.into()) {
            let label = Some(self.classes.len() - 1);
            self.spellings.entry(loosely(name)).and_modify(|known| *known = None).or_insert(label);
        }
        if self.classes.len() > MAX_CLASSES {
            Err(Error::new("there are more than 10,000 classes"))
        } else {
            Ok(())
        }
    }

    fn split_target<'a>(&self, line: &'a str) -> Parsed<(&'a str, Option<f64>)> {
        if !self.targeted {
            return Ok((line, None));
        }
        let (values, text) = line.rsplit_once(':').ok_or("the line does not end in `:TARGET`")?;
        let target = text.trim().parse().ok().filter(|target: &f64| target.is_finite());
        Ok((
            values,
            Some(target.ok_or_else(|| format!("the target {} is not a finite number", quote(text)))?),
        ))
    }

    fn split_class<'a>(&self, line: &'a str) -> Parsed<(&'a str, usize)> {
        if self.classes.is_empty() {
            return Ok((line.trim_end_matches(':'), 0));
        }
        let (values, class) = line.rsplit_once(':').ok_or("the line does not end in `:CLASS`")?;
        Ok((values, self.label(class.trim())?))
    }

    /// Channels of bare values, with NaN for a missing one.
    fn plain(&self, values: &str, options: &Options) -> Parsed<DMatrix<f64>> {
        let channels: Vec<Vec<f64>> = values
            .split(':')
            .map(|channel| channel.split(',').map(|text| value(text, options)).collect())
            .collect::<Parsed<_>>()?;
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
        Ok(DMatrix::from_fn(channels.len(), steps, |row, step| channels[row][step]))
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

/// Channels of `(time,value)` pairs, on the times that any of them has. Also returns those times.
fn stamped(values: &str, options: &Options) -> Parsed<(DMatrix<f64>, Vec<String>)> {
    let (mut steps, mut channel) = (IndexMap::<&str, Vec<f64>>::new(), 0);
    for pair in values.trim_end().split_terminator(')') {
        let malformed = || format!("{} is not `(time,value)`", quote(pair));
        let (before, pair) = pair.split_once('(').ok_or_else(malformed)?;
        let (stamp, text) = pair.rsplit_once(',').ok_or_else(malformed)?;
        channel += usize::from(before.contains(':'));
        let step = steps.entry(stamp.trim()).or_default();
        if step.len() > channel {
            return Err(format!("the time {} repeats in channel {}", quote(stamp), channel + 1));
        }
        step.resize(channel, f64::NAN);
        step.push(value(text, options)?);
    }
    steps.first().ok_or("there are no values")?;
    let value = |row: usize, step: usize| steps[step].get(row).copied().unwrap_or(f64::NAN);
    Ok((DMatrix::from_fn(channel + 1, steps.len(), value), steps.keys().map(|&stamp| stamp.into()).collect()))
}

/// In the order of its `stamps`, if it has any, and with no gaps.
fn mended(
    sequence: DMatrix<f64>,
    mut stamps: Vec<String>,
    line: usize,
    mender: &mut Mender,
) -> Result<DMatrix<f64>> {
    if let Some(gap) = sequence.iter().position(|value| value.is_nan()) {
        let (channel, step) = sequence.vector_to_matrix_index(gap);
        if let Some(error) =
            mender.refusal(format!("value {} of channel {} is missing", step + 1, channel + 1))
        {
            let at_end = step > 0 && sequence.as_slice()[gap..].iter().all(|value| value.is_nan());
            return Err(if at_end {
                error.or_edit("if it is padding write `@equalLength false`")
            } else {
                error
            });
        }
    } else if stamps.is_empty() {
        return Ok(sequence);
    }
    stamps.resize(sequence.ncols(), String::new());
    let names: Vec<_> = (1..=sequence.nrows()).map(|number| format!("channel {number}")).collect();
    let strand = Strand {
        rows: stamps.into_iter().map(|stamp| (line, stamp)).collect(),
        values: sequence.data.into(),
    };
    let whole = mender.mend(&strand, &names)?;
    if whole.is_empty() { Err(Error::new("every step has a missing value")) } else { Ok(whole) }
}

/// NaN if the value is marked as missing.
fn value(text: &str, options: &Options) -> Parsed<f64> {
    match (text.trim(), text.trim().parse::<f64>().ok()) {
        (text, number) if matches!(text, "" | "?") || options.is_code(text, number) => Ok(f64::NAN),
        (_, Some(number)) if !number.is_infinite() => Ok(number),
        (text, _) => Err(format!("{} is not a finite number", quote(text))),
    }
}
