//! A network on the device, and prediction.

use cubecl::prelude::{CubeCount, CubeDim};
use half::f16;
use nn_core::ndarray::{Array2, ArrayRef2};
use nn_core::{Activation, Error, Network, Result};

use crate::block::{Arithmetic, THREADS};
use crate::device::{with_client, with_element};
use crate::faults::{failure, guarded};
use crate::fused::Plan;
use crate::kernels::fused;
use crate::layout::Layout;
use crate::memory::Buffer;
use crate::purpose::Purpose;
use crate::tiled::Tiled;
use crate::{Gpu, GpuMatrix};

/// A copy of a network on the device, to predict with.
///
/// Rows that are uploaded once can go through several networks, or one network's outputs into the
/// next, without coming back:
///
/// ```
/// use nn_core::{Activation, Network, ndarray::array};
/// use nn_gpu::{Gpu, GpuNetwork};
///
/// let network = Network::<f32>::new(&[2, 8, 2], Activation::Tanh, Activation::Identity)?;
/// let x = array![[0.5, -1.0], [2.0, 0.0]];
///
/// let gpu = Gpu::open()?;
/// let on_gpu = GpuNetwork::new(&gpu, &network)?;
/// let once = on_gpu.predict_in_batches(&gpu.upload(&x)?, 4096)?;
/// let twice = on_gpu.predict_in_batches(&once, 4096)?.download()?;
///
/// let errors = twice - network.predict(&network.predict(&x)?)?;
/// assert!(errors.iter().all(|error| error.abs() < 1e-4));
/// # Ok::<(), nn_core::Error>(())
/// ```
#[derive(Debug)]
pub struct GpuNetwork {
    pub(crate) gpu: Gpu,
    pub(crate) layout: Layout,
    pub(crate) activations: Vec<Activation>,
    /// In slots.
    pub(crate) parameters: Buffer,
    pub(crate) packed: Buffer,
}

/// The kernels for one network and purpose.
pub(crate) enum Kernels {
    Fused(Plan),
    Tiled(Tiled),
}

impl GpuNetwork {
    /// Copies `network` to the device.
    pub fn new(gpu: &Gpu, network: &Network<f32>) -> Result<Self> {
        Self::from_parts(
            gpu,
            network.widths(),
            network.activations(),
            network.parameters().values(),
        )
    }

    pub(crate) fn from_parts(
        gpu: &Gpu,
        widths: &[usize],
        activations: &[Activation],
        values: &[f32],
    ) -> Result<Self> {
        gpu.require_widths(widths)?;
        let layout = Layout::new(widths);
        gpu.require_room::<f32>(2 * layout.slots())?;
        let mut slots = vec![0.0; layout.slots()];
        layout.parameter_slots().zip(values).for_each(|(slot, &value)| slots[slot] = value);
        let mut packed = vec![0.0; 2 * layout.weight_slots];
        for (places, &value) in layout.packed_places().iter().zip(&slots) {
            places.iter().for_each(|&place| packed[place as usize] = value);
        }
        let packed = if gpu.arithmetic == Arithmetic::Half {
            gpu.buffer(&Vec::from_iter(packed.into_iter().map(f16::from_f32)))?
        } else {
            gpu.buffer(&packed)?
        };
        let (parameters, activations) = (gpu.buffer(&slots)?, activations.to_vec());
        Ok(Self { gpu: gpu.clone(), layout, activations, parameters, packed })
    }

    /// The number of inputs.
    pub fn inputs(&self) -> usize {
        self.layout.layers[0].inputs
    }

    /// The outputs for each row of `inputs`.
    pub fn predict(&self, inputs: &ArrayRef2<f32>) -> Result<Array2<f32>> {
        self.predict_in_batches(&self.gpu.upload(inputs)?, usize::MAX)?.download()
    }

    /// [`Self::predict`] from device to device, at most `batch_size` rows at a time.
    pub fn predict_in_batches(&self, inputs: &GpuMatrix, batch_size: usize) -> Result<GpuMatrix> {
        let (gpu, rows) = (&self.gpu, inputs.rows);
        gpu.require_holds(inputs)?;
        if inputs.columns != self.inputs() {
            let (expected, found) = (self.inputs(), inputs.columns);
            return Err(Error::Count { what: "inputs", expected, found });
        }
        let columns = self.layout.layers[self.activations.len() - 1].outputs;
        let buffer = gpu.uninitialized::<f32>(rows.saturating_mul(columns))?;
        let batch_size = batch_size.min(rows).min(gpu.limits().launch_rows).max(1);
        let (kernels, receipt) = (self.kernels(Purpose::Prediction, batch_size)?, gpu.zeros(1)?);
        let predict = |start: usize| {
            let end = rows.min(start + batch_size);
            // SAFETY: the kernels were made for this network, the inputs have its width, and rows
            // `start..end` lie within both the inputs and the outputs.
            with_client!(gpu, client => with_element!(gpu.arithmetic, E => unsafe {
                match &kernels {
                    Kernels::Tiled(tiled) => {
                        tiled.predict(self, [&inputs.buffer, &buffer, &receipt], start..end);
                    }
                    Kernels::Fused(plan) => fused::predict::launch_unchecked::<E, _>(
                        client,
                        CubeCount::new_1d(plan.blocks_for(end - start) as u32),
                        CubeDim::new_1d(THREADS as u32),
                        gpu.address_type(),
                        inputs.buffer.argument(),
                        self.packed.argument(),
                        self.parameters.argument(),
                        buffer.argument(),
                        receipt.argument(),
                        start,
                        end,
                        plan.clone(),
                    ),
                }
            }));
        };
        let done = guarded(|| {
            (0..rows).step_by(batch_size).for_each(predict);
            gpu.read::<u32>(&receipt)
        })?;
        if rows > 0 && done != [1] {
            return Err(failure("the prediction kernel did not run"));
        }
        Ok(GpuMatrix { gpu: gpu.clone(), buffer, rows, columns })
    }

    /// Fused if they can be, for batches of up to `batch` rows.
    pub(crate) fn kernels(&self, purpose: Purpose, batch: usize) -> Result<Kernels> {
        let Self { gpu, layout, activations, .. } = self;
        match Plan::new(layout, activations, gpu.arithmetic, gpu.limits(), (purpose, batch)) {
            Some(plan) if batch <= gpu.limits().launch_rows => Ok(Kernels::Fused(plan)),
            _ => Tiled::new(self, purpose, batch).map(Kernels::Tiled),
        }
    }
}
