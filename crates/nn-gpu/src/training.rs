//! Training on the device, an epoch at a time.

use cubecl::prelude::{CubeCount, CubeDim};
use nn_core::rand::prelude::*;
use nn_core::{Loss, LossFunction, Optimizer, UpdateRule};

use crate::device::{Buffer, with_client};
use crate::error::require_count;
use crate::kernels::{fused, shuffle, update};
use crate::layout::WARP;
use crate::network::with_element;
use crate::plan::{Job, Plan, THREADS};
use crate::step::Stepper;
use crate::{Error, GpuMatrix, GpuNetwork, Result};

/// What a run does; each means what it does for [`nn_core::Trainer`].
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// What to minimise.
    pub loss: Loss,
    /// How parameters move.
    pub optimizer: Optimizer,
    /// The size of the optimizer's steps.
    pub learning_rate: f64,
    /// Rows for each step. A short last batch trains too.
    pub batch_size: usize,
    /// Decides the shuffling, which is not the CPU's for the same seed.
    pub seed: u64,
}

impl Settings {
    fn check(&self, network: &GpuNetwork) -> nn_core::Result<()> {
        LossFunction::<f32>::check(
            &self.loss,
            network.outputs(),
            network.activations.last().copied(),
        )?;
        UpdateRule::<f32>::check(&self.optimizer)?;
        let rate = self.learning_rate;
        for (name, value) in [("learning rate", rate), ("batch size", self.batch_size as f64)] {
            if !(value > 0.0 && value.is_finite()) {
                let (value, allowed) = (value.to_string(), "a positive number".into());
                return Err(nn_core::Error::Setting { name, value, allowed });
            }
        }
        Ok(())
    }
}

/// A training run whose rows, parameters and optimizer state are all on the device. On one
/// device, a seed always gives the same network.
pub struct Training {
    network: GpuNetwork,
    inputs: GpuMatrix,
    targets: GpuMatrix,
    settings: Settings,
    plan: Plan,
    stepper: Stepper,
    /// Gives each epoch's shuffle its key.
    rng: StdRng,
    epochs: usize,
    order: Buffer,
    /// A set of slots for each block.
    gradients: Buffer,
    moments: Buffer,
    packed_places: Buffer,
}

impl Training {
    /// Gets ready to train `network` on these rows, whose values must be finite.
    pub fn new(
        network: GpuNetwork,
        inputs: GpuMatrix,
        targets: GpuMatrix,
        settings: Settings,
    ) -> Result<Self> {
        let (gpu, slots, rows) = (&network.gpu, network.layout.slots(), inputs.rows);
        settings.check(&network)?;
        network.require_takes(&inputs)?;
        gpu.require_holds(&targets)?;
        require_count("targets", network.outputs(), targets.columns)?;
        require_count("rows of targets", rows, targets.rows)?;
        if rows == 0 {
            return Err(nn_core::Error::NoRows.into());
        }
        let settings = Settings { batch_size: settings.batch_size.min(rows), ..settings };
        let plan = network.plan(Job::Training, settings.batch_size)?;
        let blocks = plan.blocks.min(settings.batch_size.div_ceil(plan.rows));
        Ok(Self {
            order: gpu.buffer(&Vec::from_iter(0..rows as u32))?,
            gradients: gpu.buffer(&vec![0_f32; blocks * slots])?,
            moments: gpu.buffer(&vec![0_f32; 2 * slots])?,
            packed_places: gpu.buffer(network.layout.packed_places().as_flattened())?,
            stepper: Stepper::new(settings.optimizer, settings.learning_rate),
            rng: StdRng::seed_from_u64(settings.seed),
            epochs: 0,
            network,
            inputs,
            targets,
            settings,
            plan,
        })
    }

    /// The network being trained.
    pub fn network(&self) -> &GpuNetwork {
        &self.network
    }

    /// The order in which the last epoch took the rows.
    pub fn row_order(&self) -> Result<Vec<usize>> {
        Ok(self.network.gpu.read::<u32>(&self.order)?.into_iter().map(|row| row as usize).collect())
    }

    /// Takes a step on every batch, and returns the mean of the rows' losses as their batches
    /// went by. Fails if that is not finite.
    pub fn epoch(&mut self) -> Result<f64> {
        let (rows, gpu) = (self.inputs.rows, self.network.gpu.clone());
        let batches = rows.div_ceil(self.settings.batch_size);
        if batches > 1 {
            self.shuffle();
        }
        let tallies = gpu.buffer(&vec![0_f32; 4 * batches])?;
        let largest = match self.settings.optimizer {
            Optimizer::Normalized => gpu.buffer(&vec![0_f32; batches])?,
            _ => gpu.uninitialized::<f32>(batches)?,
        };
        for batch in 0..batches {
            self.step(batch, &tallies, &largest);
        }
        self.epochs += 1;

        // Losses and row counts alternate. The counts show that the kernels ran, since cubecl
        // does not always report one that failed to compile.
        let tallies = gpu.read::<f32>(&tallies)?;
        let total =
            |first| tallies.iter().skip(first).step_by(2).map(|&x| f64::from(x)).sum::<f64>();
        if (total(1) / rows as f64 - 1.0).abs() > 1e-6 {
            return Err(Error::Failed("the training kernels did not run".into()));
        }
        if !total(0).is_finite() {
            return Err(nn_core::Error::Diverged { epoch: self.epochs }.into());
        }
        Ok(total(0) / rows as f64)
    }

    fn shuffle(&mut self) {
        let (rows, key) = (self.inputs.rows as u32, self.rng.random());
        let half_bits = rows.next_power_of_two().ilog2().div_ceil(2);
        // SAFETY: the kernel writes the first `rows` places of `order`, which has that many.
        with_client!(self.network.gpu, client => unsafe {
            shuffle::shuffle::launch_unchecked(
                client,
                CubeCount::new_1d(rows.div_ceil(THREADS as u32).min(4096)),
                CubeDim::new_1d(THREADS as u32),
                self.order.argument(),
                rows,
                half_bits,
                key,
            );
        });
    }

    fn step(&mut self, batch: usize, tallies: &Buffer, largest: &Buffer) {
        let Self { network, plan, settings, .. } = self;
        let start = batch * settings.batch_size;
        let end = self.inputs.rows.min(start + settings.batch_size);
        let averages = LossFunction::<f32>::averages_rows(&settings.loss);
        let row_weight = if averages { 1.0 / (end - start) as f64 } else { 1.0 };
        let blocks = plan.blocks_for(end - start);
        let slots = update::Slots {
            all: plan.slots,
            weights: network.layout.weight_slots,
            tally: plan.tally,
        };
        let over_slots = || CubeCount::new_1d((slots.all / WARP) as u32);
        let summing = CubeDim::new_1d(THREADS as u32);

        // SAFETY: the plan and every buffer of slots were made from this network's layout;
        // `order` holds row numbers of the inputs and targets, which have its widths; there are
        // gradients for `blocks` blocks; and `tallies` and `largest` have room for `batch`.
        with_client!(network.gpu, client => with_element!(network.arithmetic, E => unsafe {
            fused::gradient::launch_unchecked::<E, _>(
                client,
                CubeCount::new_1d(blocks as u32),
                CubeDim::new_1d(THREADS as u32),
                network.gpu.address_type(),
                self.inputs.buffer.argument(),
                self.targets.buffer.argument(),
                self.order.argument(),
                network.packed.argument(),
                network.parameters.argument(),
                self.gradients.argument(),
                start,
                end,
                settings.loss.into(),
                plan.clone(),
            );
            if settings.optimizer == Optimizer::Normalized {
                let (gradients, largest) = (self.gradients.argument(), largest.argument());
                update::find_largest::launch_unchecked(
                    client, over_slots(), summing, gradients, largest, blocks, batch, slots,
                );
            }
            update::update::launch_unchecked::<E, _>(
                client,
                over_slots(),
                summing,
                self.gradients.argument(),
                self.packed_places.argument(),
                largest.argument(),
                network.parameters.argument(),
                self.moments.argument(),
                network.packed.argument(),
                tallies.argument(),
                self.stepper.next(row_weight),
                blocks,
                batch,
                slots,
            );
        }));
    }
}
