//! One step on the device: the gradient of a batch, and the move that follows.

use std::ops::Range;

use cubecl::prelude::{CubeCount, CubeDim};
use nn_core::method::Settings;
use nn_core::{Loss, LossFunction, Optimizer, Result};

use crate::GpuNetwork;
use crate::block::THREADS;
use crate::device::{with_client, with_element};
use crate::dropout::{Keys, Rate};
use crate::kernels::update::Slots;
use crate::kernels::{fused, update};
use crate::layout::WARP;
use crate::memory::Buffer;
use crate::network::Kernels;
use crate::optimizer::Stepper;
use crate::purpose::{Extras, Purpose};
use crate::rows::DeviceRows;

/// A network, its rows and its optimizer's state.
pub(crate) struct Descent {
    pub network: GpuNetwork,
    pub rows: DeviceRows,
    loss: Loss,
    settings: Settings,
    kernels: Kernels,
    pub stepper: Stepper,
    slots: Slots,
    /// Whether a step needs the largest magnitude in its gradient.
    needs_norm: bool,
    /// A set of slots for each share of a batch.
    gradients: Buffer,
    moments: Buffer,
    packed_places: Buffer,
    /// For clipping: each block's sum of squares.
    squares: Buffer,
}

/// What some steps measure, with a place for each.
pub(crate) struct StepMetrics {
    steps: usize,
    /// Two pairs of a sum of losses and a count of rows.
    pub tallies: Buffer,
    norms: Buffer,
}

impl Descent {
    /// `rows` must have the network's widths.
    pub fn new(
        network: GpuNetwork,
        rows: DeviceRows,
        (loss, optimizer): (Loss, Optimizer),
        settings: Settings,
    ) -> Result<Self> {
        let (gpu, layout) = (&network.gpu, &network.layout);
        let batch = settings.batch_size.min(rows.count);
        let [input_dropout, dropout] = [settings.input_dropout, settings.dropout].map(Rate::new);
        let extras = Extras { is_weighted: rows.is_weighted, input_dropout, dropout };
        let kernels = network.kernels(Purpose::Training(extras), batch)?;
        let shares = match &kernels {
            Kernels::Fused(plan) => plan.blocks.min(batch.div_ceil(plan.rows)),
            Kernels::Tiled(tiled) => tiled.shares,
        };
        let first = layout.layers[0];
        let slots = Slots {
            all: layout.slots(),
            weights: layout.weight_slots,
            tally: layout.tally,
            is_spread: matches!(kernels, Kernels::Tiled(_)),
            clips: settings.clip_norm.is_some(),
            decays: settings.weight_decay > 0.0,
            sparse: if settings.sparsity > 0.0 { first.weight_slots() } else { 0 },
        };
        Ok(Self {
            gradients: gpu.zeros(shares * slots.all)?,
            moments: gpu.zeros(2 * slots.all)?,
            packed_places: gpu.buffer(layout.packed_places().as_flattened())?,
            squares: gpu.uninitialized::<f32>(slots.blocks().iter().product())?,
            stepper: Stepper::new(optimizer, settings),
            needs_norm: slots.clips || optimizer == Optimizer::Normalized,
            network,
            rows,
            loss,
            settings,
            kernels,
            slots,
        })
    }

    pub fn metrics(&self, steps: usize) -> Result<StepMetrics> {
        let gpu = &self.network.gpu;
        let norms =
            if self.needs_norm { gpu.zeros(2 * steps) } else { gpu.uninitialized::<f32>(steps) };
        Ok(StepMetrics { steps, tallies: gpu.zeros(4 * steps)?, norms: norms? })
    }

    /// Queues a step on these places of the order, and records it as the `entry`th of `metrics`.
    pub fn step(
        &mut self,
        batch: Range<usize>,
        rate: f64,
        (metrics, entry): (&StepMetrics, usize),
    ) {
        assert!(batch.end <= self.rows.count && batch.len() <= self.settings.batch_size);
        assert!(entry < metrics.steps);
        let averages = LossFunction::<f32>::averages_rows(&self.loss);
        let row_weight = if averages { 1.0 / batch.len() as f64 } else { self.rows.mean_weight };
        let shares = self.gradient(batch);
        let (network, gradients, norms) = (&self.network, &self.gradients, &metrics.norms);
        let ([across, down], slots) = (self.slots.blocks(), self.slots);
        let blocks = || CubeCount::new_2d(across as u32, down as u32);
        let threads = CubeDim::new_1d(THREADS as u32);

        // SAFETY: every buffer of slots was made from this network's layout; there are gradients
        // for `shares` shares and squares for all the blocks; and `metrics` has room for `entry`.
        with_client!(network.gpu, client => with_element!(network.gpu.arithmetic, E => unsafe {
            if self.needs_norm {
                let (gradients, norms) = (gradients.argument(), norms.argument());
                update::find_largest::launch_unchecked(
                    client, blocks(), threads, gradients, norms, shares, entry, slots,
                );
            }
            if let Some(longest) = self.settings.clip_norm {
                let (gradients, squares) = (gradients.argument(), self.squares.argument());
                update::sum_squares::launch_unchecked(
                    client, blocks(), threads, gradients, norms.argument(), squares, shares, entry,
                    slots,
                );
                let (one, longest) = (CubeCount::new_1d(1), (longest / row_weight) as f32);
                update::find_clip::launch_unchecked(
                    client, one, threads, self.squares.argument(), norms.argument(), longest,
                    entry, across * down,
                );
            }
            update::update::launch_unchecked::<E, _>(
                client,
                blocks(),
                threads,
                gradients.argument(),
                self.packed_places.argument(),
                norms.argument(),
                network.parameters.argument(),
                self.moments.argument(),
                network.packed.argument(),
                metrics.tallies.argument(),
                self.stepper.next(rate, row_weight),
                shares,
                entry,
                slots,
            );
        }));
    }

    /// Queues the sum of the rows' gradients, and returns the number of shares that it will be in.
    fn gradient(&self, batch: Range<usize>) -> usize {
        let Self { network, rows, settings, gradients, .. } = self;
        let drops = settings.dropout > 0.0 || settings.input_dropout > 0.0;
        let layers = if drops { network.activations.len() } else { 0 };
        let keys = Keys::new(settings.seed, self.stepper.steps, layers);
        // SAFETY: the kernels and the gradients were made for this network and for batches of this
        // size. The order holds numbers of the rows, which have its widths.
        with_client!(network.gpu, client => with_element!(network.gpu.arithmetic, E => unsafe {
            match &self.kernels {
                Kernels::Tiled(tiled) => {
                    tiled.gradient(network, rows, (self.loss.into(), &keys), batch, gradients);
                    tiled.shares
                }
                Kernels::Fused(plan) => {
                    let blocks = plan.blocks_for(batch.len());
                    fused::gradient::launch_unchecked::<E, _>(
                        client,
                        CubeCount::new_1d(blocks as u32),
                        CubeDim::new_1d(THREADS as u32),
                        network.gpu.address_type(),
                        rows.inputs.argument(),
                        rows.targets.argument(),
                        rows.order.places.argument(),
                        network.packed.argument(),
                        network.parameters.argument(),
                        gradients.argument(),
                        keys.all(),
                        batch.start,
                        batch.end,
                        self.loss.into(),
                        plan.clone(),
                    );
                    blocks
                }
            }
        }))
    }
}

impl Slots {
    /// The blocks that cover the slots, in rows that are short enough for wgpu.
    fn blocks(self) -> [usize; 2] {
        if !self.is_spread {
            return [self.all / WARP, 1];
        }
        let blocks = self.all.div_ceil(THREADS);
        let down = blocks.div_ceil(1 << 15);
        [blocks.div_ceil(down), down]
    }
}
