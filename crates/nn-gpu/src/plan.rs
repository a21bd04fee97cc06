//! How a fused network is laid onto a block of threads. Kernels are compiled for one plan, so all
//! of this is constant inside them.

use std::sync::Arc;

use nn_core::Activation;

use crate::device::Limits;
use crate::dropout::Rate;
use crate::layout::{LayerLayout, Layout, TILE, WARP};

/// Every block has this many threads, which is the least that WebGPU promises.
pub(crate) const THREADS: usize = 256;
pub(crate) const WARPS: usize = THREADS / WARP;
/// The most rows in a tile.
const TALLEST: usize = 128;
/// The most units in a layer, and the most inputs, that are worth fusing.
const WIDEST: usize = 128;
const MOST_INPUTS: usize = 256;
const LIGHT_SLOTS: usize = 1 << 14;

/// How products are computed. Sums are `f32` in all three.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Arithmetic {
    /// `f32` multiply-adds, which every device has.
    Plain,
    /// Tensor cores on each `f32` split into two short floats, for about `f32`'s accuracy.
    Split,
    /// Tensor cores on `f16`.
    Half,
}

impl Arithmetic {
    pub fn bytes(self) -> usize {
        if self == Self::Half { 2 } else { 4 }
    }
}

/// A tile of rows in shared memory, counted in pairs of values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Sheet {
    pub start: usize,
    pub stride: usize,
}

impl Sheet {
    /// With eight spare values in a row, a warp's reads fall on different banks both along and
    /// across the rows.
    pub fn new(start: usize, tiles: usize) -> Self {
        Self { start, stride: (tiles * TILE + 8) / 2 }
    }
}

/// A product of `down x across` tiles, each a sum over `steps` tiles, dealt to the warps in
/// patches of `patch_down x patch_across`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Grid {
    pub down: usize,
    pub across: usize,
    pub steps: usize,
    pub patch_down: usize,
    pub patch_across: usize,
    pub arithmetic: Arithmetic,
    /// Steps that are unrolled, so that the loads of one overlap the arithmetic of another.
    pub together: usize,
}

impl Grid {
    pub fn patches_across(self) -> usize {
        self.across / self.patch_across
    }

    pub fn patches(self) -> usize {
        self.down / self.patch_down * self.patches_across()
    }

    pub fn tiles_in_patch(self) -> usize {
        self.patch_down * self.patch_across
    }
}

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

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Job {
    Training(Extras),
    Prediction,
}

/// What training may add to the kernels. Each leaves no trace in them when it is absent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Extras {
    /// Whether a row's targets are followed by its weight.
    pub is_weighted: bool,
    pub input_dropout: Option<Rate>,
    pub dropout: Option<Rate>,
}

impl Job {
    pub fn trains(self) -> bool {
        self != Self::Prediction
    }

    pub fn extras(self) -> Extras {
        if let Self::Training(extras) = self { extras } else { Extras::default() }
    }
}

impl Plan {
    /// The plan for batches of `batch` rows: the tallest tile that fits shared memory and still
    /// gives every processor work. There is none for a wide network, or for a hidden softmax.
    pub fn new(
        layout: &Layout,
        activations: &[Activation],
        arithmetic: Arithmetic,
        limits: Limits,
        (job, batch): (Job, usize),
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
            let (layers, pairs) = sheets(layout, activations, rows, job);
            let plan = Self {
                layers: layers.into(),
                arithmetic,
                extras: job.extras(),
                rows,
                pairs,
                slots: layout.slots(),
                tally: layout.tally,
                blocks: limits.processors * if job.trains() { residents } else { 4 },
                largest_patch: if is_light || arithmetic == Arithmetic::Plain { 4 } else { 8 },
            };
            let needed = plan.shared_bytes(job);
            if needed * if rows > TILE { residents } else { 1 } <= limits.shared_bytes {
                return Some(plan);
            } else if rows == TILE {
                return None;
            }
            rows /= 2;
        }
    }

    fn shared_bytes(&self, job: Job) -> usize {
        let results = self.result_values() * if job.trains() { 2 } else { 1 };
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
    job: Job,
) -> (Vec<LayerPlan>, usize) {
    let stride = |tiles| Sheet::new(0, tiles).stride;
    let even_widths = layout.layers.iter().step_by(2).map(|layer| stride(layer.in_tiles));
    let second_place = rows * even_widths.max().unwrap_or(0);

    let mut end = 0;
    let mut sheet = |tiles: usize, depth: usize| {
        let start = if job.trains() { end } else { depth % 2 * second_place };
        end = end.max(start + rows * stride(tiles));
        Sheet::new(start, tiles)
    };
    let mut input = sheet(layout.layers[0].in_tiles, 0);
    let mut layers = Vec::new();
    for (index, (&layer, &activation)) in layout.layers.iter().zip(activations).enumerate() {
        let (hidden, training) = (index + 1 < activations.len(), job.trains());
        let output =
            if hidden || training { sheet(layer.out_tiles, index + 1) } else { Sheet::default() };
        let mask = job.extras().dropout.filter(|_| hidden);
        let keeps_slopes = hidden && training && activation == Activation::Silu || mask.is_some();
        let slopes = keeps_slopes.then(|| sheet(layer.out_tiles, index + 1));
        layers.push(LayerPlan { layout: layer, activation, input, output, slopes, mask });
        input = output;
    }
    (layers, end)
}
