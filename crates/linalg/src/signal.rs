//! A borrowed series in any layout, and its form for the kernels.

use nalgebra::{DMatrix, DMatrixView, Dim, Dyn, Matrix, RawStorage, U1, ViewStorage};

use crate::Real;

/// A borrowed series, with one row per channel and one column per step.
///
/// Calls that take `impl Into<Signal>` accept a `DMatrixView`, a reference to any matrix or view, strided or not, and
/// a slice, array or `Vec` as one channel.
///
/// ```
/// use echoform_linalg::Signal;
/// use echoform_linalg::nalgebra::dmatrix;
///
/// let matrix = dmatrix![1.0, 2.0; 3.0, 4.0; 5.0, 6.0];
/// let every_other_row = matrix.view_with_steps((0, 0), (2, 2), (1, 0));
/// assert_eq!(Signal::from(&every_other_row).columns().view(), dmatrix![1.0, 2.0; 5.0, 6.0]);
/// assert_eq!(Signal::from(&[1.0, 2.0, 3.0]).shape(), (1, 3));
/// ```
#[derive(Debug, Clone, Copy)]
pub struct Signal<'a, T: Real = f64> {
    values: DMatrixView<'a, T, Dyn, Dyn>,
    /// A column vector may be one step or one channel.
    is_vector: bool,
    gaps: bool,
}

/// A series whose columns are each contiguous. It is a copy only if they were not.
#[derive(Debug, Clone)]
pub enum Columns<'a, T: Real = f64> {
    /// The caller's own values.
    Borrowed(DMatrixView<'a, T>),
    /// A copy.
    Owned(DMatrix<T>),
}

impl<T: Real> Columns<'_, T> {
    /// The values.
    #[inline]
    pub fn view(&self) -> DMatrixView<'_, T> {
        match self {
            Self::Borrowed(view) => view.as_view(),
            Self::Owned(matrix) => matrix.as_view(),
        }
    }
}

impl<'a, T: Real> Signal<'a, T> {
    /// The same series, in which NaN stands for a missing value. Calls that step over gaps say so; all others
    /// refuse NaN as usual.
    pub fn with_gaps(values: impl Into<Self>) -> Self {
        Self { gaps: true, ..values.into() }
    }

    /// Whether NaN stands for a missing value.
    pub fn allows_gaps(self) -> bool {
        self.gaps
    }

    /// The numbers of channels and of steps.
    pub fn shape(self) -> (usize, usize) {
        self.values.shape()
    }

    /// Reads a column vector as the steps of one channel, unless it has one value for each of `channels`.
    #[must_use]
    pub fn oriented(self, channels: Option<usize>) -> Self {
        if !self.is_vector || channels == Some(self.values.nrows()) {
            return self;
        }
        let (shape, strides) = ((1, self.values.nrows()), (1, self.values.strides().0));
        // SAFETY: these are the same values, in the same order.
        Self { gaps: self.gaps, ..unsafe { Self::from_raw(self.values.as_ptr(), shape, strides, false) } }
    }

    /// The values with contiguous columns.
    #[inline]
    pub fn columns(self) -> Columns<'a, T> {
        let (values, (within, between)) = (self.values, self.values.strides());
        if within != 1 && values.nrows() > 1 {
            return Columns::Owned(values.into_owned());
        }
        let (shape, strides) = (values.shape_generic(), (U1, Dyn(between)));
        // SAFETY: the same values, since the stride within a column is 1 or never used.
        Columns::Borrowed(Matrix::from_data(unsafe {
            ViewStorage::from_raw_parts(values.as_ptr(), shape, strides)
        }))
    }

    /// # Safety
    /// Every value that the shape and the strides address must be borrowed for `'a`.
    #[inline]
    unsafe fn from_raw(
        first: *const T,
        shape: (usize, usize),
        strides: (usize, usize),
        is_vector: bool,
    ) -> Self {
        let (shape, strides) = ((Dyn(shape.0), Dyn(shape.1)), (Dyn(strides.0), Dyn(strides.1)));
        // SAFETY: the caller's guarantee.
        let values = Matrix::from_data(unsafe { ViewStorage::from_raw_parts(first, shape, strides) });
        Self { values, is_vector, gaps: false }
    }
}

impl<'a, T: Real, R: Dim, C: Dim, S: RawStorage<T, R, C>> From<&'a Matrix<T, R, C, S>> for Signal<'a, T> {
    #[inline]
    fn from(matrix: &'a Matrix<T, R, C, S>) -> Self {
        // SAFETY: the matrix is borrowed for `'a`.
        unsafe { Self::from_raw(matrix.as_ptr(), matrix.shape(), matrix.strides(), C::is::<U1>()) }
    }
}

// With more impls for views by value, the type of `matrix.as_view()` could not be inferred.
impl<'a, T: Real> From<DMatrixView<'a, T>> for Signal<'a, T> {
    #[inline]
    fn from(view: DMatrixView<'a, T>) -> Self {
        // SAFETY: the view borrows its values for `'a`.
        unsafe { Self::from_raw(view.as_ptr(), view.shape(), view.strides(), false) }
    }
}

impl<'a, T: Real> From<&'a [T]> for Signal<'a, T> {
    fn from(values: &'a [T]) -> Self {
        DMatrixView::from_slice(values, 1, values.len()).into()
    }
}

impl<'a, T: Real> From<&'a Vec<T>> for Signal<'a, T> {
    fn from(values: &'a Vec<T>) -> Self {
        values.as_slice().into()
    }
}

impl<'a, T: Real, const N: usize> From<&'a [T; N]> for Signal<'a, T> {
    fn from(values: &'a [T; N]) -> Self {
        values.as_slice().into()
    }
}
