//! Losses, each with its derivative.

use ndarray::ArrayRef2;
use nn_kernels::{self as kernels, Float, zip};

use crate::engine::vectors::flush;
use crate::names::names;
use crate::{Activation, Error, Result};

/// A loss, applied to a whole matrix of outputs at a time.
///
/// ```
/// use nn_core::{LossFunction, kernels::zip, ndarray::ArrayRef2};
///
/// /// Makes a network predict this quantile of its target.
/// struct Pinball(f32);
///
/// impl LossFunction<f32> for Pinball {
///     fn evaluate(
///         &self,
///         y: &ArrayRef2<f32>,
///         t: &ArrayRef2<f32>,
///         terms: &mut ArrayRef2<f32>,
///         d_y: &mut ArrayRef2<f32>,
///     ) {
///         zip([terms, d_y], [y, t], |_, [y, t]| {
///             let slope = if y > t { 1.0 - self.0 } else { -self.0 };
///             [slope * (y - t), slope]
///         });
///     }
/// }
///
/// let trainer = nn_core::Trainer::<f32>::new().loss(Pinball(0.9));
/// ```
pub trait LossFunction<F>: Send + Sync {
    /// Compares outputs `y` with targets `t`. Fills `terms` so that each row adds up to that row's
    /// loss, and `d_y` with that loss's derivative. All four have one shape.
    fn evaluate(
        &self,
        y: &ArrayRef2<F>,
        t: &ArrayRef2<F>,
        terms: &mut ArrayRef2<F>,
        d_y: &mut ArrayRef2<F>,
    );

    /// Whether `y` is the last layer's `Z` rather than its `A`. Such a loss has the output
    /// activation built in, which keeps it exact where probabilities round to 0 or 1.
    fn reads_logits(&self) -> bool {
        false
    }

    /// Whether a batch's gradient is the mean of its rows' gradients, or else their sum.
    fn averages_rows(&self) -> bool {
        true
    }

    /// Refuses settings that are out of range, and an output layer that it cannot serve, given
    /// that layer's width and its activation if that is built in.
    fn check(&self, outputs: usize, activation: Option<Activation>) -> Result<()> {
        let _ = (outputs, activation);
        Ok(())
    }

    /// Refuses targets that it is not defined for.
    fn check_targets(&self, targets: &ArrayRef2<F>) -> Result<()> {
        let _ = targets;
        Ok(())
    }

    /// Which built-in loss this is, if any, for a method that has its own formulas.
    fn built_in(&self) -> Option<Loss> {
        None
    }
}

/// The built-in losses. Unless said otherwise, each is a mean over outputs and over rows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Loss {
    /// `(y - t)²`
    Squared,
    /// `(y - t)²`, summed over outputs and over rows.
    SummedSquared,
    /// `|y - t|`
    Absolute,
    /// `(y - t)² / 2` within `delta` of the target, and a straight line beyond.
    Huber {
        /// Where the parabola ends; usually 1.
        delta: f64,
    },
    /// `-t ln(p) - (1 - t) ln(1 - p)`, where `p = sigmoid(z)`; for a sigmoid output layer
    /// and targets from 0 to 1.
    BinaryCrossEntropy,
    /// `-sum(t ln(p))` along the row, where `p = softmax(z)`; for a softmax output layer.
    /// Each row of targets must add up to 1.
    CrossEntropy,
}

names! { Loss, "loss":
    "squared" => Self::Squared,
    "summed-squared" => Self::SummedSquared,
    "absolute" => Self::Absolute,
    "huber" => Self::Huber { delta: 1.0 },
    "binary-cross-entropy" => Self::BinaryCrossEntropy,
    "cross-entropy" => Self::CrossEntropy,
}

impl<F: Float> LossFunction<F> for Loss {
    fn evaluate(
        &self,
        y: &ArrayRef2<F>,
        t: &ArrayRef2<F>,
        terms: &mut ArrayRef2<F>,
        d_y: &mut ArrayRef2<F>,
    ) {
        let (zero, half, two) = (F::zero(), F::of(0.5), F::of(2.0));
        // Each output's share of its row's loss.
        let is_whole = y.ncols() == 1 || *self == Self::SummedSquared;
        let share = if is_whole { F::one() } else { F::of(1.0 / y.ncols() as f64) };
        match *self {
            Self::Squared | Self::SummedSquared => zip([terms, d_y], [y, t], move |_, [y, t]| {
                [share * (y - t) * (y - t), share * two * (y - t)]
            }),
            Self::Absolute => zip([terms, d_y], [y, t], move |_, [y, t]| {
                [share * (y - t).abs(), if y == t { zero } else { share.copysign(y - t) }]
            }),
            // The slope is the error, cut off at delta.
            Self::Huber { delta } => zip([terms, d_y], [y, t], move |_, [y, t]| {
                let slope = (y - t).abs().min(F::of(delta)).copysign(y - t);
                [share * slope * (y - t - half * slope), share * slope]
            }),
            // In terms of the logit, the loss is softplus(z) - t z, and dz = p - t.
            Self::BinaryCrossEntropy => {
                kernels::softplus(y, terms);
                kernels::sigmoid(y, d_y);
                zip([terms, d_y], [y, t], move |[softplus, p], [z, t]| {
                    [share * (softplus - t * z), share * flush(p - t)]
                });
            }
            // Here too, dz = p - t.
            Self::CrossEntropy => {
                kernels::log_softmax(y, terms);
                kernels::exp(terms, d_y);
                zip([terms, d_y], [t], |[log_p, p], [t]| [-t * log_p, flush(p - t)]);
            }
        }
    }

    fn built_in(&self) -> Option<Loss> {
        Some(*self)
    }

    fn reads_logits(&self) -> bool {
        matches!(self, Self::BinaryCrossEntropy | Self::CrossEntropy)
    }

    fn averages_rows(&self) -> bool {
        *self != Self::SummedSquared
    }

    fn check(&self, outputs: usize, activation: Option<Activation>) -> Result<()> {
        let built_in = match *self {
            Self::Huber { delta } => return Error::require_positive("Huber loss's delta", delta),
            Self::BinaryCrossEntropy => Activation::Sigmoid,
            Self::CrossEntropy => Activation::Softmax,
            _ => return Ok(()),
        };
        // Any other would turn the trained logits into answers that mean nothing.
        let activation = activation.unwrap_or(built_in);
        let fits = activation == built_in || activation == Activation::Identity;
        let allowed = format_args!("{built_in} or identity under {self}");
        Error::require(fits, "output activation", format_args!("{activation}"), allowed)?;
        // The softmax of a lone output is always 1, so nothing would be learned.
        let allowed = "one for each class under cross-entropy (one takes binary-cross-entropy)";
        Error::require(
            outputs > 1 || *self != Self::CrossEntropy,
            "number of outputs",
            outputs,
            allowed,
        )
    }

    fn check_targets(&self, targets: &ArrayRef2<F>) -> Result<()> {
        if !LossFunction::<F>::reads_logits(self) {
            return Ok(());
        }
        // A scan that cannot stop early is vectorised.
        let is_share = |t: F| (F::zero() <= t) & (t <= F::one());
        let all_in_range = targets.fold(true, |all, &t| all & is_share(t));
        for (index, row) in targets.rows().into_iter().enumerate() {
            let found = format_args!("{row} in row {index}");
            let in_range = all_in_range || row.iter().all(|&t| is_share(t));
            Error::require(in_range, "targets", found, format_args!("from 0 to 1 under {self}"))?;
            let whole = *self != Self::CrossEntropy || (row.sum().as_f64() - 1.0).abs() < 1e-3;
            Error::require(whole, "targets", found, "shares that add up to 1 under cross-entropy")?;
        }
        Ok(())
    }
}
