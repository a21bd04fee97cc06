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
/// /// The squared error, which counts this many times where the output is too low.
/// struct Lopsided(f32);
///
/// impl LossFunction<f32> for Lopsided {
///     fn evaluate(
///         &self,
///         y: &ArrayRef2<f32>,
///         t: &ArrayRef2<f32>,
///         terms: &mut ArrayRef2<f32>,
///         d_y: &mut ArrayRef2<f32>,
///     ) {
///         zip([terms, d_y], [y, t], |_, [y, t]| {
///             let weight = if y < t { self.0 } else { 1.0 };
///             [weight * (y - t) * (y - t), 2.0 * weight * (y - t)]
///         });
///     }
/// }
///
/// let trainer = nn_core::Trainer::<f32>::new().loss(Lopsided(3.0));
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
    /// The deviance `2 (t ln(t / m) - t + m)`, for counts. The output layer is an identity, and gives
    /// the logarithm of the mean: `m = e^z`.
    Poisson,
    /// Likewise for amounts that are often 0:
    /// `2 (t^(2 - p) / ((1 - p) (2 - p)) - t m^(1 - p) / (1 - p) + m^(2 - p) / (2 - p))`.
    Tweedie {
        /// `p`, between 1 and 2, where the variance grows as `m^p`; usually 1.5.
        power: f64,
    },
    /// `q (t - y)` below the target and `(1 - q) (y - t)` above it, which is least at that quantile.
    Quantile {
        /// `q`, between 0 and 1; usually the median's 0.5.
        level: f64,
    },
}

names! { Loss, "loss":
    "squared" => Self::Squared,
    "summed-squared" => Self::SummedSquared,
    "absolute" => Self::Absolute,
    "huber" => Self::Huber { delta: 1.0 },
    "binary-cross-entropy" => Self::BinaryCrossEntropy,
    "cross-entropy" => Self::CrossEntropy,
    "poisson" => Self::Poisson,
    "tweedie" => Self::Tweedie { power: 1.5 },
    "quantile" => Self::Quantile { level: 0.5 },
    ; Huber { delta }, Tweedie { power }, Quantile { level }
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
            // ln(m) is z, and dz = 2 (m - t).
            Self::Poisson => {
                kernels::exp(y, d_y);
                zip([terms, d_y], [y, t], move |[_, m], [z, t]| {
                    let log_ratio = if t > zero { t.ln() - z } else { zero };
                    [share * two * (t * log_ratio - t + m), share * two * flush(m - t)]
                });
            }
            // With r = m^(1 - p), dz = 2 r (m - t).
            Self::Tweedie { power } => {
                let (a, b) = (F::of(1.0 - power), F::of(2.0 - power));
                zip([&mut *terms], [y], move |_, [z]| [a * z]);
                kernels::exp(terms, d_y);
                kernels::exp(y, terms);
                zip([terms, d_y], [t], move |[m, r], [t]| {
                    let half = t.powf(b) / (a * b) - t * r / a + m * r / b;
                    [share * two * half, share * two * flush(r * (m - t))]
                });
            }
            Self::Quantile { level } => zip([terms, d_y], [y, t], move |_, [y, t]| {
                let slope = share * F::of(if y < t { -level } else { 1.0 - level });
                [slope * (y - t), if y == t { zero } else { slope }]
            }),
        }
    }

    fn built_in(&self) -> Option<Loss> {
        Some(*self)
    }

    fn reads_logits(&self) -> bool {
        use Loss::{BinaryCrossEntropy, CrossEntropy, Poisson, Tweedie};
        matches!(self, BinaryCrossEntropy | CrossEntropy | Poisson | Tweedie { .. })
    }

    fn averages_rows(&self) -> bool {
        *self != Self::SummedSquared
    }

    fn check(&self, outputs: usize, activation: Option<Activation>) -> Result<()> {
        let built_in = match *self {
            Self::Huber { delta } => return Error::require_positive("Huber loss's delta", delta),
            Self::Quantile { level } => {
                let fits = level > 0.0 && level < 1.0;
                return Error::require(fits, "quantile", level, "between 0 and 1");
            }
            Self::Tweedie { power } if !(power > 1.0 && power < 2.0) => {
                return Error::require(false, "Tweedie loss's power", power, "between 1 and 2");
            }
            Self::Poisson | Self::Tweedie { .. } => Activation::Identity,
            Self::BinaryCrossEntropy => Activation::Sigmoid,
            Self::CrossEntropy => Activation::Softmax,
            _ => return Ok(()),
        };
        // Any other would turn the trained logits into answers that mean nothing.
        let activation = activation.unwrap_or(built_in);
        let fits = activation == built_in || activation == Activation::Identity;
        let or_identity = if built_in == Activation::Identity { "" } else { " or identity" };
        let allowed = format_args!("{built_in}{or_identity} under {self}");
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
        let (most, range) = match self {
            Self::Poisson | Self::Tweedie { .. } => (F::infinity(), "at least 0"),
            _ => (F::one(), "from 0 to 1"),
        };
        // A scan that cannot stop early is vectorised.
        let fits = |t: F| (F::zero() <= t) & (t <= most);
        let all_in_range = targets.fold(true, |all, &t| all & fits(t));
        for (index, row) in targets.rows().into_iter().enumerate() {
            let found = format_args!("{row} in row {index}");
            let in_range = all_in_range || row.iter().all(|&t| fits(t));
            Error::require(in_range, "targets", found, format_args!("{range} under {self}"))?;
            let whole = *self != Self::CrossEntropy || (row.sum().as_f64() - 1.0).abs() < 1e-3;
            Error::require(whole, "targets", found, "shares that add up to 1 under cross-entropy")?;
        }
        Ok(())
    }
}
