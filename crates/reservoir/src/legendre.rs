//! A window of the past in a few linear nodes.

use echoform_linalg::Packed;
use nalgebra::{DMatrix, DVector};
use serde::{Deserialize, Serialize};

use crate::dynamics::{Activation, Dynamics};
use crate::error::{Result, check_count, require};
use crate::reservoir::Reservoir;

/// The Legendre memory of Voelker, Kajić and Eliasmith (2019): a linear reservoir whose node `k` holds the
/// coefficient of the k-th shifted Legendre polynomial in the last `window` steps of its input.
///
/// Node 0 is the window's mean. The input `d` steps ago is about `Σₖ Pₖ(2d/window − 1)·rₖ`.
///
/// ```
/// let memory = echoform_reservoir::Legendre { order: 4, window: 10.0 }.build(1)?;
/// let mut state = memory.state();
/// memory.advance(&mut state, &[2.0; 200])?;
/// assert!((state.values()[0] - 2.0).abs() < 1e-9 && state.values()[1].abs() < 1e-9);
/// # Ok::<(), echoform_reservoir::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Legendre {
    /// The nodes for each channel, from 1 to 256.
    pub order: usize,
    /// In steps, from 1 to 1e9.
    pub window: f64,
}

impl Legendre {
    /// The matrices of one channel's step `r ← A·r + B·u`, exact for an input that is held during the step.
    ///
    /// # Errors
    /// If a setting is out of range.
    pub fn matrices(self) -> Result<(DMatrix<f64>, DVector<f64>)> {
        let Self { order, window } = self;
        require((1..=256).contains(&order), "order", order as f64, "from 1 to 256")?;
        require((1.0..=1e9).contains(&window), "window", window, "from 1 to 1e9")?;
        let sign = |power: usize| if power.is_multiple_of(2) { 1.0 } else { -1.0 };
        // The held input is one more state, so one exponential gives both matrices.
        let generator = DMatrix::from_fn(order + 1, order + 1, |row, column| {
            let entry = match () {
                () if row == order => 0.0,
                () if column == order => sign(row),
                () if row < column => -1.0,
                () => sign(row - column + 1),
            };
            entry * (2 * row + 1) as f64 / window
        });
        let step = generator.exp();
        Ok((step.view((0, 0), (order, order)).into(), step.column(order).rows(0, order).into()))
    }

    /// The reservoir for `inputs` channels: the nodes of one channel after those of another.
    ///
    /// # Errors
    /// If a setting is out of range, or there would be more than 1,000,000 nodes.
    pub fn build(self, inputs: usize) -> Result<Reservoir> {
        let ((transition, gains), nodes) = (self.matrices()?, self.order.saturating_mul(inputs));
        check_count("nodes", nodes)?;
        let (order, transition) = (self.order, &transition);
        let recurrent = (0..nodes).flat_map(|node| {
            (0..order)
                .map(move |source| (node, node - node % order + source, transition[(node % order, source)]))
        });
        let input = (0..nodes).map(|node| (node, node / order, gains[node % order]));
        Reservoir::new(
            Packed::from_entries(nodes, nodes, recurrent)?,
            Packed::from_entries(nodes, inputs, input)?,
            &vec![0.0; nodes],
            Dynamics { activation: Activation::Identity, ..Dynamics::default() },
        )
    }
}
