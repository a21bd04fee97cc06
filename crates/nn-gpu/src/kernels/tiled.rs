//! A layer's three products, for networks that are not fused.
//!
//! Activations lie in device memory, in *sheets* of `height` rows whose width is padded with zeros
//! to whole tiles. A block's warps take [`DOWN`] by [`ACROSS`] patches of the result, and the
//! factors that they share pass through shared memory a chunk at a time.

use cubecl::prelude::*;
use nn_core::Activation;

use super::formulas::{activate, slope};
use super::patch::{cell, position, quad_offset, zeros};
use super::product::{Factor, lane, multiply_step, warp};
use super::random::mask;
use super::{Pair, Quad, pair, quad};
use crate::block::{Arithmetic, Grid, Sheet, THREADS};
use crate::layout::{TILE, WARP};
use crate::tiled::{ACROSS, DOWN, Stage};

/// The tiles in a chunk of a row's terms. The chunk of a sum over rows has a row for each lane.
const CHUNK: usize = 4;

/// `A = M * f(X W + b)`, and for training `M * f'(Z)`. A layer that needs whole rows leaves `Z` in
/// `results` instead, column by column. The first row has the place `first_row` in its batch.
#[cube(launch_unchecked, address_type = "dynamic")]
pub(crate) fn forward<E: Float>(
    input: &Array<Pair<E>>,
    weights: &Array<Quad<E>>,
    parameters: &Array<Pair<f32>>,
    output: &mut Array<Pair<E>>,
    slopes: &mut Array<Pair<E>>,
    results: &mut Array<f32>,
    keys: Sequence<u32>,
    first_row: usize,
    height: usize,
    #[comptime] stage: Stage,
) {
    let grid = comptime![stage.forward];
    let layer = comptime![stage.layout];
    let sums = by_weights::<E>(input, weights, layer.first_tile, grid);
    let (down, across) = corner(grid);
    if across < grid.across {
        #[unroll]
        for at in 0..comptime![2 * grid.tiles_in_patch()] {
            let (upper, column) = position(down, across, at, grid);
            let bias = parameters[comptime![layer.bias / 2] + column];
            #[unroll]
            for n in 0..2_usize {
                let row = upper + 8 * n;
                let z = pair::<f32>(sums[at][2 * n], sums[at][2 * n + 1]) + bias;
                if comptime![stage.needs_rows()] {
                    results[2 * column * height + row] = z[0];
                    results[(2 * column + 1) * height + row] = z[1];
                } else {
                    let mut a = Pair::<f32>::new(0.0);
                    let mut d = Pair::<f32>::new(0.0);
                    #[unroll]
                    for c in 0..2_usize {
                        // Padding stays zero, or its weights would get a gradient.
                        let is_real = 2 * column + c < layer.outputs;
                        a[c] = select(is_real, activate(z[c], stage.activation), 0.0);
                        d[c] = slope(z[c], a[c], stage.activation);
                    }
                    if comptime![stage.mask.is_some()] {
                        let rate = comptime![stage.mask.unwrap_or_default()];
                        let m = mask(&keys, first_row + row, column, 0_usize, rate);
                        a *= m;
                        d *= m;
                    }
                    output[row * comptime![8 * grid.across] + column] = Pair::<E>::cast_from(a);
                    if comptime![stage.trains] {
                        slopes[row * comptime![8 * grid.across] + column] = Pair::<E>::cast_from(d);
                    }
                }
            }
        }
    }
}

/// The layer below gets `dZ = (dZ Wᵀ) * slopes`, in place of its `A`. Under softmax the factor is
/// `A` itself, and [`super::whole_rows::softmax_backward`] does the rest.
#[cube(launch_unchecked, address_type = "dynamic")]
pub(crate) fn backward_to_input<E: Float>(
    d_z: &Array<Pair<E>>,
    weights: &Array<Quad<E>>,
    slopes: &Array<Pair<E>>,
    input: &mut Array<Pair<E>>,
    #[comptime] below: Activation,
    #[comptime] stage: Stage,
) {
    let grid = comptime![stage.to_input];
    let sums = by_weights::<E>(d_z, weights, comptime![stage.layout.first_backward_tile], grid);
    let (down, across) = corner(grid);
    if across < grid.across {
        #[unroll]
        for at in 0..comptime![2 * grid.tiles_in_patch()] {
            let (upper, column) = position(down, across, at, grid);
            #[unroll]
            for n in 0..2_usize {
                let place = (upper + 8 * n) * comptime![8 * grid.across] + column;
                let factor = if comptime![below == Activation::Softmax] {
                    input[place]
                } else {
                    slopes[place]
                };
                let d_x = pair::<f32>(sums[at][2 * n], sums[at][2 * n + 1]);
                input[place] = Pair::<E>::cast_from(d_x * Pair::<f32>::cast_from(factor));
            }
        }
    }
}

/// `dW += Xᵀ dZ` and `db += sum(dZ)`; the last layer also adds the tally that the loss left in
/// `results`. Each layer of blocks takes a share of the rows into slots of its own, which a batch's
/// first pass replaces.
#[cube(launch_unchecked, address_type = "dynamic")]
pub(crate) fn backward_to_parameters<E: Float>(
    input: &Array<Pair<E>>,
    d_z: &Array<Pair<E>>,
    weights: &Array<Quad<E>>,
    results: &Array<f32>,
    gradients: &mut Array<Quad<f32>>,
    first_row: usize,
    height: usize,
    #[comptime] stage: Stage,
) {
    let grid = comptime![stage.to_weights];
    let quads = comptime![2 * grid.tiles_in_patch()];
    let in_tiles = comptime![DOWN * grid.patch_down];
    let out_tiles = comptime![ACROSS * grid.patch_across];
    let left = comptime![Sheet::new(0, in_tiles)];
    let right = comptime![Sheet::new(WARP * left.stride, out_tiles)];
    let size = comptime![right.start + WARP * right.stride];
    let mut shared = SharedMemory::<Pair<E>>::new_aligned(size, 16_usize);
    let (down, across) = corner(grid);
    let has_patch = down < grid.down && across < grid.across;
    let (first_in, first_out) = (CUBE_POS_X as usize * in_tiles, CUBE_POS_Y as usize * out_tiles);
    let thread = UNIT_POS_X as usize;
    let own_biases = 4 * first_out + thread;
    let has_biases = first_in == 0 && thread < 4 * out_tiles && own_biases < 4 * grid.across;
    let has_tally = first_in + first_out == 0 && thread < WARP;

    let mut totals = zeros(quads);
    let mut biases = Quad::<f32>::new(0.0);
    let mut tally = Pair::<f32>::new(0.0);
    for top in range_stepped(CUBE_POS_Z as usize * WARP, height, CUBE_COUNT_Z as usize * WARP) {
        bring::<E>(input, &mut shared, top, first_in, grid.down, WARP, in_tiles, left);
        bring::<E>(d_z, &mut shared, top, first_out, grid.across, WARP, out_tiles, right);
        sync_cube();
        if has_patch {
            let mut sums = zeros(quads);
            #[unroll(comptime![grid.arithmetic != Arithmetic::Plain])]
            for step in 0..comptime![WARP / TILE] {
                multiply_step::<E>(
                    &shared,
                    weights,
                    &mut sums,
                    (down - first_in, step),
                    (across - first_out, step),
                    comptime![Factor::Columns(left)],
                    comptime![Factor::Columns(right)],
                    grid,
                );
            }
            add(&mut totals, &sums, quads);
        }
        if has_biases {
            for row in 0..WARP {
                let at = cell(row, 2 * thread, right);
                biases += quad(
                    Pair::<f32>::cast_from(shared[at]),
                    Pair::<f32>::cast_from(shared[at + 1]),
                );
            }
        }
        if comptime![stage.is_last] {
            if has_tally {
                tally += pair::<f32>(results[top + thread], results[height + top + thread]);
            }
        }
        sync_cube();
    }

    let own = CUBE_POS_Z as usize * comptime![stage.slots / 4];
    if has_patch {
        let tile = comptime![stage.layout.first_tile] + down * grid.across + across;
        #[unroll]
        for at in 0..quads {
            let place = own + tile * 2 * WARP + lane() + comptime![quad_offset(at, grid)];
            deposit(gradients, place, totals[at], first_row);
        }
    }
    if has_biases {
        deposit(gradients, own + comptime![stage.layout.bias / 4] + own_biases, biases, first_row);
    }
    if comptime![stage.is_last] {
        let mut tallies = SharedMemory::<Pair<f32>>::new(WARP);
        if has_tally {
            tallies[thread] = tally;
        }
        sync_cube();
        if has_tally && thread == 0 {
            for sharer in 1..WARP {
                tally += tallies[sharer];
            }
            let total = quad(tally, Pair::<f32>::new(0.0));
            deposit(gradients, own + comptime![stage.tally / 4], total, first_row);
        }
    }
}

/// This warp's patch of `sheet` times the packed weights from `first_tile`.
#[cube]
fn by_weights<E: Float>(
    sheet: &Array<Pair<E>>,
    weights: &Array<Quad<E>>,
    #[comptime] first_tile: usize,
    #[comptime] grid: Grid,
) -> Array<Quad<f32>> {
    let quads = comptime![2 * grid.tiles_in_patch()];
    let tiles = comptime![DOWN * grid.patch_down];
    let rows = comptime![tiles * TILE];
    let chunk = comptime![Sheet::new(0, CHUNK)];
    let mut shared = SharedMemory::<Pair<E>>::new_aligned(comptime![rows * chunk.stride], 16_usize);
    let (down, across) = corner(grid);
    let mut totals = zeros(quads);
    for first in range_stepped(0, grid.steps, CHUNK) {
        let top = CUBE_POS_X as usize * rows;
        bring::<E>(sheet, &mut shared, top, first, grid.steps, rows, CHUNK, chunk);
        sync_cube();
        // A sum for each chunk keeps long ones out of the tensor cores, which round towards zero.
        let mut sums = zeros(quads);
        #[unroll(comptime![grid.arithmetic != Arithmetic::Plain])]
        for step in 0..CHUNK {
            if across < grid.across && first + step < grid.steps {
                multiply_step::<E>(
                    &shared,
                    weights,
                    &mut sums,
                    (down % tiles, step),
                    (across, first + step),
                    comptime![Factor::Rows(chunk)],
                    comptime![Factor::Weights(first_tile)],
                    grid,
                );
            }
        }
        add(&mut totals, &sums, quads);
        sync_cube();
    }
    totals
}

/// The first tile of this warp's patch, which may lie outside the result.
#[cube]
fn corner(#[comptime] grid: Grid) -> (usize, usize) {
    (
        (CUBE_POS_X as usize * DOWN + warp() / ACROSS) * grid.patch_down,
        (CUBE_POS_Y as usize * ACROSS + warp() % ACROSS) * grid.patch_across,
    )
}

/// Copies `rows` rows from `top` of a sheet that is `width` tiles wide: as many as there are of
/// `tiles` tiles from `first`.
#[cube]
fn bring<E: Float>(
    sheet: &Array<Pair<E>>,
    shared: &mut SharedMemory<Pair<E>>,
    top: usize,
    first: usize,
    #[comptime] width: usize,
    #[comptime] rows: usize,
    #[comptime] tiles: usize,
    #[comptime] to: Sheet,
) {
    let pairs = comptime![8 * tiles];
    let column = UNIT_POS_X as usize % pairs;
    if 8 * first + column < 8 * width {
        #[unroll]
        for round in 0..comptime![rows * pairs / THREADS] {
            let row = comptime![round * THREADS / pairs] + UNIT_POS_X as usize / pairs;
            shared[cell(row, column, to)] = sheet[((top + row) * width + first) * 8 + column];
        }
    }
}

#[cube]
fn add(totals: &mut Array<Quad<f32>>, sums: &Array<Quad<f32>>, #[comptime] quads: usize) {
    #[unroll]
    for at in 0..quads {
        totals[at] += sums[at];
    }
}

#[cube]
fn deposit(gradients: &mut Array<Quad<f32>>, at: usize, sum: Quad<f32>, first_row: usize) {
    if first_row == 0 {
        gradients[at] = sum;
    } else {
        gradients[at] += sum;
    }
}
