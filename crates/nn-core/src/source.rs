//! Where the trainer gets its rows.

use ndarray::{ArrayRef2, ArrayView2};
use nn_kernels::{Float, gather_rows};

use crate::{Error, LossFunction, Result};

/// Rows of inputs and targets, fetched a tile at a time. A source may store them in any form,
/// and encode them as it fills.
pub trait Source<F>: Sync {
    /// The number of rows.
    fn rows(&self) -> usize;

    /// The number of inputs in a row.
    fn inputs(&self) -> usize;

    /// The number of targets in a row.
    fn targets(&self) -> usize;

    /// Writes row `rows[i]` into row `i` of both matrices, which may lie in memory either way.
    /// All values must be finite, and a row must be the same every time.
    fn fill(&self, rows: &[usize], inputs: &mut ArrayRef2<F>, targets: &mut ArrayRef2<F>);

    /// Refuses targets that `loss` is not defined for. A source that makes them right by
    /// construction has nothing to do here.
    fn check_targets(&self, loss: &dyn LossFunction<F>) -> Result<()> {
        let _ = loss;
        Ok(())
    }
}

/// A matrix of inputs and a matrix of targets, with any strides, as a [`Source`].
#[derive(Clone, Copy, Debug)]
pub struct Arrays<'a, F> {
    inputs: ArrayView2<'a, F>,
    targets: ArrayView2<'a, F>,
}

impl<'a, F: Float> Arrays<'a, F> {
    /// Takes references to arrays, or views. Fails if the row counts differ or a value is not
    /// finite.
    pub fn new(
        inputs: impl Into<ArrayView2<'a, F>>,
        targets: impl Into<ArrayView2<'a, F>>,
    ) -> Result<Self> {
        let (inputs, targets) = (inputs.into(), targets.into());
        Error::require_count("rows of targets", inputs.nrows(), targets.nrows())?;
        Error::require_finite("inputs", &inputs)?;
        Error::require_finite("targets", &targets)?;
        Ok(Self { inputs, targets })
    }
}

impl<F: Float> Source<F> for Arrays<'_, F> {
    fn rows(&self) -> usize {
        self.inputs.nrows()
    }

    fn inputs(&self) -> usize {
        self.inputs.ncols()
    }

    fn targets(&self) -> usize {
        self.targets.ncols()
    }

    fn fill(&self, rows: &[usize], inputs: &mut ArrayRef2<F>, targets: &mut ArrayRef2<F>) {
        gather_rows(&self.inputs, rows, inputs);
        gather_rows(&self.targets, rows, targets);
    }

    fn check_targets(&self, loss: &dyn LossFunction<F>) -> Result<()> {
        loss.check_targets(&self.targets)
    }
}
