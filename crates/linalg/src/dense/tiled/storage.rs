use std::ops::{Deref, DerefMut};

use super::{SIDE, Tile};

/// Tiles in an ordinary allocation. An aligned one takes the system's allocator as long as a small factorisation.
#[derive(Debug)]
pub(super) struct Storage {
    values: Vec<f64>,
    /// The values before the first aligned one.
    skipped: usize,
    tiles: usize,
}

impl Storage {
    pub fn zeros(tiles: usize) -> Self {
        let values = vec![0.0; (tiles * SIDE + 1) * SIDE];
        let skipped = values.as_ptr().addr().wrapping_neg() % align_of::<Tile>() / size_of::<f64>();
        Self { values, skipped, tiles }
    }

    /// All values, tile by tile.
    #[inline(always)]
    pub fn values(&self) -> &[f64] {
        &self.values[self.skipped..][..self.tiles * SIDE * SIDE]
    }

    #[inline(always)]
    pub fn values_mut(&mut self) -> &mut [f64] {
        &mut self.values[self.skipped..][..self.tiles * SIDE * SIDE]
    }
}

impl Clone for Storage {
    fn clone(&self) -> Self {
        let mut copy = Self::zeros(self.tiles);
        copy.values_mut().copy_from_slice(self.values());
        copy
    }
}

impl Deref for Storage {
    type Target = [Tile];

    #[inline(always)]
    fn deref(&self) -> &[Tile] {
        bytemuck::cast_slice(self.values())
    }
}

impl DerefMut for Storage {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [Tile] {
        bytemuck::cast_slice_mut(self.values_mut())
    }
}
