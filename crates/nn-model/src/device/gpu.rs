//! A build with the feature `gpu`.

use std::fmt;
use std::sync::Arc;

use ndarray::{Array2, ArrayRef2, s};
use nn_core::{Float, Network, Trainer};
use nn_gpu::{Gpu, GpuNetwork, Precision};

use crate::Result;

/// An open GPU. It displays as its name.
#[derive(Debug)]
pub(super) struct Accelerator(Gpu);

impl Accelerator {
    pub fn open(is_half: bool) -> Result<Self> {
        let precision = if is_half { Precision::F16 } else { Precision::F32 };
        Ok(Self(Gpu::open()?.with_precision(precision)?))
    }

    pub fn descend<'a, F: Float>(&self, trainer: Trainer<'a, F>) -> Trainer<'a, F> {
        trainer.method(self.0.clone())
    }

    pub fn load(&self, members: &[Network<f32>]) -> Result<Networks> {
        let networks = members.iter().map(|network| GpuNetwork::new(&self.0, network));
        Ok(Networks { gpu: self.0.clone(), members: networks.collect::<Result<_, _>>()? })
    }
}

impl fmt::Display for Accelerator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A model's members on a GPU.
#[derive(Clone, Debug)]
pub(crate) struct Networks {
    gpu: Gpu,
    members: Arc<[GpuNetwork]>,
}

impl Networks {
    /// Gives `take` each member's index and outputs.
    pub fn run<F: Float>(
        &self,
        features: &ArrayRef2<F>,
        mut take: impl FnMut(usize, Array2<f32>),
    ) -> Result<()> {
        let members = Vec::from_iter(self.members.iter().zip(0..));
        // Members of one kind are neighbours, and read the same leading features.
        for kind in members.chunk_by(|a, b| a.0.inputs() == b.0.inputs()) {
            let inputs = features.slice(s![.., ..kind[0].0.inputs()]).mapv(|x| x.as_f64() as f32);
            let inputs = self.gpu.upload(&inputs)?;
            for &(network, member) in kind {
                take(member, network.predict_in_batches(&inputs, usize::MAX)?.download()?);
            }
        }
        Ok(())
    }
}
