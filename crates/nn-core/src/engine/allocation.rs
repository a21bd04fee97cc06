//! Blocks that grow with the network, and so may be more than the system will give.

use nn_kernels::{Buffer, Float};

use crate::{Error, Result};

/// `len` zeros, or an error that says `what` they were for.
pub(crate) fn zeros<F: Float>(what: &'static str, len: usize) -> Result<Buffer<F>> {
    Buffer::try_zeros(len)
        .ok_or(Error::OutOfMemory { what, bytes: len.saturating_mul(size_of::<F>()) })
}
