use nalgebra::{DMatrixView, RealField};
use serde::{Serialize, de::DeserializeOwned};

use crate::simd::{Arch, Element, Simd, WithSimd, dispatch, unrolled};

/// From this many values on, a scan repays the choice of an instruction set.
const WORTH_DISPATCH: usize = 64;

/// A scalar that the kernels support: `f32` or `f64`. The trait is sealed.
pub trait Real: RealField + Element + Default + std::iter::Sum + Serialize + DeserializeOwned {
    /// The distance from 1 to the next larger value.
    const EPSILON: f64;
    /// The type's name, `"f32"` or `"f64"`.
    const NAME: &'static str;
    /// How many values one [`Line`](crate::Line) holds: 16 or 8.
    const PER_LINE: usize = 64 / size_of::<Self>();

    /// Rounds an `f64` to this type.
    fn of(value: f64) -> Self;
    /// Converts to `f64`, exactly.
    fn widen(self) -> f64;
    /// Converts `values` into a slice of the same length.
    fn widen_all(values: &[Self], wide: &mut [f64]);
    /// The same operands, if this type is `f64`. Generic code can then take an `f64` path without a copy.
    fn if_f64<'a, 'b>(
        x: DMatrixView<'a, Self>,
        y: &'b mut [Self],
    ) -> Option<(DMatrixView<'a, f64>, &'b mut [f64])>;
}

macro_rules! impl_real {
    ($float:ident, $if_f64:expr, $widen_all:expr) => {
        impl Real for $float {
            const EPSILON: f64 = $float::EPSILON as f64;
            const NAME: &'static str = stringify!($float);

            #[inline(always)]
            fn of(value: f64) -> Self {
                value as $float
            }
            #[inline(always)]
            fn widen(self) -> f64 {
                self as f64
            }
            #[inline(always)]
            fn widen_all(values: &[Self], wide: &mut [f64]) {
                $widen_all(wide, values)
            }
            #[inline(always)]
            fn if_f64<'a, 'b>(
                x: DMatrixView<'a, Self>,
                y: &'b mut [Self],
            ) -> Option<(DMatrixView<'a, f64>, &'b mut [f64])> {
                $if_f64((x, y))
            }
        }
    };
}
impl_real!(f32, |_| None, widen_singles);
impl_real!(f64, Some, <[f64]>::copy_from_slice);

/// Eight at a time, of which the last overlap those before. A plain loop would leave up to 31 values to scalar code.
#[inline(always)]
fn widen_singles(wide: &mut [f64], values: &[f32]) {
    let Some(last) = values.len().checked_sub(8) else {
        return wide.iter_mut().zip(values).for_each(|(wide, &value)| *wide = value.into());
    };
    for at in (0..values.len()).step_by(8).map(|at| at.min(last)) {
        let (values, mut line) = (&values[at..][..8], [0.0; 8]);
        unrolled!(lane in 8 => line[lane] = values[lane].into());
        wide[at..][..8].copy_from_slice(&line);
    }
}

/// The `(row, column)` of the first NaN or infinity, column by column.
#[inline]
pub fn first_non_finite<T: Real>(matrix: DMatrixView<T>) -> Option<(usize, usize)> {
    let find = |values: &[T]| {
        let finite = if values.len() < WORTH_DISPATCH {
            all_finite(values)
        } else {
            dispatch!(Arch::new(), AllFinite<T> => bool, AllFinite(values))
        };
        if finite { None } else { values.iter().position(|value| !value.is_finite()) }
    };
    match contiguous(matrix) {
        Some(values) => find(values).map(|at| (at % matrix.nrows(), at / matrix.nrows())),
        None => {
            (0..matrix.ncols()).find_map(|column| Some((find(matrix.column(column).as_slice())?, column)))
        }
    }
}

struct AllFinite<'a, T>(&'a [T]);

impl<T: Real> WithSimd for &mut AllFinite<'_, T> {
    type Output = bool;

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) -> bool {
        all_finite(self.0)
    }
}

/// Whether no value is NaN or infinite. It has no early exit, so that it vectorises.
#[inline(always)]
pub fn all_finite<T: Real>(values: &[T]) -> bool {
    let mut finite = true;
    for value in values {
        finite &= value.is_finite();
    }
    finite
}

/// All values, column by column, unless there are gaps between the columns.
#[inline(always)]
pub fn contiguous<T: Real>(matrix: DMatrixView<'_, T>) -> Option<&[T]> {
    if matrix.is_empty() {
        return Some(&[]);
    }
    // SAFETY: the view borrows `len` values, which lie side by side if its columns do.
    (matrix.ncols() == 1 || matrix.strides().1 == matrix.nrows())
        .then(|| unsafe { std::slice::from_raw_parts(matrix.as_ptr(), matrix.len()) })
}

/// `⌊fraction·count⌋` for a fraction meant as a decimal: 0.29 of 100 is 29, though `0.29 * 100.0` is less.
#[inline]
pub fn share_of(fraction: f64, count: usize) -> usize {
    ((fraction * count as f64 * (1.0 + 4.0 * f64::EPSILON)) as usize).min(count)
}
