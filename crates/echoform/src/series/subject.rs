//! A series as a fit sees it: with its seasons found, its bad values set aside and its known inputs accounted for.

use rayon::prelude::*;

use super::effects::{Adjusted, Effect};
use super::history::History;
use super::seasons::Seasons;
use super::smoother::Warp;
use super::spec::SeriesSpec;
use super::window::{Window, channel};
use crate::Result;
use crate::screen::set_aside;
use crate::validation::try_each;

/// What is known of a channel before any member is fitted.
#[derive(Debug, Clone)]
pub(super) struct Structure {
    pub seasons: Seasons,
    /// The strongest that its values allow.
    pub warp: Warp,
}

pub(super) struct Subject {
    pub window: Window,
    pub structures: Vec<Structure>,
    /// One for each channel, or none without known inputs.
    pub effects: Vec<Option<Effect>>,
    seed: u64,
}

impl Subject {
    pub fn new(spec: &SeriesSpec, history: History) -> Result<Self> {
        let window = Window::new(history, None, 0)?;
        spec.admit(&window)?;
        let structure = |row| Structure { seasons: spec.seasons_of(&window, row), warp: Warp::None };
        let structures = (0..window.values.nrows()).into_par_iter().map(structure).collect();
        let mut subject = Self { window, structures, effects: Vec::new(), seed: spec.seed };
        let steps = subject.window.values.ncols();
        subject.effects = subject.fit_effects(steps, |_| &[false, true])?;
        if !spec.trust_all {
            let seasons: Vec<_> = subject.structures.iter().map(|structure| structure.seasons.main).collect();
            let adjusted = Adjusted::new(&subject.window, &subject.effects)?;
            let found = subject.window.outliers(adjusted.values.as_view(), &seasons);
            set_aside(&found, &mut subject.window.values, 0);
            if !found.is_empty() {
                subject.effects = subject.fit_effects(steps, |_| &[false, true])?;
            }
        }
        for (row, structure) in subject.structures.iter_mut().enumerate() {
            let subtracts = matches!(subject.effects.get(row), Some(Some(Effect { multiplies: false, .. })));
            if !subtracts && spec.symmetry.is_none() {
                structure.warp = Warp::allowed_by(&channel(subject.window.values.as_view(), row));
            }
        }
        Ok(subject)
    }

    /// The series without effects of the same form, but fitted to the first `steps` alone.
    pub fn adjusted_as_of(&self, steps: usize) -> Result<Adjusted> {
        let form = |row: usize| {
            self.effects[row].as_ref().map_or(&[][..], |effect| std::slice::from_ref(&effect.multiplies))
        };
        Adjusted::new(&self.window, &self.fit_effects(steps, form)?)
    }

    fn fit_effects<'a>(
        &self,
        steps: usize,
        forms: impl Fn(usize) -> &'a [bool] + Sync,
    ) -> Result<Vec<Option<Effect>>> {
        let rows: Vec<_> = (0..self.structures.len()).filter(|_| self.window.known.nrows() > 0).collect();
        try_each(&rows, |&row| {
            Effect::fit(
                &self.window,
                (row, steps),
                self.structures[row].seasons.shortest(),
                forms(row),
                self.seed,
            )
        })
    }
}
