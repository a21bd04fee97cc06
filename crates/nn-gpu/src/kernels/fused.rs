//! The two fused kernels. Each block takes tile after tile of rows through the whole network.

use cubecl::prelude::*;
use nn_core::Activation;

use super::fetch::{fetch, place_inputs, place_targets};
use super::formulas::{Objective, activate, compare, slope};
use super::fused_layers::{backward_to_bias, backward_to_input, backward_to_weights, forward};
use super::patch::cell;
use super::{Pair, Quad, pair};
use crate::block::THREADS;
use crate::fused::Plan;
use crate::layout::TILE;

/// Predicts rows `start..end`, and sets `receipt` to show that it ran.
#[cube(launch_unchecked, address_type = "dynamic")]
pub(crate) fn predict<E: Float>(
    inputs: &Array<f32>,
    weights: &Array<Quad<E>>,
    parameters: &Array<Pair<f32>>,
    outputs: &mut Array<f32>,
    receipt: &mut Array<u32>,
    start: usize,
    end: usize,
    #[comptime] plan: Plan,
) {
    let plan = comptime![&plan];
    let mut shared = SharedMemory::<Pair<E>>::new_aligned(plan.pairs, 16_usize);
    let mut results = SharedMemory::<f32>::new(comptime![plan.result_values()]);
    let width = comptime![plan.last().layout.outputs];
    let stride = comptime![plan.result_stride()];
    let activation = comptime![plan.last().activation];
    let thread = UNIT_POS_X as usize;
    let no_keys = Sequence::<u32>::new();

    let own = start + CUBE_POS_X as usize * plan.rows;
    let apart = CUBE_COUNT_X as usize * plan.rows;
    let mut next_inputs = Array::<f32>::new(comptime![plan.input_fetch().values()]);
    fetch(inputs, receipt, &mut next_inputs, own, end, comptime![plan.input_fetch()], false);
    for first in range_stepped(own, end, apart) {
        place_inputs::<E>(&next_inputs, &mut shared, &no_keys, first, plan);
        fetch(
            inputs,
            receipt,
            &mut next_inputs,
            first + apart,
            end,
            comptime![plan.input_fetch()],
            false,
        );
        forward_pass::<E>(&mut shared, &mut results, weights, parameters, &no_keys, first, plan);
        if comptime![activation == Activation::Softmax] {
            if thread < plan.rows {
                log_softmax(&mut results, thread * stride, width);
            }
            sync_cube();
        }
        for at in range_stepped(thread, (min(first + plan.rows, end) - first) * width, THREADS) {
            let z = results[at / width * stride + at % width];
            outputs[first * width + at] = if comptime![activation == Activation::Softmax] {
                f32::exp(z)
            } else {
                activate(z, activation)
            };
        }
    }
    if ABSOLUTE_POS == 0 {
        receipt[0] = 1;
    }
}

/// Sums the gradient of the rows `order[start..end]`. Each block fills slots of its own in
/// `gradients`, so no sum depends on which block runs first.
#[cube(launch_unchecked, address_type = "dynamic")]
pub(crate) fn gradient<E: Float>(
    inputs: &Array<f32>,
    targets: &Array<f32>,
    order: &Array<u32>,
    weights: &Array<Quad<E>>,
    parameters: &Array<Pair<f32>>,
    gradients: &mut Array<Quad<f32>>,
    keys: Sequence<u32>,
    start: usize,
    end: usize,
    #[comptime] objective: Objective,
    #[comptime] plan: Plan,
) {
    let plan = comptime![&plan];
    let depth = comptime![plan.depth()];
    let mut shared = SharedMemory::<Pair<E>>::new_aligned(plan.pairs, 16_usize);
    let mut results = SharedMemory::<f32>::new(comptime![plan.result_values()]);
    let mut wanted = SharedMemory::<f32>::new(comptime![plan.result_values()]);
    let thread = UNIT_POS_X as usize;
    let own_slots = CUBE_POS_X as usize * comptime![plan.slots / 4];

    // This thread's parts of each layer's `db`, and then of the tally.
    let mut parts = Array::<Pair<f32>>::new(comptime![depth + 1]);
    #[unroll]
    for index in 0..comptime![depth + 1] {
        parts[index] = Pair::<f32>::new(0.0);
    }

    let own = start + CUBE_POS_X as usize * plan.rows;
    let apart = CUBE_COUNT_X as usize * plan.rows;
    let of_inputs = comptime![plan.input_fetch()];
    let of_targets = comptime![plan.target_fetch()];
    let mut next_inputs = Array::<f32>::new(comptime![of_inputs.values()]);
    let mut next_targets = Array::<f32>::new(comptime![of_targets.values()]);
    fetch(inputs, order, &mut next_inputs, own, end, of_inputs, true);
    fetch(targets, order, &mut next_targets, own, end, of_targets, true);
    for first in range_stepped(own, end, apart) {
        place_inputs::<E>(&next_inputs, &mut shared, &keys, first - start, plan);
        place_targets(&next_targets, &mut wanted, plan);
        forward_pass::<E>(
            &mut shared,
            &mut results,
            weights,
            parameters,
            &keys,
            first - start,
            plan,
        );
        if thread < plan.rows {
            let is_real = first + thread < end;
            let loss =
                row_loss::<E>(&mut shared, &mut results, &mut wanted, is_real, objective, plan);
            if is_real {
                parts[depth] += pair::<f32>(loss, 1.0);
            }
        }
        sync_cube();
        #[unroll]
        for from_top in 0..depth {
            let index = comptime![depth - 1 - from_top];
            if comptime![index == 0] {
                fetch(inputs, order, &mut next_inputs, first + apart, end, of_inputs, true);
                fetch(targets, order, &mut next_targets, first + apart, end, of_targets, true);
            }
            backward_to_weights::<E>(
                &shared,
                weights,
                gradients,
                own_slots,
                first == own,
                index,
                plan,
            );
            parts[index] += backward_to_bias::<E>(&shared, index, plan);
            sync_cube();
            if comptime![index > 0] {
                backward_to_input::<E>(&mut shared, weights, index, plan);
                sync_cube();
            }
        }
    }

    #[unroll]
    for index in 0..comptime![depth + 1] {
        results[thread] = parts[index][0];
        wanted[thread] = parts[index][1];
        sync_cube();
        let layer = comptime![plan.layers.get(index).map(|layer| layer.layout)];
        let slot = comptime![layer.map_or(plan.tally, |layer| layer.bias)];
        let pairs = comptime![layer.map_or(2, |layer| layer.out_tiles * 8)];
        let sharers = comptime![layer.map_or(plan.rows / 2, |_| THREADS / pairs)];
        if thread < pairs / 2 {
            let mut total = Quad::<f32>::new(0.0);
            #[unroll]
            for sharer in 0..sharers {
                #[unroll]
                for n in 0..2_usize {
                    total[2 * n] += results[sharer * pairs + 2 * thread + n];
                    total[2 * n + 1] += wanted[sharer * pairs + 2 * thread + n];
                }
            }
            gradients[own_slots + slot / 4 + thread] = total;
        }
        sync_cube();
    }
}

#[cube]
fn forward_pass<E: Float>(
    shared: &mut SharedMemory<Pair<E>>,
    results: &mut SharedMemory<f32>,
    weights: &Array<Quad<E>>,
    parameters: &Array<Pair<f32>>,
    keys: &Sequence<u32>,
    first_row: usize,
    #[comptime] plan: &Plan,
) {
    sync_cube();
    #[unroll]
    for index in 0..comptime![plan.depth()] {
        forward::<E>(shared, results, weights, parameters, keys, first_row, index, plan);
        sync_cube();
    }
}

/// Turns the `width` logits from `row` into `ln(softmax)`.
#[cube]
fn log_softmax(results: &mut SharedMemory<f32>, row: usize, #[comptime] width: usize) {
    let short = comptime![width <= TILE];
    let mut largest = results[row];
    #[unroll(short)]
    for j in 1..width {
        largest = max(largest, results[row + j]);
    }
    let mut sum = 0.0_f32;
    #[unroll(short)]
    for j in 0..width {
        sum += f32::exp(results[row + j] - largest);
    }
    let log_sum = f32::ln(sum);
    #[unroll(short)]
    for j in 0..width {
        results[row + j] = results[row + j] - largest - log_sum;
    }
}

/// Takes this thread's row from the last layer's `Z` to its `dZ`, and returns its loss.
#[cube]
fn row_loss<E: Float>(
    shared: &mut SharedMemory<Pair<E>>,
    results: &mut SharedMemory<f32>,
    wanted: &mut SharedMemory<f32>,
    is_real: bool,
    #[comptime] objective: Objective,
    #[comptime] plan: &Plan,
) -> f32 {
    let last = comptime![plan.last()];
    let width = comptime![last.layout.outputs];
    let share = comptime![objective.share(width)];
    let activation =
        comptime![if objective.reads_logits() { Activation::Identity } else { last.activation }];
    let is_softmax = comptime![activation == Activation::Softmax];
    let row = UNIT_POS_X as usize * comptime![plan.result_stride()];
    if comptime![is_softmax || objective == Objective::CrossEntropy] {
        log_softmax(results, row, width);
    }

    let short = comptime![width <= TILE];
    // Each target is replaced by its derivative.
    let mut loss = 0.0_f32;
    let mut softmax_mean = 0.0_f32;
    #[unroll(short)]
    for j in 0..width {
        let z = results[row + j];
        let a = if is_softmax { f32::exp(z) } else { activate(z, activation) };
        let (term, d_a) = compare(a, wanted[row + j], objective);
        loss += share * term;
        softmax_mean += a * share * d_a;
        wanted[row + j] = share * d_a * slope(z, a, activation);
    }
    #[unroll]
    for column in 0..comptime![last.layout.out_tiles * 8] {
        let mut d_z = Pair::<f32>::new(0.0);
        #[unroll]
        for c in 0..comptime![width.saturating_sub(2 * column).min(2)] {
            let j = row + 2 * column + c;
            let value = if is_softmax {
                f32::exp(results[j]) * (wanted[j] - softmax_mean)
            } else {
                wanted[j]
            };
            d_z[c] = select(is_real, weighed(value, wanted, row + width, plan), 0.0);
        }
        shared[cell(UNIT_POS_X as usize, column, last.output)] = Pair::<E>::cast_from(d_z);
    }
    weighed(loss, wanted, row + width, plan)
}

/// `value` times the weight at `at`, if rows have weights. A row of no weight counts for nothing,
/// even if its loss has overflowed.
#[cube]
fn weighed(value: f32, wanted: &SharedMemory<f32>, at: usize, #[comptime] plan: &Plan) -> f32 {
    if comptime![plan.extras.is_weighted] {
        select(wanted[at] > 0.0, wanted[at] * value, 0.0)
    } else {
        value
    }
}
