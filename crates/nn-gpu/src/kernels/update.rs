//! Adding up the shares of a gradient, and moving the parameters.

use cubecl::prelude::*;

use super::Pair;
use crate::block::{THREADS, WARPS};
use crate::layout::WARP;
use crate::optimizer::Step;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Slots {
    pub all: usize,
    pub weights: usize,
    pub tally: usize,
    /// Whether each thread has a slot of its own, which suits many slots in few shares. Otherwise
    /// a block has a warp's worth, and its warps divide the shares between them.
    pub is_spread: bool,
    /// Whether each step's norm, the largest magnitude in its gradient, is followed by a factor
    /// to clip the gradient by.
    pub clips: bool,
    pub decays: bool,
    /// How many weights, from the first, shrink towards 0.
    pub sparse: usize,
}

#[cube]
fn own_slot(#[comptime] slots: Slots) -> usize {
    if slots.is_spread {
        min(CUBE_POS * THREADS + UNIT_POS_X as usize, slots.all - 1)
    } else {
        CUBE_POS_X as usize * WARP + UNIT_POS_X as usize % WARP
    }
}

/// Whether [`total`] gives this thread the sum of its slot. Threads past the end all have the last
/// slot, which is unused.
#[cube]
fn has_total(#[comptime] slots: Slots) -> bool {
    (UNIT_POS_X as usize) < comptime![if slots.is_spread { THREADS } else { WARP }]
}

#[cube]
fn norm_index(entry: usize, #[comptime] slots: Slots) -> usize {
    if slots.clips { 2 * entry } else { entry }
}

/// Adds up a slot over the first `shares` gradients.
#[cube]
fn total(gradients: &Array<f32>, shares: usize, #[comptime] slots: Slots) -> f32 {
    let thread = UNIT_POS_X as usize;
    let slot = own_slot(slots);
    let mut sum = 0.0_f32;
    if slots.is_spread {
        for share in 0..shares {
            sum += gradients[share * slots.all + slot];
        }
    } else {
        let mut parts = SharedMemory::<f32>::new(THREADS);
        for share in range_stepped(thread / WARP, shares, WARPS) {
            sum += gradients[share * slots.all + slot];
        }
        parts[thread] = sum;
        sync_cube();
        if thread < WARP {
            #[unroll]
            for sharer in 1..WARPS {
                sum += parts[sharer * WARP + thread];
            }
        }
    }
    sum
}

/// Raises a step's norm to the largest magnitude in the gradient. Positive floats compare as
/// their bits do.
#[cube(launch_unchecked)]
pub(crate) fn find_largest(
    gradients: &Array<f32>,
    norms: &mut Array<Atomic<u32>>,
    shares: usize,
    entry: usize,
    #[comptime] slots: Slots,
) {
    let sum = total(gradients, shares, slots);
    if has_total(slots) && own_slot(slots) < slots.tally {
        norms[norm_index(entry, slots)].fetch_max(u32::reinterpret(f32::abs(sum)));
    }
}

/// Each block's sum of `(g / largest |g|)²`, which unlike `g²` cannot overflow.
#[cube(launch_unchecked)]
pub(crate) fn sum_squares(
    gradients: &Array<f32>,
    norms: &Array<f32>,
    squares: &mut Array<f32>,
    shares: usize,
    entry: usize,
    #[comptime] slots: Slots,
) {
    let ratio = total(gradients, shares, slots) / max(norms[2 * entry], 1e-30);
    let counts = has_total(slots) && own_slot(slots) < slots.tally;
    let sum = sum_of_block(select(counts, ratio * ratio, 0.0));
    if UNIT_POS_X == 0 {
        squares[CUBE_POS] = sum;
    }
}

/// With one block, finds the factor that shortens the summed gradient to at most `longest`.
#[cube(launch_unchecked)]
pub(crate) fn find_clip(
    squares: &Array<f32>,
    norms: &mut Array<f32>,
    longest: f32,
    entry: usize,
    blocks: usize,
) {
    let mut part = 0.0_f32;
    for block in range_stepped(UNIT_POS_X as usize, blocks, THREADS) {
        part += squares[block];
    }
    let allowed = longest / f32::sqrt(max(sum_of_block(part), 1.0));
    if UNIT_POS_X == 0 {
        let largest = norms[2 * entry];
        norms[2 * entry + 1] = select(largest > allowed, allowed / largest, 1.0);
    }
}

#[cube]
fn sum_of_block(value: f32) -> f32 {
    let mut parts = SharedMemory::<f32>::new(THREADS);
    let thread = UNIT_POS_X as usize;
    parts[thread] = value;
    sync_cube();
    #[unroll]
    for round in 1..comptime![THREADS.ilog2() as usize + 1] {
        let half = comptime![THREADS >> round];
        if thread < half {
            let other = parts[thread + half];
            parts[thread] += other;
        }
        sync_cube();
    }
    parts[0]
}

/// Takes one [`Step`], refreshes the packed weights, and copies out the batch's tally.
/// `moments` holds all the `m` and then all the `v`.
#[cube(launch_unchecked)]
pub(crate) fn update<E: Float>(
    gradients: &Array<f32>,
    places: &Array<Pair<u32>>,
    norms: &Array<f32>,
    parameters: &mut Array<f32>,
    moments: &mut Array<f32>,
    packed: &mut Array<E>,
    tallies: &mut Array<f32>,
    step: Step,
    shares: usize,
    entry: usize,
    #[comptime] slots: Slots,
) {
    let slot = own_slot(slots);
    // Asked for early, to arrive while the gradients are added up.
    let (old_p, old_m, old_v) = (parameters[slot], moments[slot], moments[slots.all + slot]);
    let place = places[min(slot, slots.weights - 1)];
    let (forward, backward) = (place[0] as usize, place[1] as usize);
    let sum = total(gradients, shares, slots);
    if !has_total(slots) {
        terminate!();
    }

    if slot < slots.tally {
        let mut weight = step.row_weight;
        if slots.clips {
            weight *= norms[2 * entry + 1];
        }
        let g = weight * sum;
        let m = step.beta1 * old_m + step.one_minus_beta1 * g;
        let v = step.beta2 * old_v + step.one_minus_beta2 * g * g;
        let mut scale = f32::sqrt(v) + step.epsilon;
        if step.normalizes > 0.0 {
            scale = max(weight * norms[norm_index(entry, slots)], step.epsilon);
        }
        let mut keep = step.keep;
        if slots.decays {
            keep = select(slot < slots.weights, keep, 1.0);
        }
        let mut p = keep * old_p - (step.rate_g * g + step.rate_m * m) / scale;
        if comptime![slots.sparse > 0] {
            p -= select(slot < slots.sparse, clamp(p, -step.shrink, step.shrink), 0.0);
        }
        parameters[slot] = p;
        moments[slot] = m;
        moments[slots.all + slot] = v;
        if slot < slots.weights {
            packed[forward] = E::cast_from(p);
            packed[backward] = E::cast_from(p);
        }
    } else if slot < slots.tally + 4 {
        tallies[4 * entry + slot - slots.tally] = sum;
    }
}
