//! Named signals, checked and scaled.

use std::collections::BTreeSet;

use echoform_linalg::Columns;
use nalgebra::{DMatrix, DMatrixView};

use crate::esn::Scaling;
use crate::input::{checked, views};
use crate::{Error, Real, Result, Signal, conceptor};

/// Signals as the reservoir gets them, and the scaling that made them so.
pub(super) struct Patterns<T: Real = f64> {
    pub scaling: Scaling,
    pub signals: Vec<(String, DMatrix<T>)>,
}

impl<T: Real> Patterns<T> {
    /// At least one signal, under distinct names. Each has these `channels`, or else those of the first.
    pub fn new<'a>(
        signals: impl IntoIterator<Item = (impl AsRef<str>, impl Into<Signal<'a, T>>)>,
        mut channels: Option<usize>,
        washout: usize,
        scaling: impl FnOnce(&[DMatrixView<T>]) -> Result<Scaling>,
    ) -> Result<Self> {
        let (mut seen, mut names, mut all) = (BTreeSet::new(), Vec::new(), Vec::new());
        for (name, signal) in signals {
            let name = name.as_ref().to_owned();
            if !seen.insert(name.clone()) {
                return Err(conceptor::Error::DuplicateName(name).into());
            }
            let signal = checked_signal(signal.into(), channels, washout).map_err(named(&name))?;
            channels = Some(signal.view().nrows());
            names.push(name);
            all.push(signal);
        }
        if all.is_empty() {
            return Err(Error::Empty("the list of signals"));
        }
        let scaling = scaling(&views(&all))?;
        let signals = names.into_iter().zip(all.iter().map(|signal| scaling.scaled(signal.view()))).collect();
        Ok(Self { scaling, signals })
    }
}

/// Checks a signal, and that it outlasts the washout.
pub(super) fn checked_signal<T: Real>(
    signal: Signal<T>,
    channels: Option<usize>,
    washout: usize,
) -> Result<Columns<T>> {
    match signal.oriented(channels).shape() {
        (0, _) | (_, 0) => Err(Error::Empty("the signal")),
        (_, steps) if steps <= washout => Err(Error::Washout { washout, steps }),
        _ => checked("the input", signal, channels),
    }
}

/// Adds a signal's name to an error about it.
pub(super) fn named(name: &str) -> impl FnOnce(Error) -> Error {
    move |cause| Error::Pattern { name: name.into(), cause: Box::new(cause) }
}
