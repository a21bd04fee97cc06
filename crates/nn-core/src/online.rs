//! What both kinds of network share when they learn online: a loss on the targets that are given,
//! and a step that is taken whole or not at all.

use ndarray::{ArrayRef2, aview_mut1};
use nn_kernels::{Float, Store, as_matrix, sum_rows};

use crate::{Error, LossFunction, Memory, Result, UpdateRule};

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

/// The settings of online steps, and the part of an update rule's [`Memory`] that has a set size.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stepper {
    learning_rate: f64,
    steps: u64,
    shared: [f64; 2],
}

impl Stepper {
    pub fn new<F>(rule: &dyn UpdateRule<F>, learning_rate: f64) -> Result<Self> {
        rule.check()?;
        let mut stepper = Self { learning_rate, steps: 0, shared: [0.0; 2] };
        stepper.set_learning_rate(learning_rate)?;
        Ok(stepper)
    }

    pub fn set_learning_rate(&mut self, learning_rate: f64) -> Result<()> {
        Error::require_positive("learning rate", learning_rate)?;
        self.learning_rate = learning_rate;
        Ok(())
    }

    /// Takes a step, and takes it back if it leaves a parameter or a moment that is not finite:
    /// an infinite moment would freeze its parameter for good. Each of the two comes with as much
    /// room again to keep its old values in.
    #[inline(always)]
    pub fn step<F: Float>(
        &mut self,
        rule: &impl UpdateRule<F>,
        gradient: &[F],
        [parameters, old_parameters]: [&mut [F]; 2],
        [moments, old_moments]: [&mut [F]; 2],
    ) -> Result<()> {
        old_parameters.copy_from_slice(parameters);
        old_moments.copy_from_slice(moments);
        let (step, mut shared) = (self.steps + 1, self.shared);
        let memory = Memory { step, shared: &mut shared, moments };
        rule.update(self.learning_rate, parameters, gradient, memory);

        if all_finite(parameters) && all_finite(moments) && shared.iter().all(|x| x.is_finite()) {
            (self.steps, self.shared) = (step, shared);
            return Ok(());
        }
        parameters.copy_from_slice(old_parameters);
        moments.copy_from_slice(old_moments);
        let allowed = "finite (lower the learning rate, or scale the data)";
        Error::require(false, "result of a step", format_args!("infinite or NaN"), allowed)
    }
}

/// A finite sum has only finite terms, and a sum runs on the widest vectors. It can also overflow,
/// so one that is not finite gets a second look.
#[inline(always)]
fn all_finite<F: Float>(values: &[F]) -> bool {
    let mut sum = [F::zero()];
    if !values.is_empty() {
        sum_rows(&as_matrix(values, values.len(), 1), &mut aview_mut1(&mut sum), Store::Replace);
    }
    sum[0].is_finite() || values.iter().all(|value| value.is_finite())
}
