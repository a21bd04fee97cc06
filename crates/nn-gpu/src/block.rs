//! How a block of threads takes a product, in the fused kernels and the tiled ones alike.

use crate::layout::{TILE, WARP};

/// Every block has this many threads, which is the least that WebGPU promises.
pub(crate) const THREADS: usize = 256;
pub(crate) const WARPS: usize = THREADS / WARP;

/// How products are computed. Sums are `f32` in all three.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Arithmetic {
    /// `f32` multiply-adds, which every device has.
    Plain,
    /// Tensor cores on each `f32` split into two short floats, for about `f32`'s accuracy.
    Split,
    /// Tensor cores on `f16`.
    Half,
}

impl Arithmetic {
    pub fn bytes(self) -> usize {
        if self == Self::Half { 2 } else { 4 }
    }
}

/// A tile of rows in shared memory, counted in pairs of values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Sheet {
    pub start: usize,
    pub stride: usize,
}

impl Sheet {
    /// With eight spare values in a row, a warp's reads fall on different banks both along and
    /// across the rows.
    pub fn new(start: usize, tiles: usize) -> Self {
        Self { start, stride: (tiles * TILE + 8) / 2 }
    }
}

/// A product of `down x across` tiles, each a sum over `steps` tiles, dealt to the warps in
/// patches of `patch_down x patch_across`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Grid {
    pub down: usize,
    pub across: usize,
    pub steps: usize,
    pub patch_down: usize,
    pub patch_across: usize,
    pub arithmetic: Arithmetic,
    /// Steps that are unrolled, so that the loads of one overlap the arithmetic of another.
    pub together: usize,
}

impl Grid {
    pub fn patches_across(self) -> usize {
        self.across / self.patch_across
    }

    pub fn patches(self) -> usize {
        self.down / self.patch_down * self.patches_across()
    }

    pub fn tiles_in_patch(self) -> usize {
        self.patch_down * self.patch_across
    }
}
