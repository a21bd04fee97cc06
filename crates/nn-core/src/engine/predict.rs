//! Prediction: the forward formulas, keeping nothing for a backward pass.

use std::mem;

use ndarray::{Array2, ArrayRef2, ArrayView1, ArrayView2, ArrayViewMut2, Axis, Order, aview1};
use nn_kernels::{Float, Tile, as_matrix, copy, team};

use super::tiling::{self, work_per_row};
use crate::{Activation, ActivationFunction, Error, Network, Result};

/// The least work, as [`work_per_row`] counts it, that pays for starting a thread.
const WORK_PER_THREAD: usize = 1 << 25;
/// The least work, likewise, that a thread takes at a time.
const WORK_PER_TASK: usize = 1 << 21;

/// Room for predictions to work in. It grows to fit, and then allocates no more.
#[derive(Debug, Default)]
pub struct Scratch<F: Float> {
    input: Tile<F>,
    sums: Tile<F>,
    output: Tile<F>,
    /// One row, several times over.
    copies: Tile<F>,
}

impl<F: Float> Scratch<F> {
    /// Empty scratch space, for any network.
    pub fn new() -> Self {
        Self::default()
    }
}

impl<F: Float, A: ActivationFunction<F>> Network<F, A> {
    /// The outputs for each row of `inputs`, on all cores if there are enough rows.
    pub fn predict(&self, inputs: &ArrayRef2<F>) -> Result<Array2<F>> {
        let mut outputs = Array2::zeros((inputs.nrows(), self.outputs()));
        self.predict_into(inputs, &mut outputs, usize::MAX)?;
        Ok(outputs)
    }

    /// [`Self::predict`] into the caller's array, on at most `threads` threads. Their number does
    /// not change the result.
    pub fn predict_into(
        &self,
        inputs: &ArrayRef2<F>,
        outputs: &mut ArrayRef2<F>,
        threads: usize,
    ) -> Result<()> {
        Error::require_count("inputs", self.inputs(), inputs.ncols())?;
        Error::require_count("outputs", self.outputs(), outputs.ncols())?;
        Error::require_count("rows of outputs", inputs.nrows(), outputs.nrows())?;
        let (rows, work) = (inputs.nrows(), work_per_row(self.widths()));
        let (order, tile_rows) = tiling::for_prediction::<F>(self.widths(), rows);
        let task_rows = WORK_PER_TASK.div_ceil(work).next_multiple_of(tile_rows);
        let threads = threads.min(team::cores()).min(rows.saturating_mul(work) / WORK_PER_THREAD);
        let mut scratch: Vec<_> = (0..threads.max(1)).map(|_| Scratch::new()).collect();

        let parts = inputs.axis_chunks_iter(Axis(0), task_rows);
        let parts = parts.zip(outputs.axis_chunks_iter_mut(Axis(0), task_rows));
        let predict_part = |part: (ArrayView2<F>, ArrayViewMut2<F>), scratch: &mut Scratch<F>| {
            let (inputs, mut outputs) = part;
            let tiles = inputs.axis_chunks_iter(Axis(0), tile_rows);
            for (x, mut y) in tiles.zip(outputs.axis_chunks_iter_mut(Axis(0), tile_rows)) {
                copy(self.predict_tile(&x, order, scratch), &mut y);
            }
        };
        team::with_threads(threads, || team::for_each(parts, &mut scratch, predict_part));
        Ok(())
    }

    /// The outputs for one row, with no allocation after the first call and no threads.
    ///
    /// ```
    /// use nn_core::{Activation, Network, Scratch};
    ///
    /// let network = Network::<f32>::new(&[3, 16, 2], Activation::Tanh, Activation::Softmax)?;
    /// let mut scratch = Scratch::new();
    /// assert_eq!(network.predict_row(&[0.0; 3], &mut scratch)?, [0.5, 0.5]);
    /// assert!(network.predict_row(&[0.0; 4], &mut scratch).is_err());
    /// # Ok::<(), nn_core::Error>(())
    /// ```
    pub fn predict_row<'s>(&self, inputs: &[F], scratch: &'s mut Scratch<F>) -> Result<&'s [F]> {
        Error::require_count("inputs", self.inputs(), inputs.len())?;
        let x = as_matrix(inputs, 1, inputs.len());
        let outputs = self.predict_tile(&x, Order::RowMajor, scratch);
        Ok(outputs.as_slice().expect("a tile has no gaps"))
    }

    /// As [`Self::predict_row`], but with the very bits that [`Self::predict`] gives the row in a
    /// column-major array of any multiple of 16 rows. Single rows otherwise add their terms in another
    /// order, which is a little faster.
    pub fn predict_row_as_in_bulk<'s>(
        &self,
        inputs: &[F],
        scratch: &'s mut Scratch<F>,
    ) -> Result<ArrayView1<'s, F>> {
        Error::require_count("inputs", self.inputs(), inputs.len())?;
        let (bulk, _) = tiling::for_prediction::<F>(self.widths(), 16);
        let Scratch { input, sums, output, copies } = scratch;
        let (mut input, mut output) = (input, output);
        for index in 0..self.depth() {
            mem::swap(&mut input, &mut output);
            let (layer, row) =
                (self.layer(index), if index == 0 { aview1(inputs) } else { input.row(0) });
            let (terms, units) = layer.weights.dim();
            // From two rows, a unit's terms are added one after another, whatever the layout. Only a
            // lone unit's sum and softmax's depend on that, and a short sum also on the number of rows.
            if units > 1 && layer.activation.built_in().is_some_and(|it| it != Activation::Softmax)
            {
                let (x, order) = (row.broadcast((2, terms)).expect("it is a row"), Order::RowMajor);
                layer.forward(&x, sums.reshape(2, units, order), output.reshape(2, units, order));
            } else {
                let order = if index == 0 { Order::ColumnMajor } else { bulk };
                let rows = if order.is_row_major() && terms < 32 { 16 } else { 2 };
                let x = copies.reshape(rows, terms, order);
                let values = x.as_slice_memory_order_mut().expect("a tile has no gaps");
                let (down, across) = if order.is_row_major() { (terms, 1) } else { (1, rows) };
                for copy in 0..rows {
                    (0..terms).for_each(|term| values[copy * down + term * across] = row[term]);
                }
                layer.forward(
                    x,
                    sums.reshape(rows, units, bulk),
                    output.reshape(rows, units, bulk),
                );
            }
        }
        Ok(output.row(0))
    }

    #[inline(always)]
    fn predict_tile<'s>(
        &self,
        inputs: &ArrayRef2<F>,
        order: Order,
        scratch: &'s mut Scratch<F>,
    ) -> &'s ArrayRef2<F> {
        let Scratch { input, sums, output, .. } = scratch;
        let (mut input, mut output, rows) = (input, output, inputs.nrows());
        for index in 0..self.depth() {
            mem::swap(&mut input, &mut output);
            let layer = self.layer(index);
            let (x, width) = (if index == 0 { inputs } else { &**input }, layer.bias.len());
            if index + 1 == self.depth() && self.output_activation() == Some(Activation::Identity) {
                layer.forward_to_sums(x, output.reshape(rows, width, order));
                break;
            }
            layer.forward(x, sums.reshape(rows, width, order), output.reshape(rows, width, order));
        }
        output
    }
}
