//! A step that is taken whole or not at all.

use nn_kernels::Float;

use crate::engine::vectors::{all_finite, dot};
use crate::{Error, Memory, Optimizer, Result, UpdateRule};

/// Within these limits, no built-in rule can overflow. A moment is at most `g²` or `g / (1 - β)`,
/// and a step at most `2 rate g / ((1 - β) ε)`, or 2e27. Added to the largest `f32`, that is
/// lost in rounding.
const SAFE_GRADIENT: f64 = 1e9;
const SAFE_RATE: f64 = 1e3;
const SAFE_BETA: f64 = 0.999;
const SAFE_EPSILON: f64 = 1e-12;

/// The settings of online steps, and the part of an update rule's [`Memory`] that has a set size.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stepper {
    learning_rate: f64,
    steps: u64,
    shared: [f64; 2],
    /// Whether the rule, and every step that it remembers, kept within the safe limits.
    is_safe: bool,
}

impl Stepper {
    pub fn new<F>(rule: &dyn UpdateRule<F>, learning_rate: f64) -> Result<Self> {
        rule.check()?;
        let is_safe = rule.built_in().is_some_and(|rule| match rule {
            Optimizer::Normalized | Optimizer::Sgd => true,
            Optimizer::Momentum(beta) | Optimizer::Nesterov(beta) => beta <= SAFE_BETA,
            Optimizer::Adam(moments) | Optimizer::NAdam(moments) => {
                moments.beta1 <= SAFE_BETA && moments.epsilon >= SAFE_EPSILON
            }
        });
        let mut stepper = Self { learning_rate, steps: 0, shared: [0.0; 2], is_safe };
        stepper.set_learning_rate(learning_rate)?;
        Ok(stepper)
    }

    pub fn set_learning_rate(&mut self, learning_rate: f64) -> Result<()> {
        Error::require_positive("learning rate", learning_rate)?;
        self.learning_rate = learning_rate;
        Ok(())
    }

    /// Takes a step, unless it leaves a parameter or a moment that is not finite: an infinite
    /// moment would freeze its parameter for good. Each of the two comes with as much room again,
    /// from which a step outside the safe limits can be taken back, at up to 60% more time.
    #[inline(always)]
    pub fn step<F: Float>(
        &mut self,
        rule: &impl UpdateRule<F>,
        gradient: &[F],
        [parameters, old_parameters]: [&mut [F]; 2],
        [moments, old_moments]: [&mut [F]; 2],
    ) -> Result<()> {
        let is_safe = self.is_safe
            && self.learning_rate <= SAFE_RATE
            && dot(gradient, gradient) <= SAFE_GRADIENT * SAFE_GRADIENT;
        if !is_safe {
            old_parameters.copy_from_slice(parameters);
            old_moments.copy_from_slice(moments);
        }
        let (step, mut shared) = (self.steps + 1, self.shared);
        let memory = Memory { step, shared: &mut shared, moments };
        rule.update(self.learning_rate, parameters, gradient, memory);

        if is_safe || (all_finite(parameters) && all_finite(moments) && all_finite(&shared)) {
            (self.steps, self.shared, self.is_safe) = (step, shared, is_safe);
            return Ok(());
        }
        parameters.copy_from_slice(old_parameters);
        moments.copy_from_slice(old_moments);
        Err(Error::StepOverflow)
    }
}
