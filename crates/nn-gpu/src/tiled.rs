//! Running a network a product at a time: the room that this needs, and the launches.

use std::ops::Range;

use cubecl::prelude::{CubeCount, CubeDim};
use nn_core::{Activation, Result};

use crate::GpuNetwork;
use crate::block::{Arithmetic, Grid, THREADS, WARPS};
use crate::device::{Limits, with_client, with_element};
use crate::dropout::{Keys, Rate};
use crate::kernels::formulas::Objective;
use crate::kernels::{tiled, whole_rows};
use crate::layout::{LayerLayout, Layout, TILE};
use crate::memory::Buffer;
use crate::purpose::{Extras, Purpose};
use crate::rows::DeviceRows;

/// How a block's warps are arranged over the result.
pub(crate) const DOWN: usize = 2;
pub(crate) const ACROSS: usize = WARPS / DOWN;
/// The height of a sheet is a multiple of the tallest block's.
const ROW_MULTIPLE: usize = 2 * DOWN * TILE;
/// A larger batch goes through in several passes, so that memory does not grow with it.
const MOST_ROWS: usize = 1 << 14;
/// The most values in all of a pass's activations, and in all the shares of a gradient.
const MOST_VALUES: usize = 1 << 24;

/// All that is constant in one layer's kernels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Stage {
    pub layout: LayerLayout,
    pub activation: Activation,
    /// The dropout of its output.
    pub mask: Option<Rate>,
    pub is_last: bool,
    pub trains: bool,
    pub slots: usize,
    pub tally: usize,
    /// A count of tiles that depends on the rows is left at 0 in these.
    pub forward: Grid,
    pub to_weights: Grid,
    pub to_input: Grid,
}

impl Stage {
    /// The stages for passes of up to `rows` rows.
    pub fn all(
        layout: &Layout,
        activations: &[Activation],
        arithmetic: Arithmetic,
        limits: Limits,
        (purpose, rows): (Purpose, usize),
    ) -> Vec<Self> {
        // Larger patches load less for each product, but pay only if there are blocks to spare.
        let grid = |down: usize, across: usize, steps| {
            let row_tiles = rows / TILE;
            let tiles = if down == 0 { row_tiles * across } else { down * across * row_tiles / 16 };
            let is_large = tiles >= 4 * WARPS * limits.processors;
            let side = |tiles: usize| if is_large && tiles.is_multiple_of(2) { 2 } else { 1 };
            let (patch_down, patch_across) = (side(down), side(across));
            Grid { down, across, steps, patch_down, patch_across, arithmetic, together: 1 }
        };
        let stage = |(index, (&layer, &activation)): (usize, (&LayerLayout, _))| {
            let is_last = index + 1 == activations.len();
            Self {
                layout: layer,
                activation,
                mask: purpose.extras().dropout.filter(|_| !is_last),
                is_last,
                trains: purpose.trains(),
                slots: layout.slots(),
                tally: layout.tally,
                forward: grid(0, layer.out_tiles, layer.in_tiles),
                to_weights: grid(layer.in_tiles, layer.out_tiles, 0),
                to_input: grid(0, layer.in_tiles, layer.out_tiles),
            }
        };
        layout.layers.iter().zip(activations).enumerate().map(stage).collect()
    }

    /// Whether what follows its product needs whole rows of `Z`.
    pub fn needs_rows(self) -> bool {
        self.is_last || self.activation == Activation::Softmax
    }
}

impl Grid {
    /// The blocks for a result that is `down` tiles high, in `shares` layers.
    fn blocks(self, down: usize, shares: usize) -> CubeCount {
        let down = down.div_ceil(DOWN * self.patch_down);
        let across = self.across.div_ceil(ACROSS * self.patch_across);
        CubeCount::new_3d(down as u32, across as u32, shares as u32)
    }
}

/// The kernels of one network and purpose, and the room that they work in.
pub(crate) struct Tiled {
    stages: Vec<Stage>,
    extras: Extras,
    /// The most rows in a pass.
    rows: usize,
    /// How many sets of slots share the sum over a pass's rows.
    pub shares: usize,
    /// The input, and then each layer's `A` until the backward pass overwrites it with `dZ`.
    sheets: Vec<Buffer>,
    slopes: Vec<Buffer>,
    results: Buffer,
}

/// The rows `start..end`, of which the first has the place `first_row` in its batch.
#[derive(Clone, Copy)]
struct Pass {
    start: usize,
    end: usize,
    first_row: usize,
    height: usize,
}

impl Pass {
    fn thread_for_each_row(self) -> CubeCount {
        CubeCount::new_1d(self.height.div_ceil(THREADS) as u32)
    }
}

fn threads() -> CubeDim {
    CubeDim::new_1d(THREADS as u32)
}

impl Tiled {
    /// For batches of up to `batch` rows.
    pub fn new(network: &GpuNetwork, purpose: Purpose, batch: usize) -> Result<Self> {
        let GpuNetwork { gpu, layout, activations, .. } = network;
        let inputs = layout.layers[0].in_tiles * TILE;
        let width = inputs + layout.layers.iter().map(|it| it.out_tiles * TILE).sum::<usize>();
        let rows = batch.min(MOST_ROWS).min(MOST_VALUES / width).max(1);
        let rows = rows.next_multiple_of(ROW_MULTIPLE);
        let stages = Stage::all(layout, activations, gpu.arithmetic, gpu.limits(), (purpose, rows));

        let sheet = |width: usize, is_used: bool| {
            let len = if is_used { rows * width } else { 0 };
            with_element!(gpu.arithmetic, E => gpu.uninitialized::<E>(len))
        };
        let (mut sheets, mut slopes, mut widest) = (vec![sheet(inputs, true)?], Vec::new(), 0);
        for stage in &stages {
            let width = stage.layout.out_tiles * TILE;
            sheets.push(sheet(width, stage.trains || !stage.is_last)?);
            slopes.push(sheet(width, stage.trains && !stage.is_last)?);
            widest = widest.max(if stage.needs_rows() { width } else { 0 });
        }
        let results = gpu.uninitialized::<f32>(rows * widest)?;
        let shares = (rows / 256).min(MOST_VALUES / layout.slots()).max(1);
        Ok(Self { stages, extras: purpose.extras(), rows, shares, sheets, slopes, results })
    }

    fn passes(&self, batch: Range<usize>) -> impl Iterator<Item = Pass> {
        batch.clone().step_by(self.rows).map(move |start| {
            let end = batch.end.min(start + self.rows);
            let height = (end - start).next_multiple_of(ROW_MULTIPLE);
            Pass { start, end, first_row: start - batch.start, height }
        })
    }

    /// # Safety
    /// This must have been made for predictions of `network`. `inputs` and `outputs` must have its
    /// widths and hold the rows of `batch`, and `receipt` one value.
    pub unsafe fn predict(
        &self,
        network: &GpuNetwork,
        [inputs, outputs, receipt]: [&Buffer; 3],
        batch: Range<usize>,
    ) {
        for pass in self.passes(batch) {
            // SAFETY: passed on from the caller. Prediction reads no order, so any buffer will do.
            with_client!(network.gpu, client => unsafe {
                self.forward(network, inputs, receipt, &Keys::default(), pass);
                whole_rows::answer::launch_unchecked(
                    client,
                    pass.thread_for_each_row(),
                    threads(),
                    network.gpu.address_type(),
                    self.results.argument(),
                    outputs.argument(),
                    receipt.argument(),
                    pass.start,
                    pass.end,
                    pass.height,
                    self.stages[self.stages.len() - 1],
                );
            });
        }
    }

    /// Sums the gradient of the rows at these places of their order.
    ///
    /// # Safety
    /// This must have been made for training `network` on `rows`, which must reach to the end of
    /// `batch`. `gradients` must hold [`Self::shares`] sets of slots.
    pub unsafe fn gradient(
        &self,
        network: &GpuNetwork,
        rows: &DeviceRows,
        (objective, keys): (Objective, &Keys),
        batch: Range<usize>,
        gradients: &Buffer,
    ) {
        let (gpu, depth) = (&network.gpu, self.stages.len());
        for pass in self.passes(batch) {
            // SAFETY: passed on from the caller, and no pass is higher than the sheets.
            with_client!(gpu, client => with_element!(gpu.arithmetic, E => unsafe {
                self.forward(network, &rows.inputs, &rows.order.places, keys, pass);
                whole_rows::loss::launch_unchecked::<E, _>(
                    client,
                    pass.thread_for_each_row(),
                    threads(),
                    gpu.address_type(),
                    rows.targets.argument(),
                    rows.order.places.argument(),
                    self.results.argument(),
                    self.sheets[depth].argument(),
                    pass.start,
                    pass.end,
                    pass.height,
                    objective,
                    self.extras.is_weighted,
                    self.stages[depth - 1],
                );
                (0..depth).rev().for_each(|index| self.backward(network, index, gradients, pass));
            }));
        }
    }

    /// # Safety
    /// As for [`Self::predict`] or [`Self::gradient`].
    unsafe fn forward(
        &self,
        network: &GpuNetwork,
        inputs: &Buffer,
        order: &Buffer,
        keys: &Keys,
        pass: Pass,
    ) {
        let (gpu, first) = (&network.gpu, self.stages[0]);
        let pairs = pass.height * first.layout.in_tiles * TILE / 2;
        // SAFETY: passed on from the caller, and each sheet is as wide as its stage expects.
        with_client!(gpu, client => with_element!(gpu.arithmetic, E => unsafe {
            whole_rows::gather::launch_unchecked::<E, _>(
                client,
                CubeCount::new_1d(pairs.div_ceil(THREADS).min(4096) as u32),
                threads(),
                gpu.address_type(),
                inputs.argument(),
                order.argument(),
                self.sheets[0].argument(),
                keys.of_layer(0),
                pass.start,
                pass.end,
                pass.first_row,
                pass.height,
                first.layout.inputs,
                first.trains,
                self.extras.input_dropout,
            );
            for (index, &stage) in self.stages.iter().enumerate() {
                tiled::forward::launch_unchecked::<E, _>(
                    client,
                    stage.forward.blocks(pass.height / TILE, 1),
                    threads(),
                    gpu.address_type(),
                    self.sheets[index].argument(),
                    network.packed.argument(),
                    network.parameters.argument(),
                    self.sheets[index + 1].argument(),
                    self.slopes[index].argument(),
                    self.results.argument(),
                    keys.of_layer(index + 1),
                    pass.first_row,
                    pass.height,
                    stage,
                );
                if stage.needs_rows() && !stage.is_last {
                    whole_rows::softmax_forward::launch_unchecked::<E, _>(
                        client,
                        pass.thread_for_each_row(),
                        threads(),
                        gpu.address_type(),
                        self.results.argument(),
                        self.sheets[index + 1].argument(),
                        self.slopes[index].argument(),
                        keys.of_layer(index + 1),
                        pass.first_row,
                        pass.height,
                        stage,
                    );
                }
            }
        }));
    }

    /// From a layer's `dZ` to its gradient, and to the `dZ` of the layer below.
    ///
    /// # Safety
    /// As for [`Self::gradient`].
    unsafe fn backward(&self, network: &GpuNetwork, index: usize, gradients: &Buffer, pass: Pass) {
        let (gpu, stage) = (&network.gpu, self.stages[index]);
        let (input, d_z) = (&self.sheets[index], &self.sheets[index + 1]);
        // SAFETY: passed on from the caller, and each sheet is as wide as its stage expects.
        with_client!(gpu, client => with_element!(gpu.arithmetic, E => unsafe {
            tiled::backward_to_parameters::launch_unchecked::<E, _>(
                client,
                stage.to_weights.blocks(stage.layout.in_tiles, self.shares),
                threads(),
                gpu.address_type(),
                input.argument(),
                d_z.argument(),
                network.packed.argument(),
                self.results.argument(),
                gradients.argument(),
                pass.first_row,
                pass.height,
                stage,
            );
            let Some(below) = index.checked_sub(1) else { return };
            tiled::backward_to_input::launch_unchecked::<E, _>(
                client,
                stage.to_input.blocks(pass.height / TILE, 1),
                threads(),
                gpu.address_type(),
                d_z.argument(),
                network.packed.argument(),
                self.slopes[below].argument(),
                input.argument(),
                self.stages[below].activation,
                stage,
            );
            if self.stages[below].needs_rows() {
                whole_rows::softmax_backward::launch_unchecked::<E, _>(
                    client,
                    pass.thread_for_each_row(),
                    threads(),
                    gpu.address_type(),
                    self.slopes[below].argument(),
                    input.argument(),
                    pass.height,
                    stage.layout.in_tiles * TILE / 2,
                );
            }
        }));
    }
}
