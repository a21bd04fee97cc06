//! A loss on the targets that are given, where some may be `None`.

use ndarray::ArrayRef2;
use nn_kernels::Float;

use crate::engine::vectors::all_finite;
use crate::{Error, LossFunction, Result};

/// Compares `y` with the `given` targets, and fills `terms` and `d_y`. Both are zero for an output
/// with no target. `targets` is scratch space, without gaps in memory.
#[inline(always)]
pub(crate) fn evaluate_given<F: Float>(
    loss: &(impl LossFunction<F> + ?Sized),
    y: &ArrayRef2<F>,
    given: &ArrayRef2<impl Into<Option<F>> + Copy>,
    [targets, terms, d_y]: [&mut ArrayRef2<F>; 3],
) -> Result<()> {
    // One scan finds both gaps and bad targets.
    update(targets, given, |_, given| given.unwrap_or(F::nan()));
    let has_gaps = !targets.as_slice_memory_order().is_some_and(all_finite);
    if has_gaps {
        update(targets, given, |_, given| given.unwrap_or_default());
        Error::require_finite("targets", targets)?;
        let stand_in = stand_in_for_gaps(loss, given)?;
        update(targets, given, |_, given| given.unwrap_or(stand_in));
    }
    loss.check_targets(targets)?;
    loss.evaluate(y, targets, terms, d_y);
    if has_gaps {
        for results in [terms, d_y] {
            update(results, given, |result, given| given.map_or(F::zero(), |_| result));
        }
    }
    Ok(())
}

/// Replaces each element with `formula(element, target)`.
#[inline(always)]
fn update<F: Float>(
    matrix: &mut ArrayRef2<F>,
    given: &ArrayRef2<impl Into<Option<F>> + Copy>,
    formula: impl Fn(F, Option<F>) -> F,
) {
    // ndarray's loop is vectorised, but takes longer to set up than a short row takes.
    if let (1, columns) = matrix.dim() {
        (0..columns)
            .for_each(|at| matrix[[0, at]] = formula(matrix[[0, at]], given[[0, at]].into()));
    } else {
        matrix.zip_mut_with(given, |element, &given| *element = formula(*element, given.into()));
    }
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
