//! How a fused network is laid onto a block of threads. Kernels are compiled for one plan, so all
//! of this is constant inside them.

use std::sync::Arc;

use nn_core::Activation;

use crate::block::{Arithmetic, Grid, Sheet, THREADS, WARPS};
use crate::device::Limits;
use crate::dropout::Rate;
use crate::layout::{LayerLayout, Layout, TILE};
use crate::purpose::{Extras, Purpose};

/// The most rows in a tile.
const TALLEST: usize = 128;
/// The most units in a layer, and the most inputs, that are worth fusing.
const WIDEST: usize = 128;
const MOST_INPUTS: usize = 256;
/// Up to this many slots, two blocks share a processor.
const LIGHT_SLOTS: usize = 1 << 14;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct LayerPlan {
    pub layout: LayerLayout,
    pub activation: Activation,
    pub input: Sheet,
    /// Holds `A`, until the backward pass overwrites it with `dZ`.
    pub output: Sheet,
    /// Holds `M * f'(Z)`, if that does not follow from `A`.
    pub slopes: Option<Sheet>,
    /// The dropout of its output.
    pub mask: Option<Rate>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Plan {
    pub layers: Arc<[LayerPlan]>,
    pub arithmetic: Arithmetic,
    pub extras: Extras,
    /// Rows in a block's tile.
    pub rows: usize,
    /// The size of all the sheets together.
    pub pairs: usize,
    pub slots: usize,
    pub tally: usize,
    /// The most blocks worth launching; each takes tile after tile.
    pub blocks: usize,
    /// The most tiles of a product that a warp keeps in registers.
    largest_patch: usize,
}

impl Plan {
    /// The plan for batches of `batch` rows: the tallest tile that fits shared memory and still
    /// gives every processor work. There is none for a wide network, or for a hidden softmax.
    pub fn new(
        layout: &Layout,
        activations: &[Activation],
        arithmetic: Arithmetic,
        limits: Limits,
        (purpose, batch): (Purpose, usize),
    ) -> Option<Self> {
        if layout.layers[0].inputs > MOST_INPUTS
            || layout.layers.iter().any(|layer| layer.outputs > WIDEST)
            || activations[..activations.len() - 1].contains(&Activation::Softmax)
        {
            return None;
        }
        // Two blocks on a processor fill each other's waits, but double the gradients to add up,
        // and leave each thread too few registers for large patches.
        let is_light = layout.slots() <= LIGHT_SLOTS;
        let residents = if is_light { 2 } else { 1 };
        let mut rows = batch.div_ceil(limits.processors).next_power_of_two().clamp(TILE, TALLEST);
        loop {
            let (layers, pairs) = sheets(layout, activations, rows, purpose);
            let plan = Self {
                layers: layers.into(),
                arithmetic,
                extras: purpose.extras(),
                rows,
                pairs,
                slots: layout.slots(),
                tally: layout.tally,
                blocks: limits.processors * if purpose.trains() { residents } else { 4 },
                largest_patch: if is_light || arithmetic == Arithmetic::Plain { 4 } else { 8 },
            };
            let needed = plan.shared_bytes(purpose);
            if needed * if rows > TILE { residents } else { 1 } <= limits.shared_bytes {
                return Some(plan);
            } else if rows == TILE {
                return None;
            }
            rows /= 2;
        }
    }

    fn shared_bytes(&self, purpose: Purpose) -> usize {
        let results = self.result_values() * if purpose.trains() { 2 } else { 1 };
        self.pairs * 2 * self.arithmetic.bytes() + results * size_of::<f32>()
    }

    pub fn depth(&self) -> usize {
        self.layers.len()
    }

    pub fn last(&self) -> LayerPlan {
        self.layers[self.depth() - 1]
    }

    /// Outputs and targets are kept in `f32`, a row for each thread; an odd stride spreads the
    /// rows over the memory banks.
    pub fn result_stride(&self) -> usize {
        self.target_width() | 1
    }

    pub fn target_width(&self) -> usize {
        self.last().layout.outputs + usize::from(self.extras.is_weighted)
    }

    /// The same space also carries a value from each thread when sums are gathered.
    pub fn result_values(&self) -> usize {
        (self.rows * self.result_stride()).max(THREADS)
    }

    /// How many blocks to launch for `rows` rows.
    pub fn blocks_for(&self, rows: usize) -> usize {
        let tiles = rows.div_ceil(self.rows);
        tiles.div_ceil(tiles.div_ceil(self.blocks))
    }

    /// `Z = X W`
    pub fn forward(&self, layer: LayerLayout) -> Grid {
        self.grid(self.rows / TILE, layer.out_tiles, layer.in_tiles)
    }

    /// `dW = Xᵀ dZ`
    pub fn to_weights(&self, layer: LayerLayout) -> Grid {
        self.grid(layer.in_tiles, layer.out_tiles, self.rows / TILE)
    }

    /// `dX = dZ Wᵀ`
    pub fn to_input(&self, layer: LayerLayout) -> Grid {
        self.grid(self.rows / TILE, layer.in_tiles, layer.out_tiles)
    }

    /// Larger patches load less for each product, and smaller ones keep more warps busy.
    fn grid(&self, down: usize, across: usize, steps: usize) -> Grid {
        // A short tile has too little arithmetic to hide its loads, unless many go out together.
        let arithmetic = self.arithmetic;
        let most = if arithmetic == Arithmetic::Plain {
            1
        } else if self.rows <= 32 {
            4
        } else {
            2
        };
        let together = (1..=most).rfind(|&n| steps.is_multiple_of(n)).unwrap_or(1);
        let divisors = |tiles: usize| (1..=4).rev().filter(move |&n| tiles.is_multiple_of(n));
        let grids = divisors(down).flat_map(|patch_down| {
            divisors(across).map(move |patch_across| Grid {
                down,
                across,
                steps,
                patch_down,
                patch_across,
                arithmetic,
                together,
            })
        });
        let time = |grid: &Grid| {
            let patch = grid.tiles_in_patch() + grid.patch_down + grid.patch_across;
            grid.patches().div_ceil(WARPS) * patch
        };
        let fitting = grids.filter(|grid| grid.tiles_in_patch() <= self.largest_patch);
        fitting.min_by_key(time).expect("a patch of one tile always fits")
    }
}

/// Gives each layer its sheets, and returns their total size. Training keeps every layer's
/// output; prediction goes back and forth between two places.
fn sheets(
    layout: &Layout,
    activations: &[Activation],
    rows: usize,
    purpose: Purpose,
) -> (Vec<LayerPlan>, usize) {
    let stride = |tiles| Sheet::new(0, tiles).stride;
    let even_widths = layout.layers.iter().step_by(2).map(|layer| stride(layer.in_tiles));
    let second_place = rows * even_widths.max().unwrap_or(0);

    let mut end = 0;
    let mut sheet = |tiles: usize, depth: usize| {
        let start = if purpose.trains() { end } else { depth % 2 * second_place };
        end = end.max(start + rows * stride(tiles));
        Sheet::new(start, tiles)
    };
    let mut input = sheet(layout.layers[0].in_tiles, 0);
    let mut layers = Vec::new();
    for (index, (&layer, &activation)) in layout.layers.iter().zip(activations).enumerate() {
        let (hidden, training) = (index + 1 < activations.len(), purpose.trains());
        let output =
            if hidden || training { sheet(layer.out_tiles, index + 1) } else { Sheet::default() };
        let mask = purpose.extras().dropout.filter(|_| hidden);
        let keeps_slopes = hidden && training && activation == Activation::Silu || mask.is_some();
        let slopes = keeps_slopes.then(|| sheet(layer.out_tiles, index + 1));
        layers.push(LayerPlan { layout: layer, activation, input, output, slopes, mask });
        input = output;
    }
    (layers, end)
}
