//! A warp's share of a matrix product.
//!
//! Both factors are seen as *lines* (rows of the left one, columns of the right one) along which
//! the sum runs. Whatever the arithmetic, results sit as tensor cores leave them: of each
//! 16 x 16 tile, the thread in `group` and `place` holds two quads. Quad `half` has columns
//! `8 half + 2 place` and the next, first of row `group` and then of row `group + 8`.

use cubecl::cmma::MmaDefinition;
use cubecl::prelude::*;

use super::{Pair, Quad, pair, quad};
use crate::block::{Arithmetic, Grid, Sheet};
use crate::layout::{TILE, WARP};

/// Where a factor's lines are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Factor {
    Rows(Sheet),
    /// Of each tile, the even columns come first and the odd ones after.
    Columns(Sheet),
    /// Packed weights, from this tile on.
    Weights(usize),
}

impl Factor {
    fn sheet(self) -> Sheet {
        match self {
            Self::Rows(sheet) | Self::Columns(sheet) => sheet,
            Self::Weights(start) => Sheet { start, stride: 0 },
        }
    }
}

#[cube]
pub(super) fn warp() -> usize {
    UNIT_POS_X as usize / WARP
}

#[cube]
pub(super) fn lane() -> usize {
    UNIT_POS_X as usize % WARP
}

#[cube]
pub(super) fn group() -> usize {
    lane() / 4
}

#[cube]
pub(super) fn place() -> usize {
    lane() % 4
}

/// Of a tile's lines `line` and `line + 8`, the pair of terms `4 half + place` within `step`.
#[cube]
fn read<E: Float>(
    shared: &SharedMemory<Pair<E>>,
    weights: &Array<Quad<E>>,
    tile: usize,
    step: usize,
    line: usize,
    place: usize,
    #[comptime] half: usize,
    #[comptime] factor: Factor,
    #[comptime] grid: Grid,
) -> (Pair<E>, Pair<E>) {
    let start = comptime![factor.sheet().start];
    let stride = comptime![factor.sheet().stride];
    if comptime![matches!(factor, Factor::Rows(_))] {
        let at = start + (tile * TILE + line) * stride + step * 8 + half * 4 + place;
        (shared[at], shared[at + 8 * stride])
    } else if comptime![matches!(factor, Factor::Columns(_))] {
        // Any two rows may make a pair, if both factors agree; these avoid bank conflicts.
        let apart = comptime![if grid.arithmetic == Arithmetic::Half { 1_usize } else { 4 }];
        let spacing = comptime![if grid.arithmetic == Arithmetic::Half { 2_usize } else { 1 }];
        let at = start + (step * TILE + half * 8 + place * spacing) * stride + tile * 8 + line;
        let upper = shared[at];
        let lower = shared[at + apart * stride];
        (pair::<E>(upper[0], lower[0]), pair::<E>(upper[1], lower[1]))
    } else {
        // A quad holds both halves of one line, as the instruction wants them side by side.
        let at = (start + tile * grid.steps + step) * 2 * WARP + line * 4 + place;
        let (near, far) = (weights[at], weights[at + WARP]);
        (pair::<E>(near[2 * half], near[2 * half + 1]), pair::<E>(far[2 * half], far[2 * half + 1]))
    }
}

/// Adds to `sums` the patch whose first tile is `(down, across)`. Tile `(i, j)` of the patch has
/// the two quads from `2 (i patch_across + j)`.
#[cube]
pub(super) fn multiply<E: Float>(
    shared: &SharedMemory<Pair<E>>,
    weights: &Array<Quad<E>>,
    sums: &mut Array<Quad<f32>>,
    down: usize,
    across: usize,
    #[comptime] left: Factor,
    #[comptime] right: Factor,
    #[comptime] grid: Grid,
) {
    for first in range_stepped(0, grid.steps, grid.together) {
        #[unroll]
        for offset in 0..grid.together {
            let step = first + offset;
            let (row, column) = ((down, step), (across, step));
            multiply_step::<E>(shared, weights, sums, row, column, left, right, grid);
        }
    }
}

/// One tile's worth of the terms of [`multiply`]. Each factor is read at its own tile and step.
#[cube]
pub(super) fn multiply_step<E: Float>(
    shared: &SharedMemory<Pair<E>>,
    weights: &Array<Quad<E>>,
    sums: &mut Array<Quad<f32>>,
    in_left: (usize, usize),
    in_right: (usize, usize),
    #[comptime] left: Factor,
    #[comptime] right: Factor,
    #[comptime] grid: Grid,
) {
    if comptime![grid.arithmetic == Arithmetic::Plain] {
        plain_step::<E>(shared, weights, sums, in_left, in_right, left, right, grid);
    } else {
        let a = fragments::<E>(shared, weights, in_left, grid.patch_down, left, grid);
        let b = fragments::<E>(shared, weights, in_right, grid.patch_across, right, grid);
        if comptime![grid.arithmetic == Arithmetic::Half] {
            half_step::<E>(&a, &b, sums, grid);
        } else {
            let by_weights = comptime![matches!(right, Factor::Weights(_))];
            split_step::<E>(&a, &b, sums, by_weights, grid);
        }
    }
}

/// Each thread reads the lines of its own results, and needs nothing from its neighbours.
#[cube]
fn plain_step<E: Float>(
    shared: &SharedMemory<Pair<E>>,
    weights: &Array<Quad<E>>,
    sums: &mut Array<Quad<f32>>,
    in_left: (usize, usize),
    in_right: (usize, usize),
    #[comptime] left: Factor,
    #[comptime] right: Factor,
    #[comptime] grid: Grid,
) {
    let (down, left_step) = in_left;
    let (across, right_step) = in_right;
    for terms in 0..4_usize {
        #[unroll]
        for half in 0..2_usize {
            #[unroll]
            for j in 0..grid.patch_across {
                let (b0, b8) = read::<E>(
                    shared,
                    weights,
                    across + j,
                    right_step,
                    2 * place(),
                    terms,
                    half,
                    right,
                    grid,
                );
                let (b1, b9) = read::<E>(
                    shared,
                    weights,
                    across + j,
                    right_step,
                    2 * place() + 1,
                    terms,
                    half,
                    right,
                    grid,
                );
                #[unroll]
                for i in 0..grid.patch_down {
                    let (a0, a8) = read::<E>(
                        shared,
                        weights,
                        down + i,
                        left_step,
                        group(),
                        terms,
                        half,
                        left,
                        grid,
                    );
                    let at = 2 * (i * grid.patch_across + j);
                    sums[at] = add_products::<E>(sums[at], a0, a8, b0, b1);
                    sums[at + 1] = add_products::<E>(sums[at + 1], a0, a8, b8, b9);
                }
            }
        }
    }
}

#[cube]
fn add_products<E: Float>(
    sums: Quad<f32>,
    a0: Pair<E>,
    a1: Pair<E>,
    b0: Pair<E>,
    b1: Pair<E>,
) -> Quad<f32> {
    let mut sums = sums;
    #[unroll]
    for term in 0..2_usize {
        sums[0] = fma(f32::cast_from(a0[term]), f32::cast_from(b0[term]), sums[0]);
        sums[1] = fma(f32::cast_from(a0[term]), f32::cast_from(b1[term]), sums[1]);
        sums[2] = fma(f32::cast_from(a1[term]), f32::cast_from(b0[term]), sums[2]);
        sums[3] = fma(f32::cast_from(a1[term]), f32::cast_from(b1[term]), sums[3]);
    }
    sums
}

/// This thread's part of `count` tiles, as tensor cores take it. Pair `4 tile + 2 half + n` is of
/// line `group + 8 n`.
#[cube]
fn fragments<E: Float>(
    shared: &SharedMemory<Pair<E>>,
    weights: &Array<Quad<E>>,
    from: (usize, usize),
    #[comptime] count: usize,
    #[comptime] factor: Factor,
    #[comptime] grid: Grid,
) -> Array<Pair<E>> {
    let (first, step) = from;
    let mut pairs = Array::<Pair<E>>::new(comptime![4 * count]);
    #[unroll]
    for tile in 0..count {
        #[unroll]
        for half in 0..2_usize {
            let (near, far) = read::<E>(
                shared,
                weights,
                first + tile,
                step,
                group(),
                place(),
                half,
                factor,
                grid,
            );
            pairs[4 * tile + 2 * half] = near;
            pairs[4 * tile + 2 * half + 1] = far;
        }
    }
    pairs
}

/// One tensor-core instruction: 16 lines of `a` by 8 lines of `b`, over `terms` terms.
#[cube]
fn mma<T: Scalar, N: Size>(
    a: &Array<Vector<T, N>>,
    b: &Array<Vector<T, N>>,
    sums: Quad<f32>,
    #[comptime] terms: usize,
) -> Quad<f32> {
    let mut rows = Array::<Pair<f32>>::new(2_usize);
    rows[0] = pair::<f32>(sums[0], sums[1]);
    rows[1] = pair::<f32>(sums[2], sums[3]);
    MmaDefinition::<T, T, f32>::new(16_usize, 8_usize, terms).execute_inplace(a, b, &mut rows);
    quad(rows[0], rows[1])
}

#[cube]
fn half_step<E: Float>(
    a: &Array<Pair<E>>,
    b: &Array<Pair<E>>,
    sums: &mut Array<Quad<f32>>,
    #[comptime] grid: Grid,
) {
    #[unroll]
    for at in 0..comptime![2 * grid.tiles_in_patch()] {
        let (i, j) = (at / 2 / grid.patch_across, at / 2 % grid.patch_across);
        let mut left = Array::<Pair<E>>::new(4_usize);
        #[unroll]
        for n in 0..4_usize {
            left[n] = a[4 * i + n];
        }
        let mut right = Array::<Pair<E>>::new(2_usize);
        right[0] = b[4 * j + at % 2];
        right[1] = b[4 * j + 2 + at % 2];
        sums[at] = mma::<E, Const<2>>(&left, &right, sums[at], 16_usize);
    }
}

/// With `x = high + low`, each of 11 bits, `a b = low high + high low + high high` to within
/// `2^-20`. The small products go first.
#[cube]
fn split_step<E: Float>(
    a: &Array<Pair<E>>,
    b: &Array<Pair<E>>,
    sums: &mut Array<Quad<f32>>,
    #[comptime] by_weights: bool,
    #[comptime] grid: Grid,
) {
    #[unroll]
    for half in 0..2_usize {
        #[unroll]
        for product in 0..3_usize {
            #[unroll]
            for at in 0..comptime![2 * grid.tiles_in_patch()] {
                let (i, j) = (at / 2 / grid.patch_across, at / 2 % grid.patch_across);
                let mut left = Array::<Vector<tf32, Const<1>>>::new(4_usize);
                #[unroll]
                for n in 0..4_usize {
                    left[n] = part::<E>(
                        a[4 * i + 2 * half + n % 2][n / 2],
                        comptime![product == 0],
                        comptime![!by_weights],
                    );
                }
                let mut right = Array::<Vector<tf32, Const<1>>>::new(2_usize);
                #[unroll]
                for n in 0..2_usize {
                    right[n] = part::<E>(
                        b[4 * j + 2 * half + at % 2][n],
                        comptime![product == 1],
                        by_weights,
                    );
                }
                sums[at] = mma::<tf32, Const<1>>(&left, &right, sums[at], 8_usize);
            }
        }
    }
}

/// The first 11 bits of `x`, or what they leave over; tensor cores ignore any further bits.
///
/// Masking is cheapest for a value that was loaded `in_order`, into the very register that the
/// instruction reads. Any other would be moved before each use, so it is rounded into place
/// instead: adding `2^13 x` drops the last 13 bits (Veltkamp's split).
#[cube]
fn part<E: Float>(
    x: E,
    #[comptime] low: bool,
    #[comptime] in_order: bool,
) -> Vector<tf32, Const<1>> {
    let x = f32::cast_from(x);
    let high = if in_order {
        f32::reinterpret(u32::reinterpret(x) & 0xffff_e000_u32)
    } else {
        fma(x, -8192.0, fma(x, 8192.0, x))
    };
    Vector::<tf32, Const<1>>::reinterpret(if low { x - high } else { high })
}
