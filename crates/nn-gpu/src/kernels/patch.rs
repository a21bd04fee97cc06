//! Where the results in a warp's patch belong.

use cubecl::prelude::*;

use super::Quad;
use super::product::{group, place};
use crate::block::{Grid, Sheet};
use crate::layout::{TILE, WARP};

#[cube]
pub(super) fn zeros(#[comptime] quads: usize) -> Array<Quad<f32>> {
    let mut sums = Array::<Quad<f32>>::new(quads);
    #[unroll]
    for at in 0..quads {
        sums[at] = Quad::<f32>::new(0.0);
    }
    sums
}

/// Quad `at` of the patch at `(down, across)`: its upper row, and its pair within the row.
#[cube]
pub(super) fn position(
    down: usize,
    across: usize,
    #[comptime] at: usize,
    #[comptime] grid: Grid,
) -> (usize, usize) {
    let i = comptime![at / 2 / grid.patch_across];
    let j = comptime![at / 2 % grid.patch_across];
    ((down + i) * TILE + group(), (across + j) * 8 + comptime![at % 2 * 4] + place())
}

/// How far quad `at` of a patch lies from its first, in the slots.
pub(super) fn quad_offset(at: usize, grid: Grid) -> usize {
    let row = 2 * grid.patch_across;
    (at / row * 2 * grid.across + at % row) * WARP
}

/// The place of a row's `pair`th pair in shared memory.
#[cube]
pub(super) fn cell(row: usize, pair: usize, #[comptime] sheet: Sheet) -> usize {
    sheet.start + row * sheet.stride + pair
}
