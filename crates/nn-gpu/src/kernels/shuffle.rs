//! Shuffling, with each place computed on its own.

use cubecl::prelude::*;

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

/// MurmurHash3's finaliser: every bit of the result depends on every bit of `x`.
#[cube]
fn mix(x: u32) -> u32 {
    let x = (x ^ (x >> 16)) * 0x85eb_ca6b_u32;
    let x = (x ^ (x >> 13)) * 0xc2b2_ae35_u32;
    x ^ (x >> 16)
}
