//! From a member's outputs to the mean of a target.

use nn_core::Loss;
use serde::{Deserialize, Serialize};

use crate::Scale;

/// What a member's outputs `z` stand for. Each link gives a mean in the target's
/// [`unit`](crate::Scale::unit), so that unlike members can be added up. Where a member has any but
/// the identity, the targets' offsets are 0.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "link", rename_all = "lowercase")]
pub enum Link {
    /// `z`
    Identity,
    /// `e^z`
    Log {
        /// Past this `k` the curve goes on along its tangent, `e^k (1 + z - k)`, so that an input
        /// far outside the training range cannot make the answer explode.
        knee: Option<f64>,
    },
    /// `sigmoid(z) / unit`
    Logit,
}

impl Link {
    /// The loss that a member with this link trains under, in a model that is scored by `loss`.
    pub(crate) fn loss(self, loss: Loss) -> Loss {
        match self {
            Self::Identity => loss,
            Self::Log { .. } if is_deviance(loss) => loss,
            Self::Log { .. } => Loss::Poisson,
            Self::Logit => Loss::BinaryCrossEntropy,
        }
    }

    /// From a value that was standardised by `scale` to the target of that loss.
    #[inline]
    pub(crate) fn target(self, value: f64, Scale { offset, unit }: Scale) -> f64 {
        match self {
            Self::Identity => value,
            Self::Log { .. } => (value + offset / unit).clamp(0.0, f64::INFINITY),
            Self::Logit => (value * unit + offset).clamp(0.0, 1.0),
        }
    }

    /// The `z` that gives such a standardised value, nearly enough to start from.
    pub(crate) fn output(self, value: f64, scale: Scale) -> f64 {
        let (mean, log) = (self.target(value, scale), |x: f64| x.max(1e-9).ln());
        match self {
            Self::Identity => mean,
            Self::Log { .. } => log(mean),
            Self::Logit => log(mean) - log(1.0 - mean),
        }
    }

    /// What turns a [mean](Self::mean) into a standardised value, when it is added.
    pub(crate) fn shift(self, scale: Scale) -> f64 {
        if self == Self::Identity { 0.0 } else { -scale.offset / scale.unit }
    }

    /// The mean, for a target of this `unit`.
    #[inline]
    pub(crate) fn mean(self, z: f64, unit: f64) -> f64 {
        match self {
            Self::Identity => z,
            Self::Log { knee: Some(knee) } if z > knee => knee.exp() * (1.0 + z - knee),
            Self::Log { .. } => z.exp(),
            Self::Logit => 1.0 / (1.0 + (-z).exp()) / unit,
        }
    }
}

/// Whether the loss reads the logarithm of a mean.
pub(crate) fn is_deviance(loss: Loss) -> bool {
    matches!(loss, Loss::Poisson | Loss::Tweedie { .. })
}
