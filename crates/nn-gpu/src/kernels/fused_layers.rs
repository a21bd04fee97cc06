//! A layer's formulas, on the tile of rows that a block holds in shared memory.

use cubecl::prelude::*;

use super::formulas::{activate, slope};
use super::patch::{cell, position, quad_offset, zeros};
use super::product::{Factor, lane, multiply, warp};
use super::random::mask;
use super::{Pair, Quad, narrow, pair, quad};
use crate::block::{Grid, THREADS, WARPS};
use crate::fused::Plan;
use crate::layout::{TILE, WARP};

/// The first tile of a patch.
#[cube]
fn corner(patch: usize, #[comptime] grid: Grid) -> (usize, usize) {
    let patches_across = comptime![grid.patches_across()];
    (patch / patches_across * grid.patch_down, patch % patches_across * grid.patch_across)
}

/// `A = M * f(X W + b)`, for a tile from the place `first_row` in its batch. The last layer leaves
/// `Z` in `results` instead.
#[cube]
pub(super) fn forward<E: Float>(
    shared: &mut SharedMemory<Pair<E>>,
    results: &mut SharedMemory<f32>,
    weights: &Array<Quad<E>>,
    parameters: &Array<Pair<f32>>,
    keys: &Sequence<u32>,
    first_row: usize,
    #[comptime] index: usize,
    #[comptime] plan: &Plan,
) {
    let layer = comptime![plan.layers[index]];
    let outputs = comptime![layer.layout.outputs];
    let grid = comptime![plan.forward(layer.layout)];
    let quads = comptime![2 * grid.tiles_in_patch()];
    for patch in range_stepped(warp(), comptime![grid.patches()], WARPS) {
        let (down, across) = corner(patch, grid);
        let mut sums = Array::<Quad<f32>>::new(quads);
        #[unroll]
        for at in 0..quads {
            let (_, column) = position(down, across, at, grid);
            let bias = parameters[comptime![layer.layout.bias / 2] + column];
            sums[at] = quad(bias, bias);
        }
        let left = comptime![Factor::Rows(layer.input)];
        let right = comptime![Factor::Weights(layer.layout.first_tile)];
        multiply::<E>(shared, weights, &mut sums, down, across, left, right, grid);

        #[unroll]
        for at in 0..quads {
            let (upper, column) = position(down, across, at, grid);
            #[unroll]
            for n in 0..2_usize {
                let row = upper + 8 * n;
                let z = pair::<f32>(sums[at][2 * n], sums[at][2 * n + 1]);
                let mut a = Pair::<f32>::new(0.0);
                #[unroll]
                for c in 0..2_usize {
                    if comptime![index + 1 == plan.depth()] {
                        if 2 * column + c < outputs {
                            results[row * comptime![plan.result_stride()] + 2 * column + c] = z[c];
                        }
                    } else if comptime![outputs.is_multiple_of(TILE)] {
                        a[c] = activate(z[c], layer.activation);
                    } else {
                        // Padding stays zero, or its weights would get a gradient.
                        a[c] =
                            select(2 * column + c < outputs, activate(z[c], layer.activation), 0.0);
                    }
                }
                let mut m = Pair::<f32>::new(1.0);
                let mut masked = a;
                if comptime![layer.mask.is_some()] {
                    let rate = comptime![layer.mask.unwrap_or_default()];
                    m = mask(keys, first_row + row, column, comptime![index + 1], rate);
                    masked *= m;
                }
                if comptime![index + 1 < plan.depth()] {
                    shared[cell(row, column, layer.output)] = Pair::<E>::cast_from(masked);
                }
                if comptime![layer.slopes.is_some()] {
                    shared[cell(row, column, comptime![layer.slopes.unwrap_or_default()])] =
                        narrow::<E>(
                            m[0] * slope(z[0], a[0], layer.activation),
                            m[1] * slope(z[1], a[1], layer.activation),
                        );
                }
            }
        }
    }
}

/// `dW += Xᵀ dZ`, in the block's own slots from quad `own`. The first tile replaces them.
#[cube]
pub(super) fn backward_to_weights<E: Float>(
    shared: &SharedMemory<Pair<E>>,
    weights: &Array<Quad<E>>,
    gradients: &mut Array<Quad<f32>>,
    own: usize,
    is_first: bool,
    #[comptime] index: usize,
    #[comptime] plan: &Plan,
) {
    let layer = comptime![plan.layers[index]];
    let grid = comptime![plan.to_weights(layer.layout)];
    let quads = comptime![2 * grid.tiles_in_patch()];
    for patch in range_stepped(warp(), comptime![grid.patches()], WARPS) {
        let (down, across) = corner(patch, grid);
        let tile = comptime![layer.layout.first_tile] + down * grid.across + across;
        let first = own + tile * 2 * WARP + lane();
        // Earlier tiles' total is fetched before the product and added after it, which hides the
        // wait, and keeps a long sum out of the tensor cores, which round towards zero.
        let mut earlier = Array::<Quad<f32>>::new(quads);
        let mut sums = Array::<Quad<f32>>::new(quads);
        #[unroll]
        for at in 0..quads {
            sums[at] = Quad::<f32>::new(0.0);
            earlier[at] = Quad::<f32>::new(0.0);
            if !is_first {
                earlier[at] = gradients[first + comptime![quad_offset(at, grid)]];
            }
        }
        let left = comptime![Factor::Columns(layer.input)];
        let right = comptime![Factor::Columns(layer.output)];
        multiply::<E>(shared, weights, &mut sums, down, across, left, right, grid);
        #[unroll]
        for at in 0..quads {
            gradients[first + comptime![quad_offset(at, grid)]] = earlier[at] + sums[at];
        }
    }
}

/// This thread's part of `db`: a pair of columns of `dZ`, summed over some of the rows.
#[cube]
pub(super) fn backward_to_bias<E: Float>(
    shared: &SharedMemory<Pair<E>>,
    #[comptime] index: usize,
    #[comptime] plan: &Plan,
) -> Pair<f32> {
    let pairs = comptime![plan.layers[index].layout.out_tiles * 8];
    let sharers = comptime![THREADS / pairs];
    let thread = UNIT_POS_X as usize;
    let mut sum = Pair::<f32>::new(0.0);
    #[unroll]
    for round in 0..comptime![plan.rows.div_ceil(sharers)] {
        let row = round * sharers + thread / pairs;
        if row < plan.rows {
            sum += Pair::<f32>::cast_from(
                shared[cell(row, thread % pairs, comptime![plan.layers[index].output])],
            );
        }
    }
    sum
}

/// The layer below gets `dZ = (dZ Wᵀ) * f'(Z)`, in place of its `A`.
#[cube]
pub(super) fn backward_to_input<E: Float>(
    shared: &mut SharedMemory<Pair<E>>,
    weights: &Array<Quad<E>>,
    #[comptime] index: usize,
    #[comptime] plan: &Plan,
) {
    let layer = comptime![plan.layers[index]];
    let below = comptime![plan.layers[index - 1]];
    let grid = comptime![plan.to_input(layer.layout)];
    let quads = comptime![2 * grid.tiles_in_patch()];
    for patch in range_stepped(warp(), comptime![grid.patches()], WARPS) {
        let (down, across) = corner(patch, grid);
        let mut sums = zeros(quads);
        let left = comptime![Factor::Rows(layer.output)];
        let right = comptime![Factor::Weights(layer.layout.first_backward_tile)];
        multiply::<E>(shared, weights, &mut sums, down, across, left, right, grid);

        #[unroll]
        for at in 0..quads {
            let (upper, column) = position(down, across, at, grid);
            #[unroll]
            for n in 0..2_usize {
                let row = upper + 8 * n;
                let kept = cell(row, column, comptime![below.slopes.unwrap_or(below.output)]);
                let mut slopes = Pair::<f32>::cast_from(shared[kept]);
                if comptime![below.slopes.is_none()] {
                    slopes[0] = slope(0.0, slopes[0], below.activation);
                    slopes[1] = slope(0.0, slopes[1], below.activation);
                }
                shared[cell(row, column, below.output)] =
                    narrow::<E>(sums[at][2 * n] * slopes[0], sums[at][2 * n + 1] * slopes[1]);
            }
        }
    }
}
