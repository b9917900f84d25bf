use std::collections::HashMap;

use echoform_readout::MAX_TERMS;
use serde::{Deserialize, Serialize};

use super::action::Action;
use crate::error::{check_size, require};
use crate::{Error, Result};

/// A finite group, with how it acts on a model's inputs and on its outputs. For a classifier the outputs are the classes.
///
/// ```
/// use echoform::symmetry::{Action, Symmetry};
///
/// // Lorenz's flip leaves z as it is, for a model that infers z from x and y.
/// let inference = Symmetry::new([(Action::flip(2, [0, 1])?, Action::identity(1)?)])?;
/// let ring = Symmetry::of_series([Action::shift(40, 1)?])?;
/// assert_eq!((inference.order(), ring.order()), (2, 40));
/// # Ok::<(), echoform::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Vec<(Action, Action)>", into = "Vec<(Action, Action)>")]
pub struct Symmetry {
    generators: Vec<(Action, Action)>,
    /// The identity is first.
    elements: Vec<(Action, Action)>,
}

impl Symmetry {
    /// The group that these generators make. Each pair says: if the input changes so, the output changes so.
    ///
    /// # Errors
    /// If there are no generators, they differ in their numbers of channels, or the group has more than
    /// 256 elements. Also if the pairs contradict each other, so that one change of the input would have to
    /// change the output in two ways.
    pub fn new(generators: impl IntoIterator<Item = (Action, Action)>) -> Result<Self> {
        let generators: Vec<_> = generators.into_iter().collect();
        let (input, output) = generators.first().ok_or(Error::Empty("a symmetry's list of generators"))?;
        let mut elements = vec![(Action::identity(input.channels())?, Action::identity(output.channels())?)];
        let mut known = HashMap::from([(elements[0].0.clone(), 0)]);
        let mut next = 0;
        while let Some((input, output)) = elements.get(next).cloned() {
            for generator in &generators {
                let (input, output) = (input.then(&generator.0)?, output.then(&generator.1)?);
                let at = *known.entry(input.clone()).or_insert(elements.len());
                if at == elements.len() {
                    require(
                        at < MAX_TERMS,
                        "the group's number of elements",
                        at as f64 + 1.0,
                        "at most 256",
                    )?;
                    elements.push((input, output));
                } else if elements[at].1 != output {
                    return Err(Error::NotAGroupAction { input, outputs: [elements[at].1.clone(), output] });
                }
            }
            next += 1;
        }
        Ok(Self { generators, elements })
    }

    /// The group that acts on outputs as on inputs, as a forecaster's must.
    ///
    /// # Errors
    /// As [`new`](Self::new).
    pub fn of_series(generators: impl IntoIterator<Item = Action>) -> Result<Self> {
        Self::new(generators.into_iter().map(|action| (action.clone(), action)))
    }

    /// The pairs of actions that it was made from.
    pub fn generators(&self) -> &[(Action, Action)] {
        &self.generators
    }

    /// The number of elements: how many runs of the reservoir a step costs.
    pub fn order(&self) -> usize {
        self.elements.len()
    }

    /// How each element acts on inputs and on outputs. The identity is first.
    pub fn elements(&self) -> &[(Action, Action)] {
        &self.elements
    }

    /// How each element acts on the `channels` of a pipeline: its inputs, and then any fed-back outputs.
    pub(crate) fn heard(&self, channels: usize, feedback: bool) -> Result<Vec<Action>> {
        let fed_back = if feedback { self.elements[0].1.channels() } else { 0 };
        // A forecaster has no inputs of its own, so its declared inputs are the fed-back outputs.
        let forecaster = feedback && channels == fed_back;
        if !forecaster {
            check_size(
                "the symmetry's number of input channels",
                channels.saturating_sub(fed_back),
                self.elements[0].0.channels(),
            )?;
        } else if self.generators.iter().any(|(input, output)| input != output) {
            return Err(Error::Unsupported(
                "a forecaster's symmetry must act on outputs as on inputs; see `Symmetry::of_series`",
            ));
        }
        let action = |(input, output): &(Action, Action)| {
            if feedback && !forecaster { input.beside(output) } else { input.clone() }
        };
        Ok(self.elements.iter().map(action).collect())
    }

    /// How each element acts on `outputs` channels.
    pub(crate) fn on_outputs(&self, outputs: usize) -> Result<Vec<Action>> {
        check_size(
            "the symmetry's number of output channels or classes",
            outputs,
            self.elements[0].1.channels(),
        )?;
        Ok(self.elements.iter().map(|element| element.1.clone()).collect())
    }
}

impl TryFrom<Vec<(Action, Action)>> for Symmetry {
    type Error = Error;

    fn try_from(generators: Vec<(Action, Action)>) -> Result<Self> {
        Self::new(generators)
    }
}

impl From<Symmetry> for Vec<(Action, Action)> {
    fn from(symmetry: Symmetry) -> Self {
        symmetry.generators
    }
}
