//! Bringing rows on chip in two moves: into registers while the tile before is still being worked
//! on, and then into shared memory.

use cubecl::prelude::*;

use super::patch::cell;
use super::random::mask;
use super::{Pair, narrow};
use crate::block::THREADS;
use crate::fused::Plan;
use crate::layout::TILE;

/// How the threads share a tile of a matrix: `sharers` take each row, a pair of columns at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Fetch {
    width: usize,
    sharers: usize,
    /// How many pairs each thread takes.
    pairs: usize,
}

impl Fetch {
    pub fn values(self) -> usize {
        2 * self.pairs
    }
}

impl Plan {
    pub(super) fn input_fetch(&self) -> Fetch {
        let layer = self.layers[0].layout;
        self.fetch(layer.inputs, layer.in_tiles * TILE)
    }

    pub(super) fn target_fetch(&self) -> Fetch {
        self.fetch(self.target_width(), self.target_width())
    }

    fn fetch(&self, width: usize, padded: usize) -> Fetch {
        let sharers = THREADS / self.rows;
        Fetch { width, sharers, pairs: padded.div_ceil(2 * sharers) }
    }
}

/// This thread's row, and the column of its `value`th value.
#[cube]
fn position(#[comptime] value: usize, #[comptime] how: Fetch) -> (usize, usize) {
    let thread = UNIT_POS_X as usize;
    (
        thread / how.sharers,
        2 * (thread % how.sharers) + comptime![value / 2 * 2 * how.sharers + value % 2],
    )
}

/// Reads this thread's part of the tile from row `first`, if there is such a tile. Rows past
/// `end` repeat the last, and columns past the width are zero.
#[cube]
pub(super) fn fetch(
    matrix: &Array<f32>,
    order: &Array<u32>,
    values: &mut Array<f32>,
    first: usize,
    end: usize,
    #[comptime] how: Fetch,
    #[comptime] ordered: bool,
) {
    if first < end {
        let mut source = min(first + UNIT_POS_X as usize / how.sharers, end - 1);
        if ordered {
            source = order[source] as usize;
        }
        #[unroll]
        for value in 0..comptime![how.values()] {
            let (_, column) = position(value, how);
            values[value] = 0.0;
            if column < how.width {
                values[value] = matrix[source * how.width + column];
            }
        }
    }
}

#[cube]
pub(super) fn place_inputs<E: Float>(
    values: &Array<f32>,
    shared: &mut SharedMemory<Pair<E>>,
    keys: &Sequence<u32>,
    first_row: usize,
    #[comptime] plan: &Plan,
) {
    let how = comptime![plan.input_fetch()];
    let layer = comptime![plan.layers[0]];
    #[unroll]
    for pair in 0..how.pairs {
        let (row, column) = position(comptime![2 * pair], how);
        if column / 2 < comptime![layer.layout.in_tiles * 8] {
            let mut m = Pair::<f32>::new(1.0);
            if comptime![plan.extras.input_dropout.is_some()] {
                let rate = comptime![plan.extras.input_dropout.unwrap_or_default()];
                m = mask(keys, first_row + row, column / 2, 0_usize, rate);
            }
            shared[cell(row, column / 2, layer.input)] =
                narrow::<E>(m[0] * values[2 * pair], m[1] * values[2 * pair + 1]);
        }
    }
}

#[cube]
pub(super) fn place_targets(
    values: &Array<f32>,
    wanted: &mut SharedMemory<f32>,
    #[comptime] plan: &Plan,
) {
    let how = comptime![plan.target_fetch()];
    #[unroll]
    for value in 0..comptime![how.values()] {
        let (row, column) = position(value, how);
        if column < how.width {
            wanted[row * comptime![plan.result_stride()] + column] = values[value];
        }
    }
}
