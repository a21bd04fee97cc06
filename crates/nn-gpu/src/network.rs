//! A network on the device, and prediction.

use cubecl::prelude::{CubeCount, CubeDim};
use half::f16;
use nn_core::ndarray::{Array2, ArrayRef2};
use nn_core::{Activation, Network, Parameters};

use crate::device::{Buffer, with_client};
use crate::error::require_count;
use crate::kernels::fused;
use crate::layout::Layout;
use crate::plan::{Arithmetic, Job, Plan, THREADS};
use crate::{Error, Gpu, GpuMatrix, Result};

/// The most units in a layer. Every thread of a block sums at most one pair of biases.
const WIDEST: usize = 512;

/// The precision of the products. Parameters, sums, losses and updates are always `f32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    /// Agrees with the CPU to about six digits.
    F32,
    /// Weights and activations are rounded to `f16`, whose range ends at 65,504. It needs tensor
    /// cores.
    F16,
}

/// Evaluates `$body` with `$element` as the type that products read.
macro_rules! with_element {
    ($arithmetic:expr, $element:ident => $body:expr) => {
        if $arithmetic == $crate::plan::Arithmetic::Half {
            type $element = half::f16;
            $body
        } else {
            type $element = f32;
            $body
        }
    };
}
pub(crate) use with_element;

/// A copy of a network on the device.
pub struct GpuNetwork {
    pub(crate) gpu: Gpu,
    pub(crate) layout: Layout,
    pub(crate) arithmetic: Arithmetic,
    /// In slots.
    pub(crate) parameters: Buffer,
    pub(crate) packed: Buffer,
    widths: Vec<usize>,
    pub(crate) activations: Vec<Activation>,
}

impl GpuNetwork {
    /// Copies `network` to the device. Fails if it has a hidden softmax or a layer of more than
    /// 512 units, or if the device lacks the precision.
    pub fn new(gpu: &Gpu, network: &Network<f32>, precision: Precision) -> Result<Self> {
        let (widths, activations) = (network.widths().to_vec(), network.activations().to_vec());
        if activations[..network.depth() - 1].contains(&Activation::Softmax) {
            return Err(Error::Unsupported("softmax in a hidden layer".into()));
        }
        if let Some(width) = widths[1..].iter().find(|&&width| width > WIDEST) {
            return Err(Error::Unsupported(format!(
                "a layer of {width} units, as {WIDEST} is its most"
            )));
        }
        let (layout, arithmetic) = (Layout::new(&widths), gpu.arithmetic(precision)?);
        let mut slots = vec![0.0; layout.slots()];
        for (slot, &value) in layout.parameter_slots().zip(network.parameters().values()) {
            slots[slot] = value;
        }
        let mut packed = vec![0.0; 2 * layout.weight_slots];
        for (places, &value) in layout.packed_places().iter().zip(&slots) {
            places.iter().for_each(|&place| packed[place as usize] = value);
        }
        let packed = if arithmetic == Arithmetic::Half {
            gpu.buffer(&Vec::from_iter(packed.into_iter().map(f16::from_f32)))?
        } else {
            gpu.buffer(&packed)?
        };
        let parameters = gpu.buffer(&slots)?;
        Ok(Self { gpu: gpu.clone(), layout, arithmetic, parameters, packed, widths, activations })
    }

    /// The network as it now stands on the device.
    pub fn download(&self) -> Result<Network<f32>> {
        let (slots, mut parameters) =
            (self.gpu.read(&self.parameters)?, Parameters::zeros(&self.widths)?);
        for (value, slot) in parameters.values_mut().iter_mut().zip(self.layout.parameter_slots()) {
            *value = slots[slot];
        }
        Ok(Network::from_parts(parameters, self.activations.clone())?)
    }

    /// The outputs for each row of `inputs`.
    pub fn predict(&self, inputs: &ArrayRef2<f32>) -> Result<Array2<f32>> {
        self.predict_in_batches(&self.gpu.upload(inputs)?, usize::MAX)?.download()
    }

    /// [`Self::predict`] from device to device, with a launch for every `batch_size` rows.
    pub fn predict_in_batches(&self, inputs: &GpuMatrix, batch_size: usize) -> Result<GpuMatrix> {
        let (gpu, rows, columns) = (&self.gpu, inputs.rows, self.outputs());
        self.require_takes(inputs)?;
        let buffer = gpu.uninitialized::<f32>(rows.saturating_mul(columns))?;
        let (batch_size, receipt) = (batch_size.min(rows).max(1), gpu.buffer(&[0_u32])?);
        let plan = self.plan(Job::Prediction, batch_size)?;
        for start in (0..rows).step_by(batch_size) {
            let end = rows.min(start + batch_size);
            // SAFETY: the plan was made from this network's layout, the inputs have its width,
            // and rows `start..end` lie within both the inputs and the outputs.
            with_client!(gpu, client => with_element!(self.arithmetic, E => unsafe {
                fused::predict::launch_unchecked::<E, _>(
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
                );
            }));
        }
        // cubecl does not always report a kernel that failed to compile.
        if rows > 0 && gpu.read::<u32>(&receipt)? != [1] {
            return Err(Error::Failed("the prediction kernel did not run".into()));
        }
        Ok(GpuMatrix { gpu: gpu.clone(), buffer, rows, columns })
    }

    pub(crate) fn outputs(&self) -> usize {
        self.widths[self.widths.len() - 1]
    }

    pub(crate) fn require_takes(&self, inputs: &GpuMatrix) -> Result<()> {
        self.gpu.require_holds(inputs)?;
        require_count("inputs", self.widths[0], inputs.columns)
    }

    pub(crate) fn plan(&self, job: Job, batch: usize) -> Result<Plan> {
        Plan::new(&self.layout, &self.activations, self.arithmetic, self.gpu.limits(), (job, batch))
    }
}
