//! Why a command failed, and the flags by which messages name settings.

use std::{fmt, io};

use nn_model::{Message, Misuse, Setting};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug)]
pub enum Error {
    /// The arguments ask for something that cannot be done.
    Usage(String),
    /// Rows for a model that finds its inputs by name come without names.
    NoHeader {
        file: String,
    },
    /// The header lacks the target, and so may be a row of data.
    NoTarget(nn_model::Error),
    Model(nn_model::Error),
}

/// The flag for a setting, with its value if it has one.
pub fn flag(Setting { name, value }: &Setting) -> String {
    let name = match *name {
        "targets" => "target",
        "activations" => "activation",
        "initializer" => "init",
        "checkpoints" => "checkpoint",
        "start" => "continue",
        "language" => "to",
        name => &name.replace('_', "-"),
    };
    value.iter().fold(format!("--{name}"), |flag, value| flag + " " + value)
}

impl Error {
    pub fn is_usage(&self) -> bool {
        matches!(self, Self::Usage(_) | Self::Model(nn_model::Error::Usage(_)))
    }

    /// Whether the output's reader has gone, which is no failure.
    pub fn is_broken_pipe(&self) -> bool {
        let Self::Model(nn_model::Error::Output(cause)) = self else { return false };
        cause.kind() == io::ErrorKind::BrokenPipe
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Usage(message) => f.write_str(message),
            Self::NoHeader { file } => write!(
                f,
                "{file}: the header is missing; this model finds its inputs by name, so start with \
                 a line of column names (`nn inspect` lists them)"
            ),
            Self::NoTarget(error) => {
                write!(f, "{}; for a file without a header, give --inputs", error.message(flag))
            }
            Self::Model(error @ nn_model::Error::Usage(Misuse::NoGpuSupport)) => write!(
                f,
                "{} with `cargo install --locked --path crates/nn-cli --features gpu`",
                error.message(flag)
            ),
            Self::Model(error) => f.write_str(&error.message(flag)),
        }
    }
}

impl<E: Into<nn_model::Error>> From<E> for Error {
    fn from(error: E) -> Self {
        Self::Model(error.into())
    }
}
