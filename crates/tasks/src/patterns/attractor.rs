//! The four chaotic drivers of §3.8 and §4.2, and the distance between two attractors.

use std::collections::VecDeque;

use nalgebra::DMatrix;

use super::periodic::check_series;
use crate::distance::nearest_distance;
use crate::error::{Result, require};
use crate::systems::{Flow, Henon, Lorenz63, MackeyGlass, Rossler};

/// Samples that are dropped while an orbit reaches its attractor.
const TRANSIENT: usize = 500;
const MAX_STEPS: usize = 10_000_000;
/// The published Euler step. The orbits are those of the Euler maps, not quite those of the flows.
const EULER_STEP: f64 = 1.0 / 200.0;

/// A chaotic signal of two channels.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Attractor {
    /// x and y of the Rössler system (0.2, 0.2, 8), every 150th Euler step.
    Rossler,
    /// x and z of the Lorenz system (10, 28, 8/3), every 15th Euler step.
    Lorenz,
    /// x(t) and x(t − 17) of the Mackey-Glass equation, every 3 time units.
    MackeyGlass,
    /// The Hénon map (1.4, 0.3).
    Henon,
}

impl Attractor {
    /// All four, in the published order.
    pub const ALL: [Self; 4] = [Self::Rossler, Self::Lorenz, Self::MackeyGlass, Self::Henon];

    /// The system's name.
    pub fn name(self) -> &'static str {
        match self {
            Self::Rossler => "Rössler",
            Self::Lorenz => "Lorenz",
            Self::MackeyGlass => "Mackey-Glass",
            Self::Henon => "Hénon",
        }
    }

    /// One orbit, with a column per step and each channel scaled to [0, 1].
    ///
    /// # Errors
    /// If `steps` is not from 2 to 10,000,000.
    pub fn series(self, steps: usize) -> Result<DMatrix<f64>> {
        require((2..=MAX_STEPS).contains(&steps), "steps", steps as f64, "from 2 to 10,000,000")?;
        let values = self.orbit().skip(TRANSIENT).take(steps).flatten();
        let mut series = DMatrix::from_iterator(2, steps, values);
        for mut channel in series.row_iter_mut() {
            let (low, high) = (channel.min(), channel.max());
            channel.apply(|value| *value = (*value - low) / (high - low));
        }
        Ok(series)
    }

    fn orbit(self) -> Box<dyn Iterator<Item = [f64; 2]>> {
        match self {
            Self::Rossler => {
                let orbit = euler(Rossler { c: 8.0, ..Rossler::default() }, [1.0, 1.0, 0.0]);
                Box::new(orbit.step_by(150).map(|[x, y, _]| [x, y]))
            }
            Self::Lorenz => {
                Box::new(euler(Lorenz63::default(), [1.0, 1.0, 20.0]).step_by(15).map(|[x, _, z]| [x, z]))
            }
            Self::MackeyGlass => {
                // Ten Euler steps per time unit.
                let (mut now, mut history) = (1.2, VecDeque::from([1.2_f64; 170]));
                let step = move || {
                    let (current, delayed) = (now, history.pop_front()?);
                    history.push_back(current);
                    now += 0.1 * MackeyGlass::default().field(current, delayed);
                    Some([current, delayed])
                };
                Box::new(std::iter::from_fn(step).step_by(30))
            }
            Self::Henon => {
                Box::new(std::iter::successors(Some([0.1, 0.1]), |&point| Some(Henon::default().next(point))))
            }
        }
    }
}

fn euler(flow: impl Flow, start: [f64; 3]) -> impl Iterator<Item = [f64; 3]> {
    std::iter::successors(Some(start), move |&point| {
        let mut slope = [0.0; 3];
        flow.field(&point, &mut slope);
        Some([0, 1, 2].map(|at| point[at] + EULER_STEP * slope[at]))
    })
}

/// The mean distance from a generated point to the nearest training point, and the reverse.
///
/// The first is small if the run stays on the attractor, and the second if it covers it. The cost is the
/// product of the two lengths.
///
/// # Errors
/// If a series is empty or not finite, or their channel counts differ.
pub fn attractor_distances(training: &DMatrix<f64>, generated: &DMatrix<f64>) -> Result<[f64; 2]> {
    check_series("the training series", training.as_slice())?;
    check_series("the generated series", generated.as_slice())?;
    let channels = training.nrows();
    let found = generated.nrows();
    require(
        found == channels,
        "the number of generated channels",
        found as f64,
        "that of the training series",
    )?;
    let mean_nearest = |from: &DMatrix<f64>, to: &DMatrix<f64>| {
        let nearest = |point| nearest_distance(point, to.as_slice());
        from.as_slice().chunks_exact(channels).map(nearest).sum::<f64>() / from.ncols() as f64
    };
    Ok([mean_nearest(generated, training), mean_nearest(training, generated)])
}
