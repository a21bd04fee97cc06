//! For those who add a way to train: the seam between the [`Trainer`](crate::Trainer), which
//! decides when to stop, and the methods that move parameters.
//!
//! ```
//! use nn_core::method::{Job, Method, Outcome, Run, Watch};
//! use nn_core::{Activation, Arrays, Network, Result, Stop, Trainer, ndarray::array};
//!
//! /// Sets every parameter to zero, and has no more to offer.
//! struct Forget;
//!
//! impl Method<f32> for Forget {
//!     fn name(&self) -> &str {
//!         "forgetting"
//!     }
//!
//!     fn start<'j>(
//!         &'j self,
//!         _: &Network<f32>,
//!         job: Job<'j, f32>,
//!     ) -> Result<Box<dyn Run<f32> + 'j>> {
//!         job.refuse_descent_settings(self.name())?;
//!         Ok(Box::new(Forget))
//!     }
//! }
//!
//! impl Run<f32> for Forget {
//!     fn epoch(&mut self, network: &mut Network<f32>, _: &Watch) -> Result<Outcome> {
//!         network.parameters_mut().clear();
//!         Ok(Outcome::Converged(0.0))
//!     }
//! }
//!
//! let (x, y) = (array![[1.0]], array![[0.0]]);
//! let mut network = Network::new(&[1, 1], Activation::Identity, Activation::Identity)?;
//! let history = Trainer::new().method(Forget).fit(&mut network, &Arrays::new(&x, &y)?)?;
//! assert_eq!(history.stop, Stop::Converged);
//! # Ok::<(), nn_core::Error>(())
//! ```

mod job;

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use nn_kernels::Float;

pub use self::job::{Job, Settings};
use crate::{Activation, Error, Network, Result, Stop};

/// A way to train, chosen with [`Trainer::method`](crate::Trainer::method). It holds settings
/// only; what changes belongs to its [`Run`].
///
/// The trainer does the rest for every method: validation, goals, patience, the best weights,
/// callbacks, the history, the time budget and the test for divergence.
pub trait Method<F: Float, A = Activation> {
    /// What messages and checkpoints call it.
    fn name(&self) -> &str;

    /// Gets ready to train `network`, or refuses a job that it cannot honour in full. The trainer
    /// has checked that the settings are in range and that rows, loss and network fit together.
    ///
    /// This and the run are called within the trainer's [team](crate::kernels::team).
    fn start<'j>(
        &'j self,
        network: &Network<F, A>,
        job: Job<'j, F>,
    ) -> Result<Box<dyn Run<F, A> + 'j>>;

    /// Whether a second thread could help. Counting the cores takes as long as hundreds of small
    /// steps, so it waits for a need.
    fn may_use_threads(&self, network: &Network<F, A>, job: &Job<'_, F>) -> bool {
        let _ = (network, job);
        true
    }
}

/// A [`Method`] at work on one network.
pub trait Run<F: Float, A = Activation> {
    /// Advances `network` by one epoch. Nothing else changes the network between calls, so a run
    /// may work on its own copy of the parameters, and write them back before it returns.
    fn epoch(&mut self, network: &mut Network<F, A>, watch: &Watch<'_>) -> Result<Outcome>;

    /// All that the run needs to go on from here, apart from the job and the network, or `None`
    /// if it cannot be resumed.
    fn state(&self) -> Option<RunState<F>> {
        None
    }

    /// Takes up what [`Self::state`] gave in an earlier run of the same job, just after
    /// [`Method::start`] was given the network as it stood then. The state may come from a file.
    fn restore(&mut self, state: &RunState<F>) -> Result<()> {
        let _ = state;
        Err(Error::Method("this method cannot resume from a checkpoint".into()))
    }
}

/// How an epoch ended. Each variant holds the training loss: a weighted mean over the rows seen.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Outcome {
    /// It ran to its end.
    Finished(f64),
    /// It ran to its end, and another would gain nothing.
    Converged(f64),
    /// It was left part way, because [`Watch::stop`] said so.
    Cut(f64),
}

/// What a [`Run`] remembers, in whatever order it likes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RunState<F> {
    /// Counters, such as the number of steps.
    pub counts: Vec<u64>,
    /// Running values that need double precision.
    pub numbers: Vec<f64>,
    /// Values in the network's precision, such as an optimizer's moments.
    pub values: Vec<F>,
}

/// A run's link to the clock and to other threads. A method with long epochs should consult it
/// every millisecond or so; the trainer does between epochs.
#[derive(Debug, Default)]
pub struct Watch<'a> {
    pub(crate) deadline: Option<Instant>,
    pub(crate) stop_flag: Option<&'a AtomicBool>,
    pub(crate) rows_done: Option<&'a AtomicU64>,
}

impl Watch<'_> {
    /// Reports that `rows` more rows have been trained on. An epoch's reports add up to its rows.
    #[inline]
    pub fn advance(&self, rows: usize) {
        if let Some(count) = self.rows_done {
            count.fetch_add(rows as u64, Relaxed);
        }
    }

    /// Why the run must end now, if it must.
    #[inline]
    pub fn stop(&self) -> Option<Stop> {
        if self.stop_flag.is_some_and(|flag| flag.load(Relaxed)) {
            return Some(Stop::Interrupted);
        }
        self.deadline.filter(|&deadline| Instant::now() >= deadline).map(|_| Stop::Time)
    }
}
