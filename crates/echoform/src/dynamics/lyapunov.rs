//! Lyapunov exponents by repeated orthonormalisation (Benettin, Galgani, Giorgilli and Strelcyn, 1980).

use echoform_reservoir::{Distribution, random};
use nalgebra::DMatrix;

use super::spectrum::Spectrum;
use crate::error::{Result, require};
use crate::input::check_room;
use crate::stats::mean;

/// A run is cut into this many batches, whose scatter gives the standard errors.
const BATCHES: usize = 20;
/// The first batches only turn the tangents into the directions of growth.
const ALIGNING: usize = 2;
/// The default run is within these numbers of steps, and as long as about `WORK` multiplications allow.
const STEPS: [f64; 2] = [10_000.0, 100_000.0];
const WORK: f64 = 1e10;
/// The run that finds how many exponents are needed, or how fast a memory fades.
pub(super) const PILOT: usize = 2000;

/// A map in the middle of a run, with its derivative.
pub trait TangentMap {
    /// The number of coordinates. Give them like sizes.
    fn dimension(&self) -> usize;

    /// A bound on the Jacobian's rank. Further exponents are −∞, and rounding would make numbers of them.
    fn rank(&self) -> usize {
        self.dimension()
    }

    /// Multiplies each column of `tangents` by the Jacobian at the present point, and moves on to the next point.
    ///
    /// # Errors
    /// If the run cannot go on.
    fn advance(&mut self, tangents: &mut DMatrix<f64>) -> Result<()>;
}

/// How a Lyapunov [`Spectrum`] is measured.
///
/// ```
/// use echoform::dynamics::{Lyapunov, TangentMap};
/// use echoform::nalgebra::{DMatrix, dmatrix};
///
/// struct Henon([f64; 2]);
///
/// impl TangentMap for Henon {
///     fn dimension(&self) -> usize {
///         2
///     }
///     fn advance(&mut self, tangents: &mut DMatrix<f64>) -> echoform::Result<()> {
///         let [x, y] = self.0;
///         *tangents = dmatrix![-2.8 * x, 1.0; 0.3, 0.0] * &*tangents;
///         self.0 = [1.0 - 1.4 * x * x + y, 0.3 * x];
///         Ok(())
///     }
/// }
///
/// let spectrum = Lyapunov::default().of_map(&mut Henon([0.0; 2]))?;
/// assert!((spectrum.kaplan_yorke().unwrap() - 1.258).abs() < 0.003);
/// # Ok::<(), echoform::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Lyapunov {
    /// How many exponents to measure, at most. Default: all if there are up to 16, and otherwise 8, doubled until
    /// they give the Kaplan-Yorke dimension.
    pub count: Option<usize>,
    /// The length of the run, of which the first tenth is not counted. Default: 100,000 steps, and down to 10,000
    /// for large maps.
    pub steps: Option<usize>,
    /// The time between steps. Default: 1.
    pub interval: f64,
}

impl Default for Lyapunov {
    fn default() -> Self {
        Self { count: None, steps: None, interval: 1.0 }
    }
}

impl Lyapunov {
    crate::setters!(count: impl Into<Option<usize>>, steps: impl Into<Option<usize>>, interval: f64);

    /// The exponents of any map. None is set aside as doubtful.
    ///
    /// # Errors
    /// Those of the map, or if a setting is out of range or a tangent overflows.
    pub fn of_map(&self, map: &mut impl TangentMap) -> Result<Spectrum> {
        self.validate()?;
        let count = self.count_for(map.rank(), f64::NEG_INFINITY, |count| growth(map, count, PILOT))?;
        self.measure(map, count, usize::MAX)
    }

    pub(super) fn validate(&self) -> Result<()> {
        let &Self { count, steps, interval } = self;
        require(count != Some(0), "count", 0.0, "at least 1")?;
        let steps = steps.unwrap_or(100);
        require((100..=1 << 30).contains(&steps), "steps", steps as f64, "from 100 to 2³⁰")?;
        require(interval > 0.0 && interval.is_finite(), "the interval", interval, "finite and above 0")
    }

    /// How many exponents to measure, if none below `floor` is wanted.
    pub(super) fn count_for(
        &self,
        rank: usize,
        floor: f64,
        mut pilot: impl FnMut(usize) -> Result<Vec<[f64; 2]>>,
    ) -> Result<usize> {
        require(rank > 0, "the map's dimension", 0.0, "at least 1")?;
        let mut count = self.count.unwrap_or(if rank <= 16 { rank } else { 8 });
        while self.count.is_none() && count < rank {
            let rates = pilot(count)?;
            // A short run is uncertain, so the sum must be negative with a term to spare.
            if rates[..count - 1].iter().map(|rate| rate[0]).sum::<f64>() < 0.0 || rates[count - 1][0] < floor
            {
                break;
            }
            count *= 2;
        }
        Ok(count.min(rank))
    }

    /// `count` exponents, by default from a run of no more than the `available` steps.
    pub(super) fn measure(
        &self,
        map: &mut impl TangentMap,
        count: usize,
        available: usize,
    ) -> Result<Spectrum> {
        let per_step = map.dimension() as f64 * count as f64 * (count as f64 + 16.0);
        let affordable = (WORK / per_step).clamp(STEPS[0], STEPS[1]) as usize;
        let rates = growth(map, count, self.steps.unwrap_or(affordable.min(available)))?;
        let [exponents, errors] =
            [0, 1].map(|part| rates.iter().map(|rate| rate[part] / self.interval).collect());
        Ok(Spectrum {
            exponents,
            errors,
            doubtful: Vec::new(),
            memory: None,
            step_error: None,
            along_data: None,
            long_run: None,
        })
    }
}

/// The Jacobian of a map's next step, in the units in which each coordinate has this `scale`.
pub(crate) fn jacobian(mut map: impl TangentMap, scale: impl Fn(usize) -> f64) -> Result<DMatrix<f64>> {
    check_room(map.dimension(), map.dimension())?;
    let mut jacobian = DMatrix::identity(map.dimension(), map.dimension());
    map.advance(&mut jacobian)?;
    Ok(jacobian.map_with_location(|row, column, slope| slope * scale(row) / scale(column)))
}

/// The `count` largest rates of growth per step, each with its standard error.
pub(super) fn growth(map: &mut impl TangentMap, count: usize, steps: usize) -> Result<Vec<[f64; 2]>> {
    check_room(map.dimension(), count)?;
    let mut rng = random::stream(0, "tangents");
    let mut tangents = DMatrix::from_fn(map.dimension(), count, |_, _| Distribution::Normal.sample(&mut rng));
    let (mut sums, length) = (DMatrix::zeros(count, BATCHES), steps / BATCHES);
    for step in 0..BATCHES * length {
        crate::interrupt::check()?;
        map.advance(&mut tangents)?;
        orthonormalise(&mut tangents, |vector, stretch| sums[(vector, step / length)] += stretch.ln())?;
    }
    let counted = sums.columns_range(ALIGNING..) / length as f64;
    let mut rates = Vec::from_iter(counted.row_iter().map(|batches| {
        let rate = batches.mean();
        let variance = mean(batches.iter().map(|batch| (batch - rate).powi(2)));
        [rate, (variance / (batches.len() - 1) as f64).sqrt()]
    }));
    rates.sort_by(|one, other| other[0].total_cmp(&one[0]));
    Ok(rates)
}

/// Modified Gram-Schmidt, which reports each vector's length. One that has vanished stays 0.
fn orthonormalise(vectors: &mut DMatrix<f64>, mut report: impl FnMut(usize, f64)) -> Result<()> {
    for index in 0..vectors.ncols() {
        let (earlier, mut vector) = vectors.columns_range_pair_mut(..index, index);
        for basis in earlier.column_iter() {
            vector.axpy(-basis.dot(&vector), &basis, 1.0);
        }
        let length = vector.norm();
        require(length.is_finite(), "the growth of a tangent in one step", length, "finite")?;
        report(index, length);
        if length > 0.0 {
            vector /= length;
        }
    }
    Ok(())
}
