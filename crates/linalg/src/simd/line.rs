use std::ops::{Deref, DerefMut};

use bytemuck::{Pod, Zeroable};

use crate::Real;

/// One aligned cache line of [`Real::PER_LINE`] values. It dereferences to a slice.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Line<T: Real>(pub(super) T::Lanes);

// SAFETY: `T::Lanes` is an array of floats, for which all zeros is valid.
unsafe impl<T: Real> Zeroable for Line<T> {}
// SAFETY: `T::Lanes` is `Pod` and exactly 64 bytes long, so the alignment adds no padding.
unsafe impl<T: Real> Pod for Line<T> {}

impl<T: Real> Line<T> {
    /// A line of zeros.
    #[inline(always)]
    pub fn zero() -> Self {
        Self(T::ZEROS)
    }

    /// A line with `value` in every lane.
    #[inline(always)]
    pub fn splat(value: T) -> Self {
        let mut line = Self::zero();
        line.fill(value);
        line
    }

    /// Zeroed lines with room for `count` values.
    pub fn zeros(count: usize) -> Vec<Self> {
        vec![Self::zero(); count.div_ceil(T::PER_LINE)]
    }

    /// `values` in consecutive lines, padded with zeros.
    pub fn pack(values: &[T]) -> Vec<Self> {
        let mut lines = Self::zeros(values.len());
        flatten_mut(&mut lines)[..values.len()].copy_from_slice(values);
        lines
    }
}

/// The values of consecutive lines as one slice.
#[inline(always)]
pub fn flatten<T: Real>(lines: &[Line<T>]) -> &[T] {
    bytemuck::cast_slice(lines)
}

/// The values of consecutive lines as one mutable slice.
#[inline(always)]
pub fn flatten_mut<T: Real>(lines: &mut [Line<T>]) -> &mut [T] {
    bytemuck::cast_slice_mut(lines)
}

impl<T: Real> Deref for Line<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        T::values(&self.0)
    }
}

impl<T: Real> DerefMut for Line<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        T::values_mut(&mut self.0)
    }
}

impl<T: Real> PartialEq for Line<T> {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl<T: Real> std::fmt::Debug for Line<T> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        (**self).fmt(formatter)
    }
}
