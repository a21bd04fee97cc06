//! What can go wrong.

use std::io;
use std::path::PathBuf;

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a model could not be trained, used, saved or loaded. Each message is complete, and names
/// settings by the flags of the `nn` command.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum Error {
    /// A setting is out of range, would have no effect, or does not go with another.
    #[error("{0}")]
    Usage(String),
    /// A data file cannot be read, or a cell is not what its column needs.
    #[error(transparent)]
    Data(#[from] nn_data::Error),
    /// A table is well formed, but does not suit the job.
    #[error("{place}: {problem}")]
    Unsuitable { place: String, problem: String },
    /// A row's values overflow the model's arithmetic.
    #[error(
        "{file}, line {line}: a value is too large for the model to compute with; correct it, \
         or train on values of that size"
    )]
    Overflow { file: String, line: u64 },
    /// Training failed.
    #[error(transparent)]
    Network(nn_core::Error),
    /// Training ended with finite numbers, but useless ones.
    #[error(
        "training diverged: the model is far worse than a constant guess on its own training rows; \
         try a lower --learning-rate, or leave out --no-scaling"
    )]
    WorseThanGuessing,
    /// A model file cannot be read.
    #[error("{}: {problem}", .path.display())]
    Load { path: PathBuf, problem: String },
    /// A file cannot be written.
    #[error("cannot write {}: {cause}", .path.display())]
    Save { path: PathBuf, cause: io::Error },
    /// The caller's writer failed.
    #[error("cannot write the output: {0}")]
    Output(#[from] io::Error),
}

impl Error {
    pub(crate) fn unsuitable(header: &nn_data::Header, problem: impl Into<String>) -> Self {
        Self::Unsuitable { place: header.file().into(), problem: problem.into() }
    }

    pub(crate) fn overflow(table: &nn_data::Table, row: usize) -> Self {
        Self::Overflow { file: table.header().file().into(), line: table.line(row) }
    }

    pub(crate) fn usage<T>(message: impl Into<String>) -> Result<T> {
        Err(Self::Usage(message.into()))
    }
}

impl From<nn_core::Error> for Error {
    fn from(error: nn_core::Error) -> Self {
        match error {
            nn_core::Error::Setting { .. } | nn_core::Error::Method(_) => {
                Self::Usage(error.to_string())
            }
            _ => Self::Network(error),
        }
    }
}
