//! Moving numbers to and from a device.

use bytemuck::Pod;
use cubecl::prelude::*;
use cubecl::server::Handle;
use nn_core::ndarray::{Array2, ArrayRef2};
use nn_core::{Error, Result};

use crate::Gpu;
use crate::block::Arithmetic;
use crate::device::{Client, with_client};
use crate::faults::{failure, guarded};

/// `len` values on the device.
#[derive(Clone, Debug)]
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
#[derive(Clone, Debug)]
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

impl Gpu {
    /// Copies a network's inputs to the device. Fails if one is too large for the precision.
    pub fn upload(&self, inputs: &ArrayRef2<f32>) -> Result<GpuMatrix> {
        if self.arithmetic == Arithmetic::Half
            && let Some(value) = inputs.iter().find(|x| x.abs() > half::f16::MAX.to_f32())
        {
            return Err(Error::Method(format!(
                "an input of {value} is past the range of f16; scale the inputs, or use f32"
            )));
        }
        let rows = inputs.as_standard_layout();
        let buffer = self.buffer(rows.as_slice().expect("the layout is standard"))?;
        Ok(GpuMatrix { gpu: self.clone(), buffer, rows: inputs.nrows(), columns: inputs.ncols() })
    }

    pub(crate) fn buffer<T: Pod>(&self, values: &[T]) -> Result<Buffer> {
        if values.is_empty() {
            return self.uninitialized::<T>(0);
        }
        self.require_room::<T>(values.len())?;
        let bytes = bytemuck::cast_slice(values);
        let handle = guarded(|| Ok(with_client!(self, client => client.create_from_slice(bytes))))?;
        Ok(Buffer { handle, len: values.len() })
    }

    pub(crate) fn zeros(&self, len: usize) -> Result<Buffer> {
        self.require_room::<f32>(len)?;
        self.buffer(&vec![0_f32; len])
    }

    pub(crate) fn uninitialized<T>(&self, len: usize) -> Result<Buffer> {
        self.require_room::<T>(len)?;
        // Even a buffer that a kernel never reads must hold one of its widest elements.
        let bytes = (len * size_of::<T>()).max(16);
        let handle = guarded(|| Ok(with_client!(self, client => client.empty(bytes))))?;
        Ok(Buffer { handle, len })
    }

    /// Kernels count in 32 bits, and a device has a largest buffer.
    pub(crate) fn require_room<T>(&self, len: usize) -> Result<()> {
        let largest = with_client!(self, client => client.properties().memory.max_page_size);
        let most = (largest as usize / size_of::<T>()).min(i32::MAX as usize);
        if len > most {
            let [needed, most] = [len, most].map(|len| len.div_ceil((1 << 20) / size_of::<T>()));
            return Err(Error::Device(format!(
                "the job needs {needed} MiB in one piece, and {self} allows {most}; use fewer rows \
                 or a smaller network, or use the CPU"
            )));
        }
        Ok(())
    }

    /// Waits for this thread's work, and fails if any of it did.
    pub(crate) fn read<T: Pod>(&self, buffer: &Buffer) -> Result<Vec<T>> {
        guarded(|| {
            // Here a read keeps quiet about failed launches.
            if let Client::Wgpu(client) = &self.client {
                client.flush().map_err(failure)?;
            }
            let bytes = with_client!(self, client => client.read_one(buffer.handle.clone()));
            Ok(bytemuck::pod_collect_to_vec(
                &bytes.map_err(failure)?[..buffer.len * size_of::<T>()],
            ))
        })
    }

    /// Kernels trust that their buffers are on the device that they run on.
    pub(crate) fn require_holds(&self, matrix: &GpuMatrix) -> Result<()> {
        if std::mem::discriminant(&self.client) == std::mem::discriminant(&matrix.gpu.client) {
            return Ok(());
        }
        Err(Error::Device(format!("the rows are on {}, but the network is on {self}", matrix.gpu)))
    }
}

/// When dropped, gives this thread's unused memory back. cubecl keeps a pool for each thread, which
/// would otherwise outlive it.
pub(crate) struct PoolGuard(pub Gpu);

impl Drop for PoolGuard {
    fn drop(&mut self) {
        let _ = guarded(|| {
            with_client!(self.0, client => client.memory_cleanup());
            Ok(())
        });
    }
}
