//! What can go wrong.

/// A result whose error is [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

/// Why the GPU could not do a job. Nothing ever falls back to the CPU.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is no driver or no device.
    #[error("no GPU could be opened: {0}; install its driver, or use the CPU")]
    NoDevice(String),
    /// The job needs something that the kernels or the device lack.
    #[error("the GPU cannot run {0}; use the CPU")]
    Unsupported(String),
    /// The device reported a fault, or did not run a kernel.
    #[error("the GPU failed: {0}")]
    Failed(String),
    /// The same fault would stop the CPU.
    #[error(transparent)]
    Core(#[from] nn_core::Error),
}

pub(crate) fn require_count(what: &'static str, expected: usize, found: usize) -> Result<()> {
    if expected == found {
        return Ok(());
    }
    Err(nn_core::Error::Count { what, expected, found }.into())
}
