//! How the outputs respond to the inputs.

use ndarray::{Array2, ArrayRef2, Axis, aview1, s};
use nn_kernels::Float;

use crate::backprop::End;
use crate::{ActivationFunction, Error, Network, Result, Trace};

/// The outputs that go backward together. It keeps memory linear in their number.
const OUTPUTS_AT_ONCE: usize = 64;

impl<F: Float, A: ActivationFunction<F>> Network<F, A> {
    /// The Jacobian at one row: outputs x inputs, where `[i, j]` is the derivative of output `i`
    /// by input `j`. Fails on a wrong number of inputs, or one that is not finite.
    ///
    /// ```
    /// use nn_core::{Activation, Network, ndarray::array};
    ///
    /// // y = tanh(2 a - 3 b), and tanh has a slope of 1 at 0.
    /// let layer = (&array![[2.0], [-3.0]], &array![0.0], Activation::Tanh);
    /// let network = Network::from_weights([layer])?;
    /// assert_eq!(network.jacobian(&[0.0, 0.0])?, array![[2.0, -3.0]]);
    /// # Ok::<(), nn_core::Error>(())
    /// ```
    pub fn jacobian(&self, inputs: &[F]) -> Result<Array2<F>> {
        // Each output gets a copy of the row, and backpropagates a dA of 1 on itself alone.
        let (copies, mut trace) = (self.outputs().min(OUTPUTS_AT_ONCE), Trace::new());
        let row = aview1(inputs).insert_axis(Axis(0));
        let x = row.broadcast((copies, inputs.len())).expect("one row repeats");
        self.set_inputs(&mut trace, &x, 1)?;
        Error::require_finite("inputs", &row)?;
        self.forward_pass(&mut trace, End::Outputs);

        let mut jacobian = Array2::zeros((self.outputs(), self.inputs()));
        for (block, mut rows) in jacobian.axis_chunks_iter_mut(Axis(0), copies).enumerate() {
            let d_a = trace.d_outputs.of(self.depth() - 1);
            let d_a = d_a.reshape(copies, self.outputs(), trace.order);
            d_a.fill(F::zero());
            (0..rows.nrows()).for_each(|row| d_a[[row, block * copies + row]] = F::one());
            self.backward_to_inputs(&mut trace, &mut rows);
        }
        Ok(jacobian)
    }

    /// For each row of `inputs`, the gradient by that row of some function of its outputs.
    /// `d_output(row, output, value)` is that function's derivative by an output of that value.
    /// Fails if `inputs` or `d_inputs` has the wrong shape.
    ///
    /// ```
    /// use nn_core::{Activation, Network, Trace, ndarray::array};
    ///
    /// // y = 2 a - 3 b, and the function is y².
    /// let layer = (&array![[2.0], [-3.0]], &array![0.0], Activation::Identity);
    /// let (network, mut d_inputs) = (Network::from_weights([layer])?, array![[0.0, 0.0]]);
    /// let inputs = array![[2.0, 1.0]];
    /// network.input_gradients(&inputs, |_, _, y| 2.0 * y, &mut Trace::new(), &mut d_inputs)?;
    /// assert_eq!(d_inputs, array![[4.0, -6.0]]);
    /// # Ok::<(), nn_core::Error>(())
    /// ```
    pub fn input_gradients(
        &self,
        inputs: &ArrayRef2<F>,
        d_output: impl Fn(usize, usize, F) -> F,
        trace: &mut Trace<F>,
        d_inputs: &mut ArrayRef2<F>,
    ) -> Result<()> {
        Error::require_count("inputs", self.inputs(), d_inputs.ncols())?;
        Error::require_count("rows of gradients", inputs.nrows(), d_inputs.nrows())?;
        self.set_inputs(trace, inputs, 1)?;
        self.forward_pass(trace, End::Outputs);
        let (outputs, d_a) = (&trace.values[self.depth()], trace.d_outputs.of(self.depth() - 1));
        for ((row, output), d_a) in
            d_a.reshape(inputs.nrows(), self.outputs(), trace.order).indexed_iter_mut()
        {
            *d_a = d_output(row, output, outputs[[row, output]]);
        }
        self.backward_to_inputs(trace, d_inputs);
        Ok(())
    }

    /// From the last layer's `dA` in the trace to the first one's `dX`, for as many rows as that has.
    fn backward_to_inputs(&self, trace: &mut Trace<F>, d_inputs: &mut ArrayRef2<F>) {
        for index in (0..self.depth()).rev() {
            let (layer, ([_, z, a, d_a], d_z)) = (self.layer(index), trace.going_backward(index));
            layer.backward_to_sums(z, a, d_a, d_z);
            if index == 0 {
                layer.backward_to_input(&d_z.slice(s![..d_inputs.nrows(), ..]), d_inputs);
            } else {
                let (d_z, d_x) = trace.handing_back(index);
                layer.backward_to_input(d_z, d_x);
            }
        }
    }
}
