//! Backpropagation: the layers' formulas, run first to last and then last to first.
//!
//! Under dropout, a layer reads `M * X` in place of `X`, for a random mask `M`, and so hands
//! back `M * dX`.

use ndarray::{ArrayRef2, Axis, Slice};
use nn_kernels::{Float, Store, sum_rows, zip};

use crate::{ActivationFunction, Gradient, LossFunction, Network, Trace};

impl<F: Float, A: ActivationFunction<F>> Network<F, A> {
    /// From the trace's input to each layer's `Z` and `A`, as far as `end`.
    #[inline]
    pub(crate) fn forward_pass(&self, trace: &mut Trace<F>, end: End) {
        let (rows, order) = (trace.input().nrows(), trace.order);
        for index in 0..self.depth() {
            let layer = self.layer(index);
            let (earlier, later) = trace.values.split_at_mut(index + 1);
            let x = match &trace.dropout {
                None => &earlier[index],
                Some(dropout) => dropout.forward(index, &earlier[index], &mut trace.masked, order),
            };
            let z = trace.sums[index].reshape(rows, layer.bias.len(), order);
            if index + 1 == self.depth() && end == End::Sums {
                layer.forward_to_sums(x, z);
            } else {
                layer.forward(x, z, later[0].reshape(rows, layer.bias.len(), order));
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
        let d_y = d_y.reshape(all_rows, outputs, trace.order);
        loss.evaluate(y, &trace.targets, terms, d_y);
        if let Some(weights) = &trace.row_weights {
            weigh(weights, terms, d_y);
        }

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
        let Trace { order, values, sums, d_outputs, d_sums, dropout, masked, .. } = trace;
        let (last, from_sums) = (self.depth() - 1, end == End::Sums);
        weights.apply(if from_sums { d_sums.of(last) } else { d_outputs.of(last) });

        for index in (0..=last).rev() {
            let layer = self.layer(index);
            let is_masked = dropout.as_ref().is_some_and(|dropout| dropout.masks(index));
            let x = if is_masked { &masked[index] } else { &values[index] };
            let (z, a) = (&sums[index], &values[index + 1]);
            let d_z = d_sums.of(index).reshape(z.nrows(), z.ncols(), *order);
            if index < last || !from_sums {
                layer.backward_to_sums(z, a, d_outputs.of(index), d_z);
            }
            layer.backward_to_parameters(x, d_z, &mut gradient.layer_mut(index), store);
            // The data itself needs no derivative.
            if index > 0 {
                let d_x = d_outputs.of(index - 1).reshape(x.nrows(), x.ncols(), *order);
                layer.backward_to_input(d_z, d_x);
                if let Some(dropout) = dropout {
                    dropout.backward(index, d_x);
                }
            }
        }
    }
}

/// Multiplies each row's loss and derivative by its weight. A row of no weight counts for
/// nothing, even if its loss has overflowed.
#[cold]
fn weigh<F: Float>(weights: &ArrayRef2<F>, terms: &mut ArrayRef2<F>, d_y: &mut ArrayRef2<F>) {
    zip([terms, d_y], [weights], |[term, d_y], [weight]| {
        if weight == F::zero() { [weight; 2] } else { [weight * term, weight * d_y] }
    });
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
