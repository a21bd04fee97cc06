//! What a training run reports.

/// How one epoch went. Losses are means over rows, whether or not the gradient is.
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

/// Why training ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stop {
    /// Every epoch ran.
    Epochs,
    /// The network met its [`Goal`](crate::Goal).
    Goal,
    /// The validation loss stopped improving.
    Patience,
    /// The callback asked for it.
    Callback,
}

/// The record of a training run.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct History {
    /// Every epoch that ran.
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
