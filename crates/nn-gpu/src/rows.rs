//! A run's rows on the device, and the order in which it takes them.

use cubecl::prelude::{CubeCount, CubeDim};
use nn_core::ndarray::{Array2, Axis, s};
use nn_core::rand::prelude::*;
use nn_core::{Float, Result, Source};

use crate::Gpu;
use crate::block::THREADS;
use crate::device::with_client;
use crate::kernels::random;
use crate::memory::Buffer;

/// About how many values a source fills at a time.
const TILE_VALUES: usize = 1 << 16;

pub(crate) struct DeviceRows {
    pub count: usize,
    pub inputs: Buffer,
    /// If rows have weights, each row's targets are followed by its weight over their mean.
    pub targets: Buffer,
    pub is_weighted: bool,
    /// 1 if there are no weights.
    pub mean_weight: f64,
    pub order: Permutation,
}

impl DeviceRows {
    pub fn new<F: Float>(gpu: &Gpu, source: &dyn Source<F>, seed: u64) -> Result<Self> {
        let (count, weights) = (source.rows(), source.weights());
        let widths = [source.inputs(), source.targets() + usize::from(weights.is_some())];
        gpu.require_room::<f32>(count.saturating_mul(widths[0].max(widths[1])))?;
        let [mut inputs, mut targets] = widths.map(|width| Array2::zeros((count, width)));
        let tile_rows = TILE_VALUES.div_ceil(widths[0] + widths[1]);
        for top in (0..count).step_by(tile_rows) {
            let band = top..count.min(top + tile_rows);
            let [mut x, mut t] =
                [source.inputs(), source.targets()].map(|width| Array2::zeros((band.len(), width)));
            source.fill(&Vec::from_iter(band.clone()), &mut x, &mut t);
            for (all, tile) in [(&mut inputs, x), (&mut targets, t)] {
                let mut place = all.slice_mut(s![band.clone(), ..tile.ncols()]);
                place.zip_mut_with(&tile, |to, from| *to = from.as_f64() as f32);
            }
        }
        let mean_weight = weights.map_or(1.0, |all| all.iter().sum::<f64>() / count as f64);
        for (mut row, weight) in targets.axis_iter_mut(Axis(0)).zip(weights.unwrap_or_default()) {
            row[widths[1] - 1] = (weight / mean_weight) as f32;
        }
        Ok(Self {
            count,
            inputs: gpu.upload(&inputs)?.buffer,
            targets: gpu.buffer(targets.as_slice().expect("the layout is standard"))?,
            is_weighted: weights.is_some(),
            mean_weight,
            order: Permutation::new(gpu, count, seed)?,
        })
    }
}

/// A permutation of the rows' numbers, which starts in order.
pub(crate) struct Permutation {
    gpu: Gpu,
    rows: u32,
    pub places: Buffer,
    /// Gives each shuffle its key.
    rng: StdRng,
}

impl Permutation {
    pub fn new(gpu: &Gpu, rows: usize, seed: u64) -> Result<Self> {
        let (places, rng) = (Vec::from_iter(0..rows as u32), StdRng::seed_from_u64(seed));
        Ok(Self { gpu: gpu.clone(), rows: rows as u32, places: gpu.buffer(&places)?, rng })
    }

    pub fn shuffle(&mut self) {
        let (rows, key) = (self.rows, self.rng.random());
        let half_bits = rows.next_power_of_two().ilog2().div_ceil(2);
        // SAFETY: the kernel writes the first `rows` places, which are all that there are.
        with_client!(self.gpu, client => unsafe {
            random::shuffle::launch_unchecked(
                client,
                CubeCount::new_1d(rows.div_ceil(THREADS as u32).min(4096)),
                CubeDim::new_1d(THREADS as u32),
                self.places.argument(),
                rows,
                half_bits,
                key,
            );
        });
    }

    pub fn download(&self) -> Result<Vec<usize>> {
        Ok(self.gpu.read::<u32>(&self.places)?.into_iter().map(|row| row as usize).collect())
    }
}
