//! Update rules. The Adam family and momentum follow PyTorch's conventions.

use nn_kernels::{Float, largest_magnitude, zip_slices};

use crate::engine::vectors::{add_scaled, flush};
use crate::names::names;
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
            Self::Momentum(beta) => momentum(rate, beta, parameters, gradient, memory),
            Self::Nesterov(beta) => nesterov(rate, beta, parameters, gradient, memory),
            Self::Adam(moments) => adam(rate, moments, parameters, gradient, memory),
            Self::NAdam(moments) => nadam(rate, moments, parameters, gradient, memory),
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

// Each rule is one pass over the parameters. Factors that they all share are multiplied out before
// it, in `f64`.

/// ```text
/// v = β v + g
/// p = p - rate v
/// ```
#[inline(always)]
fn momentum<F: Float>(rate: f64, beta: f64, p: &mut [F], g: &[F], memory: Memory<'_, F>) {
    let (rate, beta) = (F::of(rate), F::of(beta));
    let [v] = memory.into_moments(p.len());
    zip_slices([p, v], [g], move |[p, v], [g]| {
        let v = flush(beta * v + g);
        [p - rate * v, v]
    });
}

/// ```text
/// v = β v + g
/// p = p - rate (g + β v)
/// ```
#[inline(always)]
fn nesterov<F: Float>(rate: f64, beta: f64, p: &mut [F], g: &[F], memory: Memory<'_, F>) {
    let rate_beta = F::of(rate * beta);
    let (rate, beta) = (F::of(rate), F::of(beta));
    let [v] = memory.into_moments(p.len());
    zip_slices([p, v], [g], move |[p, v], [g]| {
        let v = flush(beta * v + g);
        [p - (rate * g + rate_beta * v), v]
    });
}

/// Kingma and Ba, "Adam: A Method for Stochastic Optimization". `m` and `v̂` are as in
/// [`adam_step`].
///
/// ```text
/// m̂ = m / (1 - β1^t)
/// p = p - rate m̂ / (sqrt(v̂) + ε)
/// ```
#[inline(always)]
fn adam<F: Float>(rate: f64, moments: Moments, p: &mut [F], g: &[F], memory: Memory<'_, F>) {
    let bias_correction1 = advance_correction(&mut memory.shared[0], moments.beta1);
    let step_size = F::of(rate / bias_correction1);
    adam_step(moments, p, g, memory, move |m, _| step_size * m);
}

/// Dozat, "Incorporating Nesterov Momentum into Adam". `m` and `v̂` are as in [`adam_step`].
///
/// ```text
/// μ(t) = β1 (1 - 0.96^(0.004 t) / 2)
/// m̂ = (1 - μ(t)) g / (1 - μ(1) ... μ(t)) + μ(t + 1) m / (1 - μ(1) ... μ(t + 1))
/// p = p - rate m̂ / (sqrt(v̂) + ε)
/// ```
#[inline(always)]
fn nadam<F: Float>(rate: f64, moments: Moments, p: &mut [F], g: &[F], memory: Memory<'_, F>) {
    let (beta1, t) = (moments.beta1, memory.step as f64);
    let decay = (0.96_f64.ln() * 0.004 * t).exp();
    let mu = beta1 * (1.0 - 0.5 * decay);
    let mu_next = beta1 * (1.0 - 0.5 * decay * 0.96_f64.powf(0.004));
    let mut bias_correction = advance_correction(&mut memory.shared[0], mu);
    let rate_g = F::of(rate * (1.0 - mu) / bias_correction);
    let rate_m = F::of(rate * mu_next / advance_correction(&mut bias_correction, mu_next));
    adam_step(moments, p, g, memory, move |m, g| rate_g * g + rate_m * m);
}

/// The step that Adam and NAdam share. They differ in `rate m̂`, a function of `m` and `g`.
///
/// ```text
/// m = β1 m + (1 - β1) g
/// v = β2 v + (1 - β2) g²
/// v̂ = v / (1 - β2^t)
/// p = p - rate m̂ / (sqrt(v̂) + ε)
/// ```
#[inline(always)]
fn adam_step<F: Float>(
    moments: Moments,
    p: &mut [F],
    g: &[F],
    memory: Memory<'_, F>,
    rate_m_hat: impl Fn(F, F) -> F + Sync + Copy,
) {
    let Moments { beta1, beta2, epsilon } = moments;
    let unbias = F::of(1.0 / advance_correction(&mut memory.shared[1], beta2));
    let (beta1, one_minus_beta1) = (F::of(beta1), F::of(1.0 - beta1));
    let (beta2, one_minus_beta2) = (F::of(beta2), F::of(1.0 - beta2));
    let epsilon = F::of(epsilon);
    let [m, v] = memory.into_moments(p.len());
    zip_slices([p, m, v], [g], move |[p, m, v], [g]| {
        let m = flush(beta1 * m + one_minus_beta1 * g);
        let v = flush(beta2 * v + one_minus_beta2 * g * g);
        let v_hat = unbias * v;
        [p - rate_m_hat(m, g) / (v_hat.sqrt() + epsilon), m, v]
    });
}

/// Advances the bias correction `1 - β^t`, by which a running mean that started at zero falls
/// short. It is itself the running mean of a constant 1.
#[inline(always)]
fn advance_correction(correction: &mut f64, beta: f64) -> f64 {
    *correction = beta * *correction + (1.0 - beta);
    *correction
}
