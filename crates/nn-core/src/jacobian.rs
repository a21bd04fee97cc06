//! How the outputs respond to the inputs.

use ndarray::{Array2, Axis, aview1, s};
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
            for index in (0..self.depth()).rev() {
                let (layer, ([_, z, a, d_a], d_z)) =
                    (self.layer(index), trace.going_backward(index));
                layer.backward_to_sums(z, a, d_a, d_z);
                if index == 0 {
                    layer.backward_to_input(&d_z.slice(s![..rows.nrows(), ..]), &mut rows);
                } else {
                    let (d_z, d_x) = trace.handing_back(index);
                    layer.backward_to_input(d_z, d_x);
                }
            }
        }
        Ok(jacobian)
    }
}
