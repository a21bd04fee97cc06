//! Training: a [`Trainer`] runs epochs of a [method](crate::method) until it should [`Stop`].

pub(crate) mod checkpoint;
mod checks;
mod epochs;
mod history;
pub mod method;
mod mini_batch;
mod schedule;
pub(crate) mod source;
mod trainer;

pub use self::checkpoint::Checkpoint;
pub use self::history::{Epoch, Goal, History, Stop};
pub use self::mini_batch::MiniBatch;
pub use self::schedule::Schedule;
pub use self::source::{Arrays, Source};
pub use self::trainer::Trainer;
