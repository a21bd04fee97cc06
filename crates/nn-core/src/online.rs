//! What both kinds of network share when they learn online: a loss on the targets that are given,
//! and a step that is taken whole or not at all.

use ndarray::ArrayRef2;
use nn_kernels::Float;

use crate::restraint::sum_of_squares;
use crate::{Error, LossFunction, Memory, Optimizer, Result, UpdateRule};

/// Compares `y` with the `given` targets, fills `d_y`, and returns the sum of the rows' losses. An
/// output with no target adds nothing to either. `targets` and `terms` are scratch space.
#[inline(always)]
pub(crate) fn evaluate_given<F: Float>(
    loss: &(impl LossFunction<F> + ?Sized),
    y: &ArrayRef2<F>,
    given: &ArrayRef2<impl Into<Option<F>> + Copy>,
    [targets, terms, d_y]: [&mut ArrayRef2<F>; 3],
) -> Result<f64> {
    let (rows, columns) = y.dim();
    let mut stand_in = None;
    for row in 0..rows {
        for column in 0..columns {
            targets[[row, column]] = match (given[[row, column]].into(), stand_in) {
                (Some(target), _) if !target.is_finite() => {
                    return Err(Error::NotFinite { matrix: "targets", row, column });
                }
                (Some(target), _) | (None, Some(target)) => target,
                (None, None) => *stand_in.insert(stand_in_for_gaps(loss, given)?),
            };
        }
    }
    loss.check_targets(targets)?;
    loss.evaluate(y, targets, terms, d_y);

    let mut total = 0.0;
    for row in 0..rows {
        for column in 0..columns {
            match given[[row, column]].into() {
                Some(_) => total += terms[[row, column]].as_f64(),
                None => d_y[[row, column]] = F::zero(),
            }
        }
    }
    if total.is_finite() { Ok(total) } else { Err(Error::Overflow) }
}

/// A target to evaluate the gaps with, before their results are dropped. One of the given targets
/// is as sure to be in the loss's domain as any.
fn stand_in_for_gaps<F: Float>(
    loss: &(impl LossFunction<F> + ?Sized),
    given: &ArrayRef2<impl Into<Option<F>> + Copy>,
) -> Result<F> {
    // A loss that cannot score an output alone, such as cross-entropy, ties the row together.
    let allowed = "all given under a loss that ties the outputs together";
    Error::require(loss.check(1, None).is_ok(), "targets", None::<F>, allowed)?;
    Ok(given.iter().find_map(|&target| target.into()).unwrap_or_default())
}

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
            && sum_of_squares(gradient) <= F::of(SAFE_GRADIENT * SAFE_GRADIENT);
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

/// The sum is vectorised. It can overflow, so one that is not finite gets a second look.
fn all_finite<F: Float>(values: &[F]) -> bool {
    values.is_empty()
        || sum_of_squares(values).is_finite()
        || values.iter().all(|value| value.is_finite())
}
