//! Reading what a forecast needs: one series or many, with the inputs that are known in advance.

use std::io::Read;

use super::identify::{USUAL_ID, or_identify};
use crate::table::Options;
use crate::table::fill::Row;
use crate::table::inputs::Meaning;
use crate::table::panel::{Panel, Tail, all_failed, missing_inputs, new_category};
use crate::table::store::Table;
use crate::{Error, Result, quoted};

/// The most steps to forecast, over all series.
const MOST_AHEAD: usize = 20_000_000;

/// The roles of the columns in a table of series, by name or number. Whatever is not given is found.
///
/// ```
/// use echoform_data::table::{Options, PanelForm};
///
/// let text = "unique_id,ds,y,offer\nb,2,7,no\na,1,3,no\na,2,9,yes\na,3,,yes\nb,1,8,yes\nb,3,,no\n";
/// let panel = PanelForm::default().horizon(1).read(text.as_bytes(), &Options::default())?;
/// assert_eq!((&panel.targets[..], &panel.inputs[..]), (&["y".into()][..], &["offer=yes".into()][..]));
/// let b = &panel.series[0];
/// assert_eq!((b.values.as_slice(), b.known.as_slice()), (&[8.0, 7.0][..], &[1.0, 0.0, 0.0][..]));
/// # Ok::<(), echoform_data::Error>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PanelForm {
    /// The column that tells the series apart, or several with commas between them.
    pub id: Option<String>,
    /// The columns to forecast. Default: the measurements that are not known in advance.
    pub columns: Vec<String>,
    /// The columns that are known in advance, or [a panel's inputs](Panel::inputs). Default: those that go on for the
    /// horizon after the targets end.
    pub inputs: Option<Vec<String>>,
    /// The steps to forecast. With 0, no inputs are looked for.
    pub horizon: usize,
    /// The most steps of each series that are kept, and at least one. Default: all.
    pub latest: Option<usize>,
}

impl PanelForm {
    setters!(id: impl Into<String> => Some(id.into()), columns: Vec<String> => columns,
        inputs: Vec<String> => Some(inputs), horizon: usize => horizon, latest: usize => Some(latest));

    /// Reads one series, or those of a long table, whose rows may be in any order.
    ///
    /// # Errors
    /// As [`Reader::into_table`](super::Reader::into_table), if that holds for every series. Also if some columns go on after others, but not for
    /// the whole horizon.
    pub fn read(&self, source: impl Read, options: &Options) -> Result<Panel> {
        self.read_from(Box::new(source), options)
    }

    fn read_from(&self, source: Box<dyn Read + '_>, options: &Options) -> Result<Panel> {
        let (mut reader, own) = self.open(source, options, false)?;
        reader.spare = self.spare(&reader, &own)?;
        let latest = self.latest.unwrap_or(usize::MAX).max(1);
        let (mut tails, mut failures) = (Vec::new(), Vec::new());
        let mut keep = |id: Vec<String>, table: Result<Table>| match table
            .and_then(|table| Tail::new(id.clone(), table, own.len(), latest))
        {
            Ok(tail) => tails.push(tail),
            Err(error) => failures.push((id, error)),
        };
        let clock = if reader.ids.is_empty() {
            let (sample, time) = (&reader.rows.sample, reader.time.columns());
            let repeats =
                !time.is_empty() && !reader.time.cyclic && 4 * sample.distinct(&time) < 3 * sample.body.len();
            let table =
                reader.table(&own).map_err(|error| if repeats { or_identify(error) } else { error })?;
            let clock = table.clock.clone();
            keep(Vec::new(), Ok(table));
            clock
        } else {
            reader.split(&own, keep)?
        };
        if tails.is_empty() {
            return Err(all_failed(failures));
        }
        if tails.len().saturating_mul(self.horizon) > MOST_AHEAD {
            let (series, horizon) = (tails.len(), self.horizon);
            return Err(Error::new(format!(
                "{series} series times a horizon of {horizon} pass the limit of 20,000,000"
            )));
        }
        // What might have changed after the sample did not.
        if tails.len() + failures.len() == 1 && self.id.is_none() && reader.names(&reader.ids)? != [USUAL_ID]
        {
            (reader.ids, tails[0].id) = Default::default();
        }

        let columns: Vec<_> = own.iter().copied().chain(reader.spare.iter().map(|spare| spare.at)).collect();
        let names = reader.rows.sample.layout.names_of(&columns);
        let (targets, known) = self.roles(&tails, &names, &reader.spare)?;
        // A fill of zeros lets a series through that has only rows to come.
        let unstarted = tails.extract_if(.., |tail| tail.end(&targets) == 0);
        failures.extend(unstarted.map(|tail| (tail.id, Error::new("it has no value to forecast from"))));
        if tails.is_empty() {
            return Err(all_failed(failures));
        }
        let inputs = self.channels(&tails, (&targets, &known), &names, &mut reader.spare)?;
        let mut used: Vec<_> = inputs.iter().map(|channel| channel.row).collect();
        used.dedup();
        let spare = |row: usize| row.checked_sub(own.len()).map(|at| &reader.spare[at]);
        let categories = used.iter().filter(|&&row| spare(row).is_some_and(|spare| spare.levels.is_some()));
        let mut notes: Vec<_> = categories
            .filter_map(|&row| new_category(&tails, &targets, row, &names[row], self.horizon))
            .collect();
        let others = reader.others(&Vec::from_iter(targets.iter().chain(&used).map(|&row| columns[row])));
        if self.columns.is_empty() && !others.is_empty() {
            notes.push(format!("left out, as neither forecast nor known in advance: {}", quoted(&others)));
        }

        let is_any =
            |row: usize| inputs.iter().any(|channel| channel.row == row && channel.meaning == Meaning::Any);
        used.retain(|&row| !is_any(row));
        let series =
            |tail: Tail| tail.into_series((&targets, &inputs, &used), clock.as_ref(), [latest, self.horizon]);
        let series: Vec<_> = tails.into_iter().map(series).collect();
        notes.extend(missing_inputs(&series));
        Ok(Panel {
            ids: reader.names(&reader.ids)?,
            time: reader.time_name(),
            targets: targets.iter().map(|&row| names[row].clone()).collect(),
            series,
            inputs: inputs.into_iter().map(|channel| channel.name).collect(),
            failures,
            notes: [reader.rows.notes, notes].concat(),
            clock,
        })
    }

    /// Reads a stream as [`Reader::live`](super::Reader::live) does. `start` gets a panel that has only the names. `take` then gets what that
    /// returned, and each row with the number and the identifier of its series. Returns the former, and the notes.
    ///
    /// # Errors
    /// Those of `start` and `take`, and as [`Reader::for_each_row`](super::Reader::for_each_row).
    pub fn stream<S, E: From<Error>>(
        &self,
        source: impl Read,
        options: &Options,
        start: impl FnOnce(Panel) -> Result<S, E>,
        mut take: impl FnMut(&mut S, usize, &[String], Row) -> Result<(), E>,
    ) -> Result<(S, Vec<String>), E> {
        let (mut reader, columns) = self.open(Box::new(source) as Box<dyn Read>, options, true)?;
        let (ids, time, targets) = (reader.names(&reader.ids)?, reader.time_name(), reader.names(&columns)?);
        let (inputs, series, failures, notes, clock) = Default::default();
        let mut state = start(Panel { ids, time, targets, inputs, series, failures, notes, clock })?;
        reader.stream(&columns, |number, id, row| take(&mut state, number, id, row))?;
        Ok((state, reader.rows.notes))
    }
}
