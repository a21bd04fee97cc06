//! Adding up the blocks' gradients, and moving the parameters.

use cubecl::prelude::*;

use super::Pair;
use crate::layout::WARP;
use crate::plan::{THREADS, WARPS};
use crate::step::Step;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Slots {
    pub all: usize,
    pub weights: usize,
    pub tally: usize,
}

/// A block has a warp's worth of slots, and its warps share out the first `blocks` gradients.
/// The first warp gets the sums.
#[cube]
fn total(gradients: &Array<f32>, blocks: usize, #[comptime] slots: Slots) -> f32 {
    let mut parts = SharedMemory::<f32>::new(THREADS);
    let thread = UNIT_POS_X as usize;
    let slot = CUBE_POS_X as usize * WARP + thread % WARP;
    let mut sum = 0.0_f32;
    for block in range_stepped(thread / WARP, blocks, WARPS) {
        sum += gradients[block * slots.all + slot];
    }
    parts[thread] = sum;
    sync_cube();
    if thread < WARP {
        #[unroll]
        for sharer in 1..WARPS {
            sum += parts[sharer * WARP + thread];
        }
    }
    sum
}

/// Raises `largest[batch]` to the largest magnitude in the gradient. Positive floats compare as
/// their bits do.
#[cube(launch_unchecked)]
pub(crate) fn find_largest(
    gradients: &Array<f32>,
    largest: &mut Array<Atomic<u32>>,
    blocks: usize,
    batch: usize,
    #[comptime] slots: Slots,
) {
    let sum = total(gradients, blocks, slots);
    if (UNIT_POS_X as usize) < WARP && CUBE_POS_X as usize * WARP < slots.tally {
        largest[batch].fetch_max(u32::reinterpret(f32::abs(sum)));
    }
}

/// Takes one [`Step`], refreshes the packed weights, and copies out the batch's tally.
/// `moments` holds all the `m` and then all the `v`.
#[cube(launch_unchecked)]
pub(crate) fn update<E: Float>(
    gradients: &Array<f32>,
    places: &Array<Pair<u32>>,
    largest: &Array<f32>,
    parameters: &mut Array<f32>,
    moments: &mut Array<f32>,
    packed: &mut Array<E>,
    tallies: &mut Array<f32>,
    step: Step,
    blocks: usize,
    batch: usize,
    #[comptime] slots: Slots,
) {
    let slot = CUBE_POS_X as usize * WARP + UNIT_POS_X as usize % WARP;
    // Asked for early, to arrive while the gradients are added up.
    let (old_p, old_m, old_v) = (parameters[slot], moments[slot], moments[slots.all + slot]);
    let place = places[min(slot, slots.weights - 1)];
    let (forward, backward) = (place[0] as usize, place[1] as usize);
    let sum = total(gradients, blocks, slots);
    if UNIT_POS_X as usize >= WARP {
        terminate!();
    }

    if slot < slots.tally {
        let g = step.row_weight * sum;
        let m = step.old_m * old_m + step.new_m * g;
        let v = step.old_v * old_v + step.new_v * g * g;
        let mut scale = f32::sqrt(v) + step.epsilon;
        if step.normalizes > 0.0 {
            scale = max(step.row_weight * largest[batch], step.epsilon);
        }
        let p = step.keep * old_p - (step.of_g * g + step.of_m * m) / scale;
        parameters[slot] = p;
        moments[slot] = m;
        moments[slots.all + slot] = v;
        if slot < slots.weights {
            packed[forward] = E::cast_from(p);
            packed[backward] = E::cast_from(p);
        }
    } else if slot < slots.tally + 4 {
        tallies[4 * batch + slot - slots.tally] = sum;
    }
}
