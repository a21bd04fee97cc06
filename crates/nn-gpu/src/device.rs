//! Opening a device, and what it can do.

use std::fmt;
use std::sync::OnceLock;

use cubecl::cuda::{CudaDevice, CudaRuntime};
use cubecl::features::MmaConfig;
use cubecl::future::block_on;
use cubecl::prelude::*;
use cubecl::wgpu::{WgpuDevice, WgpuRuntime};
use nn_core::{Error, Result};

use crate::block::Arithmetic;
use crate::faults::guarded;

/// Mesa's software Vulkan silently ends a thread's loops after 65,535 turns in all. These limits on
/// the rows of a launch and the width of a layer keep every kernel below that.
const SOFTWARE_ROWS: usize = 1 << 16;
const SOFTWARE_WIDTH: usize = 10_000;

/// The way to a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Backend {
    /// NVIDIA's driver, with its run-time compiler (NVRTC) and headers.
    Cuda,
    /// Vulkan, Metal or DirectX 12. It does not reach tensor cores.
    Wgpu,
}

/// The precision of the products. Parameters, sums, losses and updates are always `f32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Precision {
    /// Agrees with the CPU to about six digits.
    F32,
    /// Weights and activations are rounded to `f16`, whose range ends at 65,504. It needs tensor
    /// cores.
    F16,
}

#[derive(Clone)]
pub(crate) enum Client {
    Cuda(ComputeClient<CudaRuntime>),
    Wgpu(ComputeClient<WgpuRuntime>),
}

/// Evaluates `$body` with `$client` as the device's client, whichever its type.
macro_rules! with_client {
    ($gpu:expr, $client:ident => $body:expr) => {
        match &$gpu.client {
            $crate::device::Client::Cuda($client) => $body,
            $crate::device::Client::Wgpu($client) => $body,
        }
    };
}
pub(crate) use with_client;

/// Evaluates `$body` with `$element` as the type that products read.
macro_rules! with_element {
    ($arithmetic:expr, $element:ident => $body:expr) => {
        if $arithmetic == $crate::block::Arithmetic::Half {
            type $element = half::f16;
            $body
        } else {
            type $element = f32;
            $body
        }
    };
}
pub(crate) use with_element;

/// What a block may use, and how many run at once.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    pub shared_bytes: usize,
    pub processors: usize,
    /// The most rows for one fused launch.
    pub launch_rows: usize,
}

/// An open device. It prints as its name, and says so if it is only software.
#[derive(Clone)]
pub struct Gpu {
    pub(crate) client: Client,
    pub(crate) arithmetic: Arithmetic,
    name: String,
    is_software: bool,
}

impl Gpu {
    /// The first CUDA device, or else the best one that wgpu finds, in [`Precision::F32`].
    ///
    /// cubecl reports some faults only by a panic on its own thread, so this adds a panic hook
    /// that turns those into errors. It passes all other panics on to the hook that it found.
    pub fn open() -> Result<Self> {
        Self::first_of(&[Backend::Cuda, Backend::Wgpu])
    }

    /// [`Self::open`], on one backend only.
    pub fn open_on(backend: Backend) -> Result<Self> {
        Self::first_of(&[backend])
    }

    fn first_of(backends: &[Backend]) -> Result<Self> {
        // cubecl lets a process set each device up only once.
        static OPENED: [OnceLock<std::result::Result<Gpu, String>>; 2] =
            [const { OnceLock::new() }; 2];
        let mut reasons = Vec::new();
        for &backend in backends {
            let open = if backend == Backend::Cuda { open_cuda } else { open_wgpu };
            match guarded(|| Ok(OPENED[backend as usize].get_or_init(open)))? {
                Ok(gpu) => return Ok(gpu.clone()),
                Err(reason) => reasons.push(reason.as_str()),
            }
        }
        let reasons = reasons.join(", and ");
        Err(Error::Device(format!(
            "no GPU could be opened: {reasons}; install its driver, or use the CPU"
        )))
    }

    /// This device, computing products in `precision`. Fails if it cannot.
    ///
    /// ```
    /// use nn_gpu::{Gpu, Precision};
    ///
    /// let gpu = Gpu::open()?;
    /// let fastest = gpu.clone().with_precision(Precision::F16).unwrap_or(gpu);
    /// println!("training on {fastest}");
    /// # Ok::<(), nn_core::Error>(())
    /// ```
    pub fn with_precision(self, precision: Precision) -> Result<Self> {
        let Some(arithmetic) = self.client.arithmetic(precision) else {
            return Err(Error::Device(format!(
                "f16 needs CUDA's tensor cores, which {self} lacks; use f32"
            )));
        };
        Ok(Self { arithmetic, ..self })
    }

    fn new(client: Client, name: String, is_software: bool) -> Self {
        let arithmetic = client.arithmetic(Precision::F32).expect("every device has f32");
        Self { client, arithmetic, name, is_software }
    }

    pub(crate) fn require_widths(&self, widths: &[usize]) -> Result<()> {
        match widths.iter().find(|&&width| self.is_software && width > SOFTWARE_WIDTH) {
            Some(width) => Err(Error::Device(format!(
                "the network is {width} wide, and {self} allows {SOFTWARE_WIDTH}; use the CPU"
            ))),
            None => Ok(()),
        }
    }

    pub(crate) fn limits(&self) -> Limits {
        let hardware = with_client!(self, client => &client.properties().hardware);
        Limits {
            shared_bytes: hardware.max_shared_memory_size,
            // wgpu does not tell; this is a mid-range card's.
            processors: hardware.num_streaming_multiprocessors.unwrap_or(48) as usize,
            launch_rows: if self.is_software { SOFTWARE_ROWS } else { usize::MAX },
        }
    }

    /// A 32-bit index may wrap, so CUDA's compiler cannot fold constant offsets into its loads, and
    /// spends more instructions on addresses than on arithmetic. WGSL has only 32 bits.
    pub(crate) fn address_type(&self) -> AddressType {
        if matches!(self.client, Client::Cuda(_)) { AddressType::U64 } else { AddressType::U32 }
    }
}

impl Client {
    fn arithmetic(&self, precision: Precision) -> Option<Arithmetic> {
        let has = |factor, k| {
            let shape = MmaConfig {
                a_type: factor,
                b_type: factor,
                cd_type: f32::cube_type(),
                m: 16,
                n: 8,
                k,
            };
            matches!(self, Self::Cuda(client) if client.features().matmul.mma.contains(&shape))
        };
        let tf32 = tf32::as_type_native_unchecked().storage_type();
        match precision {
            Precision::F32 if has(tf32, 8) => Some(Arithmetic::Split),
            Precision::F32 => Some(Arithmetic::Plain),
            Precision::F16 => has(half::f16::cube_type(), 16).then_some(Arithmetic::Half),
        }
    }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Gpu({self}, {:?})", self.arithmetic)
    }
}

impl fmt::Display for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

/// cubecl panics if a part of CUDA is missing, so each is looked for first.
fn open_cuda() -> std::result::Result<Gpu, String> {
    use cudarc::driver::result as driver;
    // SAFETY: these only try to load NVIDIA's libraries.
    if !unsafe { cudarc::driver::sys::is_culib_present() && cudarc::nvrtc::sys::is_culib_present() }
    {
        return Err("CUDA's driver library or NVRTC is missing".into());
    }
    if cubecl::cuda::install::cuda_path().is_none() {
        return Err("CUDA's headers are missing, and CUDA_PATH does not point to them".into());
    }
    let name =
        driver::init().and_then(|()| driver::device::get(0)).and_then(driver::device::get_name);
    let name = name.map_err(|error| format!("CUDA has no device ({error})"))?;
    let client = Client::Cuda(CudaRuntime::client(&CudaDevice::default()));
    Ok(Gpu::new(client, format!("{name} (CUDA)"), false))
}

/// cubecl panics if wgpu has no adapter, so one is looked for first.
fn open_wgpu() -> std::result::Result<Gpu, String> {
    use cubecl::wgpu::{AutoGraphicsApi, GraphicsApi, init_setup};
    let backends = AutoGraphicsApi::backend().into();
    if block_on(wgpu::Instance::default().enumerate_adapters(backends)).is_empty() {
        return Err(format!("{} has no device", AutoGraphicsApi::backend()));
    }
    let device = WgpuDevice::DefaultDevice;
    let info = init_setup::<AutoGraphicsApi>(&device, Default::default()).adapter.get_info();
    let is_software = info.device_type == wgpu::DeviceType::Cpu;
    let software = if is_software { ", a software device" } else { "" };
    let name = format!("{} ({}{software})", info.name, info.backend);
    Ok(Gpu::new(Client::Wgpu(WgpuRuntime::client(&device)), name, is_software))
}
