//! Shuffling and dropout, with each value computed on its own.

use cubecl::prelude::*;

use super::{Pair, pair};
use crate::dropout::Rate;

/// Fills `order` with a permutation of `0..rows` that `key` chooses.
///
/// A Feistel network permutes the numbers of `2 half_bits` bits. Applying it again until the
/// result is below `rows` permutes just those.
#[cube(launch_unchecked)]
pub(crate) fn shuffle(order: &mut Array<u32>, rows: u32, half_bits: u32, key: u32) {
    let mask = (1_u32 << half_bits) - 1;
    for place in range_stepped(ABSOLUTE_POS as u32, rows, CUBE_COUNT_X * CUBE_DIM_X) {
        let mut row = place;
        loop {
            #[unroll]
            for round in 0..6_u32 {
                let right = row & mask;
                let scrambled = mix((right * 8 + round) ^ key) & mask;
                row = (right << half_bits) | ((row >> half_bits) ^ scrambled);
            }
            if row < rows {
                break;
            }
        }
        order[place as usize] = row;
    }
}

/// The mask `M` of the `index`th two `keys`, at a place in the batch and a pair of columns.
#[cube]
pub(super) fn mask(
    keys: &Sequence<u32>,
    row: usize,
    column: usize,
    #[comptime] index: usize,
    #[comptime] rate: Rate,
) -> Pair<f32> {
    let down = tag(row, *keys.index(comptime![2 * index]));
    let across = *keys.index(comptime![2 * index + 1]);
    let scale = comptime![rate.scale()];
    pair::<f32>(
        select(scramble(down ^ tag(2 * column, across)) < rate.dropped, 0.0, scale),
        select(scramble(down ^ tag(2 * column + 1, across)) < rate.dropped, 0.0, scale),
    )
}

#[cube]
fn tag(place: usize, key: u32) -> u32 {
    mix(place as u32 * 0x9e37_79b9_u32 + key)
}

/// MurmurHash3's finaliser: every bit of the result depends on every bit of `x`.
#[cube]
fn mix(x: u32) -> u32 {
    let x = scramble(x ^ (x >> 16));
    x ^ (x >> 16)
}

#[cube]
fn scramble(x: u32) -> u32 {
    let x = x * 0x85eb_ca6b_u32;
    (x ^ (x >> 13)) * 0xc2b2_ae35_u32
}
