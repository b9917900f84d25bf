use echoform_conceptor::Library;
use echoform_linalg::dense::product;
use echoform_readout::{Readout, Ridge, RidgeTrainer};
use echoform_reservoir::Reservoir;
use nalgebra::DMatrix;

use super::drive::drive;
use super::patterns::{checked_signal, named};
use super::precision::convert;
use super::{Memory, Signal};
use crate::error::check_size;
use crate::esn::Scaling;
use crate::input::check_room;
use crate::recipe::recipe;
use crate::{Error, Real, Result, setters};

recipe! {
    /// The recipe for one readout on conceptor-filtered states: `W_out·C·x(n) + c ≈ target(n)`.
    ///
    /// Each example is a `(name, signal, targets)`. The signal drives the reservoir from the start, and the conceptor
    /// of that name filters the states. A name may have many examples.
    ///
    /// ```
    /// use echoform::memory::{Loading, Rollout, Training};
    ///
    /// let (beat, accents) = ([0.9, -0.6, 0.1].repeat(300), [1.0, 0.0, 0.0].repeat(300));
    /// let mut memory = Loading::default().fit([("beat", &beat)])?;
    /// memory.train_readout(&Training::default().washout(100), [("beat", &beat, &accents)])?;
    /// assert!(f64::abs(memory.generate("beat", Rollout::steps(3).washout(0))?.outputs[0] - 1.0) < 0.01);
    /// # Ok::<(), echoform::Error>(())
    /// ```
    pub struct Training {
        /// Default: a penalty of 1e-2, as in loading. A smaller one undoes more of the filtering.
        pub readout: Ridge = Ridge::fixed(1e-2),
        /// The leading steps of each example that are left out. Default: 0.
        pub washout: usize = 0,
        /// The state before each example. Default: `None`, for rest.
        #[doc(alias = "init_carry")]
        pub start: Option<Vec<f64>> = None,
    }
}

impl Training {
    setters!(readout: Ridge, washout: usize, start: Vec<f64>);

    /// Fits the readout.
    ///
    /// # Errors
    /// If there is no example; a name is unknown; a conceptor, signal or target has the wrong shape; a value
    /// is not finite; a signal is no longer than the washout; the start is not one finite value per node; or the
    /// ridge is out of range.
    #[doc(alias = "train")]
    pub fn train_readout<'a, T: Real>(
        &self,
        reservoir: &Reservoir<T>,
        library: &Library<T>,
        examples: impl IntoIterator<Item = (impl AsRef<str>, impl Into<Signal<'a, T>>, impl Into<Signal<'a, T>>)>,
    ) -> Result<Readout> {
        Ok(self.fit(reservoir, library, &Scaling::identity(reservoir.inputs())?, examples, false)?.0)
    }

    /// As [`train_readout`](Self::train_readout), and also gives the filtered states that the readout was fitted to:
    /// one column for each step after the washout, example after example.
    ///
    /// # Errors
    /// As [`train_readout`](Self::train_readout), or if the states have more than 2³⁰ values.
    #[doc(alias = "return_states")]
    pub fn train_readout_with_states<'a, T: Real>(
        &self,
        reservoir: &Reservoir<T>,
        library: &Library<T>,
        examples: impl IntoIterator<Item = (impl AsRef<str>, impl Into<Signal<'a, T>>, impl Into<Signal<'a, T>>)>,
    ) -> Result<(Readout, DMatrix<T>)> {
        self.fit(reservoir, library, &Scaling::identity(reservoir.inputs())?, examples, true)
    }

    fn fit<'a, T: Real>(
        &self,
        reservoir: &Reservoir<T>,
        library: &Library<T>,
        scaling: &Scaling,
        examples: impl IntoIterator<Item = (impl AsRef<str>, impl Into<Signal<'a, T>>, impl Into<Signal<'a, T>>)>,
        keep_states: bool,
    ) -> Result<(Readout, DMatrix<T>)> {
        let (mut trainer, mut kept, nodes) = (None::<RidgeTrainer>, Vec::new(), reservoir.nodes());
        for (name, signal, targets) in examples {
            let (signal, targets) = (signal.into(), targets.into().oriented(None).columns());
            let (targets, conceptor) = (targets.view(), library.require(name.as_ref())?);
            let trainer = match &mut trainer {
                Some(trainer) => trainer,
                None => trainer.insert(self.readout.trainer(nodes, targets.nrows())?),
            };
            let mut add = || {
                check_size("the conceptor's size", nodes, conceptor.size())?;
                let signal =
                    scaling.scaled(checked_signal(signal, Some(reservoir.inputs()), self.washout)?.view());
                check_size("the number of target steps", signal.ncols(), targets.ncols())?;
                if targets.is_empty() {
                    return Err(Error::Empty("the targets"));
                }
                let filter: DMatrix<f64> = convert(conceptor.matrix());
                drive(reservoir, self.start.as_deref(), signal.as_view(), self.washout, |first, states| {
                    let targets = targets.columns(first, states.ncols()).into_owned();
                    let filtered = product(&filter, &convert(states))?;
                    if keep_states {
                        check_room(nodes, kept.len() / nodes + filtered.ncols())?;
                        kept.extend(filtered.iter().map(|&value| T::of(value)));
                    }
                    Ok(trainer.push(&filtered, &convert(&targets))?)
                })
            };
            add().map_err(named(name.as_ref()))?;
        }
        let readout = trainer.ok_or(Error::Empty("the list of examples"))?.solve()?;
        Ok((readout, DMatrix::from_vec(nodes, kept.len() / nodes, kept)))
    }
}

impl<T: Real> Memory<T> {
    /// Replaces the readout by one [trained](Training) on filtered states, so that free runs give those targets.
    /// No pattern can be [added](Self::add_pattern) afterwards.
    ///
    /// # Errors
    /// As [`Training::train_readout`]. The memory is then left as it was.
    pub fn train_readout<'a>(
        &mut self,
        training: &Training,
        examples: impl IntoIterator<Item = (impl AsRef<str>, impl Into<Signal<'a, T>>, impl Into<Signal<'a, T>>)>,
    ) -> Result<()> {
        self.readout = training.fit(&self.reservoir, &self.library, &self.scaling, examples, false)?.0;
        self.history.readout_is_trained = true;
        Ok(())
    }

    /// As [`train_readout`](Self::train_readout), and gives the [filtered states](Training::train_readout_with_states).
    ///
    /// # Errors
    /// As [`Training::train_readout_with_states`]. The memory is then left as it was.
    pub fn train_readout_with_states<'a>(
        &mut self,
        training: &Training,
        examples: impl IntoIterator<Item = (impl AsRef<str>, impl Into<Signal<'a, T>>, impl Into<Signal<'a, T>>)>,
    ) -> Result<DMatrix<T>> {
        let (readout, states) =
            training.fit(&self.reservoir, &self.library, &self.scaling, examples, true)?;
        (self.readout, self.history.readout_is_trained) = (readout, true);
        Ok(states)
    }
}
