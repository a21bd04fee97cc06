//! Training: a [`Trainer`] runs epochs of a [`Method`] until there is a reason to [`Stop`].

pub(crate) mod checkpoint;
mod checks;
pub(crate) mod engine;
mod epochs;
pub(crate) mod governor;
mod history;
mod job;
mod method;
mod mini_batch;
mod schedule;
mod trainer;

pub use self::checkpoint::Checkpoint;
pub use self::history::{Epoch, Goal, History, Stop};
pub use self::job::{Job, Settings};
pub use self::method::{Method, Outcome, Run, RunState, Watch};
pub use self::mini_batch::MiniBatch;
pub use self::schedule::Schedule;
pub use self::trainer::Trainer;
