//! Forward and backward passes on the caller's own matrices, with their arguments checked.

use ndarray::{Array1, ArrayRef2, Axis, s};
use nn_kernels::{Float, Store, copy, sum_rows};

use crate::backprop::End;
use crate::engine::tiling::{self, Tiling};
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
        self.set_inputs(trace, inputs, self.depth())?;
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
        // An identity output is gone through too, so that the trace shows its `dA`.
        let end = if loss.reads_logits() { End::Sums } else { End::Outputs };
        let total = Error::require_no_overflow(trace.loss_pass(loss, end, rows))?;
        trace.weigh_rows(end, rows, weight);
        self.backward_pass(trace, end, gradient, Store::Add);
        trace.backward_from = Some(end);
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
        let (end, mut totals) = (self.end_under(loss), Array1::zeros(tile));
        let tiles = inputs.axis_chunks_iter(Axis(0), tile);
        for (inputs, targets) in tiles.zip(targets.axis_chunks_iter(Axis(0), tile)) {
            self.set_inputs(&mut trace, &inputs, 1)?;
            self.forward_pass(&mut trace, end);
            let rows = self.set_targets(&mut trace, &targets, loss)?;
            let (y, [targets, terms, d_y]) = trace.at_loss(end);
            loss.evaluate(y, targets, terms, d_y);
            let mut totals = totals.slice_mut(s![..rows]);
            sum_rows(&terms.t(), &mut totals, Store::Replace);
            losses.extend(totals.iter().map(|total| total.as_f64()));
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

    /// `derivatives` is as for [`Trace::prepare`].
    #[inline]
    pub(crate) fn set_inputs(
        &self,
        trace: &mut Trace<F>,
        inputs: &ArrayRef2<F>,
        derivatives: usize,
    ) -> Result<()> {
        Error::require_count("inputs", self.inputs(), inputs.ncols())?;
        let order = tiling::order::<F>(self.widths(), inputs.nrows());
        trace.prepare(self.widths(), order, derivatives);
        copy(inputs, trace.values[0].reshape(inputs.nrows(), inputs.ncols(), order));
        Ok(())
    }

    fn set_targets(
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
