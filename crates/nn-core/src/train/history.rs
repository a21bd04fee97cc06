//! When a training run ends, and what it reports.

/// How one epoch went. Losses are weighted means over rows, whether or not the gradient is.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Epoch {
    /// Counted from 1.
    pub number: usize,
    /// The loss on the training rows, each taken as its batch went by.
    pub loss: f64,
    /// The loss on the validation rows at the epoch's end, if there are any.
    pub validation_loss: Option<f64>,
}

/// An error low enough to stop at. It is measured after each epoch with the network standing
/// still, on the validation rows if there are any, so the network that is returned does meet it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Goal {
    /// The mean of the rows' losses is below this.
    Loss(f64),
    /// Every output is closer than this to its target.
    LargestError(f64),
}

impl Goal {
    pub(super) fn is_met(self, (loss, largest_error): (f64, f64)) -> bool {
        match self {
            Self::Loss(goal) => loss < goal,
            Self::LargestError(goal) => largest_error < goal,
        }
    }
}

/// Why training ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stop {
    /// Every epoch ran.
    Epochs,
    /// The network met its [`Goal`].
    Goal,
    /// The validation loss stopped improving.
    Patience,
    /// A callback asked for it.
    Callback,
    /// The [`Method`](crate::method::Method) could gain no more.
    Converged,
    /// The time budget ran out.
    Time,
    /// The stop flag was raised.
    Interrupted,
}

/// The record of a training run.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct History {
    /// Every epoch that ran. After [`Stop::Time`] or [`Stop::Interrupted`], the last may be partial.
    pub epochs: Vec<Epoch>,
    /// The number of the epoch whose parameters the network now has.
    pub kept_epoch: usize,
    /// Why training ended.
    pub stop: Stop,
}

impl History {
    /// The epoch whose parameters the network now has.
    pub fn kept(&self) -> &Epoch {
        &self.epochs[self.kept_epoch - 1]
    }
}
