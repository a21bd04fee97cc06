//! Where networks train and run. Recipes, validation and decoding are the same on every device.

#[cfg_attr(not(feature = "gpu"), path = "no_gpu.rs")]
mod gpu;

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use nn_core::{Float, Trainer};

use self::gpu::Accelerator;
pub(crate) use self::gpu::Networks;
use crate::recipe::problem::Problem;
use crate::{Finding, Method, Misuse, Model, Note, Precision, Result, Setting, Settings};

/// The most networks that train on a GPU at once.
const MOST_IN_FLIGHT: usize = 8;
/// Each has its own copy of its rows there. Several copies may hold this many values together.
const MOST_VALUES: usize = 1 << 28;

/// What computes the networks. A model that was trained on either runs on both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Device {
    /// The processor.
    #[default]
    Cpu,
    /// The first CUDA device, or else the best one that wgpu finds. It needs the feature `gpu`.
    Gpu,
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(if *self == Self::Cpu { "cpu" } else { "gpu" })
    }
}

/// The device that a plan trains on, once it is open.
#[derive(Debug, Default)]
pub(crate) struct OpenDevice {
    accelerator: Option<Accelerator>,
    /// Whether a recipe has chosen a method that the GPU lacks.
    used_cpu: AtomicBool,
}

impl OpenDevice {
    /// Opens the device and names it in `notes`, or refuses settings that it cannot honour.
    pub fn open(settings: &Settings, notes: &mut Vec<Note>) -> Result<Self> {
        let is_half = settings.precision == Some(Precision::F16);
        if settings.device == Device::Cpu {
            let (half, gpu) = (Setting::with("precision", "f16"), Setting::with("device", "gpu"));
            return if is_half {
                Misuse::NeedsSetting(half, gpu).refuse()
            } else {
                Ok(Self::default())
            };
        }
        if let Some(method @ (Method::LevenbergMarquardt | Method::Lbfgs)) = settings.optimizer {
            return Misuse::CpuOnly(method).refuse();
        }
        let earlier = settings.start.as_ref().map(|model| model.description.precision);
        if settings.precision.or(earlier) == Some(Precision::F64) {
            return Misuse::F64OnGpu.refuse();
        }
        let accelerator = Accelerator::open(is_half)?;
        notes.push(Finding::Device(accelerator.to_string()).decision());
        Ok(Self { accelerator: Some(accelerator), ..Self::default() })
    }

    /// Moves a trainer that uses `method` to the device, if that has the method.
    pub fn place<'a, F: Float>(&self, trainer: Trainer<'a, F>, method: Method) -> Trainer<'a, F> {
        match (&self.accelerator, method) {
            (Some(accelerator), Method::Descent(_)) => accelerator.descend(trainer),
            (accelerator, _) => {
                self.used_cpu.fetch_or(accelerator.is_some(), Relaxed);
                trainer
            }
        }
    }

    /// Says so if something was trained on another device than was asked for.
    pub fn note(&self) -> Option<Note> {
        self.used_cpu.load(Relaxed).then(|| Finding::SecondOrderOnCpu.decision())
    }

    /// How many networks should use `method` at once, if they do so on a GPU. Their threads mostly
    /// wait, so the number of cores does not matter.
    pub fn streams(&self, method: Method, problem: &Problem) -> Option<usize> {
        let width = problem.features.all.len() + problem.head.outputs;
        let copies = MOST_VALUES / problem.training.rows.len().saturating_mul(width).max(1);
        let is_on_gpu = self.accelerator.is_some() && matches!(method, Method::Descent(_));
        is_on_gpu.then_some(copies.min(MOST_IN_FLIGHT))
    }
}

/// How a model computes its predictions.
#[derive(Clone, Debug, Default)]
pub(crate) struct Runner {
    /// Copies of the members.
    pub on_gpu: Option<Networks>,
    pub threads: Option<usize>,
}

/// It tells no two models apart.
impl PartialEq for Runner {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Model {
    /// Makes all later predictions on `device`, and returns what the user should know of that.
    pub fn run_on(&mut self, device: Device) -> Result<Vec<Note>> {
        if device == Device::Cpu {
            self.runner.on_gpu = None;
            return Ok(Vec::new());
        }
        let accelerator = Accelerator::open(false)?;
        self.runner.on_gpu = Some(accelerator.load(&self.members.cast()?)?);
        let is_rounded = self.description.precision == Precision::F64;
        let name = Finding::Device(accelerator.to_string()).decision();
        Ok([name].into_iter().chain(is_rounded.then(|| Finding::RoundedOnGpu.warning())).collect())
    }

    /// Makes all later predictions on at most this many threads, or with `None` on all cores. The
    /// answers are the same. A model that was just trained has the limit of its settings.
    pub fn limit_threads(&mut self, threads: Option<usize>) {
        self.runner.threads = threads;
    }
}
