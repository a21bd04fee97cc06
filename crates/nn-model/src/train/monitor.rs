//! Watching and stopping a training run from another thread.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::Epoch;

/// A link to a run of [`Plan::fit`](crate::Plan::fit), for another thread to hold.
#[derive(Debug, Default)]
pub struct Monitor {
    pub(crate) stop: AtomicBool,
    stage: Mutex<Stage>,
}

/// How far a run has come.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Status {
    /// What is being done, in a few words; empty before training starts.
    pub stage: String,
    /// The share of that stage's work that is done.
    pub done: f64,
    /// The latest epoch of a network that reports its losses.
    pub epoch: Option<Epoch>,
}

#[derive(Debug, Default)]
struct Stage {
    name: String,
    networks: Vec<Arc<Progress>>,
    epoch: Option<Epoch>,
}

/// The progress of one network.
#[derive(Debug)]
pub(crate) struct Progress {
    pub rows_done: AtomicU64,
    /// In all its epochs.
    pub rows: u64,
    /// Its cost, in any unit that the stage's networks share.
    pub work: f64,
}

impl Monitor {
    /// Ends training soon. The run still gives the best model that it has.
    pub fn interrupt(&self) {
        self.stop.store(true, Relaxed);
    }

    /// Whether [`Self::interrupt`] has been called.
    pub fn is_interrupted(&self) -> bool {
        self.stop.load(Relaxed)
    }

    /// How far the run has come.
    pub fn status(&self) -> Status {
        let stage = self.stage();
        let share = |it: &Progress| (it.rows_done.load(Relaxed) as f64 / it.rows as f64).min(1.0);
        let done: f64 = stage.networks.iter().map(|it| it.work * share(it)).sum();
        let all: f64 = stage.networks.iter().map(|it| it.work).sum();
        let done = if all > 0.0 { done / all } else { 0.0 };
        Status { stage: stage.name.clone(), done, epoch: stage.epoch }
    }

    pub(crate) fn begin(&self, name: &str, networks: Vec<Arc<Progress>>) {
        *self.stage() = Stage { name: name.into(), networks, epoch: None };
    }

    pub(crate) fn report(&self, epoch: Epoch) {
        self.stage().epoch = Some(epoch);
    }

    fn stage(&self) -> MutexGuard<'_, Stage> {
        self.stage.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
