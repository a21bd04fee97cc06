//! The turn between the forward and the backward pass: the loss of a trace's rows.

use std::iter;

use ndarray::{ArrayRef2, Axis, Slice};
use nn_kernels::{Float, Store, largest_magnitude, sum_rows, zip};

use crate::backprop::End;
use crate::{LossFunction, Trace};

impl<F: Float> Trace<F> {
    /// From the outputs and targets to the last layer's `dA`, or from its `Z` straight to its `dZ`.
    /// Returns the total loss of the first `rows` rows; any others only fill up a vector.
    #[inline]
    pub(crate) fn loss_pass(&mut self, loss: &dyn LossFunction<F>, end: End, rows: usize) -> f64 {
        let (y, [targets, terms, d_y]) = self.at_loss(end);
        loss.evaluate(y, targets, terms, d_y);
        if self.row_weights.is_some() {
            self.weigh_each_row(end);
        }
        self.total_loss(rows)
    }

    /// The sum of the loss's terms in the first `rows` rows.
    #[inline(always)]
    pub(crate) fn total_loss(&mut self, rows: usize) -> f64 {
        if let (1, outputs) = self.terms.dim() {
            return (0..outputs).map(|output| self.terms[[0, output]].as_f64()).sum();
        }
        let terms = self.terms.slice_axis(Axis(0), Slice::from(..rows));
        sum_rows(&terms, &mut self.term_totals, Store::Replace);
        self.term_totals.iter().map(|total| total.as_f64()).sum()
    }

    /// The largest error of any output in a row that has weight. It uses up the loss's terms.
    #[inline(never)]
    pub(crate) fn largest_error(&mut self) -> f64 {
        let (y, errors) = (&self.values[self.sums.len()], &mut *self.terms);
        zip([errors], [y, &self.targets], |_, [y, t]| [y - t]);
        if let Some(weights) = &self.row_weights {
            zip([errors], [weights], |[error], [weight]| {
                [if weight.is_zero() { weight } else { error }]
            });
        }
        largest_magnitude(errors.as_slice_memory_order().expect("a tile has no gaps")).as_f64()
    }

    /// Gives each row a weight. Those past the last of `weights` get none, and nor does a blank target.
    pub(crate) fn set_row_weights(&mut self, weights: impl Iterator<Item = F>) {
        let (rows, outputs) = self.targets.dim();
        let tile = self.row_weights.get_or_insert_default().reshape(rows, outputs, self.order);
        let slots = tile.as_slice_memory_order_mut().expect("a tile has no gaps");
        let weights = weights.chain(iter::repeat(F::zero()));
        if self.order.is_row_major() && outputs > 1 {
            slots.chunks_mut(outputs).zip(weights).for_each(|(row, weight)| row.fill(weight));
        } else {
            let (first, others) = slots.split_at_mut(rows);
            first.iter_mut().zip(weights).for_each(|(slot, weight)| *slot = weight);
            others.chunks_mut(rows).for_each(|column| column.copy_from_slice(first));
        }
        zip([tile], [&self.targets], |[weight], [t]| [if t.is_nan() { F::zero() } else { weight }]);
    }

    /// What the loss reads as `y`, then the targets, and room for its terms and its derivative.
    #[inline(always)]
    pub(crate) fn at_loss(&mut self, end: End) -> (&ArrayRef2<F>, [&mut ArrayRef2<F>; 3]) {
        let (last, (rows, outputs), order) = (self.sums.len() - 1, self.targets.dim(), self.order);
        let (y, d_y) = match end {
            End::Outputs => (&self.values[last + 1], self.d_outputs.of(last)),
            End::Sums => (&self.sums[last], self.d_sums.of(last)),
        };
        let terms = self.terms.reshape(rows, outputs, order);
        (y, [&mut self.targets, terms, d_y.reshape(rows, outputs, order)])
    }

    /// Makes the first `rows` rows count `weight` times in the gradient, and any others not at all.
    #[inline(always)]
    pub(crate) fn weigh_rows(&mut self, end: End, rows: usize, weight: f64) {
        let derivatives = if end == End::Sums { &mut self.d_sums } else { &mut self.d_outputs };
        let d_y: &mut ArrayRef2<F> = derivatives.of(self.sums.len() - 1);
        if weight != 1.0 {
            let weight = F::of(weight);
            zip([&mut *d_y], [], move |[d_y], []| [weight * d_y]);
        }
        if rows < d_y.nrows() {
            d_y.slice_axis_mut(Axis(0), Slice::from(rows..)).fill(F::zero());
        }
    }

    /// Multiplies each row's loss and derivative by its own weight. A row of no weight counts for
    /// nothing, even if its loss has overflowed.
    #[cold]
    fn weigh_each_row(&mut self, end: End) {
        let Some(weights) = &self.row_weights else { return };
        let derivatives = if end == End::Sums { &mut self.d_sums } else { &mut self.d_outputs };
        let d_y = derivatives.of(self.sums.len() - 1);
        zip([&mut self.terms, d_y], [weights], |[term, d_y], [weight]| {
            if weight == F::zero() { [weight; 2] } else { [weight * term, weight * d_y] }
        });
    }
}
