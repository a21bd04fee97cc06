//! A run's whole state, as a value.

use nn_kernels::Float;

use super::history::Epoch;
use crate::method::RunState;
use crate::{Error, Parameters, Result};

/// All that a run needs to go on exactly as if it had never stopped.
///
/// ```
/// use std::{ops::ControlFlow, time::Duration};
/// use nn_core::{Activation, Arrays, Network, Trainer, ndarray::array};
///
/// let (x, y) = (array![[0.0_f32], [0.5], [1.0]], array![[1.0], [0.0], [1.0]]);
/// let rows = Arrays::new(&x, &y)?;
/// let mut whole = Network::new(&[1, 8, 1], Activation::Tanh, Activation::Identity)?;
/// let (mut halves, mut halfway) = (whole.clone(), None);
/// let trainer = || Trainer::new().batch_size(2).dropout(0.1);
///
/// let keep = |checkpoint| {
///     halfway = Some(checkpoint);
///     ControlFlow::Continue(())
/// };
/// trainer().epochs(10).on_checkpoint(Duration::MAX, keep).fit(&mut halves, &rows)?;
/// let trainer = || Trainer::new().batch_size(2).dropout(0.1).epochs(20);
/// trainer().resume(&halfway.unwrap(), &mut halves, &rows)?;
/// trainer().fit(&mut whole, &rows)?;
/// assert_eq!(halves, whole);
/// # Ok::<(), nn_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Checkpoint<F: Float> {
    pub(crate) job: Vec<NamedSetting>,
    pub(crate) parameters: Parameters<F>,
    pub(crate) record: Record<F>,
    pub(crate) run: RunState<F>,
}

/// The name and value of something that must not change within a run.
pub(crate) type NamedSetting = (String, String);

impl<F: Float> Checkpoint<F> {
    /// The epochs that have run to their end.
    pub fn epochs(&self) -> &[Epoch] {
        &self.record.epochs
    }

    /// The parameters as the last step left them, which need not be the best.
    pub fn parameters(&self) -> &Parameters<F> {
        &self.parameters
    }

    /// Fails, naming the first difference, unless it was taken from a run with these settings.
    pub(super) fn check_job(&self, job: Vec<NamedSetting>) -> Result<()> {
        for (setting, given) in job {
            let saved = self.job.iter().find(|named| named.0 == setting);
            let saved = saved.map_or("unknown", |named| &named.1);
            if saved != given {
                return Err(Error::OtherRun { setting, saved: saved.into(), given });
            }
        }
        Ok(())
    }
}

/// What the trainer itself remembers.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Record<F: Float> {
    pub epochs: Vec<Epoch>,
    /// The parameters with the lowest validation loss so far; until there is one, those that the
    /// run began with.
    pub best: Parameters<F>,
    /// The number of the epoch that ended with them, or 0.
    pub best_epoch: usize,
    /// Whether the method has said that it can do no more.
    pub has_converged: bool,
    /// Whether part of one more epoch has run.
    pub is_mid_epoch: bool,
}

const BEST: &str = "a copy of the best parameters";

impl<F: Float> Record<F> {
    pub fn new(start: &Parameters<F>) -> Result<Self> {
        let (epochs, best) = (Vec::new(), start.try_clone(BEST)?);
        Ok(Self { epochs, best, best_epoch: 0, has_converged: false, is_mid_epoch: false })
    }

    pub fn try_clone(&self) -> Result<Self> {
        Ok(Self { epochs: self.epochs.clone(), best: self.best.try_clone(BEST)?, ..*self })
    }

    /// Adds `epoch`, and keeps `parameters` if it is the best yet.
    #[inline]
    pub fn push(&mut self, epoch: Epoch, parameters: &Parameters<F>) {
        let best = self.best_epoch.checked_sub(1).and_then(|at| self.epochs[at].validation_loss);
        if epoch.validation_loss.is_some_and(|loss| best.is_none_or(|best| loss < best)) {
            self.best.values_mut().copy_from_slice(parameters.values());
            self.best_epoch = epoch.number;
        }
        self.epochs.push(epoch);
    }
}
