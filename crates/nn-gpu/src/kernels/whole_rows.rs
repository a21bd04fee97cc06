//! What lies between the [tiled products](super::tiled). Except in [`gather`], a thread takes a
//! row; `results` holds `Z` column by column, so that neighbours read neighbouring values.

use cubecl::prelude::*;
use nn_core::Activation;

use super::Pair;
use super::formulas::{Objective, activate, compare, slope};
use super::random::mask;
use crate::dropout::Rate;
use crate::layout::TILE;
use crate::tiled::Stage;

/// Fills the first sheet from the rows `start..end`, or `order[start..end]` if it `trains`. The
/// last row is repeated down to `height`.
#[cube(launch_unchecked, address_type = "dynamic")]
pub(crate) fn gather<E: Float>(
    inputs: &Array<f32>,
    order: &Array<u32>,
    sheet: &mut Array<Pair<E>>,
    keys: Sequence<u32>,
    start: usize,
    end: usize,
    first_row: usize,
    height: usize,
    #[comptime] width: usize,
    #[comptime] trains: bool,
    #[comptime] rate: Option<Rate>,
) {
    let pairs = comptime![width.next_multiple_of(TILE) / 2];
    for at in range_stepped(ABSOLUTE_POS, height * pairs, (CUBE_COUNT_X * CUBE_DIM_X) as usize) {
        let (row, column) = (at / pairs, at % pairs);
        let mut source = min(start + row, end - 1);
        if trains {
            source = order[source] as usize;
        }
        let mut x = Pair::<f32>::new(0.0);
        #[unroll]
        for c in 0..2_usize {
            if 2 * column + c < width {
                x[c] = inputs[source * width + 2 * column + c];
            }
        }
        if comptime![rate.is_some()] {
            x *= mask(&keys, first_row + row, column, 0_usize, comptime![rate.unwrap_or_default()]);
        }
        sheet[at] = Pair::<E>::cast_from(x);
    }
}

/// A hidden softmax: `output = M * A`, and for training `unmasked = A`.
#[cube(launch_unchecked, address_type = "dynamic")]
pub(crate) fn softmax_forward<E: Float>(
    results: &mut Array<f32>,
    output: &mut Array<Pair<E>>,
    unmasked: &mut Array<Pair<E>>,
    keys: Sequence<u32>,
    first_row: usize,
    height: usize,
    #[comptime] stage: Stage,
) {
    let row = ABSOLUTE_POS;
    let width = comptime![stage.layout.outputs];
    let pairs = comptime![8 * stage.layout.out_tiles];
    if row < height {
        log_softmax(results, height, width);
        for column in 0..pairs {
            let mut a = Pair::<f32>::new(0.0);
            #[unroll]
            for c in 0..2_usize {
                if 2 * column + c < width {
                    a[c] = f32::exp(results[(2 * column + c) * height + row]);
                }
            }
            if comptime![stage.trains] {
                unmasked[row * pairs + column] = Pair::<E>::cast_from(a);
            }
            if comptime![stage.mask.is_some()] {
                let rate = comptime![stage.mask.unwrap_or_default()];
                a *= mask(&keys, first_row + row, column, 0_usize, rate);
            }
            output[row * pairs + column] = Pair::<E>::cast_from(a);
        }
    }
}

/// From `U = A * dA` to `dZ = U - A sum(U)`, in place.
#[cube(launch_unchecked, address_type = "dynamic")]
pub(crate) fn softmax_backward<E: Float>(
    unmasked: &Array<Pair<E>>,
    d_z: &mut Array<Pair<E>>,
    height: usize,
    #[comptime] pairs: usize,
) {
    let first = ABSOLUTE_POS * pairs;
    if ABSOLUTE_POS < height {
        let mut sums = Pair::<f32>::new(0.0);
        for at in first..first + pairs {
            sums += Pair::<f32>::cast_from(d_z[at]);
        }
        let sum = Pair::<f32>::new(sums[0] + sums[1]);
        for at in first..first + pairs {
            let centered =
                Pair::<f32>::cast_from(d_z[at]) - Pair::<f32>::cast_from(unmasked[at]) * sum;
            d_z[at] = Pair::<E>::cast_from(centered);
        }
    }
}

/// Takes the last layer's `Z` to the outputs of rows `start..end`, and sets `receipt`.
#[cube(launch_unchecked, address_type = "dynamic")]
pub(crate) fn answer(
    results: &mut Array<f32>,
    outputs: &mut Array<f32>,
    receipt: &mut Array<u32>,
    start: usize,
    end: usize,
    height: usize,
    #[comptime] stage: Stage,
) {
    let row = ABSOLUTE_POS;
    let width = comptime![stage.layout.outputs];
    if start + row < end {
        if comptime![stage.activation == Activation::Softmax] {
            log_softmax(results, height, width);
        }
        for j in 0..width {
            outputs[(start + row) * width + j] =
                output(results[j * height + row], stage.activation);
        }
    }
    if row == 0 {
        receipt[0] = 1;
    }
}

/// Takes the last layer's `Z` to its `dZ`, for the rows `order[start..end]`. Leaves each row's loss
/// in the first column of `results`, and in the second a 1 if the row is real.
#[cube(launch_unchecked, address_type = "dynamic")]
pub(crate) fn loss<E: Float>(
    targets: &Array<f32>,
    order: &Array<u32>,
    results: &mut Array<f32>,
    d_z: &mut Array<Pair<E>>,
    start: usize,
    end: usize,
    height: usize,
    #[comptime] objective: Objective,
    #[comptime] is_weighted: bool,
    #[comptime] stage: Stage,
) {
    let row = ABSOLUTE_POS;
    let width = comptime![stage.layout.outputs];
    let pairs = comptime![8 * stage.layout.out_tiles];
    let share = comptime![objective.share(width)];
    let activation =
        comptime![if objective.reads_logits() { Activation::Identity } else { stage.activation }];
    let is_softmax = comptime![activation == Activation::Softmax];
    if row < height {
        let source = order[min(start + row, end - 1)] as usize;
        let wanted = source * comptime![width + usize::from(is_weighted)];
        let is_real = select(start + row < end, 1.0_f32, 0.0_f32);
        let mut weight = is_real;
        if is_weighted {
            weight *= targets[wanted + width];
        }
        if comptime![is_softmax || objective == Objective::CrossEntropy] {
            log_softmax(results, height, width);
        }
        let mut total = 0.0_f32;
        let mut softmax_mean = 0.0_f32;
        for j in 0..width {
            let a = output(results[j * height + row], activation);
            let (term, d_a) = compare(a, targets[wanted + j], objective);
            total += share * term;
            softmax_mean += a * d_a;
        }
        for column in 0..pairs {
            let mut d = Pair::<f32>::new(0.0);
            #[unroll]
            for c in 0..2_usize {
                let j = 2 * column + c;
                // A row of no weight counts for nothing, even if its loss has overflowed.
                if j < width && weight > 0.0 {
                    let z = results[j * height + row];
                    let a = output(z, activation);
                    let (_, d_a) = compare(a, targets[wanted + j], objective);
                    let d_sum = if is_softmax {
                        a * (d_a - softmax_mean)
                    } else {
                        d_a * slope(z, a, activation)
                    };
                    d[c] = weight * share * d_sum;
                }
            }
            d_z[row * pairs + column] = Pair::<E>::cast_from(d);
        }
        results[row] = select(weight > 0.0, weight * total, 0.0);
        results[height + row] = is_real;
    }
}

/// `f(z)`, where under softmax `z` has been through [`log_softmax`].
#[cube]
fn output(z: f32, #[comptime] activation: Activation) -> f32 {
    if comptime![activation == Activation::Softmax] { f32::exp(z) } else { activate(z, activation) }
}

/// Turns this thread's row of logits into `ln(softmax)`.
#[cube]
fn log_softmax(results: &mut Array<f32>, height: usize, #[comptime] width: usize) {
    let end = width * height;
    let mut largest = results[ABSOLUTE_POS];
    for at in range_stepped(ABSOLUTE_POS, end, height) {
        largest = max(largest, results[at]);
    }
    let mut sum = 0.0_f32;
    for at in range_stepped(ABSOLUTE_POS, end, height) {
        sum += f32::exp(results[at] - largest);
    }
    let log_sum = f32::ln(sum);
    for at in range_stepped(ABSOLUTE_POS, end, height) {
        results[at] = results[at] - largest - log_sum;
    }
}
