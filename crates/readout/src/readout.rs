use echoform_linalg::simd::{Arch, Line, dispatch, flatten, flatten_mut};
use echoform_linalg::{Packed, Real, Signal};
use nalgebra::{DMatrix, DMatrixView, DMatrixViewMut, DVector};

use crate::error::{Error, Result, check_finite, check_size, require};
use crate::product::{Apply, ApplyLanes, MAX_TERMS, Stretch, Term};

/// From this many outputs on, it is faster to spread the SIMD lanes over the outputs than over the features.
const WIDE: usize = 16;

/// A trained linear map `y = W·x + c`.
///
/// Weights and sums are `f64` for either kind of feature. A step gives the same bits alone as in a series.
///
/// ```
/// use echoform_readout::nalgebra::{self, dmatrix, dvector};
///
/// let readout = echoform_readout::Readout::new(&dmatrix![1.0, 2.0], dvector![0.5])?;
/// assert_eq!(readout.apply(&dmatrix![1.0_f32; 1.0])?, dmatrix![3.5]);
/// # Ok::<(), echoform_readout::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Readout {
    features: usize,
    /// Each row of `W`, as terms that are summed in an order that does not depend on their own.
    pub(crate) rows: Vec<Vec<Term>>,
    /// `W` again, if it has many rows of one term each. It then takes their place in the products.
    pub(crate) wide: Option<Packed>,
    intercept: DVector<f64>,
}

impl Readout {
    /// The map with these weights, one row per output.
    ///
    /// # Errors
    /// If there is not one intercept per row, or a value is not finite.
    pub fn new<'a>(weights: impl Into<Signal<'a>>, intercept: DVector<f64>) -> Result<Self> {
        let weights = weights.into().columns();
        let weights = weights.view();
        check_size("the number of intercepts", weights.nrows(), intercept.len())?;
        check_finite("the weight", weights, 0)?;
        check_finite("the intercept", DMatrixView::from_slice(intercept.as_slice(), intercept.len(), 1), 0)?;
        let rows =
            weights.row_iter().map(|row| vec![vec![Stretch::new(0, row.transpose().as_slice())]]).collect();
        Ok(Self { features: weights.ncols(), rows, wide: pack_if_wide(weights)?, intercept })
    }

    /// From coefficients `[c, W]`, or `W` alone.
    pub(crate) fn from_coefficients(coefficients: &DMatrix<f64>, intercept: bool) -> Result<Self> {
        let constant =
            if intercept { coefficients.column(0).into() } else { DVector::zeros(coefficients.nrows()) };
        Self::new(coefficients.columns_range(usize::from(intercept)..), constant)
    }

    /// The same map, as a sum of `terms` terms that take turns in reading `width` features each.
    ///
    /// Each term is formed alone, and they are summed in order of size. Permuting the terms then keeps every bit
    /// of the output, and negating them negates it. A term whose weights are all 0 is not read or checked.
    ///
    /// # Errors
    /// Unless there are 1 to 256 terms, and the features are a whole number of rounds.
    pub fn summed_by_size(self, terms: usize, width: usize) -> Result<Self> {
        require((1..=MAX_TERMS).contains(&terms), "the number of terms", terms as f64, "from 1 to 256")?;
        let round = terms.saturating_mul(width);
        let divides = round > 0 && self.features.is_multiple_of(round);
        require(divides, "terms × width", round as f64, "a divisor of the number of features")?;
        if terms == 1 {
            return Ok(self);
        }
        let split = |row: &[f64]| {
            let firsts = |term: usize| (term * width..row.len()).step_by(round);
            let used = (0..terms).filter(|&term| {
                firsts(term).any(|first| row[first..][..width].iter().any(|&weight| weight != 0.0))
            });
            used.map(|term| firsts(term).map(|first| Stretch::new(first, &row[first..][..width])).collect())
                .collect()
        };
        let rows = self.weights().row_iter().map(|row| split(row.transpose().as_slice())).collect();
        Ok(Self { rows, wide: None, ..self })
    }

    /// The map whose output `i` is this one's, times `scale[i]`, plus `offset[i]`.
    ///
    /// # Errors
    /// If there is not one scale and one offset per output, or a weight is then not finite.
    pub fn rescaled(&self, scale: &[f64], offset: &[f64]) -> Result<Self> {
        check_size("the number of scales", self.outputs(), scale.len())?;
        check_size("the number of offsets", self.outputs(), offset.len())?;
        self.mapped(
            |output, weight| weight * scale[output],
            |output, constant| constant * scale[output] + offset[output],
        )
    }

    /// The map with each weight and intercept rounded to the precision `T`.
    ///
    /// # Errors
    /// If one is too large for it.
    pub fn rounded<T: Real>(&self) -> Result<Self> {
        let round = |_, value| T::of(value).widen();
        self.mapped(round, round)
    }

    /// Changes each weight and each intercept, given its output, and keeps the order of the sums.
    fn mapped(
        &self,
        of_weight: impl Fn(usize, f64) -> f64,
        of_intercept: impl Fn(usize, f64) -> f64,
    ) -> Result<Self> {
        let mut result = self.clone();
        for (output, row) in result.rows.iter_mut().enumerate() {
            let weights = row.iter_mut().flatten().flat_map(|stretch| flatten_mut(&mut stretch.weights));
            let constant = &mut result.intercept[output];
            *constant = of_intercept(output, *constant);
            require(constant.is_finite(), "a rescaled intercept", *constant, "finite")?;
            for weight in weights {
                *weight = of_weight(output, *weight);
                require(weight.is_finite(), "a rescaled weight", *weight, "finite")?;
            }
        }
        if self.wide.is_some() {
            result.wide = pack_if_wide(result.weights().as_view())?;
        }
        Ok(result)
    }

    /// Whether an output of `f64` features is one running sum over them. Otherwise it has sixteen interleaved
    /// partial sums. This matters only to code that must round in the same way.
    pub fn sums_in_one_run(&self) -> bool {
        self.wide.is_some()
    }

    /// The number of features.
    pub fn features(&self) -> usize {
        self.features
    }

    /// The number of outputs.
    pub fn outputs(&self) -> usize {
        self.rows.len()
    }

    /// A copy of `W`.
    pub fn weights(&self) -> DMatrix<f64> {
        let mut weights = DMatrix::zeros(self.outputs(), self.features);
        for (output, stretch) in (0..)
            .zip(&self.rows)
            .flat_map(|(output, row)| row.iter().flatten().map(move |stretch| (output, stretch)))
        {
            stretch
                .features
                .clone()
                .zip(flatten(&stretch.weights))
                .for_each(|(feature, &weight)| weights[(output, feature)] = weight);
        }
        weights
    }

    /// The vector `c`.
    pub fn intercept(&self) -> &DVector<f64> {
        &self.intercept
    }

    /// The outputs for one sample per column.
    ///
    /// # Errors
    /// If the number of features is wrong, or a feature or an output is not finite.
    pub fn apply<'a, T: Real>(&self, features: impl Into<Signal<'a, T>>) -> Result<DMatrix<T>> {
        let features = features.into().columns();
        let features = features.view();
        let mut outputs = DMatrix::zeros(self.outputs(), features.ncols());
        self.apply_into(features, outputs.as_mut_slice())?;
        Ok(outputs)
    }

    /// The outputs for one sample, allocating nothing.
    ///
    /// # Errors
    /// As [`apply`](Self::apply), or if `outputs` has the wrong length.
    pub fn apply_one<T: Real>(&self, features: &[T], outputs: &mut [T]) -> Result<()> {
        self.apply_into(DMatrixView::from_slice(features, features.len(), 1), outputs)
    }

    /// The outputs for eight samples, one in each lane, with the same bits as for each alone. Non-finite
    /// values pass through, within their lane.
    ///
    /// # Errors
    /// Unless there is one line per feature and one per output.
    pub fn apply_lanes(&self, features: &[Line<f64>], outputs: &mut [Line<f64>]) -> Result<()> {
        check_size("the number of features", self.features, features.len())?;
        check_size("the number of outputs", self.outputs(), outputs.len())?;
        Arch::new().dispatch(ApplyLanes {
            rows: &self.rows,
            wide: self.wide.as_ref(),
            intercepts: self.intercept.as_slice(),
            features,
            outputs,
        });
        Ok(())
    }

    /// As [`apply`](Self::apply), with the outputs of one sample after another, allocating nothing.
    ///
    /// # Errors
    /// As [`apply_one`](Self::apply_one).
    pub fn apply_into<T: Real>(&self, features: DMatrixView<T>, outputs: &mut [T]) -> Result<()> {
        check_size("the number of outputs", self.outputs().saturating_mul(features.ncols()), outputs.len())?;
        check_size("the number of features (rows)", self.features, features.nrows())?;
        match (&self.wide, T::if_f64(features, outputs)) {
            (Some(weights), Some((features, outputs))) => {
                weights.multiply_columns(
                    features,
                    DMatrixViewMut::from_slice(outputs, self.outputs(), features.ncols()),
                )?;
                for sample in outputs.chunks_exact_mut(self.outputs()) {
                    sample
                        .iter_mut()
                        .zip(self.intercept.as_slice())
                        .for_each(|(output, constant)| *output += constant);
                }
            }
            _ => {
                let mut kernel =
                    Apply { rows: &self.rows, intercepts: self.intercept.as_slice(), features, outputs };
                dispatch!(Arch::new(), Apply<T> => (), kernel)
            }
        }
        // A non-finite feature spoils every output, so the few outputs are the cheaper place to look.
        let Some(at) = outputs.iter().position(|output| !output.is_finite()) else { return Ok(()) };
        check_finite("the feature", features, 0)?;
        Err(Error::NonFinite { what: "the output", step: at / self.outputs(), channel: at % self.outputs() })
    }
}

fn pack_if_wide(weights: DMatrixView<f64>) -> Result<Option<Packed>> {
    let packed = (weights.nrows() >= WIDE).then(|| Packed::from_dense(weights)).transpose()?;
    // A sparse product would pass over a feature that is not finite.
    Ok(packed.filter(Packed::is_dense))
}
