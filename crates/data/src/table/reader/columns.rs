//! Choosing the columns to read.

use super::Reader;
use crate::table::cell::{Kind, is_missing};
use crate::table::counter::{
    Count, ROWS, are_stamps, differences, even_step, goes_round, is_counter, numbers, only_grows,
};
use crate::table::rows::Sample;
use crate::table::time_columns::{Part, TimeColumns, is_calendar_part, is_constant};
use crate::{Error, Result, quote};

impl Reader<'_> {
    /// The columns with exactly these names. With no header, the columns of numbers if there are as many.
    ///
    /// # Errors
    /// If one is absent.
    pub fn columns_named(&self, names: &[String]) -> Result<Vec<usize>> {
        let layout = &self.rows.sample.layout;
        let named = names.iter().map(|name| layout.named(name).ok_or_else(|| layout.absent(name)));
        named.collect::<Result<_>>().or_else(|absent| {
            let all = (0..layout.width)
                .filter(|at| layout.kinds[*at].is_value() && !self.time.columns().contains(at));
            let by_place = [all.collect(), self.numeric_columns()]
                .into_iter()
                .find(|columns: &Vec<_>| columns.len() == names.len());
            by_place
                .filter(|_| layout.header.is_none())
                .ok_or_else(|| absent.or_set("columns", "", "to take others in their place"))
        })
    }

    /// The columns of numbers or flags outside the time that are neither codes nor nearly empty.
    fn values(&self) -> impl Iterator<Item = usize> {
        let (Sample { layout, body, .. }, time) = (&self.rows.sample, self.time.columns());
        let filled = move |column| body.iter().filter(move |row| !is_missing(row.cell(column)));
        let all: Vec<_> = (0..layout.width)
            .filter(|at| layout.kinds[*at].is_value() && !time.contains(at) && !layout.ends_in(*at, &["id"]))
            .collect();
        let most = all.iter().map(|&column| filled(column).take(ROWS).count()).max().unwrap_or(0);
        all.into_iter().filter(move |&column| filled(column).nth(most / 10).is_some())
    }

    /// The positions of the columns that measure something: those of numbers, less the counters, timestamps and
    /// parts of the calendar, unless nothing else is left.
    pub fn numeric_columns(&self) -> Vec<usize> {
        let Sample { layout, body, .. } = &self.rows.sample;
        let measures = |&column: &usize| {
            layout.kinds[column] == Kind::Number
                && !is_counter(layout, body, column)
                && !is_calendar_part(layout, body, column)
        };
        let (measurements, others): (Vec<_>, Vec<_>) = self.values().partition(measures);
        let is_unnamed = |&column: &usize| {
            Count::of(layout, column) == Count::Unknown
                || layout.width == 1
                || !is_counter(layout, body, column)
        };
        if measurements.is_empty() { others.into_iter().filter(is_unnamed).collect() } else { measurements }
    }

    /// The positions of the columns from which `targets` can be learnt: the measurements, the flags, and the parts of
    /// the calendar that come round again. A swept setting that passed for the time is then no longer the time.
    ///
    /// # Errors
    /// If a column may as well be the time as one of several inputs.
    pub fn input_columns(&mut self, targets: &[usize]) -> Result<Vec<usize>> {
        let Sample { layout, body, whole, .. } = &self.rows.sample;
        let is_input = |&column: &usize| match is_calendar_part(layout, body, column) {
            true => goes_round(body, column),
            // Nothing can be learnt from a constant, and another value of it would throw the model.
            false => !(is_counter(layout, body, column) || *whole && is_constant(body, column)),
        };
        let mut inputs: Vec<_> =
            self.values().filter(|column| !targets.contains(column) && is_input(column)).collect();
        // New rows would lie beyond all that such a column had in training.
        let steady: Vec<_> = inputs.iter().copied().filter(|&column| !only_grows(body, column)).collect();
        if !steady.is_empty() {
            inputs = steady;
        }
        let driven = !inputs.is_empty();
        let recurs = |&&(part, column): &&(Part, usize)| {
            let hourly = part == Part::Hour || self.time.cyclic && self.time.parts.len() == 1;
            driven
                && hourly
                && layout.kinds[column] == Kind::Number
                && !targets.contains(&column)
                && goes_round(body, column)
        };
        inputs.extend(self.time.parts.iter().filter(recurs).map(|part| part.1));
        if self.may_be_swept() {
            if driven {
                let names = layout.names_of(&[&[0], &inputs[..]].concat());
                return Err(Error::new(format!(
                    "{} moves evenly, so it may be the time or an input",
                    quote(&names[0])
                ))
                .or_set("time", &quote(&names[0]), "")
                .or_set("columns", &format!("{:?}", names.join(",")), ""));
            }
            (self.time, inputs) = (TimeColumns::default(), vec![0]);
        }
        inputs.sort_unstable();
        Ok(inputs)
    }

    /// Whether only an even step made the first column the time, and that step is not a counter's.
    fn may_be_swept(&self) -> bool {
        let Sample { layout, body, .. } = &self.rows.sample;
        let values = numbers(body.iter().take(ROWS), 0);
        (self.options.time.is_none() && self.time.columns() == [0] && layout.named[0])
            && (layout.kinds[0], Count::of(layout, 0)) == (Kind::Number, Count::Unknown)
            && !are_stamps(&values)
            && even_step(differences(&values)).is_some_and(|step| step.abs() != 1.0)
    }

    /// The names of the columns that are neither the time nor among `columns`.
    pub fn others(&self, columns: &[usize]) -> Vec<String> {
        let layout = &self.rows.sample.layout;
        let exists = |column: usize| layout.named[column] || layout.kinds[column] != Kind::Missing;
        let others = (0..layout.width)
            .filter(|&at| exists(at) && !columns.contains(&at) && !self.time.columns().contains(&at));
        others.map(|column| layout.names[column].clone()).collect()
    }
}
