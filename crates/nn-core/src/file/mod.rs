//! The container of saved networks, checkpoints and models. It needs the cargo feature `save`.
//!
//! A file is [safetensors](https://github.com/huggingface/safetensors), with JSON in its metadata
//! that gives its [`Kind`], a checksum, the shapes of what it holds and the caller's description.
//! It is written by atomic replacement. [`Network::save`](crate::Network::save) and
//! [`Checkpoint::save`](crate::Checkpoint::save) are short for what follows.
//!
//! ```
//! use nn_core::{Activation, Network, file};
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("agent.nn");
//! let actor = Network::<f32>::new(&[4, 8, 2], Activation::Tanh, Activation::Softmax)?;
//! let critic = Network::<f32>::new(&[4, 8, 1], Activation::Tanh, Activation::Identity)?;
//! file::Writer::new("agent", &["left", "right"])
//!     .network("actor", &actor)
//!     .network("critic", &critic)
//!     .save(&path)?;
//!
//! let file = file::Reader::open(&path, "agent")?;
//! assert_eq!(file.description::<Vec<String>>()?, ["left", "right"]);
//! assert_eq!(file.network::<f32>("critic")?, critic);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod checkpoint;
mod kind;
mod layout;
mod read;
mod replace;
mod write;

use std::path::{Path, PathBuf};
use std::{fmt, io};

use nn_kernels::Float;

pub use self::kind::{Kind, starts_as};
pub use self::read::Reader;
pub use self::replace::{check_writable, discard_unfinished, replace};
pub use self::write::Writer;
use crate::{Checkpoint, Network};

/// Why a file could not be read or written.
#[derive(Debug)]
pub enum Error {
    /// It is missing, damaged, or not what was asked for.
    Read {
        /// The file.
        path: PathBuf,
        /// What is wrong, and the remedy.
        problem: String,
    },
    /// It is not one of nn's files at all.
    Foreign {
        /// The file.
        path: PathBuf,
        /// What it should have been.
        kind: String,
    },
    /// It could not be written. Any file that was there is as it was.
    Write {
        /// The file.
        path: PathBuf,
        /// What went wrong.
        cause: io::Error,
    },
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Read { path, problem } => write!(f, "{}: {problem}", path.display()),
            Self::Foreign { path, kind } => {
                write!(f, "{}: this is not an nn {kind}", path.display())
            }
            Self::Write { path, cause } => write!(f, "cannot write {}: {cause}", path.display()),
        }
    }
}

impl std::error::Error for Error {}

/// The kind of file that [`Network::save`] writes, and the name of the network in it.
pub const NETWORK: &str = "network";
/// The kind of file that [`Checkpoint::save`] writes, and the name of the checkpoint in it.
pub const CHECKPOINT: &str = "checkpoint";

impl<F: Float> Network<F> {
    /// Writes the network to `path` by atomic replacement.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        Writer::new(NETWORK, &()).network(NETWORK, self).save(path)
    }

    /// Reads a network that was saved in this precision, checking all of it.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        Reader::open(path, NETWORK)?.network(NETWORK)
    }
}

impl<F: Float> Checkpoint<F> {
    /// Writes the checkpoint to `path` by atomic replacement. A [`Writer`] can add your own
    /// description.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        Writer::new(CHECKPOINT, &()).checkpoint(CHECKPOINT, self).save(path)
    }

    /// Reads a checkpoint that was saved in this precision, checking all of it.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        Reader::open(path, CHECKPOINT)?.checkpoint(CHECKPOINT)
    }
}
