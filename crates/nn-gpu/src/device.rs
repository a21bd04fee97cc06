//! Opening a device, and moving numbers to and from it.

use std::fmt;
use std::sync::OnceLock;

use bytemuck::Pod;
use cubecl::cuda::{CudaDevice, CudaRuntime};
use cubecl::features::MmaConfig;
use cubecl::future::block_on;
use cubecl::prelude::*;
use cubecl::server::Handle;
use cubecl::wgpu::{WgpuDevice, WgpuRuntime};
use nn_core::ndarray::{Array2, ArrayRef2};

use crate::plan::Arithmetic;
use crate::{Error, Precision, Result};

/// The way to a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backend {
    /// NVIDIA's driver, with its run-time compiler (NVRTC) and headers.
    Cuda,
    /// Vulkan, Metal or DirectX 12. It does not reach tensor cores.
    Wgpu,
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

/// What a block may use, and how many run at once.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    pub shared_bytes: usize,
    pub processors: usize,
}

/// An open device. It prints as its name, and says so if it is only software.
#[derive(Clone)]
pub struct Gpu {
    pub(crate) client: Client,
    name: String,
}

impl Gpu {
    /// The first CUDA device, or else the best one that wgpu finds.
    pub fn open() -> Result<Self> {
        Self::open_on(Backend::Cuda).or_else(|_| Self::open_on(Backend::Wgpu))
    }

    /// The first or best device of one backend.
    pub fn open_on(backend: Backend) -> Result<Self> {
        // cubecl lets a process set each device up only once.
        static OPENED: [OnceLock<std::result::Result<Gpu, String>>; 2] =
            [const { OnceLock::new() }; 2];
        let open = if backend == Backend::Cuda { open_cuda } else { open_wgpu };
        OPENED[backend as usize].get_or_init(open).clone().map_err(Error::NoDevice)
    }

    /// Copies a matrix to the device.
    pub fn upload(&self, matrix: &ArrayRef2<f32>) -> Result<GpuMatrix> {
        let rows = matrix.as_standard_layout();
        let buffer = self.buffer(rows.as_slice().expect("the layout is standard"))?;
        Ok(GpuMatrix { gpu: self.clone(), buffer, rows: matrix.nrows(), columns: matrix.ncols() })
    }

    /// Waits until all the work that was queued is done.
    pub fn finish(&self) -> Result<()> {
        with_client!(self, client => block_on(client.sync())).map_err(failure)
    }

    pub(crate) fn limits(&self) -> Limits {
        let hardware = with_client!(self, client => &client.properties().hardware);
        Limits {
            shared_bytes: hardware.max_shared_memory_size,
            // wgpu does not tell; this is a mid-range card's.
            processors: hardware.num_streaming_multiprocessors.unwrap_or(48) as usize,
        }
    }

    /// A 32-bit index may wrap, so CUDA's compiler cannot fold constant offsets into its loads, and
    /// spends more instructions on addresses than on arithmetic. WGSL has only 32 bits.
    pub(crate) fn address_type(&self) -> AddressType {
        if matches!(self.client, Client::Cuda(_)) { AddressType::U64 } else { AddressType::U32 }
    }

    pub(crate) fn arithmetic(&self, precision: Precision) -> Result<Arithmetic> {
        let has = |factor, k| {
            let shape = MmaConfig {
                a_type: factor,
                b_type: factor,
                cd_type: f32::cube_type(),
                m: 16,
                n: 8,
                k,
            };
            matches!(&self.client, Client::Cuda(client) if client.features().matmul.mma.contains(&shape))
        };
        let tf32 = tf32::as_type_native_unchecked().storage_type();
        match precision {
            Precision::F32 if has(tf32, 8) => Ok(Arithmetic::Split),
            Precision::F32 => Ok(Arithmetic::Plain),
            Precision::F16 if has(half::f16::cube_type(), 16) => Ok(Arithmetic::Half),
            Precision::F16 => {
                Err(Error::Unsupported(format!("f16 on {self}, as it needs CUDA's tensor cores")))
            }
        }
    }

    pub(crate) fn buffer<T: Pod>(&self, values: &[T]) -> Result<Buffer> {
        if values.is_empty() {
            return self.uninitialized::<T>(0);
        }
        self.check_size::<T>(values.len())?;
        let handle =
            with_client!(self, client => client.create_from_slice(bytemuck::cast_slice(values)));
        Ok(Buffer { handle, len: values.len() })
    }

    pub(crate) fn uninitialized<T>(&self, len: usize) -> Result<Buffer> {
        self.check_size::<T>(len)?;
        Ok(Buffer {
            handle: with_client!(self, client => client.empty(len.max(1) * size_of::<T>())),
            len,
        })
    }

    /// Kernels count in 32 bits, and a device has a largest buffer.
    fn check_size<T>(&self, len: usize) -> Result<()> {
        let largest = with_client!(self, client => client.properties().memory.max_page_size);
        let most = (largest as usize / size_of::<T>()).min(i32::MAX as usize);
        if len > most {
            return Err(Error::Unsupported(format!(
                "an array of {len} values, as {most} is its most"
            )));
        }
        Ok(())
    }

    pub(crate) fn read<T: Pod>(&self, buffer: &Buffer) -> Result<Vec<T>> {
        let bytes = with_client!(self, client => client.read_one(buffer.handle.clone()))
            .map_err(failure)?;
        Ok(bytemuck::pod_collect_to_vec(&bytes[..buffer.len * size_of::<T>()]))
    }

    /// Kernels trust that their buffers are on the device that they run on.
    pub(crate) fn require_holds(&self, matrix: &GpuMatrix) -> Result<()> {
        if std::mem::discriminant(&self.client) == std::mem::discriminant(&matrix.gpu.client) {
            return Ok(());
        }
        Err(Error::Unsupported(format!(
            "rows that are on {}, as the network is on {self}",
            matrix.gpu
        )))
    }
}

fn failure(error: impl fmt::Display) -> Error {
    Error::Failed(error.to_string())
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
    Ok(Gpu { client, name: format!("{name} (CUDA)") })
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
    let software =
        if info.device_type == wgpu::DeviceType::Cpu { ", a software device" } else { "" };
    let name = format!("{} ({}{software})", info.name, info.backend);
    Ok(Gpu { client: Client::Wgpu(WgpuRuntime::client(&device)), name })
}

/// `len` values on the device.
#[derive(Clone)]
pub(crate) struct Buffer {
    handle: Handle,
    len: usize,
}

impl Buffer {
    pub fn argument<R: Runtime>(&self) -> ArrayArg<R> {
        // SAFETY: the handle was made to hold `len` values.
        unsafe { ArrayArg::from_raw_parts(self.handle.clone(), self.len) }
    }
}

/// A row-major `f32` matrix on the device. A clone shares its values.
#[derive(Clone)]
pub struct GpuMatrix {
    pub(crate) gpu: Gpu,
    pub(crate) buffer: Buffer,
    pub(crate) rows: usize,
    pub(crate) columns: usize,
}

impl GpuMatrix {
    /// Copies it back from the device.
    pub fn download(&self) -> Result<Array2<f32>> {
        let values = self.gpu.read(&self.buffer)?;
        Ok(Array2::from_shape_vec((self.rows, self.columns), values)
            .expect("the buffer has this shape"))
    }
}
