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
    Poisson,
    Tweedie { power_bits: u32 },
    Quantile { level_bits: u32 },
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
            Loss::Poisson => Self::Poisson,
            Loss::Tweedie { power } => Self::Tweedie { power_bits: (power as f32).to_bits() },
            Loss::Quantile { level } => Self::Quantile { level_bits: (level as f32).to_bits() },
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

    /// Its delta, power or level.
    fn setting(self) -> f32 {
        match self {
            Self::Huber { delta_bits: bits }
            | Self::Tweedie { power_bits: bits }
            | Self::Quantile { level_bits: bits } => f32::from_bits(bits),
            _ => 0.0,
        }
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

/// One output's term of the loss and its derivative, before the output's share is applied. Both are 0
/// for a blank target. Shaders may assume that no value is NaN, so its bits tell it.
#[cube]
pub(super) fn compare(y: f32, t: f32, #[comptime] objective: Objective) -> (f32, f32) {
    let is_blank = (u32::reinterpret(t) & 0x7fff_ffff) > 0x7f80_0000;
    let (term, d_y) = compare_given(y, t, objective);
    (select(is_blank, 0.0, term), select(is_blank, 0.0, d_y))
}

/// `y` is the output, or the logit for binary cross-entropy, or `ln(p)` for cross-entropy.
#[cube]
fn compare_given(y: f32, t: f32, #[comptime] objective: Objective) -> (f32, f32) {
    let error = y - t;
    if comptime![objective == Objective::CrossEntropy] {
        (-t * y, f32::exp(y) - t)
    } else if comptime![objective == Objective::BinaryCrossEntropy] {
        (softplus(y) - t * y, sigmoid(y) - t)
    } else if comptime![objective == Objective::Absolute] {
        (f32::abs(error), select(error > 0.0, 1.0, select(error < 0.0, -1.0, 0.0)))
    } else if comptime![matches!(objective, Objective::Huber { .. })] {
        let delta = comptime![objective.setting()];
        let slope = clamp(error, comptime![-delta], delta);
        (slope * (error - 0.5 * slope), slope)
    } else if comptime![objective == Objective::Poisson] {
        let mean = f32::exp(y);
        (2.0 * (select(t > 0.0, t * (f32::ln(t) - y), 0.0) - t + mean), 2.0 * (mean - t))
    } else if comptime![matches!(objective, Objective::Tweedie { .. })] {
        let a = comptime![1.0 - objective.setting()];
        let b = comptime![2.0 - objective.setting()];
        let (of_a, of_b) = (f32::exp(a * y), f32::exp(b * y));
        let constant = select(t > 0.0, f32::exp(b * f32::ln(t)) / comptime![a * b], 0.0);
        (2.0 * (constant - t * of_a / a + of_b / b), 2.0 * (of_b - t * of_a))
    } else if comptime![matches!(objective, Objective::Quantile { .. })] {
        let level = comptime![objective.setting()];
        let slope = select(error < 0.0, comptime![-level], comptime![1.0 - level]);
        (slope * error, select(error == 0.0, 0.0, slope))
    } else {
        (error * error, 2.0 * error)
    }
}
