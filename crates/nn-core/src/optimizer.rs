//! Update rules. The Adam family and momentum follow PyTorch's conventions.

use nn_kernels::{Float, largest_magnitude, zip_slices};

use crate::names::names;
use crate::vectors::{add_scaled, flush};
use crate::{Error, Result};

/// How parameters move, given their gradient. The rule holds settings only; what it remembers
/// between steps is lent to it as [`Memory`].
///
/// ```
/// use nn_core::{Memory, UpdateRule, kernels::zip_slices};
///
/// struct AdaGrad;
///
/// impl UpdateRule<f32> for AdaGrad {
///     fn moments(&self) -> usize {
///         1
///     }
///
///     fn update(&self, rate: f64, parameters: &mut [f32], gradient: &[f32], memory: Memory<f32>) {
///         let [squares] = memory.into_moments(parameters.len());
///         zip_slices([parameters, squares], [gradient], move |[p, squares], [g]| {
///             let squares = squares + g * g;
///             [p - rate as f32 * g / (squares.sqrt() + 1e-10), squares]
///         });
///     }
/// }
///
/// let trainer = nn_core::Trainer::<f32>::new().optimizer(AdaGrad);
/// ```
pub trait UpdateRule<F>: Send + Sync {
    /// How many numbers it remembers for each parameter.
    fn moments(&self) -> usize;

    /// Moves `parameters` one step at the learning rate `rate`.
    fn update(&self, rate: f64, parameters: &mut [F], gradient: &[F], memory: Memory<'_, F>);

    /// Refuses settings that are out of range.
    fn check(&self) -> Result<()> {
        Ok(())
    }

    /// Which built-in rule this is, if any, for a method that has its own formulas.
    fn built_in(&self) -> Option<Optimizer> {
        None
    }
}

/// What an update rule remembers between steps. Everything starts at zero.
#[derive(Debug)]
pub struct Memory<'a, F> {
    /// The number of this step, counted from 1.
    pub step: u64,
    /// Running values that all parameters share.
    pub shared: &'a mut [f64; 2],
    /// [`UpdateRule::moments`] equal blocks, each at least as long as the parameters.
    pub moments: &'a mut [F],
}

impl<'a, F> Memory<'a, F> {
    /// The `N` blocks of moments, each cut to the number of parameters.
    #[inline(always)]
    pub fn into_moments<const N: usize>(self, parameters: usize) -> [&'a mut [F]; N] {
        let (len, mut rest) = (self.moments.len() / N, self.moments);
        std::array::from_fn(|_| &mut rest.split_off_mut(..len).expect("N blocks fit")[..parameters])
    }
}

/// The built-in update rules. Below, `p` is a parameter and `g` its gradient.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Optimizer {
    /// Normalized descent: `p -= rate g / max(largest |g|, 0.02)`, so that no parameter moves by
    /// more than the rate.
    Normalized,
    /// `p -= rate g`
    Sgd,
    /// `v = momentum v + g`, then `p -= rate v`.
    Momentum(f64),
    /// `v = momentum v + g`, then `p -= rate (g + momentum v)`.
    Nesterov(f64),
    /// `p -= rate m / (sqrt(v) + epsilon)`, where `m` and `v` are running means of `g` and `g²`,
    /// corrected for having started at zero. With
    /// [`Trainer::weight_decay`](crate::Trainer::weight_decay), it is AdamW.
    Adam(Moments),
    /// Adam with Nesterov's look ahead, and a momentum that warms up from half of `beta1`.
    NAdam(Moments),
}

/// The settings of the Adam family.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Moments {
    /// How much of the running mean of `g` survives a step.
    pub beta1: f64,
    /// How much of the running mean of `g²` survives a step.
    pub beta2: f64,
    /// Added outside the square root.
    pub epsilon: f64,
}

impl Moments {
    /// 0.9, 0.999 and 1e-8.
    pub const USUAL: Self = Self { beta1: 0.9, beta2: 0.999, epsilon: 1e-8 };
}

names! { Optimizer, "optimizer":
    "normalized" => Self::Normalized,
    "sgd" => Self::Sgd,
    "momentum" => Self::Momentum(0.9),
    "nesterov" => Self::Nesterov(0.9),
    "adam" => Self::ADAM,
    "nadam" => Self::NAdam(Moments::USUAL),
}

impl Optimizer {
    /// Adam with its usual settings.
    pub const ADAM: Self = Self::Adam(Moments::USUAL);
    /// The least that normalized descent divides by.
    pub const NORMALIZED_FLOOR: f64 = 0.02;
}

impl<F: Float> UpdateRule<F> for Optimizer {
    fn moments(&self) -> usize {
        match self {
            Self::Normalized | Self::Sgd => 0,
            Self::Momentum(_) | Self::Nesterov(_) => 1,
            Self::Adam(_) | Self::NAdam(_) => 2,
        }
    }

    fn update(&self, rate: f64, parameters: &mut [F], gradient: &[F], memory: Memory<'_, F>) {
        match *self {
            Self::Normalized => {
                let largest = largest_magnitude(gradient).as_f64();
                add_scaled(parameters, -rate / largest.max(Self::NORMALIZED_FLOOR), gradient);
            }
            Self::Sgd => add_scaled(parameters, -rate, gradient),
            Self::Momentum(momentum) | Self::Nesterov(momentum) => {
                let [of_g, of_v] = match self {
                    Self::Nesterov(_) => [rate, rate * momentum].map(F::of),
                    _ => [0.0, rate].map(F::of),
                };
                let ([v], momentum) = (memory.into_moments(parameters.len()), F::of(momentum));
                zip_slices([parameters, v], [gradient], move |[p, v], [g]| {
                    let v = flush(momentum * v + g);
                    [p - (of_g * g + of_v * v), v]
                });
            }
            Self::Adam(moments) => {
                let correction = correct(&mut memory.shared[0], moments.beta1);
                let step = AdamStep { of_g: 0.0, of_m: rate / correction };
                step.take(moments, parameters, gradient, memory);
            }
            Self::NAdam(moments) => {
                // μ(t) = β1 (1 - 0.96^(0.004 t) / 2), for this step and the next.
                let cooling = (0.96_f64.ln() * 0.004 * memory.step as f64).exp();
                let now = moments.beta1 * (1.0 - 0.5 * cooling);
                let next = moments.beta1 * (1.0 - 0.5 * cooling * 0.96_f64.powf(0.004));
                // g is corrected by 1 - μ(1) ... μ(t), and m by 1 - μ(1) ... μ(t + 1).
                let mut correction = correct(&mut memory.shared[0], now);
                let of_g = rate * (1.0 - now) / correction;
                let of_m = rate * next / correct(&mut correction, next);
                AdamStep { of_g, of_m }.take(moments, parameters, gradient, memory);
            }
        }
    }

    fn built_in(&self) -> Option<Optimizer> {
        Some(*self)
    }

    fn check(&self) -> Result<()> {
        match *self {
            Self::Normalized | Self::Sgd => Ok(()),
            Self::Momentum(momentum) | Self::Nesterov(momentum) => {
                Error::require_share("momentum", momentum)
            }
            Self::Adam(moments) | Self::NAdam(moments) => {
                Error::require_share("beta1", moments.beta1)?;
                Error::require_share("beta2", moments.beta2)?;
                Error::require_positive("epsilon", moments.epsilon)
            }
        }
    }
}

/// Advances `1 - β^t`, by which a running mean that started at zero falls short. It is itself the
/// running mean of a constant 1.
#[inline(always)]
fn correct(correction: &mut f64, beta: f64) -> f64 {
    *correction = beta * *correction + (1.0 - beta);
    *correction
}

/// The step that the Adam family shares:
///
/// ```text
/// m = β1 m + (1 - β1) g
/// v = β2 v + (1 - β2) g²
/// p = p - (of_g g + of_m m) / (sqrt(v / (1 - β2^t)) + ε)
/// ```
struct AdamStep {
    of_g: f64,
    of_m: f64,
}

impl AdamStep {
    #[inline(always)]
    fn take<F: Float>(self, moments: Moments, p: &mut [F], g: &[F], memory: Memory<'_, F>) {
        let Moments { beta1, beta2, epsilon } = moments;
        let correction = F::of(1.0 / correct(&mut memory.shared[1], beta2));
        let [of_g, of_m, epsilon] = [self.of_g, self.of_m, epsilon].map(F::of);
        let [old1, new1, old2, new2] = [beta1, 1.0 - beta1, beta2, 1.0 - beta2].map(F::of);
        let [m, v] = memory.into_moments(p.len());
        zip_slices([p, m, v], [g], move |[p, m, v], [g]| {
            let m = flush(old1 * m + new1 * g);
            let v = flush(old2 * v + new2 * g * g);
            [p - (of_g * g + of_m * m) / ((correction * v).sqrt() + epsilon), m, v]
        });
    }
}
