//! Backpropagation: the formulas of [`Layer`](crate::Layer), first to last and then last to first.
//!
//! The [`Trace`] lends each layer its matrices. Between the two passes, `loss_pass.rs` compares the
//! outputs with the targets, which gives the derivative that the backward pass starts from.

use nn_kernels::{Float, Store};

use crate::{Activation, ActivationFunction, Gradient, LossFunction, Network, Trace};

/// Where the last layer meets the loss.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum End {
    /// At its `A`.
    Outputs,
    /// At its `Z`: the loss has the activation built in, or the activation changes nothing.
    Sums,
}

impl<F: Float, A: ActivationFunction<F>> Network<F, A> {
    /// From the trace's input to each layer's `Z` and `A`. One layer's `A` is the next one's `X`.
    #[inline]
    pub(crate) fn forward_pass(&self, trace: &mut Trace<F>, end: End) {
        for index in 0..self.depth() {
            let layer = self.layer(index);
            let (x, z, a) = trace.going_forward(index, layer.bias.len());
            layer.forward_to_sums(x, z);
            if self.activates(index, end) {
                layer.activation.forward(z, a);
            }
        }
    }

    /// From the loss's derivative to each layer's `dW` and `db`. One layer's `dX` is the previous
    /// one's `dA`.
    #[inline]
    pub(crate) fn backward_pass(
        &self,
        trace: &mut Trace<F>,
        end: End,
        gradient: &mut Gradient<F>,
        store: Store,
    ) {
        for index in (0..self.depth()).rev() {
            let layer = self.layer(index);
            let ([x, z, a, d_a], d_z) = trace.going_backward(index);
            if self.activates(index, end) {
                layer.backward_to_sums(z, a, d_a, d_z);
            }
            layer.backward_to_parameters(x, d_z, &mut gradient.layer_mut(index), store);
            // The data itself needs no derivative.
            if index > 0 {
                let (d_z, d_x) = trace.handing_back(index);
                layer.backward_to_input(d_z, d_x);
            }
        }
    }

    /// Whether the passes go through a layer's activation.
    #[inline(always)]
    fn activates(&self, index: usize, end: End) -> bool {
        index + 1 < self.depth() || end == End::Outputs
    }

    /// The end that takes the least work.
    #[inline]
    pub(crate) fn end_under(&self, loss: &dyn LossFunction<F>) -> End {
        let is_identity = self.output_activation() == Some(Activation::Identity);
        if is_identity || loss.reads_logits() { End::Sums } else { End::Outputs }
    }
}
