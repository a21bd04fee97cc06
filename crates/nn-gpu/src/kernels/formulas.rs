//! nn-core's activations and losses, one value at a time.

use cubecl::prelude::*;
use nn_core::{Activation, Loss};

const LEAK: f32 = Activation::LEAK as f32;
const SELU_LAMBDA: f32 = Activation::SELU_LAMBDA as f32;
const SELU_FLOOR: f32 = (Activation::SELU_LAMBDA * Activation::SELU_ALPHA) as f32;

/// A [`Loss`] in a form that can key a compiled kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Objective {
    Squared,
    SummedSquared,
    Absolute,
    Huber { delta_bits: u32 },
    BinaryCrossEntropy,
    CrossEntropy,
}

impl From<Loss> for Objective {
    fn from(loss: Loss) -> Self {
        match loss {
            Loss::Squared => Self::Squared,
            Loss::SummedSquared => Self::SummedSquared,
            Loss::Absolute => Self::Absolute,
            Loss::Huber { delta } => Self::Huber { delta_bits: (delta as f32).to_bits() },
            Loss::BinaryCrossEntropy => Self::BinaryCrossEntropy,
            Loss::CrossEntropy => Self::CrossEntropy,
        }
    }
}

impl Objective {
    pub(super) fn reads_logits(self) -> bool {
        matches!(self, Self::BinaryCrossEntropy | Self::CrossEntropy)
    }

    /// Each output's share of its row's loss.
    pub(super) fn share(self, outputs: usize) -> f32 {
        if matches!(self, Self::SummedSquared | Self::CrossEntropy) {
            1.0
        } else {
            1.0 / outputs as f32
        }
    }

    fn delta(self) -> f32 {
        if let Self::Huber { delta_bits } = self { f32::from_bits(delta_bits) } else { 0.0 }
    }
}

#[cube]
fn sigmoid(z: f32) -> f32 {
    1.0 / (1.0 + f32::exp(-z))
}

#[cube]
fn softplus(z: f32) -> f32 {
    select(z < 0.0, 0.0, z) + f32::log1p(f32::exp(-f32::abs(z)))
}

/// `f(z)`. Softmax needs the whole row, so its callers see to it.
#[cube]
pub(super) fn activate(z: f32, #[comptime] activation: Activation) -> f32 {
    match activation {
        Activation::Identity | Activation::Softmax => z,
        // Some drivers compute tanh from exponentials, which overflow.
        Activation::Tanh => f32::tanh(select(z > 10.0, 10.0, select(z < -10.0, -10.0, z))),
        Activation::Sigmoid => sigmoid(z),
        Activation::Relu => select(z < 0.0, 0.0, z),
        Activation::LeakyRelu => select(z < 0.0, LEAK * z, z),
        Activation::Selu => select(z > 0.0, SELU_LAMBDA * z, SELU_FLOOR * (f32::exp(z) - 1.0)),
        Activation::Silu => z * sigmoid(z),
        Activation::Softplus => softplus(z),
    }
}

/// `f'(z)`, from `a = f(z)`. Only SiLU reads `z`.
#[cube]
pub(super) fn slope(z: f32, a: f32, #[comptime] activation: Activation) -> f32 {
    match activation {
        Activation::Identity | Activation::Softmax => 1.0_f32.runtime(),
        Activation::Tanh => 1.0 - a * a,
        Activation::Sigmoid => a * (1.0 - a),
        Activation::Relu => select(a > 0.0, 1.0, 0.0),
        Activation::LeakyRelu => select(a > 0.0, 1.0, LEAK),
        Activation::Selu => select(a > 0.0, SELU_LAMBDA, a + SELU_FLOOR),
        Activation::Silu => sigmoid(z) + a * (1.0 - sigmoid(z)),
        Activation::Softplus => 1.0 - f32::exp(-a),
    }
}

/// One output's term of the loss and its derivative, before the output's share is applied.
/// `y` is the output, or the logit for binary cross-entropy, or `ln(p)` for cross-entropy.
#[cube]
pub(super) fn compare(y: f32, t: f32, #[comptime] objective: Objective) -> (f32, f32) {
    let error = y - t;
    if comptime![objective == Objective::CrossEntropy] {
        (-t * y, f32::exp(y) - t)
    } else if comptime![objective == Objective::BinaryCrossEntropy] {
        (softplus(y) - t * y, sigmoid(y) - t)
    } else if comptime![objective == Objective::Absolute] {
        (f32::abs(error), select(error > 0.0, 1.0, select(error < 0.0, -1.0, 0.0)))
    } else if comptime![matches!(objective, Objective::Huber { .. })] {
        let delta = comptime![objective.delta()];
        let slope = clamp(error, comptime![-delta], delta);
        (slope * (error - 0.5 * slope), slope)
    } else {
        (error * error, 2.0 * error)
    }
}
