//! Backpropagation: the layers' formulas, run first to last and then last to first.

use ndarray::{Array1, ArrayRef2, Axis, Slice};
use nn_kernels::{Float, Store, copy, sum_rows, zip};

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

    /// From the trace's input to each layer's `Z` and `A`, as far as `end`.
    #[inline]
    pub(crate) fn forward_pass(&self, trace: &mut Trace<F>, end: End) {
        let (rows, order) = (trace.input().nrows(), trace.order);
        for index in 0..self.depth() {
            let layer = self.layer(index);
            let (earlier, later) = trace.values.split_at_mut(index + 1);
            let z = trace.sums[index].reshape(rows, layer.bias.len(), order);
            if index + 1 == self.depth() && end == End::Sums {
                layer.forward_to_sums(&earlier[index], z);
            } else {
                layer.forward(&earlier[index], z, later[0].reshape(rows, layer.bias.len(), order));
            }
        }
    }

    /// From the trace's outputs and targets to the last layer's `dA`, or from its `Z` straight
    /// to its `dZ`. Returns the total loss of the first `rows` rows.
    #[inline]
    pub(crate) fn loss_pass(
        &self,
        trace: &mut Trace<F>,
        loss: &dyn LossFunction<F>,
        end: End,
        rows: usize,
    ) -> f64 {
        let (last, (all_rows, outputs)) = (self.depth() - 1, trace.targets.dim());
        let (y, d_y) = if end == End::Sums {
            (&trace.sums[last], trace.d_sums.of(last))
        } else {
            (&trace.values[last + 1], trace.d_outputs.of(last))
        };
        let terms = trace.terms.reshape(all_rows, outputs, trace.order);
        loss.evaluate(y, &trace.targets, terms, d_y.reshape(all_rows, outputs, trace.order));

        if all_rows == 1 {
            return (0..outputs).map(|output| terms[[0, output]].as_f64()).sum();
        }
        let terms = terms.slice_axis(Axis(0), Slice::from(..rows));
        sum_rows(&terms, &mut trace.term_totals, Store::Replace);
        trace.term_totals.iter().map(|total| total.as_f64()).sum()
    }

    /// From the derivative that the loss left to the gradient of every layer. Each `dA` and `dZ`
    /// is used up before the next is written, so all layers may share one matrix for each.
    #[inline]
    pub(crate) fn backward_pass(
        &self,
        trace: &mut Trace<F>,
        end: End,
        weights: RowWeights,
        gradient: &mut Gradient<F>,
        store: Store,
    ) {
        let Trace { order, values, sums, d_outputs, d_sums, .. } = trace;
        let (last, from_sums) = (self.depth() - 1, end == End::Sums);
        weights.apply(if from_sums { d_sums.of(last) } else { d_outputs.of(last) });

        for index in (0..=last).rev() {
            let layer = self.layer(index);
            let (x, z, a) = (&values[index], &sums[index], &values[index + 1]);
            let d_z = d_sums.of(index).reshape(z.nrows(), z.ncols(), *order);
            if index < last || !from_sums {
                layer.backward_to_sums(z, a, d_outputs.of(index), d_z);
            }
            layer.backward_to_parameters(x, d_z, &mut gradient.layer_mut(index), store);
            // The data itself needs no derivative.
            if index > 0 {
                let d_x = d_outputs.of(index - 1).reshape(x.nrows(), x.ncols(), *order);
                layer.backward_to_input(d_z, d_x);
            }
        }
    }
}

/// Where the last layer meets the loss.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum End {
    /// At its `A`.
    Outputs,
    /// At its `Z`: the loss has the activation built in, or the activation changes nothing.
    Sums,
}

impl End {
    pub fn of<F>(loss: &dyn LossFunction<F>) -> Self {
        if loss.reads_logits() { Self::Sums } else { Self::Outputs }
    }
}

/// The first `rows` rows each count `weight` times. Any others only fill up a vector.
#[derive(Clone, Copy)]
pub(crate) struct RowWeights {
    pub rows: usize,
    pub weight: f64,
}

impl RowWeights {
    #[inline(always)]
    fn apply<F: Float>(self, d_y: &mut ArrayRef2<F>) {
        if self.weight != 1.0 {
            let weight = F::of(self.weight);
            zip([&mut *d_y], [], move |[d_y], []| [weight * d_y]);
        }
        if self.rows < d_y.nrows() {
            d_y.slice_axis_mut(Axis(0), Slice::from(self.rows..)).fill(F::zero());
        }
    }
}
