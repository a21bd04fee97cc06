//! How the learning rate changes over a run.

use std::f64::consts::PI;

use crate::{Error, Result};

/// The share of the learning rate that each step gets.
///
/// ```
/// use nn_core::Schedule;
///
/// let halving = Schedule::Step { epochs: 10, factor: 0.5 };
/// // With 4 steps in each of 100 epochs, step 80 opens the 21st epoch.
/// assert_eq!([79, 80].map(|step| halving.factor(step, 4, 100)), [0.5, 0.25]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Schedule {
    /// Always 1.
    Constant,
    /// Falls in stairs.
    Step {
        /// The length of a stair.
        epochs: usize,
        /// What each multiplies the rate by: above 0, and at most 1.
        factor: f64,
    },
    /// Rises in a straight line to 1, and then falls along half a cosine, towards 0 at the end
    /// of the last epoch. It changes at every step.
    Cosine {
        /// The share of all steps spent rising: at least 0, and below 1.
        warm_up: f64,
    },
}

impl Schedule {
    /// The share for `step`, counted from 0, in a run of `epochs` epochs.
    pub fn factor(self, step: u64, steps_per_epoch: u64, epochs: usize) -> f64 {
        match self {
            Self::Constant => 1.0,
            Self::Step { epochs: stair, factor } => {
                let stairs = step / steps_per_epoch.saturating_mul(stair as u64).max(1);
                factor.powf(stairs as f64)
            }
            Self::Cosine { warm_up } => {
                let (step, steps) = (step as f64, steps_per_epoch as f64 * epochs as f64);
                let rising = (warm_up * steps).round();
                if step < rising {
                    (step + 1.0) / rising
                } else {
                    0.5 + 0.5 * (PI * (step - rising) / (steps - rising)).cos()
                }
            }
        }
    }

    pub(crate) fn check(self) -> Result<()> {
        match self {
            Self::Constant => Ok(()),
            Self::Step { epochs, factor } => {
                Error::require(epochs > 0, "schedule's number of epochs", epochs, "at least 1")?;
                let falls = factor > 0.0 && factor <= 1.0;
                Error::require(falls, "schedule's factor", factor, "above 0 and at most 1")
            }
            Self::Cosine { warm_up } => Error::require_share("warm-up's share", warm_up),
        }
    }
}
