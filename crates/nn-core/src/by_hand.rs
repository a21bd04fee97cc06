//! Forward and backward passes on the caller's own matrices, with their arguments checked.

use ndarray::{Array1, ArrayRef2, Axis};
use nn_kernels::{Float, Store, copy};

use crate::backprop::{End, RowWeights};
use crate::tiling::{self, Tiling};
use crate::{
    Activation, ActivationFunction, Error, Gradient, LossFunction, Network, Result, Trace,
};

impl<F: Float, A: ActivationFunction<F>> Network<F, A> {
    /// Runs `inputs` through the layers, keeps every value in `trace`, and returns the outputs.
    pub fn forward<'t>(
        &self,
        inputs: &ArrayRef2<F>,
        trace: &'t mut Trace<F>,
    ) -> Result<&'t ArrayRef2<F>> {
        Error::require_count("inputs", self.inputs(), inputs.ncols())?;
        let order = tiling::order::<F>(self.widths(), inputs.nrows());
        trace.prepare(self.widths(), order, self.depth());
        copy(inputs, trace.values[0].reshape(inputs.nrows(), inputs.ncols(), order));
        self.forward_pass(trace, End::Outputs);
        Ok(trace.output(self.depth() - 1))
    }

    /// Compares the outputs in `trace` with `targets`, and adds the loss's gradient to
    /// `gradient`. Returns that loss: the mean over these rows, or their sum if the loss says so.
    ///
    /// Rows that hold a NaN or an infinity, or whose loss overflows, are refused, and `gradient`
    /// is left as it was.
    pub fn backward(
        &self,
        trace: &mut Trace<F>,
        targets: &ArrayRef2<F>,
        loss: &dyn LossFunction<F>,
        gradient: &mut Gradient<F>,
    ) -> Result<f64> {
        let rows = self.set_targets(trace, targets, loss)?;
        let widths = gradient.widths();
        Error::require(widths == self.widths(), "gradient's widths", widths, "the network's")?;
        Error::require_finite("inputs", trace.input())?;
        Error::require_finite("targets", targets)?;
        loss.check_targets(targets)?;
        let weight = if loss.averages_rows() { 1.0 / rows.max(1) as f64 } else { 1.0 };
        let total = self.loss_pass(trace, loss, End::of(loss), rows);
        if !total.is_finite() {
            return Err(Error::Overflow);
        }
        self.backward_pass(trace, End::of(loss), RowWeights { rows, weight }, gradient, Store::Add);
        trace.backward_from = Some(End::of(loss));
        Ok(weight * total)
    }

    /// Each row's loss.
    pub fn row_losses(
        &self,
        inputs: &ArrayRef2<F>,
        targets: &ArrayRef2<F>,
        loss: &dyn LossFunction<F>,
    ) -> Result<Array1<f64>> {
        Error::require_count("rows of targets", inputs.nrows(), targets.nrows())?;
        loss.check_targets(targets)?;
        let tile = Tiling::new::<F>(self.widths(), inputs.nrows()).tile_rows;
        let (mut trace, mut losses) = (Trace::new(), Vec::with_capacity(inputs.nrows()));
        let tiles = inputs.axis_chunks_iter(Axis(0), tile);
        for (inputs, targets) in tiles.zip(targets.axis_chunks_iter(Axis(0), tile)) {
            self.forward(&inputs, &mut trace)?;
            let rows = self.set_targets(&mut trace, &targets, loss)?;
            self.loss_pass(&mut trace, loss, End::of(loss), rows);
            losses.extend(trace.terms.rows().into_iter().map(|terms| terms.sum().as_f64()));
        }
        Ok(losses.into())
    }

    pub(crate) fn check_loss(&self, loss: &dyn LossFunction<F>) -> Result<()> {
        loss.check(self.outputs(), self.output_activation())
    }

    /// The last layer's activation, if it is built in.
    #[inline]
    pub(crate) fn output_activation(&self) -> Option<Activation> {
        self.activations()[self.depth() - 1].built_in()
    }

    pub(crate) fn set_targets(
        &self,
        trace: &mut Trace<F>,
        targets: &ArrayRef2<F>,
        loss: &dyn LossFunction<F>,
    ) -> Result<usize> {
        self.check_loss(loss)?;
        Error::require_count("layers of a forward pass", self.depth(), trace.sums.len())?;
        for (values, &width) in trace.values.iter().zip(self.widths()) {
            Error::require_count("units in a layer of the forward pass", width, values.ncols())?;
        }
        Error::require_count("targets", self.outputs(), targets.ncols())?;
        Error::require_count("rows of targets", trace.input().nrows(), targets.nrows())?;
        copy(targets, trace.targets.reshape(targets.nrows(), targets.ncols(), trace.order));
        Ok(targets.nrows())
    }
}
