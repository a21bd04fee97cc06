//! Training: a [`Trainer`] runs epochs of a [method](crate::method) until it should [`Stop`].

pub(crate) mod checkpoint;
mod checks;
pub(crate) mod engine;
mod epochs;
pub(crate) mod governor;
mod history;
mod mini_batch;
mod schedule;
mod trainer;

pub use self::checkpoint::Checkpoint;
pub use self::history::{Epoch, Goal, History, Stop};
pub use self::mini_batch::MiniBatch;
pub use self::schedule::Schedule;
pub use self::trainer::Trainer;
